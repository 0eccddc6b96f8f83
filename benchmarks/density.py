"""The density estimator and the histogram, beside khisto, SciPy's kernel estimate and Gaussian mixtures."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import khisto
import numpy as np
from scipy import stats
from sklearn.mixture import GaussianMixture

import entrofit
from entrofit.runtime import Floats

from .harness import Comparison

Shape = list[tuple[float, Any]]
Density = Callable[[Floats], Floats]

# Only the first two are among the estimator's named laws, and only the next two are normal mixtures.
SHAPES: dict[str, Shape] = {
    "normal": [(1, stats.norm())],
    "Pareto": [(1, stats.pareto(1.5))],
    "two normal peaks": [(0.7, stats.norm()), (0.3, stats.norm(2.5, 0.5))],
    "lines on a background": [
        (0.4, stats.norm(0, 2)),
        *((0.2, stats.norm(at, 0.1)) for at in (-2, 0.5, 1.5)),
    ],
    "truncated normal": [(1, stats.truncnorm(-0.5, 2))],
    "trapezoid": [(1, stats.trapezoid(0.2, 0.7))],
    "log-uniform": [(1, stats.loguniform(0.01, 100))],
    "two lognormal peaks": [(0.6, stats.lognorm(0.5)), (0.4, stats.lognorm(0.35, scale=12))],
    "decay with a bump": [(0.9, stats.expon()), (0.1, stats.norm(3, 0.15))],
    "block, gap and decay": [(0.5, stats.uniform()), (0.5, stats.expon(2, 0.5))],
    "sawtooth": [(0.25, stats.triang(1, start)) for start in range(4)],
}
REPLICATES = {500: 10, 10_000: 2}


def draw(shape: Shape, rows: int, seed: int = 0) -> Floats:
    rng = np.random.default_rng(seed)
    counts = rng.multinomial(rows, [weight for weight, _ in shape])
    parts = [law.rvs(count, random_state=rng) for count, (_, law) in zip(counts, shape, strict=True)]
    return rng.permutation(np.concatenate(parts))


def ours(x: Floats) -> Density:
    return entrofit.MinimumComplexityDensity().fit(x).pdf


def mixture_by_bic(x: Floats) -> Density:
    fits = (GaussianMixture(parts, random_state=0).fit(x[:, None]) for parts in range(1, 10))
    best = min(fits, key=lambda fit: fit.bic(x[:, None]))
    return lambda points: np.exp(best.score_samples(points[:, None]))


def stepped(heights: Floats, edges: Floats) -> Density:
    return lambda points: np.pad(heights, 1)[np.searchsorted(edges, points)]


METHODS: dict[str, Callable[[Floats], Density]] = {
    "entrofit": ours,
    "GaussianMixture by BIC": mixture_by_bic,
    "gaussian_kde": stats.gaussian_kde,
    "entrofit.histogram": lambda x: stepped(*entrofit.histogram(x)),
    "khisto": lambda x: stepped(*khisto.histogram(x, density=True)),
}


def comparisons(size: str) -> Iterator[Comparison]:
    rows = 500 if size == "small" else 1_000_000
    x = draw(SHAPES["lines on a background"], rows)
    their_histogram = partial(khisto.histogram, x, density=True)
    yield Comparison(f"histogram, {rows:,} rows", partial(entrofit.histogram, x), "khisto", their_histogram)
    job, fit = f"density, {rows:,} rows", partial(ours, x)
    yield Comparison(job, fit, "khisto", their_histogram)
    if size == "small":
        yield Comparison(job, fit, "GaussianMixture by BIC", partial(mixture_by_bic, x))
    column = x[:, None]
    fitted, mixture = entrofit.MinimumComplexityDensity().fit(x), GaussianMixture(4, random_state=0)
    mixture.fit(column[:10_000])
    for name, argument in (("score_samples", column), ("sample", rows)):
        call, theirs = (partial(getattr(model, name), argument) for model in (fitted, mixture))
        yield Comparison(f"{name}, {rows:,} rows", call, "GaussianMixture", theirs)


def hellinger_error(density: Density, shape: Shape) -> float:
    """1 less the integral of sqrt(p q), taken over each part's quantiles, closer together in its tails."""
    levels = (1 - np.cos(np.linspace(0, np.pi, 8000 // len(shape)))) / 2
    affinity = 0.0
    for weight, law in shape:
        points = law.ppf((levels[1:] + levels[:-1]) / 2)
        truth = sum(share * other.pdf(points) for share, other in shape)
        affinity += weight * np.sqrt(density(points) / truth) @ np.diff(levels)
    return 1 - affinity


def accuracy() -> Iterator[str]:
    yield f"| Squared Hellinger error x 1000 | Rows | {' | '.join(METHODS)} |"
    yield "|---|--:|" + "--:|" * len(METHODS)
    for rows, replicates in REPLICATES.items():
        for name, shape in SHAPES.items():
            samples = [draw(shape, rows, seed) for seed in range(replicates)]
            errors = (np.mean([hellinger_error(fit(x), shape) for x in samples]) for fit in METHODS.values())
            yield f"| {name} | {rows:,} | {' | '.join(f'{1000 * error:.3g}' for error in errors)} |"
