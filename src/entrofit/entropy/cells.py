"""Errors summarised as a few moments in each occupied cell of an even grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from entrofit.runtime import Floats, Ints, compiled, map_blocks
from entrofit.runtime.threads import BLOCK_ROWS

MOMENTS = 8


@dataclass(frozen=True)
class Cells:
    """Cell c is centred at origin + index[c] * width, and moments[c, k] sums weight * offset**k there.

    Offsets are in cell widths. Empty cells are not stored, so a far error costs one cell. Indices are
    floats because a far error can lie more than 2**63 cells away.
    """

    origin: float
    width: float
    index: Floats
    moments: Floats

    @classmethod
    def of(cls, errors: Floats, weights: Floats, origin: float, width: float) -> "Cells":
        """Rows of zero weight are skipped. Errors near `origin` are the quickest to place."""
        if len(errors) > BLOCK_ROWS:
            parts = map_blocks(lambda rows: cls.of(errors[rows], weights[rows], origin, width), len(errors))
            return cls.merge(parts)
        index, moments, ordered = _spread(errors, weights, origin, 1 / width)
        if not ordered:
            index, moments = _combine(index, moments, index.argsort(kind="stable"))
        return cls(origin, width, index, moments)

    @classmethod
    def merge(cls, parts: Sequence["Cells"]) -> "Cells":
        """The cells of all the parts' rows together. The parts share one origin and width."""
        if len(parts) == 1:
            return parts[0]
        index = np.concatenate([part.index for part in parts])
        moments = np.concatenate([part.moments for part in parts])
        return cls(parts[0].origin, parts[0].width, *_combine(index, moments, index.argsort(kind="stable")))

    def derivatives(self, taylor: Floats, errors: Floats) -> tuple[Floats, Floats]:
        """First and second derivative at each error of the polynomial taylor[c] of its cell; 0 in none."""
        first, second = np.empty(len(errors)), np.empty(len(errors))

        def fill(rows: slice) -> None:
            _read(self.index, taylor, self.origin, 1 / self.width, errors[rows], first[rows], second[rows])

        map_blocks(fill, len(errors))
        return first, second


@compiled
def _spread(errors: Floats, weights: Floats, origin: float, per_width: float) -> tuple[Floats, Floats, bool]:
    """Rows near the origin add up in a dense window. Each other row becomes a cell, not yet merged."""
    half = min(64 + len(errors) // 16, 2048)
    far = 0
    for row in range(len(errors)):
        far += abs(np.rint((errors[row] - origin) * per_width)) > half
    size = 2 * half + 1
    moments = np.zeros((size + far, MOMENTS))
    index = np.empty(size + far)
    for slot in range(size):
        index[slot] = slot - half
    used = size
    for row in range(len(errors)):
        term = weights[row]
        if term == 0:
            continue
        position = (errors[row] - origin) * per_width
        cell = np.rint(position)
        if abs(cell) <= half:
            at = np.uint64(int(cell) + half)
        elif abs(cell) > half and used < len(index):
            at = np.uint64(used)
            index[at] = cell
            used += 1
        else:
            continue
        offset = position - cell
        for k in range(MOMENTS):
            moments[at, k] += term
            term *= offset
    kept = 0
    for slot in range(used):
        if moments[slot, 0] > 0:
            index[kept] = index[slot]
            for k in range(MOMENTS):
                moments[kept, k] = moments[slot, k]
            kept += 1
    return index[:kept], moments[:kept], used == size


@compiled
def _combine(index: Floats, moments: Floats, order: Ints) -> tuple[Floats, Floats]:
    merged_index = np.empty(len(index))
    merged = np.zeros((len(index), MOMENTS))
    last = -1
    for cell in order:
        if last < 0 or index[cell] != merged_index[last]:
            last += 1
            merged_index[last] = index[cell]
        for k in range(MOMENTS):
            merged[last, k] += moments[cell, k]
    return merged_index[: last + 1], merged[: last + 1]


@compiled
def _read(
    index: Floats,
    taylor: Floats,
    origin: float,
    per_width: float,
    errors: Floats,
    first: Floats,
    second: Floats,
) -> None:
    half = min(64 + len(errors) // 4, 8192)
    nearby = np.zeros(2 * half + 1, np.int32)
    for slot in range(len(index)):
        if abs(index[slot]) <= half:
            nearby[int(index[slot]) + half] = slot
    for row in range(len(errors)):
        position = (errors[row] - origin) * per_width
        cell = np.rint(position)
        if abs(cell) <= half:
            slot = int(nearby[int(cell) + half])
        else:
            slot, last = 0, len(index) - 1
            while slot < last:
                middle = (slot + last) // 2
                if index[middle] < cell:
                    slot = middle + 1
                else:
                    last = middle
        slope = bend = 0.0
        at = np.uint64(slot)
        if index[at] == cell:
            offset = position - cell
            for k in range(MOMENTS - 1, 0, -1):
                bend = bend * offset + slope
                slope = slope * offset + k * taylor[at, k]
        first[row] = slope * per_width
        second[row] = bend * per_width * per_width
