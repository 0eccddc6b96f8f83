"""MEERegressor inside scikit-learn's tools, threads and forked processes."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from entrofit import MEERegressor


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([MEERegressor(), MEERegressor(2.0, order=2, location="mean", ridge=0.1)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_grid_search_in_worker_processes(rng):
    X = rng.normal(size=(200, 3))
    pipeline = make_pipeline(StandardScaler(), MEERegressor())
    search = GridSearchCV(pipeline, {"meeregressor__ridge": [0.0, 1e4]}, cv=2, n_jobs=2, error_score="raise")
    assert search.fit(X, X.sum(axis=1) + rng.laplace(size=200)).best_params_ == {"meeregressor__ridge": 0.0}


def test_kernel_regression_beats_kernel_ridge_under_two_mode_noise(rng):
    X = rng.uniform(-3, 3, (1500, 1))
    truth = np.sinc(X[:, 0])
    y = truth + rng.choice([-0.5, 0.5], 1500) + rng.normal(0, 0.05, 1500)

    def error(regressor):
        model = make_pipeline(Nystroem(gamma=1.0, n_components=30, random_state=0), regressor)
        return np.std(model.fit(X, y).predict(X) - truth)

    assert error(MEERegressor(ridge=0.01)) < 0.5 * error(Ridge(0.01))


def large_fit(seed):
    g = np.random.default_rng(seed)
    X = g.normal(size=(70_000, 2))
    return MEERegressor().fit(X, X.sum(axis=1) + g.laplace(size=len(X))).coef_


def test_concurrent_fits_are_identical():
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(list(pool.map(large_fit, [1, 1, 1])), [large_fit(1)] * 3)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_can_fit_after_its_parent():
    expected = large_fit(1)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(large_fit(1), expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
