"""Penalised cubic splines whose penalty varies along the feature, and their mixture code.

The coefficients' differences of order 2 or 3 are independent Gaussians. Their log precision is linear
between a few control points. With A the Gram matrix plus the penalty and b the projected sums, the
mixture over coefficients saves  b'A^-1 b / 2 - log det A / 2 + sum(log precision) / 2  nats, up to
the polynomial that the penalty leaves free. A is banded, so one evaluation is linear in the knots.
"""

from dataclasses import dataclass
from math import exp, log

import numpy as np

from entrofit.additive.codes import coefficient_nats
from entrofit.runtime import Floats, compiled

# Log precisions are relative to the mean weight of a coefficient. Beyond these the factor loses its digits.
LOOSEST, STIFFEST = -22.0, 17.0
CONTROL_NATS = 0.25
PENALTY_NATS = 0.7
DIFFERENCES = {2: np.array([1.0, -2.0, 1.0, 0.0]), 3: np.array([1.0, -3.0, 3.0, -1.0])}


@compiled
def _basis(coordinate: float, segments: int) -> tuple[int, float, float, float, float]:
    first = min(int(coordinate * segments), segments - 1)
    t = coordinate * segments - first
    s = 1 - t
    return first, s * s * s / 6, (t * t * (3 * t - 6) + 4) / 6, (s * s * (3 * s - 6) + 4) / 6, t * t * t / 6


@compiled
def _project(coordinate: Floats, weights: Floats, sums: Floats, system: Floats) -> None:
    """Fill row i of `system` with the Gram entries (i, i) to (i, i + 3), then the projected sum."""
    for node in range(len(coordinate)):
        first, b0, b1, b2, b3 = _basis(coordinate[node], len(system) - 3)
        basis = (b0, b1, b2, b3)
        for i in range(4):
            system[first + i, 4] += basis[i] * sums[node]
            for j in range(i, 4):
                system[first + i, j - i] += basis[i] * basis[j] * weights[node]


@compiled
def _factor(system: Floats, difference: Floats, controls: Floats, out: Floats) -> tuple[float, float]:
    """Write L D L' and L^-1 b to `out`; return b'A^-1 b / 2 and the cost in nats."""
    size = len(system)
    penalised = size - (3 if difference[3] else 2)
    for i in range(size):
        for j in range(5):
            out[i, j] = system[i, j]
    spans = len(controls) - 1
    span, precision, growth = -1, exp(controls[0]), 1.0
    fit, cost, product = 0.0, 0.0, 1.0
    for i in range(size):
        if i < penalised:
            along = (i + 0.5) * spans / penalised
            if spans and int(along) != span:
                span = int(along)
                rise = controls[span + 1] - controls[span]
                precision, growth = exp(controls[span] + rise * (along - span)), exp(rise * spans / penalised)
            for j in range(min(4, size - i)):
                for k in range(j, 4):
                    out[i + j, k - j] += precision * difference[j] * difference[k]
            product /= precision
            precision *= growth
        # Rounding must err towards shrinking, or the free polynomial would get a negative penalty.
        pivot = out[i, 0] = out[i, 0] + 1e-14 * precision
        if not pivot > 0:
            return 0.0, np.inf
        inverse = 1 / pivot
        for j in range(1, min(4, size - i)):
            ratio = out[i, j] * inverse
            for k in range(j, 4):
                out[i + j, k - j] -= ratio * out[i, k]
            out[i + j, 4] -= ratio * out[i, 4]
        fit += out[i, 4] * out[i, 4] * inverse
        product *= pivot
        if not 1e-100 < product < 1e100:
            cost, product = cost + log(product), 1.0
    for j in range(spans):
        product *= 1 + (controls[j + 1] - controls[j]) ** 2 / 9
    return fit / 2, (cost + log(product)) / 2 + CONTROL_NATS * spans


@compiled
def _descend(system: Floats, difference: Floats, controls: Floats, step: float, work: Floats) -> float:
    """Pattern search on the controls, in place; returns the nats saved."""
    fit, cost = _factor(system, difference, controls, work)
    best = fit - cost
    while step > (0.9 if len(controls) > 1 else 0.4):
        before = best
        for j in range(len(controls)):
            for move in (step, -step):
                moved = False
                while LOOSEST <= controls[j] + move <= STIFFEST:
                    controls[j] += move
                    fit, cost = _factor(system, difference, controls, work)
                    if not fit - cost > best + 0.01:
                        controls[j] -= move
                        break
                    best, moved = fit - cost, True
                if moved:
                    break
        if not best > before + 1:
            step /= 2
    return best


@compiled
def _scan(system: Floats, difference: Floats, controls: Floats, work: Floats) -> None:
    """Set the one control to the best of a coarse grid: the code length can have two minima."""
    best, chosen = -np.inf, 0.0
    for index in range(int((STIFFEST - LOOSEST) / 3) + 1):
        controls[0] = STIFFEST - 3 * index
        fit, cost = _factor(system, difference, controls, work)
        if fit - cost > best:
            best, chosen = fit - cost, controls[0]
    controls[0] = chosen


