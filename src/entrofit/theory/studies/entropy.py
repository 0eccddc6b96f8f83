"""The four theorems on minimum error entropy, fitted with `MEERegressor`."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from scipy.optimize import minimize_scalar

from entrofit.estimators.linear import MEERegressor
from entrofit.runtime import Floats
from entrofit.theory.complexity.cosines import CosineSeries, cosine_basis
from entrofit.theory.integrals import Function
from entrofit.theory.mee.examples import Example51, on_first_region, skewed_model, two_level
from entrofit.theory.mee.models import RegressionModel
from entrofit.theory.mee.noise import Noise
from entrofit.theory.studies.measurements import Check, Curves, Trial
from entrofit.theory.studies.pictures import COLOURS, Trend, draw_rows
from entrofit.theory.studies.study import REPLICATES, Study

ENTROPY, EXCESS = "entropy", "excess entropy"
DISTANCE, SQUARED_DISTANCE = "distance", "squared distance"
RATIO, SQUARED_RATIO = "distance / excess", "squared distance / excess"
EXAMPLE, SKEWED = "Example 5.1", "skewed"
NOISE_SD = 0.5
# Under dependent noise a fit can beat f*, and the ratios to its excess are then as good as infinite.
LEAST_EXCESS = 1e-12
UP_TO_100_000 = {n: count for n, count in REPLICATES.items() if n <= 100_000}


class Bandwidth(NamedTuple):
    """h = factor * n ** power."""

    factor: float
    power: Fraction | float = 0

    def at(self, n: int) -> float:
        return self.factor * n ** float(self.power)

    def __str__(self) -> str:
        growth = f" n^({self.power})" if self.power else ""
        return f"h ={growth}" if growth and self.factor == 1 else f"h = {self.factor:g}{growth}"


SHRINKING, GROWING, FIXED = Bandwidth(0.5, Fraction(-1, 6)), Bandwidth(1, Fraction(1, 8)), Bandwidth(1)


class Setting(NamedTuple):
    """A model, the features whose span is the hypothesis class, and a function of least entropy."""

    model: RegressionModel
    features: Callable[[Floats], Floats]
    minimiser: Function

    def fit(self, x: Floats, y: Floats, bandwidth: Bandwidth | None) -> Function:
        """The paper's estimator, or with no bandwidth the default one."""
        regressor = (
            MEERegressor(bandwidth.at(len(y)), order=2, location="mean") if bandwidth else MEERegressor()
        )
        regressor.fit(self.features(x), y)
        return lambda inputs: regressor.predict(self.features(inputs))

    def trial(self, bandwidth: Bandwidth | None, *measures: str) -> Trial:
        least = self.model.entropy(self.minimiser)

        def run(n: int, rng: np.random.Generator) -> dict[str, float]:
            fitted = self.fit(*self.model.sample(n, rng), bandwidth)
            entropy, distance = self.model.entropy(fitted), self.model.distance(fitted)
            excess = entropy - least
            figures = {
                ENTROPY: entropy,
                EXCESS: excess,
                DISTANCE: distance,
                SQUARED_DISTANCE: distance**2,
                RATIO: distance / max(excess, LEAST_EXCESS),
                SQUARED_RATIO: distance**2 / max(excess, LEAST_EXCESS),
            }
            return {name: figures[name] for name in measures}

        return run


def _two_levels(model: RegressionModel, best_gap: float) -> Setting:
    return Setting(model, lambda x: on_first_region(x)[:, None], two_level(best_gap))


def _example() -> Setting:
    return _two_levels(Example51(), 1.0)


def _independent_noises() -> Mapping[str, RegressionModel]:
    target = CosineSeries(np.array([0, 0.4, -0.2, 0.1]))
    laws = {
        "Gaussian": Noise.gaussian,
        "Laplace": Noise.laplace,
        "exponential": Noise.exponential,
        "uniform": Noise.uniform,
    }
    return {name: RegressionModel.homoskedastic(target, law(NOISE_SD)) for name, law in laws.items()}


