"""The range of every column, in one sweep."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from entrofit.runtime import Floats, compiled, kernel_input

# Sums of squares of larger values could overflow.
LARGEST_VALUE = 1e100


class Ranges(NamedTuple):
    """`ordinary` says that no cell is NaN or beyond LARGEST_VALUE."""

    low: Floats
    high: Floats
    rows_at_low: Floats
    ordinary: bool

    @classmethod
    def of(cls, table: NDArray[Any]) -> "Ranges":
        found, ordinary = _ranges(kernel_input(table).ravel(), table.shape[1])
        return cls(found[0], found[1], found[2], ordinary)


@compiled
def _ranges(cells: Floats, columns: int) -> tuple[Floats, bool]:
    # Several rows side by side make one loop that is long enough to vectorise.
    lanes = columns + 256 // max(columns, 1) * columns
    low, high, at_low = np.empty(lanes), np.empty(lanes), np.zeros(lanes)
    for lane in range(lanes):
        low[lane], high[lane] = np.inf, -np.inf
    odd = 0
    for start in range(0, len(cells), max(lanes, 1)):
        part = cells[start : start + lanes]
        for lane in range(len(part)):
            value, least, greatest = part[lane], low[lane], high[lane]
            at_low[lane] = (0.0 if value < least else at_low[lane]) + (value <= least)
            low[lane] = value if value < least else least
            high[lane] = value if value > greatest else greatest
            odd += not abs(value) <= LARGEST_VALUE
    found = np.empty((3, columns))
    for lane in range(lanes):
        j = lane % columns
        if lane > j and low[lane] <= low[j]:
            at_low[j] = at_low[lane] + (at_low[j] if low[lane] == low[j] else 0.0)
        low[j], high[j] = min(low[j], low[lane]), max(high[j], high[lane])
        found[0, j], found[1, j], found[2, j] = low[j], high[j], at_low[j]
    return found, odd == 0
