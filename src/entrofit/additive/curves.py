"""The shortest code for the effect of one feature, from its per-cell weights and weighted sums."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import log1p

import numpy as np

from entrofit.additive.axes import Axis
from entrofit.additive.breaks import JUMP, LINE, BreakSearch, Broken
from entrofit.additive.codes import coefficient_nats, level_variances
from entrofit.additive.spline import Knots, Spline
from entrofit.runtime import Floats

SEGMENTS = (18, 48, 120, 300, 750)
FAMILY_NATS = 0.7
# A finer search is tried only where the plain one comes this close to paying.
HOPE = -2.0
ROUGH_FREEDOM = 30.0
# With next to no noise, any flaw of a spline would pay for a break. It must gain this share of the fit.
NEGLIGIBLE = 1e-7
# Just short of 1, so that rounding cannot make the smoother indefinite.
CENTRING = 1 - 1e-4


@dataclass(frozen=True)
class Smoother:
    """A coded effect: it maps weighted sums to the posterior mean, by diag(own) + Z Z' - level level'.

    The last part centres the effect. The code saves `saved` nats, after paying `cost`.
    `jumps` has the first node after each jump.
    """

    kind: str
    saved: float
    cost: float
    root: Floats
    own: Floats | float = 0.0
    level: Floats | float = 0.0
    jumps: tuple[int, ...] = ()

    def apply(self, sums: Floats) -> Floats:
        return (
            self.own * sums
            + self.root @ (sums @ self.root)
            - self.level * (CENTRING * np.sum(self.level * sums))
        )

    def carried(self, variances: Floats) -> Floats:
        """The variance that independent noise in the sums passes on to the effect."""
        columns = np.column_stack([self.root, np.broadcast_to(self.level, len(variances))])
        signed = columns * np.append(np.ones(self.root.shape[1]), -1)
        shared = np.einsum("ij,ij->i", signed @ ((columns.T * variances) @ columns), signed)
        return shared + variances * self.own * (self.own + 2 * np.einsum("ij,ij->i", signed, columns))

    @cached_property
    def variance(self) -> Floats:
        return np.maximum(self.own + np.einsum("ij,ij->i", self.root, self.root) - self.level**2, 0)


def best_effect(axis: Axis, weights: Floats, sums: Floats, each_value: bool) -> Smoother:
    """Choose among the families that the feature admits. The result may save nothing."""
    if axis.categorical:
        return _levels(weights, _centred(weights, sums))
    present, nodes = weights[:-1], len(axis.nodes)
    if not present.sum() > 0:
        return _constant(weights)
    curve = _constant(present)
    if axis.coordinates and np.count_nonzero(present) > 1:
        centred = _centred(present, sums[:-1])
        curve = _curve(axis, present, centred)
        if each_value and axis.repeats and nodes > 3:
            curve = _with_own_effects(curve, axis, present, centred)
    return _on_cells(curve, weights, sums)


def line_effect(axis: Axis, weights: Floats, sums: Floats) -> Smoother:
    """A straight line, whether it pays or not."""
    return _on_cells(_line(axis.coordinates[0], weights[:-1], sums[:-1]), weights, sums)


def _on_cells(curve: Smoother, weights: Floats, sums: Floats) -> Smoother:
    """Centre a curve on the nodes, and add the cell of the missing values."""
    present, nodes = weights[:-1], len(weights) - 1
    root, own, level = (
        np.zeros((nodes + 1, curve.root.shape[1] + 1)),
        np.zeros(nodes + 1),
        np.zeros(nodes + 1),
    )
    root[:-1, :-1], own[:-1], level[:-1] = curve.root, curve.own, present.sum() ** -0.5
    if weights[-1] > 0:
        root[:, -1], saved, cost = _missing(weights, sums)
        # Beside a curve the missing rows always get their effect: their place on the curve is unknown.
        curve = replace(curve, saved=curve.saved + saved, cost=curve.cost + cost)
    return replace(curve, root=root, own=own, level=level)


def _centred(weights: Floats, sums: Floats) -> Floats:
    return sums - weights * (sums.sum() / weights.sum())


def _constant(weights: Floats) -> Smoother:
    return Smoother("missing", 0.0, 0.0, np.full((len(weights), 1), weights.sum() ** -0.5))


def _missing(weights: Floats, sums: Floats) -> tuple[Floats, float, float]:
    """The column of Z for the rows that miss a value, the nats it saves and its cost."""
    contrast = np.full(len(weights), -weights[-1] / weights.sum())
    contrast[-1] += 1
    precision = weights @ contrast**2
    z_squared = (contrast @ sums) ** 2 / precision
    ratio = max(z_squared - 1, 0.25)
    shrinkage, cost = ratio / (1 + ratio), log1p(ratio) / 2 + FAMILY_NATS * (z_squared > 4)
    return contrast * np.sqrt(shrinkage / precision), shrinkage * z_squared / 2 - cost, cost


def _levels(weights: Floats, sums: Floats) -> Smoother:
    """Gaussian effects around a common mean."""
    mean = 0.0
    for _ in range(2):
        variance, _, naming = level_variances(weights, (sums - weights * mean) ** 2)
        damping = 1 / (1 + variance * weights)
        mean = float(damping @ sums / (damping @ weights))
    root = damping[:, None] / np.sqrt(damping @ weights)
    fit = (variance * damping @ sums**2 + mean * (damping @ sums)) / 2
    cost = FAMILY_NATS + naming + (np.log(damping @ weights / weights.sum()) - np.log(damping).sum()) / 2
    level = np.full(len(weights), weights.sum() ** -0.5)
    return Smoother("levels", fit - cost, cost, root, variance * damping, level)


def _with_own_effects(curve: Smoother, axis: Axis, weights: Floats, sums: Floats) -> Smoother:
    """Add a shrunk effect for each distinct value, such as each day's, if that shortens the code."""
    best = _own_effects_around(curve, curve, axis, weights, sums)
    knots = Knots.of(axis.coordinates[-1], weights, sums, SEGMENTS[0])
    if weights @ curve.variance > SEGMENTS[0] and 2 in knots.free_nats:
        # A rough curve may have bent to the values that stand out, so also start from a stiffer one.
        best = _own_effects_around(replace(curve, root=knots.even(2).root()), best, axis, weights, sums)
    return best


