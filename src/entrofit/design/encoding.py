"""Learn a schema from training data, and encode new data by it."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entrofit.design.cells import Cells
from entrofit.design.schema import MAX_LEVELS, Column, Schema, listed
from entrofit.design.sources import Source, source_of

_MEAN_ROWS = 4096
_BLOCK_CELLS = 1 << 18
# Multiples of the golden ratio spread evenly and fall in step with no season.
_SPREAD = np.sort(np.arange(_MEAN_ROWS) * (np.sqrt(5) - 1) / 2 % 1)


def learn(X: Any, weights: NDArray[np.float64] | None = None) -> tuple[Schema, NDArray[Any]]:
    """Find each column's kind and levels, and encode X.

    Parameters
    ----------
    X : array or data frame of shape (rows, columns)
    weights : array of shape (rows,), optional
        Counted as repeated rows. A level met only at weight zero is treated as unseen.

    Returns
    -------
    schema : Schema
    values : array of shape (rows, columns)
        Numbers as they are, days since 1970, and category codes; NaN where a number is missing.
        A float32 or float64 array comes back itself.
    """
    source = source_of(X)
    names = source.names or tuple(f"x{position}" for position in range(source.shape[1]))
    values = source.plain_matrix()
    if values is not None:
        columns = [Column(name, fill=fill) for name, fill in zip(names, _fills(values, weights), strict=True)]
        return Schema(tuple(columns), source.names is not None), values
    values = np.empty(source.shape, order="F")
    columns = []
    for position, name in enumerate(names):
        cells = source.cells(position, name)
        if cells.kind == "category":
            columns.append(_category(name, cells, weights))
            values[:, position] = _recoding(columns[-1], cells)[cells.values]
        else:
            values[:, position] = cells.values
            columns.append(Column(name, cells.kind, fill=_fills(values[:, position, None], weights)[0]))
    return Schema(tuple(columns), source.names is not None), values


def encode(schema: Schema, X: Any, owner: str = "the model") -> NDArray[Any]:
    """Encode new rows as `learn` did. An unseen level becomes NaN, with a warning that names it.

    Named columns are matched by name, in any order, and others are ignored. `owner` is what error
    messages call the model.
    """
    source = _matched(schema, source_of(X), owner)
    values = None if schema.has_categories else source.plain_matrix()
    if values is not None:
        return values
    values = np.empty(source.shape, order="F")
    for position, column in enumerate(schema.columns):
        values[:, position] = _encoded(column, source.cells(position, column.name))
    return values


def refuse_infinite(schema: Schema, values: NDArray[Any]) -> None:
    """Raise a ValueError that names the first infinite cell's column and row, counted from 0."""
    step = max(1, _BLOCK_CELLS // values.shape[1])
    for start in range(0, len(values), step):
        infinite = np.isinf(values[start : start + step])
        if infinite.any():
            row, position = np.argwhere(infinite)[0]
            raise ValueError(f"Column {schema.names[position]!r} contains infinity at row {start + row}.")


def _matched(schema: Schema, source: Source, owner: str) -> Source:
    if schema.named and source.names is not None:
        if source.names == schema.names:
            return source
        given, known = set(source.names), set(schema.names)
        absent = [name for name in schema.names if name not in given]
        if absent:
            unknown = [name for name in source.names if name not in known]
            instead = f" Columns it was not fitted on: {listed(unknown)}." if unknown else ""
            raise ValueError(f"X lacks columns that {owner} was fitted on: {listed(absent)}.{instead}")
        return source.select(schema.names)
    if source.shape[1] != len(schema.columns):
        raise ValueError(
            f"X has {source.shape[1]} features, but {owner} is expecting {len(schema.columns)} "
            "features as input."
        )
    return source


def _encoded(column: Column, cells: Cells) -> NDArray[Any] | float:
    if column.kind == "category":
        cells = cells.as_category()
        recoding = _recoding(column, cells)
        codes = recoding[cells.values]
        if len(unseen := np.unique(cells.values[np.isnan(codes)])):
            warnings.warn(
                f"Column {column.name!r} has levels that the fit never saw: "
                f"{listed([cells.labels[code] for code in unseen])}. They are predicted as a typical level.",
                stacklevel=2,
            )
        return codes
    # A number stands for days since 1970 where the fit saw dates.
    if cells.kind in (column.kind, "number"):
        return cells.values
    if cells.all_missing:
        return np.nan
    found = "dates" if cells.kind == "date" else f"text, such as {cells.labels[0]!r}"
    raise ValueError(f"Column {column.name!r} held {column.kind}s in the fit, but here it holds {found}.")


def _category(name: str, cells: Cells, weights: NDArray[np.float64] | None) -> Column:
    if len(cells.labels) > MAX_LEVELS + 1:
        raise ValueError(
            f"Column {name!r} has {len(cells.labels) - 1:,} levels, and the limit is {MAX_LEVELS:,}. "
            "Leave it out if it identifies rows, or convert it if it holds numbers or dates."
        )
    counts = np.bincount(cells.values % len(cells.labels), weights, len(cells.labels))
    totals: dict[str, float] = {}
    for label, count in zip(cells.labels, counts.tolist(), strict=True):
        if count > 0:
            totals[label] = totals.get(label, 0.0) + count
    return category_of(name, totals)


def category_of(name: str, totals: Mapping[str, float]) -> Column:
    """From the total weight at each level."""
    levels = sorted(totals, key=lambda level: (-totals[level], level))
    whole = sum(totals[level] for level in levels)
    return Column(name, "category", tuple(levels), tuple(totals[level] / whole for level in levels))


def _recoding(column: Column, cells: Cells) -> NDArray[np.float64]:
    return np.array([column.codes.get(label, np.nan) for label in cells.labels], np.float64)


def _fills(values: NDArray[Any], weights: NDArray[np.float64] | None) -> list[float]:
    """Each column's weighted mean: of an even spread of rows, or of all rows if that meets a gap."""
    rows: Any = slice(None) if len(values) <= _MEAN_ROWS else (_SPREAD * len(values)).astype(np.intp)
    sample = values[rows]
    shares = np.ones(len(sample)) if weights is None else weights[rows]
    with np.errstate(all="ignore"):
        means = shares @ sample / shares.sum()
    return (means if np.isfinite(means).all() else _means_of_finite(values, weights)).tolist()


def _means_of_finite(values: NDArray[Any], weights: NDArray[np.float64] | None) -> NDArray[np.float64]:
    sums, totals = np.zeros((2, values.shape[1]))
    step = max(1, _BLOCK_CELLS // values.shape[1])
    # Shares that add up to less than one keep the sums finite, whatever the values.
    whole = 2 * (len(values) if weights is None else weights.sum())
    for start in range(0, len(values), step):
        block = values[start : start + step]
        shares = (np.ones(len(block)) if weights is None else weights[start : start + step]) / whole
        finite = np.isfinite(block)
        sums += shares @ np.where(finite, block, 0)
        totals += shares @ finite
    return np.divide(sums, totals, out=np.zeros_like(sums), where=totals > 0)
