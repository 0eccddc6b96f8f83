"""Linear regression by minimum error entropy."""

from entrofit.estimators.plain_linear import PlainLinearRegressor
from entrofit.estimators.regressor import RobustRegressor


class MEERegressor(PlainLinearRegressor, RobustRegressor):
    """Linear regression that minimises the entropy of the residuals, with no assumed noise law.

    By default it estimates the conditional mean of y, with gross outliers set aside and listed.

    Parameters
    ----------
    bandwidth : "auto", "entropy", "regression" or float, default "auto"
        The kernel width h. "auto" takes the most precise one that is safe for the data. "entropy"
        shrinks as n ** (-1/6), and "regression" grows as n ** (1/8). A number is in the units of y.
        `inf` is least squares on every row.
    order : "auto", 1 or 2, default "auto"
        1 is Shannon's entropy and 2 Rényi's. "auto" takes the more precise, or 2 with a schedule.
    location : "auto", "mean", "median" or "mode", default "auto"
        The intercept, which entropy cannot see. "auto" is the mean residual of the rows that are not
        gross outliers. With "mean" and a bandwidth other than "auto", no row is set aside.
    ridge : float, default 0
        Penalty on the squared slopes, on the scale of scikit-learn's `Ridge(alpha=...)`.
    missing : "drop" or "raise", default "drop"
        What to do with a training row that has a missing number.
    max_iter : int, default 200
        The most solver steps for one kernel.

    Attributes
    ----------
    coef_, stderr_, pvalues_ : ndarray of shape (terms,)
        In the order of `term_names_`. A term that cannot be estimated has 0, NaN and NaN.
    intercept_, intercept_stderr_ : float
    term_names_ : ndarray of str
        A category has one term for each level but its most frequent, such as `cut[Good]`.
    bandwidth_ : float
    order_ : int
    outliers_ : ndarray of bool, one per training row
    least_squares_coef_ : ndarray of shape (terms,)
        Least squares on all rows, for comparison.
    n_iter_ : int
        Evaluations of the gradient on all rows at the final kernel.
    """
