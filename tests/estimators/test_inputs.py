import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from entrofit import design
from entrofit.estimators.inputs import fitted_model, prediction_data, training_data


class LeastSquares(RegressorMixin, BaseEstimator):
    """The smallest regressor that relies on the shared checks alone."""

    def fit(self, X, y, sample_weight=None):
        data = training_data(self, X, y, sample_weight)
        root = np.ones(len(data.y)) if data.weights is None else np.sqrt(data.weights)
        matrix = self._matrix(data.schema, data.values)
        self.model_ = data.schema, np.linalg.lstsq(matrix * root[:, None], data.y * root)[0]
        return self

    def predict(self, X):
        schema, coef = fitted_model(self)
        return self._matrix(schema, prediction_data(self, schema, X)) @ coef

    def _matrix(self, schema, values):
        design.refuse_infinite(schema, values)
        return np.c_[np.ones(len(values)), np.nan_to_num(design.expand(schema, values))]

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@parametrize_with_checks([LeastSquares()])
def test_scikit_learn_is_satisfied(estimator, check):
    check(estimator)


FRAME = pd.DataFrame({"x": [1.0, 2.0, 3.0]}, index=["ann", "bo", "cy"])


@pytest.mark.parametrize(
    ("X", "y", "weights", "message"),
    [
        (FRAME, pd.Series([1, None, 3], name="pay"), None, r"'pay'\) contains NaN at row 1 \(label 'bo'\)"),
        (FRAME.to_numpy(), [1, 2, np.inf], None, "y contains infinity at row 2"),
        (FRAME, np.ma.masked_equal([1, -9, 3], -9), None, "NaN at row 1"),
        (FRAME, [1, 2], None, "X has 3 rows and y has 2"),
        (FRAME, ["low", "high", "low"], None, "y must hold numbers"),
        (FRAME, np.ones((3, 2)), None, "y should be a 1d array"),
        (FRAME, [1, 2, 3], [1, -1, 1], "sample_weight is negative at row 1"),
        (FRAME, [1, 2, 3], 0, "weight is zero"),
        (FRAME["x"], [1, 2, 3], None, "Reshape your data"),
        (sparse.eye(3), [1, 2, 3], None, "sparse"),
        (pl.LazyFrame({"x": [1, 2, 3]}), [1, 2, 3], None, "collect"),
    ],
)
def test_bad_input_is_named(X, y, weights, message):
    with pytest.raises(ValueError, match=message):
        training_data(LeastSquares(), X, y, weights)


def test_a_frame_lends_its_names_and_labels():
    estimator = LeastSquares()
    with pytest.warns(DataConversionWarning):
        data = training_data(estimator, FRAME, pd.DataFrame({"pay": [1, 2, 4]}))
    assert (data.target, data.backend, list(data.row_labels)) == ("pay", "pandas", ["ann", "bo", "cy"])
    assert list(estimator.feature_names_in_) == ["x"]
    with pytest.warns(UserWarning, match="fitted with feature names"):
        prediction_data(estimator, data.schema, np.ones((1, 1)))
    training_data(estimator, FRAME.to_numpy(), pl.Series([1, 2, 4]))
    assert not hasattr(estimator, "feature_names_in_")
