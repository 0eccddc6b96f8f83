"""Prediction intervals that follow the noise's skew and its local spread."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy.special import ndtri

from entrofit.noise.ranked import Ranked
from entrofit.noise.spread import Spread
from entrofit.noise.weights import effective_rows
from entrofit.runtime import Floats

QUANTILES = 41
ROWS_PER_BAND = 200
MOST_BANDS = 10


def check_level(level: object) -> None:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")


@dataclass(frozen=True)
class IntervalModel:
    """Quantiles of residual / spread at the log-odds `logits`, in bands of the fitted value."""

    spread: Spread
    band_centers: Floats
    logits: Floats
    quantiles: Floats

    @classmethod
    def of(
        cls,
        residuals: Floats,
        weights: Floats,
        fitted: Floats,
        features: Floats,
        spread: Spread,
        banded: bool,
    ) -> "IntervalModel":
        """From out-of-sample-sized residuals of the rows that are not gross outliers.

        `banded` lets the shape of the noise, and any misfit of the mean, change with the fitted value.
        """
        scores, rows = residuals / spread.at(features), effective_rows(weights)
        count = int(min(MOST_BANDS, rows // ROWS_PER_BAND, len(scores))) if banded else 1
        bands = np.array_split(fitted.argsort(), count) if count > 1 else [np.arange(len(scores))]
        rows /= len(bands)
        logits = np.linspace(-1, 1, QUANTILES) * math.log(max(rows, 2))
        # The i-th of n values has, on average, a share i / (n + 1) of new ones below it.
        levels = ((rows + 1) / (1 + np.exp(-logits)) - 0.5) / rows
        quantiles = np.array([Ranked.of(scores[band], weights[band]).quantiles(levels) for band in bands])
        return cls(spread, np.array([fitted[band].mean() for band in bands]), logits, quantiles)

    def bounds(
        self, fitted: Floats, features: Floats, level: float, fit_variance: Floats | float = 0.0
    ) -> Floats:
        """(rows, 2). `fit_variance` is the variance of each fitted value."""
        check_level(level)
        logit, local = math.log((1 + level) / (1 - level)), self.spread.at(features)
        # A Gaussian of this variance added to the noise widens each side in quadrature.
        widening = float(ndtri((1 + level) / 2)) ** 2 * fit_variance
        middle = self._offsets(0.0, fitted) * local
        bounds = np.empty((len(fitted), 2))
        for column, side in enumerate((-1, 1)):
            reach = self._offsets(side * logit, fitted) * local - middle
            bounds[:, column] = fitted + middle + side * np.sqrt(reach * reach + widening)
        return bounds

    def _offsets(self, logit: float, fitted: Floats) -> Floats | float:
        """Beyond the data, the tail goes on as an exponential."""
        position = (logit - self.logits[0]) / (self.logits[1] - self.logits[0])
        left = min(max(int(position), 0), QUANTILES - 2)
        run = 1 if 0 <= position <= QUANTILES - 1 else QUANTILES // 3
        start, end = (left, left + run) if position < QUANTILES - 1 else (left + 1 - run, left + 1)
        first, last = self.quantiles[:, start], self.quantiles[:, end]
        by_band = first + (last - first) * (position - start) / run
        return np.interp(fitted, self.band_centers, by_band) if len(by_band) > 1 else float(by_band[0])
