"""Pick the kernel, and fit with it: automatically and guarded, or at the bandwidth the user gave."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from entrofit.entropy import LEAST_SQUARES, Kernel
from entrofit.linear.geometry import Line
from entrofit.linear.inference import Inference, infer
from entrofit.linear.rows import Block
from entrofit.linear.screening import rounding_error, spread_features
from entrofit.linear.solver import Problem, Solution
from entrofit.noise import (
    Ranked,
    Spread,
    Ties,
    choose_kernel,
    choose_order,
    dependent_floor,
    fit_spread,
    middle_drifts,
)
from entrofit.runtime import Floats

# In standard errors, over all slopes together.
ROUGH_TOLERANCE, DEFAULT_TOLERANCE, EXACT_TOLERANCE = 0.5, 0.1, 0.001
TOLERANCE_PER_SLOPE = 0.07
CHOICE_ROUNDS = 6
# Residuals that move by less than this share of the bandwidth look the same to the kernel.
UNSEEN_MOVE = 0.15
# A kernel is given up when its shift from least squares is this unlikely. Weaker evidence is enough
# where the spread hints that the noise depends on X, and weaker still once that is beyond doubt.
SHIFT_LEVEL, HINTED_SHIFT_LEVEL, DEPENDENT_SHIFT_LEVEL = 0.001, 0.007, 0.05
HINT_LEVEL = 0.4
CERTAIN_LEVEL = 3e-5
WIDENING = 2.0
# With fewer rows even a strong dependence can go unnoticed, so standard errors allow for it anyway.
FEW_ROWS = 120


class Outcome(NamedTuple):
    solution: Solution
    inference: Inference
    spread: Spread
    dependent: bool


@dataclass(frozen=True)
class Tuner:
    """`pilot` is the problem on `sample`, the pilot's clean rows. `full` is the one on all rows."""

    sample: Block
    pilot: Problem
    full: Problem
    is_whole: bool
    ties: Ties
    orders: tuple[int, ...]
    counts: bool

    def automatic(self, start: Line) -> Outcome:
        """The most precise kernel that estimates the same slopes as least squares.

        A narrow kernel does so only if the noise is independent of X. A wide one always does, in the limit.
        """
        plain = self.pilot.geometry
        floor = max(
            self.ties.bandwidth_floor(math.sqrt(plain.residual_square / plain.weight)),
            100 * rounding_error(plain.line, self.sample.y),
        )
        trial = self._best_on_pilot(start, floor)
        noise = self._centred(trial.line)
        spread = fit_spread(*noise, rounding_error(trial.line, self.sample.y))
        dependent = spread.depends_on_x or (floor < spread.level and middle_drifts(*noise))
        if dependent and trial.kernel.bandwidth < (wide := max(floor, dependent_floor(*noise[1:]))):
            trial = self._best_on_pilot(plain.line, wide)
        hinted = spread.p_value < HINT_LEVEL
        level = DEPENDENT_SHIFT_LEVEL if dependent else HINTED_SHIFT_LEVEL if hinted else SHIFT_LEVEL
        while True:
            solution = self._on_all_rows(
                trial, max(DEFAULT_TOLERANCE, TOLERANCE_PER_SLOPE * math.sqrt(plain.rank))
            )
            inference = self._infer(solution, spread, dependent or self.pilot.distinct < FEW_ROWS)
            if solution.kernel.is_least_squares or inference.p_value > level:
                return Outcome(
                    solution, inference, self._spread(solution.line) if dependent else spread, dependent
                )
            hopeless = dependent and inference.p_value < CERTAIN_LEVEL**2
            level = DEPENDENT_SHIFT_LEVEL if inference.p_value < CERTAIN_LEVEL else level
            dependent, wide = (
                True,
                max(floor, dependent_floor(*noise[1:]), WIDENING * solution.kernel.bandwidth),
            )
            trial = self._best_on_pilot(plain.line, math.inf if hopeless else wide)

    def fixed(self, bandwidth: float, robust: Line, *, choose: bool) -> Outcome:
        """The lower minimum reached, by narrowing the kernel step by step, from a robust and a plain start.

        Unless `choose`, an open order is the paper's.
        """
        kernel, plain = Kernel(bandwidth, self.orders[-1]), self.pilot.geometry
        if choose and len(self.orders) > 1 and not kernel.is_least_squares:
            kernel = choose_order(
                self._residuals(robust), self.sample.weights, bandwidth, parameters=plain.parameters
            )
        trials = (self._narrow_to(kernel, start) for start in (robust, plain.line))
        trial = min(trials, key=lambda found: found.objective)
        solution = self._on_all_rows(trial, EXACT_TOLERANCE)
        spread = self._spread(solution.line)
        return Outcome(solution, self._infer(solution, spread, True), spread, spread.depends_on_x)

    def scale(self, line: Line) -> float:
        """A robust scale of the residuals, well above rounding error even if most are zero."""
        residuals = self._residuals(line)
        scale = Ranked.of(residuals, self.sample.weights).scale
        least = 1e4 * rounding_error(line, self.sample.y) + 1e-50
        return max(scale if scale > least else float(residuals.std()), self.ties.step, least)

    def _best_on_pilot(self, line: Line, floor: float) -> Solution:
        """Choose a kernel and fit with it, in turn, since a better fit shows the noise more sharply."""
        solution, parameters = self.pilot.solve(LEAST_SQUARES, line, 0), self.pilot.geometry.parameters
        for attempt in range(CHOICE_ROUNDS if floor < math.inf else 0):
            previous = solution.kernel
            kernel = choose_kernel(
                self._residuals(line),
                self.sample.weights,
                parameters=parameters,
                floor=floor,
                orders=self.orders,
                near=previous.bandwidth if attempt else None,
            )
            if (
                attempt
                and kernel.order == previous.order
                and 0.8 < kernel.bandwidth / previous.bandwidth < 1.25
            ):
                break
            solution = self.pilot.solve(kernel, line, ROUGH_TOLERANCE)
            if self._mean_square_gap(line, solution.line) < (UNSEEN_MOVE * kernel.bandwidth) ** 2:
                break
            line = solution.line
        return solution

    def _narrow_to(self, kernel: Kernel, line: Line) -> Solution:
        halvings = 0 if kernel.is_least_squares else math.log2(2 * self.scale(line) / kernel.bandwidth)
        for halving in range(min(max(int(halvings), 0), 12), -1, -1):
            solution = self.pilot.solve(
                Kernel(kernel.bandwidth * 2**halving, kernel.order), line, DEFAULT_TOLERANCE
            )
            line = solution.line
        return solution

    def _on_all_rows(self, trial: Solution, tolerance: float) -> Solution:
        if self.is_whole:
            return self.full.solve(trial.kernel, trial.line, tolerance)
        plain, pilot = self.full.geometry, self.pilot.geometry
        # Least squares on all rows is the better start, unless it lies beyond the pilot's own error.
        error = self.scale(trial.line) ** 2 * pilot.rank / self.pilot.distinct
        far = self._mean_square_gap(trial.line, plain.line) > 8 * error
        return self.full.solve(trial.kernel, trial.line if far else plain.line, tolerance)

    def _mean_square_gap(self, first: Line, second: Line) -> float:
        shift, geometry = first.coef - second.coef, self.pilot.geometry
        return float(shift @ geometry.gram @ shift) / geometry.weight

    def _infer(self, solution: Solution, spread: Spread, local_curvature: bool) -> Inference:
        # Copies of a row are no new evidence of dependence, unless ties in y show that they arise by chance.
        weights = self.sample.weights
        repeats = weights.min() if self.ties.step else weights.sum() / self.pilot.distinct
        repeats = repeats if self.counts else 1.0
        return infer(
            self.full,
            solution,
            typical_size=spread.level,
            counts=self.counts,
            repeats=repeats,
            local_curvature=local_curvature,
        )

    def _residuals(self, line: Line) -> Floats:
        return self.sample.residuals(line.coef, line.intercept)

    def _spread(self, line: Line) -> Spread:
        return fit_spread(*self._centred(line), rounding_error(line, self.sample.y))

    def _centred(self, line: Line) -> tuple[Floats, Floats, Floats]:
        """What the noise may depend on, the residuals about their median, and the weights."""
        residuals, weights = self._residuals(line), self.sample.weights
        features = spread_features(self.sample.X, self.sample.y - residuals)
        return features, residuals - Ranked.of(residuals, weights).median, weights
