"""The adaptive filter: linear regression by minimum error entropy, one row at a time."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin

from entrofit import design
from entrofit.estimators.inputs import fitted_model, prediction_data, target_values, training_data
from entrofit.online import AdaptiveFilter, FilterOptions, KernelRequest
from entrofit.runtime import Floats

# Squares of the input must stay within float64.
LARGEST_VALUE = 1e100


@dataclass(frozen=True)
class OnlineModel:
    schema: design.Schema
    filter: AdaptiveFilter


class OnlineMEERegressor(RegressorMixin, BaseEstimator):
    """An adaptive filter that learns the law of its noise, in constant memory.

    Like recursive least squares it tracks the conditional mean of y, at O(features**2) a row. The
    result depends on the order of the rows, but not on how they are split between calls.

    Parameters
    ----------
    forgetting : float from 0.5 to 1, default 0.999
        Each row ages the earlier ones by this factor, so about 1 / (1 - forgetting) are remembered.
    bandwidth : "auto" or float, default "auto"
        The kernel width h, in the units of y. "auto" takes the most precise one for the recent errors.
        `inf` is least squares on every row, with no guard against outliers.
    order : "auto", 1 or 2, default "auto"
        1 is Shannon's entropy and 2 Rényi's. "auto" takes the more precise.
    restart : bool, default True
        Drop the past at once when the system changes abruptly. If False, only `forgetting` ages it.

    Attributes
    ----------
    coef_ : ndarray of shape (features,)
    intercept_ : float
    bandwidth_ : float
        Of the kernel in use; `inf` until enough errors have been seen to choose one.
    order_ : int
    n_samples_seen_ : int
    n_restarts_ : int
    """

    model_: OnlineModel

    def __init__(
        self,
        forgetting: float = 0.999,
        *,
        bandwidth: float | str = "auto",
        order: int | str = "auto",
        restart: bool = True,
    ) -> None:
        self.forgetting = forgetting
        self.bandwidth = bandwidth
        self.order = order
        self.restart = restart

    def fit(self, X: Any, y: Any) -> Self:
        """Start afresh and learn the rows in order."""
        self.__dict__.pop("model_", None)
        self.filter(X, y)
        return self

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Go on learning from a block of rows, or from one row given as a vector and a number."""
        self.filter(X, y)
        return self

    def filter(self, X: Any, y: Any) -> Floats:
        """Go on learning, and return the prediction for each row as made just before it was learnt.

        The first row that a filter ever sees is predicted as 0. A refused block leaves the filter as it was.
        """
        options = FilterOptions(self.forgetting, KernelRequest(self.bandwidth, self.order), self.restart)
        if np.isscalar(y) or getattr(y, "shape", None) == ():
            X, y = np.atleast_2d(X) if np.ndim(X) < 2 else X, np.array([y])
        if hasattr(self, "model_"):
            schema, state = self.model_.schema, self.model_.filter
            values = prediction_data(self, schema, X)
            target, _ = target_values(y, len(values))
        else:
            data = training_data(self, X, y)
            schema, values, target = data.schema, data.values, data.y
            _refuse_columns(schema)
            state = AdaptiveFilter.blank(values.shape[1])
        _refuse_values(values, schema.names)
        _refuse_values(target[:, None], ("y",))
        state, predictions = state.run(values, target, options)
        self.model_ = OnlineModel(schema, state)
        return predictions

    def predict(self, X: Any) -> Floats:
        """Predict with the present weights, and learn nothing."""
        model = fitted_model(self)
        values = prediction_data(self, model.schema, X)
        _refuse_values(values, model.schema.names)
        return model.filter.predict(values)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    @property
    def _state(self) -> AdaptiveFilter:
        return fitted_model(self).filter

    @property
    def coef_(self) -> Floats:
        return self._state.coef

    @property
    def intercept_(self) -> float:
        return self._state.intercept

    @property
    def bandwidth_(self) -> float:
        return self._state.table.kernel.bandwidth

    @property
    def order_(self) -> int:
        return self._state.table.kernel.order

    @property
    def n_samples_seen_(self) -> int:
        return self._state.rows

    @property
    def n_restarts_(self) -> int:
        return self._state.restarts


def _refuse_columns(schema: design.Schema) -> None:
    if len(schema.columns) > design.MAX_TERMS:
        raise ValueError(f"X has {len(schema.columns):,} features, and the limit is {design.MAX_TERMS:,}.")
    for column in schema.columns:
        if column.kind == "category":
            raise ValueError(
                f"Column {column.name!r} holds categories, and a stream's levels are not known in advance. "
                "Encode it first, for example with OneHotEncoder(categories=...)."
            )


def _refuse_values(values: NDArray[Any], names: tuple[str, ...]) -> None:
    if float(values.min()) >= -LARGEST_VALUE and float(values.max()) <= LARGEST_VALUE:
        return
    row, position = np.argwhere(~(np.abs(values) <= np.float64(LARGEST_VALUE)))[0]
    value = values[row, position]
    found = "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else f"{value:g}"
    raise ValueError(
        f"Column {names[position]!r} contains {found} at row {row}. "
        f"The filter takes finite numbers up to {LARGEST_VALUE:g} in size."
    )
