"""A fitted density in sentences and tables."""

from collections.abc import Iterator

import numpy as np

from entrofit.density.model import DensityModel
from entrofit.estimators.summary import Summary, Table

_LEVELS = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
_FAMILIES_SHOWN = 8


def density_summary(model: DensityModel, variable: str) -> Summary:
    ranking = model.ranking[:_FAMILIES_SHOWN]
    families: dict[str, list] = {
        "family": [code.family for code in ranking],
        "model bits": [round(code.model_bits, 1) for code in ranking],
        "data bits": [round(code.data_bits, 1) for code in ranking],
        "bits behind": [round(code.total_bits - ranking[0].total_bits, 1) for code in ranking],
        "share": [round(code.share, 3) for code in ranking],
    }
    quantiles = {
        "level": [f"{level:.0%}" for level in _LEVELS],
        "quantile": model.ppf(np.array(_LEVELS)).tolist(),
    }
    tables = [Table("Families, shortest code first", families), Table("Quantiles", quantiles)]
    if len(model.atoms):
        tables.append(
            Table("Atoms", {"value": model.atoms.tolist(), "probability": model.atom_masses.tolist()})
        )
    return Summary(f"Density of {variable}, from {model.rows:,} rows", tuple(_findings(model)), tuple(tables))


def _findings(model: DensityModel) -> Iterator[str]:
    best = model.ranking[0]
    yield f"The shortest code is that of the {best.family} family: {best.detail}."
    if best.share < 0.9:
        yield f"Other families come close, so the estimate is a blend. Its share is {best.share:.0%}."
    if len(model.atoms):
        top = model.atom_masses.argmax()
        largest = f"{model.atom_masses[top]:.1%} of the sample at exactly {model.atoms[top]:.10g}"
        found = (
            "is an atom (a point mass)"
            if len(model.atoms) == 1
            else f"are {len(model.atoms)} atoms, the largest"
        )
        yield f"There {found}: {largest}. The families describe the other {model.continuous_mass:.1%}."
    if model.step:
        yield f"The values are rounded to a step of {model.step:.6g}. The density is that before rounding."
    if model.far_rows:
        yield f"{max(model.far_rows, 1):.0f} value(s) far beyond the rest were kept out of the fits."
    if not 0.9 < model.effective_rows / model.rows < 1.1:
        yield f"Given their weights and ties, the rows count as {model.effective_rows:,.0f} independent ones."
    if model.lower is not None or model.upper is not None:
        yield "No mass lies outside the stated bounds, {:g} to {:g}.".format(*model.bounds)
