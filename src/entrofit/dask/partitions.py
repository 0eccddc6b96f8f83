"""Dask partitions as a source of row blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import dask
import dask.array
import numpy as np

from entrofit import design
from entrofit.estimators.inputs import target_values, weight_values
from entrofit.linear import Block, split_into_blocks
from entrofit.linear.rows import Merge, Result

Transform = Callable[[Block], Block]


class Partition(NamedTuple):
    """Delayed pieces of X, y and the weights, which may be None."""

    X: Any
    y: Any
    weights: Any


@dataclass(frozen=True)
class PartitionedRows:
    """Each pass reads every partition anew, so nothing has to stay in the workers' memory."""

    partitions: Sequence[Partition]
    first_rows: Sequence[int]
    count: int
    schema: design.Schema
    target: str
    backend: str
    transforms: tuple[Transform, ...] = ()

    def gather(self, function: Callable[[Block], Result], merge: Merge[Result] = sum) -> Result:
        task = _delayed(partial(_sum_partition, self.schema, self.transforms, function, merge))
        parts = (task(*part, first) for part, first in zip(self.partitions, self.first_rows, strict=True))
        return merge(list(dask.compute(*parts)))

    def transformed(self, function: Transform) -> "PartitionedRows":
        return replace(self, transforms=(*self.transforms, function))


class _Description(NamedTuple):
    rows: int
    weight: float
    schema: design.Schema
    target: str
    backend: str


def partitioned_rows(X: Any, y: Any, sample_weight: Any) -> PartitionedRows:
    """One pass that checks the partitions, counts their rows and learns the categories' levels."""
    partitions = _aligned(X, y, sample_weight)
    describe = _delayed(_describe)
    described = dask.compute(*(describe(*part, number) for number, part in enumerate(partitions)))
    first_rows = np.cumsum([0, *(found.rows for found in described)]).tolist()
    used = [number for number, found in enumerate(described) if found.weight]
    if not used:
        raise ValueError("X has no rows, or every sample weight is zero.")
    schema = design.merged([described[n].schema for n in used], [described[n].weight for n in used])
    return PartitionedRows(
        [partitions[number] for number in used],
        [first_rows[number] for number in used],
        first_rows[-1],
        schema,
        described[used[0]].target,
        described[used[0]].backend,
    )


def _delayed(function: Callable[..., Any]) -> Any:
    return dask.delayed(function, pure=False, traverse=False)


def _aligned(X: Any, y: Any, sample_weight: Any) -> list[Partition]:
    given = {"X": X, "y": y} | ({} if sample_weight is None else {"sample_weight": sample_weight})
    pieces: list[list[Any]] = []
    for name, data in given.items():
        if not hasattr(data, "to_delayed"):
            kind = type(data).__name__
            raise TypeError(f"{name} must be a Dask array or frame, not {kind}. In memory, use MEERegressor.")
        if data.ndim != (2 if name == "X" else 1):
            raise ValueError(f"X needs 2 dimensions and y and weights 1, but {name} has {data.ndim}.")
        if isinstance(data, dask.array.Array):
            data = data.rechunk({1: -1}) if name == "X" else _chunked_like(X, data, name)
            pieces.append(list(data.to_delayed().ravel()))
        else:
            # Full optimising joins Parquet files by how many columns are read, so X and y would part ways.
            pieces.append(data.simplify().to_delayed(optimize_graph=False))
        if len(pieces[-1]) != len(pieces[0]):
            raise ValueError(f"X has {len(pieces[0])} partitions, but {name} has {len(pieces[-1])}.")
    if sample_weight is None:
        pieces.append([None] * len(pieces[0]))
    return [Partition(*parts) for parts in zip(*pieces, strict=True)]


def _chunked_like(X: Any, column: Any, name: str) -> Any:
    if not isinstance(X, dask.array.Array) or np.isnan(X.shape[0] + column.shape[0]):
        return column
    if len(X) != len(column):
        raise ValueError(f"X has {len(X):,} rows, but {name} has {len(column):,}.")
    return column.rechunk((X.chunks[0],))


def _describe(X: Any, y: Any, sample_weight: Any, number: int) -> _Description:
    source = design.source_of(X)
    rows = source.shape[0]
    try:
        _, target = target_values(y, rows, source.row_labels)
        if not rows or (sample_weight is not None and not np.any(sample_weight)):
            return _Description(rows, 0.0, design.Schema(()), target, source.backend)
        weights = weight_values(sample_weight, rows, source.row_labels)
        schema, _ = design.learn(source, weights)
    except ValueError as error:
        raise ValueError(f"In partition {number}: {error}") from None
    return _Description(rows, rows if weights is None else weights.sum(), schema, target, source.backend)


def _sum_partition(
    schema: design.Schema,
    transforms: tuple[Transform, ...],
    function: Callable[[Block], Result],
    merge: Merge[Result],
    X: Any,
    y: Any,
    sample_weight: Any,
    first_row: int,
) -> Result:
    matrix = design.expand(schema, design.encode(schema, X))
    target, weights = target_values(y, len(matrix))[0], weight_values(sample_weight, len(matrix))
    results = []
    for block in split_into_blocks(matrix, target, weights, first_row):
        for transform in transforms:
            block = transform(block)
        results.append(function(block))
    return merge(results)
