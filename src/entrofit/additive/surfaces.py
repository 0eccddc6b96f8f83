"""The shortest code for the interaction of two features.

Each feature offers a short menu of centred Gaussian priors, from one direction to many. A pair's prior
is the product of one from each, times a variance, and its code is the mixture over that prior.
"""

from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from entrofit.additive.axes import Axis, spaced
from entrofit.additive.cells import Cells, Positions
from entrofit.additive.codes import best_variance
from entrofit.additive.curves import best_effect
from entrofit.runtime import Floats, Ints

KNOTS = 33
# Rarer levels share one cell. Two large categories get fewer each.
MAX_LEVELS, MAX_CROSSED_LEVELS = 1000, 200
# Up to this many levels are centred exactly. More are independent, which makes the system block diagonal.
DENSE_LEVELS = 6
# Length scale on [0, 1] and the number of directions kept, from smooth to rough.
SCALES = ((1.0, 3), (0.5, 5), (0.25, 7), (0.12, 11), (0.06, 17))
MAX_JUMPS = 8
# Places on a menu: steps at the jumps, the shape of the main effect, then a line and the scales.
STEPS, MAIN, FIRST = -1, 0, 1

Factor = Floats | None


@dataclass(frozen=True)
class Margin:
    """A feature on the coarser cells of a pair. `places` maps each cell of its axis onto them."""

    axis: Axis
    places: Floats
    knots: Ints
    positions: Positions
    shares: Floats
    jumps: tuple[int, ...]

    @classmethod
    def of(cls, axis: Axis, jumps: tuple[int, ...], levels: int) -> "Margin":
        if axis.categorical:
            common = np.argsort(-axis.counts[:-1], kind="stable")[:levels]
            knots = np.sort(common[axis.counts[common] > 0])
            places = np.full(len(axis.counts), float(len(knots)))
            places[knots] = range(len(knots))
        else:
            knots = np.arange(len(axis.nodes))
            if len(knots) > KNOTS:
                sides = [node - side for node in jumps[:MAX_JUMPS] for side in (0, 1)]
                knots = np.union1d(spaced(axis.coordinates[-1], KNOTS), np.array(sides, np.int64))
            places = np.append(np.interp(axis.nodes, axis.nodes[knots], range(len(knots))), len(knots))
        counts = Cells((places.astype(np.float32),), (len(knots) + 1,)).sums(axis.counts.copy())
        return cls(
            axis,
            places,
            knots,
            axis.cells.at_rows(places).astype(np.float32),
            counts / counts.sum(),
            jumps[:MAX_JUMPS],
        )

    def direction(self, values: Floats) -> Floats:
        """One shape as a prior: centred, and with a mean square of 1."""
        centred = (values - self.shares @ values) * (self.shares > 0)
        return centred[:, None] / max(float(self.shares @ centred**2) ** 0.5, 1e-300)

    @cached_property
    def menu(self) -> list[Factor]:
        """Square roots of the priors' covariances. None stands for independent levels."""
        size = int(np.count_nonzero(self.shares))
        if self.axis.categorical or size < 3 or not self.axis.coordinates:
            return [None if size > DENSE_LEVELS else self._root(np.eye(len(self.shares)), size - 1)]
        x, evened = (self.axis.coordinates[which][self.knots] for which in (0, -1))
        line = self.direction(np.append(x, self.shares[:-1] @ x / self.shares[:-1].sum()))
        menu: list[Factor] = [line]
        for scale, directions in SCALES:
            covariance = np.eye(len(self.shares))
            covariance[:-1, :-1] = np.exp(-(((evened[:, None] - evened) / scale) ** 2) / 2)
            menu.append(self._root(covariance + 0.02 * line @ line.T, min(directions, size - 1)))
            if directions >= 2 * size:
                break
        return menu

    @cached_property
    def steps(self) -> Floats:
        """The root of a prior that is level between the jumps."""
        pieces = np.append(np.searchsorted(self.jumps, self.knots, side="right"), -1)
        return self._root((pieces[:, None] == pieces) * 1.0, len(self.jumps) + bool(self.shares[-1]))

    def _root(self, covariance: Floats, directions: int) -> Floats:
        centring = (np.eye(len(self.shares)) - self.shares) * (self.shares > 0)[:, None]
        variances, vectors = np.linalg.eigh(centring @ covariance @ centring.T)
        return vectors[:, -directions:] * np.sqrt(np.maximum(variances[-directions:], 0) / variances[-1])


def most_levels(axes: list[Axis]) -> int:
    crossed = all(axis.categorical and len(axis.nodes) > KNOTS for axis in axes)
    return MAX_CROSSED_LEVELS if crossed else MAX_LEVELS


def _onto(first: Factor, second: Factor, table: Floats) -> Floats:
    table = table if first is None else first.T @ table
    return table if second is None else table @ second


def _transposed(factor: Factor) -> Factor:
    return None if factor is None else factor.T


def _squared(factor: Factor) -> Factor:
    return None if factor is None else (factor[:, :, None] * factor[:, None, :]).reshape(len(factor), -1)


