"""A fitted linear model with the names of its columns, and its description in words."""

from dataclasses import dataclass

import numpy as np

from entrofit import design
from entrofit.design.schema import listed
from entrofit.estimators.summary import Summary, Table
from entrofit.estimators.training import unconverged_finding
from entrofit.linear import LinearFit
from entrofit.noise import rounded


@dataclass(frozen=True)
class LinearModel:
    schema: design.Schema
    fit: LinearFit
    target: str
    backend: str

    def cautions(self) -> list[str]:
        """What the caller is warned of at the fit, and reminded of in the summary."""
        fit, found = self.fit, []
        if fit.missing_rows:
            found.append(
                f"{fit.missing_rows:,} of {fit.rows + fit.missing_rows:,} rows have a missing number and "
                "were left out of the fit. In predictions, a missing number counts as its column's mean."
            )
        if fit.aliased.any():
            names = design.term_names(self.schema)
            found.append(
                f"The effect of {listed([names[j] for j in np.flatnonzero(fit.aliased)])} cannot be "
                "estimated and is set to 0: each is constant, or collinear or nearly collinear with earlier "
                "columns."
            )
        if fit.constant_target:
            found.append(f"{self.target} has the same value in every row, so there is no effect to estimate.")
        if np.isnan(fit.stderrs[0]):
            found.append("There are no more rows than coefficients, so standard errors cannot be estimated.")
        return found

    def summary(self, level: float, more_tables: tuple[Table, ...]) -> Summary:
        fit, names = self.fit, design.term_names(self.schema)
        features = ("the fitted value", *names)
        follows = [features[curve.feature] for curve in fit.intervals.spread.curves]
        findings = [] if fit.converged else [unconverged_finding(fit.steps)]
        findings += fit.noise.findings(fit.kernel, follows, fit.rows, self.target)
        if abs(fit.precision_gain - 1) > 0.1 and (fit.noise.outliers or not fit.kernel.is_least_squares):
            findings.append(
                f"Precision: least squares on all rows has about {rounded(fit.precision_gain, 2)} times the "
                "variance of these slopes."
            )
        else:
            findings.append("Precision: about the same as least squares.")
        if fit.widened.any():
            findings.append(
                f"The standard error of {listed([names[j] for j in np.flatnonzero(fit.widened)])} is widened "
                "to allow for the gap from least squares' estimate, which uneven noise could cause."
            )
        low, high = fit.conf_int(level).T
        columns = {
            "term": ("(intercept)", *names),
            "estimate": fit.estimates.tolist(),
            "stderr": fit.stderrs.tolist(),
            "low": low.tolist(),
            "high": high.tolist(),
            "p_value": fit.p_values.tolist(),
        }
        table = Table(f"Coefficients, with {100 * level:g}% intervals", columns)
        title = f"Linear fit of {self.target} by minimum error entropy, on {fit.rows:,} rows"
        return Summary(title, (*findings, *self.cautions()), (table, *more_tables), self.backend)
