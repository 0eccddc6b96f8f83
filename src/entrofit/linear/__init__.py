"""Linear regression by minimum error entropy, on any source of row blocks."""

from entrofit.linear.fit import fit_linear
from entrofit.linear.model import LinearFit, SetAside
from entrofit.linear.options import Options
from entrofit.linear.rows import Block, LocalRows, Rows, split_into_blocks
from entrofit.linear.survey import UnusableValueError

__all__ = [
    "Block",
    "LinearFit",
    "LocalRows",
    "Options",
    "Rows",
    "SetAside",
    "UnusableValueError",
    "fit_linear",
    "split_into_blocks",
]
