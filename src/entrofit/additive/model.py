"""A fitted additive model: predictions, intervals and the curves of its terms."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from entrofit.additive.terms import FittedTerm, total_effect
from entrofit.entropy import Kernel
from entrofit.noise import IntervalModel, NoiseReport
from entrofit.runtime import Floats


class DescriptionLength(NamedTuple):
    """Bits for the terms, and bits for y given them, with y stated to the model's `resolution`."""

    model: float
    data: float

    @property
    def total(self) -> float:
        return self.model + self.data


@dataclass(frozen=True)
class AdditiveFit:
    """`size_terms` add up to a score that the spread of the noise may follow, beside the fitted value.

    `missing` counts the missing values of each column. `constant` and `collinear` list columns.
    """

    intercept: float
    intercept_variance: float
    terms: tuple[FittedTerm, ...]
    size_terms: tuple[FittedTerm, ...]
    intervals: IntervalModel
    kernel: Kernel
    noise: NoiseReport
    model_bits: float
    data_bits: float
    resolution: float
    rows: int
    missing: tuple[int, ...]
    constant: tuple[int, ...]
    collinear: tuple[int, ...]
    rounds: int
    converged: bool

    def predict(self, values: NDArray[Any]) -> Floats:
        return self.intercept + total_effect(self.terms, values)

    def interval(self, values: NDArray[Any], level: float) -> Floats:
        fitted = self.predict(values)
        features = np.column_stack([fitted, total_effect(self.size_terms, values)])
        variance = self.intercept_variance + total_effect(self.terms, values, variance=True)
        return self.intervals.bounds(fitted, features, level, variance)
