"""What both regressors share: per-row results, the outlier table and the warning on convergence."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from entrofit.estimators.inputs import fitted_model
from entrofit.estimators.summary import Table
from entrofit.runtime import Bools, Floats

LISTED_OUTLIERS = 10


@dataclass(frozen=True)
class TrainingRows:
    """One entry per training row, except `leverage`, which has one per outlier. Never saved.

    `labels` is the frame's own index, or None for row numbers. If `out_of` is set, only the outliers
    among that many rows are held, and the labels are their positions.
    """

    fitted: Floats
    residuals: Floats
    outliers: Bools
    leverage: Floats
    labels: Any = None
    out_of: int | None = None

    def outlier_table(self, most: int | None = None) -> Table:
        """The largest residuals first."""
        positions = np.flatnonzero(self.outliers)
        order = np.argsort(-np.abs(self.residuals[positions]), kind="stable")[:most]
        rows = positions[order]
        title = "Gross outliers" if len(rows) == len(positions) else f"The {len(rows)} largest gross outliers"
        columns: dict[str, Any] = {
            "row": rows if self.labels is None else list(self.labels[rows]),
            "observed": self.fitted[rows] + self.residuals[rows],
            "fitted": self.fitted[rows],
            "residual": self.residuals[rows],
            "leverage": self.leverage[order],
        }
        return Table(title, columns)


class RowResults:
    """Subclasses set `model_`, which has a `backend` and a `fit` with a kernel, and `training_`."""

    model_: Any
    training_: TrainingRows

    @property
    def bandwidth_(self) -> float:
        return fitted_model(self).fit.kernel.bandwidth

    @property
    def order_(self) -> int:
        return fitted_model(self).fit.kernel.order

    @property
    def outliers_(self) -> Bools:
        rows = self._training()
        if rows.out_of is None:
            return rows.outliers
        flags = np.zeros(rows.out_of, bool)
        flags[rows.labels] = True
        return flags

    def outlier_table(self, backend: str | None = None) -> Any:
        """The gross outliers as a data frame, largest residual first.

        Columns: `row` (the frame's own label, or the position from 0), `observed`, `fitted`, `residual`
        and `leverage`. `backend` is "pandas" or "polars"; by default, the one that was fitted on.
        """
        return self._training().outlier_table().to_frame(backend or self.model_.backend)

    def _training(self) -> TrainingRows:
        fitted_model(self)
        if "training_" not in vars(self):
            raise AttributeError("Per-row results are not saved with a model. Fit it again to get them.")
        return self.training_

    def _outlier_tables(self) -> tuple[Table, ...]:
        """For the summary: the worst few, if there are any and they are known."""
        if "training_" not in vars(self) or not self.training_.outliers.any():
            return ()
        return (self.training_.outlier_table(LISTED_OUTLIERS),)


def unconverged_finding(steps: int) -> str:
    return f"The fit did not converge in {steps} iterations, so it may be inaccurate. Raise max_iter."


def warn_unconverged(steps: int) -> None:
    from sklearn.exceptions import ConvergenceWarning

    warnings.warn(unconverged_finding(steps), ConvergenceWarning, stacklevel=3)
