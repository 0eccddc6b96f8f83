"""Give one column its type: number, yes/no, date or category."""

import re
from dataclasses import dataclass
from math import isfinite

import polars as pl

from entrofit.tables.dates import read_dates, serial_dates
from entrofit.tables.grid import Grid, ReadOptions, some
from entrofit.tables.numbers import NO_TEXT, NO_VALUE, read_numbers

YES_OR_NO = "yes is 1 and no is 0"

_TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_PROBE_CELLS = 2_000
# "Sales to date" is an amount.
_DATE_NAME = re.compile(r"(?i:(^|(?<!to)[\W_])(date|datum|fecha)([\W_]|$))|(?<=[a-z])(?<!To)Date$")


@dataclass(frozen=True)
class TypedColumn:
    """`kind` is "number", "date", "category" or "other". `details` say how it was read."""

    values: pl.Series
    kind: str
    details: tuple[str, ...] = ()

    def description(self) -> str:
        return ", ".join([self.kind, *self.details])


def read_column(
    grid: Grid, name: str, options: ReadOptions, kind: str | None = None, lenient: bool = False
) -> TypedColumn:
    """Read a column as `kind`, or as what it mostly holds.

    A cell that does not fit is an error that names it; if `lenient` it counts as missing.
    """
    cells = grid.cells[name]
    if cells.dtype.is_nested() or cells.dtype in (pl.Time, pl.Binary, pl.Object):
        column = TypedColumn(cells, "other")
    elif kind == "category" or cells.dtype in (pl.Categorical, pl.Enum):
        column = _category(_without(_as_text(cells), NO_TEXT, options))
    elif cells.dtype == pl.String:
        column = _from_text(grid, _stripped(cells), options, kind, lenient)
    elif cells.dtype in (pl.Date, pl.Datetime):
        column = TypedColumn(cells, "date")
    elif cells.dtype == pl.Duration:
        column = TypedColumn(cells.dt.total_microseconds() / 86_400e6, "number", ("in days",))
    else:
        column = _finite(grid, TypedColumn(cells.cast(pl.Float64), "number"), options, lenient)
    if column.kind == "number" and (kind == "date" or (kind is None and _DATE_NAME.search(name))):
        dates = serial_dates(column.values)
        if dates is not None:
            column = TypedColumn(dates, "date", ("from a spreadsheet's serial numbers",))
    if kind not in (None, column.kind) and column.values.count():
        raise ValueError(f"Column {name!r} must hold {kind}s, but its type is {cells.dtype}.")
    return column


def _stripped(text: pl.Series) -> pl.Series:
    """Without spaces, or the NULs that fixed-width exports pad with."""
    return text.str.strip_chars_end("\0").str.strip_chars()


def _as_text(cells: pl.Series) -> pl.Series:
    text = _stripped(cells.cast(pl.String))
    return text.str.strip_suffix(".0") if cells.dtype.is_float() else text


def _without(text: pl.Series, spellings: frozenset[str], options: ReadOptions) -> pl.Series:
    missing = spellings | {spelling.strip().lower() for spelling in options.missing}
    return text.set(text.str.to_lowercase().is_in(list(missing)), None)


def _category(text: pl.Series) -> TypedColumn:
    if text.unique().str.contains(r"[^\x00-\x7f]").any():
        text = text.str.normalize("NFC")
    levels = text.drop_nulls().unique(maintain_order=True)
    details = [f"{len(levels):,} level{'s' * (len(levels) != 1)}"]
    alike = levels.filter(levels.str.to_lowercase().is_duplicated())
    if twins := sorted(map(repr, alike), key=str.lower):
        details.append(f"some differing only in case: {some(twins, 2)}")
    return TypedColumn(text, "category", tuple(details))


def _from_text(
    grid: Grid, text: pl.Series, options: ReadOptions, kind: str | None, lenient: bool
) -> TypedColumn:
    if (options.decimal or grid.decimal) == "." or kind == "date":
        plain = text.cast(pl.Float64, strict=False)
        if plain.null_count() == text.null_count():
            return _finite(grid, TypedColumn(plain, "number"), options, lenient)
    given = _without(text, NO_VALUE, options)
    # An even sample shows plain text cheaply, before any parser sees a million cells of it.
    probe = given.drop_nulls().gather_every(given.count() // _PROBE_CELLS + 1).str.to_lowercase()
    if kind != "date" and len(probe) and probe.is_in(list(_TRUTH)).all():
        truth = given.str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=pl.Float64)
        if truth.count() == given.count():
            return TypedColumn(truth, "number", (YES_OR_NO,))
    if kind or probe.str.contains(r"\d").any():
        looks_dated = 2 * probe.str.contains(r"\w[-/. ]\w+[-/.,] ?\d|^\d{4}-|\p{L}{3} \d").sum() > len(probe)
        if kind == "date" or (kind is None and looks_dated):
            column = TypedColumn(read_dates(given, options.day_first), "date")
            if kind or _mostly_read(given, column.values):
                return _checked(grid, column, given, lenient)
        numbers = read_numbers(given, options.decimal, grid.decimal, grid.separator)
        if kind or _mostly_read(given, numbers.values):
            column = _checked(grid, TypedColumn(numbers.values, "number", numbers.style), given, lenient)
            return _finite(grid, column, options, lenient)
    return _category(_without(text, NO_TEXT, options))


def _mostly_read(text: pl.Series, values: pl.Series) -> bool:
    """Most cells were read, or those that were not repeat a few words, such as "<LOD"."""
    unread = text.filter(values.is_null()).drop_nulls()
    return values.count() > len(unread) or values.drop_nulls().n_unique() > 3 * unread.n_unique() + 2


def _finite(grid: Grid, column: TypedColumn, options: ReadOptions, lenient: bool) -> TypedColumn:
    values = column.values
    if options.missing:
        codes = pl.Series(options.missing).cast(pl.Float64, strict=False).drop_nulls()
        values = values.set(values.is_in(codes.to_list()), None)
    # One sum clears a column of NaN and infinity far faster than a mask does.
    if isfinite(values.sum()):
        return TypedColumn(values, "number", column.details)
    values = values.fill_nan(None)
    finite = TypedColumn(values.set(values.is_infinite(), None), "number", column.details)
    return _checked(grid, finite, values.cast(pl.String), lenient)


def _checked(grid: Grid, column: TypedColumn, text: pl.Series, lenient: bool) -> TypedColumn:
    spoilt = text.is_not_null() & column.values.is_null()
    if not spoilt.any():
        return column
    count = int(spoilt.sum())
    pairs = zip(text.filter(spoilt).head(5), grid.rows.filter(spoilt).head(5), strict=True)
    cells = ", ".join(f"{cell[:40]!r} in row {row}" for cell, row in pairs)
    cells += f" and {count - 5:,} more" * (count > 5)
    if lenient:
        return TypedColumn(column.values, column.kind, (*column.details, f"taken as missing: {cells}"))
    name = text.name
    advice = (
        f"count them as missing with --missing TEXT{f' or --numbers {name!r}' * (column.kind == 'number')}"
    )
    raise ValueError(
        f"Column {name!r} has cells that are not {column.kind}s: {cells}. Correct them, or {advice}. "
        "A feature can also be read as text with --categories, or left out with --exclude."
    )
