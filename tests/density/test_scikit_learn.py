"""scikit-learn skips nearly all its checks for an estimator of one variable, so a wrapper takes them too."""

from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import check_is_fitted, validate_data

from entrofit import MinimumComplexityDensity


class FirstColumnDensity(DensityMixin, BaseEstimator):
    def fit(self, X, y=None, sample_weight=None):
        self.density_ = MinimumComplexityDensity().fit(validate_data(self, X)[:, :1], y, sample_weight)
        return self

    def score_samples(self, X):
        check_is_fitted(self)
        return self.density_.score_samples(validate_data(self, X, reset=False)[:, :1])

    def score(self, X, y=None):
        check_is_fitted(self)
        return self.density_.score(validate_data(self, X, reset=False)[:, :1])


@parametrize_with_checks([MinimumComplexityDensity(), FirstColumnDensity()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
