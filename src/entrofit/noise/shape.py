"""The look of the noise, in plain words."""

import math
from dataclasses import dataclass

import numpy as np

from entrofit.noise.ranked import Ranked
from entrofit.noise.weights import effective_rows
from entrofit.runtime import Floats

LEVELS = np.linspace(0.025, 0.975, 39)
GAUSSIAN_TAIL_RATIO = 2.906


@dataclass(frozen=True)
class NoiseShape:
    """Quantiles of the residuals at every 2.5%, and the effective number of rows behind them."""

    quantiles: Floats
    rows: float

    @classmethod
    def of(cls, residuals: Floats, weights: Floats) -> "NoiseShape":
        return cls(Ranked.of(residuals, weights).quantiles(LEVELS), effective_rows(weights))

    def describe(self) -> str:
        """Completes "The noise ...". Only departures from a Gaussian beyond chance are named."""
        low, lower, median, upper, high = self.quantiles[[0, 9, 19, 29, 38]]
        if not upper > lower:
            return "is zero in most rows"
        chance = 1 / math.sqrt(self.rows)
        skew = (high + low - 2 * median) / (high - low)
        tails = math.log((high - low) / (upper - lower) / GAUSSIAN_TAIL_RATIO)
        traits = []
        if self._has_two_modes(chance):
            traits.append("has more than one mode")
        if abs(skew) > max(0.08, 2.5 * chance):
            traits.append(f"is skewed to the {'right' if skew > 0 else 'left'}")
        if tails > max(0.1, 2.5 * chance):
            traits.append("has heavier tails than a Gaussian")
        elif tails < -max(0.1, 2.5 * chance):
            traits.append("has lighter tails than a Gaussian")
        if traits:
            return " and ".join(traits)
        return (
            "looks Gaussian"
            if self.rows >= 100
            else "shows no clear departure from a Gaussian in so few rows"
        )

    def _has_two_modes(self, chance: float) -> bool:
        """Is some tenth of the rows spread far more thinly than a tenth on each side of it?"""
        widths = self.quantiles[4:] - self.quantiles[:-4]
        denser = np.maximum(np.minimum.accumulate(widths), np.minimum.accumulate(widths[::-1])[::-1])
        return bool((widths > denser * math.exp(0.2 + 12 * chance)).any())
