"""Countable families: what the estimators ask of one, and the family that simply lists its members."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from entrofit.runtime import Floats, Ints
from entrofit.theory.complexity.penalties import Penalty

MOST_LISTED = 1_000_000
STRETCH_BITS = 1024


class Member(NamedTuple):
    """A function, or a density with `logpdf`, and the length of its codeword."""

    function: Any
    bits: float


class Lengths(NamedTuple):
    """There are 2 ** log_counts[i] codewords of length bits[i]."""

    bits: Floats
    log_counts: Floats


class Rows(NamedTuple):
    """The loss of f on these rows is the sum of weights * (y - f(x))**2."""

    x: Floats
    y: Floats
    weights: Floats


class Family(ABC):
    """One finite stage of a countable family. A function with several codewords appears once for each."""

    @abstractmethod
    def __iter__(self) -> Iterator[Member]:
        """Every member, of which there may be astronomically many."""

    @abstractmethod
    def lengths(self) -> Lengths: ...


class RegressionFamily(Family):
    @abstractmethod
    def shortlist(self, rows: Rows, penalty: Penalty) -> Iterable[Member]:
        """Members among which is the one of least loss plus penalty."""


class DensityFamily(Family):
    @abstractmethod
    def density_shortlist(self, x: Floats) -> Iterable[Member]:
        """Members among which is the one that describes x in the fewest bits."""


class ListedFamily(RegressionFamily, DensityFamily):
    """Pairs (function, bits), all of which the estimators try.

    An endless iterable must be in order of length, and is read up to `max_bits`.
    """

    def __init__(self, members: Iterable[tuple[Any, float]], max_bits: float = math.inf) -> None:
        if isinstance(members, Family):
            # Its members may come in any order, and its size is known without listing them.
            _check_size(np.exp2(np.minimum(members.lengths().log_counts, 64)).sum())
            members = sorted(members, key=lambda member: member.bits)
        short = takewhile(lambda member: not member.bits > max_bits, (Member(*pair) for pair in members))
        self.members = tuple(islice(short, MOST_LISTED + 1))
        _check_size(len(self.members))
        if not self.members:
            raise ValueError("The family has no member. A generator can be read only once.")
        for position, (_, bits) in enumerate(self.members):
            if not 0 <= bits < math.inf:
                raise ValueError(f"A length must be finite and at least 0, but member {position} has {bits}.")

    def __iter__(self) -> Iterator[Member]:
        return iter(self.members)

    def lengths(self) -> Lengths:
        return Lengths(np.array([bits for _, bits in self], dtype=np.float64), np.zeros(len(self.members)))

    def shortlist(self, rows: Rows, penalty: Penalty) -> Iterable[Member]:
        return self

    def density_shortlist(self, x: Floats) -> Iterable[Member]:
        return self


def _check_size(members: float) -> None:
    if members > MOST_LISTED:
        raise ValueError(
            f"A listed family holds at most {MOST_LISTED:,} members. Lower a built-in family's limits, "
            "or cut an endless iterable with ListedFamily(members, max_bits=...)."
        )


FamilyLike = Family | Iterable[tuple[Any, float]]


def as_family(family: FamilyLike, kind: Any) -> Any:
    """The family itself if it is of this kind, or plain pairs as a listed family."""
    if not isinstance(family, Family):
        return ListedFamily(family)
    if not isinstance(family, kind):
        raise TypeError(f"This needs a {kind.__name__}, which {type(family).__name__} is not.")
    return family


def stretch(bits: ArrayLike) -> Any:
    """F(l) = ceil(l + l**2 / 1024). It grows faster than l, so any prefix code gains the strong tail."""
    return np.ceil(np.add(bits, np.square(bits, dtype=np.float64) / STRETCH_BITS))


def unit_inputs(x: ArrayLike) -> Floats:
    """The inputs of a built-in family, whose members live on [0, 1]."""
    values = np.asarray(x, dtype=np.float64)
    if values.size and not (values.min() >= 0 and values.max() <= 1):
        raise ValueError(f"x must lie in [0, 1], but runs from {values.min():g} to {values.max():g}.")
    return values


def bin_of(x: ArrayLike, bins: int) -> Ints:
    """Which of equal bins on [0, 1] holds each input."""
    return np.minimum((unit_inputs(x) * bins).astype(np.int64), bins - 1)


def dyadic_sums(x: Floats, weights: Floats | None, depth: int) -> list[Floats]:
    """The sums of the weights in 1, 2, 4, ..., 2**depth equal bins."""
    finest = np.bincount(bin_of(x, 2**depth), weights, 2**depth).astype(np.float64)
    return [finest.reshape(2**level, -1).sum(axis=1) for level in range(depth + 1)]
