"""The user's rows with new columns beside them, as the bytes of a file."""

import io
from codecs import BOM_UTF8
from collections.abc import Mapping
from typing import Any

import polars as pl

from entrofit.tables.grid import Grid
from entrofit.tables.names import distinct_names

_FORMULA = r"^\s*[-+=@\uff0b\uff0d\uff1d\uff20]|^[\t\r]"
_HARMLESS = r"^ *(-+|[-+] ?\p{Sc}?[\d.,'\u00a0\u202f ]+([eE][-+]?\d+)? ?[%\p{Sc}]?) *$"


def with_columns_added(grid: Grid, added: Mapping[str, Any], suffix: str = "") -> bytes:
    """Parquet for the suffix ".parquet"; otherwise text with the input's separator and decimal mark."""
    names = distinct_names([*grid.cells.columns, *added])[grid.cells.width :]
    new = [pl.Series(name, values) for name, values in zip(names, added.values(), strict=True)]
    file = io.BytesIO()
    if suffix == ".parquet":
        grid.cells.hstack(new).write_parquet(file)
        return file.getvalue()
    separator = "\t" if suffix == ".tsv" else grid.separator
    cells = pl.DataFrame([_for_spreadsheets(cells) for cells in grid.cells]).hstack(new)
    # Names go out as a row of data, since the user's may be empty or repeated.
    header = _inert(pl.Series([name or None for name in (*grid.header, *names)], dtype=pl.String))
    header.to_frame().transpose().write_csv(file, separator=separator, include_header=False)
    cells.write_csv(file, separator=separator, include_header=False, decimal_comma=grid.decimal == ",")
    content = file.getvalue()
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    return BOM_UTF8 + content if suffix and not content.isascii() else content


def _for_spreadsheets(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration):
        cells = pl.Series(
            cells.name, [None if cell is None else str(cell) for cell in cells.to_list()], pl.String
        )
    if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
        return _inert(cells.cast(pl.String))
    # A workbook stores 12 as a float.
    whole = cells.dtype.is_float() and ((cells % 1 == 0) & (cells.abs() < 2**53)).all()
    return cells.cast(pl.Int64) if whole else cells


def _inert(text: pl.Series) -> pl.Series:
    """Put an apostrophe before whatever a spreadsheet would run as a formula."""
    suspects = text.cast(pl.Float64, strict=False).is_null() & text.is_not_null()
    if not suspects.any():
        return text
    runs = suspects & text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    return ("'" + text).zip_with(runs.fill_null(False), text).alias(text.name)
