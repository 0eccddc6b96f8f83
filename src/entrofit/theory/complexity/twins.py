"""Proposition 2's construction: each member gets a twin that differs only where no sample is likely to look.

A member of length k is changed on [0, k**-5). Its twin has length k, and the member itself k + 1.
`swapped` exchanges the two lengths, which is a permutation of the code.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from entrofit.coding import BITS_PER_NAT
from entrofit.runtime import Floats
from entrofit.theory.complexity.families import (
    DensityFamily,
    Family,
    Lengths,
    Member,
    RegressionFamily,
    Rows,
    bin_of,
)
from entrofit.theory.complexity.histograms import (
    STRONG_TAIL_HISTOGRAMS,
    Histogram,
    HistogramFamily,
    HistogramProblem,
    cheapest_histogram,
)
from entrofit.theory.complexity.penalties import Penalty
from entrofit.theory.complexity.steps import (
    STRONG_TAIL_STEPS,
    BlockProblem,
    StepFamily,
    Steps,
    cheapest_steps,
)


def hidden_width(k: float) -> float:
    """A step fit's length grows about as n**(1/3), so n rows expect n k**-5 -> 0 of them in here."""
    return k**-5.0


@dataclass(frozen=True)
class Spiked:
    """`steps`, but k**3 on [0, k**-5), which adds about k to the squared norm."""

    steps: Steps
    k: float

    def __call__(self, x: ArrayLike) -> Floats:
        return np.where(np.less(x, hidden_width(self.k)), self.k**3, self.steps(x))

    @property
    def jumps(self) -> Floats:
        return np.append(hidden_width(self.k), self.steps.jumps)


@dataclass(frozen=True)
class Holed:
    """`histogram`, but exp(-k**6) on [0, k**-5), which adds about k p(0) to the divergence from p.

    The rest of the first bin takes the hole's mass.
    """

    histogram: Histogram
    k: float

    def __call__(self, x: ArrayLike) -> Floats:
        return np.exp(self.logpdf(x))

    def logpdf(self, x: ArrayLike) -> Floats:
        bins = len(self.histogram.values)
        outside = self.histogram.logpdf(x) + (bin_of(x, bins) == 0) * _log_refill(self.k, bins)
        return np.where(np.less(x, hidden_width(self.k)), -(self.k**6), outside)

    @property
    def jumps(self) -> Floats:
        return np.append(hidden_width(self.k), self.histogram.jumps)


def _log_refill(k: float, bins: int) -> float:
    return -math.log1p(-bins * hidden_width(k))


@dataclass(frozen=True)
class _Twins(Family):
    base: Family
    swapped: bool = False

    def _pairs(self, twin: Callable[[Any, float], Any]) -> Iterator[Member]:
        for member in self.base:
            yield from self._coded(member, member, twin)

    def _coded(self, plain: Member, twinned: Member, twin: Callable[[Any, float], Any]) -> list[Member]:
        """`plain`, and the twin of `twinned`, with their lengths in this family."""
        return [
            Member(plain.function, plain.bits + (not self.swapped)),
            Member(twin(*twinned), twinned.bits + self.swapped),
        ]

    def lengths(self) -> Lengths:
        bits, log_counts = self.base.lengths()
        return Lengths(np.append(bits, bits + 1), np.tile(log_counts, 2))


@dataclass(frozen=True)
class SpikedSteps(_Twins, RegressionFamily):
    """Step functions and their spiked twins: the family of Proposition 2."""

    base: StepFamily = STRONG_TAIL_STEPS

    def __iter__(self) -> Iterator[Member]:
        return self._pairs(Spiked)

    def shortlist(self, rows: Rows, penalty: Penalty) -> list[Member]:
        problems = self.base.problems(rows)
        near_zero = rows.x < hidden_width(min(problem.bits for problem in problems))
        few = Rows(*(column[near_zero] for column in rows))

        def cheapest(candidates: list[BlockProblem], extra: bool) -> Member:
            longer = (problem._replace(bits=problem.bits + extra) for problem in candidates)
            steps, bits = cheapest_steps(longer, penalty)
            return Member(steps, bits - extra)

        spiked = [_spiked_problem(problem, few) for problem in problems]
        return self._coded(cheapest(problems, not self.swapped), cheapest(spiked, self.swapped), Spiked)


@dataclass(frozen=True)
class HoledHistograms(_Twins, DensityFamily):
    """Step densities and their twins with a hole: the Kullback-Leibler analogue of Proposition 2."""

    base: HistogramFamily = STRONG_TAIL_HISTOGRAMS

    def __iter__(self) -> Iterator[Member]:
        return self._pairs(Holed)

    def density_shortlist(self, x: Floats) -> list[Member]:
        problems = self.base.problems(x)
        few = x[x < hidden_width(min(problem.bits for problem in problems))]
        holed = (_holed_problem(problem, few) for problem in problems)
        return self._coded(cheapest_histogram(problems), cheapest_histogram(holed), Holed)


def _less_in_first_bin(per_bin: Floats, amount: float) -> Floats:
    return np.append(per_bin[0] - amount, per_bin[1:])


def _spiked_problem(problem: BlockProblem, rows: Rows) -> BlockProblem:
    width, height = hidden_width(problem.bits), problem.bits**3
    weights = rows.weights * (rows.x < width)
    count, total = float(weights.sum()), float(weights @ rows.y)
    return problem._replace(
        counts=_less_in_first_bin(problem.counts, count),
        sums=_less_in_first_bin(problem.sums, total),
        widths=_less_in_first_bin(problem.widths, width),
        fixed_loss=height * (count * height - 2 * total),
        fixed_second=width * height**2,
        fixed_fourth=width * height**4,
    )


def _holed_problem(problem: HistogramProblem, x: Floats) -> HistogramProblem:
    k = problem.bits
    inside = int(np.count_nonzero(x < hidden_width(k)))
    counts = _less_in_first_bin(problem.counts, inside)
    nats = inside * k**6 - counts[0] * _log_refill(k, len(counts))
    return problem._replace(counts=counts, fixed_bits=BITS_PER_NAT * nats)
