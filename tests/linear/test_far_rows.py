"""Rows far out in a column that agree with the others."""

import numpy as np
import pytest

from entrofit import MEERegressor


@pytest.mark.parametrize("rows", [30, 300, 3000])
@pytest.mark.parametrize("distance", [300, 1e6])
def test_good_far_rows_sharpen_the_slope_and_leave_the_level_alone(rng, rows, distance):
    covered = []
    for far in [1, 2, 3] * 10:
        X = rng.normal(size=(rows, 2))
        X[:far, 0] = distance * rng.uniform(1, 2, far)
        truth = X @ [1, 0.7]
        fit = MEERegressor().fit(X, truth + rng.standard_t(3, rows))
        assert np.median(np.abs(fit.predict(X) - truth)) < 7 / np.sqrt(rows)
        covered.append(abs(fit.coef_[0] - 1) < 2 * fit.stderr_[0])
    assert np.mean(covered) >= 0.85


@pytest.mark.parametrize("code", [1e20, -3.4e38])
@pytest.mark.parametrize("coded", [1, 20])
def test_a_no_data_code_that_happens_to_lie_on_the_line_is_set_aside(rng, code, coded):
    x = rng.normal(size=300)
    y = x + 0.3 * rng.normal(size=300)
    x[:coded] = y[:coded] = code
    fit = MEERegressor().fit(x[:, None], y)
    assert fit.outliers_[:coded].all()
    assert [fit.intercept_, *fit.coef_] == pytest.approx([0, 1], abs=0.07)


@pytest.mark.filterwarnings("error")
def test_values_whose_sum_overflows_are_refused_cleanly(rng):
    with pytest.raises(ValueError, match="the limit is"):
        MEERegressor().fit(rng.uniform(1e308, 1.7e308, (50, 1)), rng.normal(size=50))
