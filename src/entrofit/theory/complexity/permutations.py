"""Permuted codes: L'(f) = L(sigma(f)) keeps every summability condition, and no meaning."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from entrofit.runtime import Floats
from entrofit.theory.complexity.families import (
    FamilyLike,
    Lengths,
    ListedFamily,
    Member,
    RegressionFamily,
    Rows,
    bin_of,
)
from entrofit.theory.complexity.penalties import Penalty
from entrofit.theory.complexity.steps import STRONG_TAIL_STEPS, StepFamily, Steps
from entrofit.theory.limits import check_whole


def permuted(family: FamilyLike, rng: np.random.Generator | int | None = None) -> ListedFamily:
    """A family small enough to list, with its lengths dealt out at random."""
    members = ListedFamily(family).members
    order = np.random.default_rng(rng).permutation(len(members))
    return ListedFamily(
        (member.function, members[at].bits) for member, at in zip(members, order, strict=True)
    )


@dataclass(frozen=True)
class ShuffledSteps(RegressionFamily):
    """The step family under a permutation that reaches all of it: sigma shuffles 2**depth equal bins.

    Smooth functions get long codewords, and jagged ones short. The search is as exact as that of `base`.
    """

    base: StepFamily = STRONG_TAIL_STEPS
    depth: int = 5
    seed: int = 0

    def __post_init__(self) -> None:
        check_whole("depth", self.depth, 0, self.base.max_depth)

    def __iter__(self) -> Iterator[Member]:
        return map(self._moved, self.base)

    def lengths(self) -> Lengths:
        return self.base.lengths()

    def shortlist(self, rows: Rows, penalty: Penalty) -> list[Member]:
        return list(map(self._moved, self.base.shortlist(rows._replace(x=self._shuffle(rows.x)), penalty)))

    def _shuffle(self, x: Floats) -> Floats:
        """The middle of the finest bin to which each input moves."""
        finest = 2**self.base.max_depth
        places = (np.arange(finest) + 0.5).reshape(2**self.depth, -1) / finest
        return np.random.default_rng(self.seed).permutation(places).ravel()[bin_of(x, finest)]

    def _moved(self, member: Member) -> Member:
        bins = max(len(member.function.values), 2**self.depth)
        return Member(Steps(member.function(self._shuffle(np.arange(bins) / bins))), member.bits)
