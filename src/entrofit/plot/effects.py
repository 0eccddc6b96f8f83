"""What each feature does: a linear fit's coefficients, and a smooth fit's terms."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from entrofit.estimators.summary import cell_text
from entrofit.plot.points import scatter, thinned, training_rows, training_values
from entrofit.plot.style import FIT, OUTLIER, REFERENCE, SAMPLE, add_legend, labelled_axes, show_as, shown
from entrofit.runtime import Floats, Ints

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from entrofit.estimators.smooth_summary import TermCurve

MOST_LINES = 24
_MOST_CELL_LABELS = 12


def coefficients(fit: Any, *, level: float = 0.95, most: int = MOST_LINES, ax: Axes | None = None) -> Axes:
    """Draw the coefficients and their intervals beside those of least squares on all rows.

    Terms have different units, so each line has its own scale, with the values written at its right.

    Parameters
    ----------
    fit : MEERegressor
    level : float, default 0.95
    most : int, default 24
        Of more terms, those most standard errors away from 0 are drawn.
    ax : matplotlib.axes.Axes, optional
    """
    low, high = fit.conf_int(level).T
    chosen = np.sort(clearest_first(fit)[:most])
    values = np.array([fit.coef_, fit.least_squares_coef_, low, high])[:, chosen]
    sizes = np.fmax.reduce(np.abs(values))
    ours, theirs, low, high = values / np.where(sizes > 0, sizes, 1)
    part = f" ({len(chosen)} of {len(fit.coef_):,} terms)" * (len(chosen) < len(fit.coef_))
    ax = labelled_axes(ax, f"coefficient, each on its own scale{part}", "")
    label = f"this fit, with its {100 * level:g}% interval"
    _interval_lines(ax, fit.term_names_[chosen], ours, low, high, label)
    places = np.arange(len(chosen))
    ax.plot(theirs, places + 0.22, "s", color=OUTLIER, markerfacecolor="none", ms=5, label="least squares")
    figures = ax.secondary_yaxis("right")
    figures.set_yticks(places, [f"{cell_text(a)} (least squares {cell_text(b)})" for a, b in values[:2].T])
    figures.tick_params(length=0)
    figures.spines["right"].set_visible(False)
    ax.set_xticks([0])
    return add_legend(ax)


def clearest_first(fit: Any) -> Ints:
    """The positions of the coefficients, by how many standard errors they are away from 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.argsort(-np.abs(fit.coef_ / fit.stderr_), kind="stable")


def term(fit: Any, name: str, X: Any = None, *, level: float = 0.95, ax: Axes | None = None) -> Axes:
    """Draw one term: a curve with its band, the effects of levels, or a colour map for a pair.

    Parameters
    ----------
    fit : MinimumComplexityRegressor
    name : str
        The name of one of `fit.terms_`.
    X : array or data frame, optional
        The table that it was fitted on, to draw the partial residuals around a curve and the rows on a map.
    level : float, default 0.95
    ax : matplotlib.axes.Axes, optional
    """
    curve, schema = fit.term_curve(name, level), fit.model_.schema
    positions = [schema.names.index(feature) for feature in curve.features]
    kinds = [schema.columns[position].kind for position in positions]
    effect, band = f"effect on {shown(fit.model_.target)}", f"{100 * level:g}%"
    if kinds == ["category"]:
        return _levels(labelled_axes(ax, effect, shown(name)), curve, band)
    values = None if X is None else training_values(fit, X)[:, positions]
    if len(kinds) == 2:
        return _surface(labelled_axes(ax, *map(shown, curve.features)), curve, kinds, values, effect)
    ax = labelled_axes(ax, shown(name), effect)
    ax.plot(curve.grid, curve.effect, color=FIT, linewidth=2, label=curve.kind)
    ax.fill_between(
        curve.grid, curve.low, curve.high, color=FIT, alpha=0.25, lw=0, zorder=1.8, label=f"{band} band"
    )
    if curve.missing:
        ax.axhline(curve.missing[0], color=REFERENCE, linestyle=":", label="if missing")
    if values is not None:
        rows, x = training_rows(fit), values[:, 0]
        partial = np.interp(x, curve.grid, curve.effect) + rows.residuals
        # A long tail of residuals would flatten the curve.
        low, high = np.nanquantile(partial[thinned(np.flatnonzero(~rows.outliers))], [0.01, 0.99])
        low, high = min(low, curve.low.min()), max(high, curve.high.max())
        scatter(ax, np.where(rows.outliers, np.nan, x), partial, rows.outliers)
        if high > low:
            ax.set_ylim(low - (high - low) / 8, high + (high - low) / 8)
    show_as(ax.xaxis, kinds[0])
    return add_legend(ax)


def _interval_lines(
    ax: Axes, names: NDArray[Any], middle: Floats, low: Floats, high: Floats, label: str
) -> None:
    places = np.arange(len(names))
    ax.axvline(0, color=REFERENCE, linewidth=0.8)
    ax.errorbar(
        middle, places, xerr=np.abs([middle - low, high - middle]), fmt="o", ms=5, color=FIT, label=label
    )
    ax.set_yticks(places, list(map(shown, names)))
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    ax.grid(axis="y", color=SAMPLE, linewidth=0.5)


def _levels(ax: Axes, curve: TermCurve, band: str) -> Axes:
    order, half = np.argsort(-curve.effect, kind="stable"), MOST_LINES // 2
    label = f"with {band} intervals"
    if len(order) > MOST_LINES:
        label = f"highest and lowest of {len(order):,} levels, {label}"
        order = np.append(order[:half], order[-half:])
    _interval_lines(ax, curve.grid[order], curve.effect[order], curve.low[order], curve.high[order], label)
    if len(order) > half:
        ax.tick_params(axis="y", labelsize="x-small")
    return add_legend(ax)


def _surface(ax: Axes, curve: TermCurve, kinds: list[str], values: Floats | None, label: str) -> Axes:
    effect, places = curve.effect, list[NDArray[Any]]()
    for dimension, (axis, grid, kind) in enumerate(
        zip((ax.xaxis, ax.yaxis), curve.grids, kinds, strict=True)
    ):
        if kind == "category":
            # Levels come most frequent first.
            places.append(np.arange(min(len(grid), _MOST_CELL_LABELS)))
            effect = effect.take(places[-1], dimension)
            if len(grid) > _MOST_CELL_LABELS:
                axis.set_label_text(f"{axis.get_label_text()} ({_MOST_CELL_LABELS} of {len(grid):,} levels)")
            slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if dimension == 0 else {}
            axis.set_ticks(places[-1], list(map(shown, grid[places[-1]])), **slant)
        else:
            places.append(np.linspace(grid[0], grid[-1], 100))
            effect = np.apply_along_axis(_resampled, dimension, effect, grid, places[-1])
            show_as(axis, kind)
    reach = np.abs(effect).max() or 1.0
    mesh = ax.pcolormesh(*places, effect.T, cmap="RdBu_r", vmin=-reach, vmax=reach, rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, label=label)
    if values is not None and "category" not in kinds:
        x, y = values[thinned(np.arange(len(values)), 1000)].T
        ax.plot(x, y, ".", color="black", alpha=0.3, ms=3, mew=0, rasterized=True, scalex=False, scaley=False)
    return ax


def _resampled(line: Floats, grid: Floats, places: Floats) -> Floats:
    return np.interp(places, grid, line)
