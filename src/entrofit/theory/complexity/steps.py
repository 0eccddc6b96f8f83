"""Step functions on equal dyadic bins, whose minimum complexity fit can be found exactly."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from entrofit.runtime import Floats
from entrofit.theory.complexity.families import (
    Lengths,
    Member,
    RegressionFamily,
    Rows,
    bin_of,
    dyadic_sums,
    stretch,
)
from entrofit.theory.complexity.penalties import Penalty
from entrofit.theory.limits import check_whole

MOST_DEPTH, MOST_DIGITS = 16, 24
# Ridge constants, in units of a bin's mean weight, that shrink its mean by factors from 1 down to 1/40.
SHRINKAGES = 1 / np.linspace(1, 0, 40, endpoint=False)[:, None] - 1


@dataclass(frozen=True, eq=False)
class Steps:
    """One value on each of equal bins of [0, 1]."""

    values: Floats

    def __call__(self, x: ArrayLike) -> Floats:
        return self.values[bin_of(x, len(self.values))]

    @property
    def jumps(self) -> Floats:
        return np.arange(1, len(self.values)) / len(self.values)


class Block(NamedTuple):
    """2**depth values, each a multiple of 2**-precision in [-2**magnitude, 2**magnitude)."""

    depth: int
    precision: int
    magnitude: int

    @property
    def value_bits(self) -> int:
        return 2**self.depth * (self.precision + self.magnitude + 1)

    @property
    def step(self) -> float:
        return 2.0**-self.precision

    def nearest(self, values: Floats) -> Floats:
        bound = 2.0**self.magnitude
        return np.minimum(np.maximum(np.rint(values / self.step) * self.step, -bound), bound - self.step)

    def functions(self) -> Iterator[Steps]:
        levels = np.arange(-(2.0**self.magnitude), 2.0**self.magnitude, self.step)
        return (Steps(np.array(values)) for values in product(levels, repeat=2**self.depth))


class BlockProblem(NamedTuple):
    """The choice of one block's values, given each bin's weight, weighted sum of y, and width.

    Losses leave out the sum of y**2. The fixed terms belong to a part of [0, 1] that the values don't cover.
    """

    block: Block
    bits: float
    counts: Floats
    sums: Floats
    widths: Floats
    fixed_loss: float = 0.0
    fixed_second: float = 0.0
    fixed_fourth: float = 0.0

    def floor(self, penalty: Penalty) -> float:
        """No member costs less, and under a plain penalty the rounded bin means cost just this."""
        charge = penalty.charge(self.bits, self.fixed_second, self.fixed_fourth)
        return float(self._losses(self._rounded_means()).sum() + self.fixed_loss + charge)

    def solve(self, penalty: Penalty) -> tuple[float, Floats]:
        """The least cost and its values. A weighted penalty couples the bins, so its search is local."""
        if not penalty.weighs_behaviour:
            return self.floor(penalty), self._rounded_means()
        starts = self._rounded_means(SHRINKAGES * self.counts.mean())
        values = starts[self._costs(self._terms(starts).sum(axis=-1), penalty).argmin()]
        while True:
            terms = self._terms(values)
            totals = terms.sum(axis=-1)
            cost = float(self._costs(totals, penalty))
            moved = self.block.nearest(values + np.array([[-1], [1]]) * self.block.step)
            costs = self._costs(totals[:, None, None] + (self._terms(moved) - terms[:, None]), penalty)
            direction, position = np.unravel_index(costs.argmin(), costs.shape)
            if not costs[direction, position] < cost - 1e-12 * abs(cost):
                return cost, values
            values[position] = moved[direction, position]

    def _rounded_means(self, ridge: Floats | float = 0.0) -> Floats:
        return self.block.nearest(self.sums / np.maximum(self.counts + ridge, 1e-300))

    def _losses(self, values: Floats) -> Floats:
        return values * (self.counts * values - 2 * self.sums)

    def _terms(self, values: Floats) -> Floats:
        """Each bin's share of the loss, of E f**2 and of E f**4."""
        squares = values * values
        return np.array([self._losses(values), self.widths * squares, self.widths * squares * squares])

    def _costs(self, totals: Floats, penalty: Penalty) -> Floats:
        loss, second, fourth = totals
        charge = penalty.charge(self.bits, second + self.fixed_second, fourth + self.fixed_fourth)
        return loss + self.fixed_loss + charge


def cheapest_steps(problems: Iterable[BlockProblem], penalty: Penalty) -> Member:
    """The best member of all the blocks, skipping those whose floor is above the best cost so far."""
    least = math.inf
    floors = [(problem.floor(penalty), problem) for problem in problems]
    for floor, problem in sorted(floors, key=lambda pair: pair[0]):
        if floor >= least:
            break
        cost, values = problem.solve(penalty)
        if cost < least:
            least, best = cost, Member(Steps(values), problem.bits)
    return best


@dataclass(frozen=True)
class StepFamily(RegressionFamily):
    """The blocks (j, m, r) up to these limits: 2**j values, multiples of 2**-m in [-2**r, 2**r).

    A codeword gives j, m and r in unary, then each value: l = j + m + r + 3 + 2**j (m + r + 1).
    With `strong_tail`, the length is `stretch(l)`.
    """

    max_depth: int = 9
    max_precision: int = 8
    max_magnitude: int = 3
    strong_tail: bool = False

    def __post_init__(self) -> None:
        check_whole("max_depth", self.max_depth, 0, MOST_DEPTH)
        check_whole("max_precision", self.max_precision, 0, MOST_DIGITS)
        check_whole("max_magnitude", self.max_magnitude, 0, MOST_DIGITS)

    def blocks(self) -> Iterator[tuple[Block, float]]:
        """Each block, with the length that all its members share."""
        limits = self.max_depth, self.max_precision, self.max_magnitude
        for block in map(Block._make, product(*(range(limit + 1) for limit in limits))):
            bits = sum(block) + len(block) + block.value_bits
            yield block, float(stretch(bits) if self.strong_tail else bits)

    def __iter__(self) -> Iterator[Member]:
        return (Member(function, bits) for block, bits in self.blocks() for function in block.functions())

    def lengths(self) -> Lengths:
        return Lengths(*np.array([(bits, block.value_bits) for block, bits in self.blocks()]).T)

    def problems(self, rows: Rows) -> list[BlockProblem]:
        counts = dyadic_sums(rows.x, rows.weights, self.max_depth)
        sums = dyadic_sums(rows.x, rows.weights * rows.y, self.max_depth)
        widths = [np.full(len(level), 1 / len(level)) for level in counts]
        return [
            BlockProblem(block, bits, counts[block.depth], sums[block.depth], widths[block.depth])
            for block, bits in self.blocks()
        ]

    def shortlist(self, rows: Rows, penalty: Penalty) -> list[Member]:
        return [cheapest_steps(self.problems(rows), penalty)]


STRONG_TAIL_STEPS = StepFamily(strong_tail=True)
