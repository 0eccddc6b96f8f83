"""Rows that hold a no-data code, such as 999999 or 3.4e38, in the target and in a feature."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from entrofit.noise import Ranked
from entrofit.runtime import Bools, Floats, Ints

# A code lies this many times as far from the median as the farthest of the other values.
GAP = 1000.0
LARGEST_SHARE = 0.3


def placeholder_rows(values: NDArray[Any], index: Ints, y: Floats, weights: Floats) -> Bools:
    """Among the rows at `index`. A term that reached them would have no digits left for the other rows."""
    found = _cut_off(y[index], weights)
    if not found.any():
        return found
    in_features = [_cut_off(column[index].astype(float), weights) for column in values.T]
    return found & np.any(in_features, axis=0)


def _cut_off(values: Floats, weights: Floats) -> Bools:
    known = ~np.isnan(values)
    if not known.any():
        return known
    distances = np.abs(values / 2 - Ranked.of(values[known] / 2, weights[known]).median)
    ordered, levels = Ranked.of(distances[known], weights[known])
    near = ordered[(levels > 1 - LARGEST_SHARE - 1 / len(levels)) & (ordered > 0)]
    ends = near[:-1][near[1:] / GAP > near[:-1]]
    return distances > ends.min(initial=np.inf)
