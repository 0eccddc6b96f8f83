"""Time entrofit beside a peer and print the result as a Markdown table."""

import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

SECONDS_PER_CALL = 1.0
MOST_REPEATS = 25


@dataclass(frozen=True)
class Comparison:
    """One job, done by entrofit and by the best Python peer, if there is one."""

    job: str
    ours: Callable[[], object]
    peer_name: str = ""
    peer: Callable[[], object] | None = None
    measure_memory: bool = False


def best_seconds(call: Callable[[], object]) -> float:
    """The quickest of two or more runs, so that compiling and cold caches are left out."""
    times: list[float] = []
    while len(times) < 2 or (sum(times[1:]) < SECONDS_PER_CALL and len(times) < MOST_REPEATS):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def peak_megabytes(call: Callable[[], object]) -> float:
    """The most memory that Python, NumPy and numba held at once beyond what they held before."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def _measured(call: Callable[[], object], with_memory: bool) -> tuple[float, str]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        seconds = best_seconds(call)
        memory = f", {peak_megabytes(call):.0f} MB" if with_memory else ""
    return seconds, duration(seconds) + memory


def table(comparisons: Iterable[Comparison]) -> Iterator[str]:
    yield "| Job | entrofit | Peer | Peer's time | Speed-up |"
    yield "|---|--:|---|--:|--:|"
    for row in comparisons:
        seconds, ours = _measured(row.ours, row.measure_memory)
        if row.peer is None:
            yield f"| {row.job} | {ours} | | | |"
            continue
        peer_seconds, peer = _measured(row.peer, row.measure_memory)
        yield f"| {row.job} | {ours} | {row.peer_name} | {peer} | {peer_seconds / seconds:.3g} |"
