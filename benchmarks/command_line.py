"""Whole processes from file to result, and plots, saving and loading, beside the usual scripts."""

import io
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import polars as pl
import statsmodels.api as sm
from matplotlib.figure import Figure
from sklearn.metrics import PredictionErrorDisplay

import entrofit

from .harness import Comparison

ROWS = {"small": 1_000, "large": 1_000_000}
FEATURES = 20

FIT_SCRIPT = """
import sys, pandas
from sklearn.linear_model import HuberRegressor
table = pandas.read_csv(sys.argv[1])
fit = HuberRegressor().fit(table.drop(columns="y"), table["y"])
print(fit.intercept_, fit.coef_)
if sys.argv[2:]:
    import joblib
    joblib.dump(fit, sys.argv[2])
"""
PREDICT_SCRIPT = """
import sys, joblib, pandas
fit, table = joblib.load(sys.argv[1]), pandas.read_csv(sys.argv[2])
table.assign(prediction=fit.predict(table[fit.feature_names_in_])).to_csv(sys.argv[3], index=False)
"""
DENSITY_SCRIPT = """
import sys, khisto, pandas
print(khisto.histogram(pandas.read_csv(sys.argv[1], usecols=["y"])["y"].to_numpy()))
"""


def comparisons(size: str) -> Iterator[Comparison]:
    rows, rng = ROWS[size], np.random.default_rng(0)
    X = rng.normal(size=(rows, FEATURES))
    y = X @ rng.normal(size=FEATURES) + rng.standard_t(3, rows)
    shape = f"{rows:,} x {FEATURES}"
    if size == "small":
        yield Comparison("entrofit --help", _command("--help"))
    with TemporaryDirectory() as name:
        folder = Path(name)
        pl.DataFrame(X).with_columns(y=y).write_csv(folder / "table.csv", float_precision=6)
        yield from _processes(folder, shape)
        yield from _calls(folder, shape, X, y)


def _processes(folder: Path, shape: str) -> Iterator[Comparison]:
    table, ours, theirs, out = (folder / name for name in ("table.csv", "fit.json", "fit.joblib", "out"))
    fit, peer = ("fit", table, "--target", "y"), "pandas and HuberRegressor"
    yield Comparison(f"entrofit fit, CSV of {shape}", _command(*fit), peer, _script(FIT_SCRIPT, table))
    yield Comparison(f"entrofit fit --report, CSV of {shape}", _command(*fit, "--report", out))
    _command(*fit, "--save", ours)()
    _script(FIT_SCRIPT, table, theirs)()
    yield Comparison(
        f"entrofit predict, CSV of {shape}",
        _command("predict", ours, table, "-o", out),
        f"{peer}, no intervals",
        _script(PREDICT_SCRIPT, theirs, table, out),
    )
    yield Comparison(
        f"entrofit density, CSV of {shape}",
        _command("density", table, "--column", "y"),
        "pandas and khisto",
        _script(DENSITY_SCRIPT, table),
    )


def _calls(folder: Path, shape: str, X: np.ndarray, y: np.ndarray) -> Iterator[Comparison]:
    fit, robust = entrofit.MEERegressor().fit(X, y), sm.RLM(y, sm.add_constant(X)).fit(maxiter=3)
    ours, theirs, fitted = folder / "model.json", folder / "model.joblib", fit.predict(X)
    peer = "statsmodels RLM with joblib"
    yield Comparison(
        f"save, fit on {shape}", lambda: entrofit.save(fit, ours), peer, lambda: joblib.dump(robust, theirs)
    )
    yield Comparison(f"load, fit on {shape}", lambda: entrofit.load(ours), peer, lambda: joblib.load(theirs))
    yield Comparison(
        f"plot.residuals to PNG, {len(y):,} rows",
        _drawn(lambda ax: entrofit.plot.residuals(fit, ax=ax)),
        "scikit-learn PredictionErrorDisplay, 3,000 points",
        _drawn(lambda ax: PredictionErrorDisplay.from_predictions(y, fitted, subsample=3000, ax=ax)),
    )


def _drawn(draw: Callable[..., object]) -> Callable[[], None]:
    def call() -> None:
        figure = Figure()
        draw(figure.add_subplot())
        figure.savefig(io.BytesIO(), format="png")

    return call


def _command(*arguments: object) -> Callable[[], object]:
    return _python("-m", "entrofit.cli", *arguments)


def _script(source: str, *arguments: object) -> Callable[[], object]:
    return _python("-c", source, *arguments)


def _python(*arguments: object) -> Callable[[], object]:
    return lambda: subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
