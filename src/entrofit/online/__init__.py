"""Minimum error entropy on a stream: the adaptive filter, and the choice of kernel from recent errors."""

from entrofit.online.adaptive import AdaptiveFilter, FilterOptions
from entrofit.online.kernels import KernelRequest, gross_fences

__all__ = ["AdaptiveFilter", "FilterOptions", "KernelRequest", "gross_fences"]