def _own_effects_around(
    trend: Smoother, best: Smoother, axis: Axis, weights: Floats, sums: Floats
) -> Smoother:
    """Alternate between the values' variances and the trend. Returns `best` unless that beats it."""
    residuals = sums - weights * trend.apply(sums)
    # The curve has used up part of each value's weight.
    left = weights * np.maximum(1 - weights * trend.variance, 0.05)
    variance, saved, naming = level_variances(left, residuals**2)
    if saved < HOPE / 4:
        return best
    for _ in range(2):
        damping = 1 / (1 + variance * weights)
        damped_weights, damped_sums = damping * weights, damping * sums
        trend = _curve(axis, damped_weights, _centred(damped_weights, damped_sums))
        fit = (variance * damped_sums @ sums + damped_sums.sum() ** 2 / damped_weights.sum()) / 2
        cost = 2 + naming + (np.log(damped_weights.sum() / weights.sum()) - np.log(damping).sum()) / 2
        if trend.saved + fit - cost <= best.saved:
            break
        root = damping[:, None] * trend.root
        best = Smoother("each value", trend.saved + fit - cost, trend.cost + cost, root, variance * damping)
        left = weights * np.maximum(1 - damped_weights * trend.variance, 0.05)
        variance, _, naming = level_variances(left, (sums - weights * trend.apply(damped_sums)) ** 2)
    return best


def _line(x: Floats, weights: Floats, sums: Floats) -> Smoother:
    centred = x - weights @ x / weights.sum()
    slope = centred / max(np.sqrt(weights @ centred**2), 1e-300)
    fit = (slope @ sums) ** 2 / 2
    cost = FAMILY_NATS + coefficient_nats(2 * fit)
    return Smoother("linear", fit - cost, cost, np.column_stack([_constant(weights).root, slope]))


def _curve(axis: Axis, weights: Floats, sums: Floats) -> Smoother:
    x, counts = axis.coordinates[0], axis.counts[:-1] * (weights > 0)
    constant, best = _constant(weights), _line(x, weights, sums)
    if np.count_nonzero(weights) > 2:
        evens = _even_splines(axis, weights, sums)
        if evens and evens[0].saved > HOPE:
            best = max(best, _smooth(evens, x, counts, weights, sums), key=_saved)
        patience = 2 if best.saved > 10 and best.kind != "linear" else 1
        # A line or a kink that enters early can hide a staircase, so jumps are also tried alone.
        for kinks in (True, False):
            search = BreakSearch(x, counts, weights, sums, constant.root, kinks=kinks)
            broken = search.grow(patience, best.saved, 1.5 * best.cost + 5)
            if set(broken.breaks) - {LINE}:
                best = max(best, _with_breaks(replace(constant, kind=""), broken), key=_saved)
            stepped = best.jumps or weights @ best.variance > ROUGH_FREEDOM
            if not stepped or (best.kind == "jumps" and LINE not in broken.breaks):
                break
    return best if best.saved > 0 else constant


