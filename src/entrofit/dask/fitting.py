"""Fit a MEERegressor without bringing the rows together."""

from typing import Any

import numpy as np

from entrofit.dask.partitions import partitioned_rows
from entrofit.estimators.inputs import record_features
from entrofit.estimators.linear import MEERegressor
from entrofit.estimators.training import TrainingRows


def fit(X: Any, y: Any, sample_weight: Any = None, **options: Any) -> MEERegressor:
    """Fit on the current Dask scheduler, and return an ordinary fitted `MEERegressor`.

    Parameters
    ----------
    X : Dask array or data frame of shape (rows, columns)
    y, sample_weight : Dask array or series of shape (rows,)
        A series must be partitioned as X is, as it will be if both come from one frame.
    **options
        Those of `MEERegressor`.
    """
    estimator = MEERegressor(**options)
    settings = estimator._options()
    rows = partitioned_rows(X, y, sample_weight)
    record_features(estimator, rows.schema)
    aside = estimator._fit_rows(rows, settings, rows.schema, rows.target, rows.backend)
    gross = np.ones(len(aside.positions), bool)
    estimator.training_ = TrainingRows(
        aside.fitted, aside.residuals, gross, aside.leverage, aside.positions, out_of=rows.count
    )
    return estimator
