"""The scikit-learn estimator of the density of one variable."""

from numbers import Integral
from typing import Any, Self

import narwhals as nw
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils import Tags, check_random_state

from entrofit import design
from entrofit.density.model import DensityModel, FamilyCode
from entrofit.density.selection import fit_density
from entrofit.density.tally import refuse_columns
from entrofit.estimators.density_summary import density_summary
from entrofit.estimators.inputs import fitted_model, weight_values
from entrofit.estimators.summary import Summary
from entrofit.runtime import Floats


class MinimumComplexityDensity(DensityMixin, BaseEstimator):
    """The density of one variable that describes the sample in the fewest bits.

    Named laws, mixtures, free-knot log-splines and irregular histograms compete on
    ``L(q) - sum(log2 q(x_i))``, Barron and Cover's criterion, and those that come close to the
    shortest code are averaged. Rounding, point masses and absurd values are found first.

    Parameters
    ----------
    bounds : pair of float or None, default=None
        Known limits ``(lower, upper)`` of the variable. Either may be None. No mass lies outside.

    Attributes
    ----------
    family_ : str
        The family with the shortest code, such as "normal", "mixture" or "log-spline".
    description_length_ : FamilyCode
        That family's ``model_bits``, ``data_bits`` and their sum, ``total_bits``.
    atoms_ : ndarray of shape (n_atoms,)
        The values that carry a point mass, in increasing order.
    atom_masses_ : ndarray of shape (n_atoms,)
        The probability of each.
    step_ : float
        The step that the values were rounded to, or 0 if none shows.
    model_ : DensityModel
        Everything above, and the table that the density is read from.
    n_features_in_ : int
        Always 1.
    feature_names_in_ : ndarray of shape (1,)
        The name of the column, if it had one.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.random.default_rng(0).exponential(size=1000)
    >>> MinimumComplexityDensity(bounds=(0, None)).fit(x).family_
    'exponential'
    """

    def __init__(self, *, bounds: tuple[float | None, float | None] | None = None) -> None:
        self.bounds = bounds

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit the density.

        Parameters
        ----------
        X : array, series or frame of shape (n,) or (n, 1)
            Finite values, at least two of them different.
        y : ignored
        sample_weight : array-like of shape (n,), optional
            Whole numbers count as repeated rows. Of other weights only the proportions matter.
        """
        lower, upper = _checked_bounds(self.bounds)
        source = _one_column(X)
        weights = (
            weight_values(sample_weight, source.shape[0], source.row_labels) if source.shape[0] else None
        )
        self.model_ = fit_density(_numbers(source), weights, lower, upper)
        self.n_features_in_ = 1
        if source.names:
            self.feature_names_in_ = np.array(source.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def score_samples(self, X: Any) -> Floats:
        """The log-density of each row; at an atom, the log of its probability.

        It is finite everywhere within the bounds, and -inf outside them.
        """
        return self._model.log_likelihood(self._rows(X))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The total log-likelihood of the rows, as `sklearn.neighbors.KernelDensity` gives it."""
        logs = self.score_samples(X)
        weights = weight_values(sample_weight, len(logs))
        return float(logs.sum() if weights is None else logs[weights > 0] @ weights[weights > 0])

    def pdf(self, x: ArrayLike) -> Floats:
        """The density of the continuous part, which integrates to 1 less the atoms' masses.

        Like `cdf` and `ppf`, it keeps the shape of its argument, except that a column gives a flat array.
        """
        return np.exp(_elementwise(self._model.log_pdf, x))

    def cdf(self, x: ArrayLike) -> Floats:
        """The probability of a value at or below x, atoms included."""
        return _elementwise(self._model.cdf, x)

    def ppf(self, q: ArrayLike) -> Floats:
        """The quantile: the smallest value at which `cdf` reaches q."""
        levels = np.asarray(q, dtype=np.float64)
        if not np.all((levels >= 0) & (levels <= 1)):
            raise ValueError("Quantile levels must lie between 0 and 1.")
        return _elementwise(self._model.ppf, levels)

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Floats:
        """Random draws, of shape (n_samples, 1). `random_state` is a seed, a Generator or a RandomState."""
        if not isinstance(n_samples, Integral) or n_samples < 0:
            raise ValueError(f"n_samples must be a whole number that is not negative, got {n_samples!r}.")
        is_generator = isinstance(random_state, np.random.Generator)
        levels = (random_state if is_generator else check_random_state(random_state)).random(n_samples)
        return self._model.ppf(np.maximum(levels, 2.0**-54))[:, None]

    def summary(self) -> Summary:
        """What was found, the families ranked by bits, and quantiles."""
        return density_summary(self._model, getattr(self, "feature_names_in_", ["x"])[0])

    @property
    def family_(self) -> str:
        return self._model.ranking[0].family

    @property
    def description_length_(self) -> FamilyCode:
        return self._model.ranking[0]

    @property
    def atoms_(self) -> Floats:
        return self._model.atoms

    @property
    def atom_masses_(self) -> Floats:
        return self._model.atom_masses

    @property
    def step_(self) -> float:
        return self._model.step

    @property
    def _model(self) -> DensityModel:
        return fitted_model(self)

    def _rows(self, X: Any) -> Floats:
        source = _one_column(X)
        fitted_names = tuple(getattr(self, "feature_names_in_", ()))
        if source.names and fitted_names and source.names != fitted_names:
            raise ValueError(
                f"The density was fitted to column {fitted_names[0]!r}, not {source.names[0]!r}."
            )
        values = _numbers(source)
        if np.isnan(values).any():
            raise ValueError(f"X contains NaN, first at row {np.isnan(values).argmax()}.")
        return values

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # As IsotonicRegression declares it: one variable, flat or as a single column.
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags


def _one_column(X: Any) -> design.Source:
    series = nw.from_native(X, pass_through=True, series_only=True)
    if isinstance(series, nw.Series):
        X = series.to_frame()
    elif isinstance(X, list | tuple | range | np.ndarray) and np.ndim(X) < 2:
        X = np.asanyarray(X).reshape(-1, 1)
    source = design.source_of(X)
    refuse_columns(source.shape)
    return source if source.names != ("",) else design.Source(source.table)


def _numbers(source: design.Source) -> Floats:
    return design.as_numbers(source.table[:, 0], f"Column {source.names[0]!r}" if source.names else "X")


def _elementwise(function: Any, x: ArrayLike) -> Floats:
    points = np.asarray(x, dtype=np.float64)
    is_column = points.ndim == 2 and points.shape[1] == 1
    return function(points.ravel()).reshape(-1 if is_column else points.shape)[()]


def _checked_bounds(bounds: Any) -> tuple[float | None, float | None]:
    problem = (
        f"bounds must be a pair (lower, upper) with lower < upper, each a number or None; got {bounds!r}."
    )
    try:
        lower, upper = (None, None) if bounds is None else bounds
        lower, upper = float(-np.inf if lower is None else lower), float(np.inf if upper is None else upper)
    except (TypeError, ValueError):
        raise ValueError(problem) from None
    if not lower < upper:
        raise ValueError(problem)
    return lower if np.isfinite(lower) else None, upper if np.isfinite(upper) else None
