"""How much each row moves each slope, summed over a block."""

from typing import NamedTuple

import numpy as np

from entrofit.entropy import Entropy
from entrofit.linear.geometry import Line
from entrofit.linear.rows import Block
from entrofit.runtime import Floats, compiled, kernel_input

# Scratch arrays of this many rows stay in cache. Not a power of two, whose columns would evict each other.
PIECE_ROWS = 264


class SlopeSums(NamedTuple):
    """Sums of squared influence: on the slopes, their shift from least squares, and least squares' slopes.

    `reach` is that sum for a score of 1. `concentration` is the sum of each row's squared share of it.
    """

    sandwich: Floats
    shift: Floats
    reach: Floats
    least_squares: Floats
    concentration: Floats


def block_sums(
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
    """A row for each of `SlopeSums`. A last column holds the intercept's sum, and two for the whole shift."""
    residuals = block.residuals(line.coef, line.intercept)
    scores, curvatures = entropy.score(residuals)
    residuals -= mean
    scores /= curvature
    curvatures /= curvature
    return _sums_by_piece(
        kernel_input(block.X), line.center, pivot, *inverses, inverses[0] is inverses[1],
        residuals, scores, curvatures, block.weights, weight, counts,
    )  # fmt: skip


@compiled
def _sums_by_piece(
    X: Floats,
    center: Floats,
    pivot: Floats,
    inverse: Floats,
    plain_inverse: Floats,
    same: bool,
    residuals: Floats,
    scores: Floats,
    curvatures: Floats,
    weights: Floats,
    weight: float,
    counts: bool,
) -> Floats:
    rows, columns = X.shape
    sums = np.zeros((5, columns + 1))
    for start in range(0, rows, PIECE_ROWS):
        end = min(start + PIECE_ROWS, rows)
        # One row per column of X, so that the long loops run along memory.
        centred = np.empty((columns, end - start))
        for row in range(end - start):
            for j in range(columns):
                centred[j, row] = X[np.uint64(start + row), j] - center[j]
        own = plain = np.dot(plain_inverse, centred)
        if not same:
            for j in range(columns):
                for row in range(end - start):
                    centred[j, row] -= pivot[j]
            own = np.dot(inverse, centred)
        _add_sums(
            sums, centred, own, plain, center, inverse, residuals[start:end], scores[start:end],
            curvatures[start:end], weights[start:end], weight, counts,
        )  # fmt: skip
    return sums


@compiled
def _add_sums(
    sums: Floats,
    centred: Floats,
    own: Floats,
    plain: Floats,
    center: Floats,
    inverse: Floats,
    residuals: Floats,
    scores: Floats,
    curvatures: Floats,
    weights: Floats,
    weight: float,
    counts: bool,
) -> None:
    columns, rows = centred.shape
    reach, plain_reach, on_intercept = np.zeros(rows), np.zeros(rows), np.zeros(rows)
    for j in range(columns):
        for row in range(rows):
            reach[row] += own[j, row] * centred[j, row]
            plain_reach[row] += plain[j, row] * centred[j, row]
            on_intercept[row] += own[j, row] * center[j]
    roots, copies, pulls, errors = np.zeros(rows), np.zeros(rows), np.zeros(rows), np.zeros(rows)
    intercept = shift_square = shift_total = 0.0
    for row in range(rows):
        if weights[row] == 0:
            continue
        copy_weight = 1.0 if counts else weights[row]
        leverage = copy_weight * (reach[row] + 1 / weight)
        # A row pulls the fit towards itself, which hides part of its error. Undo that to the power 3/4.
        shrunk = np.sqrt(max(1 - leverage * min(max(curvatures[row], 0.0), 3.0), 0.1))
        roots[row], copies[row] = np.sqrt(weights[row] * copy_weight), copy_weight
        factor = roots[row] / (shrunk * np.sqrt(shrunk))
        pulls[row], errors[row] = scores[row] * factor, residuals[row] * factor
        intercept += (errors[row] / weight - on_intercept[row] * pulls[row]) ** 2
        shift_square += weights[row] * (scores[row] - residuals[row]) ** 2
        shift_total += plain_reach[row] * (pulls[row] - errors[row]) ** 2
    for kind, total in enumerate((intercept, shift_square, shift_total)):
        sums[kind, columns] += total
    for j in range(columns):
        precision = 1 / (inverse[j, j] + 1e-300)
        slope = shift = unit = plain_slope = concentration = 0.0
        for row in range(rows):
            influence = own[j, row] * pulls[row]
            slope += influence * influence
            shift += (influence - plain[j, row] * errors[row]) ** 2
            unit += (own[j, row] * roots[row]) ** 2
            concentration += (own[j, row] * roots[row] * copies[row] * own[j, row] * precision) ** 2
            plain_slope += (plain[j, row] * errors[row]) ** 2
        for kind, total in enumerate((slope, shift, unit, plain_slope, concentration)):
            sums[kind, j] += total
