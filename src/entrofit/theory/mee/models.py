"""Y = f*(X) + noise with a stated law, and the population entropy and distance of any function f."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from entrofit.entropy import check_bandwidth, renyi_entropy
from entrofit.runtime import Floats
from entrofit.theory.integrals import Function, jumps_of, values_at
from entrofit.theory.limits import check_whole
from entrofit.theory.mee.noise import Noise

MOST_POINTS = 4096
MOST_ATOMS = 20_000_000
PAIRS_AT_ONCE = 1 << 16


class Region(NamedTuple):
    """An interval of inputs, and the law of the noise there."""

    low: float
    high: float
    noise: Noise


class _Gaps(NamedTuple):
    """The distinct values of f - f* on one region, with their probabilities."""

    values: Floats
    masses: Floats
    noise: Noise


@dataclass(frozen=True)
class RegressionModel:
    """X is uniform on the union of the regions, and `target` is the regression function f*.

    Means over X use the midpoint rule on `points` cells per region, cut at a function's `jumps` if it has
    that attribute. The integrals over the noise are exact.
    """

    target: Function
    regions: tuple[Region, ...]
    points: int = 256

    def __post_init__(self) -> None:
        check_whole("points", self.points, 1, MOST_POINTS)
        if not self.regions or not all(-math.inf < low < high < math.inf for low, high, _ in self.regions):
            raise ValueError("A model needs at least one region, each with finite bounds and low < high.")
        if any(left.high > right.low for left, right in pairwise(self.regions)):
            raise ValueError("The regions must be in ascending order, and must not overlap.")

    @classmethod
    def homoskedastic(cls, target: Function, noise: Noise) -> "RegressionModel":
        """X uniform on [0, 1], and noise that is independent of X (Definition 2.4)."""
        return cls(target, (Region(0.0, 1.0, noise),))

    def sample(self, n: int, rng: np.random.Generator | int | None = None) -> tuple[Floats, Floats]:
        """x and y of n independent rows."""
        check_whole("n", n, 1)
        rng = np.random.default_rng(rng)
        widths = np.array([high - low for low, high, _ in self.regions])
        homes = rng.choice(len(widths), n, p=widths / widths.sum())
        x, errors = np.empty(n), np.empty(n)
        for home, (low, high, noise) in enumerate(self.regions):
            rows = np.flatnonzero(homes == home)
            x[rows], errors[rows] = rng.uniform(low, high, len(rows)), noise.draw(rng, len(rows))
        return x, values_at(self.target, x) + errors

    def entropy(self, function: Function) -> float:
        """R(f) = -ln of the integral of p**2, where p is the density of Y - f(X)."""
        potential = 0.0
        for first, second in product(self._gaps(function), repeat=2):
            step = max(PAIRS_AT_ONCE // len(second.values), 1)
            for start in range(0, len(first.values), step):
                shifts = second.values - first.values[start : start + step, None]
                overlaps = first.noise.overlap(second.noise, shifts)
                potential += float(first.masses[start : start + step] @ overlaps @ second.masses)
        return -math.log(potential)

    def smoothed_entropy(self, function: Function, bandwidth: float) -> float:
        """-ln E G_h(E - E') for independent errors E and E': the empirical entropy's limit at fixed h."""
        check_bandwidth(bandwidth)
        parts = list(self._gaps(function))
        if sum(len(part.values) * part.noise.atom_count(bandwidth) for part in parts) > MOST_ATOMS:
            raise ValueError(f"bandwidth {bandwidth:g} is too narrow for this noise. entropy() is its limit.")
        errors, masses = [], []
        for part in parts:
            atoms, weights = part.noise.atoms(bandwidth)
            errors.append(np.subtract.outer(atoms, part.values).ravel())
            masses.append(np.outer(weights, part.masses).ravel())
        return renyi_entropy(np.concatenate(errors), bandwidth, weights=np.concatenate(masses))

    def distance(self, function: Function) -> float:
        """The least L2 norm of f + b - f* over constants b."""
        parts = list(self._gaps(function))
        values = np.concatenate([part.values for part in parts])
        masses = np.concatenate([part.masses for part in parts])
        return math.sqrt(masses @ (values - masses @ values) ** 2)

    def _gaps(self, function: Function) -> Iterator[_Gaps]:
        length = sum(high - low for low, high, _ in self.regions)
        jumps = np.append(jumps_of(function), jumps_of(self.target))
        for low, high, noise in self.regions:
            edges = np.union1d(np.linspace(low, high, self.points + 1), np.clip(jumps, low, high))
            x = (edges[:-1] + edges[1:]) / 2
            gaps, groups = np.unique(values_at(function, x) - values_at(self.target, x), return_inverse=True)
            yield _Gaps(gaps, np.bincount(groups, np.diff(edges)) / length, noise)
