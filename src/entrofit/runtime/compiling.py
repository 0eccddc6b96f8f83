"""The one way this package calls numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would make isnan always false.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}


def compiled(function: Function) -> Function:
    """Compile on first call, and cache on disk where a folder is writable.

    A compiled function calls only compiled functions of its own file: numba's cache does not
    notice a change in another one.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(Function, numba.njit(**_OPTIONS)(function))


def kernel_input(values: ArrayLike) -> Floats:
    """Writable, contiguous float64, copied only if need be: any other array type compiles anew."""
    array = np.asarray(values, np.float64, order="C")
    return array if array.flags.behaved else array.copy()
