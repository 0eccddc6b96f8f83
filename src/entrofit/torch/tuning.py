"""The automatic bandwidth: the estimators' choice of kernel, made again and again on recent batches."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from entrofit.entropy import LEAST_SQUARES
from entrofit.noise import Ranked, Ties, dependent_floor, fit_spread
from entrofit.online import Fences, KernelRequest
from entrofit.runtime import Floats, kernel_input
from entrofit.torch.objective import Objective

WINDOW_ROWS = 4096
# The kernel is chosen again after LEAST_STEPS batches and ROWS_BETWEEN rows, or after MOST_STEPS batches.
LEAST_STEPS, ROWS_BETWEEN, MOST_STEPS = 8, 8192, 64
# While the choice stays the same, the rows between choices double, up to this factor.
MOST_PATIENCE = 4
# How much a network has fitted is unknown, so it is taken to be this share of the rows.
FITTED_SHARE = 0.02
MOST_TIES_PER_ROW = 0.1
# A spread that follows X shows along the predictions, but need not be monotone in them.
WAVES = np.pi * np.arange(1, 5)


class Batch(NamedTuple):
    """One output's rows of positive weight. `features` may have no columns."""

    errors: Floats
    targets: Floats
    shares: Floats
    features: Floats


@dataclass
class Tuner:
    """Follows the training errors of one output.

    `steps` and `rows` count from the last choice. `narrowing` is the narrowest kernel allowed, as a share of
    the wide one, and `wait` counts the choices left before it may fall again.
    """

    request: KernelRequest
    objective: Objective = field(default_factory=lambda: Objective(LEAST_SQUARES))
    recent: list[Batch] = field(default_factory=list)
    steps: int = 0
    rows: int = 0
    wait: int = 0
    setbacks: int = 0
    patience: int = 1
    narrowing: float = 1.0

    @classmethod
    def starting_at(cls, batch: Batch, request: KernelRequest) -> "Tuner":
        tuner = cls(request)
        tuner._choose([_thinned(batch)])
        return tuner

    def listens(self, rows: int) -> bool:
        """Whether a batch of this size is among the last before the next choice, which are all it uses."""
        ahead = math.ceil(WINDOW_ROWS / rows)
        return self._is_due(self.steps + ahead, self.rows + ahead * rows)

    def observe(self, batch: Batch) -> None:
        if self.listens(len(batch.errors)):
            if self.recent and self.recent[-1].features.shape[1] != batch.features.shape[1]:
                self.recent = []
            self.recent.append(_thinned(batch))
        self.steps, self.rows = self.steps + 1, self.rows + len(batch.errors)
        if self._is_due(self.steps, self.rows):
            before = self.objective
            self._choose(self.recent)
            steady = self.narrowing < 1 / 16 and _alike(before, self.objective)
            self.patience = min(2 * self.patience, MOST_PATIENCE) if steady else 1
            self.recent, self.steps, self.rows = [], 0, 0

    def _is_due(self, steps: int, rows: int) -> bool:
        return steps >= LEAST_STEPS and max(steps / MOST_STEPS, rows / ROWS_BETWEEN) >= self.patience

    def _choose(self, batches: list[Batch]) -> None:
        self.wait = max(self.wait - 1, 0)
        largest = max(batches, key=lambda batch: len(batch.errors))
        ties = Ties.of(largest.targets, largest.shares)
        errors, targets, weights, features = _distinct(batches)
        fences = None if ties.atoms else Fences.of(errors, weights)
        if fences is None:
            self.objective = Objective(LEAST_SQUARES)
            return
        center, low, high, heavy = fences
        bulk = fences.hold(errors)
        columns = _columns(targets - errors, features)
        if not bulk.all():
            if not heavy and _follows(columns, np.where(bulk, 1.0, 2.0), weights):
                # Far errors that gather in one place are something the network has yet to learn.
                self.objective = Objective(LEAST_SQUARES)
                return
            errors, weights, columns = errors[bulk], weights[bulk], columns[bulk]
        ranked, wide = Ranked.of(errors, weights), dependent_floor(errors, weights)
        previous = self.objective.kernel
        # Measured from their median, the errors' size is their spread; from their low end, their mean.
        if any(_follows(columns, errors - origin, weights) for origin in ranked.quantiles((0.5, 0.01))):
            # Each time narrowing brings dependence to light, stay away from it for twice as long.
            self.setbacks += previous.bandwidth < wide
            self.wait = 2**self.setbacks
        self.narrowing = 1.0 if self.wait or not self.steps else self.narrowing / 2
        floor = max(
            # Narrow step by step: the errors of a half-trained network are not the noise.
            wide * self.narrowing,
            # A row needs neighbours under the kernel in its own batch.
            wide / math.sqrt(len(largest.errors)),
            ties.bandwidth_floor(float(errors.std())),
            # Under symmetric noise a wide kernel has no bias, even if the spread follows X.
            (wide if heavy else math.inf) if self.wait else 0.0,
        )
        kernel = self.request.settle(
            errors, weights, parameters=1 + FITTED_SHARE * len(errors), floor=floor, previous=previous
        )
        self.objective = Objective(kernel, low - center, high - center, ranked.scale)


def _thinned(batch: Batch) -> Batch:
    stride = -(-len(batch.errors) // WINDOW_ROWS)
    return batch if stride == 1 else Batch._make(part[::stride].copy() for part in batch)


def _alike(old: Objective, new: Objective) -> bool:
    pairs = ((old.kernel.bandwidth, new.kernel.bandwidth), (old.scale, new.scale))
    return new.scale > 0 and all(math.isclose(*pair, rel_tol=0.4) for pair in pairs)


def _distinct(batches: list[Batch]) -> Batch:
    """The latest visit to each row, known by its target: a second epoch is no new evidence.

    Where rounding makes targets tie, they do not tell rows apart, and only repeated batches are dropped.
    """
    values = [np.sort(batch.targets) for batch in batches]
    latest = {ascending.tobytes(): batch for ascending, batch in zip(values, batches, strict=True)}
    batches = list(reversed(latest.values()))
    lengths = [len(batch.errors) for batch in batches]
    errors, targets, shares, features = (np.concatenate(parts) for parts in zip(*batches, strict=True))
    joined = Batch(errors, targets, shares * np.repeat(lengths, lengths), features)
    tied = sum(np.count_nonzero(ascending[1:] == ascending[:-1]) for ascending in values)
    pairs = sum(len(ascending) ** 2 / 2 for ascending in values)
    if tied * len(targets) > MOST_TIES_PER_ROW * pairs:
        return joined
    _, first = np.unique(targets, return_index=True)
    return Batch._make(part[first] for part in joined)


def _columns(fitted: Floats, features: Floats) -> Floats:
    """What the errors are tested against. A feature with gaps is left out."""
    _, places = np.unique(fitted, return_inverse=True)
    ranks = places / len(fitted)
    return np.column_stack([np.cos(ranks[:, None] * WAVES), features[:, np.isfinite(features.sum(axis=0))]])


def _follows(columns: Floats, values: Floats, weights: Floats) -> bool:
    """Whether the size of the values follows one of the columns."""
    return bool(fit_spread(kernel_input(columns), values, weights).curves)
