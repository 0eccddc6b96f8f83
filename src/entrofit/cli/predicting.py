"""The columns that each kind of saved model adds to a table."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from entrofit.design import Column
from entrofit.tables import Grid, ReadOptions, matching_data, rows_named


def input_columns(estimator: Any) -> tuple[Column, ...]:
    if hasattr(estimator.model_, "schema"):
        return estimator.model_.schema.columns
    unnamed = [f"x{position}" for position in range(estimator.n_features_in_)]
    return tuple(map(Column, getattr(estimator, "feature_names_in_", unnamed)))


def predicted_columns(
    estimator: Any, grid: Grid, options: ReadOptions, level: float
) -> tuple[dict[str, Any], list[str]]:
    """The new columns by name, and notes on how they came about."""
    columns, notes = input_columns(estimator), []
    names = [column.name for column in columns]
    if not hasattr(estimator, "feature_names_in_") and not set(names) <= set(grid.cells.columns):
        if grid.cells.width != len(names):
            raise ValueError(
                f"The model was fitted on {len(names)} unnamed column(s), and the table has "
                f"{grid.cells.width}. Keep only those, in order, or name them x0, x1 and so on."
            )
        names = grid.cells.columns
        notes.append("The model was fitted without column names, so the columns are taken in order.")
    kinds = {name: column.kind for name, column in zip(names, columns, strict=True)}
    levels = {name: column.levels for name, column in zip(names, columns, strict=True)}
    frame = matching_data(grid, options, kinds, levels)
    notes += [
        f"{cells.name!r} is missing in {rows_named(grid.rows.filter(cells.is_null()))}."
        for cells in frame
        if cells.has_nulls()
    ]
    frame.columns = [column.name for column in columns]
    if hasattr(estimator, "predict_interval"):
        lower, upper = estimator.predict_interval(frame, level).T
        notes.append(f"The columns lower and upper bound a {100 * level:g}% prediction interval.")
        return {"prediction": estimator.predict(frame), "lower": lower, "upper": upper}, notes
    if hasattr(estimator, "predict"):
        return {"prediction": _where_complete(estimator.predict, frame)}, notes
    functions = {"density": estimator.pdf, "cdf": estimator.cdf}
    return {name: _where_complete(function, frame) for name, function in functions.items()}, notes


def _where_complete(function: Callable[[pl.DataFrame], Any], frame: pl.DataFrame) -> pl.Series:
    """For models with no rule for a missing value: such a row's cell stays empty."""
    complete = frame.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
    results = np.full(len(frame), np.nan)
    if complete.any():
        results[complete.to_numpy()] = function(frame.filter(complete))
    return pl.Series(results, nan_to_null=True)
