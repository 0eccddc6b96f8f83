"""What the spread of the noise may follow: the fitted value, and an additive model of the residuals' size."""

from dataclasses import replace

import numpy as np

from entrofit.additive.axes import Axis
from entrofit.additive.backfit import Backfit
from entrofit.additive.losses import SquaredLoss
from entrofit.noise import Ranked
from entrofit.runtime import Floats, Ints

SMALLEST, LARGEST = 0.25, 30.0


def fit_sizes(axes: list[Axis], rows: Ints, residuals: Floats, weights: Floats) -> tuple[Backfit, Floats]:
    """Single-feature terms for the log size of these rows' residuals, and the rows' precisions in that fit."""
    sizes = np.abs(residuals)
    typical = max(float(Ranked.of(sizes, weights).quantiles(0.6)), 1e-150)
    # The offset keeps a residual near zero, and the cap one far out, from counting for much.
    logs = np.log(np.minimum(sizes / typical, LARGEST) + SMALLEST)
    level = float(np.average(logs, weights=weights))
    state = Backfit([replace(axis, cells=axis.cells.of_rows(rows)) for axis in axes], level, len(rows))
    precision = weights / max(np.average((logs - level) ** 2, weights=weights), 0.3)
    state.improve(SquaredLoss(logs, precision), max_pairs=0)
    return state, precision


def sizes_at_rows(sizes: Backfit, axes: list[Axis], rows: int) -> Floats:
    out = np.full(rows, sizes.level)
    for (index,), term in sizes.terms.items():
        axes[index].cells.add_to(out, term.values)
    return out
