"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl
from charset_normalizer import from_bytes

from entrofit.tables.grid import Grid, ReadOptions, rows_named
from entrofit.tables.layout import HEAD_ROWS, Layout, find_layout, trimmed_grid
from entrofit.tables.names import name_key
from entrofit.tables.numbers import NO_TEXT, decimal_mark

_HEAD_BYTES = 1 << 20
_BATCH_ROWS = 50_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ONE_COLUMN = "\x1f"
# In order of precedence: commas and spaces also turn up inside the cells of other files.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)

csv.field_size_limit(1 << 24)


@dataclass(frozen=True)
class _Head:
    """The first rows under one separator, and the line that each starts on."""

    separator: str
    rows: list[list[str]]
    lines: list[int]
    layout: Layout

    @property
    def body(self) -> list[list[str]]:
        return [row for row in self.rows[self.layout.start :] if "".join(row).strip()]

    @property
    def width(self) -> int:
        return Counter(map(len, self.body)).most_common(1)[0][0] if self.body else 0

    @property
    def header(self) -> list[str]:
        if self.layout.header is None:
            return [""] * self.width
        names = self.rows[self.layout.header]
        labels = [row[0] for row in self.body]
        # R writes row names with no header cell above them.
        counted = labels == [str(number + 1) for number in range(len(labels))]
        named = 0 not in self.layout.numeric and len(set(labels)) == len(labels)
        one_short = {len(row) for row in self.body} == {len(names) + 1} and any(row[-1] for row in self.body)
        return (
            ["", *names] if one_short and (counted or named) and min(len(labels), len(names)) > 1 else names
        )

    def merit(self) -> tuple[bool, float]:
        """Whether it finds the wanted columns, and the share of rows as wide as the header."""
        widths = (len(self.header), len(self.header) + 1)
        return self.layout.has_wanted, sum(len(row) in widths for row in self.body) / max(len(self.body), 1)


def read_delimited(data: bytes, options: ReadOptions, wanted: Sequence[str], as_typed: bool) -> Grid:
    data, encoding = _as_utf8(data, options.encoding)
    if re.search(rb"\r[^\r\n]", data[:_HEAD_BYTES]):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    head = _best_head(data, options, wanted)
    header, separator, body = head.header, head.separator, head.body
    columns = [[row[at] for row in body if at < len(row)] for at in range(max(len(header), head.width))]
    decimal = options.decimal or decimal_mark(columns) or ("." if separator == "," else None)
    between = _SEPARATORS.get(separator, repr(separator))
    what = (
        f"one column of {encoding} text"
        if separator == _ONE_COLUMN
        else f"{encoding} text split at {between}"
    )
    notes = list(head.layout.sentences(what))

    texts = set(map(name_key, options.categories))
    stays_text = {at for at, name in enumerate(header) if name_key(name) in texts}
    plain = set() if as_typed or decimal != "." else _plain_columns(columns) - stays_text
    cells = _regular_cells(data, head, columns, plain)
    if cells is None:
        cells, short = _irregular_cells(data, head)
        if len(short):
            notes.append(
                f"Fewer cells than the header has in {rows_named(short)}: the last ones count as missing."
            )
    grid = trimmed_grid(cells, header, head.layout, notes, decimal)
    return replace(grid, separator=separator if separator in "\t;|," else ";" if decimal == "," else ",")


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    if encoding is None and data.isascii():
        return data, "UTF-8"
    if encoding is None:
        # A table is not prose: by default the library takes a column of "€" for the wrong encoding.
        matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
        if not matches:
            raise ValueError(
                "This is not a workbook, a Parquet file, or text in UTF-8, UTF-16 or Windows-1252. "
                "Unpack it if it is compressed, or name its encoding with --encoding."
            )
        encoding = min((match.encoding for match in matches), key=_ENCODINGS.index)
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode(), encoding.upper().replace("_", "-")
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"The file cannot be read as {encoding}: {error}.") from error


def _records(data: bytes, separator: str, strict: bool = False) -> "csv._reader":  # type: ignore[name-defined]
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace", newline="")
    return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)


