"""Jumps and kinks at free places, on top of a constant or a spline, in a two-part code.

With Z Z' the posterior covariance of the present curve, a new column c gains
(c'r)^2 / (c'Wc - |Z'Wc|^2) / 2 nats. For steps and hinges both parts are running sums, so one pass
over the nodes prices every place.
"""

from dataclasses import dataclass
from math import log, sqrt

import numpy as np

from entrofit.additive.codes import coefficient_nats
from entrofit.runtime import Bools, Floats, Ints, compiled

JUMP, KINK = 0, 1
LINE = (KINK, 0)
MAX_BREAKS = 40
# Fewer rows than this between two breaks would let the curve follow stray rows.
MIN_ROWS = 5.0
BREAK_NATS = 1.0

Break = tuple[int, int]


@compiled
def _explain(x: Floats, weights: Floats, root: Floats, sign: float, spare: Floats) -> None:
    """Add `sign` |Z'Wc|^2 to `spare`, for the step and the hinge c at each node."""
    steps, hinges = np.zeros(root.shape[1]), np.zeros(root.shape[1])
    for node in range(len(x) - 1, -1, -1):
        gap = x[min(node + 1, len(x) - 1)] - x[node]
        of_step, of_hinge = 0.0, 0.0
        for k in range(root.shape[1]):
            hinges[k] += gap * steps[k]
            steps[k] += weights[node] * root[node, k]
            of_step += steps[k] * steps[k]
            of_hinge += hinges[k] * hinges[k]
        spare[JUMP, node] += sign * of_step
        spare[KINK, node] += sign * of_hinge


@compiled
def _norms(x: Floats, weights: Floats, out: Floats) -> None:
    """c'Wc for the step and the hinge at each node."""
    total, first, second = 0.0, 0.0, 0.0
    for node in range(len(x) - 1, -1, -1):
        gap = x[min(node + 1, len(x) - 1)] - x[node]
        second += gap * (2 * first + gap * total)
        first += gap * total
        total += weights[node]
        out[JUMP, node], out[KINK, node] = total, second


@compiled
def _best_places(
    x: Floats, residuals: Floats, freed: Floats, spare: Floats, floor: Floats, allowed: Bools, out: Floats
) -> None:
    """Write the best z^2 and its node for each kind, then the line's z^2; `freed` is Wz of a lifted break."""
    step, hinge, freed_step, freed_hinge = 0.0, 0.0, 0.0, 0.0
    for node in range(len(x) - 1, -1, -1):
        gap = x[min(node + 1, len(x) - 1)] - x[node]
        hinge += gap * step
        freed_hinge += gap * freed_step
        step += residuals[node]
        freed_step += freed[node]
        for kind, score, extra in ((JUMP, step, freed_step), (KINK, hinge, freed_hinge)):
            room = spare[kind, node] + extra * extra
            if score * score > out[kind, 0] * room and room > floor[kind, node] and allowed[kind, node]:
                out[kind, 0], out[kind, 1] = score * score / room, node
    room = spare[KINK, 0] + freed_hinge * freed_hinge
    out[2, 0] = hinge * hinge / room if room > floor[KINK, 0] else 0.0


@compiled
def _allow(rows_before: Floats, taken: Ints, out: Bools) -> None:
    """Mark the places with enough rows on both sides. A jump and a kink may share one."""
    size = out.shape[1]
    for node in range(size):
        out[JUMP, node] = min(rows_before[node], rows_before[size] - rows_before[node]) >= MIN_ROWS
        out[KINK, node] = (
            node > 0 and min(rows_before[node + 1], rows_before[size] - rows_before[node + 1]) >= MIN_ROWS
        )
    for index in range(len(taken)):
        kind, at = taken[index, 0], taken[index, 1]
        for direction in (-1, 1):
            node = at
            while 0 <= node < size and abs(rows_before[node] - rows_before[at]) < MIN_ROWS:
                out[kind, node] = False
                out[1 - kind, node] &= node == at
                node += direction


@dataclass(frozen=True)
class Broken:
    """Breaks, what they add to the base's `fit` and `saved`, and their columns of Z."""

    breaks: tuple[Break, ...]
    fit: float
    saved: float
    root: Floats
    heights: Floats


