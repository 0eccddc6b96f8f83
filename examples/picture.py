"""Draw the README's picture: `python examples/picture.py docs/images/overview.png`."""

import sys

import numpy as np
from matplotlib.figure import Figure
from sklearn.linear_model import HuberRegressor, LinearRegression

from entrofit import MEERegressor

MODELS = {
    "least squares": (LinearRegression, "#999999"),
    "Huber": (HuberRegressor, "#d9822b"),
    "entrofit": (MEERegressor, "#1f6fb2"),
}


def sample(seed):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(400, 1))
    return X, X[:, 0] + generator.exponential(size=400)


def main(path):
    figure = Figure(figsize=(9, 2.9), layout="constrained")
    left, right = figure.subplots(1, 2)
    X, y = sample(0)
    left.scatter(X, y, s=7, color="#555555", linewidths=0)
    left.set(title="One table with skewed noise", xlabel="x", ylabel="y")
    for row, (model, color) in enumerate(MODELS.values()):
        slopes = [model().fit(*sample(seed)).coef_[0] for seed in range(200)]
        heights = row + np.random.default_rng(0).uniform(-0.25, 0.25, len(slopes))
        right.scatter(slopes, heights, s=7, color=color, linewidths=0)
    right.axvline(1, color="black", linewidth=0.8)
    right.set_yticks(range(len(MODELS)), list(MODELS))
    right.set(
        title="Slopes from 200 such tables", xlabel="estimated slope (the truth is 1)", ylim=(2.5, -0.5)
    )
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    main(sys.argv[1])
