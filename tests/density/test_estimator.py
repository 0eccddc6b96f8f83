import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from entrofit import MinimumComplexityDensity

SAMPLES = {
    "two values": lambda rng: np.array([0.0, 1.0]),
    "five values": lambda rng: rng.normal(size=5),
    "binary": lambda rng: rng.integers(0, 2, 500),
    "pole": lambda rng: rng.gamma(0.3, size=500),
    "heavy": lambda rng: rng.standard_t(0.7, 500),
    "absurd": lambda rng: np.append(rng.normal(size=500), 1e12),
    "atom": lambda rng: np.maximum(rng.normal(size=500), 0),
    "nearly constant": lambda rng: np.append(np.zeros(999), 1),
}


@pytest.fixture(scope="module")
def x():
    rng = np.random.default_rng(0)
    return np.append(rng.normal(size=300), rng.normal(5, 0.5, 200))


@pytest.fixture(scope="module")
def fit(x):
    return MinimumComplexityDensity().fit(x[:, None])


@pytest.mark.parametrize("name", SAMPLES)
def test_every_estimate_integrates_to_one_and_scores_any_point(name, rng):
    fit = MinimumComplexityDensity().fit(SAMPLES[name](rng))
    nodes = fit.model_.table.nodes
    places, weights = np.polynomial.legendre.leggauss(12)
    points = nodes[:-1, None] + np.diff(nodes)[:, None] * (places + 1) / 2
    masses = fit.pdf(points) @ weights * np.diff(nodes) / 2
    assert masses.sum() + fit.atom_masses_.sum() == pytest.approx(1, abs=1e-6)
    on_atoms = (nodes[1:, None] >= fit.atoms_) @ fit.atom_masses_
    np.testing.assert_allclose(fit.cdf(nodes[1:]), np.cumsum(masses) + on_atoms, atol=1e-6)
    assert np.isfinite(fit.score_samples([-1e300, -7.3, 0, 1e-300, 1e9, 1e300])).all()


def test_the_quantile_inverts_the_distribution_function(fit):
    levels = np.linspace(1e-6, 1 - 1e-6, 999)
    np.testing.assert_allclose(fit.cdf(fit.ppf(levels)), levels, atol=1e-12)
    assert fit.ppf([0, 1]).tolist() == [-np.inf, np.inf]
    assert fit.cdf([-np.inf, np.inf]).tolist() == [0, 1]


def test_draws_follow_the_fit_and_repeat_with_the_seed(fit):
    draws = fit.sample(20_000, random_state=1)
    assert draws.shape == (20_000, 1)
    np.testing.assert_allclose(np.sort(fit.cdf(draws)), np.linspace(0, 1, 20_000), atol=0.015)
    np.testing.assert_array_equal(draws, fit.sample(20_000, random_state=1))
    assert fit.sample(3, np.random.default_rng(0)).shape == (3, 1)


def test_functions_keep_the_shape_of_their_argument(fit):
    for function in (fit.pdf, fit.cdf, fit.ppf):
        shapes = [np.shape(function(np.full(shape, 0.5))) for shape in ((), (3,), (3, 1), (2, 3), (0,))]
        assert shapes == [(), (3,), (3,), (2, 3), (0,)]


def test_the_score_is_the_total_log_likelihood(fit, x):
    assert fit.score(x) == pytest.approx(np.log(fit.pdf(x)).sum())
    assert fit.score(x, sample_weight=np.full(len(x), 2)) == pytest.approx(2 * fit.score(x))


def test_the_data_bits_are_the_negative_log_likelihood(rng):
    x = rng.normal(size=2000)
    fit = MinimumComplexityDensity().fit(x)
    assert fit.description_length_.data_bits == pytest.approx(-fit.score(x) / np.log(2), rel=0.002)