class BreakSearch:
    """Greedy search that adds, moves and drops breaks. `base` is the Z of the curve beneath them.

    It ends at a break that would pay, but save fewer than `negligible` nats.
    """

    def __init__(
        self,
        x: Floats,
        counts: Floats,
        weights: Floats,
        sums: Floats,
        base: Floats,
        negligible: float = 0.0,
        kinks: bool = True,
    ) -> None:
        self.negligible = negligible
        self.x, self.weights, self.sums, self.base = x, weights, sums, base
        self.rows_before = np.append(0, np.cumsum(counts))
        self.breaks: list[Break] = []
        self.columns = np.empty((0, len(x)))
        # Row j gives break j's coefficient from the coefficients of `columns`.
        self.duals = np.empty((0, 0))
        self.residuals = sums - weights * (base @ (sums @ base))
        self.spare = np.empty((2, len(x)))
        _norms(x, weights, self.spare)
        # Below this, what the base leaves of a column is rounding error. A stiff spline has more of it.
        self.floor = (1e-9 if base.shape[1] == 1 else 3e-7) * self.spare
        if not kinks:
            self.floor[KINK] = np.inf
        _explain(x, weights, base, -1.0, self.spare)

    def nats(self, place: Break, z_squared: float) -> float:
        """The length of one break. A kink's place is known less sharply than a jump's, so it costs less."""
        if place == LINE:
            return BREAK_NATS + coefficient_nats(z_squared)
        places = len(self.x) if place[0] == JUMP else min(len(self.x), 8 * sqrt(z_squared + 4))
        return BREAK_NATS + log(places) + coefficient_nats(z_squared)

    def best(self, lifted: int | None = None) -> tuple[float, Break]:
        """The nats that the best new break would save, and that break, with break `lifted` taken out."""
        residuals, freed = self.residuals, np.zeros(len(self.x))
        if lifted is not None:
            own = self._own(lifted) @ self.columns
            freed = self.weights * own
            residuals = residuals + freed * (own @ self.sums)
        others = [place for index, place in enumerate(self.breaks) if index != lifted and place != LINE]
        allowed, found = np.empty((2, len(self.x)), bool), np.zeros((3, 2))
        _allow(self.rows_before, np.array(others, np.int64).reshape(-1, 2), allowed)
        _best_places(self.x, residuals, freed, self.spare, self.floor, allowed, found)
        offers = zip((JUMP, KINK, KINK), found.tolist(), strict=True)
        places = [((kind, int(node)), gain) for kind, (gain, node) in offers if gain > 0]
        return max(((gain / 2 - self.nats(at, gain), at) for at, gain in places), default=(-np.inf, LINE))

    def add(self, place: Break) -> None:
        kind, node = place
        if not self.spare[kind, node] > self.floor[kind, node]:
            return
        column = self._column(place)
        weighted = self.weights * column
        overlap = self.columns @ weighted
        column = column - self.base @ (weighted @ self.base) - overlap @ self.columns
        norm = column @ weighted
        if not norm > self.floor[kind, node]:
            return
        duals = np.eye(len(overlap) + 1)
        duals[:-1, :-1], duals[:-1, -1] = self.duals, -self.duals @ overlap
        duals[:, -1] /= sqrt(norm)
        column /= sqrt(norm)
        self.breaks.append(place)
        self.columns, self.duals = np.concatenate([self.columns, column[None]]), duals
        self._account(column, -1.0)

    def drop(self, index: int) -> None:
        own = self._own(index)
        self._account(own @ self.columns, 1.0)
        # Reflect the break's own direction onto the last column, then cut that column off.
        own[-1] += 1 if own[-1] >= 0 else -1
        mirror = (np.eye(len(own)) - np.outer(own, own) * (2 / (own @ own)))[:-1]
        self.columns, self.duals = mirror @ self.columns, np.delete(self.duals, index, 0) @ mirror.T
        del self.breaks[index]

    def settle(self, places: list[Break], prune: bool) -> None:
        """Move each of these breaks to its best place, or with `prune` drop it if it does not pay there."""
        for place in places:
            if place not in self.breaks:
                continue
            index = self.breaks.index(place)
            saved, better = self.best(index)
            unpaid = prune and saved < 0
            if unpaid or better != place:
                self.drop(index)
                if not unpaid:
                    self.add(better)

    def grow(self, patience: int, target: float = -np.inf, budget: float = np.inf) -> Broken:
        """Add breaks, going on through `patience` that do not pay.

        A search that has spent `budget` nats without saving `target` gives up.
        """
        best, failures = self.result(), 0
        for _ in range(MAX_BREAKS):
            saved, place = self.best()
            if saved == -np.inf or 0 < saved < self.negligible or (saved < 0 and failures >= patience):
                break
            near = sorted(self.breaks, key=lambda other: abs(other[1] - place[1]))[:3]
            self.add(place)
            if near:
                self.settle([*near, place], prune=saved > 0)
            latest = self.result()
            best, failures = (latest, 0) if latest.saved > best.saved else (best, failures + 1)
            if (latest.saved < target and latest.fit - latest.saved > budget) or failures > patience + 1:
                break
        if len(self.breaks) > 1 and best.saved > target - budget:
            for _ in range(4):
                before = set(self.breaks)
                self.settle(list(self.breaks), prune=True)
                if before == set(self.breaks):
                    break
            best = max(best, self.result(), key=lambda each: each.saved)
        return best

    def result(self) -> Broken:
        coefficients = self.columns @ self.sums
        heights = self.duals @ coefficients
        z_squared = heights**2 / (self.duals**2).sum(axis=1)
        fit = float(coefficients @ coefficients) / 2
        # Heights stated one by one, each given the others, would make a needless break seem to save nats.
        covariance = self.duals @ self.duals.T
        jointly = np.linalg.slogdet(covariance + np.diag(heights**2))[1] - np.linalg.slogdet(covariance)[1]
        nats = (
            sum(map(self.nats, self.breaks, z_squared.tolist())) + (jointly - np.log1p(z_squared).sum()) / 2
        )
        return Broken(tuple(self.breaks), fit, fit - nats, self.columns.T, heights)

    def shape(self, broken: Broken) -> Floats:
        """The breaks' own part of the curve."""
        return broken.heights @ np.array([self._column(place) for place in broken.breaks])

    def _column(self, place: Break) -> Floats:
        kind, node = place
        column = np.zeros(len(self.x))
        column[node:] = 1 if kind == JUMP else self.x[node:] - self.x[node]
        return column

    def _own(self, index: int) -> Floats:
        dual = self.duals[index]
        return dual / sqrt(dual @ dual)

    def _account(self, column: Floats, sign: float) -> None:
        self.residuals = self.residuals + sign * (column @ self.sums) * self.weights * column
        _explain(self.x, self.weights, column.reshape(-1, 1), sign, self.spare)
