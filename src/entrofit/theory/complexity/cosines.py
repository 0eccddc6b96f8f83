"""Cosine series with dyadic coefficients, under a complete prefix code."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, takewhile

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular

from entrofit.coding import elias_gamma_bits
from entrofit.runtime import Floats
from entrofit.theory.complexity.families import Lengths, Member, RegressionFamily, Rows, stretch, unit_inputs
from entrofit.theory.complexity.penalties import Penalty
from entrofit.theory.limits import check_whole

MOST_BITS, MOST_TERMS, MOST_PRECISION = 10_000_000, 512, 40
ROWS_AT_ONCE = 4096
# A move may reach this far past the last term, and may change two of this many leading terms at once.
NEW_TERMS, PAIRED_TERMS = 8, 8
MOST_MOVES = 100
# A weighted penalty favours smaller functions than least squares gives, and allows only small norms.
FACTORS, NORMS = (1.0, 0.8, 0.5), (1.0, 2.0, 3.0)


def _norms(terms: int) -> Floats:
    return np.where(np.arange(terms), math.sqrt(2), 1.0)


def cosine_basis(x: ArrayLike, terms: int) -> Floats:
    """Columns 1, sqrt(2) cos(pi x), sqrt(2) cos(2 pi x), ..., which are orthonormal on [0, 1]."""
    return chebyshev.chebvander(np.cos(np.pi * unit_inputs(x)), terms - 1) * _norms(terms)


@dataclass(frozen=True, eq=False)
class CosineSeries:
    """The sum of the columns of `cosine_basis` with these coefficients."""

    coefficients: Floats

    def __call__(self, x: ArrayLike) -> Floats:
        scaled = self.coefficients * _norms(len(self.coefficients))
        return chebyshev.chebval(np.cos(np.pi * unit_inputs(x)), np.append(scaled, 0.0))


def normal_equations(rows: Rows, terms: int) -> tuple[Floats, Floats]:
    """The weighted products of the basis with itself, and with y."""
    gram, products = np.zeros((terms, terms)), np.zeros(terms)
    for start in range(0, len(rows.x), ROWS_AT_ONCE):
        x, y, weights = (column[start : start + ROWS_AT_ONCE] for column in rows)
        scaled = cosine_basis(x, terms) * np.sqrt(weights)[:, None]
        gram += scaled.T @ scaled
        products += (y * np.sqrt(weights)) @ scaled
    return gram, products


def nested_fits(gram: Floats, products: Floats) -> Floats:
    """Row d holds the least squares coefficients of the first d + 1 terms, then zeros."""
    identity = np.eye(len(gram))
    # The faint ridge keeps the factor real when the inputs are few or tied.
    inverse = solve_triangular(np.linalg.cholesky(gram + 1e-10 * gram[0, 0] * identity), identity, lower=True)
    return np.cumsum((inverse @ products)[:, None] * inverse, axis=0)


@dataclass(frozen=True)
class CosineFamily(RegressionFamily):
    """Series whose coefficients are z / 2**m for whole numbers z, with codewords of at most `max_bits`.

    A codeword is m + 1 in Elias's gamma code; then for each term a 1 and the gamma code of z's place in
    0, 1, -1, 2, -2, ...; then a 0. With `strong_tail`, the length is `stretch` of that.

    The search is local, and looks at up to `max_terms` terms and m up to `max_precision`.
    """

    max_bits: int = 100_000
    max_terms: int = 96
    max_precision: int = 11
    strong_tail: bool = False

    def __post_init__(self) -> None:
        check_whole("max_bits", self.max_bits, 2, MOST_BITS)
        check_whole("max_terms", self.max_terms, 1, MOST_TERMS)
        check_whole("max_precision", self.max_precision, 0, MOST_PRECISION)

    def __iter__(self) -> Iterator[Member]:
        for precision in takewhile(lambda m: _frame_bits(m) <= self.max_bits, count()):
            words: list[tuple[tuple[int, ...], int]] = [((), _frame_bits(precision))]
            for integers, bits in words:
                yield Member(CosineSeries(np.ldexp(integers, -precision)), float(self.length(bits)))
                for place in count(1):
                    if (longer := bits + 1 + elias_gamma_bits(place)) > self.max_bits:
                        break
                    words.append(((*integers, -(place // 2) if place % 2 else place // 2), longer))

    def lengths(self) -> Lengths:
        """There are 3**(k - 1) codewords of 2k bits."""
        halves = np.arange(1.0, self.max_bits // 2 + 1)
        return Lengths(self.length(2 * halves), (halves - 1) * math.log2(3))

    def length(self, word_bits: ArrayLike) -> Floats:
        return stretch(word_bits) if self.strong_tail else np.asarray(word_bits, dtype=np.float64)

    def shortlist(self, rows: Rows, penalty: Penalty) -> list[Member]:
        terms = min(self.max_terms, len(rows.x), self.max_bits // 2)
        gram, products = normal_equations(rows, terms)
        starts = nested_fits(gram, products)
        if penalty.weighs_behaviour:
            norms = np.linalg.norm(starts, axis=1, keepdims=True)
            shrunk = [starts[norms[:, 0] > norm] * norm / norms[norms[:, 0] > norm] for norm in NORMS]
            starts = np.concatenate([*np.multiply.outer(FACTORS, starts), *shrunk])
        starts = np.vstack([starts, np.zeros(terms)])
        # The midpoint rule on twice as many points as terms is exact for the fourth power.
        grid = cosine_basis((np.arange(2 * terms) + 0.5) / (2 * terms), terms).T
        searches = (_Search(self, penalty, gram, products, grid, m) for m in range(self.max_precision + 1))
        return [min((search.run(starts) for search in searches), key=lambda found: found[0])[1]]


def _frame_bits(precision: int) -> int:
    return elias_gamma_bits(precision + 1) + 1


@dataclass(frozen=True)
class _Search:
    """Round the best start to one precision, then change one or two integers at a time while that pays."""

    family: CosineFamily
    penalty: Penalty
    gram: Floats
    products: Floats
    grid: Floats
    precision: int

    def run(self, starts: Floats) -> tuple[float, Member]:
        least, integers = self._cheapest(np.rint(np.ldexp(starts, self.precision)))
        for _ in range(MOST_MOVES):
            found = self._cheapest(self._neighbours(integers, pairs=False))
            if not found[0] < least:
                found = self._cheapest(self._neighbours(integers, pairs=True))
            if not found[0] < least:
                break
            least, integers = found
        bits = self.family.length(self._word_bits(np.append(integers, 0)[None]))[0]
        return least, Member(CosineSeries(np.ldexp(integers, -self.precision)), float(bits))

    def _cheapest(self, trials: Floats) -> tuple[float, Floats]:
        costs = self._costs(trials)
        return costs.min(), np.trim_zeros(trials[costs.argmin()], "b")

    def _neighbours(self, integers: Floats, pairs: bool) -> Floats:
        """One integer raised, lowered, zeroed or refitted, or the series cut short; or two such changes."""
        size = min(len(integers) + NEW_TERMS, len(self.products))
        padded, gram = np.pad(integers, (0, size - len(integers))), self.gram[:size, :size]
        pulls = np.ldexp(self.products[:size], self.precision) - gram @ padded
        refits = np.rint(pulls / np.maximum(gram.diagonal(), 1e-10 * gram[0, 0]))
        changes = np.array([np.ones(size), -np.ones(size), -padded, refits])
        moves = changes[:, :, None] * np.eye(size)
        if pairs:
            leading = np.unique(moves[:, :PAIRED_TERMS].reshape(-1, size), axis=0)
            first, second = np.triu_indices(len(leading))
            return padded + leading[first] + leading[second]
        return np.concatenate([padded + moves.reshape(-1, size), padded * np.tri(size, k=-1)])

    def _word_bits(self, trials: Floats) -> Floats:
        # A term takes 2 bits for each binary digit of its place, and trailing zeros are not written.
        digits = np.frexp(2 * np.abs(trials) + (trials <= 0))[1]
        written = np.logical_or.accumulate(trials[:, ::-1] != 0, axis=1)[:, ::-1]
        return _frame_bits(self.precision) + 2.0 * (digits * written).sum(axis=1)

    def _costs(self, trials: Floats) -> Floats:
        size, word_bits = trials.shape[1], self._word_bits(trials)
        coefficients = trials / 2.0**self.precision
        losses = ((coefficients @ self.gram[:size, :size] - 2 * self.products[:size]) * coefficients).sum(
            axis=1
        )
        moments: tuple[Floats, ...] = ()
        if self.penalty.weighs_behaviour:
            squares = (coefficients @ self.grid[:size]) ** 2
            moments = squares.mean(axis=1), (squares * squares).mean(axis=1)
        charges = self.penalty.charge(self.family.length(word_bits), *moments)
        return np.where(word_bits <= self.family.max_bits, losses + charges, np.inf)
