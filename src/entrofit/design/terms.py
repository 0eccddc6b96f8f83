"""Treatment coding: the columns of a linear model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from entrofit.design.schema import Schema

MAX_TERMS = 5_000
MAX_CELLS = 1_000_000_000


def term_names(schema: Schema) -> tuple[str, ...]:
    """One name per column of `expand`: a number's own, and `cut[Ideal]` for each level but the first."""
    names: list[str] = []
    for column in schema.columns:
        is_category = column.kind == "category"
        names += [f"{column.name}[{level}]" for level in column.levels[1:]] if is_category else [column.name]
    return tuple(names)


def term_counts(schema: Schema) -> list[int]:
    """How many columns of `expand` each input column becomes."""
    return [len(column.levels) - 1 if column.kind == "category" else 1 for column in schema.columns]


def expand(schema: Schema, values: NDArray[Any]) -> NDArray[Any]:
    """Replace each category by indicators of its levels after the first.

    An unseen level gets the levels' shares, so it is predicted as the typical one. Missing numbers
    stay NaN. Without categories the result is `values` itself.
    """
    if not schema.has_categories:
        return values
    widths = term_counts(schema)
    _refuse_oversize(schema, len(values), sum(widths))
    matrix = np.zeros((len(values), sum(widths)))
    start = 0
    for column, width, cells in zip(schema.columns, widths, values.T, strict=True):
        if column.kind == "category":
            rows = np.flatnonzero(cells > 0)
            matrix[rows, start - 1 + cells[rows].astype(np.intp)] = 1.0
            matrix[np.isnan(cells), start : start + width] = column.shares[1:]
        else:
            matrix[:, start] = cells
        start += width
    return matrix


def _refuse_oversize(schema: Schema, rows: int, terms: int) -> None:
    if terms > MAX_TERMS or rows * terms > MAX_CELLS:
        widest = max(schema.columns, key=lambda column: len(column.levels))
        raise ValueError(
            f"The categories make {terms:,} terms on {rows:,} rows; a linear fit takes at most {MAX_TERMS:,} "
            f"terms and {MAX_CELLS:,} cells. Column {widest.name!r} alone has {len(widest.levels):,} levels. "
            "Leave it out, group its levels, or use the smooth model (MinimumComplexityRegressor)."
        )
