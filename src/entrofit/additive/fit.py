"""From an encoded table to an additive model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entrofit.additive.axes import Axis, axis_of, refuse_merged
from entrofit.additive.collinear import collinear_columns
from entrofit.additive.learning import learn_noise
from entrofit.additive.model import AdditiveFit
from entrofit.additive.placeholders import placeholder_rows
from entrofit.additive.rounds import RESOLUTION, Rounds
from entrofit.additive.rows import Rows
from entrofit.additive.start import least_squares, robust_start
from entrofit.additive.tabulate import tabulate
from entrofit.additive.terms import total_effect
from entrofit.coding import BITS_PER_NAT, real_bits, subset_bits
from entrofit.entropy import LEAST_SQUARES, Kernel, error_entropy
from entrofit.noise import IntervalModel, NoiseReport, NoiseShape, Ranked, fit_spread
from entrofit.runtime import Bools, Floats, Ints, kernel_input, map_in_threads

# In units of y's scale; squares of anything larger could overflow.
LARGEST = 1e100
# Unless y has a recording step, the data's code states it to this share of its scale.
STATED_TO = 2.0**-10


@dataclass(frozen=True)
class AdditiveRows:
    """What the fit says of each row of the table. `leverage` has one entry for each outlier."""

    fitted: Floats
    outliers: Bools
    leverage: Floats


def fit_additive(
    values: NDArray[Any],
    y: Floats,
    weights: Floats | None,
    *,
    names: Sequence[str],
    levels: Sequence[int],
    entropy: bool,
    max_pairs: int,
    max_rounds: int,
) -> tuple[AdditiveFit, AdditiveRows]:
    """`values` has no infinity. `levels` counts the codes of each category, and is 0 for a number."""
    rows = Rows.of(values, y, weights)
    center, unit = _center_and_unit(y[rows.index], rows.weights)

    def started(
        chosen: Ints, more_nodes: dict[int, list[float]], columns: int, look_far: bool
    ) -> tuple[Rounds, Bools]:
        """The first rounds on these rows and the first `columns`, and the far rows found wrong."""
        index, mass = rows.index[chosen], rows.weights[chosen]
        target = np.clip((y[index] - center) / unit, -LARGEST, LARGEST)
        axes = _axes(values, index, names, levels[:columns], mass, more_nodes)
        rounds = Rounds(axes, target, mass, max_pairs)
        if entropy:
            return rounds, robust_start(rounds, look_far)
        least_squares(rounds, max_rounds)
        return rounds, np.zeros(len(index), bool)

    inside = np.arange(len(rows.index))
    if entropy and (coded := placeholder_rows(values, rows.index, y, rows.weights)).any():
        # Copies of a coded row would otherwise lower the evidence that every other row is worth.
        rest = Rows.of(values, y, np.where(coded[rows.of_table], 0.0, 1.0 if weights is None else weights))
        rows = replace(rows, weights=rows.weights * (rest.weights.sum() / rows.weights[~coded].sum()))
        inside = inside[~coded]
    rounds, wrong = started(inside, {}, len(levels), look_far=True)
    varying = [axis.column for axis in rounds.axes]
    more_nodes = rounds.nodes_for_jumps(lambda column: values[rows.index[inside], column])
    if more_nodes or wrong.any():
        # Bin again, finely at the jumps, and so that wrong rows take no share of the features' ranges.
        inside = inside[~wrong]
        rounds, _ = started(inside, more_nodes, len(levels), look_far=not wrong.any())
    if entropy:
        learn_noise(rounds, max_rounds)
    if rounds.fits_only_chance():
        rounds, _ = started(inside, {}, columns=0, look_far=False)
        if entropy:
            learn_noise(rounds, max_rounds)

    level, terms = tabulate(
        rounds.state, names, rounds.weights, rounds.loss.precision, rounds.excess_variance(), unit
    )
    sizes = rounds.sizes
    size_terms = tabulate(sizes.state, names, sizes.precision, sizes.precision, 1.0, 1.0)[1]
    fitted = center + level + total_effect(terms, values)
    # The extra last entry serves the rows of weight zero.
    flags, leverage = np.append(np.ones(len(rows.index), bool), False), np.ones(len(rows.index) + 1)
    flags[inside], leverage[inside] = rounds.weights == 0, rounds.leverage
    outliers, gross = flags[rows.of_table], (y - fitted)[rows.index[flags[:-1]]]

    sample = rounds.kept_sample()
    at, mass, residuals = rows.index[inside[sample]], rounds.weights[sample], rounds.residuals[sample] * unit
    features = np.column_stack([fitted[at], sizes.scores[sample]])
    spread = fit_spread(features, residuals, mass, max(rounds.ties.step / 4, RESOLUTION) * unit)
    dependent, local = spread.depends_on_x or rounds.narrowest > 0, spread.at(features)
    resolution = (rounds.ties.step or STATED_TO) * unit
    row_bits = _bits_per_row((y - fitted)[at], mass, local if entropy else None, resolution)
    noise = NoiseReport(
        shape=NoiseShape.of(residuals / local, mass),
        dependent=dependent,
        step=rounds.ties.step * unit,
        outliers=int(outliers.sum()),
        outlier_shift=float(rows.weights[flags[:-1]] @ gross / rows.weights.sum()),
        screened=entropy,
        automatic=entropy,
    )
    used = rows.of_table >= 0
    fit = AdditiveFit(
        intercept=center + level,
        intercept_variance=float(unit**2 / rounds.loss.precision.sum()),
        terms=terms,
        size_terms=size_terms,
        intervals=IntervalModel.of(
            residuals * rounds.search_optimism(), mass, fitted[at], features, spread, dependent
        ),
        kernel=Kernel(rounds.kernel.bandwidth * unit, rounds.kernel.order),
        noise=noise,
        model_bits=rounds.state.model_nats() * BITS_PER_NAT,
        data_bits=float(rounds.weights.sum() * row_bits + _outlier_bits(gross, len(rows.index), resolution)),
        resolution=resolution,
        rows=int(used.sum()),
        missing=tuple(np.count_nonzero(np.isnan(values), axis=0).tolist()),
        constant=tuple(sorted(set(range(len(levels))) - set(varying))),
        collinear=collinear_columns(
            values, rows.index[inside], [column for column in varying if not levels[column]]
        ),
        rounds=rounds.count,
        converged=bool(rounds.converged),
    )
    return fit, AdditiveRows(fitted, outliers, leverage[rows.of_table[outliers]])


def _center_and_unit(y: Floats, weights: Floats) -> tuple[float, float]:
    every = slice(None, None, len(y) // 4096 + 1)
    center = float(np.quantile(y[every], 0.5, method="inverted_cdf", weights=weights[every]))
    distances = np.abs(y - center)
    distances = distances[distances > 0]
    return center, float(np.median(distances)) if len(distances) else abs(center) or 1.0


def _axes(
    values: NDArray[Any],
    index: Ints,
    names: Sequence[str],
    levels: Sequence[int],
    weights: Floats,
    more_nodes: dict[int, list[float]],
) -> list[Axis]:
    def binned(column: int) -> Axis:
        feature = kernel_input(values[:, column][index])
        axis = axis_of(column, feature, levels[column], weights, more_nodes.get(column, ()))
        refuse_merged(names[column], axis, feature)
        return axis

    return [axis for axis in map_in_threads(binned, range(len(levels))) if axis.varies]


def _bits_per_row(residuals: Floats, weights: Floats, spread: Floats | None, resolution: float) -> float:
    """Shannon's entropy of the residuals given their spread or, with no spread, that of a Gaussian."""
    if spread is None:
        nats = error_entropy(residuals / resolution, LEAST_SQUARES, weights).value
    else:
        errors = residuals / spread
        bandwidth = max(Ranked.of(errors, weights).scale * len(errors) ** -0.25, 0.01)
        nats = error_entropy(errors, Kernel(bandwidth, 1), weights).value
        nats += np.average(np.log(spread), weights=weights) - math.log(resolution)
    return max(nats, 0.0) * BITS_PER_NAT


def _outlier_bits(residuals: Floats, rows: int, resolution: float) -> float:
    """Which rows they are, and each one's residual, all at the length of the typical one."""
    if not len(residuals):
        return 0.0
    typical = min(float(np.median(np.abs(residuals))), LARGEST * resolution)
    return subset_bits(len(residuals), rows) + len(residuals) * real_bits(typical, resolution)
