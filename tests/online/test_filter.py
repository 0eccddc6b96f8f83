import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import entrofit
from entrofit import OnlineMEERegressor

NOISES = {
    "Gaussian": lambda rng, n: rng.normal(size=n),
    "two-mode": lambda rng, n: rng.choice([-1, 1], n) + 0.3 * rng.normal(size=n),
    "skewed": lambda rng, n: rng.exponential(size=n) - 1,
    "uniform": lambda rng, n: rng.uniform(-1.7, 1.7, n),
    "impulsive": lambda rng, n: rng.normal(size=n) * np.where(rng.random(n) < 0.05, 30, 1),
}


def system(rng, rows, noise="skewed", taps=16):
    X = sliding_window_view(rng.normal(size=rows + taps - 1), taps).copy()
    weights = rng.normal(size=taps)
    weights /= np.linalg.norm(weights)
    return X, X @ weights + 0.2 * NOISES[noise](rng, rows), weights


def least_squares(forgetting=0.999):
    return OnlineMEERegressor(forgetting, bandwidth=np.inf, restart=False)


def error_db(model, X, y, weights):
    """The mean squared weight error over the second half of the rows."""
    blocks = np.array_split(np.arange(len(y)), 100)
    errors = [np.sum((model.partial_fit(X[rows], y[rows]).coef_ - weights) ** 2) for rows in blocks]
    return 10 * np.log10(np.mean(errors[50:]))


@pytest.mark.parametrize("forgetting", [0.9, 0.99, 1])
def test_infinite_bandwidth_is_exponentially_weighted_least_squares(rng, forgetting):
    X, y, _ = system(rng, 600, "impulsive", taps=4)
    root = np.sqrt(forgetting ** np.arange(600)[::-1])
    expected = np.linalg.lstsq(np.c_[X + 5, np.ones(600)] * root[:, None], y * root)[0]
    model = least_squares(forgetting).fit(X + 5, y)
    assert_allclose([*model.coef_, model.intercept_], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("noise", "lead"), [("Gaussian", -0.3), ("two-mode", 8), ("skewed", 8), ("uniform", 3), ("impulsive", 14)]
)
def test_lead_over_least_squares_with_the_same_memory(rng, noise, lead):
    data = system(rng, 30_000, noise)
    model = OnlineMEERegressor()
    assert error_db(model, *data) < error_db(least_squares(), *data) - lead
    assert model.n_restarts_ == 0


@pytest.mark.parametrize("order", [1, 2, "auto"])
def test_a_given_kernel_is_used(rng, order):
    data = system(rng, 10_000, "two-mode")
    model = OnlineMEERegressor(bandwidth=0.07, order=order)
    assert error_db(model, *data) < error_db(least_squares(), *data) - 6
    assert model.bandwidth_ == 0.07
    assert order in (model.order_, "auto")


@pytest.mark.parametrize("noise", NOISES)
def test_an_abrupt_change_is_followed_within_a_few_hundred_rows(rng, noise):
    before, (X, y, weights) = system(rng, 4000, noise), system(rng, 400, noise)
    model = OnlineMEERegressor().fit(*before[:2]).partial_fit(X, y)
    assert np.sum((model.coef_ - weights) ** 2) < 0.01
    steadfast = OnlineMEERegressor(restart=False).fit(*before[:2]).partial_fit(X, y)
    assert steadfast.n_restarts_ == 0 < model.n_restarts_


def test_forgetting_alone_follows_a_change(rng):
    before, (X, y, weights) = system(rng, 4000), system(rng, 1000)
    model = OnlineMEERegressor(0.99, restart=False).fit(*before[:2]).partial_fit(X, y)
    assert np.sum((model.coef_ - weights) ** 2) < 0.005


def test_a_jump_in_level_is_followed(rng):
    X, y, _ = system(rng, 4300)
    model = OnlineMEERegressor().fit(X, y + 5 * (np.arange(4300) >= 4000))
    assert model.intercept_ == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize("kind", ["autocorrelated", "louder", "bursts"])
def test_a_change_of_noise_is_no_change_of_system(rng, kind):
    X, _, weights = system(rng, 20_000)
    white, row = 0.2 * rng.normal(size=20_000), np.arange(20_000)
    noise = {
        "autocorrelated": lfilter([0.44], [1, -0.9], white),
        "louder": white * np.where(row > 8000, 10, 1),
        "bursts": white * np.where(row % 800 >= 780, 30, 1),
    }[kind]
    assert OnlineMEERegressor().fit(X, X @ weights + noise).n_restarts_ == 0


