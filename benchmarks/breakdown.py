"""Where the default linear fit holds, and where it breaks down."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from entrofit import MEERegressor

REPLICATES = 40


def bad_rows(generator, rows, columns, share, in_x, in_y):
    """A tight group moved by `in_x` along the first column, and by `in_y` off the true plane."""
    X = generator.normal(size=(rows, columns))
    noise, good = generator.normal(size=rows), np.arange(rows) >= share * rows
    if in_x:
        X[~good, 0] = in_x + X[~good, 0] / 2
    return X, X.sum(axis=1) + noise + in_y * ~good, good


def uneven(generator, rows, columns, noise):
    """Zero-mean noise that depends on the first column."""
    X = generator.uniform(-1, 1, (rows, columns))
    return X, X.sum(axis=1) + noise(X[:, 0], generator.exponential(size=rows) - 1), np.ones(rows, bool)


def spread(ratio):
    return partial(uneven, noise=lambda x, skewed: ratio ** (x / 2) * skewed)


def bad(share, in_x, in_y):
    return partial(bad_rows, share=share, in_x=in_x, in_y=in_y)


TRAPS = {
    "10% bad rows, 3 out in x, 5 off": bad(0.1, 3, -5),
    "10% bad rows, 5 out in x, 8 off": bad(0.1, 5, -8),
    "25% bad rows, 5 out in x, 8 off": bad(0.25, 5, -8),
    "25% bad rows, 20 out in x, 40 off": bad(0.25, 20, -40),
    "35% bad rows, 8 out in x, 20 off": bad(0.35, 8, -20),
    "44% bad rows, 8 out in x, 40 off": bad(0.44, 8, -40),
    "40% bad targets, 50 off": bad(0.4, 0, 50),
    "Skewed, spread ×1.15 across x": spread(1.15),
    "Skewed, spread ×1.5 across x": spread(1.5),
    "Skewed, spread ×10 across x": spread(10.0),
    "Skew flips with x, spread even": partial(uneven, noise=lambda x, skewed: np.sign(x) * skewed),
}
SHAPES = [(50, 2), (300, 5), (3000, 5), (3000, 50)]


def outcome(trap, rows, columns) -> str:
    """The first slope's squared error over that of least squares on the good rows, and its coverage."""
    ours, plain, covered = [], [], []
    for seed in range(REPLICATES):
        X, y, good = trap(np.random.default_rng(seed), rows, columns)
        fit = MEERegressor().fit(X, y)
        low, high = fit.conf_int()[0]
        ours.append((fit.coef_[0] - 1) ** 2)
        plain.append((MEERegressor(np.inf).fit(X[good], y[good]).coef_[0] - 1) ** 2)
        covered.append(low < 1 < high)
    ratio = np.mean(ours) / np.mean(plain)
    return f"{ratio:,.{0 if ratio >= 10 else 1}f} ({np.mean(covered):.0%})"


def accuracy() -> Iterator[str]:
    yield "| Trap | " + " | ".join(f"{rows:,} × {columns}" for rows, columns in SHAPES) + " |"
    yield "|---|" + "--:|" * len(SHAPES)
    for name, trap in TRAPS.items():
        yield f"| {name} | " + " | ".join(outcome(trap, *shape) for shape in SHAPES) + " |"
