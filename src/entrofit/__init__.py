"""Regression and density estimation in the fewest bits, with no assumed noise law."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from entrofit.density import histogram
    from entrofit.entropy import information_potential, renyi_entropy
    from entrofit.estimators.density import MinimumComplexityDensity
    from entrofit.estimators.linear import MEERegressor
    from entrofit.estimators.online import OnlineMEERegressor
    from entrofit.estimators.smooth import MinimumComplexityRegressor
    from entrofit.saving import load, save

__version__ = "0.1.0"
__all__ = [
    "MEERegressor",
    "MinimumComplexityDensity",
    "MinimumComplexityRegressor",
    "OnlineMEERegressor",
    "histogram",
    "information_potential",
    "load",
    "renyi_entropy",
    "save",
]

# Importing scikit-learn takes about a second, so names load on first use.
_HOMES = {
    "MEERegressor": "estimators.linear",
    "MinimumComplexityDensity": "estimators.density",
    "MinimumComplexityRegressor": "estimators.smooth",
    "OnlineMEERegressor": "estimators.online",
    "histogram": "density",
    "information_potential": "entropy",
    "load": "saving",
    "renyi_entropy": "entropy",
    "save": "saving",
}
_SUBMODULES = ("dask", "plot", "theory", "torch")


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"entrofit.{name}")
    if name in _HOMES:
        return getattr(import_module(f"entrofit.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'entrofit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
