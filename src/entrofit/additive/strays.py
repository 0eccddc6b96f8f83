"""Rows that a residual alone cannot judge: those far out in a feature, and runs of apparent outliers."""

from math import log

import numpy as np

from entrofit.additive.axes import Axis
from entrofit.additive.backfit import Backfit
from entrofit.additive.tabulate import end_slopes
from entrofit.runtime import Bools, Floats

LARGEST_SHARE = 0.15
# A gap cuts rows off when it is this long, as a share of the range of all rows on its near side.
GAP = 0.4
MIN_BULK_NODES = 8
# This many rows can vouch for one another.
GROUP_ROWS = 10
# The trend may level off beyond the bulk, or become this many times as steep.
STEEPENING = 3.0
CHANCE = 0.01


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
        low, high = state.fitted[rows] - allowance, state.fitted[rows] + allowance
        for index, (first, last) in self.bulks.items():
            if (index,) not in state.terms:
                continue
            nodes, values = state.axes[index].nodes, state.terms[index,].values
            cells, bulk = state.axes[index].cells.of_rows(rows), slice(first, last + 1)
            x, slopes = cells.at_rows(np.append(nodes, nodes[first])), end_slopes(nodes[bulk], values[bulk])
            for side, edge, slope in zip(
                (x < nodes[first], x > nodes[last]), (first, last), slopes, strict=True
            ):
                reach = values[edge] + STEEPENING * slope * (x[side] - nodes[edge])
                seen = values[bulk] if side.sum() >= GROUP_ROWS else values[edge]
                extended = cells.at_rows(values)[side]
                low[side] += np.minimum(reach, seen.min()) - extended
                high[side] += np.maximum(reach, seen.max()) - extended
        wrong = np.zeros(len(y), bool)
        wrong[rows] = (y[rows] < low) | (y[rows] > high)
        return wrong


def in_runs(axes: list[Axis], signs: Floats) -> Bools:
    """Flagged rows (sign 1 or -1) that fill a level, or a stretch of a feature, beyond chance.

    Outliers are scattered. A run of them is an effect that the fit has not reached yet.
    """
    found, ones = np.zeros(len(signs), bool), np.ones(len(signs))
    for sign in (-1, 1):
        rows = np.flatnonzero(signs == sign)
        for axis in axes if len(rows) > 1 else ():
            cells = axis.cells.of_rows(rows)
            flagged = cells.sums(ones[: len(rows)])
            full = (flagged > 0.7 * axis.counts) & (flagged > 0)
            apart = axis.categorical or axis.repeats
            runs = np.arange(len(full)) if apart else np.cumsum(np.append(True, ~(full[1:] & full[:-1])))
            needed = log(CHANCE / (len(full) * len(axes))) / log(len(rows) / (len(signs) + 1))
            long = (np.bincount(runs, flagged * full) >= max(needed, 3))[runs]
            found[rows] |= cells.at_rows(long.astype(float)) > 0
    return found
