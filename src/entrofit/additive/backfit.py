"""Choosing the terms one at a time, then solving for all of them together."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import log

import numpy as np

from entrofit.additive.axes import Axis
from entrofit.additive.cells import Cells
from entrofit.additive.codes import name_nats
from entrofit.additive.curves import Smoother, best_effect, line_effect
from entrofit.additive.lines import joint_lines
from entrofit.additive.losses import Loss
from entrofit.additive.screening import WORTH_A_SEARCH, PairScreen, promise
from entrofit.additive.solve import Term, solve
from entrofit.additive.surfaces import (
    FIRST,
    Margin,
    PairSmoother,
    best_surface,
    jumps_of_surface,
    most_levels,
)
from entrofit.runtime import Floats

PAIRS_PER_ROUND = 8
# The search for pairs ends after this many candidates in a row that do not pay.
PAIR_MISSES = 3
STRONG_NATS = 10.0
# The screen is coarse, so a pair is tried even if it falls this many nats short there.
SCREEN_SLACK = 4.0
# Saying that the model is not empty. This keeps terms out of pure noise.
ANY_TERM_NATS = 1.3
OVERLAP_ROWS = 4000

Key = tuple[int, ...]


class Backfit:
    """The terms kept so far, keyed by the indices of their axes, and the fitted value of each row."""

    def __init__(self, axes: list[Axis], level: float, rows: int) -> None:
        self.axes, self.level = axes, level
        self.terms: dict[Key, Term] = {}
        self.fitted = np.full(rows, level)
        self.margins: dict[Key, tuple[Margin, Margin]] = {}
        self._margin_of: dict[tuple[int, Key, int], Margin] = {}
        self._screen: PairScreen | None = None
        # An effect for each distinct value could stand in for other features, so it waits until they are in.
        self.each_value = self._chosen_with_each_value = False
        self._untried_lines = [index for index, axis in enumerate(axes) if axis.coordinates]
        # What the screen promised for each pair that did not pay. It is tried again only if that grows.
        self._refused: dict[Key, float] = {}
        self._redundant: set[Key] = set()

    def improve(self, loss: Loss, max_pairs: int) -> float:
        """One round over all terms. Returns the nats by which the code became shorter.

        That is infinite if lines have entered on trial, and need another round.
        """
        data_nats, scores = loss.at(self.fitted)
        before, state = data_nats + self.model_nats(), self._snapshot()
        self._choose_all(loss.precision, scores)
        self._chosen_with_each_value = self.each_value
        data_nats = self.solve(loss)
        if not data_nats < before + STRONG_NATS:
            # The choices trust a quadratic model of the loss, which can fail near interpolation.
            self.terms, self.margins, self.fitted, self.level = state
            return before - self.solve(loss) - self.model_nats()
        if self._add_lines(loss):
            # They are judged in the next round, against the noise that they leave.
            self.solve(loss)
            return np.inf
        if len(self.margins) < max_pairs and len(self.axes) > 1 and self._add_pairs(loss, max_pairs):
            data_nats = self.solve(loss)
        for key in list(self.margins):
            data_nats = self._try_jumps(key, loss, data_nats)
        return before - self._drop_redundant(loss, data_nats) - self.model_nats()

    def solve(self, loss: Loss) -> float:
        """Minimise over the values of all terms. Returns the nats of the data."""
        solution = solve(list(self.terms.values()), self.fitted, loss)
        self.terms = dict(zip(self.terms, solution.terms, strict=True))
        self.fitted, self.level = solution.fitted, self.level + solution.shift
        return solution.data_nats

    def rein_in(self, line_reach: float) -> None:
        """Beyond the rows that have weight, keep each curve within half its range of the values seen.

        A line stays within `line_reach` of them.
        """
        for key, term in self.terms.items():
            if len(key) == 1 and term.weights.any():
                seen = term.values[term.weights > 0]
                reach = line_reach if term.smoother.kind == "linear" else np.ptp(seen) / 2
                values = term.values.clip(seen.min() - reach, seen.max() + reach)
                if (values != term.values).any():
                    self.fitted = self.fitted + term.cells.at_rows(values - term.values)
                    self.terms[key] = replace(term, values=values)

    def model_nats(self) -> float:
        return sum(self.names_nats().values()) + sum(term.nats for term in self.terms.values())

    def names_nats(self) -> dict[Key, float]:
        """What it costs to name each term, given the earlier ones."""
        keys = list(self.terms)
        return {key: self._naming_nats(key, keys[:index]) for index, key in enumerate(keys)}

    def naming_nats(self, key: Key) -> float:
        """What it costs to name this term, given all the others."""
        return self._naming_nats(key, [other for other in self.terms if other != key])

    def variance(self, precision: Floats) -> Floats:
        """Of each row's fitted value, taking the terms as independent."""
        variance = np.full(len(precision), 1 / precision.sum())
        for term in self.terms.values():
            term.cells.add_to(variance, term.smoother.variance)
        return variance

    def degrees_of_freedom(self) -> float:
        return 1 + sum(term.degrees_of_freedom for term in self.terms.values())

    def _naming_nats(self, key: Key, named: list[Key]) -> float:
        """A pair is named among the pairs of kept features if it is one of them, else among all."""
        others = [self.terms[other].smoother.saved for other in named if len(other) == len(key)]
        if len(key) == 1:
            return name_nats(others, len(self.axes)) + ANY_TERM_NATS * (not named)
        kept = sum(len(other) == 1 for other in self.terms)
        among = kept if all((index,) in self.terms for index in key) else len(self.axes)
        return 1 + name_nats(others, among * (among - 1) // 2) + ANY_TERM_NATS * (not named)

    def _choose_all(self, precision: Floats, scores: Floats) -> None:
        """Kept terms first. New ones go by promise, so that of two correlated features the better enters."""
        absent = [index for index in range(len(self.axes)) if (index,) not in self.terms]
        for key in list(self.terms):
            if not self._still_good(self.terms[key], precision, scores):
                self._choose(key, precision, scores)

        def promise_of(index: int) -> float:
            axis = self.axes[index]
            return promise(axis, axis.cells.sums(precision), axis.cells.sums(scores))

        promises = dict(zip(absent, map(promise_of, absent), strict=True))
        for index in sorted(absent, key=lambda index: -promises[index]):
            if promises[index] >= WORTH_A_SEARCH:
                self._choose((index,), precision, scores)
        # Faint terms make each other's names cheap, so together they must also beat the empty model.
        if sum(term.smoother.saved for term in self.terms.values()) < sum(self.names_nats().values()):
            for key in list(self.terms):
                self._remove(key)

    def _still_good(self, term: Term, precision: Floats, scores: Floats) -> bool:
        """A strong term keeps its form while its weights and its data stay much as they were."""
        if term.smoother.saved < STRONG_NATS or abs(precision.sum() / term.weights.sum() - 1) > 0.05:
            return False
        gradient = term.cells.sums(scores) - term.pull
        return self._chosen_with_each_value and bool(np.vdot(gradient, term.smoother.apply(gradient)) < 1)

    def _choose(self, key: Key, precision: Floats, scores: Floats) -> bool:
        """Give this term its shortest code, or none. `scores` follows the change."""
        old, naming = self.terms.get(key), self.naming_nats(key)
        cells = old.cells if old else self._cells(key)
        weights, sums = cells.sums(precision), cells.sums(scores)
        if old:
            sums = sums + weights * old.values
        # A single term is centred under today's weights, so the level takes over its mean.
        shift = sums.sum() / weights.sum() if old and len(key) == 1 else 0.0
        sums, self.level = sums - shift * weights, self.level + shift
        smoother = self._smoother(key, weights, sums)
        change = shift - old.values if old else np.zeros(cells.shape)
        if smoother.saved > naming + 3 * (key in self._redundant):
            values = smoother.apply(sums)
            self.terms[key] = Term(cells, smoother, weights, values, sums - weights * values)
            change += values
        else:
            self.terms.pop(key, None)
            self.margins.pop(key, None)
        if old or key in self.terms:
            moved = cells.at_rows(change)
            self.fitted = self.fitted + moved
            scores -= precision * moved
        return key in self.terms

    def _cells(self, key: Key) -> Cells:
        if len(key) == 1:
            return self.axes[key[0]].cells
        margins = self.margins.setdefault(key, self._margins(key, [(), ()]))
        return Cells(tuple(each.positions for each in margins), tuple(len(each.shares) for each in margins))

    def _main_jumps(self, index: int) -> tuple[int, ...]:
        return self.terms[index,].smoother.jumps if (index,) in self.terms else ()

    def _margins(self, key: Key, jumps: list[Key]) -> tuple[Margin, Margin]:
        """A margin without jumps of its own takes those of its main effect."""
        levels = most_levels([self.axes[index] for index in key])
        first, second = (
            self._margin(index, own or self._main_jumps(index), levels)
            for index, own in zip(key, jumps, strict=True)
        )
        return first, second

    def _margin(self, index: int, jumps: Key, levels: int) -> Margin:
        name = (index, jumps, levels * self.axes[index].categorical)
        if name not in self._margin_of:
            self._margin_of[name] = Margin.of(self.axes[index], jumps, levels)
        return self._margin_of[name]

    def _smoother(self, key: Key, weights: Floats, sums: Floats) -> Smoother | PairSmoother:
        if len(key) == 1:
            return best_effect(self.axes[key[0]], weights, sums, self.each_value)
        mains = [self.terms.get((index,)) for index in key]
        shapes = [main.values if main and main.smoother.kind != "linear" else None for main in mains]
        old = self.terms[key].smoother if key in self.terms else None
        start = old.choice if isinstance(old, PairSmoother) else None
        jump_nats = sum(
            max(len(margin.jumps) - len(self._main_jumps(index)), 0) * log(len(margin.axis.nodes))
            for index, margin in zip(key, self.margins[key], strict=True)
        )
        return best_surface(self.margins[key], shapes, weights, sums, start, jump_nats)

    def _add_lines(self, loss: Loss) -> bool:
        """Each feature gets one such chance, so that it cannot come and go for ever."""
        absent = [index for index in self._untried_lines if (index,) not in self.terms]
        if not absent or len(self.axes) < 2:
            return False
        scores, rows = loss.at(self.fitted)[1], self._sampled_rows()
        others = [term.smoother.saved for key, term in self.terms.items() if len(key) == 1]
        chosen = joint_lines(
            [self.axes[index] for index in absent],
            self._parts(rows),
            rows,
            loss.precision,
            scores,
            lambda count: (
                name_nats([*others, *[0.0] * count], len(self.axes))
                + ANY_TERM_NATS * (not self.terms and not count)
            ),
        )
        for index in (absent[at] for at in chosen):
            cells = self.axes[index].cells
            weights, zeros = cells.sums(loss.precision), np.zeros(cells.shape)
            smoother = line_effect(self.axes[index], weights, cells.sums(scores))
            self.terms[index,] = Term(cells, smoother, weights, zeros, zeros)
            self._untried_lines.remove(index)
        return bool(chosen)

    def _sampled_rows(self) -> slice:
        return slice(None, None, len(self.fitted) // OVERLAP_ROWS + 1)

    def _parts(self, rows: slice) -> Floats:
        """Each term's values at these rows."""
        parts = [term.cells.of_rows(rows).at_rows(term.values) for term in self.terms.values()]
        return np.array(parts).reshape(len(parts), len(self.fitted[rows]))

    def _add_pairs(self, loss: Loss, max_pairs: int) -> int:
        self._screen = self._screen or PairScreen(self.axes)
        scores, added, misses = loss.at(self.fitted)[1], 0, 0
        kept = [key[0] for key in self.terms if len(key) == 1]
        ranked = self._screen.ranked(loss.precision, scores, kept)
        rough = {
            (i, j): saved
            for saved, i, j in ranked
            if (i, j) not in self.terms and saved > self._refused.get((i, j), 0) + WORTH_A_SEARCH
        }
        surplus = {key: saved - self.naming_nats(key) for key, saved in rough.items()}
        for key in sorted(surplus, key=lambda key: -surplus[key]):
            full = added == PAIRS_PER_ROUND or len(self.margins) >= max_pairs
            if full or misses == PAIR_MISSES + added or surplus[key] < -SCREEN_SLACK:
                break
            if self._choose(key, loss.precision, scores):
                added += 1
            else:
                misses, self._refused[key] = misses + 1, rough[key]
        return added

    def _drop_redundant(self, loss: Loss, data_nats: float) -> float:
        """Drop terms that pay only while the others are held fixed, as with correlated features."""
        for key in self._suspects(loss.precision):
            data_nats = self._if_shorter(partial(self._remove, key), loss, data_nats)
            if key not in self.terms:
                self._redundant.add(key)
        return data_nats

    def _try_jumps(self, key: Key, loss: Loss, data_nats: float) -> float:
        """Give a strong pair jumps of its own. Residuals place them: scores miss a misplaced one."""
        term, margins = self.terms[key], self.margins[key]
        straight = isinstance(term.smoother, PairSmoother) and term.smoother.choice == (FIRST, FIRST)
        if straight or term.smoother.saved < STRONG_NATS:
            return data_nats
        residuals = np.clip(loss.y - self.fitted, -np.ptp(term.values), np.ptp(term.values))
        precision = loss.precision / max(loss.precision @ residuals**2 / np.count_nonzero(loss.precision), 1)
        found = jumps_of_surface(margins, term.values, precision, residuals)
        if all(jumps in ((), margin.jumps) for jumps, margin in zip(found, margins, strict=True)):
            return data_nats

        def refit() -> None:
            self._remove(key)
            self.margins[key] = self._margins(key, found)
            self._choose(key, precision, precision * (term.cells.at_rows(term.values) + residuals))

        return self._if_shorter(refit, loss, data_nats)

    def _snapshot(self) -> tuple[dict[Key, Term], dict[Key, tuple[Margin, Margin]], Floats, float]:
        return dict(self.terms), dict(self.margins), self.fitted, self.level

    def _remove(self, key: Key) -> None:
        term = self.terms.pop(key)
        self.margins.pop(key, None)
        self.fitted = self.fitted - term.cells.at_rows(term.values)

    def _if_shorter(self, change: Callable[[], None], loss: Loss, data_nats: float) -> float:
        """Make a change and solve; undo both unless the code became shorter. Returns the data's nats."""
        state, total = self._snapshot(), self.model_nats()
        change()
        changed = self.solve(loss)
        if changed + self.model_nats() < data_nats + total:
            return changed
        self.terms, self.margins, self.fitted, self.level = state
        return data_nats

    def _suspects(self, precision: Floats) -> list[Key]:
        if len(self.terms) < 2:
            return []
        shortfall = {
            key: self.naming_nats(key)
            - term.smoother.saved
            + overlap * (term.smoother.saved + term.smoother.cost)
            for (key, term), overlap in zip(self.terms.items(), self.overlaps(precision), strict=True)
            if overlap > 0.3
        }
        return sorted((key for key in shortfall if shortfall[key] > 0), key=lambda key: -shortfall[key])[:3]

    def overlaps(self, precision: Floats) -> Floats:
        """The share of each term's variance that multiples of the other terms could take over."""
        rows = self._sampled_rows()
        weights = precision[rows] / max(precision[rows].sum(), 1e-300)
        parts = self._parts(rows)
        parts = (parts - (parts @ weights)[:, None]) * np.sqrt(weights)
        parts /= np.maximum(np.linalg.norm(parts, axis=1, keepdims=True), 1e-150)
        return 1 - 1 / np.diag(np.linalg.inv(parts @ parts.T + 1e-9 * np.eye(len(parts)))).clip(1, 1e9)
