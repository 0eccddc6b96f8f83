"""Quick rankings of single features and of all pairs, from coarse tables of the scores."""

from math import log

import numpy as np
from numpy.typing import NDArray

from entrofit.additive.axes import Axis
from entrofit.runtime import Floats, Ints, compiled

GROUPS, LEVEL_GROUPS = 16, 64
# Rows times pairs in the first pass over all pairs, per row and feature of the table.
EFFORT = 1.5
MIN_ROWS, MAX_ROWS = 4000, 200_000

# A feature that promises fewer nats is not searched.
WORTH_A_SEARCH = 1.3

Groups = NDArray[np.uint8]


@compiled
def _interaction(table: Floats, rows: int, columns: int, margins: Floats) -> float:
    """Nats that independent cell effects would save, once the table's main effects are taken out."""
    for side in range(2):
        for i in range(max(rows, columns)):
            margins[side, i, 0], margins[side, i, 1] = 0.0, 0.0
    for side in range(2):
        for i in range(rows):
            for j in range(columns):
                known = margins[0, i, 1] / margins[0, i, 0] if side and table[i, j, 0] > 0 else 0.0
                margins[side, j if side else i, 0] += table[i, j, 0]
                margins[side, j if side else i, 1] += table[i, j, 1] - table[i, j, 0] * known
    chi_squared, freedom = 0.0, 1.0
    for i in range(rows):
        freedom -= margins[0, i, 0] > 0
        for j in range(columns):
            if table[i, j, 0] > 0:
                main = margins[0, i, 1] / margins[0, i, 0] + margins[1, j, 1] / margins[1, j, 0]
                chi_squared += (table[i, j, 1] - table[i, j, 0] * main) ** 2 / table[i, j, 0]
                freedom += 1
    for j in range(columns):
        freedom -= margins[1, j, 0] > 0
    freedom = max(freedom, 1.0)
    return (
        (chi_squared - freedom - freedom * log(chi_squared / freedom)) / 2 if chi_squared > freedom else 0.0
    )


@compiled
def _screen(groups: Groups, sizes: Ints, pairs: Ints, precision: Floats, scores: Floats, out: Floats) -> None:
    """The best saving of each pair, over tables in which neighbouring groups merge two by two."""
    table, margins = np.zeros((LEVEL_GROUPS + 1, LEVEL_GROUPS + 1, 2)), np.zeros((2, LEVEL_GROUPS + 1, 2))
    for index in range(len(pairs)):
        first, second = groups[pairs[index, 0]], groups[pairs[index, 1]]
        rows, columns = sizes[pairs[index, 0]], sizes[pairs[index, 1]]
        for i in range(rows):
            for j in range(columns):
                table[i, j, 0], table[i, j, 1] = 0.0, 0.0
        for row in range(len(scores)):
            table[first[row], second[row], 0] += precision[row]
            table[first[row], second[row], 1] += scores[row]
        while True:
            out[index] = max(out[index], _interaction(table, rows, columns, margins))
            if max(rows, columns) <= 2:
                break
            # Numbers merge first, so that each level of a large category is tried with a plain trend.
            merge_rows = rows > 2 and (rows <= GROUPS + 1 or columns <= 2 or columns > GROUPS + 1)
            merge_columns = columns > 2 and (columns <= GROUPS + 1 or rows <= 2 or rows > GROUPS + 1)
            for i in range(rows):
                for j in range(columns):
                    for part in range(2):
                        amount, table[i, j, part] = table[i, j, part], 0.0
                        table[i >> merge_rows, j >> merge_columns, part] += amount
            rows, columns = (rows + merge_rows) >> merge_rows, (columns + merge_columns) >> merge_columns


