"""Training rows as points: thinned when there are many, with gross outliers marked."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from entrofit import design
from entrofit.plot.style import OUTLIER, POINT
from entrofit.runtime import Bools, Floats, Ints

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from entrofit.estimators.training import TrainingRows

MOST_POINTS = 3_000
_MOST_OUTLIERS = 500


def training_rows(fit: Any) -> TrainingRows:
    from entrofit.estimators.inputs import fitted_model

    fitted_model(fit)
    if not hasattr(fit, "training_") or fit.training_.out_of is not None:
        raise ValueError(
            "This plot needs the training rows of a MEERegressor or a MinimumComplexityRegressor. "
            "A loaded model has none, nor has one fitted through Dask."
        )
    return fit.training_


def training_values(fit: Any, X: Any) -> Floats:
    """X as the fit encoded it."""
    values, rows = design.encode(fit.model_.schema, X), len(training_rows(fit).fitted)
    if len(values) != rows:
        raise ValueError(f"X must be the training table, of {rows:,} rows, but it has {len(values):,}.")
    return values


def thinned(positions: Ints, most: int = MOST_POINTS) -> Ints:
    """The same random choice on every call."""
    if len(positions) <= most:
        return positions
    return np.random.default_rng(0).choice(positions, most, replace=False)


def scatter(ax: Axes, x: Floats, y: Floats, outliers: Bools, *in_view: Floats) -> None:
    """Frame the ordinary rows and `in_view`. An outlier that would squeeze them is drawn at the edge."""
    known = np.isfinite(x)
    ordinary, gross = np.flatnonzero(known & ~outliers), np.flatnonzero(known & outliers)
    size, opacity = (np.interp(len(ordinary), [100, MOST_POINTS], ends) for ends in ([4.5, 2.5], [0.8, 0.4]))

    def draw(rows: Ints, heights: Floats, most: int, noun: str, **style: Any) -> Floats:
        drawn = thinned(rows, most)
        count = f"{len(drawn):,} of " * (len(drawn) < len(rows)) + f"{len(rows):,} "
        label = count + noun.format("s" * (len(rows) != 1))
        ax.plot(x[drawn], heights[drawn], ls="", mew=0, rasterized=len(drawn) > 300, label=label, **style)
        return heights[drawn]

    bulk = draw(
        ordinary, y, MOST_POINTS, "row{}", marker="o", ms=size, color=POINT, alpha=opacity, zorder=1.5
    )
    if not len(gross):
        return
    framed = np.concatenate([bulk, *in_view])
    room = 1.5 * np.ptp(framed) or np.inf
    heights = y.clip(framed.min() - room, framed.max() + room)
    sides = np.sign(y[gross] - heights[gross])
    for side, marker, where in ((0, "D", ""), (1, "^", " further up"), (-1, "v", " further down")):
        if len(rows := gross[sides == side]):
            style = {"marker": marker, "ms": size + 1 + abs(side), "color": OUTLIER}
            draw(rows, heights, _MOST_OUTLIERS, "gross outlier{}" + where, **style)
