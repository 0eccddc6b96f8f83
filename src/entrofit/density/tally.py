"""A sample as distinct values with counts, and the places where it may be cut."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from entrofit.runtime import Bools, Floats, Ints

LARGEST_VALUE = 1e150
_SMALLEST_VALUE = 1e-280


@dataclass(frozen=True)
class Tally:
    """Sorted distinct values, how often each occurs, and the step they were rounded to (0 if none)."""

    values: Floats
    counts: Floats
    step: float = 0.0

    @cached_property
    def cumulative(self) -> Floats:
        """The count below each value, then the total."""
        return np.concatenate([[0.0], np.cumsum(self.counts)])

    @property
    def total(self) -> float:
        return float(self.cumulative[-1])

    @property
    def ends(self) -> Floats:
        return self.values[[0, -1]] + np.array([-0.5, 0.5]) * self.step

    def subset(self, keep: Bools | slice) -> "Tally":
        return replace(self, values=self.values[keep], counts=self.counts[keep])

    def count_below(self, points: Floats) -> Floats:
        return self.cumulative[np.searchsorted(self.values, points)]

    def spread_ranks(self, number: int) -> Ints:
        """Ranks that split the counts into `number` equal parts, and into ever smaller ones at both ends."""
        size = len(self.values)
        even = np.searchsorted(self.cumulative, (np.arange(1, number) - 1e-6) * (self.total / number))
        outer = (1.4 ** np.arange(np.log(1 + 3 * size / number) / np.log(1.4))).astype(np.int64)
        return np.concatenate([even, outer, size - outer])

    def cuts_before(self, ranks: Ints) -> Floats:
        """The sorted cuts just below the values of these ranks: two of them where there is a gap."""
        return np.unique(np.concatenate(self._gaps_before(ranks)))

    def nearest_cuts(self, points: Floats) -> Floats:
        """The points, each moved off the stretch that belongs to a value, so that no tie is split."""
        points = points[(points > self.values[0]) & (points < self.values[-1])]
        start, end = self._gaps_before(np.searchsorted(self.values, points))
        if self.step:
            points = start + np.round((points - start) / self.step) * self.step
        return np.where(points > end - self.step / 2, end, np.maximum(points, start))

    def _gaps_before(self, ranks: Ints) -> tuple[Floats, Floats]:
        """Where the stretch of the previous value ends and where that of the value starts."""
        last = len(self.values) - 1
        ranks = np.clip(ranks, 1, last)
        below, above = self.values[ranks - 1], self.values[ranks]
        gap = above - below
        if self.step:
            is_wide = gap > 1.5 * self.step
            start, end = below + self.step / 2, above - self.step / 2
        else:
            # Beside a gap, the density ends about one spacing past its last value, not halfway across.
            back, ahead = np.minimum(ranks - 1, 4), np.minimum(last - ranks, 4)
            left = np.where(back > 1, (below - self.values[ranks - 1 - back]) / np.maximum(back, 1), gap)
            right = np.where(ahead > 1, (self.values[ranks + ahead] - above) / np.maximum(ahead, 1), gap)
            is_wide = gap > 6 * np.minimum(left, right)
            start, end = below + np.minimum(0.7 * left, gap / 2), above - np.minimum(0.7 * right, gap / 2)
        start = np.where(is_wide, start, below + gap / 2)
        return start, np.where(is_wide, np.maximum(start, end), start)


def refuse_columns(shape: tuple[int, ...]) -> None:
    if shape[1:] not in ((), (1,)):
        raise ValueError(f"A density describes one variable, so pass one column; got data of shape {shape}.")


def checked_sample(x: ArrayLike, weights: ArrayLike | None) -> tuple[Floats, Floats | None]:
    """Finite values and their positive weights; rows of zero weight are dropped."""
    if np.iscomplexobj(x):
        raise ValueError("Complex data not supported: a density needs real numbers.")
    values = np.ma.filled(np.ma.asarray(x, dtype=np.float64), np.nan)
    refuse_columns(values.shape)
    values = values.reshape(-1)
    if not len(values):
        raise ValueError("The sample is empty: a density needs at least two different values.")
    if not max(values.max(), -values.min()) <= LARGEST_VALUE:
        bad = np.flatnonzero(~(np.abs(values) <= LARGEST_VALUE))
        raise ValueError(
            f"The sample holds NaN, infinity or a value beyond {LARGEST_VALUE:g} in {len(bad)} row(s), "
            f"first in row {bad[0]}: {values[bad[0]]}. Drop or replace them."
        )
    if weights is None:
        return values, None
    sizes = np.asarray(weights, dtype=np.float64)
    if sizes.shape != values.shape:
        raise ValueError(f"Expected one weight for each of the {len(values)} rows, got shape {sizes.shape}.")
    if not (np.isfinite(sizes).all() and sizes.min() >= 0 and sizes.max() > 0):
        raise ValueError("Weights must be finite and not negative, and not all zero.")
    return values[sizes > 0], sizes[sizes > 0]


def tally(values: Floats, weights: Floats | None) -> Tally:
    """Count each value. Whole weights are frequencies; others are scaled to Kish's effective size."""
    if weights is None:
        ordered = np.sort(values)
    else:
        order = np.argsort(values)
        ordered, weights = values[order], weights[order]
        if weights.sum() > 2**53 or np.any(weights != np.round(weights)):
            weights = weights / weights.max()
            weights *= weights.sum() / (weights @ weights)
    counts = np.ones(len(ordered)) if weights is None else weights
    # Values that differ only in their last bits, like 0.1 + 0.2 and 0.3, are one value.
    is_new = np.diff(ordered) > _blur(ordered[1:])
    if is_new.all():
        return Tally(ordered, counts)
    firsts = np.flatnonzero(np.append(True, is_new))
    lowest, highest = ordered[firsts], ordered[np.append(is_new, True)]
    if np.any(highest - lowest > 2 * _blur(lowest)):
        # The sample fills consecutive floats. Dropping two bits leaves room for cuts between its values.
        grain = np.maximum(4 * np.spacing(np.abs(ordered)), _SMALLEST_VALUE)
        ordered = np.round(ordered / grain) * grain
        firsts = np.flatnonzero(np.append(True, np.diff(ordered) > 0))
    return Tally(ordered[firsts], np.add.reduceat(counts, firsts))


def _blur(values: Floats) -> Floats:
    return 5e-16 * np.abs(values) + _SMALLEST_VALUE
