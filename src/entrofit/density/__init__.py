"""Densities of one variable in the fewest bits. `selection.fit_density` is the whole estimator."""

from entrofit.density.histograms import histogram

__all__ = ["histogram"]
