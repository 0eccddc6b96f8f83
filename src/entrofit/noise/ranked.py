"""Weighted quantiles."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from entrofit.runtime import Floats

GAUSSIAN_IQR = 1.349


class Ranked(NamedTuple):
    """Ascending values, and the share of the weight below the middle of each."""

    values: Floats
    levels: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> "Ranked":
        """The weights are positive."""
        if weights.min() == weights.max():
            return cls(np.sort(values), np.arange(0.5, len(values)) / len(values))
        order = values.argsort()
        mass = weights[order]
        below = mass.cumsum()
        return cls(values[order], (below - mass / 2) / below[-1])

    def quantiles(self, levels: ArrayLike) -> Floats:
        return np.interp(np.asarray(levels), self.levels, self.values)

    @property
    def median(self) -> float:
        return float(self.quantiles(0.5))

    @property
    def scale(self) -> float:
        """The standard deviation of a Gaussian with the same quartiles."""
        low, high = self.quantiles((0.25, 0.75))
        return float(high - low) / GAUSSIAN_IQR
