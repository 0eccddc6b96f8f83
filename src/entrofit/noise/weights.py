"""What weights mean. Whole numbers count as repeated rows; any others are relative."""

import numpy as np

from entrofit.runtime import Floats


def are_counts(weights: Floats) -> bool:
    return bool((weights == np.rint(weights)).all())


def effective_rows(weights: Floats) -> float:
    """Kish's count of equally weighted rows that hold as much information.

    Tuning uses this on distinct rows, since a repeated row is no evidence of a spike in the noise.
    """
    return float(weights.sum() ** 2 / (weights @ weights))
