"""The checks that every regressor makes on X, y and the weights."""

import warnings
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from entrofit import design
from entrofit.runtime import Floats, kernel_input


@dataclass(frozen=True)
class TrainingData:
    """Checked input of a fit.

    `values` is as `design.learn` gives it: it may be the caller's own array, float32 or in Fortran
    order, and it has not been searched for NaN or infinity. `y` and `weights` are finite, contiguous
    float64 and may also be the caller's own. `row_labels` is a pandas index, or None.
    """

    schema: design.Schema
    values: NDArray[Any]
    y: Floats
    weights: Floats | None
    target: str
    backend: str
    row_labels: Any


def training_data(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> TrainingData:
    """Check and encode the input of `fit`, and set `n_features_in_` and `feature_names_in_`."""
    if y is None:
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    source = design.source_of(X)
    _refuse_empty(source)
    rows, labels = source.shape[0], source.row_labels
    target, name = target_values(y, rows, labels)
    weights = weight_values(sample_weight, rows, labels)
    schema, values = design.learn(source, weights)
    record_features(estimator, schema)
    return TrainingData(schema, values, target, weights, name, source.backend, labels)


def record_features(estimator: Any, schema: design.Schema) -> None:
    """Set scikit-learn's `n_features_in_` and `feature_names_in_`."""
    estimator.n_features_in_ = len(schema.columns)
    if schema.named:
        estimator.feature_names_in_ = np.array(schema.names, dtype=object)
    else:
        vars(estimator).pop("feature_names_in_", None)


def fitted_model(estimator: Any) -> Any:
    """The estimator's `model_`, or scikit-learn's NotFittedError."""
    try:
        return estimator.model_
    except AttributeError:
        from sklearn.exceptions import NotFittedError

        name = type(estimator).__name__
        raise NotFittedError(f"This {name} instance is not fitted yet. Call 'fit' first.") from None


def prediction_data(estimator: Any, schema: design.Schema, X: Any) -> NDArray[Any]:
    """Encode the input of `predict` by the schema of the fit. Infinity is not searched for."""
    source = design.source_of(X)
    _refuse_empty(source)
    name = type(estimator).__name__
    values = design.encode(schema, source, name)
    if schema.named and source.names is None:
        warnings.warn(
            f"X does not have valid feature names, but {name} was fitted with feature names. "
            "Its columns are taken in order.",
            stacklevel=3,
        )
    return values


def target_values(y: Any, rows: int, labels: Any = None) -> tuple[Floats, str]:
    """y as finite numbers, one per row, and its name."""
    column, name = _column_of(y)
    if len(column.shape) == 2 and column.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning

        warnings.warn(
            "A column-vector y was passed when a 1d array was expected. Pass y with shape (n_samples,), "
            "for example with ravel().",
            DataConversionWarning,
            stacklevel=4,
        )
        column, name = _column_of(column[:, 0])
    return _finite_numbers(column, "y" if name is None else f"y ({name!r})", rows, labels), name or "y"


def weight_values(sample_weight: Any, rows: int, labels: Any = None) -> Floats | None:
    """The weights as non-negative numbers, one per row and not all zero; None if none were given."""
    if sample_weight is None:
        return None
    column, _ = _column_of(sample_weight)
    weights = _finite_numbers(
        column if column.shape else np.full(rows, column), "sample_weight", rows, labels
    )
    if weights.min() < 0:
        raise ValueError(f"sample_weight is negative at {_row(int(np.argmax(weights < 0)), labels)}.")
    if not weights.any():
        raise ValueError("Every sample weight is zero; at least one must be positive.")
    return weights


def _refuse_empty(source: design.Source) -> None:
    for size, what in zip(source.shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise ValueError(f"X has 0 {what}(s) (shape={source.shape}) while a minimum of 1 is required.")


def _column_of(data: Any) -> tuple[Any, str | None]:
    if type(data) is np.ndarray:
        return data, None
    if isinstance(data, np.ma.MaskedArray):
        return np.ma.filled(data.astype(np.float64), np.nan), None
    wrapped = nw.from_native(data, pass_through=True, eager_only=True, allow_series=True)
    if isinstance(wrapped, nw.Series):
        return wrapped, wrapped.name if isinstance(wrapped.name, str) and wrapped.name else None
    return wrapped if isinstance(wrapped, nw.DataFrame) else np.asarray(data), None


def _finite_numbers(column: Any, name: str, rows: int, labels: Any) -> Floats:
    if len(column.shape) != 1:
        raise ValueError(f"{name} should be a 1d array, one number per row, but its shape is {column.shape}.")
    if len(column) != rows:
        raise ValueError(
            f"Inconsistent numbers of samples: X has {rows:,} rows and {name} has {len(column):,}."
        )
    values = kernel_input(design.as_numbers(column, name))
    finite = np.isfinite(values)
    if not finite.all():
        first, others = int(np.argmin(finite)), rows - int(finite.sum()) - 1
        found = "NaN" if np.isnan(values[first]) else "infinity"
        more = f", and {others:,} more values that are not finite" if others else ""
        raise ValueError(f"{name} contains {found} at {_row(first, labels)}{more}.")
    return values


def _row(position: int, labels: Any) -> str:
    label = str(position if labels is None else labels[position])
    return f"row {position}" if label == str(position) else f"row {position} (label {label!r})"
