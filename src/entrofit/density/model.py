"""A fitted distribution: a continuous part, point masses, and the contest that chose it."""

from dataclasses import dataclass

import numpy as np

from entrofit.density.table import DensityTable
from entrofit.runtime import Floats


@dataclass(frozen=True)
class FamilyCode:
    """The shortest code that one family found, and the family's share of the estimate."""

    family: str
    detail: str
    model_bits: float
    data_bits: float
    share: float

    @property
    def total_bits(self) -> float:
        return self.model_bits + self.data_bits


@dataclass(frozen=True)
class DensityModel:
    """Everything that a fitted density needs.

    Attributes
    ----------
    table : the continuous part, normalised by itself.
    atoms, atom_masses : the sorted places of the point masses, and their probabilities.
    lower, upper : the stated bounds, or None.
    step : the grid that the values were rounded to, or 0.
    rows, effective_rows : the rows used, and how many independent observations they amount to.
    far_rows : the effective number of absurd values, which were coded apart from the rest.
    ranking : the families, shortest code first.
    """

    table: DensityTable
    atoms: Floats
    atom_masses: Floats
    lower: float | None
    upper: float | None
    step: float
    rows: int
    effective_rows: float
    far_rows: float
    ranking: tuple[FamilyCode, ...]

    @property
    def bounds(self) -> tuple[float, float]:
        return -np.inf if self.lower is None else self.lower, np.inf if self.upper is None else self.upper

    @property
    def continuous_mass(self) -> float:
        return float(1 - self.atom_masses.sum())

    def log_pdf(self, x: Floats) -> Floats:
        """The log-density of the continuous part."""
        lower, upper = self.bounds
        return np.where(
            (x < lower) | (x > upper), -np.inf, self.table.log_pdf(x) + np.log(self.continuous_mass)
        )

    def log_likelihood(self, x: Floats) -> Floats:
        """The log of the mass at an atom, and of the density elsewhere."""
        logs = self.log_pdf(x)
        if len(self.atoms):
            atom = np.searchsorted(self.atoms[:-1] + np.diff(self.atoms) / 2, x)
            is_atom = np.isclose(x, self.atoms[atom], rtol=1e-15, atol=0)
            logs[is_atom] = np.log(self.atom_masses)[atom[is_atom]]
        return logs

    def cdf(self, x: Floats) -> Floats:
        on_atoms = np.append(0, np.cumsum(self.atom_masses))[np.searchsorted(self.atoms, x, side="right")]
        return np.clip(self.continuous_mass * self.table.cdf(x) + on_atoms, 0, 1)

    def ppf(self, levels: Floats) -> Floats:
        tops = self.cdf(self.atoms)
        passed = np.searchsorted(tops, levels)
        on_atoms = np.append(0, np.cumsum(self.atom_masses))[passed]
        points = self.table.ppf((levels - on_atoms) / self.continuous_mass)
        points = np.minimum(points, np.append(self.atoms, np.inf)[passed])
        points = np.where(
            levels >= np.append(tops - self.atom_masses, np.inf)[passed],
            np.append(self.atoms, 0)[passed],
            points,
        )
        lower, upper = self.bounds
        return np.select([levels == 0, levels == 1], [lower, upper], np.clip(points, lower, upper))
