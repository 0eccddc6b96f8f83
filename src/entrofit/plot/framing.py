"""The stretch of an axis that is worth showing, and even bins over it."""

import math

import numpy as np

from entrofit.runtime import Floats

FRAME_LEVELS = np.array([0.001, 0.1, 0.9, 0.999])
_TAIL_REACH = 1.5


def frame(quantiles: Floats) -> tuple[float, float]:
    """From the quantiles at FRAME_LEVELS: nearly everything, unless a long tail would squeeze the bulk."""
    lowest, low, high, highest = map(float, quantiles)
    reach = _TAIL_REACH * (high - low) or math.inf
    if highest > lowest:
        return max(lowest, low - reach), min(highest, high + reach)
    return lowest - max(0.5, 1e-9 * abs(lowest)), highest + max(0.5, 1e-9 * abs(highest))


def even_edges(low: float, high: float, most: int, step: float = 0.0, origin: float = 0.0) -> Floats:
    """About `most` bins at round numbers; for values `origin` + k `step`, with as many of those in each."""
    width = (high - low) / most
    if step > width / 20:
        width, start = step * math.ceil(width / step), origin - step / 2
    else:
        unit = 10 ** math.floor(math.log10(width))
        width, start = unit * next(size for size in (1, 2, 2.5, 5, 10.0) if size * unit >= 0.8 * width), 0.0
    first, last = math.floor((low - start) / width), math.floor((high - start) / width) + 1
    return start + width * np.arange(first, last + 1, dtype=np.float64)


def bin_count(rows: int) -> int:
    return int(np.clip(1.5 * np.sqrt(rows), 8, 100))
