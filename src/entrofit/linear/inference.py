"""Standard errors, and the test that a kernel estimates the same slopes as least squares."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, erfc

from entrofit.entropy import Entropy, ScoreMoments
from entrofit.linear.geometry import Line
from entrofit.linear.influence import SlopeSums, block_sums
from entrofit.linear.rows import Block
from entrofit.linear.solver import Problem, Solution
from entrofit.noise import optimism
from entrofit.runtime import Floats

MOST_OPTIMISM = 10.0
BULK_VARIANCE_IN_SIZES = 10.0
# Above 1, since a lone row can settle on the wrong mode and do worse than least squares.
MOST_SHARE_LOST = 1.15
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
    problem: Problem,
    solution: Solution,
    *,
    typical_size: float,
    counts: bool,
    repeats: float,
    local_curvature: bool,
) -> Inference:
    """The larger of two variances for each slope: the pooled one, and the leverage-corrected sandwich.

    The first is right for a rare level, whose own rows are too few; the second under uneven noise.
    `typical_size` is that of a residual, and keeps wild rows out of the noise that a kernel is compared to.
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
            block_sums,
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
    sandwich, shift_sandwich, reach, plain_sandwich, concentration = SlopeSums(*sums[:, :-1])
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
    plain_noise = geometry.residual_square / geometry.weight / spare
    rows = (reach / (inverse.diagonal() + 1e-300)) ** 2 / (concentration + 1e-300)
    bulk_noise = min(plain_noise, BULK_VARIANCE_IN_SIZES * typical_size**2)
    # Noise of a few exact values promises endless precision, but only at the right alignment of them.
    noise = max(noise, bulk_noise / problem.distinct)
    gain = max(bulk_noise / (noise + 1e-300), 1.0)
    widening = gain ** _share_lost(rows, problem.size, moments)
    variance = np.maximum(variance, noise * reach * widening)
    covariance = inverse * np.sqrt(widening * widening[:, None]) * (noise * geometry.weight / problem.size)
    pooled_intercept = float(line.center @ covariance @ line.center)
    pooled_intercept += plain_noise / problem.size
    return Inference(
        variance,
        shift,
        shift_variance,
        p_value,
        max(intercept * inflation, pooled_intercept),
        covariance,
        plain_sandwich,
    )


def _share_lost(rows: Floats, size: float, moments: ScoreMoments) -> Floats:
    """How much of the kernel's gain, on a log scale, a slope misses if it rests on so few `rows`.

    A rare level may have no row near the edge or spike that gives a narrow kernel its precision.
    """
    roughness = max(moments.curvature_square / max(moments.curvature, 1e-150) ** 2 - 1, 0.0)
    # A Gaussian column rests on a third of the rows, which the kernel's own optimism allows for.
    scarcity = np.maximum(1 / np.maximum(rows, 1) - 3 / size, 0)
    odds = 1.5 * roughness * scarcity + 8 * scarcity**2
    return MOST_SHARE_LOST * (1 - 1 / (1 + odds))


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
