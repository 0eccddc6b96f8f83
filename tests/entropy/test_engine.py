import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import xlogy
from scipy.stats import norm

from entrofit import information_potential, renyi_entropy
from entrofit.entropy import LEAST_SQUARES, Cells, GridDensity, Kernel, error_entropy

SAMPLES = {
    "gaussian": lambda r: r.normal(size=400),
    "cauchy": lambda r: r.standard_cauchy(400),
    "one far": lambda r: np.append(r.normal(size=400), 1e13),
    "far cluster": lambda r: np.append(r.normal(size=300), 1e13 + r.normal(size=100)),
    "tied": lambda r: np.round(r.normal(size=400)),
    "single": lambda r: np.array([3.0]),
}


def pairwise_potential(errors, bandwidth, weights):
    return weights @ norm.pdf(errors[:, None] - errors, scale=bandwidth) @ weights / weights.sum() ** 2


def shannon_by_quadrature(errors, bandwidth, weights):
    sd = bandwidth / np.sqrt(2)
    grid = np.arange(errors.min() - 10 * sd, errors.max() + 10 * sd, sd / 20)
    density = norm.pdf(grid[:, None] - errors, scale=sd) @ weights / weights.sum()
    return -xlogy(density, density).sum() * sd / 20


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("bandwidth", [1e-3, 0.037, 0.5, 3, 1e3, 1e6])
def test_potential_matches_the_double_sum(rng, sample, bandwidth):
    errors = SAMPLES[sample](rng)
    weights = rng.exponential(size=len(errors))
    expected = pairwise_potential(errors, bandwidth, weights)
    assert information_potential(errors, bandwidth, weights) == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("bandwidth", [0.02, 0.13, 0.5, 3, 1e6])
def test_shannon_matches_quadrature(rng, bandwidth):
    errors, weights = rng.standard_t(3, 100), rng.exponential(size=100)
    expected = shannon_by_quadrature(errors, bandwidth, weights)
    assert renyi_entropy(errors, bandwidth, 1, weights) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("kernel", [Kernel(0.3, 1), Kernel(0.3, 2), Kernel(20.0, 1), LEAST_SQUARES])
def test_score_and_curvature_are_the_derivatives(rng, kernel):
    errors, step = rng.standard_t(3, 60), 1e-3 * min(kernel.bandwidth, 1)
    entropy = error_entropy(errors, kernel, origin=0.0)
    up, down = (
        np.array(
            [error_entropy(errors + move, kernel, origin=0.0).value for move in sign * step * np.eye(60)]
        )
        for sign in (1, -1)
    )
    psi, _ = entropy.score(errors)
    np.testing.assert_allclose(psi, 60 * (up - down) / (2 * step), atol=1e-3 * psi.std())
    moments = entropy.moments(60)
    assert moments.square == pytest.approx(np.mean(psi**2), rel=5e-3)
    assert moments.curvature == pytest.approx(60 * np.mean(up + down - 2 * entropy.value) / step**2, rel=0.1)


def test_curvature_is_the_slope_of_the_score(rng):
    errors = rng.normal(size=200)
    entropy = error_entropy(errors, Kernel(0.5, 1))
    psi, curvature = entropy.score(errors)
    np.testing.assert_allclose((entropy.score(errors + 1e-9)[0] - psi) / 1e-9, curvature, atol=1e-4)


def test_blocks_add_up_to_the_whole(rng):
    errors, weights = rng.standard_cauchy(200_000), np.ones(200_000)
    whole = Cells.of(errors, weights, 0.0, 0.1)
    parts = Cells.merge([Cells.of(errors[k::7].copy(), weights[k::7].copy(), 0.0, 0.1) for k in range(7)])
    np.testing.assert_array_equal(whole.index, np.unique(np.rint(errors * 10)))
    assert GridDensity.of(parts).entropy(1).value == pytest.approx(GridDensity.of(whole).entropy(1).value)


@given(st.integers(0, 1000), st.floats(-1e4, 1e4), st.floats(1e-6, 1e6), st.sampled_from([1, 2]))
def test_shifts_change_nothing_and_units_add_their_log(seed, shift, unit, order):
    errors = np.random.default_rng(seed).standard_t(2, 50)
    moved = renyi_entropy((errors + shift) * unit, 0.4 * unit, order)
    assert moved == pytest.approx(renyi_entropy(errors, 0.4, order) + np.log(unit), abs=1e-8)


@given(st.lists(st.integers(0, 4), min_size=20, max_size=20).filter(any), st.sampled_from([1, 2]))
def test_weights_are_repeats(counts, order):
    errors = np.random.default_rng(0).normal(size=20)
    repeated = renyi_entropy(np.repeat(errors, counts), 0.3, order)
    assert renyi_entropy(errors, 0.3, order, counts) == pytest.approx(repeated, abs=1e-9)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1, 2], 0), "bandwidth"),
        (([1, np.nan], 1), "row 1"),
        (([], 1), "not empty"),
        (([[1, 2]], 1), "one-dimensional"),
        (([1, 2], 1, 3), "order"),
        (([1, 2], 1, 2, [1, -1]), "negative"),
        (([1, 1e300], 1e-300), "too small"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        renyi_entropy(*arguments)
