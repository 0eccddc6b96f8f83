"""A small histogram in text."""

from itertools import pairwise
from typing import Any

import numpy as np

from entrofit.plot.framing import FRAME_LEVELS, even_edges, frame

_BINS = 14
_WIDTH = 40


def text_histogram(fit: Any, sample: Any, weights: Any = None) -> str:
    """The sample's share and the fit's in even bins, with one open bin for each tail that holds values."""
    values = np.asarray(sample)
    edges, cuts = _edges(fit, values[0])
    counts = np.bincount(np.searchsorted(cuts, values), weights, len(cuts) + 1)
    shares, fitted = counts / counts.sum(), np.diff(fit.cdf(cuts), prepend=0, append=1)
    digits = 4 + int(np.log10(1 + np.abs(edges).max() / (edges[1] - edges[0])))
    marks = [f"{float(f'{edge:.{digits}g}'):.15g}" for edge in edges]
    size = max(map(len, marks))
    labels = [
        f"below {marks[0]:>{size}}",
        *(f"{low} to {high:>{size}}" for low, high in pairwise(marks)),
        f"from {marks[-1]:>{size}}",
    ]
    width, (first, last) = max(map(len, labels)), np.flatnonzero(counts)[[0, -1]]
    lines = ["Histogram, each bin without its upper end", f"{'':{width}}  sample     fit"]
    for label, share, expected in list(zip(labels, shares, fitted, strict=True))[first : last + 1]:
        bar = "#" * round(_WIDTH * share / shares.max())
        lines.append(f"{label:>{width}}  {share:6.1%}  {expected:6.1%}  {bar}".rstrip())
    return "\n".join(lines)


def _edges(fit: Any, origin: float) -> tuple[Any, Any]:
    """The edges to print, and cuts just below them: for rounded values, midway between two steps."""
    step, (low, high) = fit.step_, frame(fit.ppf(FRAME_LEVELS))
    edges = even_edges(low, high, _BINS)
    width = edges[1] - edges[0]
    if not step:
        return edges, edges - 1e-9 * width
    if width < 10 * step and abs(width / step - round(width / step)) > 1e-3:
        edges = even_edges(low, high, _BINS, step, origin) + step / 2
    return edges, origin + step * (np.ceil((edges - origin) / step - 0.01) - 0.5)
