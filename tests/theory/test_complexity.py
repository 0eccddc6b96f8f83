import math
from collections import Counter
from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from entrofit.theory import (
    CosineFamily,
    CosineSeries,
    HistogramFamily,
    HoledHistograms,
    ListedFamily,
    Penalty,
    ShuffledSteps,
    SpikedSteps,
    StepFamily,
    barron_lambda,
    cosine_basis,
    density_estimate,
    kraft_sum,
    kullback_leibler,
    l1_distance,
    light_tail_sum,
    log_complexity,
    log_strong_tail_sum,
    moments,
    permuted,
    practical_estimate,
    regression_estimate,
    resolvability,
    squared_error,
    truncated_error,
)
from entrofit.theory.complexity import families
from entrofit.theory.complexity.histograms import Histogram
from entrofit.theory.complexity.steps import Steps
from entrofit.theory.complexity.twins import Holed, Spiked

STEP_FAMILIES = [
    StepFamily(2, 1, 0),
    StepFamily(1, 2, 1, strong_tail=True),
    ShuffledSteps(StepFamily(2, 1, 0), depth=2, seed=3),
    SpikedSteps(StepFamily(1, 2, 0)),
    SpikedSteps(StepFamily(1, 2, 0), swapped=True),
]
DENSITY_FAMILIES = [
    HistogramFamily(2, 2),
    HistogramFamily(1, 6, strong_tail=True),
    HoledHistograms(HistogramFamily(2, 2, strong_tail=True)),
    HoledHistograms(HistogramFamily(2, 2), swapped=True),
]
PENALTIES = [Penalty(1.0), Penalty(0.1), Penalty(0.05, 1.0), Penalty(0.2, 10.0)]
X = np.linspace(0, 1, 5)


def sine(x):
    return np.sin(2 * np.pi * x)


def sine_rows(n, rng, size=1.0):
    x = rng.random(n)
    return x, size * sine(x) + rng.normal(0, 0.5, n)


@pytest.mark.parametrize("half", [1, 2, 7])
def test_cosine_kraft_sum(half):
    family = CosineFamily(2 * half)
    assert Counter(bits for _, bits in family) == {2 * k: 3 ** (k - 1) for k in range(1, half + 1)}
    assert kraft_sum(family) == pytest.approx(1 - (3 / 4) ** half)


def test_cosine_tails():
    assert kraft_sum(CosineFamily()) == pytest.approx(1)
    assert light_tail_sum(CosineFamily(), 0.9) == pytest.approx(1 / (4**0.9 - 3))
    assert light_tail_sum(CosineFamily(), 0.75) == math.inf
    short, long = (log_strong_tail_sum(CosineFamily(bits), 0.5) for bits in (10**4, 10**5))
    assert long > 9 * short
    for epsilon, expected in [(1, -2.479), (0.5, 3.532), (0.1, 520.1), (0.01, 7450)]:
        short, long = (
            log_strong_tail_sum(CosineFamily(bits, strong_tail=True), epsilon) for bits in (50_000, 10**5)
        )
        assert short == pytest.approx(long) == pytest.approx(expected, rel=1e-3)


def test_step_sums():
    assert kraft_sum(StepFamily(3, 2, 1)) == pytest.approx((1 - 2**-4) * (1 - 2**-3) * (1 - 2**-2))
    assert kraft_sum(StepFamily(16, 20, 20)) == pytest.approx(1, abs=1e-5)
    assert light_tail_sum(StepFamily(12), 0.9) == math.inf
    shallow, deep = (log_strong_tail_sum(StepFamily(j, strong_tail=True), 0.1) for j in (13, 16))
    assert shallow == pytest.approx(deep)
    assert kraft_sum(HistogramFamily(12, 12)) < 1


@pytest.mark.parametrize("family", [*STEP_FAMILIES, *DENSITY_FAMILIES, CosineFamily(12, strong_tail=True)])
def test_sums_match_the_listed_members(family):
    lengths = np.array([bits for _, bits in family])
    for same in (family, permuted(family, 0)):
        assert kraft_sum(same) == pytest.approx(np.sum(2**-lengths))
        assert log_strong_tail_sum(same, 0.2) == pytest.approx(np.log(np.exp(-0.2 * lengths).sum()))