@compiled
def _root(coordinate: Floats, factor: Floats, inverse: Floats, out: Floats) -> None:
    """Fill `out`, nodes by coefficients, with B L'^-1 D^-1/2."""
    size = len(factor)
    for i in range(size - 1, -1, -1):
        inverse[i, i] = 1 / np.sqrt(factor[i, 0])
        for j in range(1, min(4, size - i)):
            ratio = factor[i, j] / factor[i, 0]
            for k in range(size):
                inverse[i, k] -= ratio * inverse[i + j, k]
    for node in range(len(coordinate)):
        i, b0, b1, b2, b3 = _basis(coordinate[node], size - 3)
        for k in range(size):
            out[node, k] = (
                b0 * inverse[i, k] + b1 * inverse[i + 1, k] + b2 * inverse[i + 2, k] + b3 * inverse[i + 3, k]
            )


@compiled
def _polynomials(system: Floats, out: Floats) -> None:
    """Gram matrix and sums of the splines with coefficients 1, i and i^2 / 2, made triangular.

    The best line is then taken out of the sums: it is free, and a steep one would swamp their digits.
    """
    middle = len(system) / 2
    for i in range(len(system)):
        here = (1.0, i - middle, (i - middle) ** 2 / 2)
        for j in range(min(4, len(system) - i)):
            there = (1.0, i + j - middle, (i + j - middle) ** 2 / 2)
            entry = system[i, j] * (1.0 if j else 0.5)
            for a in range(3):
                for b in range(3):
                    out[a, b] += entry * (here[a] * there[b] + here[b] * there[a])
        for a in range(3):
            out[a, 3] += here[a] * system[i, 4]
    for a in range(2):
        for b in range(a + 1, 3):
            ratio = out[a, b] / out[a, a]
            for k in range(4):
                out[b, k] -= ratio * out[a, k]
    slope = out[1, 3] / max(out[1, 1], 1e-9)
    level = (out[0, 3] - slope * out[0, 1]) / out[0, 0]
    for i in range(len(system)):
        for j in range(max(i - 3, 0), min(i + 4, len(system))):
            system[i, 4] -= system[min(i, j), abs(i - j)] * (level + slope * (j - middle))


@dataclass(frozen=True)
class Knots:
    """Sums projected on the splines of evenly spaced knots, in units where a mean weight is 1."""

    coordinate: Floats
    system: Floats
    unit: float
    line_fit: float
    free_nats: dict[int, float]

    @classmethod
    def of(cls, coordinate: Floats, weights: Floats, sums: Floats, segments: int) -> "Knots":
        system, unit = np.zeros((segments + 3, 5)), float(weights.sum()) / segments
        _project(coordinate, weights / unit, sums / np.sqrt(unit), system)
        reduced = np.zeros((3, 4))
        _polynomials(system, reduced)
        # The free polynomial is taken out of the determinant and coded in two parts instead.
        free_nats, nats = {}, PENALTY_NATS - log(reduced[0, 0]) / 2
        for degree in (1, 2):
            pivot = reduced[degree, degree]
            if not pivot > 1e-9:
                break
            nats += coefficient_nats(reduced[degree, 3] ** 2 / pivot) - log(pivot) / 2
            free_nats[degree + 1] = nats
        return cls(coordinate, system, unit, reduced[1, 3] ** 2 / max(reduced[1, 1], 1e-9) / 2, free_nats)

    def even(self, order: int) -> "Spline":
        """The best spline with one penalty throughout."""
        controls = np.zeros(1)
        _scan(self.system, DIFFERENCES[order], controls, np.empty_like(self.system))
        return self.tuned(order, controls, 1.5)

    def tuned(self, order: int, controls: Floats, step: float) -> "Spline":
        factor = np.empty_like(self.system)
        _descend(self.system, DIFFERENCES[order], controls, step, factor)
        fit, cost = _factor(self.system, DIFFERENCES[order], controls, factor)
        fit += self.line_fit
        return Spline(self, order, controls, factor, fit - cost - self.free_nats[order], fit)


@dataclass(frozen=True)
class Spline:
    """A spline fitted to centred sums: it gains `fit` nats on the data and saves `saved` in all."""

    knots: Knots
    order: int
    controls: Floats
    factor: Floats
    saved: float
    fit: float

    @property
    def segments(self) -> int:
        return len(self.factor) - 3

    def adapted(self) -> "Spline":
        """Let the penalty vary, on ever more control points while that pays."""
        best, latest, failures = self, self, 0
        for count in (2, 3, 5, 9, 17, 33):
            if 3 * count > self.segments + 3 or failures == 3:
                break
            known = len(latest.controls)
            start = np.interp(np.arange(count) * (known - 1) / (count - 1), np.arange(known), latest.controls)
            latest = self.knots.tuned(self.order, start, 4.0)
            best, failures = (latest, 0) if latest.saved > best.saved else (best, failures + 1)
        return best

    def root(self) -> Floats:
        """Z, nodes by coefficients, such that Z Z' is the posterior covariance of the curve."""
        size = len(self.factor)
        out = np.empty((len(self.knots.coordinate), size))
        factor = self.factor * self.knots.unit
        _root(self.knots.coordinate, factor, np.zeros((size, size)), out)
        return out
