"""The constant that entropy cannot see."""

import numpy as np

from entrofit.entropy import Cells, GridDensity, Kernel
from entrofit.noise.ranked import Ranked
from entrofit.noise.weights import effective_rows
from entrofit.runtime import Floats

LOCATIONS = ("auto", "mean", "median", "mode")


def locate(residuals: Floats, weights: Floats, location: str) -> tuple[float, float]:
    """The "median" or "mode" of residuals with positive weights, and n times its variance."""
    ranked, rows = Ranked.of(residuals, weights), effective_rows(weights)
    if location == "median" or ranked.scale == 0:
        half = min(rows ** (-1 / 3), 0.4)
        low, high = ranked.quantiles((0.5 - half, 0.5 + half))
        return ranked.median, float((high - low) / (4 * half)) ** 2
    return _mode(residuals, weights / weights.sum(), ranked.median, 0.8 * ranked.scale * rows ** (-1 / 7))


def _mode(residuals: Floats, shares: Floats, origin: float, bandwidth: float) -> tuple[float, float]:
    """Newton steps up the kernel density from its highest cell."""
    cells = Cells.of(residuals, shares, origin, Kernel(bandwidth).cell_width)
    # The order-2 polynomial of a cell starts with a negative multiple of the density there.
    mode = origin + cells.width * cells.index[GridDensity.of(cells).entropy(2).taylor[:, 0].argmin()]
    for _ in range(4):
        distance = np.clip((residuals - mode) / bandwidth, -30, 30)
        mass = shares * np.exp(-(distance**2) / 2)
        curvature = max(mass @ (1 - distance**2), 0.01 * mass.sum())
        mode += np.clip(bandwidth * (mass @ distance) / curvature, -cells.width / 2, cells.width / 2)
    return float(mode), float((mass * distance) @ (mass * distance / shares) * (bandwidth / curvature) ** 2)
