"""What makes both regressors scikit-learn estimators."""

from typing import Any

from sklearn.base import BaseEstimator, RegressorMixin

from entrofit.estimators.training import RowResults


class RobustRegressor(RowResults, RegressorMixin, BaseEstimator):
    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
