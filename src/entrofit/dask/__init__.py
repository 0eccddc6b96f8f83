"""The linear fit on Dask arrays and frames: the same fit, from sums over the partitions."""

from entrofit.dask.fitting import fit

__all__ = ["fit"]
