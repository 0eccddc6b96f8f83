"""The adaptive filter beside padasip's, on a 16-tap system that changes midway."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from padasip.filters import FilterGMCC, FilterNLMS, FilterRLS
from sklearn.linear_model import SGDRegressor

from entrofit import OnlineMEERegressor

from .harness import Comparison

TAPS, HALF, STEADY, STRIDE, RUNS = 16, 6000, 3000, 10, 5
NOISE_SD, TRACKED_DB = 0.2, -20.0
FORGETTING = 0.996
NOISES: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "Gaussian": lambda rng, n: rng.normal(size=n),
    "two-mode": lambda rng, n: (rng.choice([-1, 1], n) + 0.3 * rng.normal(size=n)) / np.sqrt(1.09),
    "skewed": lambda rng, n: rng.exponential(size=n) - 1,
    "uniform": lambda rng, n: rng.uniform(-1, 1, n) * np.sqrt(3),
    "impulsive": lambda rng, n: rng.normal(size=n) * np.where(rng.random(n) < 0.05, 30, 1),
}


class Signal(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    before: np.ndarray
    after: np.ndarray


class Tracking(NamedTuple):
    """Rows after the change until the weight error is down to TRACKED_DB, and its final level in dB."""

    rows: float
    steady: float


def signal(noise: str, seed: int, half: int = HALF) -> Signal:
    rng = np.random.default_rng(seed)
    X = sliding_window_view(rng.normal(size=2 * half + TAPS - 1), TAPS)
    before, after = (taps / np.linalg.norm(taps) for taps in rng.normal(size=(2, TAPS)))
    y = np.r_[X[:half] @ before, X[half:] @ after] + NOISE_SD * NOISES[noise](rng, 2 * half)
    return Signal(X, y, before, after)


def comparisons(size: str) -> Iterator[Comparison]:
    X, y, _, _ = signal("skewed", 0, 5_000 if size == "small" else 100_000)
    yield Comparison(
        f"filter {len(y):,} samples, {TAPS} taps",
        lambda: OnlineMEERegressor().filter(X, y),
        "padasip RLS",
        lambda: FilterRLS(TAPS, mu=0.999).run(y, X),
    )
    if size == "small":

        def row_by_row(model: OnlineMEERegressor | SGDRegressor) -> None:
            for row in range(1000):
                model.partial_fit(X[row : row + 1], y[row : row + 1])

        yield Comparison(
            "partial_fit, 1,000 single rows",
            lambda: row_by_row(OnlineMEERegressor()),
            "SGDRegressor",
            lambda: row_by_row(SGDRegressor()),
        )


def tracking(history: Callable[[Signal], np.ndarray], signals: list[Signal]) -> Tracking:
    """`history` gives the weights at every STRIDE-th row after the change."""
    with np.errstate(all="ignore"):
        error = np.mean([((history(run) - run.after) ** 2).sum(axis=1) for run in signals], axis=0)
        tracked = np.flatnonzero(10 * np.log10(error) <= TRACKED_DB)
        steady = 10 * np.log10(error[-STEADY // STRIDE :].mean())
    return Tracking(STRIDE * tracked[0] if len(tracked) else np.inf, steady)


def our_history(run: Signal, restart: bool) -> np.ndarray:
    model = OnlineMEERegressor(FORGETTING, restart=restart).fit(run.X[:HALF], run.y[:HALF])
    blocks = [slice(at, at + STRIDE) for at in range(HALF, 2 * HALF, STRIDE)]
    return np.array([model.coef_] + [model.partial_fit(run.X[at], run.y[at]).coef_ for at in blocks[:-1]])


def peer_history(run: Signal, make: Callable[..., FilterRLS]) -> np.ndarray:
    """A peer starts from the true weights, so that none is judged on its start."""
    peer = make(w=run.before.copy())
    lead = 2000 if isinstance(peer, FilterRLS) else 0
    return peer.run(run.y[HALF - lead :], run.X[HALF - lead :])[2][lead::STRIDE]


def peer_families() -> Iterator[tuple[str, list[Callable[..., FilterRLS]]]]:
    """Each family's filters in order of growing step."""
    steps = 0.002 * 1.5 ** np.arange(15)
    yield "NLMS", [partial(FilterNLMS, TAPS, mu=min(TAPS * step, 1.0)) for step in steps[:10]]
    yield "RLS", [partial(FilterRLS, TAPS, mu=1 - step) for step in steps[:11]]
    for power, width in product((1, 1.5, 2, 3, 4, 6), (0.5, 1, 2, 4)):
        shape = {"alpha": power, "lambd": width**-power}
        yield "GMCC", [partial(FilterGMCC, TAPS, mu=step * width**power / power, **shape) for step in steps]


def frontier(family: list[Callable[..., FilterRLS]], signals: list[Signal], fastest: float) -> list[Tracking]:
    """The family's results, up to the step at which it is fast enough or too noisy to track at all."""
    found: list[Tracking] = []
    for make in family:
        result = tracking(partial(peer_history, make=make), signals)
        if result.rows < np.inf:
            found.append(result)
        if result.rows <= fastest or (found and not result.steady < TRACKED_DB):
            break
    return found


def steady_at(found: list[Tracking], rows: float) -> float:
    """The error at this tracking speed. A family that is never so fast is scored at its fastest."""
    if not found:
        return np.inf
    quickest = min(range(len(found)), key=lambda at: found[at].rows)
    times, errors = np.array(sorted(found[: quickest + 1])).T
    return float(np.interp(np.log(rows), np.log(times), errors))


def accuracy() -> Iterator[str]:
    yield "| Noise | `restart` | Rows to track | entrofit | NLMS | RLS | GMCC | Lead |"
    yield "|---|---|--:|--:|--:|--:|--:|--:|"
    for noise in NOISES:
        signals = [signal(noise, seed) for seed in range(100, 100 + RUNS)]
        ours = {
            restart: tracking(partial(our_history, restart=restart), signals) for restart in (True, False)
        }
        fastest = min(result.rows for result in ours.values())
        frontiers = [(name, frontier(family, signals, fastest)) for name, family in peer_families()]
        for restart, result in ours.items():
            peers = [
                min(_no_slower(frontiers, peer, result.rows), default=np.inf)
                for peer in ("NLMS", "RLS", "GMCC")
            ]
            cells = " | ".join(f"{error:.1f}" if error < np.inf else "never" for error in peers)
            lead = min(peers) - result.steady
            yield f"| {noise} | {restart} | {result.rows} | {result.steady:.1f} | {cells} | {lead:.1f} |"


def _no_slower(frontiers: list[tuple[str, list[Tracking]]], peer: str, rows: float) -> list[float]:
    """The errors of the peer's families that can track this fast, or else that of its fastest family."""
    families = [found for name, found in frontiers if name == peer and found]
    allowed = max(rows, min((min(found).rows for found in families), default=rows))
    return [steady_at(found, rows) for found in families if min(found).rows <= allowed]
