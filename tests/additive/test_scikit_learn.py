import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from entrofit import MinimumComplexityRegressor


@pytest.mark.filterwarnings("ignore:The .*effect of")
@parametrize_with_checks([MinimumComplexityRegressor(), MinimumComplexityRegressor(loss="squared")])
def test_estimator_checks(estimator, check):
    check(estimator)
