"""The saved file: its header, its checksum and the estimator inside."""

import hashlib
import json
import os
import sys
from dataclasses import is_dataclass
from functools import cache
from typing import Any

import numpy as np

import entrofit
from entrofit.saving.atomic import write_atomically
from entrofit.saving.codec import class_name, decode, encode

FORMAT_VERSION = 1
MAX_BYTES = 512 * 2**20

_FORMAT = "entrofit model"
_ESTIMATORS = ("MEERegressor", "MinimumComplexityDensity", "MinimumComplexityRegressor", "OnlineMEERegressor")
_MODEL_PACKAGES = (
    "additive",
    "coding",
    "density",
    "design",
    "entropy",
    "estimators",
    "linear",
    "noise",
    "online",
)
_MODEL_PREFIXES = tuple(f"entrofit.{package}" for package in _MODEL_PACKAGES)


def save(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator as JSON, atomically.

    The file holds the parameters and what predictions, intervals and the summary need. It holds no
    training rows, so per-row results such as `outliers_` are not saved.

    Parameters
    ----------
    estimator : one of entrofit's estimators, fitted
    path : str or path
    """
    from entrofit.estimators.inputs import fitted_model

    name = type(estimator).__name__
    if name not in _ESTIMATORS or type(estimator) is not getattr(entrofit, name):
        raise ValueError(
            f"Cannot save a {name}: save(estimator, path) takes one of {', '.join(_ESTIMATORS)}."
        )
    classes = _model_classes()
    names = getattr(estimator, "feature_names_in_", None)
    content = {
        "estimator": name,
        "parameters": {key: _parameter(key, value) for key, value in estimator.get_params().items()},
        "model": encode(fitted_model(estimator), classes),
        "feature_count": int(estimator.n_features_in_),
        "feature_names": None if names is None else names.tolist(),
    }
    header = {"format": _FORMAT, "version": FORMAT_VERSION, "written_by": f"entrofit {entrofit.__version__}"}
    data = json.dumps({**header, "sha256": _checksum(content), "content": content}).encode() + b"\n"
    _refuse_oversize(len(data), "The saved model")
    write_atomically(path, data)


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that `save` wrote. Nothing that the file names is imported or run.

    Raises
    ------
    ValueError
        If the file is not a saved model, is damaged, is too large, or has a newer format.
    """
    label = repr(os.fspath(path))
    _refuse_oversize(os.path.getsize(path), label)
    with open(path, "rb") as file:
        data = file.read(MAX_BYTES)
    if _FORMAT.encode() not in data:
        raise ValueError(f"{label} is not a model saved by entrofit.")
    try:
        document = json.loads(data)
        if document["version"] <= FORMAT_VERSION:
            return _estimator_in(document)
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{label} is damaged: {cause}. Save the model again.") from error
    raise ValueError(
        f"{label} has format version {document['version']}, and entrofit {entrofit.__version__} reads up to "
        f"version {FORMAT_VERSION}. Upgrade entrofit to load it."
    )


def _estimator_in(document: dict[str, Any]) -> Any:
    content = document["content"]
    if document["sha256"] != _checksum(content):
        raise ValueError("its content was changed after it was saved")
    if content["estimator"] not in _ESTIMATORS:
        raise ValueError(f"{content['estimator']!r} is not one of entrofit's estimators")
    parameters = {key: decode(value, {}) for key, value in content["parameters"].items()}
    estimator = getattr(entrofit, content["estimator"])(**parameters)
    estimator.model_ = decode(content["model"], _model_classes())
    if not is_dataclass(estimator.model_):
        raise ValueError("it holds no model")
    estimator.n_features_in_ = int(content["feature_count"])
    if content["feature_names"] is not None:
        estimator.feature_names_in_ = np.array(content["feature_names"], dtype=object)
    return estimator


def _parameter(name: str, value: Any) -> Any:
    try:
        return encode(value, {})
    except ValueError as error:
        raise ValueError(f"Cannot save the parameter {name}: {error}.") from None


def _model_classes() -> dict[str, type]:
    """The frozen dataclasses of the numerical packages, which importing an estimator has defined."""
    return _classes_in(tuple(name for name in list(sys.modules) if name.startswith(_MODEL_PREFIXES)))


@cache
def _classes_in(modules: tuple[str, ...]) -> dict[str, type]:
    return {
        class_name(cls): cls
        for name in modules
        for cls in list(vars(sys.modules[name]).values())
        if isinstance(cls, type) and cls.__module__ == name and is_dataclass(cls)
        if cls.__dataclass_params__.frozen  # type: ignore[attr-defined]
    }


def _checksum(content: Any) -> str:
    """Of the values, not the bytes, so that indenting the file or changing its line ends does no harm."""
    return hashlib.sha256(json.dumps(content, sort_keys=True, allow_nan=False).encode()).hexdigest()


def _refuse_oversize(size: int, what: str) -> None:
    if size > MAX_BYTES:
        raise ValueError(
            f"{what} has {size / 2**20:,.0f} MB, and the limit for a model is {MAX_BYTES >> 20} MB."
        )
