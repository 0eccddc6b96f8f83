"""Non-linear regression that picks its own terms and learns the noise."""

import warnings
from numbers import Integral
from typing import Any, Self

from numpy.typing import NDArray

from entrofit import design
from entrofit.additive import AdditiveFit, DescriptionLength, FittedTerm, fit_additive
from entrofit.estimators.inputs import fitted_model, prediction_data, training_data
from entrofit.estimators.regressor import RobustRegressor
from entrofit.estimators.smooth_summary import SmoothModel, TermCurve
from entrofit.estimators.summary import Summary
from entrofit.estimators.training import TrainingRows, warn_unconverged
from entrofit.runtime import Floats, serial_blas


class MinimumComplexityRegressor(RobustRegressor):
    """An additive model with pair terms that minimises L(model) + n H(residuals).

    Each feature gets the shortest code among: absent, linear, smooth, jumps and kinks, or shrunk level
    effects. There is no cross-validation and no assumed noise law. By default it estimates the conditional
    mean of y, with gross outliers set aside and listed.

    Parameters
    ----------
    loss : "entropy" or "squared", default "entropy"
        "squared" is Barron's criterion: a Gaussian code for every row, with none set aside.
    max_pairs : int, default 60
        The most pair terms. 0 gives a purely additive model.
    max_iter : int, default 20
        The most rounds over all terms, after the robust start.

    Attributes
    ----------
    terms_ : list of FittedTerm
        Strongest first, and empty if nothing pays. Each has a `name`, a `kind`, `bits_saved`, `bits` and
        `degrees_of_freedom`.
    intercept_ : float
        The mean fitted value. Each term averages zero over the training rows.
    description_length_ : DescriptionLength
        The named pair (`model`, `data`) in bits, with their `total`.
    bandwidth_ : float
        The kernel width in the units of y; `inf` is least squares.
    order_ : int
    outliers_ : ndarray of bool, one per training row
    n_iter_ : int
        Rounds over all terms, those of the robust start included.
    """

    model_: SmoothModel

    def __init__(self, loss: str = "entropy", *, max_pairs: int = 60, max_iter: int = 20) -> None:
        self.loss = loss
        self.max_pairs = max_pairs
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to an array or a pandas or polars frame, whose text columns are categories.

        A whole-number weight gives the same fit as repeating the row. Other weights are relative.
        """
        if self.loss not in ("entropy", "squared"):
            raise ValueError(f"loss must be 'entropy' or 'squared', not {self.loss!r}.")
        for name, value, least in (("max_pairs", self.max_pairs, 0), ("max_iter", self.max_iter, 1)):
            if not isinstance(value, Integral) or value < least:
                raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
        data = training_data(self, X, y, sample_weight)
        design.refuse_infinite(data.schema, data.values)
        with serial_blas():
            fit, rows = fit_additive(
                data.values,
                data.y,
                data.weights,
                names=data.schema.names,
                levels=[len(column.levels) for column in data.schema.columns],
                entropy=self.loss == "entropy",
                max_pairs=self.max_pairs,
                max_rounds=self.max_iter,
            )
        self.model_ = SmoothModel(data.schema, fit, data.target, data.backend)
        residuals = data.y - rows.fitted
        self.training_ = TrainingRows(rows.fitted, residuals, rows.outliers, rows.leverage, data.row_labels)
        for caution in self.model_.cautions():
            warnings.warn(caution, stacklevel=2)
        if not fit.converged:
            warn_unconverged(fit.rounds)
        return self

    def predict(self, X: Any) -> Floats:
        """Beyond the training range a term goes on straight for a limited distance, and then stays level."""
        return self._fit.predict(self._encoded(X))

    def predict_interval(self, X: Any, level: float = 0.9) -> Floats:
        """Bounds of shape (rows, 2) that hold a share `level` of new rows that are not gross outliers."""
        return self._fit.interval(self._encoded(X), level)

    def term_curve(self, name: str, level: float = 0.95) -> TermCurve:
        """The `effect` of one of `terms_` on its `grids`, with the pointwise band `low` to `high`."""
        return fitted_model(self).curve(name, level)

    def summary(self) -> Summary:
        """What was found and done, each term's kind and bits, and the worst outliers."""
        return fitted_model(self).summary(self._outlier_tables())

    def _encoded(self, X: Any) -> NDArray[Any]:
        values = prediction_data(self, self.model_.schema, X)
        design.refuse_infinite(self.model_.schema, values)
        return values

    @property
    def _fit(self) -> AdditiveFit:
        return fitted_model(self).fit

    @property
    def terms_(self) -> list[FittedTerm]:
        return list(self._fit.terms)

    @property
    def intercept_(self) -> float:
        return self._fit.intercept

    @property
    def description_length_(self) -> DescriptionLength:
        return DescriptionLength(self._fit.model_bits, self._fit.data_bits)

    @property
    def n_iter_(self) -> int:
        return self._fit.rounds
