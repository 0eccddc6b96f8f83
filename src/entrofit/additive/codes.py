"""Code lengths, in nats, that the term families share."""

from collections.abc import Sequence
from math import log, log1p
from statistics import median

import numpy as np

from entrofit.runtime import Floats

# Saying that there is any term, or any pair, before saying which.
FIRST_NATS = 1.2
MODEST_NATS, LARGEST_FLAG_NATS = 50.0, 2.0
VARIANCE_NATS = 1.0
_STEPS = np.exp(np.arange(-5, 40, 0.5))


def coefficient_nats(z_squared: float) -> float:
    """A free coefficient, z standard errors from zero, stated to the precision that the data support."""
    return (log1p(z_squared) + 1) / 2


def name_nats(others: Sequence[float], candidates: int) -> float:
    """Naming one more of the candidates, beside chosen ones that save `others` nats each.

    That is the growth of the log of the number of subsets, after a flag for "one more". The flag is cheap
    where the chosen terms are modest, since further ones are then likely to hide near the noise.
    """
    flag = FIRST_NATS
    if others:
        flag = min(log(max(median(others) / MODEST_NATS, 1)) / 1.5, LARGEST_FLAG_NATS)
    return max(0.0, flag + log(max(candidates - len(others), 1) / (len(others) + 1)))


def best_variance(weights: Floats, squares: Floats) -> tuple[float, float]:
    """Prior variance that codes independent effects in the fewest nats, and the nats that it saves.

    Effect j has precision `weights[j]` and the squared weighted sum `squares[j]`.
    """
    seen = weights > 1e-12 * weights.max()
    if not seen.any():
        return 0.0, 0.0
    weights, squares = weights[seen], squares[seen]
    largest = max(float((squares / weights**2).max()), 1 / weights.max())
    variances = _STEPS[: np.searchsorted(_STEPS, 2 * largest * weights.max())] / weights.max()
    growth = 1 + variances[:, None] * weights
    saved = (variances * ((1 / growth) @ squares) - np.log(growth).sum(axis=1)) / 2
    best = int(np.argmax(saved))
    return float(variances[best]), float(saved[best]) - VARIANCE_NATS
