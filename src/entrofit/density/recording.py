"""What the recording did to a sample: rounding, point masses, copied rows and absurd values."""

from dataclasses import dataclass, replace

import numpy as np

from entrofit.density.tally import Tally
from entrofit.runtime import Floats

_FEWEST_TO_JUDGE = 10  # With fewer distinct values, a pattern in their counts may be the density itself.
_SMALLEST_ATOM = 0.002
_MANY_COPIES, _FEW_VALUES = 15, 20
_MOST_FAR_VALUES = 5
_FAR_GAP = 20


@dataclass(frozen=True)
class Recording:
    """A sample in three parts, whose counts are in units of one independent observation."""

    bulk: Tally
    atoms: Tally
    far: Tally

    @property
    def total(self) -> float:
        return self.bulk.total + self.atoms.total + self.far.total


def read_recording(sample: Tally) -> Recording:
    """Take apart a sample of at least two distinct values."""
    nothing = sample.subset(slice(0))
    has_ties = sample.counts.max() > sample.counts.min() or sample.counts[0] > 1
    atoms, bulk = _explain_ties(sample) if has_ties else (nothing, sample)
    near = _near_values(bulk)
    if near == slice(0, len(bulk.values)):
        return Recording(bulk, atoms, nothing)
    is_far = np.ones(len(bulk.values), dtype=bool)
    is_far[near] = False
    return Recording(bulk.subset(near), atoms, bulk.subset(is_far))


def _explain_ties(sample: Tally) -> tuple[Tally, Tally]:
    """The atoms and the rest, with the rest on its grid if it has one, and copies counted once."""
    sample = _without_common_factor(sample)
    sample = replace(sample, step=_recording_step(sample))
    if sample.step > 1.5 * _common_gap(sample):
        sample = _on_its_grid(sample)
    atoms, bulk = _split_atoms(sample)
    bulk = _on_its_grid(replace(bulk, step=_recording_step(bulk)))
    if _is_discrete(bulk if len(sample.values) >= _FEWEST_TO_JUDGE else sample):
        # One row of each value stays behind, to say where a new value might fall.
        is_atom = sample.counts > _MANY_COPIES / 3
        atoms = Tally(sample.values[is_atom], sample.counts[is_atom] - 1)
        return atoms, Tally(sample.values, np.where(is_atom, 1, sample.counts))
    unit = _dispersion(bulk)
    return replace(atoms, counts=atoms.counts / unit), replace(bulk, counts=bulk.counts / unit)


def _is_discrete(sample: Tally) -> bool:
    """Whether it is a handful of values, each many times over, that no rounding explains."""
    copies = _usual_count(sample)
    is_handful = copies > _MANY_COPIES and sample.total / copies < _FEW_VALUES
    if not is_handful or (sample.step and not _ties_stand_alone(sample)):
        return False
    # Many values whose counts follow their spacing were rounded and then transformed.
    return len(sample.values) < _FEW_VALUES or _dispersion(sample) > _MANY_COPIES


def _usual_count(sample: Tally) -> float:
    """The mean count of a row's value. The total divided by it is Kish's effective size."""
    return float(sample.counts @ sample.counts / sample.total)


def _without_common_factor(sample: Tally) -> Tally:
    whole = sample.counts.astype(np.int64)
    if len(whole) < _FEWEST_TO_JUDGE or np.any(whole != sample.counts):
        return sample
    return replace(sample, counts=sample.counts / np.gcd.reduce(whole))


def _recording_step(sample: Tally) -> float:
    """The spacing of the grid that most rows lie on, or 0. The other rows may have more digits."""
    step = _common_gap(sample)
    # The largest count is capped, so that one atom doesn't pass for most rows.
    counts = np.sort(sample.counts)[::-1]
    counts[0] = counts[1]
    heavy = int(np.searchsorted(np.cumsum(counts), 0.75 * counts.sum())) + 1
    if heavy < 4 or counts[heavy - 1] < 4 * np.median(counts):
        return step
    coarse = _common_gap(sample.subset(sample.counts >= counts[heavy - 1]))
    return coarse if coarse > 1.5 * step else step


def _common_gap(sample: Tally) -> float:
    """The distance of which nearly all gaps between neighbouring values are multiples, or 0."""
    every = len(sample.values) // 5000 + 1
    gaps = np.diff(sample.values)[::every]
    weights = np.minimum(sample.counts[1:], sample.counts[:-1])[::every]
    if sample.counts.max() == sample.counts.min() == 1:
        return 0.0
    guess = np.quantile(gaps, 0.1, weights=weights, method="inverted_cdf")
    multiples = np.round(gaps / guess)
    is_near = multiples <= 20
    fits = is_near & (multiples > 0) & (np.abs(gaps / guess - multiples) < 0.03)
    # Among a handful of values, one gap that is a multiple of itself proves nothing.
    least_share = 0.5 if len(gaps) >= _FEWEST_TO_JUDGE else 0.7
    if weights[fits].sum() < max(0.85 * weights[is_near].sum(), least_share * weights.sum()):
        return 0.0
    return float(f"{gaps[fits].sum() / multiples[fits].sum():.12g}")


