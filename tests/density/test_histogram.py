from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import factorial, xlogy

from entrofit import histogram
from entrofit.density.partition import cheapest_partitions, histogram_bits


def all_partitions(cells):
    for cuts in range(cells):
        for inner in combinations(range(1, cells), cuts):
            yield np.array([0, *inner, cells])


@pytest.mark.parametrize("seed", range(5))
def test_the_pruned_search_finds_what_trying_every_partition_finds(seed):
    rng, prices = np.random.default_rng(seed), np.array([0.5, 3, 9])
    edges, below = np.cumsum(rng.random(11)), np.cumsum(rng.geometric(0.08, 11) - 1.0)

    def cost(chosen, price):
        counts = np.diff(below[chosen])
        return price * len(counts) - xlogy(counts, counts / np.diff(edges[chosen])).sum()

    for price, found in zip(prices, cheapest_partitions(edges, below, prices), strict=True):
        assert cost(found, price) == pytest.approx(min(cost(one, price) for one in all_partitions(10)))


def test_the_code_for_bins_and_rows_satisfies_kraft():
    cells, rows, total = 4, 5, 0
    for counts in (np.array(one) for one in product(range(rows + 1), repeat=cells) if sum(one) == rows):
        samples = factorial(rows) / factorial(counts).prod()
        for chosen in all_partitions(cells):
            total += samples * 2 ** -histogram_bits(
                np.add.reduceat(counts, chosen[:-1]), np.diff(chosen), cells
            )
    assert 0.25 < total <= 1


@given(st.lists(st.floats(-1e9, 1e9, width=32), min_size=1, max_size=60), st.integers(0, 50))
def test_the_result_is_numpys_histogram_on_the_same_edges(values, copies):
    x = np.array(values + values[:1] * copies)
    heights, edges = histogram(x)
    assert edges[0] <= x.min() <= x.max() <= edges[-1]
    np.testing.assert_allclose(heights, np.histogram(x, edges, density=True)[0])


def test_a_flat_density_gets_one_bin(rng):
    assert sum(len(histogram(rng.random(500))[0]) == 1 for _ in range(40)) >= 37


def test_jumps_are_found_to_within_a_few_rows(rng):
    _, edges = histogram(np.append(rng.uniform(0, 10, 100_000), rng.uniform(np.e, np.pi, 50_000)))
    np.testing.assert_allclose(edges, [0, np.e, np.pi, 10], atol=5e-4)


def test_positive_values_get_positive_edges(rng):
    assert histogram(rng.lognormal(0, 3, 200))[1][0] > 0


def test_an_atom_gets_a_narrow_bin_of_its_own(rng):
    heights, edges = histogram(np.append(np.zeros(800), rng.normal(size=1200)))
    top = heights.argmax()
    assert -0.05 < edges[top] <= 0 < edges[top + 1] < 0.05
    assert np.delete(heights, top).max() < 0.3


def test_whole_weights_are_repeated_rows(rng):
    x, weights = rng.normal(size=400), rng.integers(0, 4, 400)
    np.testing.assert_equal(histogram(x, weights=weights), histogram(np.repeat(x, weights)))


def test_a_constant_gets_one_bin_around_it():
    np.testing.assert_equal(histogram([3, 3, 3]), ([1], [2.5, 3.5]))


@pytest.mark.parametrize(
    ("x", "weights", "message"),
    [
        ([], None, "empty"),
        ([1, np.nan], None, "NaN"),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), None, "NaN"),
        ([1, 1e200], None, "beyond 1e"),
        (np.ones((4, 2)), None, "one variable"),
        ([1j, 2], None, "Complex"),
        ([1, 2], [1], "one weight for each"),
        ([1, 2], [1, -1], "not negative"),
    ],
)
def test_bad_input_is_refused_with_its_cause(x, weights, message):
    with pytest.raises(ValueError, match=message):
        histogram(x, weights=weights)