def test_permuting_moves_the_lengths():
    plain, moved = ListedFamily(StepFamily(1, 1, 0)), permuted(StepFamily(1, 1, 0), 0)
    assert [list(f.values) for f, _ in plain] == [list(f.values) for f, _ in moved]
    assert [bits for _, bits in plain] != [bits for _, bits in moved]
    assert resolvability(ShuffledSteps(depth=6), sine, 100) > 1.2 * resolvability(
        ShuffledSteps(depth=0), sine, 100
    )


def test_shuffling_keeps_the_set_of_functions():
    def functions(family):
        return {tuple(function(np.arange(4) / 4)) for function, _ in family}

    assert functions(STEP_FAMILIES[2]) == functions(STEP_FAMILIES[2].base)


def excesses_over_brute_force(listed, searched, rng):
    """For each penalty and many samples, the search's total over the least of all the listed members."""
    # One row lies under the widest spikes.
    x = np.append(rng.random(39), 1e-4)
    members = list(listed)
    values = np.array([function(x) for function, _ in members])
    second, fourth = np.array([moments(function) for function, _ in members]).T
    bits = np.array([bits for _, bits in members])
    with np.errstate(over="ignore"):
        c1 = (fourth + np.e) * np.exp(2 * second)
    for penalty in PENALTIES:
        charges = (
            penalty.per_bit * bits * np.maximum(1, np.minimum(c1 * np.log(c1), 1e200) / penalty.allowance)
        )
        for _ in range(8):
            y = CosineSeries(rng.normal(0, 0.6, 4))(x) + rng.normal(0, 0.4, len(x))
            least = (((values - y) ** 2).sum(axis=1) + charges).min()
            yield regression_estimate(searched, x, y, penalty).total / least - 1


@pytest.mark.parametrize("family", STEP_FAMILIES)
def test_step_searches_match_brute_force(family, rng):
    assert list(excesses_over_brute_force(family, family, rng)) == pytest.approx([0] * 32, abs=1e-9)


def test_cosine_search_against_brute_force(rng):
    small = CosineFamily(14)
    assert max(excesses_over_brute_force(small, CosineFamily(max_terms=16), rng)) < 1e-9
    # With a cap on the length that binds, the local search may miss, but it never leaves the family.
    capped = np.array(list(excesses_over_brute_force(small, small, rng)))
    assert capped.min() > -1e-9
    assert np.mean(capped < 1e-9) >= 0.9


@pytest.mark.parametrize("family", DENSITY_FAMILIES)
def test_density_searches_match_brute_force(family, rng):
    members = ListedFamily(family)
    for n in (1, 7, 40, 300, 3000):
        for a, b in rng.uniform(0.3, 4, (3, 2)):
            x = rng.beta(a, b, n)
            assert density_estimate(family, x).total == pytest.approx(density_estimate(members, x).total)
    for density, _ in members.members[::25]:
        assert l1_distance(density, stats.uniform(2, 1)) == pytest.approx(1)


@pytest.mark.parametrize("family", [*STEP_FAMILIES, CosineFamily(12)])
def test_resolvability_matches_its_definition(family):
    least = min(squared_error(function, np.sqrt) + 2 * bits / 500 for function, bits in family)
    assert resolvability(family, np.sqrt, 500, 2) == pytest.approx(least)


def test_a_family_of_the_users_own(rng):
    X = rng.normal(size=(200, 2))
    lines = ((lambda X, k=k: k * X[:, 0] - X[:, 1], k) for k in count(1))
    best = regression_estimate(ListedFamily(lines, max_bits=50), X, 3 * X[:, 0] - X[:, 1] + 0.1, 2)
    assert (best.bits, best.loss, best.penalty) == pytest.approx((3, 2, 6))

    laws = [(stats.uniform(), 0), *((stats.norm(mean), mean + 1) for mean in range(5))]
    x = rng.normal(2, 1, 50)
    best = density_estimate(laws, x)
    assert best.total == pytest.approx(3 - np.log2(stats.norm(2).pdf(x)).sum())


def test_constants():
    assert barron_lambda(2) == pytest.approx(20 / (3 * math.log2(math.e)))
    assert np.exp(log_complexity([0, 1, 4], [0, 3, 24])) == pytest.approx([math.e, 158.2, 8.99e5], rel=1e-3)
    assert Penalty.proposition_3().of(lambda x: 1, 10) == pytest.approx(10 * np.exp(log_complexity(1, 1)))


