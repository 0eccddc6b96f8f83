"""Standard errors, and the test that a kernel estimates the same slopes as least squares."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, erfc

from entrofit.entropy import Entropy
from entrofit.linear.geometry import Line, invert
from entrofit.linear.rows import Block
from entrofit.linear.solver import Problem, Solution
from entrofit.noise import optimism
from entrofit.runtime import Floats, compiled, kernel_input

MOST_OPTIMISM = 10.0
DOUBT_LEVEL = 0.1


class Inference(NamedTuple):
    """Variances of the slopes, and how far they lie from least squares' beyond chance."""

    variance: Floats
    excess_shift: Floats
    p_values: Floats
    p_value: float
    intercept_variance: float
    covariance: Floats

    def variance_allowing_for_bias(self, dependent: bool) -> Floats:
        """Where there is doubt, a slope's interval reaches as far as least squares would move it."""
        return self.variance + self.excess_shift * (dependent | (self.p_values < DOUBT_LEVEL))


def infer(
    problem: Problem, solution: Solution, *, counts: bool, repeats: float, local_curvature: bool
) -> Inference:
    """The larger of two variances for each slope: the pooled one, and the leverage-corrected sandwich.

    The first is right for a rare level, whose own rows are too few; the second under uneven noise.
    `counts` says that weights are repeats, and `repeats` how many of those tests should disbelieve.
    `local_curvature` lets the Hessian weigh each row by its own curvature.
    """
    geometry, line, entropy = problem.geometry, solution.line, solution.entropy
    moments = entropy.moments(problem.distinct)
    curvature = max(moments.curvature, (moments.curvature + moments.own_curvature) / 10, 1e-300)
    inverse = geometry.inverse
    if local_curvature and not solution.kernel.is_least_squares:
        gram = geometry.reweighted(problem.rows, partial(_curvature_weights, line=line, entropy=entropy))
        inverse = invert(gram, geometry.ridge, geometry.aliased)
    shift = line.coef - geometry.line.coef
    sums = problem.rows.gather(
        partial(
            _block_sums,
            line=line,
            entropy=entropy,
            curvature=curvature,
            inverses=(inverse, geometry.inverse),
            mean=geometry.line.level - line.level,
            weight=geometry.weight,
            counts=counts,
        )
    )
    sandwich, shift_sandwich, reach = sums[:3, :-1]
    intercept, shift_square, shift_total = sums[:3, -1]

    spare = max(problem.size - geometry.parameters, 1e-9) / problem.size
    inflation = min(optimism(moments, problem.distinct, geometry.parameters), MOST_OPTIMISM)
    noise = moments.square / curvature**2 / spare * inflation
    variance = np.maximum(noise * reach, sandwich * inflation)
    shift_noise = shift_square / geometry.weight / spare
    shift_variance = np.maximum(shift_noise * reach, shift_sandwich) * repeats + 0.01 * variance + 1e-300
    slopes = geometry.rank - 1
    p_values = np.minimum(slopes * erfc(np.abs(shift) / np.sqrt(2 * shift_variance)), 1)
    pooled_total = shift_noise * slopes * geometry.weight / problem.size
    joint = (
        slopes
        * (shift @ geometry.gram @ shift)
        / (max(shift_total, pooled_total) * repeats * inflation + 1e-300)
    )
    p_value = min(p_values.min(initial=1.0), float(chdtrc(max(slopes, 1), joint)))
    excess = np.maximum(shift**2 - shift_variance, 0)
    covariance = inverse * (noise * geometry.weight / problem.size)
    pooled_intercept = line.center @ covariance @ line.center
    pooled_intercept += geometry.residual_square / geometry.weight / spare / problem.size
    return Inference(
        variance, excess, p_values, p_value, max(intercept * inflation, pooled_intercept), covariance
    )


def _curvature_weights(block: Block, line: Line, entropy: Entropy) -> Floats:
    """The positive part of psi', with a trace of psi**2 so that every level keeps some weight."""
    scores, curvatures = entropy.score(block.residuals(line.coef, line.intercept))
    return np.maximum(curvatures, 0) + 0.1 * scores**2 + 1e-30 * entropy.moments(math.inf).curvature


def _block_sums(
    block: Block,
    line: Line,
    entropy: Entropy,
    curvature: float,
    inverses: tuple[Floats, Floats],
    mean: float,
    weight: float,
    counts: bool,
) -> Floats:
    residuals = block.residuals(line.coef, line.intercept)
    scores, curvatures = entropy.score(residuals)
    centred = kernel_input(block.X) - line.center
    own = centred @ inverses[0]
    plain = own if inverses[0] is inverses[1] else centred @ inverses[1]
    return _influence_sums(
        centred, own, plain, line.center, residuals - mean, scores / curvature, curvatures / curvature,
        block.weights, weight, counts,
    )  # fmt: skip


@compiled
def _influence_sums(
    centred: Floats,
    own: Floats,
    plain: Floats,
    center: Floats,
    residuals: Floats,
    scores: Floats,
    curvatures: Floats,
    weights: Floats,
    weight: float,
    counts: bool,
) -> Floats:
    """Sums of squared influence on the slopes, on their shift from least squares, and of a unit score.

    The last column holds the same for the intercept, then the shift's score and its total over slopes.
    """
    rows, columns = centred.shape
    sums = np.zeros((3, columns + 1))
    for row in range(rows):
        if weights[row] == 0:
            continue
        reach = plain_reach = on_intercept = 0.0
        for j in range(columns):
            reach += own[row, j] * centred[row, j]
            plain_reach += plain[row, j] * centred[row, j]
            on_intercept += own[row, j] * center[j]
        copy_weight = 1.0 if counts else weights[row]
        leverage = copy_weight * (reach + 1 / weight)
        # A row pulls the fit towards itself, which hides part of its error.
        unshrink = 1 / max(1 - leverage * min(max(curvatures[row], 0.0), 3.0), 0.1) ** 0.75
        score, residual = scores[row] * unshrink, residuals[row] * unshrink
        mass = weights[row] * copy_weight
        for j in range(columns):
            influence = own[row, j] * score
            shift = influence - plain[row, j] * residual
            sums[0, j] += mass * influence * influence
            sums[1, j] += mass * shift * shift
            sums[2, j] += mass * own[row, j] * own[row, j]
        sums[0, columns] += mass * (residual / weight - on_intercept * score) ** 2
        sums[1, columns] += weights[row] * (scores[row] - residuals[row]) ** 2
        sums[2, columns] += mass * plain_reach * (score - residual) ** 2
    return sums
