"""Any density as a table of exponential pieces, which integrates and inverts in closed form."""

from dataclasses import dataclass

import numpy as np

from entrofit.density.candidate import LogDensity
from entrofit.runtime import Floats, Ints

_ROUNDS = 8
_MOST_PIECES = 20_000


@dataclass(frozen=True)
class DensityTable:
    """A log-density that is linear between nodes, from `starts` to `ends`.

    Beyond the nodes, where the mass is too small to count, it falls as the inverse square of the distance.
    """

    nodes: Floats
    starts: Floats
    ends: Floats

    def log_pdf(self, x: Floats) -> Floats:
        piece, share = self._locate(x)
        logs = self.starts[piece] + share * (self.ends - self.starts)[piece]
        beyond = np.abs(x - np.clip(x, self.nodes[0], self.nodes[-1]))
        if beyond.any():
            span = self.nodes[-1] - self.nodes[0]
            logs -= 2 * (np.log(beyond + span) - np.log(span))
        return logs

    def cdf(self, x: Floats) -> Floats:
        piece, share = self._locate(x)
        below, rises = self._below(), self._rises()[piece]
        within = np.expm1(share * rises) / np.expm1(rises)
        return below[piece] + within * np.diff(below)[piece]

    def ppf(self, levels: Floats) -> Floats:
        below = self._below()
        piece = np.searchsorted(below[1:-1], levels)
        rises = self._rises()[piece]
        within = np.clip((levels - below[piece]) / np.maximum(np.diff(below)[piece], 1e-300), 0, 1)
        share = np.log1p(np.maximum(within * np.expm1(rises), -1 + 1e-16)) / rises
        return self.nodes[piece] + np.minimum(share, 1) * np.diff(self.nodes)[piece]

    def masses(self) -> Floats:
        rises = np.abs(self._rises())
        return (
            np.exp(np.maximum(self.starts, self.ends) + np.log(np.diff(self.nodes)))
            * -np.expm1(-rises)
            / rises
        )

    def _rises(self) -> Floats:
        rises = np.clip(self.ends - self.starts, -700, 700)
        return np.where(rises == 0, 1e-100, rises)

    def _below(self) -> Floats:
        below = np.append(0, np.cumsum(self.masses()))
        return below / below[-1]

    def _locate(self, x: Floats) -> tuple[Ints, Floats]:
        piece = np.searchsorted(self.nodes[1:-1], x, side="right")
        return piece, (np.clip(x, self.nodes[0], self.nodes[-1]) - self.nodes[piece]) / np.diff(self.nodes)[
            piece
        ]


def tabulate(log_density: LogDensity, nodes: Floats, negligible: float) -> DensityTable:
    """Split the pieces between the nodes until each is off by a `negligible` mass, and normalise.

    The log-density must be finite, and may jump at the nodes.
    """
    lows, highs, done = nodes[:-1], nodes[1:], []
    for rounds_left in range(_ROUNDS, -1, -1):
        widths = highs - lows
        inner_lows = np.maximum(lows + 1e-6 * widths, np.nextafter(lows, highs))
        inner_highs = np.minimum(highs - 1e-6 * widths, np.nextafter(highs, lows))
        logs = log_density(np.concatenate([inner_lows, lows + widths / 2, inner_highs])).reshape(3, -1)
        bends = logs[1] - (logs[0] + logs[2]) / 2
        masses = np.exp(logs.max(axis=0) + np.log(widths))
        allowed = np.clip(
            np.sqrt(negligible / np.maximum(masses, 1e-300)), 1e-4, 0.05 + 1e3 * (masses < negligible)
        )
        most_splits = widths / np.maximum(16 * np.abs(np.spacing(lows)), widths / 7)
        splits = np.minimum(np.sqrt(np.abs(bends) / allowed), most_splits)
        splits = (1 + splits).astype(np.int64)
        if not rounds_left or splits.sum() > _MOST_PIECES:
            splits[:] = 1
        done.append(np.stack([lows, logs[0], logs[2]])[:, splits == 1])
        parents = np.repeat(np.flatnonzero(splits > 1), splits[splits > 1])
        if not len(parents):
            break
        order, parts = np.arange(len(parents)) - np.searchsorted(parents, parents), splits[parents]
        lows, highs = (lows[parents] + widths[parents] * (order + end) / parts for end in (0, 1))
    pieces = np.concatenate(done, axis=1)
    lows, starts, ends = pieces[:, pieces[0].argsort()]
    rough = DensityTable(np.append(lows, nodes[-1]), starts, ends)
    log_total = np.log(rough.masses().sum())
    return DensityTable(rough.nodes, starts - log_total, ends - log_total)
