"""Let the families compete, and blend those with the shortest codes into one density."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from entrofit.coding import code_weights
from entrofit.density.candidate import Candidate, LogDensity
from entrofit.density.cells import Cells, cells_of, grading
from entrofit.density.families import all_candidates
from entrofit.density.model import DensityModel, FamilyCode
from entrofit.density.recording import read_recording
from entrofit.density.table import tabulate
from entrofit.density.tally import Tally, checked_sample, tally
from entrofit.runtime import Floats

_SMALLEST_SHARE = 0.004
_ESCAPE_ROWS = 0.01
_ROUGHEST = 0.25  # About that of a normal law whose standard deviation is 0.85 steps.


def fit_density(
    x: ArrayLike, weights: ArrayLike | None = None, lower: float | None = None, upper: float | None = None
) -> DensityModel:
    """The minimum complexity estimate of the distribution of `x`, within the bounds if there are any."""
    values, sizes = checked_sample(x, weights)
    sample = tally(values, sizes)
    bounds = -np.inf if lower is None else lower, np.inf if upper is None else upper
    if values.min() < bounds[0] or values.max() > bounds[1]:
        raise ValueError(
            f"The sample runs from {values.min()} to {values.max()}, outside the bounds {bounds}."
        )
    if len(sample.values) < 2:
        raise ValueError(
            f"The sample is constant: its {len(values)} sample(s) all equal {values[0]:g}. "
            "A density needs at least two different values."
        )
    recording = read_recording(sample)
    # Searches try wild parameters. What overflows gets an infinite code, and so drops out.
    with np.errstate(all="ignore"):
        cells = cells_of(recording.bulk, bounds)
        candidates = contest(cells)
        if recording.bulk.step:
            candidates = [one for one in candidates if not _varies_within_cells(one, cells)]
        shares = shares_of(candidates)
        log_density = _blend(candidates, shares, cells, recording.far)
        table = tabulate(log_density, _nodes(cells, recording.far), negligible=2e-5 / max(cells.total, 2000))
    within_cells = float(cells.counts @ np.log2(cells.widths / (recording.bulk.step or 1)))
    return DensityModel(
        table=table,
        atoms=recording.atoms.values.copy(),
        atom_masses=recording.atoms.counts / recording.total,
        lower=lower,
        upper=upper,
        step=recording.bulk.step,
        rows=len(values),
        effective_rows=recording.total,
        far_rows=recording.far.total,
        ranking=_ranking(candidates, shares, within_cells),
    )


def contest(cells: Cells) -> list[Candidate]:
    """Every family's candidates, shortest code first."""
    return sorted((one for one in all_candidates(cells) if np.isfinite(one.bits)), key=lambda one: one.bits)


def _varies_within_cells(candidate: Candidate, cells: Cells) -> bool:
    """Whether it has peaks narrower than the rounding step, for which the counts can give no evidence."""
    points = cells.edges[:-1] + cells.widths * np.array([[1 / 6], [1 / 2], [5 / 6]])
    left, middle, right = candidate.log_density(points.ravel()).reshape(3, -1)
    roughness = np.abs(left - 2 * middle + right) + (right - left) ** 2 / 6
    return bool(np.fmin(roughness, 2) @ cells.counts > _ROUGHEST * cells.total)


def shares_of(candidates: Sequence[Candidate]) -> Floats:
    """Weights of 2 ** -bits, flattened as the winner grows: a long code is less likely to be the truth."""
    temperature = 0.75 + max(candidates[0].model_bits, 0) / 23
    shares = code_weights([one.bits / temperature for one in candidates])
    shares[shares < _SMALLEST_SHARE] = 0
    return shares / shares.sum()


def _blend(candidates: Sequence[Candidate], shares: Floats, cells: Cells, far: Tally) -> LogDensity:
    """The average of the candidates, a bump for each absurd value, and a faint tail for the unforeseen."""
    span = cells.edges[-1] - cells.edges[0]

    def log_density(x: Floats) -> Floats:
        roots = sum(
            share * np.exp(one.log_density(x) / 2)
            for share, one in zip(shares, candidates, strict=True)
            if share
        )
        logs = np.logaddexp(2 * np.log(roots), _log_bump(x, cells.centre, span, _ESCAPE_ROWS / cells.total))
        for value, count in zip(far.values, far.counts, strict=True):
            logs = np.logaddexp(logs, _log_bump(x, value, abs(value - cells.centre) / 8, count / cells.total))
        return logs

    return log_density


def _log_bump(x: Floats, centre: float, width: float, mass: float) -> Floats:
    """Student's law with three degrees of freedom."""
    return np.log(2 * mass / np.pi) + 3 * np.log(width) - 4 * np.log(np.hypot(x - centre, width))


def _nodes(cells: Cells, far: Tally) -> Floats:
    """The edges of the cells, and points that close in on each end of the sample from both sides."""
    points = np.concatenate([cells.edges, far.values])
    reach = 1e9 * np.ptp(points)
    limits = max(cells.bounds[0], points.min() - reach), min(cells.bounds[1], points.max() + reach)
    beside_ends = cells.edges[[0, -1], None] + cells.widths[[0, -1], None] * np.array([-1e-3, 1e-3])
    nodes = np.unique(np.clip(np.concatenate([points, beside_ends.ravel(), limits]), *limits))
    return np.union1d(nodes, grading(nodes, ratio=30, growth=2.5))


def _ranking(candidates: Sequence[Candidate], shares: Floats, within_cells: float) -> tuple[FamilyCode, ...]:
    """Each family's best. Placing the rows within their cells adds the same data bits to all."""
    best: dict[str, FamilyCode] = {}
    for one, share in zip(candidates, shares, strict=True):
        entry = best.get(
            one.family,
            FamilyCode(
                one.family, one.detail, float(one.model_bits), float(one.data_bits + within_cells), 0.0
            ),
        )
        best[one.family] = replace(entry, share=entry.share + float(share))
    return tuple(best.values())
