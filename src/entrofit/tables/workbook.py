"""Excel and OpenDocument workbooks."""

import io
import logging
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass

import fastexcel
import polars as pl

from entrofit.tables.grid import Grid, ReadOptions, some
from entrofit.tables.layout import HEAD_ROWS, Layout, find_layout, trimmed_grid
from entrofit.tables.names import name_key
from entrofit.tables.numbers import decimal_mark

MAX_SHEET_CELLS = 200_000_000

# It logs a warning for every empty column.
logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)


@dataclass(frozen=True)
class _Sheet:
    name: str
    text: pl.DataFrame
    head: list[list[str]]
    layout: Layout


def read_workbook(data: bytes, options: ReadOptions, wanted: Sequence[str]) -> Grid:
    try:
        _refuse_vast_sheets(data)
        book = fastexcel.read_excel(data)
        sheet = _data_sheet(book, options, wanted)
        body = _exact_body(book, sheet)
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"This cannot be read as a workbook: it is damaged, locked with a password, or some other "
            f"kind of archive ({str(error).splitlines()[0]})."
        ) from error
    layout = sheet.layout
    among = f" (of {len(book.sheet_names)}; choose with --sheet)" * (len(book.sheet_names) > 1)
    texts = (cells.head(HEAD_ROWS).drop_nulls().to_list() for cells in body if cells.dtype == pl.String)
    header = [] if layout.header is None else sheet.head[layout.header]
    notes = layout.sentences(f"a workbook, sheet {sheet.name!r}{among}")
    return trimmed_grid(body, header, layout, notes, options.decimal or decimal_mark(texts))


def _refuse_vast_sheets(data: bytes) -> None:
    """One stray cell far from the table would make the reader allocate everything in between."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for part in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
                continue
            with archive.open(part) as sheet:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            columns = sum((code - 64) * 26**at for at, code in enumerate(corner[1][::-1])) if corner else 0
            if corner and columns * int(corner[2]) > MAX_SHEET_CELLS:
                raise ValueError(
                    f"A sheet reaches to cell {(corner[1] + corner[2]).decode()}, and the limit is "
                    f"{MAX_SHEET_CELLS:,} cells. Delete what lies outside the table, or save it as CSV."
                )


def _data_sheet(book: fastexcel.ExcelReader, options: ReadOptions, wanted: Sequence[str]) -> _Sheet:
    """The sheet asked for, else the first visible one with a wanted column, else the largest."""
    names = book.sheet_names
    if options.sheet is not None:
        numbered = [name for number, name in enumerate(names, 1) if str(number) == options.sheet]
        names = [name for name in names if name_key(name) == name_key(options.sheet)] or numbered
        if not names:
            listing = some([repr(name) for name in book.sheet_names], 20)
            raise ValueError(f"There is no sheet {options.sheet!r}. The sheets are {listing}.")
    sheets = []
    for name in names:
        loaded = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if loaded.height == 0 or (loaded.visible != "visible" and options.sheet is None):
            continue
        text = loaded.to_polars()
        head = [[cell or "" for cell in row] for row in text.head(HEAD_ROWS).rows()]
        sheets.append(_Sheet(name, text, head, find_layout(head, wanted, options.header)))
        if sheets[-1].layout.has_wanted and sheets[-1].layout.numeric:
            return sheets[-1]
    if not sheets:
        raise ValueError("The workbook is empty." if options.sheet is None else "That sheet is empty.")
    return max(sheets, key=lambda sheet: (sheet.layout.has_wanted, sheet.text.height * sheet.text.width))


def _exact_body(book: fastexcel.ExcelReader, sheet: _Sheet) -> pl.DataFrame:
    """The data rows with numbers in full: as text, the reader rounds them to nine decimals."""
    start, text = sheet.layout.start, sheet.text[sheet.layout.start :]
    if text.is_empty():
        return text
    typed = book.load_sheet(sheet.name, header_row=None, skip_rows=start, schema_sample_rows=None).to_polars()
    numbers = None
    columns = []
    for at, cells in enumerate(text):
        if typed[:, at].dtype.is_numeric():
            columns.append(typed[:, at].cast(pl.Float64).alias(cells.name))
            continue
        rounded = cells.cast(pl.Float64, strict=False)
        if rounded.count():
            if numbers is None:
                numbers = book.load_sheet(
                    sheet.name, header_row=None, skip_rows=start, dtypes="float"
                ).to_polars()
            cells = cells.zip_with(
                (rounded == numbers[:, at]).fill_null(True), numbers[:, at].cast(pl.String)
            )
        columns.append(cells.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1"))
    return pl.DataFrame(columns)
