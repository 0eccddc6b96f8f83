"""Changes to the data that must not change the answer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from entrofit import MEERegressor

seeds = st.integers(0, 2**32 - 1)
sizes = st.sampled_from([30, 400, 6000])
units = st.integers(-9, 9).map(lambda power: 10.0**power)


def sample(seed, rows):
    g = np.random.default_rng(seed)
    X = g.normal(size=(rows, 3))
    noise = g.standard_t(2, rows) if seed % 2 else g.gamma(2, size=rows)
    return g, X, X.sum(axis=1) + noise


def assert_same_slopes(fit, reference, standard_errors, factor=1.0):
    assert np.all(np.abs(fit.coef_ / factor - reference.coef_) <= standard_errors * reference.stderr_)


@given(seeds, sizes, units, units)
def test_units(seed, rows, x_unit, y_unit):
    _, X, y = sample(seed, rows)
    x_units = np.array([x_unit, 1, 1])
    plain, scaled = MEERegressor().fit(X, y), MEERegressor().fit(X * x_units, y * y_unit)
    assert_same_slopes(scaled, plain, 1e-3, y_unit / x_units)
    np.testing.assert_allclose(scaled.stderr_ * x_units / y_unit, plain.stderr_, rtol=1e-3)
    np.testing.assert_array_equal(scaled.outliers_, plain.outliers_)


@given(seeds, sizes)
def test_row_order(seed, rows):
    g, X, y = sample(seed, rows)
    order = g.permutation(rows)
    plain, shuffled = MEERegressor().fit(X, y), MEERegressor().fit(X[order], y[order])
    assert_same_slopes(shuffled, plain, 1e-6)
    np.testing.assert_array_equal(shuffled.outliers_, plain.outliers_[order])


@given(seeds, st.sampled_from([30, 400]))
def test_whole_weights_are_repeated_rows(seed, rows):
    g, X, y = sample(seed, rows)
    counts = g.integers(0, 4, rows)
    weighted = MEERegressor().fit(X, y, counts)
    repeated = MEERegressor().fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_same_slopes(weighted, repeated, 1e-6)
    np.testing.assert_allclose(weighted.stderr_, repeated.stderr_, rtol=1e-6)


@given(seeds, sizes, st.sampled_from([1000, 1e-3, 0.37]))
def test_scale_of_the_weights(seed, rows, weight):
    _, X, y = sample(seed, rows)
    assert_same_slopes(MEERegressor().fit(X, y, np.full(rows, weight)), MEERegressor().fit(X, y), 1)


@pytest.mark.parametrize("rows", [30, 400, 3000])
def test_every_row_ten_times(rows):
    _, X, y = sample(rows + 1, rows)
    assert_same_slopes(MEERegressor().fit(np.tile(X, (10, 1)), np.tile(y, 10)), MEERegressor().fit(X, y), 1)


@given(seeds, sizes)
def test_adding_a_linear_function_to_y(seed, rows):
    g, X, y = sample(seed, rows)
    tilt = g.normal(0, 5, 3)
    plain, tilted = MEERegressor().fit(X, y), MEERegressor().fit(X, y + X @ tilt + 100)
    assert np.all(np.abs(tilted.coef_ - tilt - plain.coef_) < 1.5 * plain.stderr_)
