"""One column of any type, read as numbers, days or labelled codes."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from numbers import Number
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from entrofit.design.schema import MISSING_LEVEL, Kind, listed

_DAY = np.timedelta64(1, "D")
_EPOCH = np.datetime64("1970-01-01")


@dataclass(frozen=True)
class Cells:
    """Numbers, days since 1970, or indices into `labels`, where -1 also means the last label."""

    kind: Kind
    values: NDArray[Any]
    labels: tuple[str, ...] = ()

    @property
    def all_missing(self) -> bool:
        if self.kind == "category":
            return all(self.labels[code] == MISSING_LEVEL for code in np.unique(self.values))
        return bool(np.isnan(self.values).all())

    def as_category(self) -> "Cells":
        if self.kind == "category":
            return self
        distinct, codes = np.unique(self.values, return_inverse=True)
        return _coded(codes, distinct.tolist())


def read_cells(column: Any, name: str) -> Cells:
    """Read a narwhals series or a one-dimensional array."""
    if isinstance(column, nw.Series):
        dtype = column.dtype
        if dtype in (nw.String, nw.Categorical, nw.Enum):
            return _factorised(column)
        if dtype.is_nested() or dtype in (nw.Time, nw.Binary):
            raise ValueError(f"Column {name!r} has type {dtype}; use numbers, dates, booleans or text.")
        column = (column.cast(nw.Float64) if dtype in (nw.Boolean, nw.Decimal) else column).to_numpy()
    match column.dtype.kind:
        case "c":
            raise ValueError(f"Complex data not supported: {name!r} holds complex numbers.")
        case "M":
            return Cells("date", (column - _EPOCH) / _DAY)
        case "m":
            return Cells("number", column / _DAY)
        case "O":
            return _from_objects(column, name)
        case "U" | "S" | "T":
            return _from_text_array(column)
    return Cells("number", column)


def as_numbers(column: Any, name: str) -> NDArray[np.float64]:
    """A narwhals series or one-dimensional array as float64, with NaN for what is missing."""
    cells = read_cells(column, name)
    if cells.kind != "number":
        found = "dates" if cells.kind == "date" else f"categories, such as {cells.labels[0]!r}"
        raise ValueError(f"{name} must hold numbers, but it holds {found}.")
    return np.asarray(cells.values, np.float64)


def _is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _label(value: Any) -> str:
    if _is_missing(value):
        return MISSING_LEVEL
    # One gap turns an integer column into floats, and 2.0 must still be level "2".
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return str(value)


def _coded(codes: NDArray[Any], distinct: list[Any]) -> Cells:
    return Cells("category", codes, (*map(_label, distinct), MISSING_LEVEL))


def _factorised(series: nw.Series[Any]) -> Cells:
    if series.implementation.is_pandas_like():
        codes, distinct = series.to_native().factorize()
        return _coded(codes, distinct.tolist())
    text = series.cast(nw.String).fill_null(MISSING_LEVEL)
    distinct = text.unique().to_list()
    return _coded(
        text.replace_strict(distinct, range(len(distinct)), return_dtype=nw.Int32).to_numpy(), distinct
    )


def _from_text_array(column: NDArray[Any]) -> Cells:
    # NumPy makes text of every cell in a list of mixed rows, the numbers too.
    try:
        return Cells("number", column.astype(np.float64))
    except ValueError:
        distinct, codes = np.unique(column, return_inverse=True)
        return _coded(codes, distinct.tolist())


def _from_objects(column: NDArray[Any], name: str) -> Cells:
    cells = column.tolist()
    types = set(map(type, cells))
    if types <= {float, int, bool, type(None)}:
        return Cells("number", column.astype(np.float64))
    if any(issubclass(found, str) for found in types):
        return _from_strings(cells, name)
    missing = np.fromiter(map(_is_missing, cells), bool, len(cells))
    present = column[~missing]
    if len(present) and isinstance(present[0], date | np.datetime64):
        present = np.array([_in_utc(moment) for moment in present], "datetime64[us]")
    elif len(present) and isinstance(present[0], timedelta):
        present = present.astype("timedelta64[us]")
    else:
        present = present.astype(np.float64)
    known = read_cells(present, name)
    values = np.full(len(column), np.nan)
    values[~missing] = known.values
    return Cells(known.kind, values)


def _in_utc(moment: Any) -> Any:
    aware = isinstance(moment, datetime) and moment.tzinfo is not None
    return moment.astimezone(UTC).replace(tzinfo=None) if aware else moment


def _from_strings(cells: list[Any], name: str) -> Cells:
    codes = {value: code for code, value in enumerate(dict.fromkeys(cells))}
    words = [value for value in codes if isinstance(value, str)]
    if sum(isinstance(value, Number) and not _is_missing(value) for value in codes) > len(words):
        raise ValueError(
            f"Column {name!r} mixes numbers with text: {listed(words)}. Correct those cells, or make "
            "the column categorical."
        )
    return _coded(np.fromiter(map(codes.__getitem__, cells), np.intp, len(cells)), list(codes))
