"""Minimise the entropy of the residuals for one kernel.

The objective is weight * entropy power + ridge * |coef|**2. The entropy power is the variance of the
Gaussian with that entropy, so for a wide kernel this is ridge regression's objective.
"""

import math
from functools import partial
from typing import NamedTuple

from entrofit.entropy import (
    GAUSSIAN_ENTROPY,
    Cells,
    Entropy,
    ErrorEntropy,
    GaussianEntropy,
    GridDensity,
    Kernel,
)
from entrofit.linear.geometry import Geometry, Line
from entrofit.linear.rows import Block, Rows
from entrofit.runtime import Floats

MOST_HALVINGS = 20
# A fit with no noise has no standard error, so its steps are measured against the bandwidth.
EXACT_FIT = 1e-6


class Solution(NamedTuple):
    """`entropy` describes the residuals from `line`. Their level is arbitrary."""

    kernel: Kernel
    line: Line
    entropy: Entropy
    objective: float
    steps: int
    converged: bool


class Problem(NamedTuple):
    """`size` is the sample size, and `distinct` the effective number of distinct rows."""

    rows: Rows
    geometry: Geometry
    size: float
    distinct: float
    max_steps: int

    def solve(self, kernel: Kernel, start: Line, tolerance: float) -> Solution:
        """BFGS from the Gram matrix, until the next step is below `tolerance` standard errors."""
        geometry = self.geometry
        if kernel.is_least_squares:
            variance = max(geometry.residual_square / geometry.weight, 1e-150)
            return Solution(kernel, geometry.line, GaussianEntropy(0.0, variance), variance / 2, 0, True)
        center, coef = geometry.line.center, start.coef
        line = Line(center, coef, start.level + float((center - start.center) @ coef))
        entropy, power, objective = self._evaluate(kernel, line)
        gradient = self._gradient(line, entropy, power)
        history: list[tuple[Floats, Floats]] = []
        for steps in range(self.max_steps + 1):
            moments = entropy.moments(self.distinct)
            curvature = max(moments.curvature, (moments.curvature + moments.own_curvature) / 4, 1e-300)
            step = _direction(gradient, geometry.inverse * (geometry.weight / (power * curvature)), history)
            slope = float(gradient @ step)
            if -slope * self.size * curvature <= tolerance**2 * max(power * moments.square, EXACT_FIT):
                return Solution(kernel, line, entropy, objective, steps, True)
            if steps == self.max_steps:
                break
            for halving in range(MOST_HALVINGS):
                trial = line._replace(coef=line.coef + step / 2**halving)
                found = self._evaluate(kernel, trial)
                if found[2] <= objective + 1e-4 * slope / 2**halving + 1e-14 * objective:
                    break
            else:
                # No step helps: this is a minimum to the precision of the grid.
                return Solution(kernel, line, entropy, objective, steps, True)
            (entropy, power, objective), moved, line = found, trial.coef - line.coef, trial
            previous, gradient = gradient, self._gradient(line, entropy, power)
            if moved @ (gradient - previous) > 0:
                history = [*history[-19:], (moved, gradient - previous)]
        return Solution(kernel, line, entropy, objective, self.max_steps, False)

    def _evaluate(self, kernel: Kernel, line: Line) -> tuple[ErrorEntropy, float, float]:
        spread = partial(_cells, coef=line.coef, intercept=line.intercept, width=kernel.cell_width)
        entropy = GridDensity.of(self.rows.gather(spread, Cells.merge)).entropy(kernel.order)
        power = math.exp(2 * (entropy.value - GAUSSIAN_ENTROPY[kernel.order]))
        penalty = self.geometry.ridge * float(line.coef @ line.coef) / self.geometry.weight
        return entropy, power, (power + penalty) / 2

    def _gradient(self, line: Line, entropy: ErrorEntropy, power: float) -> Floats:
        pull = self.rows.gather(partial(_pull, line=line, entropy=entropy))
        return (self.geometry.ridge * line.coef - power * pull) / self.geometry.weight


def _cells(block: Block, coef: Floats, intercept: float, width: float) -> Cells:
    return Cells.of(block.residuals(coef, intercept), block.weights, 0.0, width)


def _pull(block: Block, line: Line, entropy: ErrorEntropy) -> Floats:
    scores = entropy.score(block.residuals(line.coef, line.intercept))[0]
    scores *= block.weights
    return scores @ block.X - scores.sum() * line.center


def _direction(gradient: Floats, inverse: Floats, history: list[tuple[Floats, Floats]]) -> Floats:
    """The two-loop recursion of limited-memory BFGS."""
    direction, shares = -gradient, []
    for moved, change in reversed(history):
        shares.append(moved @ direction / (moved @ change))
        direction = direction - shares[-1] * change
    direction = inverse @ direction
    for (moved, change), share in zip(history, reversed(shares), strict=True):
        direction = direction + (share - change @ direction / (moved @ change)) * moved
    return direction
