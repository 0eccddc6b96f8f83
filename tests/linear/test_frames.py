"""Data frames in, and labelled results out."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from entrofit import MEERegressor


@pytest.fixture
def shops(rng):
    X = pd.DataFrame(
        {
            "area": rng.normal(size=300),
            "staff": pd.array(rng.integers(1, 9, 300), "Int64"),
            "town": rng.choice(["Leeds", "York", None], 300, p=[0.6, 0.3, 0.1]),
            "late": rng.random(300) < 0.4,
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 300), "D"),
        },
        index=[f"shop {number}" for number in range(300)],
    )
    sales = 2 * X.area + 3 * (X.town == "York") + rng.normal(size=300)
    sales["shop 17"] += 200
    return X, sales.rename("sales")


def test_pandas_and_polars_give_the_same_fit(shops):
    X, y = shops
    fit, other = MEERegressor().fit(X, y), MEERegressor().fit(pl.from_pandas(X), pl.from_pandas(y))
    assert fit.term_names_.tolist() == ["area", "staff", "town[York]", "town[(missing)]", "late", "opened"]
    np.testing.assert_allclose(fit.coef_[[0, 2]], [2, 3], atol=0.3)
    np.testing.assert_allclose(other.coef_, fit.coef_)
    assert isinstance(other.summary().to_frame(), pl.DataFrame)


def test_tables_carry_the_frames_labels(shops):
    fit = MEERegressor().fit(*shops)
    outliers, coefficients = fit.outlier_table(), fit.summary().to_frame()
    assert outliers.row.tolist() == ["shop 17"]
    assert outliers.residual[0] == pytest.approx(200, abs=4)
    assert 0 < outliers.leverage[0] < 0.1
    np.testing.assert_allclose(coefficients[["low", "high"]][1:], fit.conf_int())
    assert "move the mean of sales by +0.6" in " ".join(fit.summary().findings)


def test_names_stay_text_in_a_summary(shops):
    X, y = shops
    summary = MEERegressor().fit(X.rename(columns={"area": "<b>\x1b[2J"}), y).summary()
    assert "<b>" not in summary._repr_html_()
    assert "\x1b" not in str(summary)


def test_rows_with_a_missing_number_are_counted_and_still_predicted(shops):
    X, y = shops
    X.iloc[100:130, 0] = np.nan
    with pytest.warns(UserWarning, match="30 of 300 rows"):
        fit = MEERegressor().fit(X, y)
    np.testing.assert_allclose(fit.coef_, MEERegressor().fit(X[X.area.notna()], y[X.area.notna()]).coef_)
    assert "30 of 300 rows" in str(fit.summary())
    assert np.isfinite(fit.predict(X)).all()
    assert np.isfinite(fit.predict_interval(X)).all()
    with pytest.raises(ValueError, match="'area' contains NaN at row 100"):
        MEERegressor(missing="raise").fit(X, y)


def test_an_interval_is_wider_where_a_number_is_missing(rng):
    X = rng.normal(size=(4000, 2))
    y = X @ [5, 1] + rng.normal(size=4000)
    fit = MEERegressor().fit(X, y)
    X[:, 0] = np.nan
    low, high = fit.predict_interval(X, 0.9).T
    assert np.mean((low < y) & (y < high)) == pytest.approx(0.9, abs=0.03)


def test_an_unseen_level_is_named_and_predicted_as_the_typical_one(rng):
    codes = rng.choice([2, 3, 7], 300)
    y = codes + rng.normal(size=300)
    fit = MEERegressor().fit(pd.DataFrame({"code": pd.Categorical(codes)}), y)
    assert len(fit.coef_) == 2
    with pytest.warns(UserWarning, match="'5'"):
        predicted = fit.predict(pd.DataFrame({"code": pd.Categorical([5])}))
    assert predicted[0] == pytest.approx(y.mean(), abs=0.05)


def test_columns_are_matched_by_name(shops):
    X, y = shops
    fit = MEERegressor().fit(X, y)
    np.testing.assert_array_equal(fit.predict(X.iloc[:, ::-1]), fit.predict(X))
    with pytest.raises(ValueError, match=r"'area'.*'size'"):
        fit.predict(X.rename(columns={"area": "size"}))


@pytest.mark.parametrize("common_rows", [225, 20_000])
def test_rare_levels_are_estimated_as_well_as_by_least_squares(rng, common_rows):
    level = np.append(np.zeros(common_rows, int), np.arange(1, 26).repeat(3))
    X = pd.DataFrame({"x": rng.normal(size=len(level)), "level": [f"{code:02}" for code in level]})
    fit = MEERegressor().fit(X, 2 * X.x + level + rng.normal(size=len(level)))
    truth = np.append(2, np.arange(1, 26))
    assert fit.coef_[0] == pytest.approx(2, abs=0.2)
    assert np.mean((fit.coef_ - truth) ** 2) < 1.15 * np.mean((fit.least_squares_coef_ - truth) ** 2)
