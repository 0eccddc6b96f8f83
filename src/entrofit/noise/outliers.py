"""Gross outliers: rows cut off from the bulk of the residuals, not the far end of a continuous tail."""

import math
from dataclasses import dataclass

import numpy as np

from entrofit.noise.ranked import GAUSSIAN_IQR, Ranked
from entrofit.noise.spread import Spread, fit_spread
from entrofit.runtime import Bools, Floats, compiled

LARGEST_SHARE = 0.45
# A group is gross at this many scales from the bulk. A large group may be a second mode of the noise,
# so it must be further out: 5.5 scales for a tenth of the rows, 13.5 for three tenths.
NEAREST = 4.5
PER_SHARE_SQUARED = 100.0
# Halving the rows in a Cauchy tail doubles the distance. Beyond this factor, it is no tail of the bulk.
STALL = 4.0
LARGEST_STALLED_SHARE = 0.16


@dataclass(frozen=True)
class OutlierRule:
    """A row is gross if (residual - center) / spread lies outside [low, high]."""

    center: float
    spread: Spread
    low: float
    high: float

    def standardise(self, residuals: Floats, features: Floats) -> Floats:
        return (residuals - self.center) / self.spread.at(features)

    def flags(self, residuals: Floats, features: Floats) -> Bools:
        scores = self.standardise(residuals, features)
        return (scores < self.low) | (scores > self.high)

    def might_flag(self, residuals: Floats) -> Bools:
        """A quick superset of the flags, which needs no features."""
        least = self.spread.least
        return (residuals < self.center + self.low * least) | (residuals > self.center + self.high * least)


def find_outlier_rule(
    residuals: Floats,
    weights: Floats,
    features: Floats,
    *,
    floor: float = 0.0,
    parameters: float = 0.0,
    population: float = 1.0,
    ignored: Bools | None = None,
) -> OutlierRule:
    """Fences for the residuals of a robust fit, in units of their local spread.

    `features` is what the spread may follow. `floor` is the least credible scale, such as the recording
    step. The rule is meant for `population` times as many rows as it sees. `ignored` rows are already
    known to be wrong, and do not shape the spread.
    """
    # With few spare rows the scale itself is uncertain.
    nearest = NEAREST * (1 + 4 / max(len(residuals) - 2 * parameters, 1))
    ranked = Ranked.of(residuals, weights)
    center = ranked.median
    low, high = _fences(ranked, center, floor, nearest, population)
    centred = residuals - center
    # A cut-off group must not explain itself away as a region of wide noise.
    bulk = (centred >= low) & (centred <= high)
    if not bulk.any():
        # Two heavy rows hold the middle between them, and each has made the other look cut off.
        return OutlierRule(center, Spread(max(ranked.scale, floor)), -math.inf, math.inf)
    if ignored is not None and (bulk & ~ignored).any():
        bulk &= ~ignored
    shown = features if bulk.all() else features[bulk]
    spread = fit_spread(shown, centred[bulk], weights[bulk], floor / 2)
    if not spread.curves:
        return OutlierRule(center, spread, low / spread.level, high / spread.level)
    ranked = Ranked.of(centred / spread.at(features), weights)
    return OutlierRule(center, spread, *_fences(ranked, 0.0, floor / spread.level, nearest, population))


def gap_fence(ranked: Ranked, center: float, nearest: float) -> float:
    """The distance above `center` at which a group of any share is cut off; inf if there is none."""
    fence, cut_off = _upper_fence(ranked.values - center, ranked.levels, 0.0, nearest, 0.0, 1.0)
    return fence if cut_off else math.inf


def _fences(
    ranked: Ranked, center: float, floor: float, nearest: float, population: float
) -> tuple[float, float]:
    rule = (floor, nearest, PER_SHARE_SQUARED, population)
    low, _ = _upper_fence(center - ranked.values[::-1], 1 - ranked.levels[::-1], *rule)
    high, _ = _upper_fence(ranked.values - center, ranked.levels, *rule)
    return -low, high


@compiled
def _upper_fence(
    values: Floats, levels: Floats, floor: float, nearest: float, per_share_squared: float, population: float
) -> tuple[float, bool]:
    """For ascending, centred values: the fence, and whether it cuts any of them off."""
    rows = len(values)
    last, fence = rows - 1, np.inf
    lower = middle = upper = 0
    for first in range(rows // 2 + 1, rows):
        share = 1 - (levels[first] + levels[first - 1]) / 2
        if share > LARGEST_SHARE:
            continue
        while levels[lower] < 0.25 * (1 - share):
            lower += 1
        while levels[middle] < 0.5 * (1 - share):
            middle += 1
        while levels[upper] < 0.75 * (1 - share):
            upper += 1
        scale = max((values[min(upper, first - 1)] - values[lower]) / GAUSSIAN_IQR, floor)
        beyond = rows - first
        typical = values[first + (beyond - 1) // 2]
        if typical - values[middle] < (nearest + per_share_squared * share * share) * scale:
            continue
        # A few stragglers do not close the gap before a large group.
        edge = first - 1 - beyond // 40
        gap = values[first] - values[edge]
        decay = _tail_decay(values, edge, max(12, 6 * (first - edge)))
        if gap > scale and gap > (2 + 4.5 / beyond) * decay:
            last = edge
            for row in range(edge, min(first + 4 * (first - edge - 1), rows - 1)):
                if values[row + 1] - values[row] > values[last + 1] - values[last]:
                    last = row
            fence = (values[last] + values[last + 1]) / 2
            break
        stalled = typical > STALL * max(values[first - 1], scale) and share < LARGEST_STALLED_SHARE
        if stalled and beyond >= 8:
            return max(0.75 * STALL * values[first - 1], nearest * scale), True
    # Rows not seen here are gross if they lie beyond where the tail could reach.
    scale = max((values[(3 * last) // 4] - values[last // 4]) / GAUSSIAN_IQR, floor)
    reach = values[last] + (8 + 3 * np.log(population)) * _tail_decay(values, last, 12)
    return min(fence, max(reach, values[last] + scale, nearest * scale)), last < rows - 1


@compiled
def _tail_decay(values: Floats, last: int, count: int) -> float:
    """The mean excess of the `count` values that end at `last`: the scale of an exponential tail."""
    count = min(count, last // 2)
    total = 0.0
    for row in range(last - count + 1, last + 1):
        total += values[row] - values[last - count]
    return total / max(count, 1)
