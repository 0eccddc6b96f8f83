"""Load the numerical code while the table is being read: both take long, and reading releases the GIL."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Loaded = TypeVar("Loaded")


def preload(load: Callable[[], Loaded]) -> Future[Loaded]:
    def load_with_numba() -> Loaded:
        loaded = load()
        from entrofit.entropy import renyi_entropy

        # numba sets itself up on the first call of any compiled function.
        renyi_entropy([0.0], 1.0)
        return loaded

    pool = ThreadPoolExecutor(1)
    future = pool.submit(load_with_numba)
    pool.shutdown(wait=False)
    return future
