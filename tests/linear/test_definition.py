"""The estimators that the paper defines, against slow and obvious references."""

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, Ridge

from entrofit import MEERegressor


def pair_entropy(coef, X, y, bandwidth):
    errors = y - X @ coef
    return -np.log(np.mean(np.exp(-(np.subtract.outer(errors, errors) ** 2) / (2 * bandwidth**2))))


@pytest.fixture
def skewed(rng):
    X = rng.normal(size=(300, 3))
    return X, X @ [1.0, -2.0, 0.5] + 4 + rng.lognormal(size=300)


@pytest.mark.parametrize("bandwidth", [0.3, 1.0, 20.0])
def test_the_papers_estimator_minimises_the_double_sum(skewed, bandwidth):
    X, y = skewed
    fit = MEERegressor(bandwidth, order=2, location="mean").fit(X, y)
    exact = minimize(
        pair_entropy, [1, -2, 0.5], (X, y, bandwidth), "Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-14}
    ).x
    assert np.all(np.abs(fit.coef_ - exact) < 0.01 * fit.stderr_)
    assert fit.intercept_ == pytest.approx(np.mean(y - X @ fit.coef_))


def test_the_papers_estimator_sets_no_row_aside(skewed):
    X, y = skewed
    y[0] = 1e6
    fit = MEERegressor(1.0, order=2, location="mean").fit(X, y)
    assert not fit.outliers_.any()
    assert fit.intercept_ == pytest.approx(np.mean(y - X @ fit.coef_))


@pytest.mark.parametrize(("schedule", "power"), [("entropy", -1 / 6), ("regression", 1 / 8)])
def test_schedules_follow_their_power_of_n(rng, schedule, power):
    X = rng.normal(size=(64_000, 1))
    y = X[:, 0] + rng.normal(size=len(X))
    few, many = (MEERegressor(schedule).fit(X[:n], y[:n]).bandwidth_ for n in (1000, 64_000))
    assert many / few == pytest.approx(64**power, rel=0.1)


def test_infinite_bandwidth_is_weighted_least_squares(skewed, rng):
    X, y = skewed
    weights = rng.uniform(0.1, 3, len(y))
    fit, plain = MEERegressor(np.inf).fit(X, y, weights), LinearRegression().fit(X, y, weights)
    np.testing.assert_allclose(fit.coef_, plain.coef_, rtol=1e-10)
    assert fit.intercept_ == pytest.approx(plain.intercept_)


def test_least_squares_keeps_its_digits_on_a_polynomial():
    X = np.vander(np.arange(21.0), 6, increasing=True)[:, 1:]
    fit = MEERegressor(np.inf).fit(X, 1 + X.sum(axis=1))
    np.testing.assert_allclose([fit.intercept_, *fit.coef_], 1, rtol=1e-7)


@pytest.mark.parametrize("bandwidth", [np.inf, 1e3])
def test_a_wide_kernel_with_a_ridge_is_ridge_regression(skewed, bandwidth):
    fit = MEERegressor(bandwidth, ridge=80.0, location="mean").fit(*skewed)
    np.testing.assert_allclose(fit.coef_, Ridge(80.0).fit(*skewed).coef_, rtol=1e-3)


@pytest.mark.parametrize(
    ("location", "expected"), [("mean", 3.0), ("auto", 3.0), ("median", 2.674), ("mode", 2.0)]
)
def test_each_location_finds_its_centre_of_gamma_noise(rng, location, expected):
    X = rng.normal(size=(50_000, 2))
    fit = MEERegressor(location=location).fit(X, X.sum(axis=1) + rng.gamma(3, size=len(X)))
    assert fit.intercept_ == pytest.approx(expected, abs=0.15 if location == "mode" else 0.03)


def test_a_fit_that_does_not_converge_says_so(skewed):
    with pytest.warns(ConvergenceWarning):
        fit = MEERegressor(0.05, order=2, max_iter=1).fit(*skewed)
    assert "did not converge" in str(fit.summary())


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("bandwidth", 0),
        ("bandwidth", np.nan),
        ("bandwidth", "wide"),
        ("order", 3),
        ("location", "centre"),
        ("ridge", -1),
        ("missing", "fill"),
        ("max_iter", 0),
    ],
)
def test_a_bad_option_is_named(skewed, name, value):
    with pytest.raises(ValueError, match=name):
        MEERegressor(**{name: value}).fit(*skewed)
