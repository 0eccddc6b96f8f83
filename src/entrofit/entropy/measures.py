"""The public entropy measures: validated, and on a grid fine enough to match the definitions."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from entrofit.entropy.cells import Cells
from entrofit.entropy.error_entropy import GridDensity, middle_value
from entrofit.runtime import Floats, kernel_input

# log p has sharper features than p**2, so order 1 needs the finer grid.
LEAST_CELLS_PER_SD = {1: 6, 2: 4}
REACH_IN_SDS = 8.0


def information_potential(errors: ArrayLike, bandwidth: float, weights: ArrayLike | None = None) -> float:
    """Mean of the Gaussian kernel G_h(e_i - e_j) over all pairs of errors, in O(n) time.

    Parameters
    ----------
    errors : array-like of shape (n,)
    bandwidth : float
        The kernel's standard deviation h, in the units of the errors.
    weights : array-like of shape (n,), optional
        An error of weight k counts as k equal errors.
    """
    return math.exp(-renyi_entropy(errors, bandwidth, 2, weights))


def renyi_entropy(
    errors: ArrayLike, bandwidth: float, order: int = 2, weights: ArrayLike | None = None
) -> float:
    """Entropy in nats of the errors' Gaussian density estimate of width h / sqrt(2), in O(n) time.

    Parameters
    ----------
    errors : array-like of shape (n,)
    bandwidth : float
        h, in the units of the errors.
    order : {2, 1}
        2 is Rényi's quadratic entropy, -log(information_potential). 1 is Shannon's.
    weights : array-like of shape (n,), optional
        An error of weight k counts as k equal errors.
    """
    if order not in (1, 2):
        raise ValueError(f"order must be 1 (Shannon) or 2 (Rényi), not {order!r}.")
    check_bandwidth(bandwidth)
    values, mass = _checked_sample(errors, weights)
    if bandwidth == math.inf:
        return math.inf
    sd = bandwidth / math.sqrt(2)
    # Dividing by a power of two is exact, so far errors keep their distances from each other.
    width = 2.0 ** math.floor(math.log2(sd / LEAST_CELLS_PER_SD[order]))
    if float(max(values.max(), -values.min())) > 1e300 * width:
        raise ValueError(f"bandwidth {bandwidth:g} is too small for errors of this size.")
    cells = Cells.of(values, mass, round(middle_value(values) / width) * width, width)
    return GridDensity.of(cells, sd / width, REACH_IN_SDS).entropy(int(order)).value


def check_bandwidth(bandwidth: object) -> None:
    if isinstance(bandwidth, bool) or not isinstance(bandwidth, Real) or not float(bandwidth) > 0:
        raise ValueError(f"bandwidth must be a number above 0, not {bandwidth!r}.")


def _checked_sample(errors: ArrayLike, weights: ArrayLike | None) -> tuple[Floats, Floats]:
    values = kernel_input(errors)
    if values.ndim != 1 or not values.size:
        raise ValueError(f"errors must be one-dimensional and not empty, but have shape {values.shape}.")
    if not (finite := np.isfinite(values)).all():
        raise ValueError(f"errors must be finite, but row {finite.argmin()} is {values[finite.argmin()]}.")
    if weights is None:
        return values, np.ones(len(values))
    mass = kernel_input(weights)
    if mass.shape != values.shape:
        raise ValueError(f"weights have shape {mass.shape}, but errors have shape {values.shape}.")
    if not (mass.min() >= 0 and 0 < mass.max() < math.inf):
        raise ValueError("weights must be finite, not negative and not all zero.")
    return values, mass
