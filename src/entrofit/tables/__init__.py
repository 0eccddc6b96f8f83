"""From a file as people save it to typed columns, and from predictions back to a file."""

from entrofit.tables.grid import MAX_COLUMNS, Grid, ReadOptions
from entrofit.tables.reading import read_grid
from entrofit.tables.selection import Dataset, fitting_data, matching_data, single_column
from entrofit.tables.writing import with_columns_added

__all__ = [
    "MAX_COLUMNS",
    "Dataset",
    "Grid",
    "ReadOptions",
    "fitting_data",
    "matching_data",
    "read_grid",
    "single_column",
    "with_columns_added",
]
