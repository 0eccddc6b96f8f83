"""Which of a stream's errors are too far out to count, judged from the recent ones."""

import math
from typing import NamedTuple

import numpy as np

from entrofit.noise import Ranked, find_outlier_rule
from entrofit.runtime import Bools, Floats

LEAST_ROWS = 16
HEAVY_SD_IN_SCALES = 2.0
HEAVY_FENCE_IN_SCALES = 6.0


class Fences(NamedTuple):
    """`heavy` marks tails that are very long and alike. Cutting both short steadies the mean and keeps it."""

    center: float
    low: float
    high: float
    heavy: bool = False

    @classmethod
    def of(cls, errors: Floats, weights: Floats) -> "Fences | None":
        """None if the errors are too few, or show no scale."""
        if len(errors) < LEAST_ROWS:
            return None
        rule = find_outlier_rule(errors, weights, np.zeros((len(errors), 1)))
        center, unit = rule.center, rule.spread.level
        fences = cls(center, center + unit * rule.low, center + unit * rule.high)
        inside = fences.hold(errors)
        # The choice of kernel takes fourth powers of the scale.
        if np.count_nonzero(inside) < LEAST_ROWS / 2 or not 1e-60 < fences.high - fences.low < 1e60:
            return None
        bulk = errors[inside] - center
        # The typical size is below the scale, so most noise is cleared without sorting it.
        if bulk.std() < HEAVY_SD_IN_SCALES * unit:
            return fences
        ranked = Ranked.of(bulk, weights[inside])
        reach = HEAVY_FENCE_IN_SCALES * ranked.scale
        low, high = ranked.quantiles((0.05, 0.95))
        below, above = np.count_nonzero(errors < center - reach), np.count_nonzero(errors > center + reach)
        alike = abs(high + low) < 0.25 * (high - low) and abs(above - below) <= 3 * math.sqrt(above + below)
        if not (alike and bulk.std() > HEAVY_SD_IN_SCALES * ranked.scale > 0):
            return fences
        return cls(center, center - reach, center + reach, True)

    def hold(self, errors: Floats) -> Bools:
        return (errors > self.low) & (errors < self.high)
