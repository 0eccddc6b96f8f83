"""MEERegressor beside scikit-learn and statsmodels, through each kind of input."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import statsmodels.api as sm
from sklearn.compose import make_column_transformer
from sklearn.linear_model import HuberRegressor, LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from entrofit import MEERegressor

from .harness import Comparison
from .samples import LAWS, linear_table

SHAPES = {"small": (3_000, 8), "large": (1_000_000, 20)}
REPLICATES = 100


def fitting(job, X, y, weights=None, peer=HuberRegressor, name="HuberRegressor", memory=False):
    options = {} if weights is None else {"sample_weight": weights}
    ours, theirs = (partial(model().fit, X, y, **options) for model in (MEERegressor, peer))
    return Comparison(job, ours, name, theirs, memory)


def huber_with_categories():
    encoder = make_column_transformer((OneHotEncoder(drop="first"), ["group"]), remainder="passthrough")
    return make_pipeline(encoder, HuberRegressor())


def fits(X, y, frame, large) -> Iterator[Comparison]:
    rows, columns = X.shape
    generator, job = np.random.default_rng(1), f"fit, {rows:,} × {columns}"
    yield fitting(job, X, y, memory=large)
    yield fitting(job, X, y, peer=LinearRegression, name="LinearRegression", memory=large)
    tukey = sm.RLM(y, sm.add_constant(X), sm.robust.norms.TukeyBiweight())
    yield Comparison(job, partial(MEERegressor().fit, X, y), "statsmodels RLM", tukey.fit)
    yield fitting(f"{job}, float32", X.astype(np.float32), y)
    yield fitting(f"{job}, Fortran order", np.asfortranarray(X), y, memory=large)
    yield fitting(f"{job}, pandas", frame, y)
    yield fitting(f"{job}, polars", pl.from_pandas(frame), y)
    yield fitting(f"{job}, weights", X, y, generator.uniform(0.2, 2, rows))
    yield fitting(f"{job}, rounded y", X, np.round(y / 3))
    yield fitting(f"{job}, skewed noise", *linear_table(rows, columns, "Gamma, shape 2"))
    yield fitting(
        f"{job}, uneven noise", X, X.sum(axis=1) + np.exp(X[:, 0] / 3) * generator.laplace(size=rows)
    )
    few = min(rows, 100_000)
    level = generator.integers(few // 1000 + 27, size=few)
    grouped = frame[:few].assign(group=[f"g{code}" for code in level])
    job = f"fit, {few:,} × {columns} and {level.max() + 1} levels"
    yield fitting(job, grouped, y[:few] + level % 7, peer=huber_with_categories)


def uses(X, y, frame) -> Iterator[Comparison]:
    rows = f"{len(X):,} rows"
    for name, table in (("array", X), ("pandas", frame)):
        ours, peer = MEERegressor().fit(table, y), LinearRegression().fit(table, y)
        for count, part in ((rows, table), ("1 row", table[:1])):
            yield Comparison(
                f"predict, {count}, {name}",
                partial(ours.predict, part),
                "LinearRegression",
                partial(peer.predict, part),
            )
    ours, design = MEERegressor().fit(X, y), sm.add_constant(X)
    plain = sm.OLS(y, design).fit()
    yield Comparison(
        f"predict_interval, {rows}",
        partial(ours.predict_interval, X),
        "statsmodels OLS",
        lambda: plain.get_prediction(design).conf_int(obs=True),
    )
    yield Comparison(
        f"summary, {rows}", lambda: str(ours.summary()), "statsmodels OLS", lambda: str(plain.summary())
    )


def comparisons(size: str) -> Iterator[Comparison]:
    X, y = linear_table(*SHAPES[size])
    frame = pd.DataFrame(X).add_prefix("x")
    if size == "small":
        yield fitting("fit, 100 × 3", *linear_table(100, 3))
    yield from fits(X, y, frame, size == "large")
    yield from uses(X, y, frame)
    if size == "large":
        X, y = linear_table(10 * len(X), X.shape[1])
        for order in "CF":
            X = np.asarray(X, order=order)
            job = f"fit, {len(X):,} × {X.shape[1]}, {order} order"
            yield Comparison(job, partial(MEERegressor().fit, X, y), measure_memory=True)


def accuracy() -> Iterator[str]:
    yield "| Noise | entrofit | Least squares | HuberRegressor | RLM (Tukey) | Our 95% intervals cover |"
    yield "|---|--:|--:|--:|--:|--:|"
    for law in LAWS:
        slopes, covered = [], []
        for seed in range(REPLICATES):
            X, y = linear_table(1000, 4, law, seed)
            ours = MEERegressor().fit(X, y)
            tukey = sm.RLM(y, sm.add_constant(X), sm.robust.norms.TukeyBiweight()).fit().params[1:]
            slopes.append([ours.coef_, ours.least_squares_coef_, HuberRegressor().fit(X, y).coef_, tukey])
            low, high = ours.conf_int().T
            covered.append((low < 1) & (high > 1))
        errors = 1000 * np.mean((np.array(slopes) - 1) ** 2, axis=(0, 2))
        yield f"| {law} | " + " | ".join(f"{error:.3g}" for error in errors) + f" | {np.mean(covered):.1%} |"
