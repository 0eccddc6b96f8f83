"""Free-knot splines for the log-density, of x or of a warp of it, averaged over their knots."""

from collections.abc import Iterator

import numpy as np
from scipy.special import entr

from entrofit.coding import BITS_PER_NAT, choice_bits
from entrofit.density import warps
from entrofit.density.candidate import Candidate, with_soft_ends
from entrofit.density.cells import Cells, Sides
from entrofit.density.spline_chain import MOST_COEFFICIENTS, run_chain
from entrofit.runtime import Floats, Ints

ODDS = 1

_FEWEST_CELLS = 6
_WITHIN_REACH_BITS = 10
_HEAD_START_BITS = 5
_QUADRATURE = np.array([0, 0.2763932, 0.7236068, 1]), np.array([1, 5, 5, 1]) / 12  # Lobatto's rule
_BEYOND = np.array([0.01, 0.03, 0.06, 0.1, 0.15, 0.22, 0.3])


class _Chain:
    """The search on one warp. At an end where the spline doesn't stop, it runs on over empty cells."""

    def __init__(self, cells: Cells, warp: warps.Warp, stops: Sides) -> None:
        self.cells, self.warp, self.stops, self.scale = cells, warp, stops, 2.0
        edges = warp.apply(cells.edges)
        reach = (edges[-1] - edges[0]) * _BEYOND
        below, above = (reach[: len(reach) * (not stop)] for stop in stops)
        self.edges = np.concatenate([edges[0] - below[::-1], edges, edges[-1] + above])
        self.inside = slice(len(below), len(below) + len(cells.counts))
        self.counts = np.zeros(len(self.edges) - 1)
        self.counts[self.inside], self.end_bits = cells.ending_at_extremes(stops)
        self.knots = np.zeros(len(self.edges), dtype=np.int64)
        inner = cells.bins[1:-1] + len(below)
        self.knots[inner[1 :: max(3, 3 * len(inner) // MOST_COEFFICIENTS + 1)]] = 1
        self.knots[[0, -1]] = 3
        self.curve = np.stack([np.log(self.counts + 0.1), self.counts + 0.1])
        self.bits = np.inf

    def run(self, draws: Floats) -> "_Chain":
        size, rows = len(self.counts), self.counts.sum()
        self.roots, self.visits = np.zeros((3, size)), np.zeros((size + 1, 4))
        log_posterior, self.scale = run_chain(
            self.edges, self.counts, draws, self.knots, self.curve, self.scale, self.roots, self.visits
        )
        # Many sets of knots serve about equally well, and the freedom to choose among them is refunded.
        freedom = entr(np.clip(self.visits[1:-1], 0, 1)).sum()
        log_chance = log_posterior + freedom + rows - (rows - 0.5) * np.log(rows)
        self.bits = float(np.nan_to_num(self.end_bits - log_chance * BITS_PER_NAT, nan=np.inf, posinf=np.inf))
        return self

    def candidate(self, naming_bits: float) -> Candidate:
        cells, warp, edges, widths = self.cells, self.warp, self.edges, np.diff(self.edges)
        start, middle, end = 2 * np.log(np.maximum(self.roots, 1e-150))

        def log_height(cell: Ints | slice, at: Floats) -> Floats:
            bend = 2 * (start + end)[cell] - 4 * middle[cell]
            return start[cell] + at * (end - start)[cell] + bend * at * (at - 1)

        # The chain takes a cell's mass from its middle. The code length must not gain from that shortcut.
        nodes, weights = _QUADRATURE
        masses = weights @ np.exp(log_height(slice(None), nodes[:, None])) * widths
        rough = np.exp(middle) * widths
        bits = self.bits + naming_bits + cells.data_bits(masses / masses.sum(), self.counts)
        bits -= cells.data_bits(rough / rough.sum(), self.counts)
        data_bits = cells.data_bits(masses[self.inside] / masses.sum(), cells.counts)

        def log_density(x: Floats) -> Floats:
            warped = warp.apply(x)
            cell = np.searchsorted(edges[1:-1], warped, side="right")
            at = (warped - edges[cell]) / widths[cell]
            logs = log_height(cell, at) + warp.log_slope(x) - np.log(masses.sum())
            return np.where((at >= 0) & (at <= 1), logs, -np.inf)

        detail = f"about {self.visits[:, 1:].sum():.0f} knots in {warp.name}"
        return Candidate(
            "log-spline", detail, bits - data_bits, data_bits, with_soft_ends(log_density, cells, self.stops)
        )


def candidates(cells: Cells, bits_to_beat: float) -> Iterator[Candidate]:
    if len(cells.counts) < _FEWEST_CELLS or cells.total < _FEWEST_CELLS:
        return
    steps = int(np.clip(1000 + 100 * len(cells.bins), 2000, 4000))
    # Fixed draws make the fit a function of the sample alone.
    draws = np.random.default_rng(0).random((steps, 4))
    groups = [
        [warp for warp in group if np.diff(warp.apply(cells.edges)).min() > 0]
        for group in _warp_groups(cells)
    ]
    chains = [_best_start(cells, group, draws[:1]) for group in groups if group]
    chains = sorted((chain.run(draws[-steps // 6 :]) for chain in chains), key=lambda chain: chain.bits)
    reach = _WITHIN_REACH_BITS + len(cells.bins)
    chains = [chain for chain in chains[:3] if chain.bits < chains[0].bits + reach]
    if not chains:
        return
    naming_bits = choice_bits(sum(map(len, groups))) + choice_bits(4)
    if chains[0].bits + naming_bits > bits_to_beat + reach:
        chains, steps = chains[:1], steps // 2
    for chain in chains:
        yield chain.run(draws[: 2 * steps // (len(chains) + 1)]).candidate(naming_bits)


def _best_start(cells: Cells, group: list[warps.Warp], draws: Floats) -> _Chain:
    best = min((_Chain(cells, warp, (True, True)).run(draws) for warp in group), key=lambda chain: chain.bits)
    for side in (0, 1):
        if not cells.at_bound[side]:
            running_on = _Chain(cells, best.warp, (side == 1 and best.stops[0], side == 0)).run(draws)
            best = running_on if running_on.bits < best.bits + _HEAD_START_BITS else best
    return best


def _warp_groups(cells: Cells) -> list[list[warps.Warp]]:
    """Warps by kind. Of each kind, only the one that starts best is followed up."""
    below, above = (
        [width * factor for factor in (1, 10) if width * factor < cells.spread / 20]
        + [cells.spread / 10, cells.spread / 2]
        for width in (cells.widths[0], cells.widths[-1])
    )
    return [
        [warps.plain(cells)],
        [warps.tail_taming(cells, spreads) for spreads in (0.3, 1)],
        [warps.logarithmic(cells, gap, None) for gap in below]
        + [warps.logarithmic(cells, None, gap) for gap in above],
        [
            warps.logarithmic(cells, low, high)
            for low in (below[0], below[-2])
            for high in (above[0], above[-2])
        ],
    ]
