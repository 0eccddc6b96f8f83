"""Fill in the page. Jinja escapes every name and cell from the data."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import polars as pl

from entrofit import __version__
from entrofit.estimators.summary import Summary, Table, printable
from entrofit.report.headlines import density_headlines, regression_headlines
from entrofit.report.pictures import density_sections, regression_sections
from entrofit.tables import Dataset

_MOST_ROWS = 200
_MOST_OUTLIERS = 50
_OUTLIER_FEATURES = 5


def render(
    fit: Any, dataset: Dataset, summary: Summary, *, source: str, level: float, cautions: Sequence[str] = ()
) -> str:
    """The page for a regressor or a density that was fitted on `dataset`, read from the file `source`."""
    if hasattr(fit, "predict"):
        headlines = regression_headlines(fit, dataset, level)
        sections = regression_sections(fit, dataset, level)
        outliers = _outliers(fit, dataset)
        # The summary ends with a shorter list of them.
        summary = replace(summary, tables=summary.tables[:-1]) if outliers else summary
    else:
        headlines, sections, outliers = density_headlines(fit, dataset), density_sections(fit, dataset), None
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters.update(text_columns=_text_columns, printable=printable)
    template = environment.from_string(files("entrofit.report").joinpath("page.html").read_text("utf-8"))
    return template.render(
        summary=summary,
        source=source,
        rows_left_out=dataset.rows_left_out,
        headlines=list(headlines),
        cautions=cautions,
        sections=list(sections),
        outliers=outliers,
        notes=dataset.notes,
        columns=_columns(dataset),
        most_rows=_MOST_ROWS,
        version=__version__,
    )


def _outliers(fit: Any, dataset: Dataset) -> Table | None:
    """With the first few features, by which a reader can recognise each row."""
    if not fit.outliers_.any():
        return None
    table = fit.training_.outlier_table(_MOST_OUTLIERS)
    positions = np.searchsorted(dataset.rows.to_numpy(), table.columns["row"])
    features = dataset.features[positions, :_OUTLIER_FEATURES]
    # The space keeps a feature called "row" or "fitted" apart from those columns.
    cells = {f"{cells.name} ": _as_written(cells) for cells in features}
    return Table(table.title, {**table.columns, **cells})


def _as_written(cells: pl.Series) -> list[Any]:
    if cells.dtype.is_temporal():
        return [str(cell or "").removesuffix(" 00:00:00") for cell in cells]
    return ["" if cell is None else cell for cell in cells]


def _columns(dataset: Dataset) -> Table:
    """Those that were left out come first, so that a long table cannot hide them."""
    notes = sorted(dataset.columns, key=lambda note: note.use == "feature")
    fields = {"column": "name", "read as": "read_as", "use": "use", "missing cells": "missing"}
    return Table(
        "Columns", {title: [getattr(note, field) for note in notes] for title, field in fields.items()}
    )


def _text_columns(table: Table) -> list[bool]:
    return [all(isinstance(cell, str) for cell in cells) for cells in table.columns.values()]
