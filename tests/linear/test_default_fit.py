"""The default fit: precise under any noise law, and right where entropy alone is wrong."""

import numpy as np
import pytest

from entrofit import MEERegressor

# The noise, and the most that the squared error may be as a share of least squares'.
LAWS = {
    "gaussian": (lambda g, n: g.normal(size=n), 1.08),
    "student": (lambda g, n: g.standard_t(2, n), 0.4),
    "gamma": (lambda g, n: g.gamma(1.5, size=n), 0.4),
    "bounded": (lambda g, n: g.uniform(size=n), 0.3),
    "two modes": (lambda g, n: g.normal(size=n) + 6 * g.integers(2, size=n), 0.2),
}


def repeated_fits(rng, sample, times):
    """Slope errors of ours and of least squares, and whether each interval held the true slope of 1."""
    fits = [MEERegressor().fit(*sample(rng)) for _ in range(times)]
    intervals = np.array([fit.conf_int() for fit in fits])
    ours, plain = np.array([[fit.coef_, fit.least_squares_coef_] for fit in fits]).transpose(1, 0, 2) - 1
    return ours, plain, (intervals[..., 0] < 1) & (intervals[..., 1] > 1)


@pytest.mark.parametrize("law", LAWS)
def test_it_adapts_to_the_noise_law_and_its_intervals_cover(rng, law):
    noise, most = LAWS[law]

    def sample(g):
        X = g.normal(size=(1000, 4))
        return X, X.sum(axis=1) + noise(g, 1000)

    ours, plain, covered = repeated_fits(rng, sample, 60)
    assert np.mean(ours**2) < most * np.mean(plain**2)
    assert 0.9 < covered.mean() < 0.995


def test_skewed_noise_whose_size_follows_x_does_not_bias_the_slope(rng):
    X = rng.uniform(0, 2, (20_000, 1))
    y = X[:, 0] + (0.5 + X[:, 0]) * (rng.exponential(size=len(X)) - 1)
    assert MEERegressor(0.2).fit(X, y).coef_[0] < 0.5
    fit = MEERegressor().fit(X, y)
    assert fit.coef_[0] == pytest.approx(1, abs=0.07)
    assert "depends on the features" in str(fit.summary())


def test_noise_whose_skew_alone_follows_x_does_not_bias_the_slope(rng):
    X = rng.uniform(-1, 1, (5000, 1))
    fit = MEERegressor().fit(X, X[:, 0] + np.sign(X[:, 0]) * (rng.exponential(size=len(X)) - 1))
    assert fit.coef_[0] == pytest.approx(1, abs=0.08)
    assert "depend on the features" in str(fit.summary())


@pytest.mark.parametrize("rows", [50, 300])
def test_intervals_cover_when_the_spread_grows_with_x(rng, rows):
    def sample(g):
        X = g.normal(size=(rows, 1))
        return X, X[:, 0] + np.abs(X[:, 0]) * g.normal(size=rows)

    assert repeated_fits(rng, sample, 300)[2].mean() > 0.91


def test_the_intercepts_standard_error_matches_its_scatter(rng):
    scores = []
    for _ in range(200):
        X = rng.normal(3, 1, (200, 2))
        fit = MEERegressor().fit(X, X.sum(axis=1) + rng.gamma(2, size=200))
        scores.append((fit.intercept_ - 2) / fit.intercept_stderr_)
    assert 0.8 < np.sqrt(np.mean(np.square(scores))) < 1.15


def test_p_values_of_idle_columns_are_rarely_small(rng):
    p_values = [
        MEERegressor().fit(rng.normal(size=(60, 4)), rng.standard_t(3, 60)).pvalues_ for _ in range(200)
    ]
    assert 0.015 < np.mean(np.less(p_values, 0.05)) < 0.075


@pytest.mark.parametrize("share", [0.1, 0.3])
@pytest.mark.parametrize("rows", [40, 1000, 30_000])
def test_bad_leverage_points_are_set_aside(rng, rows, share):
    x = rng.normal(size=rows)
    y = 2 * x + rng.normal(size=rows)
    bad = np.arange(rows) < share * rows
    x[bad], y[bad] = rng.normal([[10], [-10]], 0.5, (2, bad.sum()))
    fit = MEERegressor().fit(x[:, None], y)
    assert fit.coef_[0] == pytest.approx(2, abs=4 / np.sqrt(rows))
    np.testing.assert_array_equal(fit.outliers_, bad)


def test_good_leverage_points_and_a_continuous_tail_are_kept(rng):
    X = rng.normal(size=(3000, 2))
    X[:30] *= 30
    fit = MEERegressor().fit(X, X.sum(axis=1) + rng.exponential(size=3000))
    assert fit.outliers_.sum() <= 2


def test_far_rows_that_carry_on_a_bend_are_not_outliers(rng):
    x = np.append(rng.uniform(0, 10, 950), rng.uniform(25, 30, 50))
    fit = MEERegressor().fit(x[:, None], 10 * np.sqrt(x) + rng.normal(size=1000))
    assert not fit.outliers_[950:].any()


def test_prediction_intervals_miss_evenly_on_both_sides_of_skewed_noise(rng):
    X = rng.normal(size=(12_000, 1))
    y = X[:, 0] + rng.lognormal(size=len(X))
    low, high = MEERegressor().fit(X[:2000], y[:2000]).predict_interval(X[2000:], 0.9).T
    np.testing.assert_allclose([np.mean(y[2000:] < low), np.mean(y[2000:] > high)], 0.05, atol=0.02)


def test_outliers_and_intervals_are_judged_against_the_local_spread(rng):
    size = rng.uniform(1, 30, 5000)
    price = 10 * size * (1 + 0.1 * rng.normal(size=5000))
    slips = np.flatnonzero(size < 2)[:3]
    price[slips] += 40
    fit = MEERegressor().fit(size[:, None], price)
    np.testing.assert_array_equal(np.flatnonzero(fit.outliers_), slips)
    low, high = fit.predict_interval(size[:, None], 0.9).T
    for fifth in np.split(((low < price) & (price < high))[size.argsort()], 5):
        assert fifth.mean() == pytest.approx(0.9, abs=0.04)


def test_intervals_of_rare_levels_cover_under_a_narrow_kernel(rng):
    X = np.zeros((1000, 8))
    X[np.arange(40), np.arange(8).repeat(5)] = 1

    def sample(g):
        return X, X.sum(axis=1) + g.exponential(size=1000)

    assert repeated_fits(rng, sample, 40)[2].mean() > 0.9


def test_intervals_cover_when_the_noise_takes_a_few_exact_values(rng):
    def sample(g):
        X = np.column_stack([g.normal(size=400), (g.random(400) < 0.2) * g.exponential(size=400)])
        return X, X.sum(axis=1) + g.integers(4, size=400)

    assert repeated_fits(rng, sample, 60)[2].mean() > 0.9
