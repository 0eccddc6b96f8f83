"""The training rows as blocks. A fit sees its data only through sums over them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from entrofit.runtime import Floats, Ints, map_in_threads

Result = TypeVar("Result")
Merge = Callable[[list[Result]], Any]

# Small enough that a block's temporaries stay in cache, large enough to hide Python's overhead.
BLOCK_CELLS = 1 << 18
LEAST_BLOCK_ROWS, MOST_BLOCK_ROWS = 2048, 1 << 15


class Block(NamedTuple):
    """X is float32 or float64 in any layout. `positions` are the rows' numbers in the whole table.

    `weights` are the `given_weights`, but zero for gross outliers once those are set aside.
    """

    X: NDArray[Any]
    y: Floats
    weights: Floats
    given_weights: Floats
    positions: Ints

    def take(self, which: NDArray[Any] | slice) -> "Block":
        return Block._make(column[which] for column in self)

    def residuals(self, coef: Floats, intercept: float) -> Floats:
        residuals = self.y - self.X @ coef
        residuals -= intercept
        return residuals


class Rows(Protocol):
    def gather(self, function: Callable[[Block], Result], merge: Merge[Result] = sum) -> Result:
        """One pass over the data: `function` of each block, merged in order. Merges may be merged again."""

    def transformed(self, function: Callable[[Block], Block]) -> "Rows":
        """The same rows with `function` applied to each block."""


@dataclass
class LocalRows:
    """A `pending` change is made during the next pass, so that each block is fetched from memory once."""

    blocks: list[Block]
    pending: Callable[[Block], Block] | None = None

    def gather(self, function: Callable[[Block], Result], merge: Merge[Result] = sum) -> Result:
        if (change := self.pending) is None:
            return merge(map_in_threads(function, self.blocks))
        done = map_in_threads(lambda block: (changed := change(block), function(changed)), self.blocks)
        self.blocks, self.pending = [block for block, _ in done], None
        return merge([result for _, result in done])

    def transformed(self, function: Callable[[Block], Block]) -> "LocalRows":
        if self.pending:
            self.gather(len)
        return LocalRows(self.blocks, function)


def split_into_blocks(X: NDArray[Any], y: Floats, weights: Floats | None, first_row: int = 0) -> list[Block]:
    """Views, with no copy of X."""
    weights = np.ones(len(y)) if weights is None else weights
    whole = Block(X, y, weights, weights, np.arange(first_row, first_row + len(y)))
    size = min(max(BLOCK_CELLS // max(X.shape[1], 1), LEAST_BLOCK_ROWS), MOST_BLOCK_ROWS)
    return [whole.take(slice(at, at + size)) for at in range(0, len(y), size)]


def joined(blocks: list[Block]) -> Block:
    return blocks[0] if len(blocks) == 1 else Block(*map(np.concatenate, zip(*blocks, strict=True)))
