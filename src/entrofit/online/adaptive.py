"""The adaptive filter's state, and the loop that alternates the recursion with relearning the score."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy.special import chdtri

from entrofit.online import recursion
from entrofit.online.kernels import KernelRequest
from entrofit.online.score_table import ScoreTable
from entrofit.runtime import Floats, kernel_input

# The score is relearnt from batches of errors that double in length between these two.
FIRST_BATCH, LONGEST_BATCH = 128, 2048
LEAST_FORGETTING = 0.5
# Under skewed noise the filter's own error moves the sizes too, and inflates the test of spread this much.
SKEW_ALLOWANCE = 1.5
DEPENDENCE_LEVEL = 0.002


@dataclass(frozen=True)
class FilterOptions:
    forgetting: float
    kernel: KernelRequest
    restart: bool

    def __post_init__(self) -> None:
        if not isinstance(self.forgetting, Real) or not LEAST_FORGETTING <= float(self.forgetting) <= 1:
            raise ValueError(
                f"forgetting must be from {LEAST_FORGETTING} to 1, such as 0.999 to remember about "
                f"1,000 rows, not {self.forgetting!r}."
            )
        if self.restart not in (True, False):
            raise ValueError(f"restart must be True or False, not {self.restart!r}.")


@dataclass(frozen=True)
class AdaptiveFilter:
    """All that the filter keeps between rows. `recursion` lays out `vectors` and `running`."""

    vectors: Floats
    inverse: Floats
    running: Floats
    errors: Floats
    table: ScoreTable

    def __post_init__(self) -> None:
        # The compiled loop checks no bounds, and this may have come from a file.
        terms = len(self.inverse)
        shapes = (self.vectors.shape, self.inverse.shape, self.running.shape, self.table.steps.shape)
        expected = ((recursion.VECTORS, terms), (terms, terms), (recursion.RUNNING,), self.table.knots.shape)
        if shapes != expected or not 0 <= self.running[recursion.RECORDED] < len(self.errors):
            raise ValueError("the parts of the filter's state do not fit together")

    @classmethod
    def blank(cls, terms: int) -> "AdaptiveFilter":
        vectors, running = np.zeros((recursion.VECTORS, terms)), np.zeros(recursion.RUNNING)
        return cls(vectors, np.zeros((terms, terms)), running, np.zeros(FIRST_BATCH), ScoreTable())

    def run(self, X: Floats, y: Floats, options: FilterOptions) -> tuple["AdaptiveFilter", Floats]:
        """The filter after these finite rows, and its prediction for each just before it learnt that row."""
        vectors, inverse, running = self.vectors.copy(), self.inverse.copy(), self.running.copy()
        errors, table = self.errors.copy(), self.table
        settings = (float(options.forgetting), options.kernel.bandwidth != math.inf, bool(options.restart))
        predictions, done = np.empty(len(y)), 0
        while done < len(y):
            # In pieces, so that float32 or a sliding view of a signal is never copied whole.
            rows = slice(done, done + LONGEST_BATCH)
            piece = (kernel_input(X[rows]), y[rows], predictions[rows])
            done += recursion.adapt(
                *piece,
                vectors,
                inverse,
                running,
                errors,
                table.knots,
                table.steps,
                table.whole_tail,
                *settings,
            )
            if running[recursion.RECORDED] == len(errors):
                dependent = _spread_follows_x(vectors, inverse, running)
                repeats = float(running[recursion.REPEATS])
                table = table.relearnt(errors, options.kernel, len(inverse) + 1, dependent, repeats)
                errors = np.zeros(min(2 * len(errors), LONGEST_BATCH))
                running[recursion.RECORDED] = 0
        return AdaptiveFilter(vectors, inverse, running, errors, table), predictions

    def predict(self, X: Floats) -> Floats:
        return (X - self.vectors[recursion.CENTRE]) @ self.coef + self._level

    @property
    def coef(self) -> Floats:
        return self.vectors[recursion.NARROW].copy()

    @property
    def intercept(self) -> float:
        return self._level - float(self.vectors[recursion.CENTRE] @ self.coef)

    @property
    def rows(self) -> int:
        return int(self.running[recursion.ROWS])

    @property
    def restarts(self) -> int:
        return int(self.running[recursion.RESTARTS])

    @property
    def _level(self) -> float:
        return float(self.running[recursion.LEVEL] + self.running[recursion.OFFSET])


def _spread_follows_x(vectors: Floats, inverse: Floats, running: Floats) -> bool:
    """A score test that the size of the errors has no linear trend in X."""
    trend, noise = vectors[recursion.TREND], running[recursion.TREND_NOISE]
    length = trend @ inverse @ trend * running[recursion.MEMORY]
    freedom = max(np.count_nonzero(vectors[recursion.PEAK]), 1)
    return bool(length * freedom > SKEW_ALLOWANCE * noise * chdtri(freedom, DEPENDENCE_LEVEL))
