import io
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy.stats import norm

import entrofit
from entrofit import plot
from entrofit.plot.points import MOST_POINTS


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pl.DataFrame(
        {"x": rng.uniform(0, 6, 500), "z": rng.normal(size=500), "g": rng.choice(list("abc"), 500)}
    )
    y = (
        2 * X["x"].sin() + X["z"] * (1 + 2 * (X["g"] == "a").cast(int)) + 3 * (X["g"] == "b").cast(int)
    ).to_numpy()
    return X, y + rng.normal(size=500) / 5 + 1e4 * (np.arange(500) < 3)


@pytest.fixture(scope="module")
def linear(table):
    return entrofit.MEERegressor().fit(*table)


@pytest.fixture(scope="module")
def smooth(table):
    return entrofit.MinimumComplexityRegressor().fit(*table)


def line(ax, label):
    return next(line for line in ax.lines if label in line.get_label()).get_xydata().T


def test_the_residual_density_has_the_residuals_gaussian(linear, ax):
    assert plot.residual_density(linear, ax=ax) is ax
    kept = linear.training_.residuals[~linear.outliers_]
    heights, edges, _ = ax.patches[0].get_data()
    assert heights @ np.diff(edges) == pytest.approx(1, abs=0.02)
    x, y = line(ax, "Gaussian")
    np.testing.assert_allclose(y, norm.pdf(x, kept.mean(), kept.std()))


def test_far_outliers_are_marked_at_the_edge(linear, ax):
    plot.residuals(linear, ax=ax)
    assert len(line(ax, "further up")[0]) == 3
    assert ax.get_ylim()[1] < 100
    np.testing.assert_array_equal(line(ax, "rows")[1], linear.training_.residuals[~linear.outliers_])


def test_many_rows_are_thinned_and_the_legend_says_so(rng, ax):
    X = rng.normal(size=(20_000, 1))
    plot.residuals(entrofit.MEERegressor().fit(X, X[:, 0] + rng.normal(size=len(X))), ax=ax)
    assert len(line(ax, "3,000 of 20,000 rows")[0]) == MOST_POINTS


def test_coefficients_keep_their_ratio_to_least_squares(linear, ax):
    plot.coefficients(linear, ax=ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == list(linear.term_names_)
    ratios = ax.containers[0][0].get_xdata() / line(ax, "least squares")[0]
    np.testing.assert_allclose(ratios.astype(float), linear.coef_ / linear.least_squares_coef_)


def test_a_curve_is_drawn_inside_its_band(smooth, table, ax):
    plot.term(smooth, "x", table[0], ax=ax)
    curve = smooth.term_curve("x")
    np.testing.assert_array_equal(line(ax, curve.kind), [curve.grid, curve.effect])
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == (curve.low.min(), curve.high.max())
    x, partial = line(ax, "rows")
    assert np.std(partial - 2 * np.sin(x)) < 0.3


def test_levels_and_pairs_are_labelled(smooth):
    levels, pair = Figure().subplots(2)
    plot.term(smooth, "g", ax=levels)
    assert levels.get_yticklabels()[0].get_text() == "b"
    plot.term(smooth, next(term.name for term in smooth.terms_ if term.columns == (1, 2)), ax=pair)
    assert sorted(label.get_text() for label in pair.get_yticklabels()) == ["a", "b", "c"]


def test_one_date_is_drawn_with_its_interval_and_names_stay_text(rng, ax):
    X = pl.DataFrame({"$\\oops$\x1b": [date(2020, 1, 1) + timedelta(10 * day) for day in range(100)]})
    fit = entrofit.MEERegressor().fit(X, np.arange(100) + rng.normal(size=100))
    plot.prediction(fit, X, ax=ax).figure.savefig(io.BytesIO(), format="svg")
    assert ax.get_xlabel() == "\\$\\oops\\$\\x1b"
    assert "2021" in [label.get_text() for label in ax.get_xticklabels()]
    np.testing.assert_allclose(line(ax, "fit")[1][[0, -1]], [0, 99], atol=1)


def test_a_density_shows_its_atom_and_ignores_an_absurd_value(rng, ax):
    x = np.concatenate([np.zeros(400), rng.lognormal(size=599), [1e12]])
    fit = entrofit.MinimumComplexityDensity().fit(x)
    plot.density(fit, x, ax=ax)
    points, heights = line(ax, "fit")
    np.testing.assert_allclose(heights, fit.pdf(points))
    assert line(ax, "40.0% at exactly 0")[0].tolist() == [0, 0]
    assert ax.get_xlim()[1] < 50


def test_without_axes_a_new_figure_is_made(linear):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    ax = plot.residuals(linear)
    assert ax.figure is pyplot.gcf()
    pyplot.close(ax.figure)


def test_a_plot_that_cannot_be_drawn_says_why(linear, smooth, table, tmp_path, ax):
    entrofit.save(linear, tmp_path / "model.json")
    with pytest.raises(ValueError, match="A loaded model has none"):
        plot.residuals(entrofit.load(tmp_path / "model.json"), ax=ax)
    with pytest.raises(ValueError, match="one number or date"):
        plot.prediction(linear, table[0], ax=ax)
    with pytest.raises(ValueError, match="must be the training table"):
        plot.term(smooth, "x", table[0][:10], ax=ax)
