"""How numerical loops are compiled and spread over threads."""

from entrofit.runtime.compiling import Bools, Floats, Ints, compiled, kernel_input
from entrofit.runtime.threads import map_blocks, map_in_threads, serial_blas

__all__ = [
    "Bools",
    "Floats",
    "Ints",
    "compiled",
    "kernel_input",
    "map_blocks",
    "map_in_threads",
    "serial_blas",
]
