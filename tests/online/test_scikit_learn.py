from sklearn.utils.estimator_checks import parametrize_with_checks

from entrofit import OnlineMEERegressor


@parametrize_with_checks([OnlineMEERegressor()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
