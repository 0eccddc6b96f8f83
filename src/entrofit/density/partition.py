"""The irregular histogram with the shortest code.

Dynamic programming finds the likeliest partition at each of several prices per bin. Of those, the one
with the shortest code wins.
"""

import math

import numpy as np
from scipy.special import gammaln

from entrofit.coding import (
    BITS_PER_NAT,
    choice_bits,
    composition_bits,
    count_bits,
    subset_bits,
    universal_bits,
)
from entrofit.density.tally import Tally
from entrofit.runtime import Floats, Ints, compiled, kernel_input

_MOST_CANDIDATES = 700
_MOST_SHARPENED = 24
_PRICES = np.array([2.5, 3, 3.5, 4.2, 5, 6.5, 9, 14, 30])
_SPREADS = np.geomspace(1, 1 / 128, 8)


def shortest_partition(sample: Tally) -> Floats:
    """Edges from one end of the sample to the other."""
    edges = _candidate_edges(sample)
    cells, prices = len(edges) - 1, _PRICES
    for sweep in range(3):
        below = np.append(sample.count_below(edges[:-1]), sample.total)
        options = cheapest_partitions(edges, below, prices)
        bits = [histogram_bits(np.diff(below[one]), np.diff(edges[one]), cells) for one in options]
        best = int(np.argmin(bits))
        sharper = _sharper_cuts(sample, edges, options[best]) if sweep < 2 else []
        if not sharper:
            break
        edges, prices = np.union1d(edges, sharper), prices[max(best - 1, 0) : best + 3]
    return edges[options[best]]


def cheapest_partitions(edges: Floats, below: Floats, prices: Floats) -> list[Ints]:
    """For each price in nats a bin, the edges that minimise the total price less the log-likelihood."""
    previous = np.zeros((len(prices), len(edges)), dtype=np.int64)
    _link_edges(kernel_input(edges), kernel_input(below), prices, np.zeros(previous.shape), previous)
    partitions = []
    for links in previous:
        chosen = [len(edges) - 1]
        while chosen[-1]:
            chosen.append(links[chosen[-1]])
        partitions.append(np.array(chosen[::-1]))
    return partitions


@compiled
def _link_edges(edges: Floats, below: Floats, prices: Floats, cost: Floats, previous: Ints) -> None:
    """For each price and edge, the cheapest partition up to there: its cost and its last edge but one."""
    first = 0
    for end in range(1, len(edges)):
        for option in range(len(prices)):
            cost[option, end] = np.inf
        is_needed = False
        for start in range(first, end):
            count = below[end] - below[start]
            nats = count * (math.log(edges[end] - edges[start]) - math.log(count + 1e-9))
            for option in range(len(prices)):
                total = cost[option, start] + nats + prices[option]
                if total < cost[option, end]:
                    cost[option, end], previous[option, end] = total, start
        # Splitting a bin never lowers the likelihood, so a start that is a whole price behind stays behind.
        count = below[end] - below[first]
        nats = count * (math.log(edges[end] - edges[first]) - math.log(count + 1e-9))
        for option in range(len(prices)):
            is_needed |= cost[option, first] + nats <= cost[option, end]
        first += not is_needed


def histogram_bits(counts: Floats, widths: Floats, cells: int) -> float:
    """The code length of the number of bins, their edges among those of `cells` cells, and the rows.

    The counts are sent all at once, or each from the height of the bin before it if that is shorter.
    """
    bins, rows = len(counts), counts.sum()
    guesses = np.minimum((counts[:-2] + 0.5) / widths[:-2] * widths[1:-1], rows) + 0.5
    chained = count_bits(counts[1:-1], guesses, _SPREADS[:, None]).sum(axis=1).min()
    chained += math.log2(rows + 1) + choice_bits(len(_SPREADS))
    layout = universal_bits(bins) + subset_bits(bins - 1, max(cells, bins) - 1)
    layout += min(chained, composition_bits(round(rows), bins)) + choice_bits(2)
    return layout + (gammaln(rows + 1) - gammaln(counts + 1).sum() + counts @ np.log(widths)) * BITS_PER_NAT


def _candidate_edges(sample: Tally) -> Floats:
    number = int(min(10 + math.sqrt(sample.total), _MOST_CANDIDATES))
    size = len(sample.values)
    ranks = np.arange(1, size) if size <= number else sample.spread_ranks(number)
    # Equal counts leave sparse stretches and gaps with few cuts; equal widths fill those in.
    outer = size // 1000
    even = np.linspace(sample.values[outer], sample.values[size - 1 - outer], number // 2)
    ranks = np.concatenate([ranks, np.searchsorted(sample.values, even[1:-1])])
    return np.union1d(sample.cuts_before(ranks), sample.ends)


def _sharper_cuts(sample: Tally, edges: Floats, chosen: Ints) -> list[float]:
    """Places between the candidates where a cut saves more than its finer position costs."""
    below = np.append(sample.count_below(edges[:-1]), sample.total)
    # At a jump, the cells just beyond a cut's own two differ as much as the bins do. On a slope they don't.
    inner, roots = chosen[1:-1], np.pad(np.sqrt(np.diff(below) / np.diff(edges)), 1, "edge")
    between_bins = np.diff(np.sqrt(np.diff(below[chosen]) / np.diff(edges[chosen]))) ** 2
    stakes = np.minimum(between_bins, (roots[inner + 2] - roots[inner - 1]) ** 2)
    stakes *= edges[inner + 1] - edges[inner - 1]
    likeliest = np.argsort(-stakes)[: min(np.count_nonzero(stakes > 1.5), _MOST_SHARPENED)]
    found = []
    for before, at, after in chosen[likeliest[:, None] + np.arange(3)]:
        start, end = edges[before], edges[after]
        first, last = np.searchsorted(sample.values, edges[[at - 1, at + 1]])
        every = (last - first) // 256 + 1
        cuts = np.append(edges[at], sample.cuts_before(np.arange(first, last + 1, every)))
        savings = _split_savings(sample, start, cuts, end)
        if savings.max() < savings[0] + math.log(len(cuts)):
            continue
        rank = np.searchsorted(sample.values, cuts[savings.argmax()])
        cuts = sample.cuts_before(np.arange(rank - 2 * every, rank + 2 * every + 1))
        found.append(cuts[_split_savings(sample, start, cuts, end).argmax()])
    return found


def _split_savings(sample: Tally, start: float, cuts: Floats, end: float) -> Floats:
    """The log-likelihood of two bins from `start` to `end` that meet at each of the cuts."""
    is_inside = (cuts > start) & (cuts < end)
    below = sample.count_below(cuts)
    first, last = sample.count_below(np.array([start, np.nextafter(end, np.inf)]))
    savings = np.zeros(len(cuts))
    for counts, widths in ((below - first, cuts - start), (last - below, end - cuts)):
        savings += counts * (np.log(np.maximum(counts, 1e-9)) - np.log(np.where(is_inside, widths, 1)))
    return np.where(is_inside, savings, -np.inf)
