"""What a family of densities hands back."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from entrofit.density.cells import Cells, Sides
from entrofit.runtime import Floats

LogDensity = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Candidate:
    """One fitted density and the two parts of its code. It may jump only at edges of the cells."""

    family: str
    detail: str
    model_bits: float
    data_bits: float
    log_density: LogDensity

    @property
    def bits(self) -> float:
        return self.model_bits + self.data_bits


def with_soft_ends(log_density: LogDensity, cells: Cells, sides: Sides = (True, True)) -> LogDensity:
    """Continue a density that stops at the sample's ends by exponential tails of half a row each.

    The true end lies an exponential distance of about one row further out. The tail that is nearest
    on average, in Hellinger distance, falls twice as fast as the chance of not having ended yet.
    """
    ends = cells.edges[[0, -1]]
    limits = np.where(sides, ends, [-np.inf, np.inf])

    def continued(x: Floats) -> Floats:
        inside = np.clip(x, *limits)
        logs = log_density(inside)
        rates = np.maximum(2 * cells.total * np.exp(logs), 1 / (np.abs(inside - cells.centre) + cells.spread))
        return logs - np.where(x == inside, 0, np.abs(x - inside) * rates)

    return continued
