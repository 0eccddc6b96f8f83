"""Damped Fisher scoring, and what the parameters that it finds cost."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv

from entrofit.runtime import Floats

Objective = Callable[[Floats], tuple[float, Floats, Floats]]
"""From parameters to the log of likelihood times prior, its gradient and its information matrix."""


@dataclass(frozen=True)
class Peak:
    """The best parameters, and the log of the posterior's height and of its volume there."""

    parameters: Floats
    height: float
    log_volume: float

    @property
    def nats(self) -> float:
        """The code length of parameters and data, with parameters rounded to the posterior's width."""
        return -self.height - self.log_volume


def climb(objective: Objective, start: Floats, steps: int = 30, needed: float = -np.inf) -> Peak:
    """Maximise the objective. Give up early once the height `needed` is clearly out of reach."""
    parameters, damping = start, 1e-4
    height, gradient, information = objective(start)
    diagonal = slice(None, None, len(start) + 1)
    for done in range(steps):
        damped = information.copy()
        damped.reshape(-1)[diagonal] *= 1 + damping
        _, step, failed = dposv(damped, gradient)
        promise = float(gradient @ step)
        if failed or not promise > 0.01 or (done > 1 and height + 10 * promise < needed):
            break
        trial = objective(parameters + step)
        if trial[0] > height:
            damping *= 0.2 if trial[0] - height > promise / 4 else 3
            parameters = parameters + step
            height, gradient, information = trial
        else:
            damping = max(10 * damping, 0.01)
    factor, _, failed = dposv(information, gradient)
    log_volume = len(start) * np.log(2 * np.pi) / 2 - np.log(factor.diagonal()).sum()
    if failed or not np.isfinite(height + log_volume):
        return Peak(parameters, -np.inf, 0.0)
    return Peak(parameters, height, float(log_volume))
