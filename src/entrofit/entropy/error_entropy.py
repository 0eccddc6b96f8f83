"""The entropy of a sample of errors, with the score psi and the curvature psi' of each error.

Let p be the Gaussian density estimate of the errors with standard deviation h / sqrt(2). Order 2 is
-log of the integral of p**2, which equals the mean of G_h(e_i - e_j) over all pairs. Order 1 is minus the
integral of p log p. The derivative of either by error i is psi(e_i) times that row's share of the weight.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from entrofit.entropy.cells import MOMENTS, Cells
from entrofit.entropy.convolution import entropy_polynomials, gaussian_taps, grid_density, score_moments
from entrofit.runtime import Floats, Ints, kernel_input

# Good to about 1e-7 for order 2 and 1e-5 for order 1, far below any sampling error.
CELLS_PER_SD = 2.0
REACH_IN_SDS = 6.0
# Of a standard Gaussian, by order.
GAUSSIAN_ENTROPY = {1: math.log(2 * math.pi * math.e) / 2, 2: math.log(4 * math.pi) / 2}


@dataclass(frozen=True)
class Kernel:
    """The bandwidth h, in the units of the errors, and the entropy's order. Infinite h is least squares."""

    bandwidth: float
    order: int = 2

    @property
    def is_least_squares(self) -> bool:
        return self.bandwidth == math.inf

    @property
    def cell_width(self) -> float:
        return self.bandwidth / (math.sqrt(2) * CELLS_PER_SD)


LEAST_SQUARES = Kernel(math.inf)


class ScoreMoments(NamedTuple):
    """Weighted means over the rows. What each row's own kernel adds to the curvature is kept apart."""

    square: float
    curvature: float
    curvature_square: float
    own_curvature: float = 0.0


class GridDensity(NamedTuple):
    """The density estimate on the grid of its cells. Both orders can share one."""

    cells: Cells
    taps: Floats
    heights: Floats
    starts: Ints

    @classmethod
    def of(
        cls, cells: Cells, cells_per_sd: float = CELLS_PER_SD, reach: float = REACH_IN_SDS
    ) -> "GridDensity":
        taps = gaussian_taps(cells_per_sd, reach, MOMENTS)
        return cls(cells, taps, *grid_density(cells.index, cells.moments, taps))

    def entropy(self, order: int) -> "ErrorEntropy":
        value, taylor, own = entropy_polynomials(
            self.heights, self.starts, self.cells.moments, self.taps, order
        )
        return ErrorEntropy(value + math.log(self.cells.width), self.cells, taylor, own)


@dataclass(frozen=True)
class ErrorEntropy:
    """The entropy in nats under a kernel of finite width."""

    value: float
    cells: Cells
    taylor: Floats
    own: Floats

    def score(self, errors: Floats) -> tuple[Floats, Floats]:
        """psi and psi' at errors of the sample, holding the density fixed."""
        return self.cells.derivatives(self.taylor, errors)

    def moments(self, rows: float) -> ScoreMoments:
        """For a sample of `rows` distinct rows; `inf` keeps each row's own kernel in."""
        square, curvature, curvature_square, own = score_moments(
            self.cells.moments, self.taylor, self.own, 1 / rows
        )
        area = self.cells.width**2
        return ScoreMoments(square / area, curvature / area, curvature_square / area / area, own / area)


@dataclass(frozen=True)
class GaussianEntropy:
    """The limit of a wide kernel, which sees only the variance: least squares."""

    mean: float
    variance: float

    @property
    def value(self) -> float:
        return GAUSSIAN_ENTROPY[1] + math.log(self.variance) / 2

    def score(self, errors: Floats) -> tuple[Floats, Floats]:
        return (errors - self.mean) / self.variance, np.full(len(errors), 1 / self.variance)

    def moments(self, rows: float) -> ScoreMoments:
        precision = 1 / self.variance
        return ScoreMoments(precision, precision, precision * precision)


Entropy = ErrorEntropy | GaussianEntropy


def error_entropy(
    errors: ArrayLike, kernel: Kernel, weights: ArrayLike | None = None, origin: float | None = None
) -> Entropy:
    """The entropy of finite errors, of which at least one has a positive weight. Nothing is validated.

    `origin` anchors the grid, and should lie in the bulk of the errors.
    """
    values = kernel_input(errors)
    mass = np.ones(len(values)) if weights is None else kernel_input(weights)
    if kernel.is_least_squares:
        total = mass.sum()
        mean = float(mass @ values / total)
        variance = float((mass * (values - mean)) @ (values - mean) / total)
        return GaussianEntropy(mean, max(variance, 1e-150))
    if origin is None:
        origin = middle_value(values)
    return GridDensity.of(Cells.of(values, mass, origin, kernel.cell_width)).entropy(kernel.order)


def middle_value(values: Floats) -> float:
    """The median of a few of the values."""
    few = np.sort(values[:: len(values) // 32 + 1])
    return float(few[len(few) // 2])
