"""The state of a fit between rounds, and one round."""

import math
from collections.abc import Callable

import numpy as np

from entrofit.additive.axes import Axis
from entrofit.additive.backfit import Backfit, Key
from entrofit.additive.jumps import Misfit, placed, values_at_jumps
from entrofit.additive.losses import Loss, SquaredLoss
from entrofit.additive.sizes import MAX_LEVERAGE, Sizes
from entrofit.additive.solve import Term
from entrofit.entropy import LEAST_SQUARES
from entrofit.noise import Ranked, Spread, Ties, fit_spread
from entrofit.runtime import Floats, Ints

# y is in units of its own scale. Noise below this is rounding error.
RESOLUTION = 1e-6
NOISE_ROWS = 16_000
FEW_ROWS = 150
SECOND_TEST_SLACK = 2.0
CLEARLY_EXPLAINED = 50.0
# Rounds before each distinct value of a number may get its own effect.
SHAPE_ROUNDS = 2
FREEDOM_PER_SEARCH = 1.5
# A line that strays farther from every target at a row set aside would swamp the fit if that row came back.
LINE_REACH_IN_RANGES = 10.0


class Rounds:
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
        self.count, self.converged = 0, True

    def run(self, loss: Loss, tolerance: float = 0.1) -> bool:
        """Did the fit settle, moving little beside its standard error or shortening the code no more?"""
        before = self.state.fitted
        self.state.each_value = self.count >= SHAPE_ROUNDS
        gain = self.state.improve(loss, self.max_pairs if self.count else 0)
        self.state.rein_in(LINE_REACH_IN_RANGES * np.ptp(self.y))
        if not isinstance(loss, SquaredLoss):
            self.place_jumps(average=False)
        self.loss, self.count = loss, self.count + 1
        residuals, scores = self.y - self.state.fitted, loss.at(self.state.fitted)[1]
        kept, variance = loss.precision > 0, self.state.variance(loss.precision)
        leverage = self.leverage = np.minimum(variance * loss.precision, MAX_LEVERAGE)
        self.left_out = residuals + leverage / (1 - leverage) * scores / np.where(kept, loss.precision, 1)
        unseen = 1 / (1 + variance * (loss.precision.sum() / self.weights.sum()))
        self.residuals = self.left_out * np.sqrt(np.where(kept, 1 - leverage, unseen))
        moved = loss.precision @ (self.state.fitted - before) ** 2
        exact = self.weights @ residuals**2 < RESOLUTION**2 * self.weights.sum()
        self.converged = gain < np.inf and (exact or min(moved, 2 * gain) < 2 + tolerance * leverage.sum())
        fewest = SHAPE_ROUNDS if any(axis.repeats for axis in self.axes) else 1
        return self.converged and self.count > fewest

    def place_jumps(self, average: bool) -> None:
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

    def kept_sample(self) -> Ints:
        return self.sample[self.weights[self.sample] > 0]

    def robust_scale(self) -> float:
        rows = self.kept_sample()
        rows = rows if self.on_atom[rows].all() else rows[~self.on_atom[rows]]
        residuals, weights = self.residuals[rows], self.weights[rows]
        center = 0.0 if self.ties.atoms else Ranked.of(residuals, weights).median
        return max(
            Ranked.of(np.abs(residuals - center), weights).median / 0.6745, self.ties.step / 2, RESOLUTION
        )

    def fit_sizes(self) -> None:
        self.sizes = Sizes.of(self.axes, self.kept_sample(), self.residuals, self.weights)

    def learn_spread(self, refit_sizes: bool) -> None:
        if refit_sizes:
            self.fit_sizes()
        rows = self.kept_sample()
        floor = max(self.ties.step / 4, RESOLUTION)
        self.spread = fit_spread(self.features(rows), self.residuals[rows], self.weights[rows], floor)

    def squared_loss(self, errors: Floats, spread: Floats | float) -> SquaredLoss:
        variance = max(np.average(errors**2, weights=self.weights), RESOLUTION**2)
        return SquaredLoss(self.y, self.caution * self.weights / (variance * spread**2))

    def excess_variance(self) -> Floats:
        """Each row's noise variance over the one that its weight stands for."""
        precision = self.loss.precision
        if not self.spread.curves:
            return np.ones(len(self.y))
        modelled = self.spread.at(self.features()) ** 2 * precision / self.given
        modelled *= self.caution / np.average(modelled, weights=self.weights)
        # The spread is level beyond its knots, where only the rows themselves show how large it gets.
        scores = self.loss.at(self.state.fitted)[1] / (1 - self.leverage)
        return (modelled + scores**2 / np.where(precision > 0, precision, 1)) / 2

    def fits_only_chance(self) -> bool:
        """In a small table, terms fitted to noise shrink its estimate and so seem to pay.

        There they must also beat a constant in a Gaussian code, of the residuals as they are or clipped.
        """
        kept, rows = self.weights > 0, self.weights.sum()
        if rows > FEW_ROWS or not self.state.terms:
            return False
        y, weights, freedom = self.y[kept], self.weights[kept], self.state.degrees_of_freedom()
        residuals, ranked = y - self.state.fitted[kept], Ranked.of(y, weights)
        for limit in (np.inf, 3 * ranked.scale) if ranked.scale > 0 else (np.inf,):
            before, after = (
                np.cov(errors.clip(-limit, limit), aweights=weights, bias=True) + RESOLUTION**2
                for errors in (y - ranked.median, residuals)
            )
            saved = max(rows - freedom, 1) / 2 * math.log(before / after) - self.state.model_nats()
            if saved > -SECOND_TEST_SLACK or before > CLEARLY_EXPLAINED * after:
                return False
        return True

    def search_optimism(self) -> float:
        """How much larger new errors are than the residuals, since terms and spread were searched for."""
        searches = len(self.state.terms) + sum(len(term.smoother.jumps) for term in self.state.terms.values())
        if self.spread.curves:
            searches += len(self.spread.curves) + len(self.sizes.state.terms)
        return math.sqrt(1 + 2 * FREEDOM_PER_SEARCH * searches / self.weights.sum())
