"""Barron and Cover's theorem, and the Kullback-Leibler analogue of Proposition 2."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy import stats

from entrofit.runtime import Floats
from entrofit.theory.complexity.estimators import density_estimate
from entrofit.theory.complexity.families import DensityFamily
from entrofit.theory.complexity.histograms import STRONG_TAIL_HISTOGRAMS, HistogramFamily
from entrofit.theory.complexity.twins import Holed, HoledHistograms
from entrofit.theory.integrals import kullback_leibler, l1_distance
from entrofit.theory.studies.measurements import Curves, Trial
from entrofit.theory.studies.pictures import Trend, draw_functions
from entrofit.theory.studies.study import Study

L1, DIVERGENCE, TWINS = "L1 error", "KL divergence", "share of twins"
TWINS_SHORTER, SWAPPED = "twins shorter", "lengths swapped"


class Ramp:
    """The density 1/2 + x on [0, 1]."""

    def logpdf(self, x: Floats) -> Floats:
        return np.log(0.5 + x)

    def rvs(self, size: int, random_state: np.random.Generator) -> Floats:
        return np.sqrt(0.25 + 2 * random_state.random(size)) - 0.5


def _trial(family: DensityFamily, truth: Any, *measures: str) -> Trial:
    def run(n: int, rng: np.random.Generator) -> dict[str, float]:
        fitted = density_estimate(family, truth.rvs(size=n, random_state=rng)).function
        figures = {
            L1: l1_distance(truth, fitted),
            DIVERGENCE: kullback_leibler(truth, fitted),
            TWINS: float(isinstance(fitted, Holed)),
        }
        return {name: figures[name] for name in measures}

    return run


def barron_cover(family: DensityFamily = STRONG_TAIL_HISTOGRAMS) -> Study:
    truths = {"1/2 + x": Ramp(), "Beta(2, 5)": stats.beta(2, 5), "triangle": stats.triang(1 / 3)}

    def draw_fits(ax: Axes, curves: Curves, seed: int) -> None:
        truth = truths["Beta(2, 5)"]
        x = truth.rvs(size=100_000, random_state=np.random.default_rng(seed))
        fits = {f"n = {n:,}": density_estimate(family, x[:n]).function for n in (1000, 100_000)}
        draw_functions(ax, np.linspace(0, 1, 1000), fits, truth.pdf)
        ax.set(title="Fits to Beta(2, 5)", ylabel="density")

    return Study(
        "barron-cover",
        "Barron and Cover: densities converge in L1",
        "If the code has a light tail and the family comes arbitrarily near the true density in relative "
        "entropy, the minimum complexity density tends to it in L1.",
        {name: _trial(family, truth, L1) for name, truth in truths.items()},
        lambda curves: (curves[name, L1].falls() for name in truths),
        (draw_fits, Trend("Step densities", L1)),
    )


def proposition_2_kl(base: HistogramFamily = STRONG_TAIL_HISTOGRAMS) -> Study:
    families = {TWINS_SHORTER: HoledHistograms(base), SWAPPED: HoledHistograms(base, swapped=True)}
    return Study(
        "proposition-2-kl",
        "Proposition 2 for densities: L1 without Kullback-Leibler",
        "Under a code with the strong tail, the minimum complexity density can tend to the truth in L1 "
        "while its Kullback-Leibler divergence does not tend to 0. Swapping each twin's length with its "
        "partner's cures it.",
        {name: _trial(family, Ramp(), L1, DIVERGENCE, TWINS) for name, family in families.items()},
        lambda curves: (
            curves[TWINS_SHORTER, L1].falls(),
            curves[TWINS_SHORTER, DIVERGENCE].grows(),
            curves[SWAPPED, DIVERGENCE].falls(),
        ),
        (Trend("L1 cannot tell the codes apart", L1), Trend("The divergence, in nats, can", DIVERGENCE)),
    )
