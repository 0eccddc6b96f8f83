"""Barron's risk bound, and Chi and Geman's three propositions."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

import numpy as np
from matplotlib.axes import Axes

from entrofit.runtime import Floats
from entrofit.theory.complexity.cosines import CosineFamily, CosineSeries, nested_fits, normal_equations
from entrofit.theory.complexity.estimators import practical_estimate, regression_estimate, resolvability
from entrofit.theory.complexity.families import RegressionFamily, Rows
from entrofit.theory.complexity.penalties import Penalty, barron_lambda
from entrofit.theory.complexity.permutations import ShuffledSteps
from entrofit.theory.complexity.steps import STRONG_TAIL_STEPS, StepFamily
from entrofit.theory.complexity.twins import Spiked, SpikedSteps
from entrofit.theory.integrals import Function, squared_error, truncated_error
from entrofit.theory.mee.models import RegressionModel
from entrofit.theory.mee.noise import Noise
from entrofit.theory.studies.densities import SWAPPED, TWINS, TWINS_SHORTER
from entrofit.theory.studies.measurements import Check, Curves, Trial
from entrofit.theory.studies.pictures import Panel, Trend, draw_functions, draw_rows
from entrofit.theory.studies.study import REPLICATES, Study

Fit = Callable[[Floats, Floats], Function]

RISK, RESOLVABILITY, RISK_RATIO = "risk", "resolvability", "risk / resolvability"
NORM, SQUARED_ERROR, TRUNCATED_ERROR = "norm", "squared error", "mean of min(|error|, 1)"
# The theorem names no constant. A penalty far too small exceeds this one many times over.
LARGEST_RISK_RATIO = 2.0
FOLDS = 5


def _sine(x: Floats) -> Floats:
    return np.sin(2 * np.pi * x)


SINE = RegressionModel.homoskedastic(_sine, Noise.gaussian(0.5))


def _fit(family: RegressionFamily, penalty: float | Penalty = 1.0) -> Fit:
    return lambda x, y: regression_estimate(family, x, y, penalty).function


def _practical_fit(family: RegressionFamily) -> Fit:
    return lambda x, y: practical_estimate(family, x, y).function


def _cross_validated(x: Floats, y: Floats) -> Function:
    """Unrounded least squares, on the number of cosines that predicts held-out rows best."""
    terms = min(CosineFamily.max_terms, len(x) // FOLDS)
    parts = zip(*(np.array_split(column, FOLDS) for column in (x, y, np.ones(len(x)))), strict=True)
    folds = [normal_equations(Rows(*part), terms) for part in parts]
    gram, products = (np.sum(pieces, axis=0) for pieces in zip(*folds, strict=True))
    losses = np.zeros(terms)
    for held_gram, held_products in folds:
        fits = nested_fits(gram - held_gram, products - held_products)
        losses += ((fits @ held_gram - 2 * held_products) * fits).sum(axis=1)
    return CosineSeries(nested_fits(gram, products)[losses.argmin()])


_MEASURES: Mapping[str, Callable[[Function], float]] = {
    NORM: lambda fitted: math.sqrt(squared_error(fitted, np.zeros_like)),
    SQUARED_ERROR: partial(squared_error, target=_sine),
    TRUNCATED_ERROR: partial(truncated_error, target=_sine),
    TWINS: lambda fitted: float(isinstance(fitted, Spiked)),
}


def _trials(fits: Mapping[str, Fit], *measures: str) -> dict[str, Trial]:
    def run(fit: Fit, n: int, rng: np.random.Generator) -> dict[str, float]:
        fitted = fit(*SINE.sample(n, rng))
        return {name: _MEASURES[name](fitted) for name in measures}

    return {name: partial(run, fit) for name, fit in fits.items()}


def _sketch(title: str, model: RegressionModel, fits: Mapping[str, Fit], n: int) -> Panel:
    def draw(ax: Axes, curves: Curves, seed: int) -> None:
        x, y = model.sample(n, seed)
        draw_rows(ax, x, y)
        draw_functions(
            ax, np.linspace(0, 1, 1000), {name: fit(x, y) for name, fit in fits.items()}, model.target
        )
        ax.set_title(f"{title}, n = {n:,}")

    return draw


def barron(per_bit: float = barron_lambda(2)) -> Study:
    # Y and every member lie in [-1, 1], so b = 2.
    family, noise = StepFamily(max_magnitude=0), Noise.two_sided_uniform(0.0, 0.4)
    models = {
        "sine": RegressionModel.homoskedastic(lambda x: 0.6 * _sine(x), noise),
        "jump": RegressionModel.homoskedastic(lambda x: np.where(x < 1 / 3, -0.6, 0.6), noise),
    }
    fit = _fit(family, per_bit)

    @cache
    def index(name: str, n: int) -> float:
        return resolvability(family, models[name].target, n, per_bit)

    def trial(name: str, n: int, rng: np.random.Generator) -> dict[str, float]:
        risk = squared_error(fit(*models[name].sample(n, rng)), models[name].target)
        return {RISK: risk, RESOLVABILITY: index(name, n), RISK_RATIO: risk / index(name, n)}

    def judge(curves: Curves) -> Iterator[Check]:
        for name in models:
            yield curves[name, RISK].falls()
            yield curves[name, RISK_RATIO].stays_below(LARGEST_RISK_RATIO)

    return Study(
        "barron",
        "Barron: risk against resolvability",
        "If Y and every function lie in an interval of length b and lambda is at least 5 b^2 / (3 log2 e), "
        "the risk is at most a constant times the index of resolvability. Here b = 2 and lambda = "
        f"{per_bit:.3g}.",
        {name: partial(trial, name) for name in models},
        judge,
        (
            _sketch("The sine", models["sine"], {"fit": fit}, 10_000),
            Trend("Step functions", RISK, bound=RESOLVABILITY),
        ),
    )


def proposition_1(steps: StepFamily = STRONG_TAIL_STEPS) -> Study:
    coarse, fine = min(4, steps.max_depth), min(7, steps.max_depth)
    fits = {
        "natural code": _fit(steps),
        f"{2**fine} bins shuffled": _fit(ShuffledSteps(steps, fine)),
        f"{2**coarse} bins shuffled": _fit(ShuffledSteps(steps, coarse)),
        TWINS_SHORTER: _fit(SpikedSteps(steps)),
    }
    return Study(
        "proposition-1",
        "Proposition 1: any permutation of the code converges in probability",
        "Under the strong tail, the minimum complexity fit tends to the regression function in "
        "probability, however the lengths are matched to the functions.",
        _trials(fits, TRUNCATED_ERROR),
        lambda curves: (curves[name, TRUNCATED_ERROR].falls() for name in fits),
        (
            _sketch("Two codes", SINE, dict(list(fits.items())[:2]), 3000),
            Trend("Four codes for step functions", TRUNCATED_ERROR),
        ),
    )


def proposition_2(base: StepFamily = STRONG_TAIL_STEPS) -> Study:
    fits = {TWINS_SHORTER: _fit(SpikedSteps(base)), SWAPPED: _fit(SpikedSteps(base, swapped=True))}
    true_norm = math.sqrt(1 / 2)

    def draw_spikes(ax: Axes, curves: Curves, seed: int) -> None:
        x, y = SINE.sample(100_000, seed)
        spiked = {f"n = {n:,}": fits[TWINS_SHORTER](x[:n], y[:n]) for n in (1000, 10_000, 100_000)}
        draw_functions(ax, np.geomspace(1e-14, 1, 2000), spiked, _sine)
        ax.plot(x.min(), 0, "k^", label="least x of all rows")
        ax.set(title="The spike hides left of the data", ylabel="fit", xscale="log", yscale="symlog")
        ax.set(ylim=(-2, 1e8), xticks=10.0 ** np.arange(-12, 1, 3))

    return Study(
        "proposition-2",
        "Proposition 2: the norm diverges",
        "There is a dense family, with a code that has the strong tail, whose minimum complexity fit has "
        "an L2 norm that tends to infinity. Swapping each twin's length with its partner's cures it. Here "
        "the regression function is sin(2 pi x).",
        _trials(fits, NORM, TWINS),
        lambda curves: (
            curves[TWINS_SHORTER, NORM].grows(),
            curves[TWINS_SHORTER, TWINS].settles(1, 0),
            curves[SWAPPED, NORM].settles(true_norm, 0.02),
        ),
        (draw_spikes, Trend("L2 norm of the fit", NORM, level=("the truth's norm", true_norm))),
    )


def proposition_3(penalty: Penalty | None = None) -> Study:
    literal = penalty or Penalty.proposition_3()
    twins, cosines = SpikedSteps(), CosineFamily(strong_tail=True)
    smooth = {"literal": _fit(cosines, literal), "practical": _practical_fit(cosines)}
    fits = {
        "twins, literal": _fit(twins, literal),
        "twins, practical": _practical_fit(twins),
        "twins, unweighted": _fit(twins),
        **{f"cosines, {name}": fit for name, fit in smooth.items()},
        "cosines, cross-validated": _cross_validated,
    }
    return Study(
        "proposition-3",
        "Proposition 3: charging for behaviour repairs it",
        "If each length is multiplied by C(f), which grows with E f^2 and E f^4, the fit tends to the "
        "regression function in L2, even in the family of Proposition 2. The practical form charges only "
        "for what exceeds C(Y).",
        _trials(fits, SQUARED_ERROR),
        lambda curves: (
            curves[f"{family}, {form}", SQUARED_ERROR].falls()
            for family in ("twins", "cosines")
            for form in smooth
        ),
        (
            Trend("The family of Proposition 2", SQUARED_ERROR, "twins"),
            Trend("Cosines: the literal form underfits", SQUARED_ERROR, "cosines"),
            _sketch("Cosine fits", SINE, smooth, 500),
        ),
        {n: count // 2 for n, count in REPLICATES.items()},
    )
