"""The rounds of a fit: a robust start, then rounds that learn the noise and the terms in turn."""

import math
from collections.abc import Callable

import numpy as np

from entrofit.additive.axes import Axis
from entrofit.additive.backfit import Backfit, Key
from entrofit.additive.jumps import Misfit, placed, values_at_jumps
from entrofit.additive.level import symmetric_center
from entrofit.additive.losses import ClippedLoss, EntropyLoss, Loss, SquaredLoss
from entrofit.additive.sizes import MAX_LEVERAGE, Sizes
from entrofit.additive.solve import Term
from entrofit.additive.strays import GROUP_ROWS, RemoteRows, in_bursts, in_regions, in_runs
from entrofit.entropy import LEAST_SQUARES
from entrofit.noise import Ranked, Spread, Ties, choose_kernel, dependent_floor, find_outlier_rule, fit_spread
from entrofit.runtime import Bools, Floats, Ints

# y is in units of its own scale. Noise below this is rounding error.
RESOLUTION = 1e-6
CLIP = 1.5
FAR_SCALES = 6.0
START_ROUNDS = 12
REACH_ROUNDS = 6
NOISE_ROUNDS = 5
SHARPER = 1.05
# Rounds before each distinct value of a number may get its own effect.
SHAPE_ROUNDS = 2
FREEDOM_PER_SEARCH = 1.5
# Between these numbers of terms, the share of the mean spread added to each row's goes between these.
DOUBTED_TERMS, EVENNESS = (2, 6), (0.3, 0.9)
NOISE_ROWS = 16_000


