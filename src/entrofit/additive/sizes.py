"""An additive model of the residuals' size, which the spread of the noise may follow."""

from dataclasses import dataclass, replace

import numpy as np

from entrofit.additive.axes import Axis
from entrofit.additive.backfit import Backfit
from entrofit.additive.losses import SquaredLoss
from entrofit.noise import Ranked
from entrofit.runtime import Floats, Ints

SMALLEST, LARGEST = 0.25, 30.0
MAX_LEVERAGE = 0.9


@dataclass(frozen=True)
class Sizes:
    """Single-feature terms for the log size of the residuals, fitted to some rows with this `precision`.

    `scores` has their sum at every row, as it would be without that row: else each would explain itself.
    """

    state: Backfit
    precision: Floats
    scores: Floats

    @classmethod
    def unknown(cls, rows: int) -> "Sizes":
        return cls(Backfit([], 0.0, 0), np.zeros(0), np.zeros(rows))

    @classmethod
    def of(cls, axes: list[Axis], rows: Ints, residuals: Floats, weights: Floats) -> "Sizes":
        sizes, mass = np.abs(residuals[rows]), weights[rows]
        typical = max(float(Ranked.of(sizes, mass).quantiles(0.6)), 1e-150)
        # The offset keeps a residual near zero, and the cap one far out, from counting for much.
        logs = np.log(np.minimum(sizes / typical, LARGEST) + SMALLEST)
        level = float(np.average(logs, weights=mass))
        state = Backfit([replace(axis, cells=axis.cells.of_rows(rows)) for axis in axes], level, len(rows))
        precision = mass / max(np.average((logs - level) ** 2, weights=mass), 0.3)
        state.improve(SquaredLoss(logs, precision), max_pairs=0)
        scores = np.zeros(len(residuals))
        for (index,), term in state.terms.items():
            axes[index].cells.add_to(scores, term.values - np.average(term.values, weights=term.weights))
        leverage = np.clip(precision * (state.variance(precision) - 1 / precision.sum()), 0, MAX_LEVERAGE)
        scores[rows] -= leverage / (1 - leverage) * (logs - state.fitted)
        return cls(state, precision, scores)
