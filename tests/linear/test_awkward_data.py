"""Units, ties, exact fits and degenerate designs."""

import warnings

import numpy as np
import pytest

from entrofit import MEERegressor


def test_a_column_far_from_zero_keeps_its_slope(rng):
    seconds = rng.uniform(0, 3600, (300, 1))
    y = 0.01 * seconds[:, 0] + rng.standard_t(3, 300)
    near, far = MEERegressor().fit(seconds, y), MEERegressor().fit(seconds + 1.8e9, y)
    assert far.coef_ == pytest.approx(near.coef_, abs=0.01 * near.stderr_[0])
    assert far.stderr_ == pytest.approx(near.stderr_, rel=0.01)


def test_an_exact_line_with_three_slips(rng):
    x = rng.normal(size=40)
    y = 3 * x - 7
    y[[4, 11, 30]] += 500
    fit = MEERegressor().fit(x[:, None], y)
    assert (fit.coef_[0], fit.intercept_) == pytest.approx((3, -7))
    assert np.flatnonzero(fit.outliers_).tolist() == [4, 11, 30]
    assert np.isfinite(fit.conf_int()).all()
    assert np.isfinite(fit.predict_interval(x[:, None])).all()


@pytest.mark.parametrize("rows", [60, 1000, 20_000])
@pytest.mark.parametrize(
    "record",
    [
        lambda y: np.maximum(0, np.round(y - 0.8)),
        lambda y: y > 0,
        lambda y: y > 1.5,
        lambda y: np.minimum(y, 0.3),
        lambda y: np.maximum(y, 0.8),
        lambda y: np.clip(y, -0.5, 0.5),
        lambda y: 2 * np.round(y / 2),
    ],
    ids=["counts", "yes or no", "rare yes", "capped", "floored", "two caps", "coarse"],
)
def test_tied_targets_do_not_pull_the_slope_to_zero(rng, record, rows):
    X = rng.normal(size=(rows, 1))
    y = record(X[:, 0] + rng.normal(size=rows) / 2).astype(float)
    fit, plain = MEERegressor().fit(X, y), MEERegressor(np.inf).fit(X, y)
    assert fit.coef_ == pytest.approx(plain.coef_, abs=2.5 * plain.stderr_[0])


@pytest.mark.parametrize("size", [1e12, 1e99])
def test_one_absurd_value_in_x_or_y_changes_nothing_else(rng, size):
    X = rng.normal(size=(500, 2))
    y = X.sum(axis=1) + rng.normal(size=500)
    clean = MEERegressor().fit(X[2:], y[2:])
    X[0, 0], y[1] = size, -size
    fit = MEERegressor().fit(X, y)
    assert np.flatnonzero(fit.outliers_).tolist() == [0, 1]
    np.testing.assert_allclose(fit.coef_, clean.coef_, atol=0.5 * clean.stderr_.min())
    np.testing.assert_allclose(fit.stderr_, clean.stderr_, rtol=0.1)


@pytest.mark.parametrize(
    "extra", [lambda X: X[:, 0], lambda X: np.full(len(X), 0.1), lambda X: X[:, 0] - 3 * X[:, 1] + 2]
)
def test_a_column_that_adds_nothing_is_named(rng, extra):
    X = rng.normal(size=(200, 2))
    y = X.sum(axis=1) + rng.laplace(size=200)
    with pytest.warns(UserWarning, match="'x2' cannot be estimated"):
        fit = MEERegressor().fit(np.column_stack([X, extra(X)]), y)
    np.testing.assert_allclose(fit.coef_, [1, 1, 0], atol=0.25)
    assert np.isnan(fit.stderr_).tolist() == [False, False, True]


@pytest.mark.parametrize("shape", [(1, 1), (2, 1), (2, 3), (10, 30)])
def test_too_few_rows_give_a_finite_fit_and_a_warning(rng, shape):
    X, y = rng.normal(size=shape), rng.normal(size=shape[0])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit = MEERegressor().fit(X, y)
    assert all("cannot be estimated" in str(warning.message) for warning in caught)
    assert "standard errors" in str(caught[-1].message)
    np.testing.assert_allclose(fit.predict(X), y, atol=1e-6)


def test_a_constant_target(rng):
    X = rng.normal(size=(50, 2))
    with pytest.warns(UserWarning, match="same value in every row"):
        fit = MEERegressor().fit(X, np.full(50, 4.2))
    np.testing.assert_allclose(fit.predict_interval(X), 4.2)
    assert not fit.outliers_.any()


@pytest.mark.parametrize(
    ("value", "message"), [(np.inf, "'x1' contains infinity at row 7"), (1e200, "limit is 1e")]
)
def test_an_unusable_cell_is_named(rng, value, message):
    X = rng.normal(size=(30, 2))
    X[7, 1] = value
    with pytest.raises(ValueError, match=message):
        MEERegressor().fit(X, np.arange(30))
