"""A code for counts that can be guessed to within a factor."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit

from entrofit.coding.reals import BITS_PER_NAT

Numbers = float | NDArray[np.float64]


def count_bits(count: Numbers, guess: Numbers, spread: Numbers) -> NDArray[np.float64]:
    """Bits for a count 0, 1, 2, ..., taken as the whole part of `guess` exp(`spread` z) for a logistic z."""
    counts = np.asarray(count, dtype=np.float64)
    with np.errstate(divide="ignore"):
        low, high = (np.log((counts + end) / guess) / spread for end in (0, 1))
        gap = np.log1p(1 / counts) / spread
    return -(log_expit(high) + log_expit(-low) + np.log(-np.expm1(-gap))) * BITS_PER_NAT
