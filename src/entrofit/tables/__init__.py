"""From a file as people save it to typed columns, and from predictions back to a file."""

from entrofit.tables.columns import YES_OR_NO
from entrofit.tables.grid import MAX_COLUMNS, Grid, ReadOptions, rows_named, some
from entrofit.tables.reading import read_grid
from entrofit.tables.selection import Dataset, fitting_data, matching_data, single_column
from entrofit.tables.writing import with_columns_added

__all__ = [
    "MAX_COLUMNS",
    "YES_OR_NO",
    "Dataset",
    "Grid",
    "ReadOptions",
    "fitting_data",
    "matching_data",
    "read_grid",
    "rows_named",
    "single_column",
    "some",
    "with_columns_added",
]
