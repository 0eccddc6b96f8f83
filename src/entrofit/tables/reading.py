"""Tell a file's format from its first bytes, and read it."""

import io
from collections.abc import Sequence

import polars as pl

from entrofit.tables.delimited import read_delimited
from entrofit.tables.grid import Grid, ReadOptions, refuse_too_wide
from entrofit.tables.names import distinct_names
from entrofit.tables.workbook import read_workbook


def read_grid(data: bytes, options: ReadOptions, wanted: Sequence[str] = (), as_typed: bool = False) -> Grid:
    """Read the bytes of a delimited text file, a workbook or a Parquet file.

    Parameters
    ----------
    data : bytes
    options : ReadOptions
    wanted : sequence of str
        Columns that the caller will ask for. They help to find the sheet and the header row.
    as_typed : bool
        Keep every cell of a text file as text, so that it can be written out unchanged.
    """
    if data.startswith(b"PAR1") and b"\0" in data[:4096]:
        return _read_parquet(data)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(data, options, wanted)
    return read_delimited(data, options, wanted, as_typed)


def _read_parquet(data: bytes) -> Grid:
    try:
        refuse_too_wide(len(pl.read_parquet_schema(io.BytesIO(data))))
        cells = pl.read_parquet(io.BytesIO(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise ValueError(f"The Parquet file is damaged ({error}).") from error
    if cells.is_empty():
        raise ValueError("The file has no data rows.")
    header = tuple(cells.columns)
    cells.columns = distinct_names(header)
    return Grid(cells, header, pl.int_range(1, len(cells) + 1, eager=True), ("Read as Parquet.",))