def _saved(candidate: Smoother | Spline) -> float:
    return candidate.saved


def _even_splines(axis: Axis, weights: Floats, sums: Floats) -> list[Spline]:
    """The best evenly penalised spline of each order, the better one first."""
    coarse = [Knots.of(each, weights, sums, SEGMENTS[0]) for each in axis.coordinates]
    splines = [knots.even(2) for knots in coarse if 2 in knots.free_nats]
    if not splines:
        return []
    best = max(splines, key=_saved)
    coordinate = best.knots.coordinate
    for coarser, segments in pairwise(SEGMENTS):
        if 2 * coarser > len(coordinate):
            break
        knots = Knots.of(coordinate, weights, sums, segments)
        finer = knots.even(2) if 2 in knots.free_nats else best
        # Keep knots to spare: a varying penalty needs more of them than an even one.
        if finer.saved > best.saved + 0.5 or (best.controls[0] < -3 and finer.saved > best.saved - 3):
            best = finer
        elif segments > SEGMENTS[1] and not _leaves_ripples(best, weights, sums):
            break
    others = [best.knots.even(3)] if 3 in best.knots.free_nats else []
    return sorted([best, *others], key=_saved, reverse=True)


def _leaves_ripples(spline: Spline, weights: Floats, sums: Floats) -> bool:
    """Do the residuals at neighbouring nodes agree beyond chance? Then far more knots may pay."""
    root = spline.root()
    residuals = sums - weights * (root @ (sums @ root))
    # Adjacent nodes share rows, so skip one.
    products = residuals[2:] * residuals[:-2]
    return bool(products.sum() > 4 * np.linalg.norm(products))


def _smooth(evens: list[Spline], x: Floats, counts: Floats, weights: Floats, sums: Floats) -> Smoother:
    """The best spline, with jumps and kinks where they pay."""
    splines = sorted((spline.adapted() for spline in evens), key=_saved, reverse=True)
    best = _mixture(splines)
    if best.saved < 10:
        return best
    negligible = NEGLIGIBLE * (evens[0].fit - evens[0].knots.line_fit)
    search = BreakSearch(x, counts, weights, sums, evens[0].root(), negligible)
    saved, place = search.best()
    if saved < HOPE - 1 + negligible:
        return best
    # A spline bends towards a jump and hides part of it, so refit the spline without the breaks.
    search.add(place)
    broken = search.result()
    broken = max(broken, search.grow(0), key=lambda each: each.saved)
    knots = evens[0].knots
    for _ in range(3):
        if not broken.breaks:
            break
        rest = _centred(weights, sums - weights * search.shape(broken))
        refitted = Knots.of(knots.coordinate, weights, rest, evens[0].segments)
        spline = max(map(refitted.even, refitted.free_nats), key=_saved).adapted()
        root, cost = spline.root(), spline.fit - spline.saved + FAMILY_NATS
        fit = float(np.sum((sums @ root) ** 2)) / 2
        search, before = BreakSearch(x, counts, weights, sums, root, negligible), broken.breaks
        for place in before:
            search.add(place)
        search.settle(list(before), prune=True)
        broken = search.grow(0)
        if broken.breaks:
            best = max(best, _with_breaks(Smoother("smooth", fit - cost, cost, root), broken), key=_saved)
        if len(broken.breaks) == len(before):
            break
    return best


def _mixture(splines: list[Spline]) -> Smoother:
    """Average the splines by their shares of the code, which is steadier than taking the best."""
    odds = np.exp([spline.saved - splines[0].saved for spline in splines])
    shares = odds[odds > 0.1] / odds[odds > 0.1].sum()
    kept = list(zip(shares, splines, strict=False))
    root = np.hstack([np.sqrt(share) * spline.root() for share, spline in kept])
    saved = splines[0].saved + np.log(odds.sum() / 2) - FAMILY_NATS
    return Smoother("smooth", saved, sum(share * spline.fit for share, spline in kept) - saved, root)


def _with_breaks(base: Smoother, broken: Broken) -> Smoother:
    kinds = {kind for kind, node in broken.breaks if (kind, node) != LINE}
    names = " and ".join("jumps" if kind == JUMP else "kinks" for kind in sorted(kinds))
    kind = " with ".join(filter(None, [base.kind, names]))
    saved = broken.saved - FAMILY_NATS
    root = np.hstack([base.root, broken.root])
    jumps = tuple(sorted(node for kind, node in broken.breaks if kind == JUMP))
    return Smoother(kind, base.saved + saved, base.cost + broken.fit - saved, root, jumps=jumps)
