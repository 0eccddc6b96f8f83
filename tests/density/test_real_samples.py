"""Samples as they are really recorded: rounded, copied, bounded, heaped or damaged."""

import numpy as np
import pytest
from scipy import stats

from entrofit import MinimumComplexityDensity, histogram


def fitted(x, **options):
    return MinimumComplexityDensity(**options).fit(x)


def peaks(heights):
    return np.count_nonzero(np.diff(np.sign(np.diff(heights))) < 0)


@pytest.mark.parametrize("absurd", [[1e12], [-1e100, 1e12], [-9999] * 3, 10.0 ** np.arange(6, 18)])
def test_absurd_values_leave_the_bulk_resolved(absurd, rng):
    x, points = np.append(rng.normal(size=2000), absurd), np.linspace(-3, 3, 61)
    fit = fitted(x)
    np.testing.assert_allclose(fit.pdf(points), stats.norm.pdf(points), atol=0.025)
    assert np.isfinite(fit.score_samples(x)).all()
    _, edges = histogram(x)
    assert len(edges) < 40
    assert np.count_nonzero(np.abs(edges) < 4) >= 8


@pytest.mark.parametrize(
    ("deviation", "step", "dtype"), [(3, 1, float), (1, 1, float), (3, 0.1, np.float32), (30, 5, int)]
)
def test_rounding_is_noticed_and_gives_no_comb_or_spike(deviation, step, dtype, rng):
    x = (np.round(rng.normal(50, deviation, 3000) / step) * step).astype(dtype)
    fit, points = fitted(x), 50 + deviation * np.linspace(-3, 3, 301)
    assert fit.step_ == pytest.approx(step, rel=1e-4)
    assert not len(fit.atoms_)
    np.testing.assert_allclose(fit.pdf(points), stats.norm.pdf(points, 50, deviation), atol=0.025 / deviation)
    heights, edges = histogram(x)
    assert peaks(heights) == 1
    np.testing.assert_allclose(edges / step % 1, 0.5, atol=0.01)
    assert "rounded to a step" in str(fit.summary())


def test_a_few_rows_with_more_digits_do_not_hide_the_step(rng):
    x = rng.normal(57, 2, 10_000)
    fit = fitted(np.where(rng.random(len(x)) < 0.95, np.round(x), np.round(x, 1)))
    assert (fit.step_, len(fit.atoms_)) == (1, 0)
    assert fit.pdf(57) == pytest.approx(stats.norm.pdf(0, scale=2), rel=0.05)


def test_a_coarse_grid_gets_no_peaks_between_its_points():
    counts = np.array([330, 490, 260, 550, 60, 30])
    fit = fitted(np.repeat(np.arange(6.0), counts))
    np.testing.assert_allclose(fit.pdf(np.arange(6)), counts / counts.sum(), atol=0.04)


@pytest.mark.parametrize(("scale", "shift"), [(1e-4, 0), (1e5, 0), (1, 1e9), (1e-200, 0), (1e140, 0)])
def test_units_and_origin_do_not_change_the_shape(scale, shift, rng):
    x, points = np.append(rng.gamma(3, size=700), rng.normal(9, 0.5, 300)), np.linspace(0.5, 11, 100)
    heights = fitted(x * scale + shift).pdf(points * scale + shift) * scale
    np.testing.assert_allclose(heights, fitted(x).pdf(points), atol=0.002)
    np.testing.assert_allclose((histogram(x * scale + shift)[1] - shift) / scale, histogram(x)[1], atol=1e-5)


def test_values_that_fill_consecutive_floats_keep_their_shape(rng):
    fit = fitted(1e15 + 2 * rng.normal(size=3000))
    assert not len(fit.atoms_)
    np.testing.assert_allclose(fit.ppf([0.16, 0.5, 0.84]) - 1e15, [-2, 0, 2], atol=0.3)


def test_no_mass_leaks_past_a_stated_bound(rng):
    fit = fitted(rng.exponential(size=2000), bounds=(0, None))
    assert fit.cdf(0) == fit.pdf(-1e-12) == fit.ppf(0) == 0
    assert fit.pdf(0) == pytest.approx(1, abs=0.08)
    assert fit.score_samples([-1.0])[0] == -np.inf
    assert fit.sample(5000, random_state=0).min() >= 0


def test_a_bound_far_from_the_sample_does_not_distort_it(rng):
    x, points = rng.normal(100, 1, 1000), np.linspace(97, 103, 50)
    np.testing.assert_allclose(fitted(x, bounds=(0, 1e9)).pdf(points), fitted(x).pdf(points), atol=0.002)


@pytest.mark.parametrize("digits", [15, 1])
@pytest.mark.parametrize("law", [stats.lognorm(0.5, scale=5), stats.norm(1, 3)])
def test_exact_zeros_are_an_atom_and_leave_the_rest_undistorted(law, digits, rng):
    x = np.append(np.zeros(800), np.round(law.rvs(1200, random_state=rng), digits))
    fit, points = fitted(x), law.ppf(np.linspace(0.02, 0.98, 49))
    assert fit.atoms_.tolist() == [0]
    assert fit.atom_masses_[0] == pytest.approx(0.4, abs=0.005)
    np.testing.assert_allclose(fit.pdf(points), 0.6 * law.pdf(points), atol=0.012)
    assert fit.cdf(0) - fit.cdf(-1e-12) == pytest.approx(0.4, abs=0.005)
    assert fit.score_samples([0.0])[0] == np.log(fit.atom_masses_[0])
    assert np.mean(fit.sample(4000, random_state=0) == 0) == pytest.approx(0.4, abs=0.03)
    assert "atom" in str(fit.summary())


def test_a_clipped_sensor_has_an_atom_at_each_end(rng):
    fit = fitted(np.clip(rng.normal(size=2000), -1, 1.5), bounds=(-1, 1.5))
    assert fit.atoms_.tolist() == [-1, 1.5]
    np.testing.assert_allclose(fit.atom_masses_, stats.norm.cdf([-1, -1.5]), atol=0.02)


def test_a_steep_fall_from_zero_is_no_atom(rng):
    assert not len(fitted(rng.geometric(0.75, 5000) - 1).atoms_)


@pytest.mark.parametrize(
    "values", [[0.3, 1.7, 40.1], [1, 3, 7, 14, 28, 56, 90, 91, 100, 120, 180, 270, 360, 365]]
)
def test_a_handful_of_uneven_values_is_a_discrete_law(values, rng):
    x = rng.choice(values, 2000)
    fit = fitted(x)
    np.testing.assert_array_equal(fit.atoms_, values)
    np.testing.assert_allclose(fit.atom_masses_, np.unique(x, return_counts=True)[1] / 2000, atol=0.002)


@pytest.mark.parametrize("digits", [15, 1])
def test_copied_rows_give_no_comb(digits, rng):
    x = np.repeat(np.round(rng.normal(300, 100, 250), digits), rng.geometric(0.2, 250))
    fit = fitted(x)
    assert peaks(fit.pdf(np.linspace(100, 500, 4001))) == 1
    assert fit.model_.effective_rows < 250
