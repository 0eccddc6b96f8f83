"""From the working state of a fit to its saved terms."""

from collections.abc import Sequence

import numpy as np

from entrofit.additive.axes import spaced
from entrofit.additive.backfit import Backfit
from entrofit.additive.terms import FittedTerm
from entrofit.coding import BITS_PER_NAT
from entrofit.runtime import Bools, Floats, compiled

BAND_POINTS = 33
# A saved curve stays within this share of a standard error of the fitted one.
TOLERANCE = 0.05
# Beyond the data a line goes on for this share of the feature's range, and a curve along its last chord.
LINE_REACH, CURVE_REACH, CHORD = 1.0, 0.2, 0.2


def tabulate(
    state: Backfit,
    names: Sequence[str],
    weights: Floats,
    precision: Floats,
    excess: Floats | float,
    unit: float,
) -> tuple[float, tuple[FittedTerm, ...]]:
    """The intercept and the terms, strongest first, times `unit`. Each term averages zero over the rows.

    `excess` is each row's noise variance over the one that `precision` assumes.
    """
    level, terms, names_nats = state.level, [], state.names_nats()
    overlaps = state.overlaps(precision) if state.terms else ()
    for (key, term), overlap in zip(state.terms.items(), overlaps, strict=True):
        axes, smoother, mass = [state.axes[index] for index in key], term.smoother, term.cells.sums(weights)
        mean = np.vdot(mass, term.values) / mass.sum()
        level, effect = level + mean, term.values - mean
        # Correlated features could trade the term's shape among them, which its own variance leaves out.
        trading = min(overlap / (1 - overlap) / max(np.vdot(term.weights, effect**2), 1e-9), 1)
        variance = smoother.variance + smoother.carried(term.cells.sums(precision * (excess - 1)))
        stderr = np.sqrt(np.maximum(variance, smoother.variance / 100) + term.doubt + trading * effect**2)
        if len(key) == 2:
            grids = tuple(margin.axis.nodes[margin.knots] for margin in state.margins[key])
        elif axes[0].categorical:
            grids = (axes[0].nodes,)
        else:
            grid, effect, stderr = _curve(axes[0].nodes, mass, effect, stderr, smoother.kind)
            grids = (grid,)
        naming = state.naming_nats(key)
        terms.append(
            FittedTerm(
                name=":".join(names[axis.column] for axis in axes),
                kind=smoother.kind,
                bits_saved=_with_noise_relearnt(smoother.saved - naming, weights.sum()) * BITS_PER_NAT,
                bits=float(term.nats + names_nats[key]) * BITS_PER_NAT,
                degrees_of_freedom=term.degrees_of_freedom,
                columns=tuple(axis.column for axis in axes),
                categorical=tuple(axis.categorical for axis in axes),
                grids=grids,
                effect=effect * unit,
                stderr=stderr * unit,
            )
        )
    return float(level) * unit, tuple(sorted(terms, key=lambda term: -term.bits_saved))


def _with_noise_relearnt(nats: float, rows: float) -> float:
    """Without the term the noise would be coded as wider, so a strong term saves less than its z^2 / 2."""
    return float(np.sign(nats) * rows / 2 * np.log1p(2 * abs(nats) / rows))


def end_slopes(x: Floats, effect: Floats) -> Floats:
    """The slopes of the chords over the first and the last stretch of a curve."""
    run = CHORD * (x[-1] - x[0])
    inner = np.interp([x[0] + run, x[-1] - run], x, effect)
    return np.array([inner[0] - effect[0], effect[-1] - inner[1]]) / run


def _curve(nodes: Floats, mass: Floats, effect: Floats, stderr: Floats, kind: str) -> tuple[Floats, ...]:
    """Only nodes with data are kept, so a gap is bridged by a straight line."""
    missing = (effect[-1], stderr[-1]) if mass[-1] else (0.0, np.sqrt(mass @ effect**2 / mass.sum()))
    seen = np.flatnonzero(mass[:-1]) if mass[:-1].any() else np.zeros(1, np.int64)
    x, effect, stderr = nodes[seen], effect[seen], stderr[seen]
    if len(x) > 1:
        keep = np.zeros(len(x), bool)
        keep[spaced(x, BAND_POINTS)] = True
        _keep_bends(x, effect, TOLERANCE * stderr, keep)
        reach = np.array([-1, 1]) * (x[-1] - x[0]) * (LINE_REACH if kind == "linear" else CURVE_REACH)
        rise = end_slopes(x, effect) * reach
        doubt = (
            stderr[[0, -1]] * (1 + 2 * LINE_REACH) if kind == "linear" else np.hypot(stderr[[0, -1]], rise)
        )
        x, effect, stderr = (
            np.concatenate([ends[:1], inner[keep], ends[1:]])
            for ends, inner in ((x[[0, -1]] + reach, x), (effect[[0, -1]] + rise, effect), (doubt, stderr))
        )
    return x, np.append(effect, missing[0]), np.append(stderr, missing[1])


@compiled
def _keep_bends(x: Floats, y: Floats, tolerance: Floats, keep: Bools) -> None:
    """Mark further points until straight lines between the marked ones pass near all the others."""
    start, least, most = 0, -np.inf, np.inf
    for node in range(1, len(x)):
        if not least <= (y[node] - y[start]) / (x[node] - x[start]) <= most:
            keep[node - 1] = True
        if keep[node - 1]:
            start, least, most = node - 1, -np.inf, np.inf
        run, rise = x[node] - x[start], y[node] - y[start]
        least, most = max(least, (rise - tolerance[node]) / run), min(most, (rise + tolerance[node]) / run)
