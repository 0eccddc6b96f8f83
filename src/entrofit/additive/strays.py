"""Rows that a residual alone cannot judge: those far out in a feature, and runs of apparent outliers."""

from collections.abc import Iterator
from math import log

import numpy as np

from entrofit.additive.axes import Axis
from entrofit.additive.backfit import Backfit
from entrofit.additive.breaks import MIN_ROWS
from entrofit.additive.losses import SquaredLoss
from entrofit.additive.tabulate import end_slopes
from entrofit.runtime import Bools, Floats, Ints

LARGEST_SHARE = 0.15
# A gap cuts rows off when it is this long, as a share of the range of all rows on its near side.
GAP = 0.4
MIN_BULK_NODES = 8
# This many rows can vouch for one another.
GROUP_ROWS = 10
# The trend may level off beyond the bulk, or become this many times as steep.
STEEPENING = 3.0
# A trend is clear if its two ends are this share of its range apart.
MONOTONE = 0.7
CHANCE = 0.01
LEAST_REGION_SHARE = 0.002
LEVEL_ROWS = 3


def bulk_of(axis: Axis) -> tuple[int, int]:
    """The first and last node before a wide gap cuts off a small share of the rows."""
    x, counts = axis.nodes, axis.counts[:-1]
    if axis.categorical or len(x) <= MIN_BULK_NODES:
        return 0, len(x) - 1
    below = np.cumsum(counts) / counts.sum()
    low, high = np.searchsorted(below, (LARGEST_SHARE, 1 - LARGEST_SHARE))
    last = _last_before_gap(x[low:], counts[low:], high - low) + low
    first = last - _last_before_gap(-x[last::-1], counts[last::-1], last - low)
    return int(first), int(last)


def _last_before_gap(x: Floats, counts: Floats, start: int) -> int:
    # The lower tail is left out of the range; it is taken to be as long as the stretch above the middle.
    cuts = np.flatnonzero(np.diff(x) > GAP * 1.4 * (x[:-1] - x[0]))
    cuts = cuts[cuts >= max(start, MIN_BULK_NODES - 1)]
    # One value held by many rows is a code, such as 999 for "never", and gets its own effect.
    is_code = len(cuts) and cuts[0] == len(x) - 2 and counts[-1] >= GROUP_ROWS
    return int(cuts[0]) if len(cuts) and not is_code else len(x) - 1


class RemoteRows:
    """Rows cut off from the others along some feature. A curve could pass through them at no cost in fit."""

    def __init__(self, axes: list[Axis], weights: Floats) -> None:
        self.bulks = {}
        self.mask = np.zeros(len(weights), bool)
        for index, axis in enumerate(axes):
            first, last = bulk_of(axis)
            if last - first < len(axis.nodes) - 1:
                at = axis.cells.positions[0]
                joined = self.mask | (at < first) | ((at > last) & (at < len(axis.nodes)))
                if weights @ joined <= 2 * LARGEST_SHARE * weights.sum():
                    self.bulks[index], self.mask = (first, last), joined

    def contradicting(self, state: Backfit, y: Floats, allowance: float) -> Bools:
        """The remote rows whose y no continuation of the fit to the others comes within `allowance` of."""
        rows = np.flatnonzero(self.mask)
        low, high, groups = state.fitted[rows].copy(), state.fitted[rows].copy(), []
        for index, (first, last) in self.bulks.items():
            nodes, term = state.axes[index].nodes, state.terms.get((index,))
            values = term.values if term else np.zeros(len(nodes) + 1)
            cells, bulk = state.axes[index].cells.of_rows(rows), slice(first, last + 1)
            x = cells.at_rows(np.append(nodes, nodes[first]))
            sides, slopes = (x < nodes[first], x > nodes[last]), end_slopes(nodes[bulk], values[bulk])
            for side, edge, slope in zip(sides, (first, last), slopes, strict=True):
                reach, seen = values[edge] + STEEPENING * slope * (x[side] - nodes[edge]), values[edge]
                if side.sum() >= GROUP_ROWS:
                    rise = values[edge] - values[first + last - edge]
                    groups.append((side, rise * (abs(rise) > MONOTONE * np.ptp(values[bulk]))))
                    seen = values[bulk]
                extended = cells.at_rows(values)[side]
                low[side] += np.minimum(reach, seen.min()) - extended
                high[side] += np.maximum(reach, seen.max()) - extended
        beyond, wrong = y[rows] - np.clip(y[rows], low, high), np.zeros(len(y), bool)
        wrong[rows] = np.abs(beyond) > allowance
        for side, _ in groups:
            wrong[rows[side]] = False
        for side, rise in groups:
            # A group is wrong only as a whole, and only where it goes against a clear trend.
            wrong[rows[side]] |= np.median(beyond[side]) * np.sign(rise) < -allowance / 2
        return wrong


def in_runs(axes: list[Axis], signs: Floats) -> Bools:
    """Flagged rows (sign 1 or -1) that fill a level, or a stretch of a feature, beyond chance.

    Outliers are scattered. A run of them is an effect that the fit has not reached yet.
    """
    found = np.zeros(len(signs), bool)
    for rows, axis, lengths in _runs(axes, signs):
        needed = log(CHANCE / (len(axis.counts) * len(axes))) / log(len(rows) / (len(signs) + 1))
        long = lengths >= max(needed, LEVEL_ROWS if _has_levels(axis) else MIN_ROWS)
        found[rows] |= axis.cells.of_rows(rows).at_rows(long.astype(float)) > 0
    return found


def in_regions(axes: list[Axis], signs: Floats, weights: Floats, max_pairs: int) -> Bools:
    """Flagged rows that fill a region of two features: a model of the flags themselves predicts them."""
    flagged = np.count_nonzero(signs)
    if not max_pairs or len(axes) < 2 or flagged < max(GROUP_ROWS, LEAST_REGION_SHARE * len(signs)):
        return np.zeros(len(signs), bool)
    level = float(np.average(signs, weights=weights))
    state, precision = Backfit(axes, level, len(signs)), weights / max(float(np.var(signs)), 1 / len(signs))
    for _ in range(3):
        state.improve(SquaredLoss(signs, precision), max_pairs)
        if not state.terms:
            break
    found = state.fitted * signs > 0.5
    return found & (found.sum() >= GROUP_ROWS)


def in_bursts(axes: list[Axis], signs: Floats) -> Bools:
    """Flagged rows too few to be an effect, which a curve could still reach: neighbours, or at an end."""
    found = np.zeros(len(signs), bool)
    for rows, axis, lengths in _runs([axis for axis in axes if not _has_levels(axis)], signs):
        short = (lengths > 1) & (lengths < MIN_ROWS)
        short[[0, -2]] |= lengths[[0, -2]] == 1
        found[rows] |= axis.cells.of_rows(rows).at_rows(short.astype(float)) > 0.5
    return found & ~in_runs(axes, signs)


def _has_levels(axis: Axis) -> bool:
    return axis.categorical or axis.repeats


def _runs(axes: list[Axis], signs: Floats) -> Iterator[tuple[Ints, Axis, Floats]]:
    """For the rows of each sign and each feature, how many of them make up the run at each cell."""
    for sign in (-1, 1):
        rows = np.flatnonzero(signs == sign)
        for axis in axes if len(rows) else ():
            flagged = axis.cells.of_rows(rows).sums(np.ones(len(rows)))
            full = (flagged > 0.7 * axis.counts) & (flagged > 0)
            runs = np.cumsum(np.append(True, _has_levels(axis) | ~(full[1:] & full[:-1])))
            yield rows, axis, np.bincount(runs, flagged * full)[runs]