def _best_head(data: bytes, options: ReadOptions, wanted: Sequence[str]) -> _Head:
    start = data[:_HEAD_BYTES]

    def head_with(separator: str) -> _Head:
        records, rows, lines = _records(start, separator), [], [0]
        for row in islice(records, HEAD_ROWS):
            rows.append(row)
            lines.append(records.line_num)
        if len(data) > _HEAD_BYTES and 1 < len(rows) < HEAD_ROWS:
            rows.pop()
        return _Head(separator, rows, lines, find_layout(rows, wanted, options.header))

    if options.separator:
        return head_with(options.separator)
    heads = [head_with(mark) for mark in "\t;|," if mark.encode() in start]
    heads = [head for head in heads if len(head.header) > 1]
    if not heads and b" " in start:
        spaced = head_with(" ")
        heads = (
            [spaced] if len(spaced.header) > 1 and spaced.layout.numeric and spaced.merit()[1] > 0.9 else []
        )
    best = max(heads, key=_Head.merit, default=None)
    if best and best.layout.has_wanted:
        return best
    whole = head_with(_ONE_COLUMN)
    return best if best and not whole.layout.has_wanted and (best.width > 1 or not best.body) else whole


def _plain_columns(columns: list[list[str]]) -> set[int]:
    return {
        at
        for at, cells in enumerate(columns)
        if any(cells) and all(_PLAIN_NUMBER.fullmatch(cell) or cell.lower() in NO_TEXT for cell in cells)
    }


def _regular_cells(
    data: bytes, head: _Head, columns: list[list[str]], plain: set[int]
) -> pl.DataFrame | None:
    """Polars' reading, with the `plain` columns as numbers. None if the file strays from strict CSV."""
    separator = head.separator.encode()
    if separator == b" " or len(separator) > 1 or separator + b' "' in data[:_HEAD_BYTES]:
        return None
    gaps = {cell for at in plain for cell in columns[at] if cell and cell.lower() in NO_TEXT}
    try:
        cells = pl.read_csv(
            data,
            has_header=False,
            separator=head.separator,
            skip_lines=head.lines[head.layout.start],
            schema={str(at): pl.Float64 if at in plain else pl.String for at in range(len(columns))},
            null_values=list(gaps) or None,
        )
    except pl.exceptions.PolarsError:
        return _regular_cells(data, head, columns, set()) if plain else None
    width = len(head.header)
    if any(overflow.count() for overflow in cells[:, width:]):
        return None
    # Polars pads a short row in silence, and such a row may have lost a cell from its middle.
    if cells[:, -1].has_nulls():
        filled = cells.select(pl.any_horizontal(pl.all().is_not_null()).sum()).item()
        above = sum(max(len(row) - 1, 0) for row in head.rows[: head.layout.start])
        if data.count(separator) < above + filled * (cells.width - 1):
            return None
    return cells[:, :width]


def _irregular_cells(data: bytes, head: _Head) -> tuple[pl.DataFrame, pl.Series]:
    """The standard library's reading, which allows stray quotes and ragged rows, and the short rows."""
    width, short = len(head.header), []
    named = max((at + 1 for at, name in enumerate(head.header) if name.strip()), default=width)

    def even_rows() -> Iterator[list[str]]:
        number = 0
        try:
            for number, row in enumerate(_records(data, head.separator, strict=True), 1):
                if number <= head.layout.start:
                    continue
                if len(row) > width and "".join(row[named:]).strip():
                    raise ValueError(
                        f"Row {number} has {len(row)} cells, but the header has {width}. Put quotes around "
                        f"any cell that holds {head.separator!r}, or set --separator or --header."
                    )
                if 1 < len(row) < named and "".join(row).strip():
                    short.append(number)
                yield row[:width] + [""] * (width - len(row))
        except csv.Error as error:
            raise ValueError(
                f"Row {number + 1} has a quote that is not closed properly ({error})."
            ) from error

    rows, schema = even_rows(), {str(at): pl.String for at in range(width)}
    batches = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, _BATCH_ROWS)):
        batches.append(pl.DataFrame(batch, schema, orient="row"))
    return pl.concat(batches).select(pl.all().replace("", None)), pl.Series(short, dtype=pl.Int64)
