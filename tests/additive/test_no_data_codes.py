"""Huge numbers that stand for "no data" must leave the fit to the other rows alone."""

import numpy as np
import pytest

from entrofit import MinimumComplexityRegressor

pytestmark = pytest.mark.filterwarnings("error")


def table(seed, few_values=False):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 3))
    if few_values:
        X[:, 0] = X[:, 0].round().clip(-1, 1)
    truth = 2 * X[:, 0] + X[:, 1]
    return X, truth + 0.3 * rng.normal(size=300), truth


@pytest.mark.parametrize("code", [3e10, 1e20, 3.4e38, -3.4e38, 1e99, -1e200, np.finfo(float).max])
@pytest.mark.parametrize("few_values", [False, True])
def test_a_code_in_a_feature(code, few_values):
    for seed, coded in enumerate([1, 3, 20] * 2):
        X, y, truth = table(seed, few_values)
        X[:coded, 0] = code
        errors = MinimumComplexityRegressor().fit(X, y).predict(X) - truth
        assert np.sqrt(np.mean(errors[coded:] ** 2)) < 0.15


@pytest.mark.parametrize("code", [999_999, 1e20, -3.4e38])
@pytest.mark.parametrize("columns", [1, 3])
def test_rows_filled_with_a_code_are_outliers(code, columns):
    for seed, coded in enumerate([1, 3, 20]):
        X, y, _ = table(seed)
        clean = MinimumComplexityRegressor().fit(X[coded:], y[coded:])
        X[:coded, :columns] = y[:coded] = code
        model = MinimumComplexityRegressor().fit(X, y)
        assert model.outliers_[:coded].all()
        np.testing.assert_allclose(model.predict(X[coded:]), clean.predict(X[coded:]), atol=0.02)


def test_a_huge_effect_of_a_rare_dummy_is_no_code():
    X, y, _ = table(0)
    X[:, 2] = np.arange(300) < 30
    model = MinimumComplexityRegressor().fit(X, y + 1e4 * X[:, 2])
    assert np.diff(model.predict([[0, 0, 0], [0, 0, 1]]))[0] == pytest.approx(1e4, abs=1)


def test_a_column_on_too_large_a_scale_is_refused():
    X, y, _ = table(0)
    with pytest.raises(ValueError, match=r"'x1' contains .* different values beyond"):
        MinimumComplexityRegressor().fit(X * [1, 1e305, 1], y)
