"""What a linear fit keeps."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from entrofit.entropy import Kernel
from entrofit.linear.screening import spread_features
from entrofit.noise import IntervalModel, NoiseReport, check_level
from entrofit.runtime import Bools, Floats, Ints


class SetAside(NamedTuple):
    """The gross outliers. Leverage is relative to the rows that were kept."""

    positions: Ints
    fitted: Floats
    residuals: Floats
    leverage: Floats


@dataclass(frozen=True)
class LinearFit:
    """`estimates`, `stderrs` and `least_squares` hold the intercept first, then the slopes.

    `widened` marks the slopes whose standard error is largely an allowance for bias.
    """

    estimates: Floats
    stderrs: Floats
    degrees_of_freedom: float
    aliased: Bools
    center: Floats
    column_covariance: Floats
    covariance: Floats
    level_variance: float
    kernel: Kernel
    intervals: IntervalModel
    noise: NoiseReport
    least_squares: Floats
    precision_gain: float
    widened: Bools
    rows: int
    missing_rows: int
    steps: int
    converged: bool
    constant_target: bool

    def predict(self, X: NDArray[Any]) -> Floats:
        predicted = X @ self.estimates[1:]
        predicted += self.estimates[0]
        return predicted

    def predict_interval(self, X: NDArray[Any], level: float, guessed: Bools | None = None) -> Floats:
        """`guessed` marks the cells that stand in for unknown values. Their scatter widens the interval."""
        fitted, centred = self.predict(X), X - self.center
        variance = np.einsum("ij,ij->i", centred @ self.covariance, centred) + self.level_variance
        if guessed is not None:
            slopes = guessed * self.estimates[1:]
            variance += np.einsum("ij,ij->i", slopes @ self.column_covariance, slopes)
        features = spread_features(X, fitted) if self.intervals.spread.curves else X
        return self.intervals.bounds(fitted, features, level, np.maximum(variance, 0))

    def conf_int(self, level: float) -> Floats:
        check_level(level)
        reach = stdtrit(self.degrees_of_freedom, (1 + level) / 2) * self.stderrs
        return np.column_stack([self.estimates - reach, self.estimates + reach])

    @property
    def p_values(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return 2 * stdtr(self.degrees_of_freedom, -np.abs(self.estimates / self.stderrs))
