"""MinimumComplexityRegressor beside scikit-learn's boosted trees and penalised splines."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

from entrofit import MinimumComplexityRegressor

from .harness import Comparison
from .samples import LAWS

SHAPES = {
    "Three curves": lambda x: 2 * np.sin(7 * x[0]) + np.log(x[1] + 0.05) + 6 * (x[2] - 0.4) ** 2,
    "Chirp": lambda x: 4 * np.sin(50 * x[0] ** 2),
    "Jumps and a kink": lambda x: 3.0 * (np.abs(x[0] - 0.5) < 0.2) + 8 * np.abs(x[1] - 0.3),
    "Hill in two features": lambda x: 6 * np.exp(-15 * ((x[0] - 0.5) ** 2 + (x[1] - 0.4) ** 2)),
    "Product of three": lambda x: 30 * (x[0] - 0.3) * (x[1] - 0.3) * (x[2] - 0.3),
}
SCORED_LAWS = ("Gaussian", "Student t, 2 df", "Gamma, shape 2")
MEANS = {"Gamma, shape 2": 2.0}
METHODS = {
    "entrofit": MinimumComplexityRegressor,
    'entrofit, `loss="squared"`': lambda: MinimumComplexityRegressor(loss="squared"),
    "Boosted trees": lambda: HistGradientBoostingRegressor(early_stopping=True, random_state=0),
    "Splines, `RidgeCV`": lambda: make_pipeline(SplineTransformer(20), RidgeCV(np.logspace(-3, 3, 13))),
}
SIZES = {"small": [(2000, 10), (100_000, 10)], "large": [(100_000, 20), (1_000_000, 20), (20_000, 200)]}
ROWS, COLUMNS, DRAWS = 2000, 6, 5


def sample(shape: str, law: str, rows: int, columns: int, seed: int = 0):
    generator = np.random.default_rng(seed)
    X = generator.random((rows, columns))
    return X, SHAPES[shape](X.T) + LAWS[law](generator, rows) - MEANS.get(law, 0.0)


def comparisons(size: str) -> Iterator[Comparison]:
    for rows, columns in SIZES[size]:
        X, y = sample("Three curves", "Student t, 2 df", rows, columns)
        yield Comparison(
            f"Additive fit, {rows:,} x {columns}",
            lambda X=X, y=y: MinimumComplexityRegressor().fit(X, y),
            "HistGradientBoostingRegressor, absolute error",
            lambda X=X, y=y: HistGradientBoostingRegressor(loss="absolute_error", random_state=0).fit(X, y),
            measure_memory=rows >= 1_000_000,
        )
    yield from uses(*sample("Three curves", "Student t, 2 df", 2_000 if size == "small" else 1_000_000, 10))


def uses(X, y) -> Iterator[Comparison]:
    few, rows, name = slice(50_000), f"{len(X):,} rows", "HistGradientBoostingRegressor"
    frame = pd.DataFrame(X).add_prefix("x").assign(group=[f"g{row % 200}" for row in range(len(X))])
    frame["group"] = frame["group"].astype("category")
    weights, trees = np.linspace(0.5, 2, len(X)), partial(HistGradientBoostingRegressor, random_state=0)
    yield Comparison(
        f"Additive fit, {len(y[few]):,} x 10, pandas, 200 levels, weights, rounded y",
        partial(MinimumComplexityRegressor().fit, frame[few], y[few].round(), weights[few]),
        f"{name}, absolute error",
        partial(trees(loss="absolute_error").fit, frame[few], y[few].round(), weights[few]),
    )
    ours = MinimumComplexityRegressor().fit(X[few], y[few])
    low, middle, high = (trees(loss="quantile", quantile=q).fit(X[few], y[few]) for q in (0.05, 0.5, 0.95))
    for count, part in ((rows, X), ("1 row", X[:1]))[: 2 if len(X) < 50_000 else 1]:
        yield Comparison(
            f"predict, {count}", partial(ours.predict, part), name, partial(middle.predict, part)
        )
    yield Comparison(
        f"predict_interval, {rows}",
        partial(ours.predict_interval, X),
        f"{name}, two quantiles",
        lambda: (low.predict(X), high.predict(X)),
    )


def accuracy() -> Iterator[str]:
    """Mean squared error against the true function, as a geometric mean over the draws."""
    yield f"| Function | Noise | {' | '.join(METHODS)} |"
    yield "|---|---|" + "--:|" * len(METHODS)
    test = np.random.default_rng(DRAWS).random((4000, COLUMNS))
    for shape, truth in SHAPES.items():
        for law in SCORED_LAWS:
            draws = [sample(shape, law, ROWS, COLUMNS, seed) for seed in range(DRAWS)]
            errors = [
                [np.mean((method().fit(X, y).predict(test) - truth(test.T)) ** 2) for X, y in draws]
                for method in METHODS.values()
            ]
            cells = " | ".join(f"{error:.2g}" for error in np.exp(np.log(errors).mean(axis=1)))
            yield f"| {shape} | {law} | {cells} |"
