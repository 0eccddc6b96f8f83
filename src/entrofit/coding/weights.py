"""From code lengths back to probabilities."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def code_weights(bits: ArrayLike) -> NDArray[np.float64]:
    """Weights in proportion to 2 ** -bits that sum to one. An infinite length gets none."""
    lengths = np.asarray(bits, dtype=np.float64)
    weights = np.exp2(lengths.min() - lengths)
    return weights / weights.sum()
