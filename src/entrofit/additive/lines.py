"""Straight lines that pay only together, or only once the kept terms make room for them.

One term at a time misses both correlated features whose effects cancel, and many modest effects that hide
each other by counting as noise. A forward search on a sample's Gram matrix finds them.
"""

from collections.abc import Callable
from math import log1p

import numpy as np

from entrofit.additive.axes import Axis
from entrofit.additive.codes import coefficient_nats
from entrofit.additive.curves import FAMILY_NATS
from entrofit.runtime import Floats

# The search ends this many nats below its best.
PATIENCE_NATS = 8.0
# A line with less of its variance left than this is collinear with the terms.
LEAST_ROOM = 1e-4


def joint_lines(
    axes: list[Axis],
    kept: Floats,
    rows: slice,
    precision: Floats,
    scores: Floats,
    naming: Callable[[int], float],
) -> list[int]:
    """Which of these numbers to enter as lines.

    `kept` has the kept terms' values at the sampled `rows`. `naming` prices one more after so many lines.
    """
    roots = np.sqrt(precision[rows] * (precision.sum() / max(precision[rows].sum(), 1e-300)))
    lines = [np.append(axis.coordinates[0], _mean(axis)) for axis in axes]
    sums = np.array(
        [axis.cells.sums(scores) @ (line - line[-1]) for axis, line in zip(axes, lines, strict=True)]
    )
    columns = np.array(
        [axis.cells.of_rows(rows).at_rows(line) for axis, line in zip(axes, lines, strict=True)]
    )
    columns *= roots
    floor = LEAST_ROOM * np.einsum("ij,ij->i", columns, columns) + 1e-300
    basis = np.linalg.qr((np.vstack([np.ones(len(roots)), kept]) * roots).T)[0]
    columns -= (columns @ basis) @ basis.T
    weighted = precision > 0
    left = float(scores[weighted] ** 2 @ (1 / precision[weighted]))
    # Uneven weights leave fewer effective rows, and the scores' chi-square counts those.
    spare = min(int(weighted.sum()), left) - len(kept) - 1
    path: list[int] = []
    saved, best, count = 0.0, 0.0, 0
    while saved > best - PATIENCE_NATS and 2 * len(path) + 10 < spare:
        room = np.einsum("ij,ij->i", columns, columns)
        gains = np.where(room > floor, sums**2 / np.maximum(room, floor), 0)
        index = int(gains.argmax())
        if not 0 < gains[index] < left:
            break
        # The noise is learnt anew at each step.
        z_squared = -(spare - len(path) - 2) * log1p(-gains[index] / left)
        saved += z_squared / 2 - FAMILY_NATS - coefficient_nats(z_squared) - naming(len(path))
        path.append(index)
        if saved > best:
            best, count = saved, len(path)
        shares = columns @ columns[index] / room[index]
        left, sums = left - gains[index], sums - shares * sums[index]
        columns -= np.outer(shares, columns[index])
    return path[:count]


def _mean(axis: Axis) -> float:
    return float(np.average(axis.coordinates[0], weights=axis.counts[:-1]))
