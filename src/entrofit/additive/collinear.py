"""Columns whose straight-line effects cannot be told apart."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entrofit.additive.axes import LARGEST
from entrofit.runtime import Ints

ROWS = 2000
TOLERANCE = 1e-6


def collinear_columns(values: NDArray[Any], rows: Ints, columns: Sequence[int]) -> tuple[int, ...]:
    """Those of `columns` that are linear in earlier ones, on an even sample of `rows`."""
    if len(columns) < 2:
        return ()
    sample = values[rows[:: len(rows) // max(ROWS, 2 * len(columns)) + 1]][:, columns].astype(np.float64)
    sample = sample.clip(-LARGEST, LARGEST)
    present = ~np.isnan(sample)
    means = np.where(present, sample, 0).sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    sample = np.where(present, sample - means, 0)
    # A column with few entries in the sample could match another by chance.
    judged = (sample != np.median(sample, axis=0)).sum(axis=0) >= min(10, len(sample) // 4 + 1)
    sample = sample[:, judged] / np.abs(sample[:, judged]).max(axis=0)
    left = np.zeros(sample.shape[1])
    left[: len(sample)] = np.abs(np.diag(np.linalg.qr(sample, mode="r")))
    return tuple(np.array(columns)[judged][left < TOLERANCE * np.linalg.norm(sample, axis=0)].tolist())
