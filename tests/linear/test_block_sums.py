"""The compiled sums over blocks, against dense NumPy."""

import numpy as np
import pytest

from entrofit import MEERegressor
from entrofit.linear import LocalRows, split_into_blocks
from entrofit.linear.influence import PIECE_ROWS, _sums_by_piece
from entrofit.linear.survey import survey_rows


@pytest.mark.parametrize(("rows", "columns"), [(3, 2), (700, 1), (70_001, 7), (50, 300)])
def test_the_survey_finds_each_range_and_the_rows_at_its_low_end(rng, rows, columns):
    table = rng.integers(-40, 40, (rows, columns + 1)).astype(float)
    blocks = split_into_blocks(table[:, :-1], table[:, -1].copy(), None)
    survey, _ = survey_rows(LocalRows(blocks), refuse_missing=False)
    np.testing.assert_array_equal(survey.low, table.min(axis=0))
    np.testing.assert_array_equal(survey.high, table.max(axis=0))
    np.testing.assert_array_equal(survey.rows_at_low, (table == table.min(axis=0)).sum(axis=0))


def test_least_squares_errors_are_the_larger_of_classical_and_sandwich(rng):
    X = rng.normal(size=(400, 3)) + 2
    y = X.sum(axis=1) + np.abs(X[:, 0] - 2) * rng.normal(size=400)
    design = np.column_stack([np.ones(400), X])
    influence = np.linalg.pinv(design)
    errors = y - design @ influence @ y
    leverage = np.diag(design @ influence)
    sandwich = influence**2 @ (errors**2 / (1 - leverage) ** 1.5)
    classical = (influence**2).sum(axis=1) * (errors @ errors) / 396
    fit = MEERegressor(np.inf).fit(X, y)
    np.testing.assert_allclose(
        [fit.intercept_stderr_, *fit.stderr_], np.sqrt(np.maximum(sandwich, classical)), rtol=1e-9
    )


@pytest.mark.parametrize("rows", [5, PIECE_ROWS, 3 * PIECE_ROWS + 1])
@pytest.mark.parametrize("same", [True, False])
def test_influence_summed_by_piece_is_that_of_the_whole_table(rng, rows, same):
    X, center = rng.normal(size=(rows, 3)), rng.normal(size=3)
    plain_inverse = np.linalg.inv((X - center).T @ (X - center))
    inverse, pivot = (plain_inverse, np.zeros(3)) if same else (0.7 * plain_inverse, rng.normal(size=3))
    residuals, scores = rng.normal(size=(2, rows))
    weights = rng.integers(0, 4, rows).astype(float)
    weights[0] = 1
    # With no curvature, no row's error is corrected for its leverage.
    sums = _sums_by_piece(
        X, center, pivot, inverse, plain_inverse, same,
        residuals, scores, np.zeros(rows), weights, weights.sum(), True,
    )  # fmt: skip
    own, plain = (X - center - pivot) @ inverse, (X - center) @ plain_inverse
    pulls, errors = own * scores[:, None], plain * residuals[:, None]
    terms = [pulls, pulls - errors, own, errors, own**2 / inverse.diagonal()]
    np.testing.assert_allclose(sums[:, :-1], [weights @ term**2 for term in terms], rtol=1e-9)
    on_intercept = residuals / weights.sum() - pulls @ center
    np.testing.assert_allclose(sums[0, -1], weights @ on_intercept**2, rtol=1e-9)


def test_layout_and_precision_of_x_do_not_matter(rng):
    X = rng.normal(size=(40_000, 9)).astype(np.float32)
    y = X.sum(axis=1) + rng.standard_t(2, len(X))
    reference = MEERegressor().fit(X.astype(float), y)
    frozen = X.astype(float)
    frozen.flags.writeable = False
    for variant in (X, np.asfortranarray(X, float), np.repeat(X, 2, axis=1)[:, ::2], frozen):
        fit = MEERegressor().fit(variant, y)
        np.testing.assert_allclose(fit.coef_, reference.coef_, rtol=1e-8)
        np.testing.assert_allclose(fit.stderr_, reference.stderr_, rtol=1e-6)
