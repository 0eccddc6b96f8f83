"""Minimum error entropy on a stream: the adaptive filter, and the choice of kernel from recent errors."""

from entrofit.online.adaptive import AdaptiveFilter, FilterOptions
from entrofit.online.fences import Fences
from entrofit.online.kernels import KernelRequest

__all__ = ["AdaptiveFilter", "Fences", "FilterOptions", "KernelRequest"]
