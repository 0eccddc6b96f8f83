"""Standard errors, and the test that a kernel estimates the same slopes as least squares."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, erfc

from entrofit.entropy import Entropy
from entrofit.linear.geometry import Line
from entrofit.linear.rows import Block
from entrofit.linear.solver import Problem, Solution
from entrofit.noise import optimism
from entrofit.runtime import Floats, compiled

MOST_OPTIMISM = 10.0
LEAST_CURVATURE_SHARE = 0.2
DOUBT_Z_SCORE = 1.75


class Inference(NamedTuple):
    """Variances of the slopes, and their shift from least squares'."""

    variance: Floats
    shift: Floats
    shift_variance: Floats
    p_value: float
    intercept_variance: float
    covariance: Floats
    least_squares_sandwich: Floats

    def variance_allowing_for_bias(self, doubtful: bool) -> Floats:
        """Where there is doubt, a slope's interval reaches as far as least squares would move it."""
        square = self.shift**2
        return self.variance + square * (doubtful | (square > DOUBT_Z_SCORE**2 * self.shift_variance))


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
    inverse, pivot = geometry.inverse, np.zeros(len(line.center))
    if local_curvature and not solution.kernel.is_least_squares:
        inverse, pivot = _local_hessian(problem, solution, curvature)
    shift = line.coef - geometry.line.coef
    sums = problem.rows.gather(
        partial(
            _block_sums,
            line=line,
            entropy=entropy,
            curvature=curvature,
            inverses=(inverse, geometry.inverse),
            pivot=pivot,
            mean=geometry.line.level - line.level,
            weight=geometry.weight,
            counts=counts,
        )
    )
    sandwich, shift_sandwich, reach, plain_sandwich = sums[:, :-1]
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
    covariance = inverse * (noise * geometry.weight / problem.size)
    pooled_intercept = float(line.center @ covariance @ line.center)
    pooled_intercept += geometry.residual_square / geometry.weight / spare / problem.size
    return Inference(
        variance,
        shift,
        shift_variance,
        p_value,
        max(intercept * inflation, pooled_intercept),
        covariance,
        plain_sandwich,
    )


def _local_hessian(problem: Problem, solution: Solution, curvature: float) -> tuple[Floats, Floats]:
    """The inverse Gram matrix with each row weighted by its own psi', and the mean row under those weights.

    The mean row is relative to the centre of the line.
    """
    geometry = problem.geometry
    products = problem.rows.gather(partial(_curved_products, line=solution.line, entropy=solution.entropy))
    total = max(products[0, 0], curvature * geometry.weight)
    pivot = products[0, 1:] / total
    gram = geometry.weight * (products[1:, 1:] / total - pivot[:, None] * pivot)
    gram.flat[:: len(gram) + 1] += geometry.ridge
    white = geometry.whitening[~geometry.aliased]
    shares, directions = np.linalg.eigh(white @ gram @ white.T)
    # psi' can be negative, so a few rows may leave a direction with no curvature at all.
    root = (directions / np.sqrt(np.maximum(shares, LEAST_CURVATURE_SHARE))).T @ white
    return root.T @ root, pivot


def _curved_products(block: Block, line: Line, entropy: Entropy) -> Floats:
    curvatures = entropy.score(block.residuals(line.coef, line.intercept))[1]
    table = line.table(block, block.weights)[:, :-1]
    return (table.T * curvatures) @ table


def _block_sums(
    block: Block,
    line: Line,
    entropy: Entropy,
    curvature: float,
    inverses: tuple[Floats, Floats],
    pivot: Floats,
    mean: float,
    weight: float,
    counts: bool,
) -> Floats:
    residuals = block.residuals(line.coef, line.intercept)
    scores, curvatures = entropy.score(residuals)
    # One row per column of X, so that the long loops run along memory.
    centred = np.subtract(block.X.T, line.center[:, None], order="C")
    own = inverses[0] @ centred
    plain = own
    if inverses[0] is not inverses[1]:
        own -= (inverses[0] @ pivot)[:, None]
        plain = inverses[1] @ centred
        centred -= pivot[:, None]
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
    """Sums of squared influence on the slopes, on their shift, of a unit score, and on least squares.

    The last column holds the same for the intercept, then the shift's score and its total over slopes.
    """
    columns, rows = centred.shape
    reach, plain_reach, on_intercept = np.zeros(rows), np.zeros(rows), np.zeros(rows)
    for j in range(columns):
        for row in range(rows):
            reach[row] += own[j, row] * centred[j, row]
            plain_reach[row] += plain[j, row] * centred[j, row]
            on_intercept[row] += own[j, row] * center[j]
    sums = np.zeros((4, columns + 1))
    roots, pulls, errors = np.zeros(rows), np.zeros(rows), np.zeros(rows)
    intercept = shift_square = shift_total = 0.0
    for row in range(rows):
        if weights[row] == 0:
            continue
        copy_weight = 1.0 if counts else weights[row]
        leverage = copy_weight * (reach[row] + 1 / weight)
        # A row pulls the fit towards itself, which hides part of its error. Undo that to the power 3/4.
        shrunk = np.sqrt(max(1 - leverage * min(max(curvatures[row], 0.0), 3.0), 0.1))
        roots[row] = np.sqrt(weights[row] * copy_weight)
        factor = roots[row] / (shrunk * np.sqrt(shrunk))
        pulls[row], errors[row] = scores[row] * factor, residuals[row] * factor
        intercept += (errors[row] / weight - on_intercept[row] * pulls[row]) ** 2
        shift_square += weights[row] * (scores[row] - residuals[row]) ** 2
        shift_total += plain_reach[row] * (pulls[row] - errors[row]) ** 2
    sums[0, columns], sums[1, columns], sums[2, columns] = intercept, shift_square, shift_total
    for j in range(columns):
        slope = shift = unit = plain_slope = 0.0
        for row in range(rows):
            influence = own[j, row] * pulls[row]
            slope += influence * influence
            shift += (influence - plain[j, row] * errors[row]) ** 2
            unit += (own[j, row] * roots[row]) ** 2
            plain_slope += (plain[j, row] * errors[row]) ** 2
        sums[0, j], sums[1, j], sums[2, j], sums[3, j] = slope, shift, unit, plain_slope
    return sums