def _three_cosines(models: Mapping[str, RegressionModel]) -> Mapping[str, Setting]:
    return {
        name: Setting(model, lambda x: cosine_basis(x, 4)[:, 1:], model.target)
        for name, model in models.items()
    }


def theorem_2_3(bandwidth: Bandwidth = SHRINKING) -> Study:
    settings = {**_three_cosines(_independent_noises()), EXAMPLE: _example()}
    return Study(
        "theorem-2.3",
        "Theorem 2.3: entropy consistency",
        "If h tends to 0 and h^2 sqrt(n) to infinity, the fit's error entropy tends to the least possible, "
        "whether or not the noise depends on X. With h ~ n^(-1/6) the rate is n^(-1/6) or better. Here "
        f"{bandwidth}.",
        {name: setting.trial(bandwidth, EXCESS) for name, setting in settings.items()},
        lambda curves: (curves[name, EXCESS].falls(1 / 6) for name in settings),
        (partial(_draw_smoothing, settings), Trend(f"R(fit) - R*, with {bandwidth}", EXCESS, rate=6)),
        UP_TO_100_000,
    )


def theorem_2_5(
    bandwidth: Bandwidth = SHRINKING, models: Mapping[str, RegressionModel] | None = None
) -> Study:
    """Each of the `models`, whose X lies in [0, 1], is fitted with a constant and three cosines."""
    chosen = _three_cosines(models or _independent_noises())

    def judge(curves: Curves) -> Iterator[Check]:
        for name in chosen:
            yield curves[name, SQUARED_DISTANCE].falls(1 / 6)
        for name in chosen:
            ratio = curves[name, SQUARED_RATIO]
            yield ratio.stays_below(2 * ratio.means[0])

    measures = SQUARED_DISTANCE, SQUARED_RATIO, RATIO
    return Study(
        "theorem-2.5",
        "Theorem 2.5: regression consistency under independent noise",
        "If the noise is independent of X, the squared distance from the regression function after the "
        "best shift is at most a constant times the excess entropy, so it too falls as n^(-1/6) or better. "
        f"Here {bandwidth}.",
        {name: setting.trial(bandwidth, *measures) for name, setting in chosen.items()},
        judge,
        (
            Trend(f"Distance from f*, with {bandwidth}", SQUARED_DISTANCE, rate=6),
            Trend("Part (ii) with the square", SQUARED_RATIO, logarithmic=False),
            Trend("Part (ii) as printed, without it", RATIO),
        ),
        UP_TO_100_000,
    )


def theorem_2_6(bandwidth: Bandwidth = SHRINKING) -> Study:
    least, distance = Example51.least_entropy, Example51.minimiser_distance

    def draw_fit(ax: Axes, curves: Curves, seed: int) -> None:
        x, y = Example51().sample(1000, seed)
        fitted = _example().fit(x, y, bandwidth)
        ends = np.array([[0.0, 1.0], [0.5, 1.5]])
        draw_rows(ax, x, y)
        ax.hlines(fitted(ends[0]), *ends, color=COLOURS[0], linewidth=2, label="fit")
        ax.hlines([0, 0], *ends, color=COLOURS[1], linewidth=2, label="regression function")
        ax.set_title("Example 5.1, n = 1,000")

    return Study(
        "theorem-2.6",
        "Theorem 2.6: the least entropy is not at the regression function",
        "On Example 5.1 the fit's entropy tends to the least possible, -ln(5/8), while its distance from "
        f"the regression function after the best shift tends to 1/2. Here {bandwidth}.",
        {EXAMPLE: _example().trial(bandwidth, ENTROPY, DISTANCE)},
        lambda curves: (
            curves[EXAMPLE, ENTROPY].settles(least, 0.005),
            curves[EXAMPLE, DISTANCE].settles(distance, 0.005),
        ),
        (
            draw_fit,
            Trend(f"Entropy, with {bandwidth}", ENTROPY, level=("-ln(5/8)", least), logarithmic=False),
            partial(
                _from_zero, Trend("Distance from f*", DISTANCE, level=("1/2", distance), logarithmic=False)
            ),
        ),
    )