class PairScreen:
    """Every feature in a few groups, on a fixed sample of the rows."""

    def __init__(self, axes: list[Axis]) -> None:
        total = len(axes[0].cells.positions[0])
        self.rows = np.arange(total)
        if total > MIN_ROWS:
            self.rows = np.random.default_rng(0).permutation(total)[:MAX_ROWS]
        tables = [_groups(axis) for axis in axes]
        self.sizes = np.array([int(table.max()) + 1 for table in tables])
        cells = (axis.cells.positions[0][self.rows].astype(np.int32) for axis in axes)
        self.groups = np.array([table[at] for table, at in zip(tables, cells, strict=True)])
        self.pairs = np.column_stack(np.triu_indices(len(axes), 1))

    def ranked(self, precision: Floats, scores: Floats, favoured: list[int]) -> list[tuple[float, int, int]]:
        """Pairs with their rough savings, best first. Pairs of `favoured` features see all sampled rows."""
        precision, scores, pairs = precision[self.rows], scores[self.rows], self.pairs
        features = len(self.sizes)
        first_rows = max(MIN_ROWS, int(EFFORT * len(self.rows) * features / len(pairs)))
        if first_rows < len(self.rows):
            rough = self._savings(pairs, precision[:first_rows], scores[:first_rows])
            rough += 4 * np.isin(pairs, favoured).all(axis=1)
            pairs = pairs[np.argsort(-rough, kind="stable")[: features + 5]]
        savings = self._savings(pairs, precision, scores)
        order = np.argsort(-savings, kind="stable")[: 4 * features]
        return [(float(savings[index]), int(pairs[index, 0]), int(pairs[index, 1])) for index in order]

    def _savings(self, pairs: Ints, precision: Floats, scores: Floats) -> Floats:
        out = np.zeros(len(pairs))
        _screen(self.groups, self.sizes, np.ascontiguousarray(pairs), precision, scores, out)
        return out


def _groups(axis: Axis) -> Groups:
    """The group of each cell: sixteenths of a number, then its missing values, or the commonest levels."""
    if axis.categorical:
        ranks = np.argsort(np.argsort(-axis.counts, kind="stable"))
        return (np.minimum(ranks, LEVEL_GROUPS) * (axis.counts > 0)).astype(np.uint8)
    present = axis.counts[:-1]
    parts = ((np.cumsum(present) - present / 2) / max(present.sum(), 1) * GROUPS).astype(np.int64)
    groups = np.unique(np.minimum(parts, GROUPS - 1), return_inverse=True)[1]
    return np.append(groups, (groups[-1] + 1) * (axis.counts[-1] > 0)).astype(np.uint8)


def promise(axis: Axis, weights: Floats, sums: Floats) -> float:
    """Roughly the nats that a term for this feature could save, before its name is paid for."""
    if axis.categorical or axis.repeats or not axis.coordinates:
        seen = weights > 0
        squares = sums[seen] ** 2 / weights[seen]
        return max(float(squares.sum() - len(squares)) / 2, WORTH_A_SEARCH)
    missing = sums[-1] ** 2 / weights[-1] / 2 if weights[-1] > 0 else 0.0
    return _promise(axis.coordinates[0], weights[:-1].copy(), sums[:-1].copy()) + missing


@compiled
def _promise(x: Floats, weights: Floats, sums: Floats) -> float:
    """The best of a line, independent effects on stretches of each length, and one odd stretch.

    Neighbouring stretches merge in place, two by two.
    """
    total, level, first, second, trend = 1e-300, 0.0, 0.0, 0.0, 0.0
    for node in range(len(x)):
        total, level, trend = total + weights[node], level + sums[node], trend + x[node] * sums[node]
        first, second = first + weights[node] * x[node], second + weights[node] * x[node] * x[node]
    best = (trend - level * first / total) ** 2 / max(second - first * first / total, 1e-300) / 2 - 0.5
    size = len(x)
    while size > 2:
        chi_squared, largest, freedom = 0.0, 0.0, 0.0
        for at in range(size):
            if weights[at] > 0:
                square = (sums[at] - weights[at] * level / total) ** 2 / weights[at]
                chi_squared, largest, freedom = chi_squared + square, max(largest, square), freedom + 1
            earlier = at & 1
            weights[at >> 1] = weights[at] + earlier * weights[at >> 1]
            sums[at >> 1] = sums[at] + earlier * sums[at >> 1]
        best = max(best, largest / 2 - log(size) - 1)
        freedom = max(freedom - 1, 1.0)
        if chi_squared > freedom:
            best = max(best, (chi_squared - freedom - freedom * log(chi_squared / freedom)) / 2 + 0.5)
        size = (size + 1) >> 1
    return best