def test_predictions_come_before_learning(rng):
    X, y, _ = system(rng, 700)
    predictions = OnlineMEERegressor().filter(X, y)
    assert predictions[0] == 0
    for row in (1, 50, 699):
        expected = OnlineMEERegressor().fit(X[:row], y[:row]).predict(X[row : row + 1])
        assert_allclose(predictions[row], expected[0], atol=1e-12)


@given(st.lists(st.integers(1, 2999), unique=True, max_size=6))
def test_the_split_into_blocks_changes_nothing(cuts):
    X, y, _ = system(np.random.default_rng(1), 3000)
    model = OnlineMEERegressor()
    parts = [model.filter(X[rows], y[rows]) for rows in np.split(np.arange(3000), sorted(cuts))]
    assert_array_equal(np.concatenate(parts), OnlineMEERegressor().filter(X, y))


def test_one_row_may_be_a_vector_and_a_number(rng):
    X, y, _ = system(rng, 300)
    model = OnlineMEERegressor()
    for row, target in zip(X, y, strict=True):
        model.partial_fit(row, target)
    assert_array_equal(model.coef_, OnlineMEERegressor().fit(X, y).coef_)
    assert model.n_samples_seen_ == 300


@given(st.lists(st.integers(-40, 40), min_size=5, max_size=5))
def test_units_do_not_matter(powers):
    X, y, _ = system(np.random.default_rng(2), 1500, taps=4)
    units, unit = 2.0 ** np.array(powers[:4]), 2.0 ** powers[4]
    scaled = OnlineMEERegressor().fit(X * units, y * unit)
    assert_allclose(scaled.coef_ * units / unit, OnlineMEERegressor().fit(X, y).coef_, atol=1e-6)


def test_timestamps_need_no_centring(rng):
    x = rng.uniform(0, 3600, (3000, 1))
    model = OnlineMEERegressor().fit(1.8e9 + x, 0.01 * x[:, 0] + rng.standard_t(3, 3000))
    assert model.coef_[0] == pytest.approx(0.01, rel=0.01)


@pytest.mark.parametrize("forgetting", [0.9, 0.999])
@pytest.mark.parametrize("noise_in_silence", [0, 1])
def test_long_silence_leaves_finite_weights_that_recover(rng, forgetting, noise_in_silence):
    model = OnlineMEERegressor(forgetting).fit(*system(rng, 1000, taps=4)[:2])
    model.partial_fit(np.zeros((8500, 4)), 0.2 * noise_in_silence * rng.normal(size=8500))
    assert np.isfinite(model.coef_).all()
    X, y, weights = system(rng, 300, taps=4)
    assert_allclose(model.partial_fit(X, y).coef_, weights, atol=0.15)


def test_silence_from_the_first_row(rng):
    X, y, weights = system(rng, 300, taps=4)
    model = OnlineMEERegressor(0.9).fit(np.zeros((8500, 4)), np.zeros(8500)).partial_fit(X, y)
    assert_allclose(model.coef_, weights, atol=0.15)


def test_constant_and_duplicate_columns_stay_harmless(rng):
    X, y, _ = system(rng, 100_000, "Gaussian", taps=4)
    model = OnlineMEERegressor(0.98)
    errors = y - model.filter(np.c_[X, X[:, 0], 3 * X[:, 1] - X[:, 2], np.full(len(y), 0.1)], y)
    assert errors[-5000:].std() < 0.22
    assert model.coef_[-1] == 0


def test_an_exact_line_is_found_despite_outliers(rng):
    x = rng.normal(size=(2000, 1))
    model = OnlineMEERegressor().fit(x, 3 * x[:, 0] - 7 + 500 * (np.arange(2000) % 50 == 49))
    assert_allclose([model.coef_[0], model.intercept_], [3, -7], atol=1e-5)


@pytest.mark.parametrize("row", [0, 1, 20, 2000])
def test_one_wild_target_does_no_lasting_harm(rng, row):
    X, y, weights = system(rng, 3000, taps=4)
    y[row] = 1e9
    assert_allclose(OnlineMEERegressor(1).fit(X, y).coef_, weights, atol=0.03)


