"""Fixed blocks on a thread pool, with results in order, so that no sum depends on the thread count."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import TypeVar

import numba
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

BLOCK_ROWS = 1 << 16
_PREFIX = "entrofit"


def _thread_count() -> int:
    # joblib sets this variable in its workers, which keeps nested fits from oversubscribing.
    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool per process: a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(_thread_count(), thread_name_prefix=_PREFIX)


def map_in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`function` of each item. It pays off for code that releases the GIL."""
    nested = threading.current_thread().name.startswith(_PREFIX)
    if len(items) < 2 or nested or _thread_count() < 2:
        return [function(item) for item in items]
    return list(_pool(os.getpid()).map(function, items))


def map_blocks(function: Callable[[slice], Result], rows: int, size: int = BLOCK_ROWS) -> list[Result]:
    """`function` of each consecutive slice of `size` rows."""
    return map_in_threads(function, [slice(at, min(at + size, rows)) for at in range(0, max(rows, 1), size)])


class _BlasLimit:
    """BLAS's thread count belongs to the process, so the last of several concurrent fits restores it."""

    def __init__(self) -> None:
        self.controller = ThreadpoolController()
        self.lock = threading.Lock()
        self.users = 0

    @contextmanager
    def held(self) -> Iterator[None]:
        with self.lock:
            if not self.users:
                self.limiter = self.controller.limit(limits=1, user_api="blas")
            self.users += 1
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                if not self.users:
                    self.limiter.restore_original_limits()


@cache
def _blas_limit(process: int) -> _BlasLimit:
    return _BlasLimit()


def serial_blas() -> AbstractContextManager[None]:
    """Keep BLAS on one thread while blocks run on ours: its idle threads spin, and starve them."""
    return _blas_limit(os.getpid()).held()