def theorem_2_7(bandwidth: Bandwidth = GROWING) -> Study:
    # The skewed halves' errors overlap most when their hard edges are 1 apart, which is at a gap of -1.
    settings = {EXAMPLE: _example(), SKEWED: _two_levels(skewed_model(), -1.0)}
    contrasts = {EXAMPLE: SHRINKING, SKEWED: FIXED}
    cases = {}
    for name, setting in settings.items():
        cases[f"{name}, {bandwidth}"] = setting.trial(bandwidth, SQUARED_DISTANCE)
        cases[f"{name}, contrast {contrasts[name]}"] = setting.trial(contrasts[name], SQUARED_DISTANCE)
        cases[f"{name}, default fit"] = setting.trial(None, SQUARED_DISTANCE)
    limit = _limit_at(skewed_model(), FIXED.factor)

    def judge(curves: Curves) -> Iterator[Check]:
        for name in settings:
            yield curves[f"{name}, {bandwidth}", SQUARED_DISTANCE].falls(1 / 4)
        yield curves[f"{SKEWED}, contrast {FIXED}", SQUARED_DISTANCE].settles(limit, 0.005)

    return Study(
        "theorem-2.7",
        "Theorem 2.7: a growing bandwidth repairs it",
        "If h tends to infinity and h^2 / sqrt(n) to 0, the fit tends to the regression function after the "
        "best shift, whatever the noise. With h ~ n^(1/8) the squared distance falls as n^(-1/4) or "
        f"better, while a fixed h stays at the minimum of the smoothed entropy. Here {bandwidth}.",
        cases,
        judge,
        (
            _draw_landscape,
            Trend("Example 5.1", SQUARED_DISTANCE, EXAMPLE, rate=4),
            Trend("The skewed model", SQUARED_DISTANCE, SKEWED, rate=4),
        ),
    )


def _limit_at(model: RegressionModel, bandwidth: float) -> float:
    """The squared distance of the two-level function with the least smoothed entropy."""
    best = minimize_scalar(lambda gap: model.smoothed_entropy(two_level(gap), bandwidth), bounds=(-2, 2))
    return model.distance(two_level(best.x)) ** 2


def _from_zero(trend: Trend, ax: Axes, curves: Curves, seed: int) -> None:
    trend(ax, curves, seed)
    ax.set_ylim(0, 1.2 * ax.get_ylim()[1])


def _draw_smoothing(settings: Mapping[str, Setting], ax: Axes, curves: Curves, seed: int) -> None:
    bandwidths = np.geomspace(0.01, 1, 13)
    for (name, (model, _, best)), colour in zip(settings.items(), COLOURS, strict=False):
        biases = [model.smoothed_entropy(best, h) - model.entropy(best) for h in bandwidths]
        ax.loglog(bandwidths, biases, color=colour, label=name)
    ax.set(title="The bias of smoothing (no sampling)", xlabel="h", ylabel="smoothed entropy - R*")


def _draw_landscape(ax: Axes, curves: Curves, seed: int) -> None:
    model, gaps = skewed_model(), np.linspace(-1.5, 1, 101)
    for h, colour in zip((0.5, 1, 2, 4), COLOURS[::-1], strict=False):
        entropies = np.array([model.smoothed_entropy(two_level(gap), h) for gap in gaps])
        heights = (entropies - entropies.min()) / np.ptp(entropies)
        ax.plot(gaps, heights, color=colour, marker="o", markevery=[int(heights.argmin())], label=f"h = {h}")
    ax.axvline(0, color="black", linewidth=0.6)
    ax.set(title="Skewed model: the minimum nears f*", xlabel="gap between the two levels (f* has 0)")
    ax.set_ylabel("smoothed entropy, rescaled")
