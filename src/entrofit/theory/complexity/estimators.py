"""The minimum complexity estimators of Barron and Cover and of Barron, and the index of resolvability."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from entrofit.coding import BITS_PER_NAT
from entrofit.runtime import Floats
from entrofit.theory.complexity.families import (
    DensityFamily,
    FamilyLike,
    ListedFamily,
    Member,
    RegressionFamily,
    Rows,
    as_family,
)
from entrofit.theory.complexity.penalties import Penalty, log_complexity
from entrofit.theory.integrals import Function, jumps_of, squared_error, unit_rule, values_at
from entrofit.theory.limits import check_positive

# As a share of the variance of Y, so that bits still cost something in data without noise.
LEAST_NOISE_VARIANCE = 1e-9
# Fourth powers must not overflow.
LARGEST_VALUE = 1e50


@dataclass(frozen=True)
class Estimate:
    """The chosen member, its length, and the two terms of the sum that it minimises."""

    function: Any
    bits: float
    loss: float
    penalty: float

    @property
    def total(self) -> float:
        return self.loss + self.penalty


@dataclass(frozen=True)
class Rescaled:
    """center + scale * function(x)."""

    function: Function
    center: float
    scale: float

    def __call__(self, x: Floats) -> Floats:
        return self.center + self.scale * self.function(x)

    @property
    def jumps(self) -> Floats:
        return jumps_of(self.function)


def density_estimate(family: FamilyLike, x: ArrayLike) -> Estimate:
    """Barron and Cover's estimator: the q of least L(q) - sum of log2 q(x_i). Both terms are in bits."""
    family = as_family(family, DensityFamily)
    values = _sample("x", x, flat=not isinstance(family, ListedFamily))

    def judged(member: Member) -> Estimate:
        loss = -BITS_PER_NAT * float(np.sum(member.function.logpdf(values)))
        if not loss > -math.inf:
            raise ValueError(f"The density {member.function!r} is infinite or undefined at one of the rows.")
        return Estimate(*member, loss, member.bits)

    best = min(map(judged, family.density_shortlist(values)), key=lambda estimate: estimate.total)
    if best.loss == math.inf:
        raise ValueError("Every density of the family is zero at one of the rows.")
    return best


def regression_estimate(
    family: FamilyLike, x: ArrayLike, y: ArrayLike, penalty: float | Penalty = 1.0
) -> Estimate:
    """Barron's estimator: the f of least sum of (y_i - f(x_i))**2, plus lambda L(f).

    `penalty` is lambda, such as `barron_lambda(b)`, or a `Penalty`, such as `Penalty.proposition_3()`.
    """
    family, penalty = as_family(family, RegressionFamily), _as_penalty(penalty)
    rows = _rows(x, y, flat=not isinstance(family, ListedFamily))
    return _cheapest(
        family.shortlist(rows, penalty),
        lambda function: float(np.sum((rows.y - values_at(function, rows.x)) ** 2)),
        penalty,
    )


def practical_estimate(family: FamilyLike, x: ArrayLike, y: ArrayLike) -> Estimate:
    """Proposition 3 made usable: on standardised y, the penalty is ln(2) s**2 L(f) max(1, C(f) / C(Y)).

    s**2 estimates the noise's variance from neighbours in x. A function no wilder than Y pays no surcharge.
    The function comes back in the units of y; the loss and the penalty are those of standardised y.
    """
    rows = _rows(x, y, flat=True)
    center, scale = float(rows.y.mean()), float(rows.y.std()) if np.ptp(rows.y) else 1.0
    standard = (rows.y - center) / scale
    steps = np.diff(standard[np.argsort(rows.x, kind="stable")])
    noise_variance = max(float(steps @ steps) / (2 * max(len(steps), 1)), LEAST_NOISE_VARIANCE)
    squares = standard**2
    allowance = math.exp(log_complexity(squares.mean(), np.mean(squares**2)))
    best = regression_estimate(family, rows.x, standard, Penalty(noise_variance / BITS_PER_NAT, allowance))
    return replace(best, function=Rescaled(best.function, center, scale))


def resolvability(family: FamilyLike, target: Function, n: float, penalty: float | Penalty = 1.0) -> float:
    """R_n(h): the least ||f - h||**2 + lambda L(f) / n over the family, for X uniform on [0, 1]."""
    check_positive("n", n)
    family, penalty = as_family(family, RegressionFamily), _as_penalty(penalty)
    x, weights = unit_rule(target)
    members = family.shortlist(Rows(x, values_at(target, x), n * weights), penalty)
    return _cheapest(members, lambda function: n * squared_error(function, target), penalty).total / n


def _cheapest(members: Iterable[Member], loss: Callable[[Function], float], penalty: Penalty) -> Estimate:
    estimates = (Estimate(*member, loss(member.function), penalty.of(*member)) for member in members)
    return min(estimates, key=lambda estimate: estimate.total)


def _as_penalty(penalty: float | Penalty) -> Penalty:
    return penalty if isinstance(penalty, Penalty) else Penalty(penalty)


def _rows(x: ArrayLike, y: ArrayLike, flat: bool) -> Rows:
    inputs, responses = _sample("x", x, flat), _sample("y", y, flat=True)
    if len(inputs) != len(responses):
        raise ValueError(f"x has {len(inputs)} rows, but y has {len(responses)}.")
    return Rows(inputs, responses, np.ones(len(inputs)))


def _sample(name: str, values: ArrayLike, flat: bool) -> Floats:
    array = np.asarray(values, dtype=np.float64)
    if not array.ndim or not array.size or (flat and array.ndim > 1):
        raise ValueError(
            f"{name} must hold one value for each of one or more rows, but has shape {array.shape}."
        )
    if not (usable := np.abs(array) < LARGEST_VALUE).all():
        row = np.argwhere(~usable)[0, 0]
        raise ValueError(
            f"{name} must be finite and smaller than {LARGEST_VALUE:g}, but row {row} is {array[row]}."
        )
    return array
