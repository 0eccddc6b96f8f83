"""The order and bandwidth that give the least estimated variance, mean(psi**2) / mean(psi')**2."""

import math
from collections.abc import Sequence

from entrofit.entropy import LEAST_SQUARES, Cells, GridDensity, Kernel, ScoreMoments
from entrofit.noise.ranked import Ranked
from entrofit.noise.weights import effective_rows
from entrofit.runtime import Floats

# Both were fitted on twenty simulated noise laws at 200 and 2,000 rows, where the optimum is flat.
CHOICE_COST_IN_PARAMETERS = 16.0
OWN_CURVATURE_COST = 0.25
WIDEST_IN_SCALES = 8.0
NARROWEST_IN_SCALES = 1 / 256
DEPENDENT_FLOOR_IN_SCALES = 2.0


def dependent_floor(residuals: Floats, weights: Floats) -> float:
    """The narrowest bandwidth to consider when the noise depends on X."""
    return DEPENDENT_FLOOR_IN_SCALES * Ranked.of(residuals, weights).scale


def optimism(moments: ScoreMoments, rows: float, parameters: float) -> float:
    """How many times the true variance exceeds mean(psi**2) / mean(psi')**2 on the fitted rows.

    The curvature is uncertain where psi' is rough, and where a row has few neighbours under its kernel.
    Fitting and choosing both seek out its lucky side, so without this factor narrow kernels always win.
    """
    if moments.curvature <= 0:
        return math.inf
    roughness = max(moments.curvature_square / moments.curvature**2 - 1, 0.0) / rows
    sparseness = moments.own_curvature / moments.curvature
    exponent = (parameters + CHOICE_COST_IN_PARAMETERS) * roughness + OWN_CURVATURE_COST * sparseness
    return math.exp(min(exponent, 50.0))


def choose_kernel(
    residuals: Floats,
    weights: Floats,
    *,
    parameters: float,
    floor: float = 0.0,
    orders: Sequence[int] = (1, 2),
    near: float | None = None,
) -> Kernel:
    """The best kernel no narrower than `floor`, or least squares if none is clearly better.

    The rows are distinct, with positive weights and no gross outliers. `parameters` is how many were
    fitted to get the residuals. With `near`, the search only climbs from that bandwidth.
    """
    ladder = _Ladder(residuals, weights, parameters, orders)
    if ladder.rows < 2 * parameters + 4 or not ladder.scale > 0:
        return LEAST_SQUARES
    # Rungs are half octaves of the scale.
    top = round(2 * math.log2(WIDEST_IN_SCALES))
    bottom = math.ceil(2 * math.log2(max(floor / ladder.scale, NARROWEST_IN_SCALES)) - 1e-9)
    if bottom > top:
        return LEAST_SQUARES
    if near is None:
        for rung in range(max(top - 2, bottom), bottom - 1, -2):
            if ladder.variance(rung) > 2 * ladder.variance(ladder.best) and rung < -2:
                break
    else:
        ladder.variance(min(max(round(2 * math.log2(near / ladder.scale)), bottom), top))
    while untried := [
        rung for rung in (ladder.best - 1, ladder.best + 1) if ladder.is_new(rung, bottom, top)
    ]:
        for rung in untried:
            ladder.variance(rung)
    variance, kernel = ladder.tried[ladder.best]
    return kernel if variance < ladder.least_squares_variance else LEAST_SQUARES


def choose_order(residuals: Floats, weights: Floats, bandwidth: float, *, parameters: float) -> Kernel:
    """The better order at a given bandwidth."""
    return _Ladder(residuals, weights, parameters, (2, 1)).better_order(bandwidth)[1]


class _Ladder:
    """The estimated variance at bandwidths half an octave apart, each worked out once."""

    def __init__(self, residuals: Floats, weights: Floats, parameters: float, orders: Sequence[int]) -> None:
        ranked = Ranked.of(residuals, weights)
        self.residuals, self.weights, self.orders, self.parameters = residuals, weights, orders, parameters
        self.origin, self.scale, self.rows = ranked.median, ranked.scale, effective_rows(weights)
        centred = residuals - weights @ residuals / weights.sum()
        self.least_squares_variance = float((weights * centred) @ centred / weights.sum())
        self.tried: dict[int, tuple[float, Kernel]] = {}

    @property
    def best(self) -> int:
        return min(self.tried, key=lambda rung: self.tried[rung][0])

    def is_new(self, rung: int, bottom: int, top: int) -> bool:
        return bottom <= rung <= top and rung not in self.tried

    def variance(self, rung: int) -> float:
        if rung not in self.tried:
            self.tried[rung] = self.better_order(self.scale * 2 ** (rung / 2))
        return self.tried[rung][0]

    def better_order(self, bandwidth: float) -> tuple[float, Kernel]:
        density = GridDensity.of(
            Cells.of(self.residuals, self.weights, self.origin, Kernel(bandwidth).cell_width)
        )
        variances = [
            self._expected_variance(density.entropy(order).moments(self.rows)) for order in self.orders
        ]
        least = min(variances)
        return least, Kernel(bandwidth, self.orders[variances.index(least)])

    def _expected_variance(self, moments: ScoreMoments) -> float:
        if moments.curvature <= 0:
            return math.inf
        return moments.square / moments.curvature**2 * optimism(moments, self.rows, self.parameters)
