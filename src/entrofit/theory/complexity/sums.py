"""The three summability conditions on a code, over the codewords of one finite stage of a family.

A condition holds if its sum stays bounded as the family's limits grow.
"""

import numpy as np
from scipy.special import logsumexp

from entrofit.coding import BITS_PER_NAT
from entrofit.theory.complexity.families import Family, FamilyLike, as_family
from entrofit.theory.limits import check_positive


def kraft_sum(family: FamilyLike) -> float:
    """The sum of 2 ** -L. It is at most 1 for a prefix code."""
    return light_tail_sum(family, 1.0)


def light_tail_sum(family: FamilyLike, alpha: float) -> float:
    """The sum of 2 ** (-alpha L), or `inf` on overflow. The light tail needs it for some alpha below 1."""
    check_positive("alpha", alpha)
    with np.errstate(over="ignore"):
        return float(np.exp(_log_sum(family, alpha)))


def log_strong_tail_sum(family: FamilyLike, epsilon: float) -> float:
    """ln of the sum of exp(-epsilon L), which is often huge. The strong tail needs it for every epsilon."""
    check_positive("epsilon", epsilon)
    return _log_sum(family, epsilon * BITS_PER_NAT)


def _log_sum(family: FamilyLike, alpha: float) -> float:
    bits, log_counts = as_family(family, Family).lengths()
    return float(logsumexp((log_counts - alpha * bits) / BITS_PER_NAT))
