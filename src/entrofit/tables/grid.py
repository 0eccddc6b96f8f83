"""A file's table before its columns have types, and the options that steer reading."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

MAX_COLUMNS = 5_000


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file. Whatever is left at its default is worked out from the file."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: int | None = None  # counted from 1; 0 means that there is none
    sheet: str | None = None
    day_first: bool | None = None
    missing: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()


@dataclass(frozen=True)
class Grid:
    """The data rows of a file. A column is text unless the file made its type certain.

    Attributes
    ----------
    cells : polars.DataFrame
        Its column names are tidied and distinct.
    header : tuple of str
        The names as typed; empty for an unnamed column.
    rows : polars.Series
        Each row's number as a spreadsheet would show it.
    notes : tuple of str
        What was understood and what was skipped, in sentences.
    decimal : str or None
        The decimal mark that the file as a whole uses, if it shows one.
    """

    cells: pl.DataFrame
    header: tuple[str, ...]
    rows: pl.Series
    notes: tuple[str, ...]
    decimal: str | None = "."
    separator: str = ","


def refuse_too_wide(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise ValueError(f"The table has at least {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")


def some(items: Sequence[object], most: int = 5) -> str:
    """The first few items, for a sentence."""
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def rows_named(rows: pl.Series) -> str:
    return f"row{'s' * (len(rows) > 1)} {some(rows)}"  # type: ignore[arg-type]
