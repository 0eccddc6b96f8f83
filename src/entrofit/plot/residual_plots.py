"""How a regressor's training rows lie around its fit."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from entrofit.plot.framing import FRAME_LEVELS, bin_count, even_edges, frame
from entrofit.plot.points import scatter, thinned, training_rows, training_values
from entrofit.plot.style import FIT, REFERENCE, SAMPLE, add_legend, labelled_axes, show_as, shown

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_QUANTILE_ROWS = 100_000


def residual_density(fit: Any, *, weights: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """Draw the residuals, without gross outliers, against the Gaussian of the same mean and variance.

    Parameters
    ----------
    fit : MEERegressor or MinimumComplexityRegressor
    weights : array-like, optional
        The weights that it was fitted with.
    ax : matplotlib.axes.Axes, optional
    """
    rows = training_rows(fit)
    errors = rows.residuals[~rows.outliers]
    shares = np.ones(len(errors)) if weights is None else np.asarray(weights, np.float64)[~rows.outliers]
    shares = shares / shares.sum()
    mean = errors @ shares
    sd = math.sqrt((errors - mean) ** 2 @ shares)
    sample = errors[thinned(np.flatnonzero(shares), _QUANTILE_ROWS)]
    edges = even_edges(*frame(np.quantile(sample, FRAME_LEVELS)), bin_count(len(errors)))
    masses = np.histogram(errors, edges, weights=shares)[0]
    hidden = 1 - masses.sum()
    ax = labelled_axes(ax, f"residual of {shown(fit.model_.target)}", "density")
    label = "residuals" + f" ({hidden:.1%} beyond the axis)" * bool(hidden > 0.005)
    ax.stairs(masses / np.diff(edges), edges, fill=True, facecolor=SAMPLE, edgecolor=FIT, lw=1, label=label)
    if sd > 0:
        points = np.linspace(min(edges[0], mean - 2.5 * sd), max(edges[-1], mean + 2.5 * sd), 300)
        points = points.clip(2 * edges[0] - edges[-1], 2 * edges[-1] - edges[0])
        gaussian = np.exp(-0.5 * ((points - mean) / sd) ** 2) / (sd * math.sqrt(2 * math.pi))
        ax.plot(points, gaussian, color=REFERENCE, linestyle="--", label="Gaussian")
    return add_legend(ax)


def residuals(fit: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the residuals against the fitted values, with gross outliers marked.

    Parameters
    ----------
    fit : MEERegressor or MinimumComplexityRegressor
    ax : matplotlib.axes.Axes, optional
    """
    rows = training_rows(fit)
    ax = labelled_axes(ax, f"fitted {shown(fit.model_.target)}", "residual")
    ax.axhline(0, color=REFERENCE, linewidth=0.8)
    scatter(ax, rows.fitted, rows.residuals, rows.outliers)
    return add_legend(ax)


def prediction(fit: Any, X: Any, *, level: float = 0.9, ax: Axes | None = None) -> Axes:
    """Draw a fit on one number or date through its rows, with the prediction interval.

    Parameters
    ----------
    fit : MEERegressor or MinimumComplexityRegressor
    X : array or data frame
        The table that it was fitted on.
    level : float, default 0.9
    ax : matplotlib.axes.Axes, optional
    """
    import polars as pl

    rows = training_rows(fit)
    column, *others = fit.model_.schema.columns
    if others or column.kind == "category":
        raise ValueError("This plot is for a fit on one number or date. Use plot.term or plot.coefficients.")
    x = training_values(fit, X)[:, 0]
    grid = np.linspace(np.nanmin(x), np.nanmax(x), 400)
    table = pl.DataFrame({column.name: grid})
    fitted, (low, high) = fit.predict(table), fit.predict_interval(table, level).T
    ax = labelled_axes(ax, shown(column.name), shown(fit.model_.target))
    ax.plot(grid, fitted, color=FIT, linewidth=2, label="fit")
    ax.fill_between(
        grid, low, high, color=SAMPLE, alpha=0.7, lw=0, label=f"{100 * level:g}% prediction interval"
    )
    scatter(ax, x, rows.fitted + rows.residuals, rows.outliers, fitted)
    show_as(ax.xaxis, column.kind)
    return add_legend(ax)
