"""Curvature that the clean rows show. A far row that carries it on is a misfit of the line, not an error."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entrofit.linear.ranges import Ranges
from entrofit.linear.rows import Block
from entrofit.noise import effective_rows
from entrofit.runtime import Bools, Floats

LEAST_Z_SCORE = 5.0
# A bend is believed for this many ranges of the clean rows beyond them, and to this many times its size.
REACH_IN_RANGES = 4.0
ALLOWANCE = 2.0


@dataclass(frozen=True)
class Bend:
    """The residuals' trend along one column: straight between the knots and flat beyond them."""

    column: int
    knots: Floats
    values: Floats


def find_bends(block: Block, residuals: Floats, clean: Bools) -> tuple[Bend, ...]:
    """One hinge at the mean of each column in which some other rows lie beyond all the clean ones."""
    if clean.all():
        return ()
    X, weights = block.X.compress(clean, axis=0), block.weights[clean]
    (low, high, *_), whole = Ranges.of(X), Ranges.of(block.X)
    columns = np.flatnonzero((whole.low < low) | (whole.high > high))
    if not len(columns):
        return ()
    shares, errors = weights / weights.sum(), residuals[clean]
    means = shares @ X[:, columns]
    along = X[:, columns] - means
    sizes = np.abs(along)
    # Residuals of least squares are orthogonal to the column, so only the rest of the hinge can explain them.
    level, tilt = shares @ sizes, shares @ (sizes * along) / (shares @ along**2 + 1e-300)
    hinges = sizes - level - tilt * along
    scatter = shares @ hinges**2 + 1e-9 * level**2 + 1e-300
    slopes = (shares * errors) @ hinges / scatter
    clear = slopes**2 * scatter * effective_rows(weights) > LEAST_Z_SCORE**2 * (shares @ errors**2)
    bends = []
    for k in np.flatnonzero(clear):
        j = int(columns[k])
        reach = REACH_IN_RANGES * (high[j] - low[j])
        offsets = np.array([low[j] - reach - means[k], 0, high[j] + reach - means[k]])
        bends.append(
            Bend(j, offsets + means[k], slopes[k] * (np.abs(offsets) - level[k] - tilt[k] * offsets))
        )
    return tuple(bends)


def unexplained(bends: tuple[Bend, ...], X: NDArray[Any], residuals: Floats) -> Floats:
    """The residuals, moved towards zero by as much as the bends can account for."""
    if not bends:
        return residuals
    trend = ALLOWANCE * sum(np.interp(X[:, bend.column], bend.knots, bend.values) for bend in bends)
    return residuals - np.clip(residuals, np.minimum(trend, 0), np.maximum(trend, 0))
