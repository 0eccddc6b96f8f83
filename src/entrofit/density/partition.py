"""The irregular histogram with the shortest code, by dynamic programming."""

import math

import numpy as np

from entrofit.coding import BITS_PER_NAT, composition_bits, subset_bits, universal_bits
from entrofit.density.tally import Tally
from entrofit.runtime import Floats, Ints, compiled, kernel_input

_MOST_CANDIDATES = 700


@compiled
def bin_nats(count: float, width: float) -> float:
    """A bin's share of the code for which rows fall in it, and where."""
    return count * math.log(width) - math.lgamma(count + 1)


@compiled
def best_predecessors(edges: Floats, below: Floats, price: float, previous: Ints) -> None:
    """For each edge, the one before it in the cheapest partition up to there, at `price` nats a bin."""
    cost = np.zeros(len(edges))
    for end in range(1, len(edges)):
        cost[end] = np.inf
        for start in range(end):
            total = cost[start] + price + bin_nats(below[end] - below[start], edges[end] - edges[start])
            if total < cost[end]:
                cost[end], previous[end] = total, start


def layout_bits(bins: int, cells: int, rows: float) -> float:
    """Bits for the number of bins, their edges among those of `cells` cells, and their counts."""
    return universal_bits(bins) + subset_bits(bins - 1, cells - 1) + composition_bits(round(rows), bins)


def cheapest_edges(edges: Floats, below: Floats, price: float) -> Ints:
    previous = np.zeros(len(edges), dtype=np.int64)
    best_predecessors(kernel_input(edges), kernel_input(below), price, previous)
    chosen = [len(edges) - 1]
    while chosen[-1]:
        chosen.append(previous[chosen[-1]])
    return np.array(chosen[::-1])


def shortest_partition(sample: Tally) -> Floats:
    """Edges from one end of the sample to the other."""
    edges = _candidate_edges(sample)
    rows, cells = sample.total, len(edges) - 1
    bins = min(rows ** (1 / 3), cells / 2)
    best_bits, best = np.inf, sample.ends
    # The price of one more bin depends on how many there are, so the two are settled in turn.
    for sweep in range(4):
        below = np.append(sample.count_below(edges[:-1]), rows)
        price = math.log(max(cells / bins - 1, 1)) + math.log(rows / bins + 1) + 1 / bins
        chosen = cheapest_edges(edges, below, price)
        settled, bins = abs(len(chosen) - 1 - bins) < 0.15 * bins, len(chosen) - 1
        nats = sum(map(bin_nats, np.diff(below[chosen]), np.diff(edges[chosen])))
        bits = layout_bits(bins, max(cells, bins), rows) + nats * BITS_PER_NAT
        if bits < best_bits:
            best_bits, best = bits, edges[chosen]
        sharper = _sharper_cuts(sample, edges, chosen) if sweep < 3 else []
        if settled and not sharper:
            break
        edges = np.union1d(edges, sharper)
    return best


def _candidate_edges(sample: Tally) -> Floats:
    number = int(min(30 + 2 * math.sqrt(sample.total), _MOST_CANDIDATES))
    size = len(sample.values)
    ranks = np.arange(1, size) if size <= number else sample.spread_ranks(number)
    # Equal counts leave sparse stretches and gaps with few cuts; equal widths fill those in.
    outer = size // 1000
    even = np.linspace(sample.values[outer], sample.values[size - 1 - outer], number // 3)
    ranks = np.concatenate([ranks, np.searchsorted(sample.values, even[1:-1])])
    return np.union1d(sample.cuts_before(ranks), sample.ends)


def _sharper_cuts(sample: Tally, edges: Floats, chosen: Ints) -> list[float]:
    """Places between the candidates where a cut saves more than its finer position costs."""
    below = np.append(sample.count_below(edges[:-1]), sample.total)
    roots = np.sqrt(np.diff(below[chosen]) / np.diff(edges[chosen]))
    # About the most nats that moving a cut as far as the next candidate could save.
    stakes = np.diff(roots) ** 2 * (edges[chosen[1:-1] + 1] - edges[chosen[1:-1] - 1])
    found = []
    for before, at, after in chosen[np.flatnonzero(stakes > 1.5)[:, None] + np.arange(3)]:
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
