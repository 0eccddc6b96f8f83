"""What a fit remembers about its input columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

Kind = Literal["number", "date", "category"]

MISSING_LEVEL = "(missing)"
MAX_LEVELS = 100_000


@dataclass(frozen=True)
class Column:
    """One input column.

    Attributes
    ----------
    name : str
        The frame's name for it, or "x0", "x1", ... for an array.
    kind : {"number", "date", "category"}
        Booleans are the numbers 0 and 1. Dates are days since 1970.
    levels : tuple of str
        A category's levels, most frequent first and ties by name. Code i stands for `levels[i]`.
    shares : tuple of float
        The weighted share of the training rows at each level.
    fill : float
        The weighted mean of a number or date, to stand in for a missing one. A long column with
        few gaps takes it from rows spread evenly over its length.
    """

    name: str
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    shares: tuple[float, ...] = ()
    fill: float = 0.0

    @cached_property
    def codes(self) -> dict[str, int]:
        """The code of each level."""
        return {level: code for code, level in enumerate(self.levels)}


@dataclass(frozen=True)
class Schema:
    """The input columns in order. If `named`, a frame's columns are matched to them by name."""

    columns: tuple[Column, ...]
    named: bool = False

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def has_categories(self) -> bool:
        return any(column.kind == "category" for column in self.columns)


def listed(items: Sequence[object], most: int = 5) -> str:
    """The first few items, quoted for a message."""
    shown = ", ".join(map(repr, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
