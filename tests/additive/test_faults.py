"""Inputs that trip other regression tools."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from entrofit import MinimumComplexityRegressor


def fit(x, y, weights=None, **options):
    return MinimumComplexityRegressor(**options).fit(x[:, None] if x.ndim == 1 else x, y, weights)


def at(model, *x):
    return model.predict(np.array(x, float)[:, None])


def slope(model, low=-1.0, high=1.0):
    return np.diff(at(model, low, high))[0] / (high - low)


def rmse(predicted, truth):
    return np.sqrt(np.mean((predicted - truth) ** 2))


@pytest.fixture
def wave(rng):
    x = rng.uniform(0, 6, 500)
    return x, np.sin(x) + rng.standard_t(3, 500) / 5


def test_a_large_offset_in_x_changes_nothing(rng):
    x = rng.uniform(0, 3600, 300)
    y = 0.01 * x + rng.standard_t(3, 300)
    shifted = fit(x + 1.8e9, y)
    assert slope(shifted, 1.8e9, 1.8e9 + 3600) == pytest.approx(0.01, rel=0.02)
    assert_allclose(at(shifted, *(x + 1.8e9)), at(fit(x, y), *x), atol=1e-4)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_of_y_changes_nothing(rng, unit):
    x = rng.normal(size=300)
    y = 2 * x + rng.standard_t(2, 300)
    plain, scaled = fit(x, y), fit(x, y * unit)
    assert_allclose(at(scaled, *x) / unit, at(plain, *x), atol=1e-6)
    assert_allclose(scaled.term_curve("x0").high / unit, plain.term_curve("x0").high, atol=1e-6)


@pytest.mark.parametrize("wrong", [[3, 17, 30], [0, 1, 2], [0, 38, 39], [20, 21, 22]])
def test_an_exact_line_with_three_wrong_rows(wrong):
    x = np.arange(40.0)
    y = 3 * x - 7
    y[wrong] += 500
    model = fit(x, y)
    assert_allclose(at(model, *x), 3 * x - 7, atol=1e-3)
    assert_array_equal(np.flatnonzero(model.outliers_), wrong)
    assert np.isfinite(model.predict_interval(x[:, None])).all()


def test_mostly_zero_targets_keep_their_mean(rng):
    x = rng.uniform(-1, 1, 1000)
    y = np.maximum(0, np.round(x - 0.3 + rng.normal(size=1000) / 2))
    model = fit(x, y)
    assert np.polyfit(x, at(model, *x), 1) == pytest.approx(np.polyfit(x, y, 1), abs=0.02)
    assert not model.outliers_.any()


def test_rare_levels_are_as_good_as_least_squares(rng):
    codes = np.append(np.repeat(np.arange(1, 26), 3), np.zeros(225, int))
    x, effects = rng.normal(size=300), rng.normal(0, 3, 26)
    truth = 2 * x + effects[codes]
    y = truth + rng.normal(size=300)
    frame = pd.DataFrame({"x": x, "level": pd.Categorical(codes)})
    design = np.column_stack([x, np.eye(26)[codes]])
    least_squares = design @ np.linalg.lstsq(design, y)[0]
    assert rmse(fit(frame, y).predict(frame)[:75], truth[:75]) < 1.1 * rmse(least_squares[:75], truth[:75])


def test_a_far_cluster_that_contradicts_the_line_is_flagged(rng):
    x = rng.normal(size=500)
    y = 2 * x + rng.normal(size=500)
    x[:50], y[:50] = rng.normal(10, 0.3, 50), rng.normal(-10, 0.3, 50)
    model = fit(x, y)
    assert slope(model) == pytest.approx(2, abs=0.15)
    assert_array_equal(np.flatnonzero(model.outliers_), np.arange(50))


def test_whole_weights_drop_and_repeat_rows(wave, rng):
    x, y = wave
    weights = rng.integers(0, 4, len(x))
    assert_allclose(at(fit(x, y, weights), *x), at(fit(x.repeat(weights), y.repeat(weights)), *x), atol=1e-6)


def test_the_size_of_the_weights_is_no_evidence(wave):
    x, y = wave
    plain = at(fit(x, y), *x)
    for model in (
        fit(x, y, np.full(500, 1000)),
        fit(x, y, np.full(500, 0.002)),
        fit(x.repeat(10), y.repeat(10)),
    ):
        assert rmse(at(model, *x), plain) < 0.005


def test_intervals_follow_skewed_noise(rng):
    x = rng.normal(size=22_000)
    y = x + rng.lognormal(size=22_000)
    low, high = fit(x[:2000], y[:2000]).predict_interval(x[2000:, None]).T
    assert [np.mean(y[2000:] < low), np.mean(y[2000:] > high)] == pytest.approx([0.05, 0.05], abs=0.02)


def test_bands_hold_when_the_spread_follows_x(rng):
    covered = []
    for _ in range(60):
        x = rng.normal(size=300)
        curve = fit(x, x + np.abs(x) * rng.normal(size=300)).term_curve("x0")
        far = np.abs(curve.grid) > 1
        truth = curve.grid - x.mean()
        covered.append(((curve.low <= truth) & (truth <= curve.high))[far].mean())
    assert np.mean(covered) > 0.88


def test_fits_repeat_and_ignore_the_order_of_rows(wave, rng):
    x, y = wave
    order, plain = rng.permutation(len(x)), at(fit(x, y), *x)
    assert_array_equal(at(fit(x, y), *x), plain)
    assert rmse(at(fit(x[order], y[order]), *x), plain) < 0.003


def test_prices_are_judged_against_their_local_spread(rng):
    x = rng.uniform(0, 4, 6000)
    y = np.exp(x) * (1 + 0.2 * rng.normal(size=6000))
    cheapest = x[:2000].argsort()[:400:80]
    y[cheapest] += 8
    model = fit(x[:2000], y[:2000])
    assert_array_equal(np.flatnonzero(model.outliers_), np.sort(cheapest))
    low, high = model.predict_interval(x[2000:, None]).T
    inside = ((low <= y[2000:]) & (y[2000:] <= high))[x[2000:].argsort()]
    assert inside.reshape(5, -1).mean(axis=1) == pytest.approx([0.9] * 5, abs=0.06)


def test_an_unseen_level_gets_a_typical_prediction_and_a_warning(rng):
    codes = rng.choice([2, 3, 7], 300)
    model = fit(pd.DataFrame({"code": pd.Categorical(codes)}), codes**2 + rng.normal(size=300))
    with pytest.warns(UserWarning, match="'5'"):
        predicted = model.predict(pd.DataFrame({"code": pd.Categorical([2, 3, 7, 5])}))
    assert predicted == pytest.approx([4, 9, 49, 62 / 3], abs=0.3)


def test_missing_values_get_their_own_effect_and_are_reported(wave):
    x, y = wave
    x[:50], y[:50] = np.nan, y[:50] - np.sin(x[:50]) + 1.5
    model = fit(x, y)
    assert at(model, np.nan, np.pi / 2) == pytest.approx([1.5, 1], abs=0.12)
    assert model.term_curve("x0").missing[0] == pytest.approx(1.5 - model.intercept_, abs=0.12)
    assert "x0 (50)" in " ".join(model.summary().findings)


@pytest.mark.parametrize(
    ("extra", "words"), [(lambda x: 0 * x + 3, "constant"), (lambda x: 2 * x + 1, "collinear")]
)
def test_a_useless_column_is_named(wave, extra, words):
    x, y = wave
    frame = pl.DataFrame({"x": x, "extra": extra(x)})
    with pytest.warns(UserWarning, match=f"'extra'.*{words}"):
        model = MinimumComplexityRegressor().fit(frame, y)
    assert len(model.terms_) == 1
    assert rmse(model.predict(frame), np.sin(x)) < 0.05


@pytest.mark.parametrize("loss", ["entropy", "squared"])
@pytest.mark.parametrize(("rows", "columns", "size"), [(10, 30, 1), (2, 1, 1), (1, 2, 1), (50, 2, 0)])
def test_degenerate_tables_give_finite_fits(rng, rows, columns, size, loss):
    X, y = rng.normal(size=(rows, columns)), 5 + size * rng.normal(size=rows)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", UserWarning)
        model = fit(X, y, loss=loss)
        low, high = model.predict_interval(X).T
    assert np.isfinite([low, high]).all()
    assert model.predict(X).mean() == pytest.approx(y.mean(), abs=0.5 * size + 1e-9)


def test_bad_input_is_named(wave):
    x, y = wave
    frame = pd.DataFrame({"dose": x})
    with pytest.raises(ValueError, match="NaN at row 7"):
        fit(frame, np.where(np.arange(500) == 7, np.nan, y))
    with pytest.raises(ValueError, match="500 rows and y has 499"):
        fit(frame, y[1:])
    with pytest.raises(ValueError, match="dose"):
        fit(frame.assign(dose=np.append(x[1:], np.inf)), y)
    with pytest.raises(ValueError, match="dose"):
        fit(frame, y).predict(frame.rename(columns={"dose": "amount"}))


def test_an_unfinished_fit_says_so(rng):
    X = rng.random((1000, 3))
    y = np.sin(9 * X[:, 0]) + 5 * X[:, 1] * X[:, 2] + rng.exponential(size=1000)
    with pytest.warns(ConvergenceWarning):
        model = fit(X, y, max_iter=1)
    assert "did not converge" in model.summary().findings[0]


def test_a_wave_ignores_gross_outliers(rng):
    x = rng.uniform(0, 6, 500)
    y = np.sin(x) + rng.normal(size=500) / 5 + 50 * (np.arange(500) < 25)
    model = fit(x, y)
    assert rmse(at(model, *x), np.sin(x)) < 0.04
    assert_array_equal(np.flatnonzero(model.outliers_), np.arange(25))


@pytest.mark.parametrize("rows", [40, 300])
def test_pure_noise_keeps_no_term(rng, rows):
    laws = (rng.normal, rng.exponential, rng.uniform, lambda size: rng.standard_t(2, size))
    kept = [bool(fit(rng.random((rows, 5)), law(size=rows)).terms_) for law in laws for _ in range(25)]
    assert np.mean(kept) <= 0.05


def test_beyond_the_data_a_term_goes_on_straight_and_then_stays_level(rng):
    x = np.linspace(0, 1, 300)
    line, bend = (fit(x, truth + rng.normal(size=300) / 100) for truth in (2 * x, x**2))
    assert at(line, -1e300, -0.5, 1.5, 2, 1e300) == pytest.approx([-2, -1, 3, 4, 4], abs=0.02)
    assert at(bend, 1.1, 1.2, 1e300) == pytest.approx([1.18, 1.36, 1.36], abs=0.03)


@pytest.mark.parametrize("far", [[9, 9.1, 9.2], [12, 20, 50], [-8, 14, 1e6]])
def test_a_curve_does_not_dive_to_three_far_rows(wave, far):
    x, y = wave
    model = fit(np.append(x, far), np.append(y, [-20, -20, -20]))
    assert model.outliers_[-3:].all()
    assert rmse(at(model, *x), np.sin(x)) < 0.05
    assert np.abs(at(model, *far)).max() < 2
