"""Step functions on equal dyadic bins, whose minimum complexity fit can be found exactly."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from heapq import nsmallest
from itertools import product
from operator import itemgetter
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
# A weighted penalty couples the bins. Its search shrinks the bin means by these factors, and to these
# norms, since exp(2 E f**2) allows little more however large y is. It then polishes the best few blocks.
FACTORS, NORMS = np.linspace(1, 0.025, 40), np.linspace(0.1, 4, 40)
POLISHED_BLOCKS, MOST_MOVES = 12, 500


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

    def start(self, penalty: Penalty) -> tuple[float, Floats]:
        """The cost and values of the best member, or under a weighted penalty of the best shrunken means."""
        if not penalty.weighs_behaviour:
            return self.floor(penalty), self._rounded_means()
        norm = math.sqrt(self.widths @ (self.sums / np.maximum(self.counts, 1e-300)) ** 2)
        factors = np.append(FACTORS, NORMS[norm > NORMS] / norm)
        starts = self._rounded_means((1 / factors[:, None] - 1) * self.counts.mean())
        costs = self._costs(self._terms(starts).sum(axis=-1), penalty)
        return float(costs.min()), starts[costs.argmin()]

    def polish(self, cost: float, values: Floats, penalty: Penalty) -> tuple[float, Floats]:
        """Move one value by one step at a time, while that pays."""
        for _ in range(MOST_MOVES if penalty.weighs_behaviour else 0):
            terms = self._terms(values)
            moved = self.block.nearest(values + np.array([[-1], [1]]) * self.block.step)
            changes = self._terms(moved) - terms[:, None]
            costs = self._costs(terms.sum(axis=-1)[:, None, None] + changes, penalty)
            direction, position = np.unravel_index(costs.argmin(), costs.shape)
            if not costs[direction, position] < cost - 1e-12 * abs(cost):
                break
            cost, values[position] = costs[direction, position], moved[direction, position]
        return cost, values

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
    least, starts = math.inf, []
    floors = [(problem.floor(penalty), problem) for problem in problems]
    for floor, problem in sorted(floors, key=itemgetter(0)):
        if floor >= least:
            break
        cost, values = problem.start(penalty)
        least = min(least, cost)
        starts.append((cost, values, problem))
    polished = (
        (*problem.polish(cost, values, penalty), problem.bits)
        for cost, values, problem in nsmallest(POLISHED_BLOCKS, starts, key=itemgetter(0))
    )
    _, values, bits = min(polished, key=itemgetter(0))
    return Member(Steps(values), bits)


@dataclass(frozen=True)
class StepFamily(RegressionFamily):
    """The blocks (j, m, r) up to these limits: 2**j values, multiples of 2**-m in [-2**r, 2**r).

    A codeword gives j, m and r in unary, then each value: l = j + m + r + 3 + 2**j (m + r + 1).
    With `strong_tail`, the length is `stretch(l)`.
    """

    max_depth: int = 9
    max_precision: int = 8
    max_magnitude: int = MOST_DIGITS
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


# The propositions' constructions are about targets of order 1.
STRONG_TAIL_STEPS = StepFamily(max_magnitude=3, strong_tail=True)
