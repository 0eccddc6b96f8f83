"""A fitted density over its sample."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from entrofit.plot.framing import FRAME_LEVELS, bin_count, even_edges, frame
from entrofit.plot.style import FIT, OUTLIER, SAMPLE, add_legend, labelled_axes, shown

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LABELLED_ATOMS = 5


def density(
    fit: Any, sample: ArrayLike | None = None, *, weights: ArrayLike | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a fitted density, with its point masses as dashed lines.

    Parameters
    ----------
    fit : MinimumComplexityDensity
    sample : array-like, optional
        Values to show as a histogram behind the curve.
    weights : array-like, optional
        The weights of `sample`.
    ax : matplotlib.axes.Axes, optional
    """
    low, high = frame(fit.ppf(FRAME_LEVELS))
    ax = labelled_axes(ax, shown(getattr(fit, "feature_names_in_", ["x"])[0]), "density")
    points = np.linspace(low - (high - low) / 30, high + (high - low) / 30, 1200)
    heights = fit.pdf(points)
    # A pole would flatten everything else.
    top = min(heights.max(), 3 * np.quantile(heights, 0.99))
    if sample is not None:
        values = np.asarray(sample, np.float64).ravel()
        shares = np.ones(len(values)) if weights is None else np.asarray(weights, np.float64)
        edges = even_edges(low, high, bin_count(len(values)), fit.step_, values[0])
        continuous = shares / shares.sum() * ~np.isin(values, fit.atoms_)
        bars = np.histogram(values, edges, weights=continuous)[0] / np.diff(edges)
        ax.stairs(bars, edges, fill=True, color=SAMPLE, label="sample")
        top = max(top, bars.max())
    hidden = 1 - np.diff(fit.cdf(points[[0, -1]]))[0]
    beyond = f" ({hidden:.1%} lies beyond the axis)" * bool(hidden > 0.005)
    ax.plot(points, heights, color=FIT, label=f"fit{beyond}")
    for rank, atom in enumerate(np.argsort(-fit.atom_masses_)):
        place, mass = fit.atoms_[atom], fit.atom_masses_[atom]
        label = f"{mass:.1%} at exactly {place:g}" if rank < _LABELLED_ATOMS else None
        ax.axvline(place, color=OUTLIER, linestyle="--", linewidth=1, label=label)
    ax.set(xlim=points[[0, -1]], ylim=(0, 1.2 * top or None))
    return add_legend(ax)
