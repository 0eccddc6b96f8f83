"""Each family's fast arithmetic against a slow, obvious version of it."""

import sys
from itertools import combinations, product

import numpy as np
import pytest
from scipy import integrate, interpolate, special, stats

from entrofit import MinimumComplexityDensity
from entrofit.density import families, mixture_sums, spline_chain, standard_laws
from entrofit.density.cells import Cells, cells_of
from entrofit.density.families import laws, steps
from entrofit.density.table import tabulate
from entrofit.density.tally import tally

UNBOUNDED = (-np.inf, np.inf)
SHAPES = {"STUDENT": [3.0], "JOHNSON": [0.5, 1.2], "BETA": [2.0, 3.0], "TRIANGULAR": [0.3], "PARETO": [0.4]}
SHAPES |= dict.fromkeys(["EXPONENTIAL_POWER", "ASYMMETRIC_LAPLACE", "SKEW_NORMAL", "LAGGED_NORMAL"], (1.7,))
SHAPES |= dict.fromkeys(["GAMMA", "WALD", "LOGNORMAL", "LOG_LOGISTIC", "FRECHET", "WEIBULL"], (0.8,))
STANDARDS = [name for name, law in vars(standard_laws).items() if isinstance(law, standard_laws.Standard)]


def central_slope(function, at, step=1e-6):
    return (function(at + step) - function(at - step)) / (2 * np.max(step))


@pytest.mark.parametrize("name", STANDARDS)
def test_each_laws_density_is_the_slope_of_its_distribution_function(name):
    law, shapes = getattr(standard_laws, name), SHAPES.get(name, [])
    z = np.linspace(*np.clip(law.support, -4, 4), 24)[1:-1]
    slopes = central_slope(lambda at: law.cdf(at, *shapes), z)
    np.testing.assert_allclose(np.exp(law.log_pdf(z, *shapes)), slopes, atol=1e-7)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(law.cdf(np.array(law.support, float), *shapes), [0, 1], atol=1e-12)


@pytest.mark.parametrize("kind", range(len(mixture_sums.KINDS)))
def test_the_mixture_gradient_is_the_slope_of_its_height(kind, rng):
    edges, counts = np.sort(rng.normal(size=31)), rng.poisson(5, 30).astype(float)
    kinds, groups = np.array([mixture_sums.HEAVY, kind, kind]), np.array([0, 1, 1])
    parameters = np.array([4, 0, 0.2, 3, 0.3, -0.5, 2, -0.6, -0.4])

    def height(at, gradient):
        total = mixture_sums.poisson_scores(
            edges, counts, kinds, at, np.empty(30), np.empty((9, 30)), gradient
        )
        return total + mixture_sums.add_prior(at, groups, 0.5, gradient, np.zeros((9, 9)))

    gradient = np.empty(9)
    height(parameters, gradient)
    slopes = [
        central_slope(lambda at: height(at, np.empty(9)), parameters, 1e-6 * unit) for unit in np.eye(9)
    ]
    np.testing.assert_allclose(gradient, slopes, atol=1e-5)


def test_the_spline_basis_is_scipys(rng):
    edges, knots = np.cumsum(rng.random(13)), np.array([3, 0, 1, 0, 0, 2, 0, 0, 3, 1, 0, 0, 3])
    points, first, basis = (edges[1:] + edges[:-1]) / 2, np.empty(12, np.int64), np.empty((12, 3))
    dense = np.zeros((12, spline_chain.lay_basis(edges, points, knots, first, basis)))
    np.put_along_axis(dense, first[:, None] + np.arange(3), basis, axis=1)
    np.testing.assert_allclose(
        dense, interpolate.BSpline.design_matrix(points, edges.repeat(knots), 2).toarray()
    )


def test_the_banded_solver_agrees_with_a_dense_one(rng):
    bands, right = np.zeros((9, 3)), np.append(rng.normal(size=7), [0, 0])
    dense = np.zeros((7, 7))
    for offset in range(3):
        bands[: 7 - offset, offset] = rng.random(7 - offset) + 4 * (offset == 0)
        dense += np.diag(bands[: 7 - offset, offset], offset)
    dense += np.triu(dense, 1).T
    expected = np.linalg.solve(dense, right[:7])
    assert spline_chain.solve_banded(bands, right, 7) == pytest.approx(np.linalg.slogdet(dense)[1])
    np.testing.assert_allclose(right[:7], expected)


