"""Fit one named law to the cells and find its code length."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from entrofit.coding import BITS_PER_NAT
from entrofit.density.candidate import Candidate, with_soft_ends
from entrofit.density.cells import Cells, Sides
from entrofit.density.scoring import climb
from entrofit.density.standard_laws import Standard
from entrofit.runtime import Floats

_NUDGE = 1e-6
_SMALLEST_MASS = 1e-14


@dataclass(frozen=True)
class Parameter:
    """An unconstrained parameter: where the search starts, and the centre and width of its logistic prior."""

    start: float
    centre: float = 0.0
    width: float = 0.6


@dataclass(frozen=True)
class Law:
    """A standard law for (x - anchor) / unit, placed by `place(*parameters) -> location, scale, *shapes`.

    A negative unit mirrors it. `stops` marks the ends of the sample at which its density drops to zero.
    """

    name: str
    standard: Standard
    anchor: float
    unit: float
    parameters: Sequence[Parameter]
    place: Callable[..., tuple[Floats | float, ...]]
    stops: Sides = (False, False)


def fit_law(law: Law, cells: Cells, naming_bits: float, bits_to_beat: float) -> Candidate:
    """The posterior mode of the law, cut off at the stated bounds."""
    counts, end_bits = cells.ending_at_extremes(law.stops)
    counts = np.concatenate([[0], counts, [0]])
    rows, edges = counts.sum(), (cells.outer_edges - law.anchor) / law.unit
    starts, centres, widths = np.array([(one.start, one.centre, one.width) for one in law.parameters]).T
    nudges = np.eye(len(starts), len(starts) + 1, 1)[:, :, None] * _NUDGE
    lowest, highest = law.standard.support
    log_prior_top = -np.log(4 * widths).sum()

    def cdf(parameters: Floats) -> Floats:
        location, scale, *shapes = law.place(*parameters)
        return law.standard.cdf(np.minimum(np.maximum((edges - location) / scale, lowest), highest), *shapes)

    def masses_of(below: Floats) -> Floats:
        return (below[..., 1:] - below[..., :-1]) / (below[..., -1:] - below[..., :1]) + _SMALLEST_MASS

    def objective(parameters: Floats) -> tuple[float, Floats, Floats]:
        nudged = masses_of(cdf(parameters[:, None, None] + nudges))
        masses = nudged[0]
        slopes = (nudged[1:] - masses) * (1 / _NUDGE)
        halves = (parameters - centres) / (2 * widths) + 1e-9
        pulls = np.tanh(halves) / widths
        scores = slopes / masses
        information = (scores * np.maximum(rows * masses, 0.1 * counts)) @ scores.T
        information.reshape(-1)[:: len(starts) + 1] += pulls / (2 * widths * halves)
        height = counts @ np.log(masses) + log_prior_top - 2 * np.log(np.cosh(halves)).sum()
        return height, scores @ counts - pulls, information

    peak = climb(objective, starts, needed=-(bits_to_beat + 10) / BITS_PER_NAT)
    below = cdf(peak.parameters)
    location, scale, *shapes = law.place(*peak.parameters)
    log_norm = np.log(abs((below[-1] - below[0]) * scale * law.unit))

    def log_density(x: Floats) -> Floats:
        z = ((x - law.anchor) / law.unit - location) / scale
        logs = law.standard.log_pdf(z, *shapes) - log_norm
        return np.where((z >= lowest) & (z <= highest) & (logs < np.inf), logs, -np.inf)

    bits = peak.nats * BITS_PER_NAT + end_bits + naming_bits
    data_bits = cells.data_bits(masses_of(below)[1:-1], cells.counts)
    values = {"location": law.anchor + location * law.unit, "scale": scale * abs(law.unit)}
    detail = ", ".join(
        [*(f"{name} {value:.4g}" for name, value in values.items()), *(f"shape {s:.3g}" for s in shapes)]
    )
    name = law.name if law.unit > 0 else f"mirrored {law.name}"
    return Candidate(name, detail, bits - data_bits, data_bits, with_soft_ends(log_density, cells, law.stops))
