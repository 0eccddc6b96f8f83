"""Moving between rows and the cells of a term.

A row's position is a cell number plus the fraction of the way to the next cell, so a term is linear
between its cells and binning loses nothing on a straight line. The last cell takes missing values.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from entrofit.runtime import Floats, compiled, kernel_input

Positions = NDArray[np.float32]
BUCKETS_PER_NODE = 8


@compiled
def _locate(nodes: Floats, values: Floats, starts: NDArray[np.uint32], out: Positions) -> None:
    """Even buckets, each knowing its first node, leave the binary search a step or two."""
    last, one = len(nodes) - 1, np.uint32(1)
    lowest, highest = nodes[0], nodes[last]
    density = min((len(starts) - 2) / (highest - lowest), 1e300) if last else 0.0
    top = np.uint32(len(starts) - 2)
    for node in range(1, last):
        starts[min(np.uint32((nodes[node] - lowest) * density), top) + one] += one
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]
    for row in range(len(values)):
        value = values[row]
        if lowest < value < highest:
            at = min(np.uint32((value - lowest) * density), top)
            cell, span = starts[at], np.uint32(starts[at + one] - starts[at] + one)
            while span > 2:
                half = np.uint32(span >> one)
                cell = np.uint32(cell + half * (nodes[cell + half] <= value))
                span = np.uint32(span - half)
            cell = np.uint32(cell + (nodes[cell + one] <= value))
            out[row] = cell + (value - nodes[cell]) / (nodes[cell + one] - nodes[cell])
        else:
            out[row] = last + 1 if np.isnan(value) else last * (value >= highest)


def locate(nodes: Floats, values: Floats) -> Positions:
    """Positions among sorted nodes, held at the ends."""
    out, starts = np.empty(len(values), np.float32), np.zeros(BUCKETS_PER_NODE * len(nodes) + 2, np.uint32)
    _locate(kernel_input(nodes), kernel_input(values), starts, out)
    return out


@compiled
def _scatter(positions: Positions, amounts: Floats, out: Floats) -> None:
    for row in range(len(positions)):
        cell = np.uint32(positions[row])
        ahead = (positions[row] - np.float32(cell)) * amounts[row]
        out[cell] += amounts[row] - ahead
        out[cell + np.uint32(1)] += ahead


@compiled
def _gather(positions: Positions, values: Floats, out: Floats) -> None:
    last = np.uint32(len(values) - 1)
    for row in range(len(positions)):
        cell = np.uint32(positions[row])
        here, ahead = values[cell], values[min(cell + np.uint32(1), last)]
        out[row] += here + (positions[row] - np.float32(cell)) * (ahead - here)


@compiled
def _scatter_pair(first: Positions, second: Positions, amounts: Floats, out: Floats) -> None:
    one = np.uint32(1)
    for row in range(len(first)):
        i, j = np.uint32(first[row]), np.uint32(second[row])
        lower = (first[row] - np.float32(i)) * amounts[row]
        upper, across = amounts[row] - lower, second[row] - np.float32(j)
        out[i, j] += upper - upper * across
        out[i, j + one] += upper * across
        out[i + one, j] += lower - lower * across
        out[i + one, j + one] += lower * across


@compiled
def _gather_pair(first: Positions, second: Positions, values: Floats, out: Floats) -> None:
    one, last_i, last_j = np.uint32(1), np.uint32(values.shape[0] - 1), np.uint32(values.shape[1] - 1)
    for row in range(len(first)):
        i, j = np.uint32(first[row]), np.uint32(second[row])
        next_i, next_j = min(i + one, last_i), min(j + one, last_j)
        across = second[row] - np.float32(j)
        upper = values[i, j] + across * (values[i, next_j] - values[i, j])
        lower = values[next_i, j] + across * (values[next_i, next_j] - values[next_i, j])
        out[row] += upper + (first[row] - np.float32(i)) * (lower - upper)


@dataclass(frozen=True)
class Cells:
    """Where each row lies on the cells of one feature, or of two."""

    positions: tuple[Positions, ...]
    shape: tuple[int, ...]

    def sums(self, amounts: Floats) -> Floats:
        """Each row's amount, shared among the cells around it."""
        out = np.zeros([size + 1 for size in self.shape])
        if len(self.shape) == 1:
            _scatter(self.positions[0], amounts, out)
            return out[:-1]
        _scatter_pair(self.positions[0], self.positions[1], amounts, out)
        return out[:-1, :-1]

    def add_to(self, out: Floats, values: Floats) -> None:
        """Add the cells' values, interpolated at each row, to `out`."""
        if len(self.shape) == 1:
            _gather(self.positions[0], kernel_input(values), out)
        else:
            _gather_pair(self.positions[0], self.positions[1], kernel_input(values), out)

    def at_rows(self, values: Floats) -> Floats:
        out = np.zeros(len(self.positions[0]))
        self.add_to(out, values)
        return out

    def of_rows(self, rows: slice | NDArray[np.int64]) -> "Cells":
        return Cells(tuple(np.ascontiguousarray(each[rows]) for each in self.positions), self.shape)
