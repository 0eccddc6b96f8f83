"""The sample as counts in a few hundred cells, on which every family is fitted and charged."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from entrofit.coding import BITS_PER_NAT
from entrofit.density.partition import shortest_partition
from entrofit.density.tally import Tally
from entrofit.runtime import Bools, Floats, Ints

Sides = tuple[bool, bool]
"""A flag for the lower end of the sample and one for the upper end."""

_MOST_EVEN_CELLS = 360


@dataclass(frozen=True)
class Cells:
    """Counts between edges that run from one end of the sample to the other.

    Attributes
    ----------
    bounds : the stated limits of the variable, infinite where there is none.
    at_bound : whether the sample reaches each bound, which is then its outer edge.
    bins : the positions in `edges` of the edges of the shortest-code histogram.
    """

    edges: Floats
    counts: Floats
    bounds: tuple[float, float]
    at_bound: Sides
    bins: Ints

    @cached_property
    def total(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def widths(self) -> Floats:
        return np.diff(self.edges)

    @cached_property
    def centre(self) -> float:
        return float(self.quantile(0.5))

    @cached_property
    def spread(self) -> float:
        """A robust standard deviation."""
        return float(self.quantile(0.84) - self.quantile(0.16)) / 2

    @cached_property
    def outer_edges(self) -> Floats:
        """The edges and the bounds beyond them, for laws that also put mass outside the sample."""
        return np.concatenate([self.bounds[:1], self.edges, self.bounds[1:]])

    def quantile(self, level: float | Floats) -> Floats:
        return np.asarray(np.interp(level, np.append(0, np.cumsum(self.counts)) / self.total, self.edges))

    def data_bits(self, masses: Floats, counts: Floats) -> float:
        """Bits that say which cell each row is in, given the probability of each cell."""
        return -float(counts @ np.log(np.maximum(masses, 1e-300))) * BITS_PER_NAT

    def ending_at_extremes(self, sides: Sides = (True, True)) -> tuple[Floats, float]:
        """For a density that stops where the sample does: the counts left to code, and the bits of its ends.

        An end that is not a stated bound is sent by naming the extreme row and its cell. The other rows
        are then a sample from the density between the ends.
        """
        counts, bits = self.counts.copy(), 0.0
        for end, stops, is_known in zip((0, -1), sides, self.at_bound, strict=True):
            if stops and not is_known:
                reach = 2 * abs(self.edges[end] - self.centre) + self.spread
                bits += np.log2(self.total / max(counts[end], 1))
                bits += max(np.log2(reach) - np.log2(self.widths[end]), 0)
                counts[end] = max(counts[end] - 1, 0)
        return counts, bits


def cells_of(sample: Tally, bounds: tuple[float, float]) -> Cells:
    """Cells that are fine wherever the sample is dense, ends, jumps or thins out."""
    if sample.total < 2:  # Uneven weights can leave next to nothing beside an atom.
        sample = replace(sample, counts=sample.counts * 2 / sample.total)
    histogram = shortest_partition(sample)
    number = int(min(8 * sample.total ** (1 / 3), _MOST_EVEN_CELLS))
    size = len(sample.values)
    jumps = histogram[1:-1][_is_jump(histogram, np.append(sample.count_below(histogram[:-1]), sample.total))]
    beside_jumps = np.searchsorted(sample.values, jumps[:20])[:, None] + np.array([-4, -2, -1, 1, 2, 4])
    ranks = np.arange(1, size) if size <= 2 * number and sample.step else sample.spread_ranks(number)
    cuts = np.union1d(sample.cuts_before(np.append(ranks, beside_jumps)), histogram)

    lower, centre, upper = np.interp([0.16, 0.5, 0.84], sample.count_below(cuts) / sample.total, cuts)
    first, last = np.arcsinh((sample.ends - centre) / (upper - lower))
    even = centre + (upper - lower) * np.sinh(np.linspace(first, last, number // 2)[1:-1])
    even = even[np.diff(cuts)[np.searchsorted(cuts[1:-1], even)] > np.diff(even, prepend=cuts[0])]
    thirds = histogram[:-1] + np.diff(histogram) * np.array([[1 / 3], [2 / 3]])
    thirds = thirds[:, np.diff(np.searchsorted(np.union1d(cuts, even), histogram)) < 3]
    filling = np.concatenate([even, thirds.ravel(), grading(histogram, ratio=20, growth=4)])
    edges = np.union1d(cuts, sample.nearest_cuts(filling))

    at_bound = (
        _reaches(sample.values, bounds[0], sample.step),
        _reaches(sample.values[::-1], bounds[1], sample.step),
    )
    edges[[0, -1]] = np.where(at_bound, bounds, edges[[0, -1]])
    edges = edges[np.append(np.diff(edges) > 1e-6 * sample.step, True)]
    counts = np.diff(np.concatenate([[0], sample.count_below(edges[1:-1]), [sample.total]]))
    bins = np.unique(np.concatenate([[0], np.searchsorted(edges, histogram[1:-1]), [len(counts)]]))
    return Cells(edges, counts, bounds, at_bound, bins)


def grading(edges: Floats, ratio: float, growth: float) -> Floats:
    """Points at growing distances inside each cell that is `ratio` times as wide as the one beside it."""
    widths = np.diff(edges)
    points = [np.empty(0)]
    for narrow, wide, direction in ((widths[:-1], widths[1:], 1), (widths[1:], widths[:-1], -1)):
        for at in np.flatnonzero(wide > ratio * narrow):
            logs = np.arange(np.log(narrow[at]), np.log(wide[at] / 2.1), np.log(growth))
            points.append(edges[at + 1] + direction * np.exp(logs))
    return np.concatenate(points)


def _is_jump(edges: Floats, below: Floats) -> Bools:
    return np.abs(np.diff(np.log(np.diff(below) + 0.5) - np.log(np.diff(edges)))) > np.log(2)


def _reaches(inwards: Floats, bound: float, step: float) -> bool:
    """Whether the gap to the bound is no more than the spacing of the nearest values suggests."""
    return bool(
        abs(inwards[0] - bound)
        <= max(abs(inwards[min(12, len(inwards) - 1)] - inwards[0]) * (not step), 0.51 * step)
    )
