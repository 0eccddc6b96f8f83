"""Choose the columns and rows that a model gets, and keep a record of what was left out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from entrofit.tables.columns import TypedColumn, read_column
from entrofit.tables.grid import Grid, ReadOptions, rows_named, some
from entrofit.tables.names import find_column, name_key

_ROW_NUMBER = re.compile(
    r"(.*[\W_])?id|(.*[a-z])(?-i:I[Dd])|index|row ?(names?|number)?|#|unnamed: 0|__index.*", re.I
)


@dataclass(frozen=True)
class ColumnNote:
    name: str
    read_as: str
    missing: int
    use: str


@dataclass(frozen=True)
class Dataset:
    """Typed columns ready for a model, the file's number for each row, and how they came about."""

    features: pl.DataFrame
    target: pl.Series
    weights: pl.Series | None
    rows: pl.Series
    rows_left_out: int
    columns: tuple[ColumnNote, ...]
    notes: tuple[str, ...]


def fitting_data(
    grid: Grid,
    options: ReadOptions,
    target: str,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    weights: str | None = None,
    complete: bool = False,
) -> Dataset:
    """The target, the weights and the `features`: by default every other column that can inform a fit.

    If `complete`, rows that lack a feature's number or date are left out, like those without a target.
    """
    target = find_column(grid, target)
    roles = {target: "target"}
    if weights is not None and roles.setdefault(find_column(grid, weights), "weights") != "weights":
        raise ValueError(f"Column {weights!r} cannot be both the target and the weights.")
    numbers, categories, excluded, asked = (
        [find_column(grid, name) for name in _split(grid, names)]
        for names in (options.numbers, options.categories, exclude, features or ())
    )
    if clash := [name for name in asked if name in roles]:
        raise ValueError(f"Column {clash[0]!r} is the {roles[clash[0]]}, so it cannot also be a feature.")
    others = dict.fromkeys(grid.cells.columns if features is None else asked)
    headers = dict(zip(grid.cells.columns, grid.header, strict=True))
    used, described = dict[str, pl.Series](), []
    for name in [*roles, *(name for name in others if name not in roles and name not in excluded)]:
        kind = "number" if name in roles or name in numbers else "category" if name in categories else None
        if kind is None and features is None and _is_row_number(headers[name], grid.cells[name]):
            described.append(ColumnNote(name, "labels", 0, "left out: it identifies rows"))
            continue
        column = read_column(grid, name, options, kind, lenient=name in numbers)
        chosen = kind or features is not None
        reason = None if chosen else _reason_to_leave_out(headers[name], column)
        if complete and not (chosen or reason) and _mostly_missing(column, used[target]):
            reason = "it is missing in most rows"
        if reason is None:
            used[name] = column.values
        use = f"left out: {reason}" if reason else roles.get(name, "feature")
        described.append(ColumnNote(name, column.description(), column.values.null_count(), use))
    needed = [
        name for name, cells in used.items() if name in roles or (complete and cells.dtype != pl.String)
    ]
    frame, rows, notes = _rows_with(pl.DataFrame(used), grid.rows, needed)
    y, *weighting = (frame.drop_in_place(name) for name in roles)
    for cells in weighting:
        if (negative := cells < 0).any():
            raise ValueError(
                f"The weights in {cells.name!r} are negative in {rows_named(rows.filter(negative))}."
            )
    return Dataset(
        frame,
        y,
        next(iter(weighting), None),
        rows,
        len(grid.rows) - len(rows),
        tuple(described),
        (*grid.notes, *notes),
    )


def single_column(grid: Grid, options: ReadOptions, name: str | None, weights: str | None = None) -> Dataset:
    """One column of numbers, as the target of a dataset without features."""
    if name is None and grid.cells.width > 1:
        listing = some([repr(name) for name in grid.cells.columns], 20)
        raise ValueError(f"Choose a column with --column: {listing}.")
    return fitting_data(grid, options, name or grid.cells.columns[0], (), (), weights)


def matching_data(
    grid: Grid, options: ReadOptions, kinds: Mapping[str, str], levels: Mapping[str, Sequence[str]]
) -> pl.DataFrame:
    """Every row of the columns that a model was fitted on, under its names and read as its `kinds`."""
    lenient = [find_column(grid, name) for name in _split(grid, options.numbers)]
    columns = {}
    for wanted, kind in kinds.items():
        name = find_column(grid, wanted)
        values = read_column(grid, name, options, kind, name in lenient).values
        columns[wanted] = _spelt_as(values, levels[wanted]) if kind == "category" else values
    return pl.DataFrame(columns)


def _split(grid: Grid, lists: Sequence[str]) -> list[str]:
    """Names from comma-separated lists. A comma within a column's whole name separates nothing."""
    keys = set(map(name_key, grid.cells.columns)) if lists else set()
    parts = ([names] if name_key(names) in keys else names.split(",") for names in lists)
    return [name.strip() for names in parts for name in names if name.strip()]


def _is_row_number(header: str, cells: pl.Series) -> bool:
    labels = not header.strip() or _ROW_NUMBER.fullmatch(header.strip())
    return bool(labels) and not cells.dtype.is_nested() and cells.n_unique() == len(cells)


def _reason_to_leave_out(header: str, column: TypedColumn) -> str | None:
    values = column.values
    if column.kind == "other":
        return f"its type is {values.dtype}"
    if not header.strip():
        return "it has no name"
    if not values.count():
        return "it is empty"
    if column.kind != "category":
        return "it never varies" if values.head(50).n_unique() <= 2 and values.min() == values.max() else None
    distinct = values.drop_nulls().n_unique()
    if distinct == 1 and not values.has_nulls():
        return "it never varies"
    if distinct == values.count() or distinct > max(values.count() / 2, 10):
        return "its text is mostly unique, like an ID"
    return None


def _mostly_missing(column: TypedColumn, target: pl.Series) -> bool:
    if column.kind == "category" or not column.values.has_nulls():
        return False
    return 2 * (column.values.is_not_null() & target.is_not_null()).sum() < target.count()


def _rows_with(
    frame: pl.DataFrame, rows: pl.Series, names: list[str]
) -> tuple[pl.DataFrame, pl.Series, list[str]]:
    notes: list[str] = []
    for name in names:
        if not frame[name].count():
            where = " in the rows that have the other columns" * bool(notes)
            raise ValueError(f"Column {name!r} holds no numbers{where}.")
        if frame[name].has_nulls():
            known = frame[name].is_not_null()
            notes.append(f"Left out {rows_named(rows.filter(~known))}: {name!r} is missing there.")
            frame, rows = frame.filter(known), rows.filter(known)
    return frame, rows, notes


def _spelt_as(text: pl.Series, levels: Sequence[str]) -> pl.Series:
    """Take "GOOD" for the level "Good" and "2.0" for "2", unless that is open to doubt."""

    def key(level: str) -> str:
        return name_key(level).removesuffix(".0")

    known, by_key = set(levels), dict[str, list[str]]()
    for level in levels:
        by_key.setdefault(key(level), []).append(level)
    strangers = (cell for cell in text.drop_nulls().unique() if cell not in known)
    meant = {cell: by_key[key(cell)][0] for cell in strangers if len(by_key.get(key(cell), ())) == 1}
    return text.replace(meant) if meant else text
