"""The rows that a fit works on, and how much evidence each is worth."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entrofit.noise import are_counts, effective_rows
from entrofit.runtime import Floats, Ints, kernel_input

MAX_COPIES = 200_000
FEW_PATTERNS = 30
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Rows:
    """`index` picks the working rows from the table, and `of_table` maps the table's rows to them.

    A row of weight zero maps to -1. The weights sum to the number of independent observations.
    """

    index: Ints
    weights: Floats
    of_table: Ints

    @classmethod
    def of(cls, values: NDArray[Any], y: Floats, weights: Floats | None) -> "Rows":
        """A repeated row adds weight but no evidence, unless X and y are so coarse that rows must repeat."""
        used = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
        given = np.ones(len(y)) if weights is None else weights[used]
        of_table, ordered = np.full(len(y), -1), np.sort(y[used])
        targets = 1 + np.count_nonzero(np.diff(ordered))
        first = merged = np.arange(len(used))
        patterns = len(used)
        if targets < len(used):
            keys = np.zeros(len(y), np.uint64)
            for column in values.T:
                keys = _mixed(keys, column)
            patterns = 1 + int(np.count_nonzero(np.diff(np.sort(keys[used]))))
            if patterns < len(used):
                _, first, merged = np.unique(_mixed(keys, y)[used], return_index=True, return_inverse=True)
        mass, observations = np.bincount(merged, given), 0.0
        if are_counts(given):
            coarse = 2 * targets <= len(first) and patterns <= 0.9 * len(first)
            if len(first) <= FEW_PATTERNS and mass.min() >= 5:
                observations = mass.sum()
            elif coarse:
                observations = mass.sum() / np.gcd.reduce(np.minimum(mass, 2.0**62).astype(np.int64))
        elif len(first) < len(used):
            observations = effective_rows(given / given.max())
        mass = mass / mass.max()
        if not observations:
            of_table[used] = merged
            return cls(used[first], mass * (effective_rows(mass) / mass.sum()), of_table)
        mass *= observations / mass.sum()
        copies = np.maximum(np.rint(mass * min(1, MAX_COPIES / observations)), 1).astype(np.int64)
        of_table[used] = (np.cumsum(copies) - 1)[merged]
        return cls(np.repeat(used[first], copies), np.repeat(mass / copies, copies), of_table)


def _mixed(keys: NDArray[np.uint64], column: NDArray[Any]) -> NDArray[np.uint64]:
    keys = (keys ^ (kernel_input(column) + 0.0).view(np.uint64)) * _MIXER
    return keys ^ (keys >> np.uint64(29))