class Stages:
    """The state of one fit. `weights` is zero at the rows set aside; `given` is not."""

    def __init__(self, axes: list[Axis], y: Floats, weights: Floats, max_pairs: int) -> None:
        self.axes, self.y, self.given, self.weights, self.max_pairs = axes, y, weights, weights, max_pairs
        self.sample = np.arange(len(y))
        if len(y) > NOISE_ROWS:
            self.sample = np.sort(np.random.default_rng(0).choice(len(y), NOISE_ROWS, replace=False))
        self.ties = Ties.of(y[self.sample], weights[self.sample])
        self.on_atom = self.ties.on_atom(y)
        self.trusted = self.on_atom.copy()
        self.state = Backfit(axes, 0.0, len(y))
        self.loss: Loss = SquaredLoss(y, weights)
        self.kernel, self.spread, self.narrowest = LEAST_SQUARES, Spread(1.0), 0.0
        self.sizes = Sizes.unknown(len(y))
        # Residuals with the spread of the noise itself, and as they would be with each row left out.
        self.residuals = self.left_out = y
        self.leverage = np.zeros(len(y))
        # Scales the weights so that the noisy rows are not trusted beyond their own spread.
        self.caution = 1.0
        self.rounds, self.converged = 0, True

    def start(self, look_far: bool = True) -> Bools:
        """Huber rounds. Returns the rows far out in a feature that contradict the others."""
        remote = RemoteRows(self.axes if look_far else [], self.given)
        self.weights = self.given * ~remote.mask
        scale = self._clipped_rounds()
        if not remote.mask.any():
            return remote.mask
        wrong = remote.contradicting(self.state, self.y, 4.5 * scale) & ~self.on_atom
        if not wrong.any():
            self.weights = self.given
            self.residuals = np.where(remote.mask, self.y - self.state.fitted, self.residuals)
            # A few such rows are predicted too poorly by the others to be judged by their residuals.
            self.trusted |= remote.mask & (remote.mask.sum() < GROUP_ROWS)
        return wrong

    def least_squares(self, max_rounds: int) -> None:
        self.state = Backfit(self.axes, float(np.average(self.y, weights=self.weights)), len(self.y))
        self.residuals = self.y - self.state.fitted
        for _ in range(max_rounds):
            if self._round(self._squared(self.residuals, self._optimism())):
                break
        self._learn_spread(refit_sizes=True)

    def learn_noise(self, max_rounds: int) -> None:
        """The noise is learnt anew while the fit still sharpens. Then it is held, so that nothing can cycle."""
        sharpest, sharpening = 0.0, True
        for index in range(max_rounds):
            changed, kernel, loss = (
                index < NOISE_ROUNDS and self._set_outliers_aside(index),
                self.kernel,
                self.loss,
            )
            if sharpening or index < NOISE_ROUNDS:
                self._learn_spread(refit_sizes=index == 1)
                loss = self._entropy_loss()
                sharpening, sharpest = (
                    loss.precision.sum() > SHARPER * sharpest,
                    max(sharpest, loss.precision.sum()),
                )
            settled = self._round(loss)
            if self._leaves_the_mean():
                self.narrowest, settled, sharpening = 3 * self.kernel.bandwidth, False, True
            if settled and not changed and (index or kernel == self.kernel):
                break
        before = self.state.fitted
        self._place_jumps(average=True)
        self._center_level()
        self.residuals = self.residuals - (self.state.fitted - before)

    def _place_jumps(self, average: bool) -> None:
        for key, term in self._terms_with_jumps():
            moved = self.state.terms[key] = placed(term, self.axes[key[0]], self._misfit(), average)
            self.state.fitted = self.state.fitted + term.cells.at_rows(moved.values - term.values)

    def nodes_for_jumps(self, column_of: Callable[[int], Floats]) -> dict[int, list[float]]:
        """By column, the values that would resolve its jumps more finely than its nodes do."""
        return {
            axis.column: found
            for (index,), term in self._terms_with_jumps()
            if not (axis := self.axes[index]).exact
            and (found := values_at_jumps(term, column_of(axis.column), self._misfit()))
        }

    def _terms_with_jumps(self) -> list[tuple[Key, Term]]:
        return [(key, term) for key, term in self.state.terms.items() if term.smoother.jumps]

    def _misfit(self) -> Misfit:
        spread, floor = self.spread.at(self.features()), max(self.ties.step, RESOLUTION) / self.spread.level
        return Misfit.of(self.y - self.state.fitted, spread, self.given, self.sample, floor)

    def features(self, rows: Ints | slice = slice(None)) -> Floats:
        return np.column_stack([self.state.fitted[rows], self.sizes.scores[rows]])

    def excess_variance(self) -> Floats:
        """Each row's noise variance over the one that its weight stands for."""
        precision = self.loss.precision
        if not self.spread.curves:
            return np.ones(len(self.y))
        modelled = self.spread.at(self.features()) ** 2 * precision / self.given
        modelled *= self.caution / np.average(modelled, weights=self.weights)
        # The spread is level beyond its knots, where only the rows themselves show how large it gets.
        seen = (self.loss.at(self.state.fitted)[1] / (1 - self.leverage)) ** 2 / np.where(
            precision > 0, precision, 1
        )
        return (modelled + seen) / 2

    def search_optimism(self) -> float:
        """How much larger new errors are than the residuals, since the terms and the spread were searched for."""
        searches = len(self.state.terms) + sum(len(term.smoother.jumps) for term in self.state.terms.values())
        if self.spread.curves:
            searches += len(self.spread.curves) + len(self.sizes.state.terms)
        return math.sqrt(1 + 2 * FREEDOM_PER_SEARCH * searches / self.weights.sum())

    def kept_sample(self) -> Ints:
        return self.sample[self.weights[self.sample] > 0]

    def _optimism(self) -> float:
        """In a small table no term may pay while the others count as noise, so the first round assumes less."""
        return 1.0 if self.rounds else min(1, math.sqrt(max(self.given.sum() / 300, 0.15)))

    def _round(self, loss: Loss, tolerance: float = 0.1) -> bool:
        """Did the fit settle, moving by a small share of its standard error or shortening the code no more?"""
        before = self.state.fitted
        self.state.each_value = self.rounds >= SHAPE_ROUNDS
        gain = self.state.improve(loss, self.max_pairs if self.rounds else 0)
        if not isinstance(loss, SquaredLoss):
            self._place_jumps(average=False)
        self.loss, self.rounds = loss, self.rounds + 1
        residuals, scores = self.y - self.state.fitted, loss.at(self.state.fitted)[1]
        kept, variance = loss.precision > 0, self.state.variance(loss.precision)
        leverage = self.leverage = np.minimum(variance * loss.precision, MAX_LEVERAGE)
        self.left_out = residuals + leverage / (1 - leverage) * scores / np.where(kept, loss.precision, 1)
        unseen = 1 / (1 + variance * (loss.precision.sum() / self.weights.sum()))
        self.residuals = self.left_out * np.sqrt(np.where(kept, 1 - leverage, unseen))
        moved = loss.precision @ (self.state.fitted - before) ** 2
        exact = self.weights @ residuals**2 < RESOLUTION**2 * self.weights.sum()
        self.converged = gain < np.inf and (exact or min(moved, 2 * gain) < 2 + tolerance * leverage.sum())
        return self.converged and self.rounds > (
            SHAPE_ROUNDS if any(axis.repeats for axis in self.axes) else 1
        )

    def _clipped_rounds(self) -> float:
        scale, weights = self._robust_scale(), self.weights
        for _ in range(START_ROUNDS):
            # The loss is convex, so it would reward a curve for reaching even the farthest rows.
            residuals = self.y - self.state.fitted
            far = (np.abs(residuals) > max(FAR_SCALES * scale, 2 * np.ptp(self.state.fitted))) & ~self.on_atom
            self.weights = weights * ~in_bursts(self.axes, far * np.sign(residuals))
            spread = np.full(len(self.y), scale)
            loss = ClippedLoss(self.y, self.state.fitted, self.weights / self._optimism() ** 2, spread, CLIP)
            settled, scale = self._round(loss, tolerance=2.0), self._robust_scale()
            if settled:
                break
        return scale

    def _robust_scale(self) -> float:
        rows = self.kept_sample()
        rows = rows if self.on_atom[rows].all() else rows[~self.on_atom[rows]]
        residuals, weights = self.residuals[rows], self.weights[rows]
        center = 0.0 if self.ties.atoms else Ranked.of(residuals, weights).median
        return max(
            Ranked.of(np.abs(residuals - center), weights).median / 0.6745, self.ties.step / 2, RESOLUTION
        )

    def _set_outliers_aside(self, index: int) -> bool:
        """Did that change many rows?"""
        if not index:
            self._fit_sizes()
        rows = self.sample[~self.on_atom[self.sample]]
        if len(rows) < 5:
            return False
        flags = self._gross(rows, max(self.ties.step, RESOLUTION))
        if self.given @ flags > self.given.sum() / 2:
            # The median lies in a small middle mode, and the modes on both sides of it are no outliers.
            flags = self._gross(rows, self._robust_scale())
        signs = flags * np.sign(self.residuals)
        effects = in_runs(self.axes, signs)
        if not index:
            effects |= in_regions(self.axes, signs * ~effects, self.given, self.max_pairs)
        self.trusted |= effects
        flags &= ~effects
        changes = np.count_nonzero(flags != (self.weights == 0))
        self.weights = self.given * ~flags
        if effects.any():
            self._reach_effects()
        return bool(effects.any() or (index and changes > 0.1 * flags.sum() + len(flags) / 1000))

    def _reach_effects(self) -> None:
        """Robust rounds are nearly blind to a large effect on few rows, so least squares goes first."""
        self.caution = 1.0
        for _ in range(REACH_ROUNDS):
            if self._round(self._squared(self.residuals, 1.0), tolerance=2.0):
                break

    def _gross(self, rows: Ints, floor: float) -> Bools:
        rule = find_outlier_rule(
            self.residuals[rows],
            self.given[rows],
            self.features(rows),
            floor=floor,
            parameters=self.state.degrees_of_freedom() * len(rows) / len(self.y),
            population=len(self.y) / len(self.sample),
        )
        return rule.flags(self.residuals, self.features()) & ~self.trusted

    def _fit_sizes(self) -> None:
        self.sizes = Sizes.of(self.axes, self.kept_sample(), self.residuals, self.weights)

    def _learn_spread(self, refit_sizes: bool) -> None:
        if refit_sizes:
            self._fit_sizes()
        rows = self.kept_sample()
        floor = max(self.ties.step / 4, RESOLUTION)
        self.spread = fit_spread(self.features(rows), self.residuals[rows], self.weights[rows], floor)

    def _squared(self, errors: Floats, spread: Floats | float) -> SquaredLoss:
        variance = max(np.average(errors**2, weights=self.weights), RESOLUTION**2)
        return SquaredLoss(self.y, self.caution * self.weights / (variance * spread**2))

    def _working_spread(self) -> Floats:
        """The spread that the rows are weighted by. Sets `caution`.

        A model of many terms is likely an approximation, and full weighting would give up its noisy rows.
        """
        self.caution = 1.0
        if not self.spread.depends_on_x:
            return np.ones(len(self.y))
        true = self.spread.at(self.features())
        true /= math.sqrt(np.average(true**2, weights=self.weights))
        doubt = float(np.interp(len(self.state.terms), DOUBTED_TERMS, (0, 1)))
        spread = np.hypot(true, np.interp(doubt, (0, 1), EVENNESS))
        self.caution = float(np.average((true / spread) ** 2, weights=self.weights)) ** (1 - doubt)
        return spread

    def _entropy_loss(self) -> Loss:
        spread = self._working_spread()
        rows = self.kept_sample()
        errors, weights = self.left_out[rows] / spread[rows], self.weights[rows]
        sd = math.sqrt(np.average(errors**2, weights=weights))
        floor = max(self.ties.bandwidth_floor(sd), self.narrowest, RESOLUTION)
        if self.spread.depends_on_x:
            floor = max(floor, dependent_floor(errors, weights))
        parameters = self.state.degrees_of_freedom() * len(rows) / len(self.y)
        self.kernel = choose_kernel(errors, weights, parameters=parameters, floor=floor)
        if self.kernel.is_least_squares:
            return self._squared(self.residuals / spread, spread)
        y = np.where(self.weights > 0, self.y, self.state.fitted)
        return EntropyLoss(
            y,
            np.where(self.weights > 0, self.residuals, 0) / spread,
            self.caution * self.weights,
            spread,
            self.kernel,
        )

    def _center_level(self) -> None:
        """Symmetry is judged with and without the outliers: a fence may cut off just one of two equal tails."""
        if not isinstance(self.loss, EntropyLoss) or self.ties.atoms:
            return
        errors = (self.y - self.state.fitted) / self.loss.spread
        kept = self.weights > 0
        center, belief = symmetric_center(errors[kept], self.weights[kept], self.loss.kernel)
        if belief < 0.9 and not kept.all():
            with_outliers = symmetric_center(errors, self.given, self.loss.kernel)
            center, belief = with_outliers if with_outliers[1] > belief else (center, belief)
        shift = belief * center / np.average(1 / self.loss.spread, weights=self.weights)
        self.state.level, self.state.fitted = self.state.level + shift, self.state.fitted + shift

    def _leaves_the_mean(self) -> bool:
        """Would least squares move the terms by more than chance? Then the kernel is too narrow for this noise."""
        if not isinstance(self.loss, EntropyLoss) or not self.state.terms:
            return False
        squared = self._squared(self.residuals / self.loss.spread, self.loss.spread)
        scores, gain = squared.at(self.state.fitted)[1], self.loss.precision.sum() / squared.precision.sum()
        # What a row would move by itself is left out, so that a heavy tail is no evidence.
        apart = scores - self.loss.at(self.state.fitted)[1] / gain
        move = -gain * float(apart**2 @ self.state.variance(self.loss.precision))
        for term in self.state.terms.values():
            sums = term.cells.sums(scores) - term.pull / gain
            move += gain * float(np.vdot(sums, term.smoother.apply(sums)))
        scatter = max(1 - 1 / gain, 0.05) * math.sqrt(2 * self.state.degrees_of_freedom())
        return move > (1 if self.spread.depends_on_x else 4) * scatter