def test_the_summary_ranks_the_families_by_bits(fit):
    table = fit.summary().to_frame()
    assert table["family"][0] == fit.family_ == "mixture"
    assert table["bits behind"].is_sorted()
    assert sum(code.share for code in fit.model_.ranking) == pytest.approx(1)


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        lambda x: x[::-1],
        pd.Series,
        pl.Series,
        lambda x: pd.DataFrame({"v": x}),
        lambda x: np.tile(x, 10),
    ],
)
def test_containers_order_and_whole_copies_change_nothing(wrap, fit, x):
    np.testing.assert_array_equal(MinimumComplexityDensity().fit(wrap(x)).pdf(x), fit.pdf(x))


def test_whole_weights_are_repeated_rows_and_zero_weights_dropped_ones(x, rng):
    weights = rng.integers(0, 4, len(x))
    weighted = MinimumComplexityDensity().fit(x, sample_weight=weights)
    np.testing.assert_allclose(weighted.pdf(x), MinimumComplexityDensity().fit(np.repeat(x, weights)).pdf(x))


@pytest.mark.parametrize("total", [1, 1e7])
def test_importance_weights_move_the_density_whatever_their_sum(total, rng):
    x = rng.normal(size=4000)
    weights = np.exp(x / 2)
    fit = MinimumComplexityDensity().fit(x, sample_weight=weights * total / weights.sum())
    points = np.linspace(-2.5, 3.5, 61)
    np.testing.assert_allclose(fit.pdf(points), stats.norm.pdf(points, 0.5), atol=0.025)


def test_it_works_in_pipelines_cross_validation_and_pickles(fit, x, rng):
    pipeline = make_pipeline(StandardScaler(), MinimumComplexityDensity())
    assert np.isfinite(cross_val_score(pipeline, rng.permutation(x)[:, None], cv=3)).all()
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fit)).pdf(x), fit.pdf(x))


@given(
    st.lists(st.floats(-1e6, 1e6, width=32), min_size=2, max_size=40, unique=True),
    st.integers(1, 30),
    st.booleans(),
)
def test_any_finite_sample_gives_a_distribution(values, copies, is_bounded):
    x = np.append(values, [values[0]] * (copies - 1))
    fit = MinimumComplexityDensity(bounds=(x.min(), x.max()) if is_bounded else None).fit(x)
    quantiles = fit.ppf(np.linspace(0.01, 0.99, 50))
    assert np.isfinite(fit.score_samples(np.append(x, quantiles))).all()
    assert np.all(np.diff(quantiles) >= 0)


@pytest.mark.parametrize(
    ("sample", "options", "message"),
    [
        ([], {}, "empty|0 sample"),
        ([2.0] * 9, {}, "constant"),
        ([1, 2, np.nan], {}, "NaN.*row 2"),
        ([1, np.inf, 2], {}, "infinity.*row 1"),
        (np.ones((9, 2)), {}, "one variable"),
        (pd.DataFrame({"a": [1, 2], "b": [3, 4]}), {}, "one variable"),
        (pd.Series(["low", "high"], name="grade"), {}, "grade"),
        ([-1, 2, 3], {"bounds": (0, None)}, "outside the bounds"),
        ([1, 2, 3], {"bounds": (5, 0)}, "lower < upper"),
        ([1, 2, 3], {"bounds": 0}, "pair"),
    ],
)
def test_bad_input_is_refused_with_its_cause(sample, options, message):
    with pytest.raises(ValueError, match=message):
        MinimumComplexityDensity(**options).fit(sample)


def test_bad_queries_are_refused_with_their_cause(x):
    with pytest.raises(NotFittedError):
        MinimumComplexityDensity().pdf(0)
    fit = MinimumComplexityDensity().fit(pd.DataFrame({"speed": x}))
    for call, argument, message in (
        (fit.score_samples, pd.DataFrame({"weight": x}), "'speed', not 'weight'"),
        (fit.score_samples, [0, np.nan], "NaN"),
        (fit.ppf, 95, "between 0 and 1"),
        (fit.sample, 2.5, "whole number"),
    ):
        with pytest.raises(ValueError, match=message):
            call(argument)
