"""Simulated tables that several benchmarks share. Every true slope is 1."""

from collections.abc import Callable

import numpy as np

Law = Callable[[np.random.Generator, int], np.ndarray]

LAWS: dict[str, Law] = {
    "Gaussian": lambda g, n: g.normal(size=n),
    "Logistic": lambda g, n: g.logistic(size=n),
    "Laplace": lambda g, n: g.laplace(size=n),
    "Student t, 2 df": lambda g, n: g.standard_t(2, n),
    "5% slips of +30": lambda g, n: g.normal(size=n) + 30 * (g.random(n) < 0.05),
    "Gamma, shape 2": lambda g, n: g.gamma(2, size=n),
    "Pareto, index 3": lambda g, n: g.pareto(3, n),
    "Arcsine (bounded)": lambda g, n: g.beta(0.5, 0.5, n),
    "Two unequal modes": lambda g, n: g.normal(size=n) + 5 * (g.random(n) < 0.35),
}


def linear_table(rows: int, columns: int, law: str = "Student t, 2 df", seed: int = 0):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(rows, columns))
    return X, X.sum(axis=1) + LAWS[law](generator, rows)