def _on_its_grid(sample: Tally) -> Tally:
    """Merge stray values into the nearest grid point, so that every value owns a whole step."""
    if not sample.step or np.diff(sample.values).min() > 0.9 * sample.step:
        return sample
    anchor = sample.values[sample.counts.argmax()]
    steps, firsts = np.unique(np.round((sample.values - anchor) / sample.step), return_index=True)
    return Tally(anchor + steps * sample.step, np.add.reduceat(sample.counts, firsts), sample.step)


def _split_atoms(sample: Tally) -> tuple[Tally, Tally]:
    """Point masses and the rest. A value is one if its excess over its neighbours pays for naming it."""
    counts, size = sample.counts, len(sample.counts)
    suspects = np.flatnonzero(counts >= _SMALLEST_ATOM * sample.total)
    around = np.pad(counts, 3)[suspects[:, None] + np.arange(7)]
    sides = around[:, [2, 4]], around[:, [1, 5]], around[:, [0, 6]]
    usual = np.median(sides, axis=0).max(axis=1)
    # The top of a steep but smooth rise is no point mass.
    gaps = np.pad(np.diff(sample.values), 1, constant_values=np.inf)
    is_adjacent = np.abs(gaps[suspects[:, None] + np.arange(2)] - sample.step) < 0.03 * sample.step
    rise = sides[0] * is_adjacent * np.clip((sides[0] + 3) / (sides[1] + 3), 1, 20)
    is_steep = rise.max(axis=1, initial=0) > counts[suspects] / 2.5
    unit = max(_dispersion(sample.subset(counts < counts.max())), 1) if size > _FEWEST_TO_JUDGE else 1
    usual = np.maximum(usual, min(unit, np.median(counts)))
    seen = counts[suspects]
    saving = (seen * np.log(seen / usual) - seen + usual) / unit
    is_atom = (seen > 3 * usual) & (saving > np.log(size) + np.log(sample.total / unit) / 2) & ~is_steep
    if size - is_atom.sum() < 2:
        is_atom[:] = False
    places = suspects[is_atom]

    # On a grid, the rest also puts its share on the atom's value, unless the atom lies apart from it.
    neighbours = np.minimum(sides[0], 1.5 * usual[:, None])
    left_behind = np.where(is_adjacent.all(axis=1), np.round(neighbours.mean(axis=1)), 0)[is_atom]
    rest = counts.copy()
    rest[places] = left_behind
    atoms = Tally(sample.values[places], counts[places] - left_behind)
    return atoms, replace(sample, counts=rest).subset(rest > 0)


def _dispersion(sample: Tally) -> float:
    """How many rows make one independent observation: 1, unless rows are copied, weighted or heaped.

    Ties in a continuous variable can only be copies, which Kish's formula counts. Ties from rounding
    are real observations, so what counts there is the scatter of counts about their neighbours'.
    """
    size = len(sample.counts)
    if size < _FEWEST_TO_JUDGE:
        return 1.0
    kish = _usual_count(sample)
    if sample.step and _ties_stand_alone(sample):
        return kish
    firsts = np.arange(1, size, int(np.clip(size // 40, 1, 8)))
    edges = (sample.values[firsts] + sample.values[firsts - 1]) / 2
    blocks = np.diff(sample.cumulative[firsts])
    bends = np.diff(np.log(blocks) - np.log(np.diff(edges)), 3)
    variances = np.convolve(1 / blocks, [1, 9, 9, 1], "valid")
    scatter = float(np.median(bends**2 / variances)) / 0.455
    if not sample.step and scatter > kish / 20:
        return kish
    return float(np.clip(scatter / (1 + 8 / np.sqrt(len(bends))), min(1, kish), kish))


def _ties_stand_alone(sample: Tally) -> bool:
    """Whether many rows sit on values that tower over the grid points beside them, as rounding never does."""
    counts = sample.counts
    is_adjacent = np.diff(sample.values) < 1.5 * sample.step
    beside = np.maximum(np.append(0, counts[:-1] * is_adjacent), np.append(counts[1:] * is_adjacent, 0))
    is_tower = counts > 3.5 * np.maximum(beside, min(counts.min(), 1))
    return bool(is_tower.sum() >= _FEWEST_TO_JUDGE / 2 and counts[is_tower].sum() > sample.total / 4)


def _near_values(sample: Tally) -> slice:
    """All but the few values at either end that lie many times the range of the others away."""
    values, size = sample.values, len(sample.values)
    most = min(_MOST_FAR_VALUES, size // 6)
    reach = _FAR_GAP * (values[size - 1 - most] - values[most])

    def far_at_end(ordered: Floats, counts: Floats) -> int:
        is_cut = np.abs(np.diff(ordered[: most + 1])) > reach
        is_cut &= np.cumsum(counts[:most]) <= sample.total / 5
        return int(np.flatnonzero(is_cut).max(initial=-1)) + 1

    return slice(far_at_end(values, sample.counts), size - far_at_end(values[::-1], sample.counts[::-1]))