def test_integrals_are_exact_for_cosines_and_see_hidden_spikes():
    assert moments(CosineSeries(np.eye(90)[-1])) == pytest.approx((1, 1.5))
    assert cosine_basis(X, 4)[:, 3] == pytest.approx(math.sqrt(2) * np.cos(3 * np.pi * X))
    spiked = Spiked(Steps(np.zeros(1)), 1000.0)
    assert moments(spiked) == pytest.approx((1e3, 1e21))
    assert truncated_error(spiked, np.zeros_like) == pytest.approx(1e-15, abs=1e-20)
    assert kullback_leibler(stats.uniform(), Holed(Histogram(np.ones(4)), 1000.0)) == pytest.approx(1000)


def test_a_twin_wins_unless_its_behaviour_is_charged_or_its_length_swapped(rng):
    x, y = sine_rows(10_000, rng)
    assert squared_error(regression_estimate(SpikedSteps(), x, y).function, sine) > 50
    for cured in (
        regression_estimate(SpikedSteps(swapped=True), x, y),
        regression_estimate(SpikedSteps(), x, y, Penalty.proposition_3()),
        practical_estimate(SpikedSteps(), x, y),
    ):
        assert squared_error(cured.function, sine) < 0.06


def test_a_target_very_near_a_member_lets_the_rows_find_the_spike(rng):
    x, y = sine_rows(100_000, rng, size=1e-6)
    assert not isinstance(regression_estimate(SpikedSteps(), x, y).function, Spiked)


@given(st.floats(-1e4, 1e4), st.floats(1e-3, 1e6))
def test_the_practical_form_follows_the_units_of_y(shift, scale):
    x, y = sine_rows(200, np.random.default_rng(0))
    plain, moved = (practical_estimate(StepFamily(5, 4, 1), x, z).function(X) for z in (y, shift + scale * y))
    assert (moved - shift) / scale == pytest.approx(plain, abs=1e-6)


@pytest.mark.parametrize("family", [CosineFamily(), StepFamily()])
@pytest.mark.parametrize("x", [[0.5], [0.5] * 30, [0.0, 1.0]])
def test_degenerate_samples(family, x):
    y = np.full(len(x), 0.1)
    assert practical_estimate(family, x, y).function(x) == pytest.approx(y)
    assert regression_estimate(family, x, y, 1e-6).loss < 1e-3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: regression_estimate(StepFamily(), X + 1, X), r"in \[0, 1\]"),
        (lambda: regression_estimate(CosineFamily(), -X, X), r"in \[0, 1\]"),
        (lambda: regression_estimate(StepFamily(), X, X[1:]), "5 rows, but y has 4"),
        (lambda: regression_estimate(StepFamily(), X[:, None], X), "shape"),
        (lambda: regression_estimate(StepFamily(), X, X * np.nan), "y must be finite"),
        (lambda: regression_estimate(StepFamily(), X, X * 1e200), "y must be finite and smaller"),
        (lambda: regression_estimate(StepFamily(), X, X, -1), "per_bit"),
        (lambda: regression_estimate([], X, X), "no member"),
        (lambda: regression_estimate([(np.sin, -1)], X, X), "member 0"),
        (lambda: density_estimate(HistogramFamily(), []), "shape"),
        (lambda: density_estimate([(stats.uniform(), 1)], [2.0]), "zero at one of the rows"),
        (lambda: StepFamily(max_depth=40), "max_depth"),
        (lambda: light_tail_sum(StepFamily(), 0), "alpha"),
        (lambda: permuted(StepFamily()), "at most 1,000,000"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_family_of_the_wrong_kind_or_with_no_end_is_refused(monkeypatch):
    with pytest.raises(TypeError, match="needs a DensityFamily"):
        density_estimate(StepFamily(), X)
    monkeypatch.setattr(families, "MOST_LISTED", 100)
    with pytest.raises(ValueError, match="max_bits"):
        kraft_sum((np.sin, k) for k in count())


@pytest.mark.parametrize("family", [CosineFamily(), StepFamily(6, 4)])
def test_y_far_from_standard(family, rng):
    x, y = sine_rows(500, rng)
    assert squared_error(regression_estimate(family, x, y + 1000).function, lambda x: sine(x) + 1000) < 0.1
    literal = regression_estimate(family, x, y + 1000, Penalty.proposition_3())
    constants = ((lambda x, level=level: level, 100) for level in (0, 1, 2, 3))
    assert literal.total < regression_estimate(constants, x, y + 1000, Penalty.proposition_3()).total
