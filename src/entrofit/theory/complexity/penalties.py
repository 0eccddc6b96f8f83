"""What a function's code length costs beside its squared errors."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from entrofit.coding import BITS_PER_NAT
from entrofit.theory.integrals import Function, moments
from entrofit.theory.limits import check_positive

# A weight of exp(600) loses to everything, and can still be multiplied without overflow.
LARGEST_LOG_WEIGHT = 600.0


def barron_lambda(interval_length: float) -> float:
    """5 b**2 / (3 log2 e) per bit, for Y and every function within one interval of length b."""
    check_positive("interval_length", interval_length)
    return 5 * interval_length**2 / (3 * BITS_PER_NAT)


def log_complexity(second: ArrayLike, fourth: ArrayLike) -> Any:
    """ln C(f) of Proposition 3, from E f**2 and E f**4. C = C1 ln C1, and C1 = (E f**4 + e) exp(2 E f**2)."""
    log_c1 = np.log(np.add(fourth, math.e)) + np.multiply(second, 2)
    return log_c1 + np.log(log_c1)


@dataclass(frozen=True)
class Penalty:
    """per_bit * L(f) * max(1, C(f) / allowance). With no allowance given, this is Barron's lambda * L(f)."""

    per_bit: float = 1.0
    allowance: float = math.inf

    def __post_init__(self) -> None:
        check_positive("per_bit", self.per_bit)
        if self.weighs_behaviour:
            check_positive("allowance", self.allowance)

    @classmethod
    def proposition_3(cls) -> "Penalty":
        """C(f) L(f), as printed: C is never below e, so an allowance of 1 exempts nothing."""
        return cls(1.0, 1.0)

    @property
    def weighs_behaviour(self) -> bool:
        return self.allowance != math.inf

    def charge(self, bits: ArrayLike, second: ArrayLike = 0.0, fourth: ArrayLike = 0.0) -> Any:
        """The cost of functions with these lengths and moments. It never falls as a moment grows."""
        cost = np.multiply(bits, self.per_bit)
        if not self.weighs_behaviour:
            return cost
        log_weight = log_complexity(second, fourth) - math.log(self.allowance)
        return cost * np.exp(np.minimum(np.maximum(log_weight, 0), LARGEST_LOG_WEIGHT))

    def of(self, function: Function, bits: float) -> float:
        return float(self.charge(bits, *(moments(function) if self.weighs_behaviour else ())))
