"""A fitted additive model with the names of its columns: its curves, and its description in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from entrofit import design
from entrofit.additive import AdditiveFit, FittedTerm
from entrofit.design.schema import listed
from entrofit.estimators.summary import Summary, Table
from entrofit.estimators.training import unconverged_finding
from entrofit.noise import check_level
from entrofit.runtime import Floats


@dataclass(frozen=True)
class TermCurve:
    """A term's effect on y over the training range, centred on the training rows.

    Attributes
    ----------
    name, kind : str
    features : tuple of str
        One name, or two for a pair.
    grids : tuple of arrays
        For each feature, ascending numbers (days since 1970 for a date) or the names of its levels.
        The effect is linear between the numbers.
    effect, low, high : arrays
        The effect and its pointwise band, with one axis for each feature.
    missing : (effect, low, high) or None
        For a single number that was missing in some training rows.
    """

    name: str
    kind: str
    features: tuple[str, ...]
    grids: tuple[NDArray[Any], ...]
    effect: Floats
    low: Floats
    high: Floats
    missing: tuple[float, float, float] | None

    @property
    def grid(self) -> NDArray[Any]:
        """The grid of the first, or only, feature."""
        return self.grids[0]


@dataclass(frozen=True)
class SmoothModel:
    schema: design.Schema
    fit: AdditiveFit
    target: str
    backend: str

    def curve(self, name: str, level: float) -> TermCurve:
        check_level(level)
        term = next((term for term in self.fit.terms if term.name == name), None)
        if term is None:
            kept = listed([term.name for term in self.fit.terms], most=20) or "none"
            raise ValueError(f"The model has no term {name!r}. Its terms are: {kept}.")
        columns = [self.schema.columns[column] for column in term.columns]
        reach = float(ndtri((1 + level) / 2)) * term.stderr
        tables = (term.effect, term.effect - reach, term.effect + reach)
        grids = [
            np.array(column.levels, dtype=object)[grid.astype(int)] if column.levels else grid.copy()
            for column, grid in zip(columns, term.grids, strict=True)
        ]
        shown, missing = tuple(slice(len(grid)) for grid in grids), None
        if len(grids) == 1 and not term.categorical[0]:
            if self.fit.missing[term.columns[0]]:
                missing = (float(tables[0][-1]), float(tables[1][-1]), float(tables[2][-1]))
            # The outer points of a curve only carry it beyond the data.
            shown = (slice(1, len(grids[0]) - 1),) if len(grids[0]) > 1 else shown
        grids = [grid[part] for grid, part in zip(grids, shown, strict=True)]
        effect, low, high = (table[shown].copy() for table in tables)
        features = tuple(column.name for column in columns)
        return TermCurve(name, term.kind, features, tuple(grids), effect, low, high, missing)

    def cautions(self) -> list[str]:
        """What the caller is warned of at the fit, and reminded of in the summary."""
        fit, found = self.fit, []
        if fit.constant:
            found.append(f"The effect of {self._listed(fit.constant)} cannot be estimated: each is constant.")
        if fit.collinear:
            found.append(
                f"The straight-line effect of {self._listed(fit.collinear)} cannot be estimated apart "
                "from the others: each is collinear with earlier columns."
            )
        return found

    def summary(self, more_tables: tuple[Table, ...]) -> Summary:
        fit = self.fit
        findings = [] if fit.converged else [unconverged_finding(fit.rounds)]
        findings += self._kept()
        findings.append(
            f"The description takes {fit.model_bits:,.0f} bits for the model and {fit.data_bits:,.0f} for "
            f"the data, with {self.target} stated to the nearest {fit.resolution:.3g}."
        )
        findings += fit.noise.findings(fit.kernel, self._spread_follows(), fit.rows, self.target)
        gaps = [
            f"{name} ({count:,})" for name, count in zip(self.schema.names, fit.missing, strict=True) if count
        ]
        if gaps:
            findings.append(
                f"Rows with a missing number stay in the fit, and in a kept term they have their own effect. "
                f"Missing values: {', '.join(gaps)}."
            )
        columns: dict[str, list[Any]] = {
            "term": [term.name for term in fit.terms],
            "kind": [term.kind for term in fit.terms],
            "bits_saved": [term.bits_saved for term in fit.terms],
            "bits": [term.bits for term in fit.terms],
            "degrees_of_freedom": [term.degrees_of_freedom for term in fit.terms],
            "effect_range": [self._range(term) for term in fit.terms],
        }
        title = f"Additive fit of {self.target} by minimum complexity, on {fit.rows:,} rows"
        return Summary(
            title, (*findings, *self.cautions()), (Table("Terms", columns), *more_tables), self.backend
        )

    def _kept(self) -> list[str]:
        fit = self.fit
        if not fit.terms:
            return [f"No term pays for its bits, so every prediction is {fit.intercept:.4g}."]
        count = (
            "One term pays for its bits"
            if len(fit.terms) == 1
            else f"{len(fit.terms)} terms pay for their bits"
        )
        unused = set(range(len(self.schema.columns))).difference(*(term.columns for term in fit.terms))
        left_out = f" Left out: {self._listed(tuple(sorted(unused)))}." if unused else ""
        return [f"{count}, around a mean of {fit.intercept:.4g}.{left_out}"]

    def _spread_follows(self) -> list[str]:
        names = (["the fitted value"], [term.name for term in self.fit.size_terms[:3]])
        return [name for curve in self.fit.intervals.spread.curves for name in names[curve.feature]]

    def _range(self, term: FittedTerm) -> float:
        curve = self.curve(term.name, 0.95)
        return float(np.ptp(np.append(curve.effect, curve.missing[:1] if curve.missing else ())))

    def _listed(self, columns: tuple[int, ...]) -> str:
        return listed([self.schema.names[column] for column in columns])
