"""Irregular histograms, coded and averaged over every way to cut the cells into bins."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import gammaln

from entrofit.coding import BITS_PER_NAT, universal_bits
from entrofit.density.candidate import Candidate, with_soft_ends
from entrofit.density.cells import Cells
from entrofit.runtime import Floats, compiled

ODDS = 0.25

_NEGLIGIBLE_NATS = -40.0


def candidates(cells: Cells, bits_to_beat: float) -> Iterator[Candidate]:
    """A cut falls on each edge by chance, and each bin's expected count is exponential."""
    counts, end_bits = cells.ending_at_extremes()
    size, rows = len(counts), max(counts.sum(), 1)
    bins = max(len(cells.bins) - 1, 2)
    cut_chance, mean_count = min((bins - 1) / size, 0.5), rows / bins
    below = np.append(0, np.cumsum(counts))
    starts, ends = np.triu_indices(size + 1, 1)
    inside, widths = below[ends] - below[starts], cells.edges[ends] - cells.edges[starts]
    log_widths = np.log(widths)
    bin_logs = np.full((size + 1, size + 1), -np.inf)
    bin_logs[starts, ends] = gammaln(inside + 1) - inside * log_widths
    bin_logs += math.log(cut_chance / (1 - cut_chance) / (1 + mean_count))

    forward, backward = path_sums(bin_logs), path_sums(bin_logs[::-1, ::-1].T.copy())[::-1]
    log_shares = forward[starts] + bin_logs[starts, ends] + backward[ends] - forward[-1]
    shares = np.exp(np.maximum(log_shares, -300))
    roots = np.zeros((size + 1, size + 1))
    roots[starts, ends] = shares * np.sqrt((inside + 0.25) / widths)
    # A cell belongs to the bins that start at or before it and end after it.
    heights = np.cumsum(np.cumsum(roots, axis=0)[:, ::-1], axis=1)[:, ::-1].diagonal(1) ** 2
    heights = heights / (heights @ cells.widths)

    # The counts above are Poisson; dividing by the chance of their total makes them multinomial.
    log_total = math.lgamma(rows + bins) - math.lgamma(bins) - bins * math.log1p(mean_count)
    log_chance = forward[-1] + size * math.log1p(-cut_chance) - math.log(cut_chance) - log_total
    bits = -(log_chance + counts @ np.log(cells.widths)) * BITS_PER_NAT + universal_bits(bins - 1) + end_bits
    data_bits = cells.data_bits(heights * cells.widths, cells.counts)

    def log_density(x: Floats) -> Floats:
        return np.log(heights)[np.searchsorted(cells.edges[1:-1], x, side="right")]

    detail = f"about {shares.sum():.0f} bins"
    yield Candidate("histogram", detail, bits - data_bits, data_bits, with_soft_ends(log_density, cells))


@compiled
def path_sums(bin_logs: Floats) -> Floats:
    """For each edge, the log of the sum over all partitions up to it of the product of their bins."""
    sums = np.zeros(len(bin_logs))
    for end in range(1, len(sums)):
        largest, total = -np.inf, 0.0
        for start in range(end):
            largest = max(largest, sums[start] + bin_logs[start, end])
        for start in range(end):
            excess = sums[start] + bin_logs[start, end] - largest
            if excess > _NEGLIGIBLE_NATS:
                total += math.exp(excess)
        sums[end] = largest + math.log(total)
    return sums
