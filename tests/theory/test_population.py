import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

from entrofit import MEERegressor, renyi_entropy
from entrofit.theory import (
    CosineSeries,
    Example51,
    Noise,
    Region,
    RegressionModel,
    on_first_region,
    skewed_model,
    two_level,
)

LAWS = {
    "gaussian": (Noise.gaussian(0.5), stats.norm(0, 0.5)),
    "laplace": (Noise.laplace(0.7), stats.laplace(0, 0.7 / math.sqrt(2))),
    "exponential": (Noise.exponential(2.0), stats.expon(-2.0, 2.0)),
    "uniform": (Noise.uniform(0.3), stats.uniform(-0.3 * math.sqrt(3), 0.6 * math.sqrt(3))),
}
GAUSSIAN = RegressionModel.homoskedastic(np.zeros_like, Noise.gaussian(0.5))


def wave(norm):
    return CosineSeries(np.array([0, norm]))


@pytest.mark.parametrize("target", [np.zeros_like, np.sin])
def test_example_has_its_closed_forms(target):
    model = Example51(target)
    assert model.entropy(target) == pytest.approx(-math.log(3 / 8)) == model.target_entropy
    for gap in (1, -1):

        def best(x, gap=gap):
            return target(x) + two_level(gap)(x) + 7

        assert model.entropy(best) == pytest.approx(-math.log(5 / 8)) == model.least_entropy
        assert model.distance(best) == pytest.approx(1 / 2) == model.minimiser_distance


@given(st.floats(-3, 3))
def test_example_two_level_functions(gap):
    assert Example51().entropy(two_level(gap)) == pytest.approx(Example51.two_level_entropy(gap))
    assert Example51().distance(two_level(gap)) == pytest.approx(abs(gap) / 2)


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=4), st.floats(-100, 100))
def test_entropy_ignores_shifts_and_has_its_stated_minimum(coefficients, shift):
    function = np.polynomial.Polynomial(coefficients)
    assert Example51().entropy(function) >= Example51.least_entropy - 1e-12
    for noise, _ in LAWS.values():
        model = RegressionModel(np.cos, (Region(0, 1, noise),), points=16)
        assert model.entropy(function + shift) == pytest.approx(model.entropy(function))
        assert model.entropy(function) >= model.entropy(np.cos) - 1e-12


@pytest.mark.parametrize(("first", "second"), list(product(LAWS, repeat=2)))
def test_overlaps_match_numerical_integration(first, second):
    (ours, law), (other, other_law) = LAWS[first], LAWS[second]
    for shift in (-0.8, 0.3):
        kinks = np.r_[0, law.support(), -shift, np.subtract(other_law.support(), shift), -40, 40]
        edges = np.unique(np.clip(kinks, -40, 40))
        parts = integrate.tanhsinh(
            lambda e, t=shift: law.pdf(e) * other_law.pdf(e + t), edges[:-1], edges[1:], atol=1e-12
        )
        assert ours.overlap(other, np.array([shift]))[0] == pytest.approx(parts.integral.sum(), abs=1e-8)


@pytest.mark.parametrize("name", LAWS)
def test_draws_follow_the_law(name, rng):
    noise, law = LAWS[name]
    assert stats.kstest(noise.draw(rng, 5000), law.cdf).pvalue > 0.001
    assert stats.kstest(-noise.mirrored().draw(rng, 5000), law.cdf).pvalue > 0.001


@pytest.mark.parametrize("bandwidth", [0.001, 0.3, 50])
def test_smoothed_gaussian_entropy(bandwidth):
    expected = math.log(2 * math.pi * (2 * 0.5**2 + bandwidth**2)) / 2
    assert GAUSSIAN.smoothed_entropy(np.zeros_like, bandwidth) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("model", [Example51(np.sin), skewed_model()])
def test_smoothed_entropy_lies_between_the_sample_and_the_exact_one(model):
    x, y = model.sample(200_000, 1)
    assert renyi_entropy(y - np.cos(x), 0.2) == pytest.approx(model.smoothed_entropy(np.cos, 0.2), abs=0.01)
    level = two_level(0.4) if model.target is np.zeros_like else model.target
    assert model.smoothed_entropy(level, 0.001) == pytest.approx(model.entropy(level), abs=0.002)


def best_gap(entropy, bounds):
    return optimize.minimize_scalar(lambda gap: entropy(two_level(gap)), bounds=bounds).x


def test_a_fixed_bandwidth_can_repair_the_example_but_never_the_skewed_model():
    def gap(model, bandwidth, bounds):
        return best_gap(lambda function: model.smoothed_entropy(function, bandwidth), bounds)

    assert gap(Example51(), 0.90, (0, 2)) > 0.15
    assert gap(Example51(), 0.91, (0, 2)) < 0.005
    assert best_gap(skewed_model().entropy, (-2, 2)) == pytest.approx(-1, abs=1e-3)
    assert gap(skewed_model(), 1, (-2, 2)) == pytest.approx(-0.519, abs=1e-3)
    assert gap(skewed_model(), 16, (-2, 2)) == pytest.approx(-2 / 16**2, rel=0.03)


@pytest.mark.parametrize("norm", [0.01, 0.001])
def test_the_bounds_on_the_distance_need_a_square(norm):
    excess = GAUSSIAN.entropy(wave(norm)) - GAUSSIAN.entropy(wave(0))
    assert GAUSSIAN.distance(wave(norm)) ** 2 / excess == pytest.approx(2 * 0.5**2, rel=1e-3)

    # Proposition 6.1, at a bandwidth that balances its two terms.
    h = 0.1 / norm
    best, ours = (math.exp(-GAUSSIAN.smoothed_entropy(wave(size), h)) for size in (0, norm))
    assert norm**2 / (h**3 * (best - ours) + h**-2) == pytest.approx(0.01, rel=0.01)

    # Example 5.1(iii): a minimiser, moved by 1/2 on a set of probability `norm`.
    def moved(x):
        return on_first_region(x) + 0.5 * (x < norm)

    moved.jumps = [norm]
    assert norm / 4 / (Example51().entropy(moved) - Example51.least_entropy) == pytest.approx(0.208, rel=0.01)


def test_the_regressor_minimises_the_printed_double_sum():
    x, y = skewed_model().sample(150, 0)
    feature = on_first_region(x)

    def double_sum(gap):
        errors = y - gap * feature
        return -stats.norm.pdf(errors[:, None] - errors).mean()

    fit = MEERegressor(1.0, order=2, location="mean").fit(feature[:, None], y)
    assert fit.coef_[0] == pytest.approx(optimize.minimize_scalar(double_sum, bounds=(-2, 2)).x, abs=1e-3)
    assert fit.intercept_ == pytest.approx(np.mean(y - fit.coef_[0] * feature))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Noise.gaussian(0), "sd must be"),
        (lambda: Noise.two_sided_uniform(2, 1), "inner < outer"),
        (lambda: RegressionModel(np.sin, ()), "at least one region"),
        (lambda: RegressionModel(np.sin, GAUSSIAN.regions * 2), "overlap"),
        (lambda: GAUSSIAN.sample(0), "n must be"),
        (lambda: GAUSSIAN.entropy(lambda x: x[:, None]), "one value per input"),
        (lambda: GAUSSIAN.distance(lambda x: x * np.nan), "finite values"),
        (lambda: GAUSSIAN.smoothed_entropy(np.sin, 0), "above 0"),
        (lambda: GAUSSIAN.smoothed_entropy(np.sin, 1e-9), "too narrow"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
