"""Additive models with pair terms, chosen by the length of their code."""

from entrofit.additive.fit import AdditiveRows, fit_additive
from entrofit.additive.model import AdditiveFit, DescriptionLength
from entrofit.additive.terms import FittedTerm

__all__ = ["AdditiveFit", "AdditiveRows", "DescriptionLength", "FittedTerm", "fit_additive"]
