import numpy as np
import pytest

from entrofit.noise import NoiseShape, Ranked, Ties, choose_kernel, find_outlier_rule, fit_spread

ROWS = 4000
ONES = np.ones(ROWS)


def test_weighted_quantiles_are_those_of_repeated_values(rng):
    values, counts = rng.normal(size=ROWS), rng.integers(1, 5, ROWS)
    levels = [0.1, 0.5, 0.8]
    expected = np.quantile(values.repeat(counts), levels)
    np.testing.assert_allclose(Ranked.of(values, counts * 1.0).quantiles(levels), expected, atol=2e-3)


@pytest.mark.parametrize("rows", [1, 2, 501])
def test_equal_weights_give_the_midpoint_quantiles(rng, rows):
    values, levels = rng.normal(size=rows), np.linspace(0, 1, 21)
    expected = np.quantile(values, levels, method="hazen")
    for weights in (np.full(rows, 0.3), 0.3 + rng.uniform(0, 1e-13, rows)):
        np.testing.assert_allclose(Ranked.of(values, weights).quantiles(levels), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("law", "words"),
    [
        (lambda g: g.normal(size=ROWS), "looks Gaussian"),
        (lambda g: g.standard_t(2, ROWS), "heavier tails"),
        (lambda g: g.uniform(size=ROWS), "lighter tails"),
        (lambda g: -g.exponential(size=ROWS), "skewed to the left"),
        (lambda g: g.normal(size=ROWS) + 6 * g.integers(2, size=ROWS), "more than one mode"),
    ],
)
def test_shapes_are_named(rng, law, words):
    assert words in NoiseShape.of(law(rng), ONES).describe()


def test_the_recording_step_is_found_and_bounds_the_kernel(rng):
    y = np.round(rng.normal(size=ROWS) * 4) / 4
    ties = Ties.of(y, ONES)
    assert ties.step == pytest.approx(0.25)
    assert choose_kernel(y, ONES, parameters=1).bandwidth < 0.25
    assert choose_kernel(y, ONES, parameters=1, floor=ties.bandwidth_floor(1.0)).bandwidth >= 0.25


def test_the_spread_follows_only_the_feature_that_drives_it(rng):
    features = rng.uniform(-1, 1, (ROWS, 6))
    size = np.exp(features[:, 4])
    spread = fit_spread(features, size * rng.normal(size=ROWS), ONES)
    assert spread.depends_on_x
    assert [curve.feature for curve in spread.curves] == [4]
    assert np.std(np.log(spread.at(features) / size)) < 0.06
    assert not fit_spread(features, rng.standard_t(2, ROWS), ONES).depends_on_x


def test_a_group_beyond_a_gap_is_gross_but_a_second_mode_is_not(rng):
    features, noise = rng.normal(size=(ROWS, 1)), rng.normal(size=ROWS)
    few, many = np.arange(ROWS) < 0.05 * ROWS, np.arange(ROWS) < 0.4 * ROWS
    for moved, expected in ((few, few), (many, np.zeros(ROWS, bool))):
        residuals = noise + 12 * moved
        flags = find_outlier_rule(residuals, ONES, features).flags(residuals, features)
        np.testing.assert_array_equal(flags, expected)
