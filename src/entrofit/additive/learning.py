"""The rounds that learn the noise and the terms in turn."""

import math

import numpy as np

from entrofit.additive.level import symmetric_center
from entrofit.additive.losses import EntropyLoss, Loss
from entrofit.additive.rounds import RESOLUTION, Rounds
from entrofit.additive.strays import in_regions, in_runs
from entrofit.noise import choose_kernel, dependent_floor, find_outlier_rule
from entrofit.runtime import Bools, Floats, Ints

NOISE_ROUNDS = 5
REACH_ROUNDS = 6
SHARPER = 1.05
NOISY_QUANTILE = 0.9
# Between these numbers of terms, the share of the mean spread added to each row's goes between these.
DOUBTED_TERMS, EVENNESS = (2, 6), (0.3, 0.9)


def learn_noise(fit: Rounds, max_rounds: int) -> None:
    """The noise is learnt anew while the fit sharpens. Then it is held, so that nothing can cycle."""
    sharpest, sharpening = 0.0, True
    for index in range(max_rounds):
        changed = index < NOISE_ROUNDS and _set_outliers_aside(fit, index)
        kernel, loss = fit.kernel, fit.loss
        if sharpening or index < NOISE_ROUNDS:
            fit.learn_spread(refit_sizes=index == 1)
            loss = _entropy_loss(fit)
            sharpness = loss.precision.sum()
            sharpening, sharpest = sharpness > SHARPER * sharpest, max(sharpest, sharpness)
        settled = fit.run(loss)
        if _leaves_the_mean(fit):
            fit.narrowest, settled, sharpening = 3 * fit.kernel.bandwidth, False, True
        if settled and not changed and (index or kernel == fit.kernel):
            break
    before = fit.state.fitted
    fit.place_jumps(average=True)
    _center_level(fit)
    fit.residuals = fit.residuals - (fit.state.fitted - before)


def _set_outliers_aside(fit: Rounds, index: int) -> bool:
    """Did that change many rows?"""
    if not index:
        fit.fit_sizes()
    rows = fit.sample[~fit.on_atom[fit.sample]]
    if len(rows) < 5:
        return False
    flags = _gross(fit, rows, max(fit.ties.step, RESOLUTION))
    if fit.given @ flags > fit.given.sum() / 2:
        # The median lies in a small middle mode, and the modes on both sides of it are no outliers.
        flags = _gross(fit, rows, fit.robust_scale())
    signs = np.sign(fit.residuals) * flags
    effects = in_runs(fit.axes, signs)
    if not index:
        effects |= in_regions(fit.axes, signs * ~effects, fit.given, fit.max_pairs)
    fit.trusted |= effects
    flags &= ~effects
    changes = np.count_nonzero(flags != (fit.weights == 0))
    fit.weights = fit.given * ~flags
    if effects.any():
        _reach_effects(fit)
    return bool(effects.any() or (index and changes > 0.1 * flags.sum() + len(flags) / 1000))


def _gross(fit: Rounds, rows: Ints, floor: float) -> Bools:
    rule = find_outlier_rule(
        fit.residuals[rows],
        fit.given[rows],
        fit.features(rows),
        floor=floor,
        parameters=fit.state.degrees_of_freedom() * len(rows) / len(fit.y),
        population=len(fit.y) / len(fit.sample),
    )
    return rule.flags(fit.residuals, fit.features()) & ~fit.trusted


def _reach_effects(fit: Rounds) -> None:
    """Robust rounds are nearly blind to a large effect on few rows, so least squares goes first."""
    fit.caution = 1.0
    for _ in range(REACH_ROUNDS):
        if fit.run(fit.squared_loss(fit.residuals, 1.0), tolerance=2.0):
            break


def _working_spread(fit: Rounds) -> Floats:
    """The spread that the rows are weighted by. Sets `caution`.

    A model of many terms is likely an approximation, and full weighting would give up its noisy rows.
    """
    fit.caution = 1.0
    if not fit.spread.depends_on_x:
        return np.ones(len(fit.y))
    true = fit.spread.at(fit.features())
    true /= math.sqrt(np.average(true**2, weights=fit.weights))
    doubt = float(np.interp(len(fit.state.terms), DOUBTED_TERMS, (0, 1)))
    spread = np.hypot(true, np.interp(doubt, (0, 1), EVENNESS))
    excess = (true / spread)[fit.kept_sample()] ** 2
    fit.caution = min(float(excess.mean() / np.quantile(excess, NOISY_QUANTILE)), 1.0) ** (1 - doubt)
    return spread


def _entropy_loss(fit: Rounds) -> Loss:
    spread = _working_spread(fit)
    rows = fit.kept_sample()
    errors, weights = fit.left_out[rows] / spread[rows], fit.weights[rows]
    sd = math.sqrt(np.average(errors**2, weights=weights))
    floor = max(fit.ties.bandwidth_floor(sd), fit.narrowest, RESOLUTION)
    if fit.spread.depends_on_x:
        floor = max(floor, dependent_floor(errors, weights))
    parameters = fit.state.degrees_of_freedom() * len(rows) / len(fit.y)
    fit.kernel = choose_kernel(errors, weights, parameters=parameters, floor=floor)
    if fit.kernel.is_least_squares:
        return fit.squared_loss(fit.residuals / spread, spread)
    y = np.where(fit.weights > 0, fit.y, fit.state.fitted)
    return EntropyLoss(
        y,
        np.where(fit.weights > 0, fit.residuals, 0) / spread,
        fit.caution * fit.weights,
        spread,
        fit.kernel,
    )


def _leaves_the_mean(fit: Rounds) -> bool:
    """Would least squares move the terms by more than chance? Then the kernel is too narrow."""
    if not isinstance(fit.loss, EntropyLoss) or not fit.state.terms:
        return False
    squared = fit.squared_loss(fit.residuals / fit.loss.spread, fit.loss.spread)
    scores, gain = squared.at(fit.state.fitted)[1], fit.loss.precision.sum() / squared.precision.sum()
    # What a row would move by itself is left out, so that a heavy tail is no evidence.
    apart = scores - fit.loss.at(fit.state.fitted)[1] / gain
    move = -gain * float(apart**2 @ fit.state.variance(fit.loss.precision))
    for term in fit.state.terms.values():
        sums = term.cells.sums(scores) - term.pull / gain
        move += gain * float(np.vdot(sums, term.smoother.apply(sums)))
    scatter = max(1 - 1 / gain, 0.05) * math.sqrt(2 * fit.state.degrees_of_freedom())
    return move > (1 if fit.spread.depends_on_x else 4) * scatter


def _center_level(fit: Rounds) -> None:
    """Symmetry is judged with and without the outliers: a fence may cut one of two equal tails."""
    if not isinstance(fit.loss, EntropyLoss) or fit.ties.atoms:
        return
    errors = (fit.y - fit.state.fitted) / fit.loss.spread
    kept = fit.weights > 0
    center, belief = symmetric_center(errors[kept], fit.weights[kept], fit.loss.kernel)
    if belief < 0.9 and not kept.all():
        with_outliers = symmetric_center(errors, fit.given, fit.loss.kernel)
        center, belief = with_outliers if with_outliers[1] > belief else (center, belief)
    shift = belief * center / np.average(1 / fit.loss.spread, weights=fit.weights)
    fit.state.level, fit.state.fitted = fit.state.level + shift, fit.state.fitted + shift
