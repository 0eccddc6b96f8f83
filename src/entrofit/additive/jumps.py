"""The place of each jump, judged by the noise's own density.

The search over terms sees only scores. A row on the wrong side of a high jump looks like an outlier, whose
score is small, so that search cannot move the jump past it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from entrofit.additive.axes import Axis
from entrofit.additive.solve import Term
from entrofit.noise import Ranked
from entrofit.runtime import Floats, Ints

REACH_NODES = 60
# Beyond the residuals the log density is this far below its least value among them.
TAIL_NATS = 1.0
# A wide gap is a likelier place for a jump, but the gap before a no-data code must not outvote the rows.
WIDE_GAP_NATS = 10.0
# A cell is split once its rows could place the jump within it, at this squared z-score.
SPLIT_Z_SQUARED = 12.0
SPLIT_CELLS, SPLIT_VALUES = 3, 12


@dataclass(frozen=True)
class Misfit:
    """Each row's residual, its spread and weight, and a rough log density of residual / spread."""

    residuals: Floats
    spread: Floats
    weights: Floats
    knots: Floats
    heights: Floats

    @classmethod
    def of(cls, residuals: Floats, spread: Floats, weights: Floats, sample: Ints, floor: float) -> "Misfit":
        """The density comes from spacings of sqrt(n) rows, and of fewer towards the ends."""
        rows = len(sample)
        ranks = np.cumsum(np.minimum(3 * 2.0 ** np.arange(rows).clip(max=20), max(np.sqrt(rows), 6)))
        lower = np.append(0, ranks[ranks < rows / 2 - 3]) / rows
        levels = np.concatenate([lower, 1 - lower[::-1]])
        edges = Ranked.of(residuals[sample] / spread[sample], weights[sample]).quantiles(levels)
        edges = edges + floor * (levels - 0.5)
        heights = np.log(np.diff(levels) / np.maximum(np.diff(edges), floor / rows))
        knots = np.concatenate([edges[:1], (edges[1:] + edges[:-1]) / 2, edges[-1:]])
        heights = np.pad(heights, 1, constant_values=heights.min() - TAIL_NATS)
        return cls(residuals, spread, weights, knots, heights)

    def after_jump(self, term: Term, node: int, first: int, last: int) -> tuple[Ints, Floats]:
        """The rows from node `first` to `last`, and the nats each gains by lying after the jump at `node`."""
        positions, height = term.cells.positions[0], term.values[node] - term.values[node - 1]
        rows = np.flatnonzero((positions >= first) & (positions <= last))
        before = self.residuals[rows] + height * np.clip(positions[rows] - (node - 1), 0, 1)
        on_after, on_before = (
            np.interp(residuals / self.spread[rows], self.knots, self.heights)
            for residuals in (before - height, before)
        )
        return rows, self.weights[rows] * (on_after - on_before)


def placed(term: Term, axis: Axis, misfit: Misfit, average: bool) -> Term:
    """The term with each jump at its best place or, with `average`, spread over the likely ones."""
    jumps, values, doubt = term.smoother.jumps, term.values.copy(), np.zeros(len(term.values))
    moved = []
    for before, node, after in zip((-jumps[0], *jumps), jumps, (*jumps[1:], None), strict=False):
        first = max(node - REACH_NODES, min((before + node + 1) // 2, node - 1))
        last = min(
            node + REACH_NODES, len(axis.nodes) - 1 if after is None else max((node + after) // 2 - 1, node)
        )
        rows, gains = misfit.after_jump(term, node, first, last)
        window = slice(first, last + 1)
        # Entry k is for a jump between nodes first + k and first + k + 1.
        widths = np.log(np.diff(axis.nodes[window]))
        nats = np.minimum(widths, np.quantile(widths, 0.25, method="lower") + WIDE_GAP_NATS)
        nats -= np.cumsum(term.cells.of_rows(rows).sums(gains)[first:last])
        chances = softmax(nats) if average else np.arange(len(nats)) == nats.argmax()
        passed, height = np.append(0, np.cumsum(chances)), term.values[node] - term.values[node - 1]
        values[window] += height * (passed - (np.arange(first, last + 1) >= node))
        doubt[window] += height**2 * np.maximum(passed * (1 - passed), 0)
        moved.append(first + 1 + int(nats.argmax()))
    return replace(term, smoother=replace(term.smoother, jumps=tuple(moved)), values=values, doubt=doubt)


def values_at_jumps(term: Term, column: Floats, misfit: Misfit) -> list[float]:
    """Values of the feature around each jump that lies inside a cell, to be made nodes."""
    found, last = [], len(term.values) - 2
    for node in term.smoother.jumps:
        if (term.values[node] - term.values[node - 1]) ** 2 * term.weights[node] < SPLIT_Z_SQUARED:
            continue
        rows, gains = misfit.after_jump(term, node, node - 1 - SPLIT_CELLS, min(node + SPLIT_CELLS, last))
        distinct, which = np.unique(column[rows], return_inverse=True)
        best = int(np.argmin(np.cumsum(np.bincount(which, gains))))
        found += distinct[max(best - SPLIT_VALUES, 0) : best + SPLIT_VALUES].tolist()
    return found