@dataclass(frozen=True)
class Product:
    """The product of two priors, as independent blocks of coefficients."""

    first: Factor
    second: Factor
    shape: tuple[int, ...]

    @cached_property
    def sizes(self) -> tuple[int, int, int, int]:
        """Blocks and directions of the first feature, then of the second."""
        (a, b), (c, d) = (
            (size, 1) if factor is None else (1, factor.shape[1])
            for factor, size in zip((self.first, self.second), self.shape, strict=True)
        )
        return a, b, c, d

    def project(self, sums: Floats) -> Floats:
        a, b, c, d = self.sizes
        return (
            _onto(self.first, self.second, sums).reshape(a, b, c, d).swapaxes(1, 2).reshape(a * c, b * d, 1)
        )

    def expand(self, coefficients: Floats) -> Floats:
        a, b, c, d = self.sizes
        table = coefficients.reshape(a, c, b, d).swapaxes(1, 2).reshape(a * b, c * d)
        return _onto(_transposed(self.first), _transposed(self.second), table)

    def gram(self, weights: Floats) -> Floats:
        a, b, c, d = self.sizes
        table = _onto(_squared(self.first), _squared(self.second), weights).reshape(a, b, b, c, d, d)
        return table.transpose(0, 3, 1, 4, 2, 5).reshape(a * c, b * d, b * d)

    def diagonal(self, covariance: Floats) -> Floats:
        a, b, c, d = self.sizes
        table = covariance.reshape(a, c, b, d, b, d).transpose(0, 2, 4, 1, 3, 5).reshape(a * b * b, c * d * d)
        return _onto(_transposed(_squared(self.first)), _transposed(_squared(self.second)), table)


@dataclass(frozen=True)
class PairSmoother:
    """A coded interaction. `choice` indexes the two menus; the other fields are as in `Smoother`."""

    choice: tuple[int, int]
    saved: float
    cost: float
    product: Product
    root: Floats
    kind: str = "pair"
    jumps: tuple[int, ...] = ()

    @cached_property
    def covariance(self) -> Floats:
        return self.root @ self.root.swapaxes(1, 2)

    def apply(self, sums: Floats) -> Floats:
        return self.product.expand(self.covariance @ self.product.project(sums))

    def carried(self, variances: Floats) -> Floats:
        return self.product.diagonal(self.covariance @ self.product.gram(variances) @ self.covariance)

    @cached_property
    def variance(self) -> Floats:
        return np.maximum(self.product.diagonal(self.covariance), 0)


def best_surface(
    margins: tuple[Margin, Margin],
    mains: list[Floats | None],
    weights: Floats,
    sums: Floats,
    start: tuple[int, int] | None,
    jump_nats: float,
) -> PairSmoother:
    """Climb through the two menus from `start`. A feature's main effect, if it has one, heads its menu.

    `jump_nats` pays for the places of jumps that the main effects have not named.
    """
    menus = [dict(enumerate(margin.menu, FIRST)) for margin in margins]
    for menu, margin, main in zip(menus, margins, mains, strict=True):
        if main is not None and np.count_nonzero(margin.shares) > 2:
            menu[MAIN] = margin.direction(np.append(main[margin.knots], main[-1]))
        if margin.jumps:
            menu[STEPS] = margin.steps
    naming = log(len(menus[0]) * len(menus[1])) / 2 + jump_nats
    tried: dict[tuple[int, int], PairSmoother] = {}

    def best_of(choices: list[tuple[int, int]]) -> PairSmoother:
        for i, j in choices:
            if (i, j) not in tried and i in menus[0] and j in menus[1]:
                tried[i, j] = _coded(
                    (i, j), Product(menus[0][i], menus[1][j], sums.shape), weights, sums, naming
                )
        return max(tried.values(), key=lambda smoother: smoother.saved)

    if start and start[0] in menus[0] and start[1] in menus[1]:
        best = best_of([start])
    else:
        best = best_of([(min(rank, max(menus[0])), min(rank, max(menus[1]))) for rank in (FIRST, 3, 4)])
    while True:
        i, j = best.choice
        nearby = [(i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)]
        moved = best_of([*nearby, (MAIN, j), (i, MAIN), (STEPS, j), (i, STEPS), (STEPS, STEPS)])
        if moved is best:
            return best
        best = moved


def jumps_of_surface(
    margins: tuple[Margin, Margin], values: Floats, precision: Floats, residuals: Floats
) -> list[tuple[int, ...]]:
    """Where each feature makes the surface jump.

    The surface's leading shape along the other feature is held, which leaves a curve in this one.
    """
    roots = [np.sqrt(margin.shares) for margin in margins]
    left, sizes, right = np.linalg.svd(roots[0][:, None] * values * roots[1], full_matrices=False)
    held = ((roots[0] * left[:, 0]) @ values, values @ (roots[1] * right[0]))
    factors = [
        Cells((other.positions,), shape.shape).at_rows(shape)
        for other, shape in zip(margins[::-1], held, strict=True)
    ]
    sums = precision * (factors[0] * factors[1] / max(sizes[0], 1e-300) + residuals)
    found: list[tuple[int, ...]] = []
    for margin, factor in zip(margins, factors, strict=True):
        axis = margin.axis
        if axis.categorical or len(axis.nodes) < 4:
            found.append(())
            continue
        curve = best_effect(
            axis, axis.cells.sums(precision * factor**2), axis.cells.sums(sums * factor), each_value=False
        )
        found.append(curve.jumps[:MAX_JUMPS])
    return found


def _coded(
    choice: tuple[int, int], product: Product, weights: Floats, sums: Floats, naming: float
) -> PairSmoother:
    gram = product.gram(weights)
    precisions, vectors = np.linalg.eigh(gram) if gram.shape[1] > 1 else (gram[:, 0], np.ones_like(gram))
    precisions = np.maximum(precisions, 0)
    squares = (vectors.swapaxes(1, 2) @ product.project(sums))[:, :, 0] ** 2
    variance, saved = best_variance(precisions.ravel(), squares.ravel())
    posterior = variance / (1 + variance * precisions)
    cost = float(np.sum(posterior * squares)) / 2 - saved + naming
    return PairSmoother(choice, saved - naming, cost, product, vectors * np.sqrt(posterior)[:, None, :])
