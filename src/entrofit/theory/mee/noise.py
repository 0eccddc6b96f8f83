"""Noise laws of mean zero, for which the density of a difference of two errors has a closed form."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import exprel, log_ndtr

from entrofit.runtime import Floats
from entrofit.theory.integrals import gauss_rule
from entrofit.theory.limits import check_positive

# Tails end where the density has fallen by this many nats, below the rounding of any sum.
TAIL_NATS = 36.0
NODES_PER_PANEL, FEWEST_PANELS = 8, 16


class Piece(NamedTuple):
    """The density exp(constant + linear * e + quadratic * e**2) on [low, high]."""

    low: float
    high: float
    constant: float
    linear: float = 0.0
    quadratic: float = 0.0

    def log_density(self, errors: Floats) -> Floats:
        return self.constant + (self.linear + self.quadratic * errors) * errors

    def overlap(self, other: "Piece", shift: Floats) -> Floats:
        """The integral over e of this piece at e times the other at e + shift."""
        shift = np.clip(shift, other.low - self.high, other.high - self.low)
        low = np.maximum(self.low, other.low - shift)
        high = np.maximum(np.minimum(self.high, other.high - shift), low)
        constant = self.constant + other.log_density(shift)
        linear = self.linear + other.linear + 2 * other.quadratic * shift
        precision = -2 * (self.quadratic + other.quadratic)
        if not precision:
            return np.exp(constant + linear * low) * (high - low) * exprel(linear * (high - low))
        mean = linear / precision
        log_total = constant + linear * mean / 2 + math.log(2 * math.pi / precision) / 2
        # Only the normal law's lower tail keeps its relative precision.
        scale = np.where(low > mean, -1, 1) * math.sqrt(precision)
        first, last = (np.exp(log_total + log_ndtr((end - mean) * scale)) for end in (low, high))
        return np.abs(last - first)

    def panels(self, bandwidth: float) -> int:
        return max(FEWEST_PANELS, math.ceil((self.high - self.low) / (2 * bandwidth)))


@dataclass(frozen=True)
class Noise:
    """A law whose density is a sum of pieces. `draw(rng, n)` samples it."""

    pieces: tuple[Piece, ...]
    draw: Callable[[np.random.Generator, int], Floats]

    @classmethod
    def gaussian(cls, sd: float = 1.0) -> "Noise":
        check_positive("sd", sd)
        reach = sd * math.sqrt(2 * TAIL_NATS)
        piece = Piece(-reach, reach, -math.log(sd * math.sqrt(2 * math.pi)), 0.0, -0.5 / sd**2)
        return cls((piece,), lambda rng, n: rng.normal(0, sd, n))

    @classmethod
    def laplace(cls, sd: float = 1.0) -> "Noise":
        check_positive("sd", sd)
        scale = sd / math.sqrt(2)
        right = Piece(0.0, TAIL_NATS * scale, -math.log(2 * scale), -1 / scale)
        return cls((_mirrored(right), right), lambda rng, n: rng.laplace(0, scale, n))

    @classmethod
    def exponential(cls, sd: float = 1.0) -> "Noise":
        """An exponential variable less its mean."""
        check_positive("sd", sd)
        piece = Piece(-sd, (TAIL_NATS - 1) * sd, -1 - math.log(sd), -1 / sd)
        return cls((piece,), lambda rng, n: rng.exponential(sd, n) - sd)

    @classmethod
    def uniform(cls, sd: float = 1.0) -> "Noise":
        check_positive("sd", sd)
        return cls.two_sided_uniform(0.0, sd * math.sqrt(3))

    @classmethod
    def two_sided_uniform(cls, inner: float, outer: float) -> "Noise":
        """Uniform on the errors whose size lies between `inner` and `outer`."""
        if not 0 <= inner < outer < math.inf:
            raise ValueError(f"The sizes must satisfy 0 <= inner < outer, but are {inner!r} and {outer!r}.")
        right = Piece(inner, outer, -math.log(2 * (outer - inner)))

        def draw(rng: np.random.Generator, n: int) -> Floats:
            errors = rng.uniform(inner - outer, outer - inner, n)
            return errors + np.copysign(inner, errors)

        return cls((_mirrored(right), right), draw)

    def mirrored(self) -> "Noise":
        """The law of minus the error."""
        return Noise(tuple(map(_mirrored, self.pieces)), lambda rng, n: -self.draw(rng, n))

    def overlap(self, other: "Noise", shift: Floats) -> Floats:
        """The density at `shift` of the other's error minus this one's."""
        return np.sum([a.overlap(b, shift) for a in self.pieces for b in other.pieces], axis=0)

    def atom_count(self, bandwidth: float) -> int:
        return NODES_PER_PANEL * sum(piece.panels(bandwidth) for piece in self.pieces)

    def atoms(self, bandwidth: float) -> tuple[Floats, Floats]:
        """Errors and probabilities that a Gaussian kernel of this width cannot tell from the law."""
        errors, masses = [], []
        for piece in self.pieces:
            edges = np.linspace(piece.low, piece.high, piece.panels(bandwidth) + 1)
            nodes, weights = gauss_rule(edges, NODES_PER_PANEL)
            errors.append(nodes)
            masses.append(weights * np.exp(piece.log_density(nodes)))
        return np.concatenate(errors), np.concatenate(masses)


def _mirrored(piece: Piece) -> Piece:
    return piece._replace(low=-piece.high, high=-piece.low, linear=-piece.linear)
