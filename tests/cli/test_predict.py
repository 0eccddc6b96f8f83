import io
import os
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import entrofit


def printed(result):
    return pl.read_csv(io.StringIO(result.stdout))


@pytest.mark.parametrize("model", ["linear", "smooth"])
def test_rows_keep_their_order_and_get_the_models_values(run, houses, model):
    run(f"fit houses.csv --target price --save model.json --model {model}")
    run("predict model.json houses.csv --level 0.8 -o out.csv")
    out, fit = pl.read_csv("out.csv"), entrofit.load("model.json")
    assert out.drop("prediction", "lower", "upper").equals(houses)
    np.testing.assert_allclose(out["prediction"], fit.predict(houses), rtol=1e-14)
    np.testing.assert_allclose(out["lower", "upper"], fit.predict_interval(houses, 0.8), rtol=1e-14)


def test_untidy_new_rows_all_get_a_prediction(run, houses):
    run("fit houses.csv --target price --save model.json")
    result = run("predict model.json -", input="TOWN,zip,Area\nyork,007,100.0\nRome,=1+1,100\nYork,010,\n")
    rows = [line.split(",") for line in result.stdout.splitlines()]
    assert [row[:3] for row in rows[1:]] == [
        ["york", "007", "100.0"],
        ["Rome", "'=1+1", "100"],
        ["York", "010", ""],
    ]
    predictions = [float(row[3]) for row in rows[1:]]
    assert predictions == pytest.approx([350, 315, 3 * houses["area"].mean() + 50], abs=5)
    assert "'Rome'" in result.stderr
    assert "'area' is missing in row 4" in result.stderr


def test_dates_may_be_spelt_otherwise_than_in_the_fit(run, rng):
    days = [date(2024, 1, 1) + timedelta(day) for day in range(60)]
    pl.DataFrame({"sold": days, "y": np.arange(60) + rng.normal(size=60) / 100}).write_csv("days.csv")
    run("fit days.csv --target y --save model.json")
    for spelling in ("31.01.2024", "45322"):
        result = run("predict model.json -", input=f"sold,note\n{spelling},a\n")
        assert printed(result)["prediction"][0] == pytest.approx(30, abs=0.1)


def test_a_model_fitted_on_an_array_takes_the_columns_in_order(run, rng):
    X = rng.normal(size=(300, 2))
    entrofit.save(entrofit.OnlineMEERegressor().fit(X, X @ [2, -1]), "model.json")
    result = run("predict model.json -", input="a,b\n1,1\n3,\n")
    assert printed(result)["prediction"].to_list() == [pytest.approx(1, abs=0.01), None]
    assert "in order" in result.stderr
    assert "2 unnamed" in run("predict model.json -", input="a,b,c\n1,2,3\n", status=1).stderr


def test_a_density_adds_its_value_and_distribution_function(run, houses):
    run("density houses.csv --column area --save model.json")
    out, fit = printed(run("predict model.json houses.csv")), entrofit.load("model.json")
    np.testing.assert_allclose(
        out["density", "cdf"].to_numpy().T, [fit.pdf(out["area"]), fit.cdf(out["area"])]
    )


def test_no_input_is_overwritten_and_bad_input_is_named(run, houses):
    run("fit houses.csv --target price --save model.json")
    os.link("houses.csv", "same.csv")
    before = Path("houses.csv").read_bytes()
    for output in ("houses.csv", "same.csv", "model.json"):
        assert "also an input" in run(f"predict model.json houses.csv -o {output}", status=1).stderr
    assert Path("houses.csv").read_bytes() == before
    assert "Workbooks are not" in run("predict model.json houses.csv -o out.xlsx", status=2).stderr
    assert "not a model" in run("predict houses.csv model.json", status=1).stderr
    assert "no column 'town'" in run("predict model.json -", input="area,b\n1,2\n", status=1).stderr
