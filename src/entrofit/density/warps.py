"""Changes of variable under which heavy tails, skew and poles look tame."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from entrofit.density.cells import Cells
from entrofit.runtime import Floats


@dataclass(frozen=True)
class Warp:
    """An increasing map of the sample's range, and the log of its slope."""

    name: str
    apply: Callable[[Floats], Floats]
    log_slope: Callable[[Floats], Floats]


def plain(cells: Cells) -> Warp:
    centre, spread = cells.centre, cells.spread
    return Warp("x", lambda x: (x - centre) / spread, lambda x: np.full(len(x), -np.log(spread)))


def tail_taming(cells: Cells, spreads: float) -> Warp:
    """Linear within about `spreads` of the centre and logarithmic beyond."""
    centre, reach = cells.centre, cells.spread * spreads
    return Warp(
        "asinh x", lambda x: np.arcsinh((x - centre) / reach), lambda x: -np.log(np.hypot(x - centre, reach))
    )


def logarithmic(cells: Cells, below: float | None, above: float | None) -> Warp:
    """The log of the distance from an origin so far below or above the sample; with both, the logit."""
    origins = [
        (end, gap, sign)
        for end, gap, sign in ((cells.edges[0], below, 1), (cells.edges[-1], above, -1))
        if gap
    ]

    def apply(x: Floats) -> Floats:
        return np.sum(
            [sign * np.log((sign * (x - end) + gap) / cells.spread) for end, gap, sign in origins], axis=0
        )

    def log_slope(x: Floats) -> Floats:
        return np.log(np.sum([1 / (sign * (x - end) + gap) for end, gap, sign in origins], axis=0))

    return Warp("logit x" if len(origins) == 2 else "log x", apply, log_slope)
