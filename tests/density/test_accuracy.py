"""Squared Hellinger error against known truths. A fit of k parameters to n rows expects k / (8 n)."""

import numpy as np
import pytest
from scipy import stats

from entrofit import MinimumComplexityDensity

MIXTURES = {
    "two peaks": [(0.6, stats.norm(0, 1)), (0.4, stats.norm(4, 0.5))],
    "lines on a background": [
        (0.4, stats.norm(0, 2)),
        *((0.2, stats.norm(at, 0.1)) for at in (-2, 0.5, 1.5)),
    ],
    "needle": [(0.5, stats.norm()), (0.5, stats.norm(0.3, 1e-7))],
    "gap": [(0.5, stats.uniform()), (0.5, stats.expon(2, 0.5))],
    "truncated": [(1, stats.truncnorm(-0.5, 2))],
    "many decades": [(1, stats.loguniform(1e-3, 1e3))],
    "two poles": [(1, stats.arcsine())],
    "stairs": [(0.5, stats.uniform(0, 4)), (0.5, stats.uniform(1, 1))],
}


def effective_parameters(fit, mixture, rows):
    levels = (1 - np.cos(np.linspace(0, np.pi, 2001))) / 2
    affinity = 0
    for weight, law in mixture:
        x = law.ppf((levels[1:] + levels[:-1]) / 2)
        truth = sum(share * other.pdf(x) for share, other in mixture)
        affinity += weight * np.sqrt(fit.pdf(x) / truth) @ np.diff(levels)
    return 8 * rows * (1 - affinity)


@pytest.mark.parametrize(
    ("family", "law"),
    [
        ("normal", stats.norm(3, 2)),
        ("uniform", stats.uniform(-1, 5)),
        ("exponential", stats.expon(7)),
        ("Cauchy", stats.cauchy()),
        ("Student", stats.t(3)),
        ("lognormal", stats.lognorm(2, -5)),
        ("Weibull", stats.weibull_min(1.5)),
        ("mirrored Gumbel", stats.gumbel_l()),
        ("asymmetric Laplace", stats.laplace_asymmetric(2)),
        ("ex-Gaussian", stats.exponnorm(4)),
        ("Pareto", stats.pareto(1.5)),
    ],
)
def test_a_named_law_is_recognised_and_fitted_at_the_parametric_rate(family, law, rng):
    fit = MinimumComplexityDensity().fit(law.rvs(5000, random_state=rng))
    # A close relative may win narrowly: a parabola in log x is a lognormal law too.
    bits = {code.family: code.total_bits for code in fit.model_.ranking}
    assert bits[family] < bits[fit.family_] + 5
    assert effective_parameters(fit, [(1, law)], 5000) < 15


@pytest.mark.parametrize("name", MIXTURES)
def test_other_shapes_cost_no_more_than_a_few_dozen_parameters(name, rng):
    mixture = MIXTURES[name]
    counts = rng.multinomial(3000, [weight for weight, _ in mixture])
    x = np.concatenate([law.rvs(k, random_state=rng) for k, (_, law) in zip(counts, mixture, strict=True)])
    assert effective_parameters(MinimumComplexityDensity().fit(x), mixture, 3000) < 40


def test_a_large_sample_keeps_the_parametric_rate(rng):
    x = rng.normal(size=300_000) + 3 * (rng.random(300_000) < 0.3)
    fit = MinimumComplexityDensity().fit(x)
    assert fit.family_ == "mixture"
    assert effective_parameters(fit, [(0.7, stats.norm()), (0.3, stats.norm(3))], len(x)) < 20
