"""Arrays, lists and data frames behind one face."""

import sys
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from entrofit.design.cells import Cells, read_cells


@dataclass(frozen=True)
class Source:
    """A two-dimensional array or a narwhals frame. `names` is None unless every column has a text name."""

    table: Any
    names: tuple[str, ...] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape

    @property
    def backend(self) -> str:
        """The frame library that results should come back in."""
        return "polars" if isinstance(self.table, np.ndarray) else self.table.implementation.value

    @property
    def row_labels(self) -> Any:
        """A pandas frame's index; None for anything else."""
        return None if isinstance(self.table, np.ndarray) else nw.maybe_get_index(self.table)

    def select(self, names: tuple[str, ...]) -> "Source":
        return self if names == self.names else Source(self.table[:, list(names)], names)

    def plain_matrix(self) -> NDArray[Any] | None:
        """The whole table at once if it holds only plain numbers; a float array is not copied."""
        table = self.table
        if not isinstance(table, np.ndarray):
            return table.to_numpy() if all(dtype == nw.Float64 for dtype in table.schema.values()) else None
        if table.dtype in (np.float64, np.float32):
            return table
        return table.astype(np.float64) if table.dtype.kind in "biuf" else None

    def cells(self, position: int, name: str) -> Cells:
        table = self.table
        is_array = isinstance(table, np.ndarray)
        return read_cells(table[:, position] if is_array else table.get_column(table.columns[position]), name)


def source_of(X: Any) -> Source:
    """Wrap X without copying it, and refuse what is not a table."""
    if isinstance(X, Source):
        return X
    if type(X) is not np.ndarray:
        frame = nw.from_native(X, pass_through=True)
        if isinstance(frame, nw.LazyFrame):
            raise ValueError("X is a lazy frame. Load it first, with its collect() or compute() method.")
        if isinstance(frame, nw.DataFrame):
            names = tuple(frame.columns)
            return Source(frame, names if all(isinstance(name, str) for name in names) else None)
        X = _as_array(X)
    if X.ndim != 2:
        raise ValueError(
            f"X must have rows and columns, but its shape is {X.shape}. Reshape your data: "
            "X.reshape(-1, 1) for a single feature, X.reshape(1, -1) for a single row."
        )
    return Source(X)


def _as_array(X: Any) -> NDArray[Any]:
    sparse = sys.modules.get("scipy.sparse")
    if sparse is not None and sparse.issparse(X):
        raise ValueError("X is sparse, and dense data is required. Convert it with X.toarray().")
    if isinstance(X, np.ma.MaskedArray):
        return np.ma.filled(X.astype(np.float64), np.nan)
    array = np.asarray(X)
    # Rows that mix text and numbers would turn None and NaN into words.
    return np.array(X, dtype=object) if array.dtype.kind == "U" and isinstance(X, list | tuple) else array