def test_the_code_for_knots_satisfies_kraft():
    layouts = (np.array([3, *inner, 3]) for inner in product(range(4), repeat=5))
    assert 0.7 < sum(np.exp(-spline_chain.layout_nats(knots)) for knots in layouts) <= 1


def test_the_code_for_the_names_of_laws_satisfies_kraft(rng):
    cells = cells_of(tally(100 - rng.gamma(9, size=300), None), (0, 1000))
    with np.errstate(all="ignore"):
        tried = len(list(laws.candidates(cells, np.inf)))
    assert 2**-laws.NORMAL_BITS + (tried - 1) * 2**-laws.OTHER_BITS <= 1


def test_the_histogram_family_sums_over_every_partition(rng):
    logs = np.triu(rng.normal(size=(7, 7)), 1)
    paths = ([0, *inner, 6] for cuts in range(6) for inner in combinations(range(1, 6), cuts))
    expected = special.logsumexp([logs[path[:-1], path[1:]].sum() for path in paths])
    assert steps.path_sums(logs)[-1] == pytest.approx(expected)


def test_the_whole_code_satisfies_kraft_over_all_samples():
    """With six rows in three cells, each sample is sent by its shortest candidate."""
    edges, total = np.array([0.0, 1, 2, 3]), 0
    for counts in (np.array(one, float) for one in product(range(7), repeat=3) if sum(one) == 6):
        cells = Cells(edges, counts, (0, 3), (True, True), np.array([0, 3]))
        with np.errstate(all="ignore"):
            bits = np.nanmin([one.bits for one in families.all_candidates(cells)])
        total += special.factorial(6) / special.factorial(counts).prod() * 2**-bits
    assert 0.05 < total <= 1


def test_every_contender_is_a_density(rng):
    cells = cells_of(tally(rng.gamma(4, size=800), None), UNBOUNDED)
    x = np.linspace(-20, 60, 40_001)
    with np.errstate(all="ignore"):
        candidates = list(families.all_candidates(cells))
        best = np.nanmin([one.bits for one in candidates])
        for one in (one for one in candidates if one.bits < best + 60):
            assert integrate.trapezoid(np.exp(one.log_density(x)), x) == pytest.approx(1, abs=0.01), (
                one.family
            )


def test_the_table_matches_the_density_it_was_made_from():
    table = tabulate(stats.t(3).logpdf, np.sinh(np.linspace(-12, 12, 41)), negligible=1e-10)
    x = np.linspace(-8, 8, 201)
    np.testing.assert_allclose(table.log_pdf(x), stats.t(3).logpdf(x), atol=1e-3)
    np.testing.assert_allclose(table.cdf(x), stats.t(3).cdf(x), atol=1e-4)


NEW_FAMILY = """
import numpy as np
from entrofit.density.candidate import Candidate

ODDS = 1

def candidates(cells, bits_to_beat):
    below = cells.edges + np.sin(8 * np.pi * cells.edges) / (10 * np.pi)
    data_bits = cells.data_bits(np.diff(below), cells.counts)
    yield Candidate("ripple", "fixed", 0, data_bits, lambda x: np.log1p(0.8 * np.cos(8 * np.pi * x)))
"""


def test_a_new_file_is_a_new_family(tmp_path, monkeypatch, rng):
    (tmp_path / "ripple.py").write_text(NEW_FAMILY)
    monkeypatch.setattr(families, "__path__", [*families.__path__, str(tmp_path)])
    x = rng.random(2000)
    x = x[1.8 * rng.random(2000) < 1 + 0.8 * np.cos(8 * np.pi * x)]
    assert MinimumComplexityDensity(bounds=(0, 1)).fit(x).family_ == "ripple"
    del sys.modules[f"{families.__name__}.ripple"]
