"""The first pass: which rows can be used, and the range of every column."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from entrofit.linear.ranges import LARGEST_VALUE, Ranges
from entrofit.linear.rows import Block, Rows
from entrofit.noise import are_counts
from entrofit.runtime import Floats


class UnusableValueError(ValueError):
    """`column` counts the columns of X and then y."""

    def __init__(self, column: int, row: int, value: float) -> None:
        super().__init__(column, row, value)
        self.column, self.row, self.value = column, row, value

    def explained(self, names: Sequence[str]) -> str:
        where = f"Column {names[self.column]!r}"
        if math.isnan(self.value):
            return f"{where} contains NaN at row {self.row}, and missing='raise'."
        if math.isinf(self.value):
            return f"{where} contains infinity at row {self.row}."
        return f"{where} contains {self.value:g} at row {self.row}, and the limit is {LARGEST_VALUE:g}."


class Survey(NamedTuple):
    """Of the usable rows. The arrays have one entry for each column of X, then one for y."""

    rows: int
    missing: int
    weightless: int
    weight: float
    square_weight: float
    counts: bool
    low: Floats
    high: Floats
    rows_at_low: Floats

    @property
    def size(self) -> float:
        """The sample size that standard errors assume."""
        return self.weight if self.counts else self.weight**2 / self.square_weight


def survey_rows(rows: Rows, refuse_missing: bool) -> tuple[Survey, Rows]:
    """The survey, and the rows without those that have a missing number or no weight."""
    survey = rows.gather(partial(_survey_block, refuse_missing=refuse_missing), _merged)
    return survey, rows.transformed(_usable) if survey.missing or survey.weightless else rows


def _merged(surveys: list[Survey]) -> Survey:
    if len(surveys) == 1:
        return surveys[0]
    parts = Survey(*map(np.array, zip(*surveys, strict=True)))  # type: ignore[arg-type]
    low = parts.low.min(axis=0)
    rows_used, missing, weightless, weight, square_weight = (np.sum(part).item() for part in parts[:5])
    rows_at_low = (parts.rows_at_low * (parts.low == low)).sum(axis=0)
    counts, high = bool(np.all(parts.counts)), parts.high.max(axis=0)
    return Survey(rows_used, missing, weightless, weight, square_weight, counts, low, high, rows_at_low)


def _usable(block: Block) -> Block:
    usable = (block.weights > 0) & ~np.isnan(block.X).any(axis=1)
    return block if usable.all() else block.take(usable)


def _survey_block(block: Block, refuse_missing: bool) -> Survey:
    of_x, of_y = Ranges.of(block.X), Ranges.of(block.y[:, None])
    low, high, rows_at_low = np.concatenate([of_x[:3], of_y[:3]], axis=1)
    if not (of_x.ordinary and of_y.ordinary and block.weights.all()):
        _refuse_unusable(block, refuse_missing)
        usable, weightless = _usable(block), int((block.weights == 0).sum())
        missing = len(block.y) - len(usable.y) - weightless
        return _survey_block(usable, refuse_missing)._replace(missing=missing, weightless=weightless)
    weights = block.weights
    totals = float(weights.sum()), float(weights @ weights)
    return Survey(len(weights), 0, 0, *totals, are_counts(weights), low, high, rows_at_low)


def _refuse_unusable(block: Block, refuse_missing: bool) -> None:
    table = np.column_stack([block.X, block.y])
    if len(cells := np.argwhere((np.abs(table) > LARGEST_VALUE) | (np.isnan(table) & refuse_missing))):
        row, column = cells[0]
        raise UnusableValueError(int(column), int(block.positions[row]), float(table[row, column]))
