"""Code lengths, in nats, that the term families share."""

from collections.abc import Sequence
from math import log, log1p
from statistics import median

import numpy as np

from entrofit.coding import BITS_PER_NAT, subset_bits
from entrofit.runtime import Floats

# Saying that there is any term, or any pair, before saying which.
FIRST_NATS = 1.2
MODEST_NATS, LARGEST_FLAG_NATS = 50.0, 2.0
VARIANCE_NATS = 1.0
# The squared z-score at which an effect may belong to a wider law than the others.
STANDING_OUT = 10.0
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


def level_variances(weights: Floats, squares: Floats) -> tuple[Floats, float, float]:
    """As `best_variance`, but a few effects that stand out, such as holidays, may be named for a larger one.

    Returns each effect's variance, the nats saved, and those among its costs that went on the naming.
    """
    common, saved = best_variance(weights, squares)
    best = (np.full(len(weights), common), saved, 0.0)
    surprise = squares / np.maximum(weights * (1 + common * weights), 1e-300)
    levels = int(np.count_nonzero(weights))
    if surprise.max() < STANDING_OUT:
        return best
    order, count, misses = np.argsort(-surprise, kind="stable"), 1, 0
    while count <= levels // 4 and misses < 3:
        few, rest = order[:count], order[count:]
        (large, of_few), (small, of_rest) = (best_variance(weights[at], squares[at]) for at in (few, rest))
        naming = subset_bits(count, levels) / BITS_PER_NAT + log(count + 1) + VARIANCE_NATS
        saved = of_few + of_rest + VARIANCE_NATS - naming
        misses += 1
        if saved > best[1]:
            best, misses = (np.full(len(weights), small), saved, naming), 0
            best[0][few] = large
        count += (count + 1) // 2
    return best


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
