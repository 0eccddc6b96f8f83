"""Numbers as people write them: decimal commas, thousands separators, signs and units."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

# Lower case. "None" or "-" can be a level of a category, so text has the shorter list.
NO_TEXT = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "<na>", "\\n", "nat"])
NO_VALUE = NO_TEXT | {
    *("none", "nil", "missing", "unknown", "n.a.", "n.a", "n/d", "-nan", "?", ".", "..", "...", "-", "--"),
    *("\u2013", "\u2014", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv"),
}

_EXPONENT = r"(?:[eE][-+]?\d+)?$"
_WITH_MARK = {
    ".": r"^[-+]?(?:[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:[ ']\d{3})+)(?:\.\d*)?|\d+\.?\d*|\.\d+)"
    + _EXPONENT,
    ",": r"^[-+]?(?:[1-9]\d{0,2}(?:[. ']\d{3})+(?:,\d*)?|\d+,?\d*|,\d+)" + _EXPONENT,
}
_CURRENCY = r"(?:[A-Z]{1,2})?\p{Sc}|\b(?:USD|EUR|GBP|CHF)\b"
_UNIT = r"\d ?([\p{L}%°][\p{L}%°/.]*[23]?)$"


@dataclass(frozen=True)
class Numbers:
    """Null where a cell is not a number. `style` says how they were written, if not plainly."""

    values: pl.Series
    style: tuple[str, ...] = ()


def decimal_mark(columns: Iterable[Sequence[str]]) -> str | None:
    """The mark that most of these columns can only be read with, or None."""
    patterns = {mark: re.compile(pattern) for mark, pattern in _WITH_MARK.items()}
    votes = Counter[str]()
    for cells in columns:
        for cell in cells:
            figures = cell.strip(" \u00a0()%$€£\u2212").replace("\u00a0", " ")
            marks = [mark for mark, pattern in patterns.items() if pattern.match(figures)]
            if len(marks) == 1:
                votes[marks[0]] += 1
                break
    return None if votes["."] == votes[","] else max(votes, key=votes.__getitem__)


def read_numbers(text: pl.Series, stated: str | None, usual: str | None, separator: str) -> Numbers:
    """Read stripped text by the `stated` decimal mark, else the column's own, else the file's `usual` one."""
    if (stated or usual) == ".":
        values = text.cast(pl.Float64, strict=False)
        if values.null_count() == text.null_count():
            return Numbers(values)
    figures, unit = _without_unit(text.str.normalize("NFKC"))
    figures = _with_leading_sign(figures)
    fits = {mark: figures.str.contains(pattern) for mark, pattern in _WITH_MARK.items()}
    mark = stated or _column_mark(fits) or usual or _sole_mark(figures, fits, separator)
    plain = figures.str.replace_all(r"[, ']" if mark == "." else r"[. ']", "")
    values = plain.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).set(~fits[mark], None)
    style = {
        "decimal comma": mark == "," and plain.str.contains(",", literal=True).any(),
        "thousands separators": (plain != figures).any(),
        "percentages as fractions" if unit == "%" else f"in {unit}": bool(unit),
    }
    return Numbers(values / 100 if unit == "%" else values, tuple(key for key, seen in style.items() if seen))


def _without_unit(text: pl.Series) -> tuple[pl.Series, str]:
    """Remove a currency if there is only one, or a unit if every figure has it: 5k among 900s is no 5."""
    currencies = text.str.extract(_CURRENCY, 0).drop_nulls().unique()
    if len(currencies) == 1:
        return text.str.replace(f" ?(?:{_CURRENCY}) ?", ""), currencies[0]
    units = text.filter(text.str.contains(r"^\W*\d")).str.extract(_UNIT).unique()
    if len(units) == 1 and units[0]:
        return text.str.strip_suffix(units[0]).str.strip_chars(), units[0]
    return text, ""


def _with_leading_sign(text: pl.Series) -> pl.Series:
    text = text.str.replace_many(["\u2212", "\u2013", "\u2019"], ["-", "-", "'"])
    return text.str.replace(r"^\( ?(.*?) ?\)$|^(.*\d)-$", "-${1}${2}")


def _column_mark(fits: dict[str, pl.Series]) -> str | None:
    points, commas = fits["."].sum(), fits[","].sum()
    return None if points == commas else "." if points > commas else ","


def _sole_mark(figures: pl.Series, fits: dict[str, pl.Series], separator: str) -> str:
    """Nothing shows the mark. That matters only for 1,234, and for 1.234 in a file with semicolons."""
    open_cells = figures.filter(fits["."] & figures.str.contains("[.,]" if separator == ";" else ","))
    if len(open_cells) and 2 * fits["."].sum() > figures.count():
        raise ValueError(
            f"In column {figures.name!r}, {open_cells[0]!r} may have a decimal mark or a thousands "
            "separator. Say which mark is the decimal one: --decimal . or --decimal ,"
        )
    return "."
