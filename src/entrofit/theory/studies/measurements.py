"""Repeated trials at growing sample sizes, and the tests that turn them into a verdict."""

import math
from collections.abc import Callable, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from entrofit.estimators.summary import Table
from entrofit.runtime import Floats

# One experiment on n fresh rows, and the named figures that it yields.
Trial = Callable[[int, np.random.Generator], Mapping[str, float]]

# What "tends to 0" or "to infinity" must show, as a power of n, when a result states no rate.
LEAST_RATE = 0.1
LAST_SIZES = 3


class Check(NamedTuple):
    """One measured fact in words, and whether it is what the claim predicts."""

    text: str
    holds: bool


class Curve(NamedTuple):
    """One figure's mean over the replicates at each size, with its standard error."""

    case: str
    measure: str
    sizes: Floats
    means: Floats
    stderrs: Floats

    def slopes(self) -> tuple[float, float]:
        """On log scales, over all sizes and over the last few: a curve may start well and then level off."""
        x, y = np.log(self.sizes), np.log(np.maximum(self.means, 1e-300))
        return float(np.polyfit(x, y, 1)[0]), float(np.polyfit(x[-LAST_SIZES:], y[-LAST_SIZES:], 1)[0])

    def falls(self, rate: float = LEAST_RATE) -> Check:
        """At least as fast as n ** -rate. The theorems' rates are upper bounds, and often loose."""
        slope = max(self.slopes())
        return self._check(f", slope {slope:.2f} (needs at most {-rate:.2f})", slope <= -rate)

    def grows(self) -> Check:
        slope = min(self.slopes())
        return self._check(f", slope {slope:.2f} (needs at least {LEAST_RATE:.2f})", slope >= LEAST_RATE)

    def settles(self, level: float, tolerance: float) -> Check:
        """The last mean is within `tolerance` of `level`."""
        return self._check(
            f" (needs {level:.4g} +/- {tolerance:g})", abs(self.means[-1] - level) <= tolerance
        )

    def stays_below(self, ceiling: float) -> Check:
        highest = self.means.max()
        return self._check(f", highest {highest:.3g} (needs at most {ceiling:.3g})", highest <= ceiling)

    def _check(self, evidence: str, holds: bool | np.bool_) -> Check:
        span = f"{self.means[0]:.4g} -> {self.means[-1]:.4g}"
        return Check(f"{self.case}: {self.measure} {span}{evidence}", bool(holds))


# Keyed by case and measure.
Curves = Mapping[tuple[str, str], Curve]


def measure(
    cases: Mapping[str, Trial], replicates: Mapping[int, int], seed: int, advance: Callable[[float], object]
) -> Curves:
    """Run every case. Cases share their random numbers, so that their differences are not luck."""
    figures: dict[tuple[str, str], dict[int, list[float]]] = {}
    share = 1 / (len(cases) * len(replicates))
    for (case, trial), (n, count) in product(cases.items(), replicates.items()):
        for replicate in range(count):
            for name, value in trial(n, np.random.default_rng([seed, n, replicate])).items():
                figures.setdefault((case, name), {}).setdefault(n, []).append(value)
            advance(share / count)
    return {key: _curve(*key, by_size) for key, by_size in figures.items()}


def _curve(case: str, name: str, by_size: Mapping[int, list[float]]) -> Curve:
    means = [np.mean(values) for values in by_size.values()]
    stderrs = [np.std(values, ddof=1) / math.sqrt(len(values)) for values in by_size.values()]
    return Curve(case, name, np.array(list(by_size)), np.array(means), np.array(stderrs))


def tabulate(title: str, curves: Curves, replicates: Mapping[int, int]) -> Table:
    """One row for each case, measure and size."""
    rows = [
        (curve.case, curve.measure, int(n), replicates[n], float(mean), float(stderr))
        for curve in curves.values()
        for n, mean, stderr in zip(curve.sizes, curve.means, curve.stderrs, strict=True)
    ]
    header = "case", "measure", "n", "replicates", "mean", "stderr"
    return Table(title, dict(zip(header, zip(*rows, strict=True), strict=True)))
