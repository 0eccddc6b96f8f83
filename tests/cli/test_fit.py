import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import entrofit

FIT = "fit houses.csv --target price"


def strict_json(result):
    return json.loads(result.stdout, parse_constant=pytest.fail)


def test_the_text_has_the_findings_and_the_files_own_row_numbers(run, houses):
    result = run(FIT)
    assert "town[York]" in result.stdout
    assert "least squares" in result.stdout
    outliers = result.stdout.partition("Gross outliers")[2].splitlines()[2:]
    assert sorted(line.split()[0] for line in outliers) == ["5", "9"]
    for understood in ("commas", "header in row 1", "town (2 levels)", "Left out ref"):
        assert understood in result.stderr
    assert "\x1b" not in result.output


def test_the_json_and_the_saved_model_are_the_librarys_fit(run, houses):
    found = strict_json(run(f"{FIT} --json --level 0.8 --save model.json"))
    fit = entrofit.MEERegressor().fit(houses["area", "town"], houses["price"])
    assert (found["rows"], found["outlier_rows"]) == (200, [5, 9])
    assert list(found["coefficients"]) == ["(intercept)", "area", "town[York]"]
    area = [found["coefficients"]["area"][key] for key in ("estimate", "stderr", "low", "high")]
    assert area == pytest.approx([fit.coef_[0], fit.stderr_[0], *fit.conf_int(0.8)[0]])
    np.testing.assert_allclose(entrofit.load("model.json").predict(houses), fit.predict(houses))


def test_every_format_gives_the_same_fit(run, houses):
    houses.write_parquet("houses.parquet")
    houses.write_excel("houses.xlsx", position="B3")
    text = "Sales\n\n" + houses.rename({"price": " PRICE"}).write_csv(separator=";", decimal_comma=True)
    Path("messy.csv").write_text(text, "cp1252", newline="\r\n")
    expected = strict_json(run(f"{FIT} --json"))["coefficients"]
    for name in ("houses.parquet", "houses.xlsx", "messy.csv", "-"):
        result = run(f"fit {name} --target price --json", input=text.encode("utf-16"))
        assert strict_json(result)["coefficients"] == expected


def test_options_reach_the_estimator(run, houses):
    houses.with_columns(count=1 + pl.int_range(200) % 3).write_csv("houses.csv")
    found = strict_json(run(f"{FIT} --features area --weights count --bandwidth inf --json"))
    slope = np.polyfit(houses["area"], houses["price"], 1, w=np.sqrt(1 + np.arange(200) % 3))[0]
    assert found["coefficients"]["area"]["estimate"] == pytest.approx(slope)
    assert found["bandwidth"] is None
    assert strict_json(run(f"{FIT} --order 1 --bandwidth 20 --json"))["order"] == 1


def test_rows_and_columns_with_gaps_are_named(run, houses):
    houses.with_columns(
        houses["area"].scatter([0, 1], None),
        houses["price"].scatter(2, None),
        rare=pl.Series([1, 2] + [None] * 198),
    ).write_csv("houses.csv")
    result = run(f"{FIT} --json")
    found = strict_json(result)
    assert (found["rows"], found["rows_left_out"], found["outlier_rows"]) == (197, 3, [5, 9])
    for note in (
        "row 4: 'price' is missing",
        "rows 2, 3: 'area' is missing",
        "rare: it is missing in most rows",
    ):
        assert note in result.stderr
    assert strict_json(run(f"{FIT} --json --model smooth"))["rows"] == 199


def test_the_smooth_model_lists_its_terms_and_the_slopes_of_straight_ones(run, rng):
    x, z = rng.uniform(-2, 2, (2, 400))
    y = 2 * np.sin(2 * x) + 0.5 * z + rng.normal(size=400) + 100 * (np.arange(400) == 3)
    pl.DataFrame({"x": x, "z": z, "y": y}).write_csv("curve.csv")
    found = strict_json(run("fit curve.csv --target y --model smooth --max-pairs 0 --json"))
    assert (list(found["terms"]), list(found["coefficients"]), found["outlier_rows"]) == (
        ["x", "z"],
        ["z"],
        [5],
    )
    assert found["coefficients"]["z"]["estimate"] == pytest.approx(0.5, abs=0.13)
    assert found["coefficients"]["z"]["stderr"] == pytest.approx(1 / z.std() / np.sqrt(400), rel=0.2)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("houses.csv --target prize", 1, "Did you mean 'price'?"),
        ("houses.csv --target town", 1, "'Köln' in row"),
        ("houses.csv --target price --exclude area,town", 1, "No column is left"),
        ("houses.csv --target price --bandwidth 0", 2, "give a positive number"),
        ("houses.csv --target price --level 95", 2, "--level"),
        ("houses.csv --target price --model smooth --ridge 1", 2, "--ridge does not apply"),
        ("houses.csv --target price --save houses.csv", 1, "it is also an input"),
        ("houses.csv --target price --save a --report ./a", 1, "it is also another output"),
        ("houses.csv --target price --report absent/a.html", 1, "folder does not exist"),
        ("absent.csv --target price", 2, "does not exist"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(run, houses, arguments, status, message):
    before = Path("houses.csv").read_bytes()
    result = run(f"fit {arguments}", status=status)
    assert message in result.stderr
    assert (result.stdout, os.listdir(), Path("houses.csv").read_bytes()) == ("", ["houses.csv"], before)


def test_a_negative_weight_is_named_by_its_row(run):
    result = run("fit - --target y --weights w", input="x,y,w\n1,2,1\n2,3,-1\n3,5,1\n", status=1)
    assert "negative in row 3" in result.stderr


def test_names_cannot_steer_the_terminal(run, houses):
    houses.rename({"area": "area\x1b[2J"}).write_csv("houses.csv")
    for result in (run(FIT, color=True), run("fit houses.csv --target none", status=1, color=True)):
        assert "\x1b" not in result.output
        assert "area\\x1b[2J" in result.output


def test_letters_that_the_output_lacks_are_spelt_out(run, houses):
    houses.rename({"area": "面積"}).write_csv("houses.csv")
    assert "\\u9762" in run(FIT, charset="cp1252").stdout


def test_help_imports_nothing_slow():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "entrofit.cli", "--help"], capture_output=True, text=True
    )
    assert all(command in run.stdout for command in ("fit", "predict", "density", "study")), run.stderr
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert not imported & {"numpy", "polars", "narwhals", "rich"}


def test_progress_shows_only_on_a_terminal(capsys, monkeypatch):
    from entrofit.cli.terminal import working

    with working("Fitting"):
        pass
    assert capsys.readouterr() == ("", "")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with working("Fitting"):
        pass
    shown = capsys.readouterr()
    assert (shown.out, "Fitting" in shown.err) == ("", True)


def test_serial_dates_and_padded_text_give_the_clean_files_fit(run, rng):
    days = np.arange(19_000, 19_060)
    clean = pl.DataFrame({"Sale date": days, "g": ["a", "b"] * 30, "y": days + rng.normal(size=60)})
    serial = clean.with_columns(pl.col("Sale date") + 25_569, pl.col("g").replace("b", "b\0\0"))
    fits = [
        strict_json(run("fit - --target y --json", input=table.write_csv()))["coefficients"]
        for table in (clean.cast({"Sale date": pl.Date}), serial)
    ]
    assert fits[0] == fits[1]


def test_a_printed_linear_fit_does_not_wait_for_scikit_learn(houses):
    command = [sys.executable, "-X", "importtime", "-m", "entrofit.cli", *FIT.split()]
    assert "sklearn" not in subprocess.run(command, capture_output=True, text=True, check=True).stderr
