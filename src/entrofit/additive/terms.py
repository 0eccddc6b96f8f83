"""Fitted terms as tables of values, which is all that prediction needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entrofit.additive.cells import Cells, locate
from entrofit.runtime import Floats, map_blocks


@dataclass(frozen=True)
class FittedTerm:
    """One term of an additive model.

    Attributes
    ----------
    name : str
        The feature's name, or "a:b" for a pair.
    kind : str
        "linear", "smooth", "jumps", "kinks", a mix such as "smooth with jumps", "each value", "levels",
        "missing" or "pair".
    bits_saved : float
        How much longer the description would be without this term, the others held fixed and the
        noise learnt anew.
    bits : float
        The term's own length, its name included.
    degrees_of_freedom : float
    columns : tuple of int
        The positions of its one or two features in X.
    grids : tuple of arrays
        Values of each feature, or codes of its levels where `categorical`.
    effect, stderr : arrays
        With one axis per feature. The extra last entry of an axis is for missing values and other levels.
    """

    name: str
    kind: str
    bits_saved: float
    bits: float
    degrees_of_freedom: float
    columns: tuple[int, ...] = field(repr=False)
    categorical: tuple[bool, ...] = field(repr=False)
    grids: tuple[Floats, ...] = field(repr=False)
    effect: Floats = field(repr=False)
    stderr: Floats = field(repr=False)

    def cells(self, values: NDArray[Any]) -> Cells:
        """Where the rows of the encoded table lie on the grids."""
        positions = []
        for column, categorical, grid in zip(self.columns, self.categorical, self.grids, strict=True):
            at = locate(grid, values[:, column])
            if categorical:
                at[grid[np.minimum(at.astype(np.int64), len(grid) - 1)] != values[:, column]] = len(grid)
            positions.append(at)
        return Cells(tuple(positions), self.effect.shape)


def total_effect(terms: Sequence[FittedTerm], values: NDArray[Any], variance: bool = False) -> Floats:
    """The sum of the terms' effects at each row, or of their variances."""
    out = np.zeros(len(values))

    def fill(rows: slice) -> None:
        for term in terms:
            term.cells(values[rows]).add_to(out[rows], term.stderr**2 if variance else term.effect)

    map_blocks(fill, len(values), 1 << 14)
    return out
