"""Write one saved model per estimator, and what each must give: `python tests/saving/write_fixtures.py`.

Files that a release wrote must load for good, so run this only for an unreleased format version.
"""

import json
from pathlib import Path

import numpy as np
import polars as pl

import entrofit
from entrofit.saving import FORMAT_VERSION

FOLDER = Path(__file__).parent / "fixtures" / f"version{FORMAT_VERSION}"


def table(rows, seed):
    rng = np.random.default_rng(seed)
    X = pl.DataFrame(
        {"size": rng.uniform(0, 6, rows), "age": rng.normal(size=rows), "cut": rng.choice(list("abc"), rows)}
    )
    noise = rng.standard_t(3, rows) * (0.1 + X["size"] / 20)
    return X, (X["size"].sin() + X["age"] * (1 + 2 * (X["cut"] == "a").cast(int)) + noise).alias("price")


def fitted_estimators(rows=300):
    X, y = table(rows, seed=0)
    return [
        entrofit.MEERegressor().fit(X, y),
        entrofit.MinimumComplexityRegressor().fit(X, y),
        entrofit.OnlineMEERegressor().fit(X.drop("cut"), y),
        entrofit.MinimumComplexityDensity(bounds=(0, None)).fit(y.clip(0)),
    ]


def answers(estimator, frame):
    """Everything that the estimator says about the rows of `frame`."""
    X = frame.select(list(estimator.feature_names_in_))
    methods = ("predict", "predict_interval", "score_samples", "cdf")
    return {name: getattr(estimator, name)(X).tolist() for name in methods if hasattr(estimator, name)}


def new_rows():
    X, y = table(5, seed=1)
    return X.with_columns(y.abs())


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    expected = {"rows": new_rows().to_dict(as_series=False)}
    for estimator in fitted_estimators():
        name = type(estimator).__name__
        entrofit.save(estimator, FOLDER / f"{name}.json")
        expected[name] = answers(estimator, new_rows())
    (FOLDER / "expected.json").write_text(json.dumps(expected) + "\n")
