"""How the size of the noise changes with X, and the test that it does not."""

import math
from dataclasses import dataclass

import numpy as np

from entrofit.noise.ranked import Ranked
from entrofit.noise.weights import effective_rows
from entrofit.runtime import Floats, compiled

ENTRY_LEVEL = 0.01
LEAST_DEPENDENCE_LEVEL, MOST_DEPENDENCE_LEVEL = 0.0005, 0.1
MOST_FEATURES = 12
ROWS_PER_FEATURE = 25
KNOT_LEVELS = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
FEW_KNOT_LEVELS = (0.03, 0.5, 0.97)
# Sizes beyond this many times the local mean count as that, so that no row sets the spread alone.
LARGEST_RATIO = 3.5


@dataclass(frozen=True)
class SpreadCurve:
    """One feature's share of the log spread: straight between the knots and flat beyond them."""

    feature: int
    knots: Floats
    values: Floats


@dataclass(frozen=True)
class Spread:
    """The typical size of a residual, as `level` times a factor for each feature that matters."""

    level: float
    curves: tuple[SpreadCurve, ...] = ()
    p_value: float = 1.0
    depends_on_x: bool = False

    @property
    def least(self) -> float:
        return self.level * math.exp(sum(curve.values.min() for curve in self.curves))

    def at(self, features: Floats) -> Floats:
        log_factor = np.zeros(len(features))
        for curve in self.curves:
            log_factor += np.interp(features[:, curve.feature], curve.knots, curve.values)
        return self.level * np.exp(log_factor)


def fit_spread(features: Floats, residuals: Floats, weights: Floats, floor: float = 0.0) -> Spread:
    """Add features one by one while the size of the centred residuals still follows one.

    `features` is a finite, contiguous matrix and the weights are positive. Sizes below `floor` count as it.
    """
    sizes = np.maximum(np.abs(residuals), max(floor, 1e-300))
    level = _typical_size(sizes, weights)
    rows = effective_rows(weights)
    curves: tuple[SpreadCurve, ...] = ()
    least_p_value, local = 1.0, np.ones(len(sizes))
    sizes /= level
    knots: dict[int, Floats] = {}
    while len(knots) < MOST_FEATURES:
        scores = _trend_scores(features, np.minimum(sizes / local, LARGEST_RATIO), weights)
        scores[list(knots)] = 0
        feature, p_value = int(scores.argmax()), _p_value(scores)
        least_p_value = min(least_p_value, p_value)
        if p_value > ENTRY_LEVEL or len(knots) >= rows // ROWS_PER_FEATURE:
            break
        knots[feature] = _knots(features[:, feature], weights, rows)
        curves, local = _fit_curves(features, knots, sizes, weights, local)
    return Spread(level, curves, least_p_value, least_p_value < _dependence_level(rows))


def middle_drifts(features: Floats, residuals: Floats, weights: Floats) -> bool:
    """Does the middle of the centred residuals follow a feature? Then their shape does, if not their size."""
    p_value = _p_value(_trend_scores(features, np.sign(residuals), weights))
    return p_value < _dependence_level(effective_rows(weights)) / 3


def _p_value(scores: Floats) -> float:
    """Of the largest score, allowing for two trends for each feature."""
    return min(1.0, 2 * len(scores) * math.erfc(scores.max() / math.sqrt(2)))


def _dependence_level(rows: float) -> float:
    """With few rows the test is weak and a narrow kernel gains little, so less evidence is asked for."""
    return min(max((10 / rows) ** 2, LEAST_DEPENDENCE_LEVEL), MOST_DEPENDENCE_LEVEL)


def _knots(values: Floats, weights: Floats, rows: float) -> Floats:
    ranked = Ranked.of(values, weights)
    knots = np.unique(ranked.quantiles(KNOT_LEVELS if rows > 12 * ROWS_PER_FEATURE else FEW_KNOT_LEVELS))
    return knots if len(knots) > 1 else ranked.values[[0, -1]]


def _fit_curves(
    features: Floats, knots: dict[int, Floats], sizes: Floats, weights: Floats, local: Floats
) -> tuple[tuple[SpreadCurve, ...], Floats]:
    """Fisher scoring of a gamma regression with a log link, from the current fit `local`."""
    hats = np.array(
        [
            np.interp(features[:, feature], at, unit)
            for feature, at in knots.items()
            for unit in np.eye(len(at))
        ]
    )
    weighted = hats * (weights * effective_rows(weights) / weights.sum())
    # Half a row's pull towards no effect also settles the constant that the curves share.
    solver = np.linalg.inv(weighted @ hats.T + np.eye(len(hats)) / 2) @ weighted
    log_local = np.log(local)
    for _ in range(12):
        values = solver @ (log_local + np.minimum(sizes / local, LARGEST_RATIO) - 1)
        previous, log_local = log_local, values @ hats
        local = np.exp(log_local)
        if np.abs(log_local - previous).max() < 0.03:
            break
    pieces = np.split(values, np.cumsum([len(at) for at in knots.values()])[:-1])
    return tuple(
        SpreadCurve(j, at, piece) for (j, at), piece in zip(knots.items(), pieces, strict=True)
    ), local


@compiled
def _typical_size(sizes: Floats, weights: Floats) -> float:
    """The mean of the sizes, each capped at LARGEST_RATIO times that mean."""
    level = np.inf
    for _ in range(2000):
        total = capped = 0.0
        for row in range(len(sizes)):
            total += weights[row]
            capped += weights[row] * min(sizes[row], LARGEST_RATIO * level)
        previous, level = level, capped / total
        if level > 0.99 * previous:
            break
    return level


@compiled
def _trend_scores(features: Floats, ratios: Floats, weights: Floats) -> Floats:
    """For each feature, the larger z-score of the ratios' trend along it and away from its mean."""
    rows, count = features.shape
    sums = np.zeros((7, count))
    total = square_total = mean = variance = 0.0
    for row in range(rows):
        total += weights[row]
        square_total += weights[row] * weights[row]
        mean += weights[row] * ratios[row]
        for j in range(count):
            sums[0, j] += weights[row] * (features[row, j] - features[0, j])
    mean /= total
    for j in range(count):
        sums[0, j] = sums[0, j] / total + features[0, j]
    for row in range(rows):
        for j in range(count):
            sums[1, j] += weights[row] * abs(features[row, j] - sums[0, j])
    for j in range(count):
        sums[1, j] = total / sums[1, j] if sums[1, j] > 0 else 0.0
    for row in range(rows):
        weight = weights[row]
        excess = weight * (ratios[row] - mean)
        variance += excess * (ratios[row] - mean)
        for j in range(count):
            along = min(max((features[row, j] - sums[0, j]) * sums[1, j], -3.0), 3.0)
            sums[2, j] += weight * along
            sums[3, j] += weight * abs(along)
            sums[4, j] += weight * along * along
            sums[5, j] += excess * along
            sums[6, j] += excess * abs(along)
    scores = np.zeros(count)
    unit = (variance / total + 1e-12) * square_total
    for j in range(count):
        for kind in range(2):
            scatter = sums[4, j] / total - (sums[2 + kind, j] / total) ** 2
            # The extra row's worth of variance keeps a level of two or three rows from passing.
            noise = unit * (scatter + 9 * square_total / (total * total))
            scores[j] = max(scores[j], abs(sums[5 + kind, j]) / np.sqrt(noise))
    return scores
