"""All terms at once, by conjugate gradients on the true code length.

Backfitting crawls when features are correlated, so each term's smoother M serves as a preconditioner
instead. The prior's precision P is never formed: (W + P) M g = g gives P M g = g - W M g.
"""

from dataclasses import dataclass, replace

import numpy as np

from entrofit.additive.cells import Cells
from entrofit.additive.curves import Smoother
from entrofit.additive.losses import Loss
from entrofit.additive.surfaces import PairSmoother
from entrofit.runtime import Floats

MAX_STEPS = 40
TOLERANCE_NATS = 0.03


@dataclass(frozen=True)
class Term:
    """A term's values on its cells. `pull` is P times them, and `weights` is the W of its smoother.

    `doubt` is the variance that comes from not knowing where its jumps lie.
    """

    cells: Cells
    smoother: Smoother | PairSmoother
    weights: Floats
    values: Floats
    pull: Floats
    doubt: Floats | float = 0.0

    @property
    def degrees_of_freedom(self) -> float:
        return float(np.vdot(self.weights, self.smoother.variance))

    @property
    def nats(self) -> float:
        return self.smoother.cost + max(float(np.vdot(self.values, self.pull)), 0) / 2


@dataclass(frozen=True)
class Solution:
    terms: list[Term]
    fitted: Floats
    shift: float
    data_nats: float


def solve(terms: list[Term], fitted: Floats, loss: Loss) -> Solution:
    """Every step shortens the code. The vectors hold the level, then each term's cells."""
    ends = np.cumsum([1, *(term.values.size for term in terms)])
    parts = [(term, slice(start, end)) for term, start, end in zip(terms, ends, ends[1:], strict=False)]
    values = np.concatenate([[0.0], *(term.values.ravel() for term in terms)])
    pull = np.concatenate([[0.0], *(term.pull.ravel() for term in terms)])
    weights = np.concatenate([[loss.precision.sum()], *(term.weights.ravel() for term in terms)])
    direction, direction_pull, old_step = np.zeros((3, len(values)))
    data_nats, scores = loss.at(fitted)
    old_gain = np.inf
    for _ in range(MAX_STEPS):
        gradient = (
            np.concatenate([[scores.sum()], *(term.cells.sums(scores).ravel() for term in terms)]) - pull
        )
        steps = (term.smoother.apply(gradient[at].reshape(term.cells.shape)).ravel() for term, at in parts)
        step = np.concatenate([gradient[:1] / weights[0], *steps])
        gain = gradient @ step
        if not gain > 2 * TOLERANCE_NATS:
            break
        memory = max(0.0, (gain - gradient @ old_step) / old_gain)
        memory *= gain + memory * (gradient @ direction) > 0
        direction, old_step, old_gain = step + memory * direction, step, gain
        direction_pull = gradient - weights * step + memory * direction_pull
        change = np.full(len(fitted), direction[0])
        for term, at in parts:
            term.cells.add_to(change, direction[at].reshape(term.cells.shape))
        line = _Line(loss, fitted, change, direction @ pull, max(direction @ direction_pull, 0))
        length, data_nats, scores = line.search(data_nats, scores)
        if not length:
            break
        fitted, values, pull = (
            fitted + length * change,
            values + length * direction,
            pull + length * direction_pull,
        )
    solved = [
        replace(term, values=values[at].reshape(term.cells.shape), pull=pull[at].reshape(term.cells.shape))
        for term, at in parts
    ]
    return Solution(solved, fitted, float(values[0]), data_nats)


@dataclass(frozen=True)
class _Line:
    """The code length along a change of the fit. The model's part has this slope and curvature."""

    loss: Loss
    fitted: Floats
    change: Floats
    slope: float
    curvature: float

    def search(self, data_nats: float, scores: Floats) -> tuple[float, float, Floats]:
        """The step length, 0 if none helps, with the data's nats and scores there."""
        descent = scores @ self.change - self.slope
        length = float(descent / ((self.loss.precision * self.change) @ self.change + self.curvature))
        best, least = (0.0, data_nats, scores), data_nats
        for _ in range(6):
            nats, moved_scores = self.loss.at(self.fitted + length * self.change)
            total = nats + length * (self.slope + length * self.curvature / 2)
            left = (moved_scores @ self.change - self.slope - length * self.curvature) / descent
            if total < least:
                best, least = (length, nats, moved_scores), total
                if abs(left) < 0.25:
                    break
                length /= float(np.clip(1 - left, 0.25, 4))
            elif best[0]:
                break
            else:
                length /= 3
        return best
