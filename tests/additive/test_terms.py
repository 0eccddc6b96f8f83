"""What the estimator finds, and how it reports it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from entrofit import MinimumComplexityRegressor


def fitted(X, y, **options):
    return MinimumComplexityRegressor(**options).fit(X, y)


def kinds(model):
    return {term.name: term.kind for term in model.terms_}


def error(model, X, truth):
    return np.mean((model.predict(X) - truth) ** 2)


def test_each_feature_gets_its_kind(rng):
    X = rng.random((2000, 6))
    truth = 2 * X[:, 0] + np.sin(9 * X[:, 1]) + 2 * (X[:, 2] > 0.4) + 8 * np.abs(X[:, 3] - 0.6)
    model = fitted(X, truth + rng.normal(size=2000) / 4)
    assert kinds(model) == {"x0": "linear", "x1": "smooth", "x2": "jumps", "x3": "kinks"}
    assert error(model, X, truth) < 0.002
    savings = [term.bits_saved for term in model.terms_]
    assert savings == sorted(savings, reverse=True)
    assert model.description_length_.model == pytest.approx(sum(term.bits for term in model.terms_))


@pytest.mark.parametrize("law", ["exponential", "two modes", "cauchy"])
def test_learning_the_noise_beats_squared_loss(rng, law):
    X = rng.random((2000, 2))
    noise = {
        "exponential": rng.exponential(size=2000) - 1,
        "two modes": rng.normal(rng.choice([-1, 1], 2000), 0.2),
        "cauchy": rng.standard_cauchy(2000),
    }[law]
    truth = 2 * np.sin(12 * X[:, 0]) + np.exp(2 * X[:, 1])
    entropy, squared = (fitted(X, truth + noise, loss=loss) for loss in ("entropy", "squared"))
    assert error(entropy, X, truth) < error(squared, X, truth) / 3
    assert entropy.description_length_.total < squared.description_length_.total


def test_the_mean_is_kept_when_skewed_noise_follows_x(rng):
    X = rng.random((4000, 2))
    truth = np.sin(6 * X[:, 0])
    model = fitted(X, truth + (0.2 + 2 * X[:, 1]) * (rng.exponential(size=4000) - 1))
    assert error(model, X, truth) < 0.006


def test_the_data_bits_are_those_of_the_noise(rng):
    X = rng.random((4000, 1))
    y = np.round(40 * X[:, 0] + rng.normal(0, 8, 4000))
    bits_per_row = np.log2(8 * np.sqrt(2 * np.pi * np.e))
    for loss in ("entropy", "squared"):
        assert fitted(X, y, loss=loss).description_length_.data / 4000 == pytest.approx(
            bits_per_row, abs=0.05
        )


def test_a_smooth_pair_enters_unless_pairs_are_ruled_out(rng):
    X = rng.random((2000, 12))
    truth = 2 * np.sin(7 * X[:, 3]) * np.cos(6 * X[:, 8])
    y = truth + rng.normal(size=2000)
    model = fitted(X, y)
    assert model.terms_[0].name == "x3:x8"
    assert error(model, X, truth) < 0.03
    curve = model.term_curve("x3:x8")
    assert curve.effect.shape == tuple(map(len, curve.grids))
    assert "pair" not in kinds(fitted(X, y, max_pairs=0)).values()


def test_a_pair_can_jump(rng):
    X = rng.random((2000, 3))
    truth = 3.0 * ((X[:, 0] > 0.41) ^ (X[:, 1] > 0.64))
    assert error(fitted(X, truth + rng.normal(size=2000)), X, truth) < 0.02


def test_a_thousand_levels_get_shrunk_effects_and_slopes(rng):
    codes, x = rng.integers(1000, size=20_000), rng.normal(size=20_000)
    frame = pd.DataFrame({"shop": pd.Categorical(codes), "price": x})
    truth = rng.normal(0, 0.3, 1000)[codes] + rng.normal(0, 0.3, 1000)[codes] * x
    model = fitted(frame, truth + rng.normal(size=20_000))
    assert kinds(model) == {"shop": "levels", "shop:price": "pair"}
    # Unshrunk effects would have an error of 0.1.
    assert error(model, frame, truth) < 0.07


def test_two_categories_interact(rng):
    first, second = rng.integers(12, size=3000), rng.integers(8, size=3000)
    frame = pd.DataFrame({"a": pd.Categorical(first), "b": pd.Categorical(second)})
    truth = rng.normal(size=(12, 8))[first, second]
    assert error(fitted(frame, truth + rng.normal(size=3000)), frame, truth) < 0.05


def test_a_few_days_can_stand_out_from_a_season(rng):
    X = np.tile(np.arange(365.0), 8)[:, None]
    truth = np.sin(X[:, 0] / 58) - 3 * np.isin(X[:, 0], [0, 120, 184, 358])
    model = fitted(X, truth + rng.normal(size=len(X)))
    assert kinds(model) == {"x0": "each value"}
    assert error(model, X, truth) < 0.01


def test_correlated_features_whose_effects_cancel_are_found(rng):
    X = rng.normal(size=(2000, 1)) + 0.2 * rng.normal(size=(2000, 6))
    truth = X[:, 0] - X[:, 1]
    model = fitted(X, truth + rng.normal(size=2000))
    assert kinds(model) == {"x0": "linear", "x1": "linear"}
    assert error(model, X, truth) < 0.006


@pytest.mark.filterwarnings("error")
def test_curves_of_correlated_features_converge(rng):
    X = np.sqrt(0.9) * rng.normal(size=(3000, 1)) + np.sqrt(0.1) * rng.normal(size=(3000, 8))
    truth = np.sin(2 * X[:, 0]) + np.tanh(2 * X[:, 1]) - X[:, 2] ** 2 / 2
    assert error(fitted(X, truth + rng.standard_t(3, 3000)), X, truth) < 0.03


def test_many_modest_effects_do_not_hide_each_other(rng):
    X = rng.normal(size=(200, 40))
    truth = X @ np.resize([0.35, -0.35], 40)
    assert error(fitted(X, truth + rng.normal(size=200)), X, truth) < 0.5


def test_a_jump_is_placed_more_finely_than_the_bins(rng):
    X, grid = rng.random((60_000, 1)), np.linspace(0.3, 0.32, 2001)[:, None]
    model = fitted(X, 20 * (X[:, 0] > 0.3123) + rng.normal(size=60_000))
    assert np.count_nonzero(np.abs(model.predict(grid) - 20 * (grid[:, 0] > 0.3123)) > 1) < 10
    assert not model.outliers_.any()


def test_a_gap_in_the_data_is_bridged_without_a_swing(rng):
    x = np.append(rng.uniform(0, 1, 300), rng.uniform(5, 6, 300))
    model = fitted(x[:, None], np.sin(15 * x) + rng.normal(size=600) / 10)
    assert np.abs(model.predict(np.linspace(1, 5, 200)[:, None])).max() < 1.2


@pytest.mark.filterwarnings("error")
def test_huge_floats_can_serve_as_codes(rng):
    x = np.append(rng.random(900), np.repeat([-1e306, 1e306], 50))
    truth = np.sin(6 * x.clip(-2, 2))
    X = np.column_stack([x, rng.permutation(x)])
    assert error(fitted(X, truth + rng.normal(size=1000) / 4), X, truth) < 0.005


def test_bands_cover_a_smooth_curve(rng):
    covered = []
    for _ in range(25):
        x = rng.random(400)
        curve = fitted(x[:, None], np.sin(8 * x) + rng.standard_t(3, 400) / 2).term_curve("x0")
        truth = np.sin(8 * curve.grid) - np.sin(8 * x).mean()
        covered.append(np.mean((curve.low <= truth) & (truth <= curve.high)))
    assert 0.9 < np.mean(covered) < 0.995


def test_the_curves_add_up_to_the_prediction(rng):
    frame = pd.DataFrame({"dose": rng.random(500), "site": rng.choice(["north", "south", "<b>"], 500)})
    y = np.sin(5 * frame["dose"]) + (frame["site"] == "north") + rng.normal(size=500) / 4
    model = fitted(frame, y)
    dose, site = model.term_curve("dose"), model.term_curve("site")
    by_site = frame["site"].map(dict(zip(site.grid, site.effect, strict=True)))
    assert_allclose(
        model.predict(frame),
        model.intercept_ + np.interp(frame["dose"], dose.grid, dose.effect) + by_site,
        atol=1e-5,
    )
    assert list(model.summary().to_frame()["term"]) == [term.name for term in model.terms_]
    with pytest.raises(ValueError, match=r"no term 'age'.*dose"):
        model.term_curve("age")


@pytest.mark.parametrize("options", [{"loss": "huber"}, {"max_pairs": -1}, {"max_iter": 0.5}])
def test_a_bad_option_is_named(rng, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        fitted(rng.random((20, 1)), rng.random(20), **options)


@hypothesis_settings(max_examples=10)
@given(st.integers(0, 1000), st.floats(-6, 6), st.floats(-6, 6), st.floats(-100, 100))
def test_units_and_origins_change_nothing(seed, log_x_unit, log_y_unit, origin):
    rng = np.random.default_rng(seed)
    X = rng.random((200, 2))
    y = 2 * np.sin(5 * X[:, 0]) + rng.standard_t(3, 200) / 2
    moved, y_unit = (X + origin) * 10**log_x_unit, 10**log_y_unit
    predicted = fitted(moved, (y + origin) * y_unit).predict(moved) / y_unit - origin
    assert_allclose(predicted, fitted(X, y).predict(X), atol=1e-3)


@pytest.mark.parametrize("where", ["corner", "stretch", "far group"])
def test_a_large_effect_on_few_rows_is_no_outlier(rng, where):
    X = rng.random((2000, 3))
    if where == "far group":
        X[:100, 0] += 10
    inside = {
        "corner": (X[:, 0] > 0.85) & (X[:, 1] > 0.85),
        "stretch": np.abs(X[:, 0] - 0.3) < 0.006,
        "far group": X[:, 0] > 5,
    }[where]
    truth = 20 * inside + X[:, 2]
    model = fitted(X, truth + rng.normal(size=2000))
    assert not model.outliers_.any()
    assert error(model, X, truth) < 0.02


def test_a_curve_reaches_a_few_far_rows_that_contradict_nothing(rng):
    x = np.append(rng.uniform(0, 3, 300), [40, 45, 90])
    truth = np.minimum(x, 3.5) ** 2
    model = fitted(x[:, None], truth + rng.normal(size=303) / 100)
    assert_allclose(model.predict(x[:, None]), truth, atol=0.5)
