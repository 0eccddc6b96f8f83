"""The nats that the data cost given the fit, and their gradient.

A loss is scaled by mean(psi') / mean(psi^2). Its curvature then equals the variance of its score, as for
a log-likelihood, so a term fitted to noise gains half a nat per degree of freedom under any kernel.
"""

from typing import Protocol

import numpy as np

from entrofit.entropy import Kernel, error_entropy
from entrofit.runtime import Floats, compiled


class Loss(Protocol):
    """`precision` is each row's expected curvature."""

    y: Floats
    precision: Floats

    def at(self, fitted: Floats) -> tuple[float, Floats]:
        """Nats, up to a constant, and minus their derivative by each fitted value."""


@compiled
def _clipped(y: Floats, fitted: Floats, weights: Floats, limits: Floats, scores: Floats) -> float:
    total = 0.0
    for row in range(len(y)):
        residual = y[row] - fitted[row]
        clipped = min(max(residual, -limits[row]), limits[row])
        scores[row] = weights[row] * clipped
        total += scores[row] * (residual - clipped / 2)
    return total


class ClippedLoss:
    """Huber's loss, for the start: convex, and no single row can pay for a term."""

    def __init__(self, y: Floats, fitted: Floats, weights: Floats, spread: Floats, limit: float) -> None:
        errors = (y - fitted) / spread
        inside = max(weights @ (np.abs(errors) <= limit) / weights.sum(), 0.1)
        square = max(weights @ np.minimum(np.abs(errors), limit) ** 2 / weights.sum(), 0.5)
        # A far row adds a constant, which would swamp the digits of the others.
        self.y = np.clip(y, fitted - 1e6 * spread, fitted + 1e6 * spread)
        self.limits, self.weights = limit * spread, weights * (inside / square) / spread**2
        self.precision = inside * self.weights

    def at(self, fitted: Floats) -> tuple[float, Floats]:
        scores = np.empty(len(fitted))
        return _clipped(self.y, fitted, self.weights, self.limits, scores), scores


class SquaredLoss:
    """Gaussian noise of known precision."""

    def __init__(self, y: Floats, precision: Floats) -> None:
        self.y, self.precision = y, precision

    def at(self, fitted: Floats) -> tuple[float, Floats]:
        residuals = self.y - fitted
        scores = self.precision * residuals
        return float(scores @ residuals) / 2, scores


class EntropyLoss:
    """n times the entropy of the errors, which are the residuals over their spread.

    Entropy cannot see the errors' mean, so a Gaussian code for the mean holds it at zero.
    """

    def __init__(self, y: Floats, errors: Floats, weights: Floats, spread: Floats, kernel: Kernel) -> None:
        self.y, self.weights, self.spread, self.kernel = y, weights, spread, kernel
        self.rows = weights.sum()
        self.variance = weights @ errors**2 / self.rows
        moments = error_entropy(errors, kernel, weights).moments(int(np.count_nonzero(weights)))
        self.scale = moments.curvature / moments.square
        self.precision = weights * (self.scale * moments.curvature) / spread**2

    def at(self, fitted: Floats) -> tuple[float, Floats]:
        errors = (self.y - fitted) / self.spread
        entropy, mean = error_entropy(errors, self.kernel, self.weights), self.weights @ errors / self.rows
        scores = (self.scale * entropy.score(errors)[0] + mean / self.variance) * self.weights / self.spread
        return self.rows * (self.scale * entropy.value + mean**2 / self.variance / 2), scores
