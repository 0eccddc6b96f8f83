"""Each fast path against a slow, obvious one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import BSpline, RegularGridInterpolator
from scipy.stats import multivariate_normal

from entrofit.additive.axes import axis_of
from entrofit.additive.breaks import JUMP, KINK, BreakSearch
from entrofit.additive.cells import Cells, locate
from entrofit.additive.codes import best_variance
from entrofit.additive.curves import Smoother, line_effect
from entrofit.additive.level import symmetric_center
from entrofit.additive.losses import EntropyLoss, SquaredLoss
from entrofit.additive.solve import Term, solve
from entrofit.additive.spline import Knots
from entrofit.additive.surfaces import Product
from entrofit.entropy import Kernel


@pytest.mark.parametrize("skew", [0.1, 8])
@pytest.mark.parametrize("count", [1, 2, 500])
def test_positions_are_interpolated_ranks(rng, skew, count):
    nodes = np.unique(rng.lognormal(0, skew, count))
    values = np.concatenate([rng.lognormal(0, skew, 3000), nodes, [np.nan]])
    expected = np.append(np.interp(values[:-1], nodes, np.arange(count)), count)
    assert_allclose(locate(nodes, values), expected, atol=1e-4)


def test_cells_interpolate_and_sum_by_the_same_weights(rng):
    positions = tuple(rng.uniform(0, last, 200).astype(np.float32) for last in (4, 6))
    cells, table, amounts = Cells(positions, (5, 7)), rng.normal(size=(5, 7)), rng.normal(size=200)
    expected = RegularGridInterpolator((np.arange(5), np.arange(7)), table)(np.column_stack(positions))
    assert_allclose(cells.at_rows(table), expected, atol=1e-5)
    assert np.vdot(cells.sums(amounts), table) == pytest.approx(amounts @ expected, abs=1e-4)


@pytest.mark.parametrize("order", [2, 3])
def test_the_banded_spline_is_the_dense_penalised_fit(rng, order):
    x, weights = np.sort(rng.random(300)), rng.uniform(0.5, 2, 300)
    sums = weights * (np.sin(20 * x**2) + rng.normal(size=300) / 5)
    knots = Knots.of(x, weights, sums, 30)
    spline = knots.even(order).adapted()
    basis = BSpline.design_matrix(x, np.arange(-3, 34) / 30, 3).toarray()
    differences = np.diff(np.eye(33), order, axis=0)
    along = (np.arange(len(differences)) + 0.5) / len(differences)
    precision = knots.unit * np.exp(
        np.interp(along, np.linspace(0, 1, len(spline.controls)), spline.controls)
    )
    system = (basis.T * weights) @ basis + (differences.T * precision) @ differences
    assert len(spline.controls) > 1
    assert_allclose(spline.root() @ spline.root().T, basis @ np.linalg.solve(system, basis.T), atol=1e-6)


def test_breaks_fit_as_least_squares_does_and_the_best_is_found(rng):
    x, weights = np.linspace(0, 1, 80), rng.uniform(20, 40, 80)
    y = 2.0 * (x >= x[30]) + 9 * np.maximum(x - x[55], 0) + rng.normal(size=80) / 6
    search = BreakSearch(x, np.full(80, 5.0), weights, weights * y, np.full((80, 1), weights.sum() ** -0.5))

    def misfit(*columns):
        design = np.column_stack([np.ones(80), *columns]) * np.sqrt(weights)[:, None]
        return np.linalg.lstsq(design, y * np.sqrt(weights))[1][0] / 2

    hinge = np.maximum(x - x[55], 0)
    for place in ((JUMP, 10), (KINK, 55)):
        search.add(place)
    search.drop(0)
    node = min(range(1, 80), key=lambda node: misfit(hinge, x >= x[node]))
    assert search.best()[1] == (JUMP, node)
    search.add((JUMP, node))
    assert search.result().fit == pytest.approx(misfit() - misfit(hinge, x >= x[node]))


def test_the_saving_of_shrunk_effects_is_their_log_marginal_likelihood(rng):
    weights = rng.uniform(1, 9, 30)
    means = rng.normal(size=30) + rng.normal(size=30) / np.sqrt(weights)
    variance, saved = best_variance(weights, (weights * means) ** 2)
    wide, narrow = (
        multivariate_normal(cov=np.diag(1 / weights + extra)).logpdf(means) for extra in (variance, 0)
    )
    assert saved == pytest.approx(wide - narrow - 1)


def test_a_product_prior_is_the_kronecker_product(rng):
    first, second, weights = rng.normal(size=(6, 2)), rng.normal(size=(5, 3)), rng.random((6, 5))
    product, design = Product(first, second, (6, 5)), np.kron(first, second)
    gram = (design.T * weights.ravel()) @ design
    assert_allclose(product.gram(weights)[0], gram)
    assert_allclose(product.project(weights).ravel(), design.T @ weights.ravel())
    assert_allclose(product.diagonal(gram[None]).ravel(), np.diag(design @ gram @ design.T))


def test_noise_is_carried_through_a_smoother_as_through_its_matrix(rng):
    root, own, level, variances = rng.normal(size=(9, 3)), *rng.random((3, 9))
    matrix = np.diag(own) + root @ root.T - np.outer(level, level)
    assert_allclose(Smoother("", 0, 0, root, own, level).carried(variances), matrix**2 @ variances)


def test_the_joint_solve_reaches_least_squares_on_correlated_lines(rng):
    X = rng.normal(size=(500, 1)) + 0.2 * rng.normal(size=(500, 4))
    y, precision = X @ [3, -3, 1, 0] + rng.normal(size=500), np.full(500, 1e4)
    terms = []
    for column in range(4):
        axis = axis_of(column, X[:, column].copy(), 0, np.ones(500))
        weights, zeros = axis.cells.sums(precision), np.zeros(501)
        terms.append(Term(axis.cells, line_effect(axis, weights, zeros), weights, zeros, zeros))
    design = np.column_stack([np.ones(500), X])
    fitted = solve(terms, np.zeros(500), SquaredLoss(y, precision)).fitted
    assert_allclose(fitted, design @ np.linalg.lstsq(design, y)[0], atol=0.01)


@pytest.mark.parametrize("order", [1, 2])
def test_the_entropy_scores_are_the_gradient(rng, order):
    y, weights, spread = rng.exponential(size=300), rng.uniform(0.5, 2, 300), rng.uniform(0.8, 1.2, 300)
    loss, step = EntropyLoss(y, y / spread, weights, spread, Kernel(0.5, order)), 1e-4 * rng.normal(size=300)
    fall = (loss.at(-step)[0] - loss.at(step)[0]) / 2
    assert loss.at(np.zeros(300))[1] @ step == pytest.approx(fall, rel=0.01)


def test_only_symmetric_noise_is_centred(rng):
    weights, kernel = np.ones(2000), Kernel(1.5, 2)
    center, belief = symmetric_center(3 + rng.standard_cauchy(2000), weights, kernel)
    assert (center, belief) == pytest.approx((3, 1), abs=0.1)
    assert symmetric_center(rng.gamma(8, 0.35, 2000), weights, kernel)[1] < 0.01
