"""Integrals over [0, 1] that see every jump of a function, however narrow its spike."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from entrofit.runtime import Floats

Function = Callable[[Floats], Floats]

_EDGES = np.linspace(0, 1, 2049)


class Density(Protocol):
    """Anything with a log density, such as a frozen `scipy.stats` law."""

    def logpdf(self, x: Floats) -> Floats: ...


def values_at(function: Function, x: Floats) -> Floats:
    """One finite value per input. A function that returns a single number is a constant."""
    values = np.asarray(function(x), dtype=np.float64)
    if values.shape not in ((), (len(x),)):
        raise ValueError(f"A function must give one value per input: got shape {values.shape} for {len(x)}.")
    if not np.isfinite(values).all():
        raise ValueError(f"A function must give finite values, but {function!r} does not.")
    return np.broadcast_to(values, len(x))


def gauss_rule(edges: ArrayLike, order: int) -> tuple[Floats, Floats]:
    """Nodes and weights of Gauss's rule on each interval between ascending edges."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    bounds = np.asarray(edges, dtype=np.float64)[:, None]
    halves = np.diff(bounds, axis=0) / 2
    return (bounds[:-1] + halves * (nodes + 1)).ravel(), (halves * weights).ravel()


def jumps_of(function: object) -> Floats:
    """Where a function says that it jumps, in its optional attribute `jumps`."""
    return np.asarray(getattr(function, "jumps", ()), dtype=np.float64)


def unit_rule(*functions: object) -> tuple[Floats, Floats]:
    """A rule on [0, 1] cut at the functions' jumps: exact for steps, and for cosine series."""
    return gauss_rule(np.unique(np.concatenate([_EDGES, *map(jumps_of, functions)])), 2)


def moments(function: Function) -> tuple[float, float]:
    """E f(X)**2 and E f(X)**4 for X uniform on [0, 1]."""
    x, weights = unit_rule(function)
    squares = values_at(function, x) ** 2
    return float(weights @ squares), float(weights @ squares**2)


def squared_error(function: Function, target: Function) -> float:
    """The squared L2 distance on [0, 1]."""
    sizes, weights = _error_sizes(function, target)
    return float(weights @ sizes**2)


def truncated_error(function: Function, target: Function) -> float:
    """E min(|f(X) - h(X)|, 1), which tends to 0 exactly when f tends to h in probability."""
    sizes, weights = _error_sizes(function, target)
    return float(weights @ np.minimum(sizes, 1))


def l1_distance(first: Density, second: Density) -> float:
    """The integral of |p - q| over [0, 1]."""
    x, weights = unit_rule(first, second)
    return float(weights @ np.abs(np.exp(first.logpdf(x)) - np.exp(second.logpdf(x))))


def kullback_leibler(truth: Density, estimate: Density) -> float:
    """The integral of p ln(p / q) over [0, 1], in nats."""
    x, weights = unit_rule(truth, estimate)
    log_p = truth.logpdf(x)
    inside = log_p > -np.inf
    return float((weights * np.exp(log_p))[inside] @ (log_p[inside] - estimate.logpdf(x[inside])))


def _error_sizes(function: Function, target: Function) -> tuple[Floats, Floats]:
    x, weights = unit_rule(function, target)
    return np.abs(values_at(function, x) - values_at(target, x)), weights