@pytest.mark.parametrize("row", [20, 2000])
def test_one_wild_input_does_no_lasting_harm(rng, row):
    X, y, weights = system(rng, 3000, taps=4)
    X[row, 1] = 1e9
    assert_allclose(OnlineMEERegressor(1).fit(X, y).coef_, weights, atol=0.03)


def test_the_level_is_the_mean_without_gross_outliers(rng):
    X = rng.normal(size=(40_000, 2))
    y = X[:, 0] + rng.lognormal(size=40_000) + 5000 * (rng.random(40_000) < 0.03)
    assert OnlineMEERegressor(1).fit(X, y).intercept_ == pytest.approx(np.exp(0.5), abs=0.06)


def test_skewed_noise_that_grows_with_x_does_not_bend_the_slope(rng):
    X = rng.uniform(0, 2, (30_000, 2))
    y = X[:, 0] + (0.1 + X[:, 0]) * NOISES["skewed"](rng, 30_000)
    assert error_db(OnlineMEERegressor(), X, y, [1, 0]) < error_db(least_squares(), X, y, [1, 0]) + 1


@pytest.mark.parametrize("threshold", [1.5, 2.5])
def test_a_target_that_is_mostly_zero_keeps_its_slope(rng, threshold):
    x = rng.normal(size=(20_000, 1))
    y = (x[:, 0] + rng.normal(size=20_000) > threshold) * 1.0
    assert_allclose(OnlineMEERegressor(1).fit(x, y).coef_, least_squares(1).fit(x, y).coef_, rtol=0.05)


@given(st.integers(0, 10**6), st.sampled_from([0.5, 0.9, 0.999, 1.0]))
def test_wildly_uneven_input_keeps_the_filter_finite(seed, forgetting):
    rng = np.random.default_rng(seed)
    sizes = np.repeat(10.0 ** rng.integers(-12, 12, (8, 4)) * (rng.random((8, 4)) < 0.7), 500, axis=0)
    values = sizes * rng.standard_cauchy(sizes.shape)
    assert np.isfinite(OnlineMEERegressor(forgetting).filter(values[:, :3], values[:, 3])).all()


def test_memory_does_not_grow(rng):
    X, y, _ = system(rng, 50_000)
    sizes = [len(pickle.dumps(OnlineMEERegressor().fit(X[:rows], y[:rows]))) for rows in (5000, 50_000)]
    assert sizes[1] < 1.1 * sizes[0] < 30_000


def test_a_loaded_filter_goes_on_exactly(rng, tmp_path):
    X, y, _ = system(rng, 6000)
    model = OnlineMEERegressor().fit(X[:2500], y[:2500])
    entrofit.save(model, tmp_path / "filter.json")
    loaded = entrofit.load(tmp_path / "filter.json")
    assert_array_equal(loaded.filter(X[2500:], y[2500:]), model.filter(X[2500:], y[2500:]))


def test_frames_are_matched_by_name(rng):
    X, y, _ = system(rng, 400, taps=3)
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    model = OnlineMEERegressor().fit(frame[:200], y[:200]).partial_fit(frame[200:][["c", "a", "b"]], y[200:])
    assert_array_equal(model.coef_, OnlineMEERegressor().fit(X, y).coef_)
    with pytest.raises(ValueError, match="'town' holds categories"):
        OnlineMEERegressor().fit(frame.assign(town="Ulm"), y)


@pytest.mark.parametrize(("value", "found"), [(np.nan, "NaN"), (-np.inf, "infinity"), (1e200, r"1e\+200")])
def test_a_bad_block_is_named_and_leaves_the_filter_as_it_was(rng, value, found):
    X, y, _ = system(rng, 100)
    model = OnlineMEERegressor().fit(X, y)
    before = pickle.dumps(model.model_.filter)
    X[70, 2] = value
    with pytest.raises(ValueError, match=f"'x2' contains {found} at row 70"):
        model.partial_fit(X, y)
    assert pickle.dumps(model.model_.filter) == before


@pytest.mark.parametrize(
    "option", [{"forgetting": 0.01}, {"forgetting": 1.1}, {"bandwidth": 0}, {"order": 3}, {"restart": "no"}]
)
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        OnlineMEERegressor(**option).fit([[0.0], [1.0]], [0.0, 1.0])
