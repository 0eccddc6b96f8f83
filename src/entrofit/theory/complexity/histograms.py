"""Step densities on equal dyadic bins, whose minimum complexity fit can be found exactly."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from entrofit.coding import BITS_PER_NAT, composition_bits
from entrofit.runtime import Floats
from entrofit.theory.complexity.families import DensityFamily, Lengths, Member, dyadic_sums, stretch
from entrofit.theory.complexity.steps import Steps
from entrofit.theory.limits import check_whole

MOST_DEPTH = MOST_PRECISION = 12


@dataclass(frozen=True, eq=False)
class Histogram(Steps):
    """Steps that are a density on [0, 1]."""

    def logpdf(self, x: ArrayLike) -> Floats:
        return np.log(self(x))


class HistogramBlock(NamedTuple):
    """2**depth heights c / 2**precision, for whole numbers c >= 1 that sum to `units`."""

    depth: int
    precision: int

    @property
    def bins(self) -> int:
        return 2**self.depth

    @property
    def units(self) -> int:
        return 2 ** (self.depth + self.precision)

    @property
    def log_count(self) -> float:
        return composition_bits(self.units - self.bins, self.bins) if self.depth else 0.0

    def densities(self) -> Iterator[Histogram]:
        cuts = combinations(range(1, self.units), self.bins - 1)
        return (Histogram(np.diff([0, *inner, self.units]) / 2**self.precision) for inner in cuts)

    def likeliest(self, counts: Floats) -> Histogram:
        """The sum of counts * ln c is concave in each c, so it is greatest when no unit gains by moving."""
        spare = self.units - self.bins
        held = 1 + np.floor(spare * counts / max(counts.sum(), 1))
        while True:
            gains = counts * np.log1p(1 / held)
            taker = gains.argmax()
            if held.sum() == self.units:
                losses = np.where(held > 1, counts * np.log1p(1 / np.maximum(held - 1, 1)), np.inf)
                if gains[taker] <= losses.min():
                    return Histogram(held / 2**self.precision)
                held[losses.argmin()] -= 1
            held[taker] += 1


class HistogramProblem(NamedTuple):
    """The choice of one block's heights, given each bin's rows. No choice moves `fixed_bits`."""

    block: HistogramBlock
    bits: float
    counts: Floats
    fixed_bits: float = 0.0

    def cost(self, heights: Floats) -> float:
        return self.bits + self.fixed_bits - BITS_PER_NAT * float(xlogy(self.counts, heights).sum())

    def floor(self) -> float:
        """The cost if the heights needed no rounding."""
        return self.cost(self.block.bins * self.counts / max(self.counts.sum(), 1))


def cheapest_histogram(problems: Iterable[HistogramProblem]) -> Member:
    """The best member of all the blocks, skipping those whose floor is above the best cost so far."""
    least = math.inf
    for problem in sorted(problems, key=HistogramProblem.floor):
        if problem.floor() >= least:
            break
        density = problem.block.likeliest(problem.counts)
        if (cost := problem.cost(density.values)) < least:
            least, best = cost, Member(density, problem.bits)
    return best


@dataclass(frozen=True)
class HistogramFamily(DensityFamily):
    """The blocks (j, m) up to these limits: densities with 2**j heights, positive multiples of 2**-m.

    A codeword gives j and m in unary, then the member's rank in its block:
    l = j + m + 2 + ceil(log2 of the block's size). With `strong_tail`, the length is `stretch(l)`.
    """

    max_depth: int = 7
    max_precision: int = 8
    strong_tail: bool = False

    def __post_init__(self) -> None:
        check_whole("max_depth", self.max_depth, 0, MOST_DEPTH)
        check_whole("max_precision", self.max_precision, 0, MOST_PRECISION)

    def blocks(self) -> Iterator[tuple[HistogramBlock, float]]:
        """Each block, with the length that all its members share."""
        for depth, precision in product(range(self.max_depth + 1), range(self.max_precision + 1)):
            # Without bins or without precision there is only the uniform density, which (0, 0) holds.
            if bool(depth) == bool(precision):
                block = HistogramBlock(depth, precision)
                bits = depth + precision + 2 + math.ceil(block.log_count)
                yield block, float(stretch(bits) if self.strong_tail else bits)

    def __iter__(self) -> Iterator[Member]:
        return (Member(density, bits) for block, bits in self.blocks() for density in block.densities())

    def lengths(self) -> Lengths:
        return Lengths(*np.array([(bits, block.log_count) for block, bits in self.blocks()]).T)

    def problems(self, x: Floats) -> list[HistogramProblem]:
        counts = dyadic_sums(x, None, self.max_depth)
        return [HistogramProblem(block, bits, counts[block.depth]) for block, bits in self.blocks()]

    def density_shortlist(self, x: Floats) -> list[Member]:
        return [cheapest_histogram(self.problems(x))]


STRONG_TAIL_HISTOGRAMS = HistogramFamily(strong_tail=True)
