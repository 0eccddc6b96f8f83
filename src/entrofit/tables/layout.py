"""Where the table lies among a sheet's titles, units, totals and footnotes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import polars as pl

from entrofit.tables.grid import Grid, refuse_too_wide, rows_named
from entrofit.tables.names import distinct_names, name_key
from entrofit.tables.numbers import NO_VALUE

HEAD_ROWS = 300
_TAIL_ROWS = 20
_VALUE = re.compile(r"[-+(\u2212\u2013$€£¥ ]*[.,]?\d")
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt|totale|totaal|mean|average):?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"#|\*|```|(sources?|notes?)\b|\(\d+ rows?( affected)?\)|\x1a", re.IGNORECASE)

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Layout:
    """Positions count from 0. `header` is None if there is none; `numeric` lists the columns of figures."""

    header: int | None
    start: int
    numeric: tuple[int, ...]
    has_wanted: bool
    has_units: bool = False

    def sentences(self, what: str) -> tuple[str, ...]:
        if self.header is None:
            return (f"Read as {what}, with no header row: the columns are column1, column2 and so on.",)
        units = (f"Skipped row {self.header + 2}, which holds units or labels.",) * self.has_units
        return (f"Read as {what}, with the header in row {self.header + 1}.", *units)


def find_layout(head: Rows, wanted: Sequence[str], header_row: int | None) -> Layout:
    """Find the header among the first rows: it names wanted columns, or has words above figures."""
    head = [[cell.strip() for cell in row] for row in head]
    used = [position for position, row in enumerate(head) if any(row)]
    if not used:
        raise ValueError("The file is empty.")
    refuse_too_wide(max(map(len, head)))
    columns = zip_longest(*(head[position] for position in used[len(used) // 2 :]), fillvalue="")
    numeric = tuple(position for position, cells in enumerate(columns) if _figures(cells) > _words(cells))
    keys = set(map(name_key, wanted))

    def above_figures(position: int) -> list[str]:
        return [head[position][column] for column in numeric if column < len(head[position])]

    def merit(position: int) -> tuple[bool, int, int]:
        row = head[position]
        has_wanted = bool(keys) and any(
            name_key(cell) in keys for cell in row if _is_word(cell) or position < 20
        )
        return has_wanted, _words(above_figures(position)), _words(row) if not numeric else 0

    if header_row is None:
        header: int | None = max(used[: max(2, len(used) * 2 // 3)], key=merit)
        if numeric and not any(merit(header or 0)):
            header = None
    elif header_row > used[-1] + 1:
        raise ValueError(
            f"--header is {header_row}, but a header must lie within the first {used[-1] + 1} rows."
        )
    else:
        header = header_row - 1 if header_row else None
    if header is None:
        return Layout(None, used[0], numeric, False)
    below = above_figures(header + 1) if header + 2 < len(head) else []
    # One word with digits in it is more likely a spoilt number than a unit.
    has_units = _figures(below) == 0 and _words(below) > any(re.search(r"\d\d", cell) for cell in below)
    start = next((position for position in used if position > header + has_units), len(head))
    return Layout(header, start, numeric, merit(header)[0], has_units)


def _is_word(cell: str) -> bool:
    return not _VALUE.match(cell) and cell.lower() not in NO_VALUE


def _words(cells: Sequence[str]) -> int:
    return sum(map(_is_word, cells))


def _figures(cells: Sequence[str]) -> int:
    return sum(_VALUE.match(cell) is not None for cell in cells)


def trimmed_grid(
    body: pl.DataFrame, header: Sequence[str], layout: Layout, notes: Sequence[str], decimal: str | None
) -> Grid:
    """The rows from `layout.start` on, without blank rows, repeated headers, totals and footnotes."""
    header = [*header, *[""] * (body.width - len(header))]
    body.columns = distinct_names(header)
    rows = pl.int_range(layout.start + 1, layout.start + 1 + len(body), eager=True)
    notes = list(notes)
    keep = ~_blank(body)
    for unwanted, what in (
        (_repeated_header(body, header), "repeat the header"),
        (_footer(body, keep, layout), ""),
    ):
        if unwanted.any():
            notes.append(
                f"Skipped {rows_named(rows.filter(unwanted))}: {what or 'totals or notes below the table'}."
            )
            keep &= ~unwanted
    if not keep.all():
        body, rows = body.filter(keep), rows.filter(keep)
    if body.is_empty():
        raise ValueError(f"The file has no data rows. {notes[0]}")
    if layout.header is None:
        header = body.columns
    used = [at for at, cells in enumerate(body) if header[at].strip() or not _blank(cells.to_frame()).all()]
    return Grid(body[:, used], tuple(header[at] for at in used), rows, tuple(notes), decimal)


def _blank(body: pl.DataFrame) -> pl.Series:
    blank = pl.repeat(True, len(body), eager=True)
    for cells in sorted(body, key=lambda cells: cells.dtype == pl.String):
        blank &= cells.str.strip_chars().fill_null("") == "" if cells.dtype == pl.String else cells.is_null()
        if not blank.any():
            break
    return blank


def _repeated_header(body: pl.DataFrame, header: Sequence[str]) -> pl.Series:
    same = pl.repeat(any(header) and set(body.dtypes) == {pl.String}, len(body), eager=True)
    for cells, name in zip(body, header, strict=True):
        if not same.any():
            break
        same &= cells.fill_null("").str.strip_chars(" \ufeff") == name.strip()
    return same


def _footer(body: pl.DataFrame, filled: pl.Series, layout: Layout) -> pl.Series:
    footer = pl.repeat(False, len(body), eager=True)
    last = filled.arg_true().tail(_TAIL_ROWS).to_list()
    for position in reversed(last):
        cells = [(at, str(cell).strip()) for at, cell in enumerate(body.row(position)) if cell is not None]
        (column, first), *others = [(at, cell) for at, cell in cells if cell]
        in_figures = column == 0 and column in layout.numeric and body.width > 1 and _is_word(first)
        is_note = not others and _is_word(first) and (in_figures or _FOOTNOTE.match(first))
        # "Average" is also a grade, but a total's label is the only one of its kind.
        is_total = _TOTAL.fullmatch(first) and (body[:, column].str.strip_chars() == first).sum() == 1
        if not (is_note or (is_total and not _words([cell for _, cell in others]))):
            break
        footer[position] = True
    return footer
