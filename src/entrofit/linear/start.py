"""A high-breakdown first fit. It only has to tell the bulk of the rows from the rest."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from entrofit.linear.geometry import Line
from entrofit.linear.rows import Block
from entrofit.runtime import Bools, Floats, compiled

SEARCH_ROWS, SEARCH_ROWS_PER_COLUMN = 400, 12
CENTRAL_SHARE = 0.55
# The best cut explains 0.64 of a Gaussian column's variance, and 0.75 of a uniform one's.
SPLIT_SHARE = 0.79
# A line through a far, tight cluster can have the smaller scale. So a start whose rows take up ten
# times the volume in X must have a scale smaller by this power of ten.
VOLUME_COST = 0.7
SAME_IN_SCALES = 1.5
# The scale solves mean(u**2 / (1 + u**2)) = 1/2, and is 0.61 for a standard Gaussian.
CUTOFF_IN_SCALES = 4.6


class Start(NamedTuple):
    line: Line
    inliers: Bools


class _Trial(NamedTuple):
    coef: Floats
    scale: float
    weights: Floats


def robust_start(pilot: Block, ridge: float, floor: float) -> Start:
    """Bisquare fits from a few guesses at the clean rows, of which the best is polished on all rows.

    The rows are in a random order. `floor` is the least credible scale of the residuals.
    """
    few = max(SEARCH_ROWS, SEARCH_ROWS_PER_COLUMN * pilot.X.shape[1])
    center, unit = _centers_and_units(np.column_stack([pilot.X[:few], pilot.y[:few]]), pilot)
    table = Line(center[:-1], np.zeros(len(unit) - 1), center[-1]).table(pilot, np.ones(len(pilot.y)))
    table[:, 1:] /= unit
    weights = pilot.weights / pilot.weights.mean()
    penalty = np.append(0.0, ridge / pilot.weights.mean() / unit[:-1] ** 2)
    floor = max(floor / unit[-1], 1e-12)

    search = _Bisquare(table[:few], weights[:few], penalty, floor)
    trials: list[_Trial] = []
    for rows in _guesses(table[:few, 1:]):
        trial = search.from_rows(rows, trials)
        trials += [trial] if trial else []
    best = min(trials, key=search.cost) if len(trials) > 1 else trials[0]
    whole = _Bisquare(table, weights, penalty, floor)
    best = whole.iterate(_center_levels(table, best.coef), best.scale, 4)
    coef = best.coef * unit[-1]
    return Start(Line(center[:-1], coef[1:] / unit[:-1], center[-1] + coef[0]), best.weights > 1e-5 * weights)


def _centers_and_units(table: Floats, pilot: Block) -> tuple[Floats, Floats]:
    """Medians and median distances; the whole range for a column that is mostly one value."""
    middle = len(table) // 2
    center = np.sort(table, axis=0)[middle]
    unit = np.sort(np.abs(table - center), axis=0)[middle]
    for column in np.flatnonzero(unit == 0):
        # Indicators then never look outlying.
        unit[column] = np.ptp(pilot.X[:, column] if column < len(unit) - 1 else pilot.y) or 1.0
    return center, unit


def _guesses(table: Floats) -> list[Bools]:
    """Rows central in y; in every column; along the table's most skewed direction; and its larger group."""
    sizes = np.abs(table)
    white = np.clip(table, -50, 50)
    white -= white.mean(axis=0)
    gram = white.T @ white
    gram.flat[:: len(gram) + 1] += 1e-9 * gram.trace() + 1e-300
    inverse = np.linalg.inv(gram)
    pull = np.einsum("ij,ij->i", white @ inverse, white)
    for _ in range(4):
        along = white @ (inverse @ (pull @ white))
        pull = (along / (np.abs(along).max() + 1e-300)) ** 2
    rank = int(CENTRAL_SHARE * len(table))
    remote = sizes[:, -1], sizes.max(axis=1), np.maximum(np.sqrt(pull) * (along > 0), sizes[:, -1] / 50)
    guesses = [distance <= np.partition(distance, rank)[rank] for distance in remote]
    return guesses + _larger_group(np.column_stack([table, along]))


def _larger_group(table: Floats) -> list[Bools]:
    """The larger side of the column that splits most cleanly in two, if any does. Indicators don't count."""
    ordered, rows = np.sort(np.clip(table, -1e6, 1e6), axis=0), len(table)
    centred, below = ordered - ordered.mean(axis=0), np.arange(1, rows)[:, None]
    between = centred.cumsum(axis=0)[:-1] ** 2 * (rows / (below * (rows - below)))
    shares = between.max(axis=0) / (np.einsum("ij,ij->j", centred, centred) + 1e-300)
    shares[shares > 1 - 1e-9] = 0
    column = shares.argmax()
    if shares[column] < SPLIT_SHARE:
        return []
    lower = table[:, column] <= ordered[between[:, column].argmax(), column]
    return [lower if 2 * lower.sum() > rows else ~lower]


