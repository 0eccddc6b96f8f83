"""The linear fit without scikit-learn, whose import takes longer than fitting a million rows."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from entrofit import design
from entrofit.estimators.inputs import fitted_model, prediction_data, training_data
from entrofit.estimators.linear_summary import LinearModel
from entrofit.estimators.summary import Summary
from entrofit.estimators.training import RowResults, TrainingRows, warn_unconverged
from entrofit.linear import (
    LinearFit,
    LocalRows,
    Options,
    Rows,
    SetAside,
    UnusableValueError,
    fit_linear,
    split_into_blocks,
)
from entrofit.runtime import Floats, map_blocks, serial_blas


class PlainLinearRegressor(RowResults):
    """`MEERegressor` less scikit-learn's methods, for the command line."""

    model_: LinearModel

    def __init__(
        self,
        bandwidth: float | str = "auto",
        *,
        order: int | str = "auto",
        location: str = "auto",
        ridge: float = 0.0,
        missing: str = "drop",
        max_iter: int = 200,
    ) -> None:
        self.bandwidth = bandwidth
        self.order = order
        self.location = location
        self.ridge = ridge
        self.missing = missing
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to an array or a pandas or polars frame, whose text columns are categories.

        Whole-number weights count as repeated rows. Other weights are relative.
        """
        options = self._options()
        data = training_data(self, X, y, sample_weight)
        matrix = design.expand(data.schema, data.values)
        rows = LocalRows(split_into_blocks(matrix, data.y, data.weights))
        with serial_blas():
            aside = self._fit_rows(rows, options, data.schema, data.target, data.backend)
            fitted = self._predict_encoded(data.values, matrix)
        outliers = np.zeros(len(fitted), bool)
        outliers[aside.positions] = True
        self.training_ = TrainingRows(fitted, data.y - fitted, outliers, aside.leverage, data.row_labels)
        return self

    def _options(self) -> Options:
        return Options(self.bandwidth, self.order, self.location, self.ridge, self.missing, self.max_iter)

    def _fit_rows(
        self, rows: Rows, options: Options, schema: design.Schema, target: str, backend: str
    ) -> SetAside:
        try:
            fit, aside = fit_linear(rows, options)
        except UnusableValueError as error:
            raise ValueError(error.explained((*design.term_names(schema), target))) from None
        self.model_ = LinearModel(schema, fit, target, backend)
        for caution in self.model_.cautions():
            warnings.warn(caution, stacklevel=3)
        if not fit.converged:
            warn_unconverged(fit.steps)
        return aside

    def predict(self, X: Any) -> Floats:
        """A missing number counts as its column's mean, and an unseen level as the typical one."""
        schema = fitted_model(self).schema
        values = prediction_data(self, schema, X)
        return self._predict_encoded(values, design.expand(schema, values))

    def predict_interval(self, X: Any, level: float = 0.9) -> Floats:
        """Bounds of shape (rows, 2) that hold a share `level` of new rows that are not gross outliers."""
        schema = fitted_model(self).schema
        values = prediction_data(self, schema, X)

        def bounds(rows: slice) -> Floats:
            part = values[rows]
            if np.isfinite(part).all():
                return self._fit.predict_interval(design.expand(schema, part), level)
            guessed = np.isnan(part).repeat(design.term_counts(schema), axis=1)
            return self._fit.predict_interval(
                design.expand(schema, self._filled(part, values)), level, guessed
            )

        with serial_blas():
            return np.concatenate(map_blocks(bounds, len(values), 8192))

    def conf_int(self, level: float = 0.95) -> Floats:
        """Confidence intervals of shape (terms, 2) for `coef_`. The intercept's is in `summary()`."""
        return self._fit.conf_int(level)[1:]

    def summary(self, level: float = 0.95) -> Summary:
        """What was found and done, the coefficients, and the worst outliers. See also its `to_frame()`."""
        return fitted_model(self).summary(level, self._outlier_tables())

    def _predict_encoded(self, values: NDArray[Any], matrix: NDArray[Any]) -> Floats:
        with np.errstate(invalid="ignore"):
            predicted = self._fit.predict(matrix)
        # A gap shows in the prediction, which spares a search of the whole input.
        if not np.isfinite(predicted).all():
            gaps = ~np.isfinite(predicted)
            predicted[gaps] = self._fit.predict(
                design.expand(self.model_.schema, self._filled(values[gaps], values))
            )
        return predicted

    def _filled(self, part: NDArray[Any], whole: NDArray[Any]) -> Floats:
        schema = self.model_.schema
        if np.isinf(part).any():
            design.refuse_infinite(schema, whole)
        fills = [np.nan if column.kind == "category" else column.fill for column in schema.columns]
        return np.where(np.isnan(part), fills, part)

    @property
    def _fit(self) -> LinearFit:
        return fitted_model(self).fit

    @property
    def coef_(self) -> Floats:
        return self._fit.estimates[1:]

    @property
    def intercept_(self) -> float:
        return float(self._fit.estimates[0])

    @property
    def stderr_(self) -> Floats:
        return self._fit.stderrs[1:]

    @property
    def intercept_stderr_(self) -> float:
        return float(self._fit.stderrs[0])

    @property
    def pvalues_(self) -> Floats:
        return self._fit.p_values[1:]

    @property
    def term_names_(self) -> NDArray[Any]:
        return np.array(design.term_names(fitted_model(self).schema), dtype=object)

    @property
    def least_squares_coef_(self) -> Floats:
        return self._fit.least_squares[1:]

    @property
    def n_iter_(self) -> int:
        return self._fit.steps + 1