def _center_levels(table: Floats, coef: Floats) -> Floats:
    """Move each indicator to the median of its rows: the search may have seen none, or only a bad one."""
    coef = coef.copy()
    for column in 1 + np.flatnonzero((table[:64, 1:-1] == 0).mean(axis=0) > 0.6):
        rows = table[table[:, column] != 0]
        if len(rows) and (rows[:, column] == rows[0, column]).all():
            residuals = np.sort(rows[:, -1] - rows[:, :-1] @ coef)
            # Of two middle values take the one nearer the baseline, never the empty space between them.
            middle = residuals[[(len(rows) - 1) // 2, len(rows) // 2]] / rows[0, column] + coef[column]
            coef[column] = min(middle, key=abs)
    return coef


class _Bisquare(NamedTuple):
    """Reweighted least squares of the table's last column on the others."""

    table: Floats
    weights: Floats
    penalty: Floats
    floor: float

    def from_rows(self, rows: Bools, earlier: list[_Trial]) -> _Trial | None:
        """None if the first step comes so near an earlier trial that it would end there."""
        coef = self._solve(self.weights * rows, np.zeros(len(self.penalty)))
        sizes = np.abs(self.table @ np.append(-coef, 1))
        trial = self.iterate(coef, np.partition(sizes, len(sizes) // 2)[len(sizes) // 2], 1)
        for other in earlier:
            if np.abs(self.table[:, :-1] @ (trial.coef - other.coef)).max() < SAME_IN_SCALES * other.scale:
                return None
        return self.iterate(trial.coef, trial.scale, 7)

    def iterate(self, coef: Floats, scale: float, steps: int) -> _Trial:
        scale, weights = _reweigh(self.table, self.weights, coef, scale, self.floor)
        for _ in range(steps):
            coef, previous = self._solve(weights, coef), scale
            scale, weights = _reweigh(self.table, self.weights, coef, scale, self.floor)
            if abs(scale - previous) < 0.01 * scale:
                break
        return _Trial(coef, scale, weights)

    def cost(self, trial: _Trial) -> float:
        moments = self._products(trial.weights / trial.weights.sum())[:-1, :-1]
        # The added variance keeps a start from gaining by losing a level.
        moments.flat[len(moments) + 1 :: len(moments) + 1] += 0.25
        return math.log(trial.scale) + VOLUME_COST * np.linalg.slogdet(moments)[1] / 2

    def _products(self, weights: Floats) -> Floats:
        scaled = self.table * np.sqrt(weights)[:, None]
        return scaled.T @ scaled

    def _solve(self, weights: Floats, previous: Floats) -> Floats:
        products = self._products(weights)
        gram = products[:-1, :-1]
        gradient = products[-1, :-1] - gram @ previous - self.penalty * previous
        # A column that these rows cannot tell from the others stays where it was.
        gram.flat[:: len(gram) + 1] += self.penalty + 1e-10 * gram.diagonal() + 1e-200
        _, step, failed = dposv(gram, gradient)
        return previous if failed else previous + step


@compiled
def _reweigh(
    table: Floats, weights: Floats, coef: Floats, scale: float, floor: float
) -> tuple[float, Floats]:
    rows, columns = len(table), len(coef)
    squares = np.empty(rows)
    total = 0.0
    for row in range(rows):
        residual = table[row, columns]
        for j in range(columns):
            residual -= table[row, j] * coef[j]
        squares[row] = min(residual * residual, 1e200)
        total += weights[row]
    # As many rows as there are coefficients can always be fitted exactly.
    target = total / 2 * max(1 - columns / rows, 0.1)
    square = max(scale, floor) ** 2
    for _ in range(30):
        loss = 0.0
        for row in range(rows):
            loss += weights[row] * squares[row] / (square + squares[row])
        previous, square = square, max(square * (loss / target) ** 2, floor * floor)
        if abs(square - previous) < 0.01 * square:
            break
    updated = np.empty(rows)
    for row in range(rows):
        ratio = squares[row] / (square * CUTOFF_IN_SCALES**2)
        # The faint second term lets a level whose rows are all far off find its way to them.
        updated[row] = weights[row] * (max(1 - ratio, 0.0) ** 2 + 1e-7 / (1 + ratio * ratio))
    return np.sqrt(square), updated
