"""Bad leverage points whose residuals alone do not give them away.

A group a few standard deviations out in X, and a few out in y, overlaps the bulk in each. Along the
direction that combines the two it is cut off by a gap, or by a deep dip.
"""

import math
from dataclasses import dataclass

import numpy as np

from entrofit.linear.geometry import Line, invert
from entrofit.linear.rows import Block
from entrofit.noise import Ranked, gap_fence
from entrofit.runtime import Bools, Floats

SUSPECT_SCALES = 2.5
FEWEST_ROWS = 3
NEAREST = 4.5
LEAST_DISTANCE_IN_X = 2.0
LEAST_SUSPECT_SHARE = 0.6
DIP_DEPTH = 4


@dataclass(frozen=True)
class Cluster:
    """The rows with x @ along_x + y * along_y beyond `fence`."""

    along_x: Floats
    along_y: float
    fence: float

    def holds(self, block: Block) -> Bools:
        return block.X @ self.along_x + block.y * self.along_y > self.fence


def find_cluster(block: Block, line: Line, scores: Floats, floor: float) -> Cluster | None:
    """`scores` are the residuals from a robust `line`, corrected for leverage."""
    ranked = Ranked.of(scores, block.weights)
    median, lower, upper = ranked.quantiles((0.5, 0.25, 0.75))
    # The nearer quartile is the one that the cluster has not moved.
    reach = SUSPECT_SCALES * max(min(median - lower, upper - median) / 0.6745, floor)
    sides = scores > median + reach, scores < median - reach
    table = line.table(block, np.ones(len(scores)))[:, 1:]
    products = line.products(block._replace(weights=1.0 * ~(sides[0] | sides[1])))
    middle = products[0, 1:] / products[0, 0]
    covariance = products[1:, 1:] / products[0, 0] - middle[:, None] * middle
    covariance[-1, -1] = max(covariance[-1, -1], (reach / SUSPECT_SCALES) ** 2)
    # Any indicator has a gap, and a level with wide noise is no cluster of errors.
    precision = invert(covariance, 0.0, _two_valued(table))
    for suspects in sides:
        if (count := int(suspects.sum())) < FEWEST_ROWS:
            continue
        chance = math.sqrt(table.shape[1] / count)
        offset = np.sort(table[suspects], axis=0)[count // 2] - middle
        if offset[:-1] @ precision[:-1, :-1] @ offset[:-1] < (LEAST_DISTANCE_IN_X + chance) ** 2:
            continue
        direction = precision @ offset
        along = table @ direction
        ranked = Ranked.of(along, block.weights)
        fence = ranked.median + gap_fence(ranked, ranked.median, NEAREST + chance)
        fence = min(fence, _dip_fence(ranked, NEAREST + chance))
        beyond = along > fence
        if beyond.sum() >= FEWEST_ROWS and suspects[beyond].mean() >= LEAST_SUSPECT_SHARE:
            along_x = direction[:-1] - direction[-1] * line.coef
            return Cluster(along_x, direction[-1], fence + line.center @ along_x + line.level * direction[-1])
    return None


def _dip_fence(ranked: Ranked, nearest: float) -> float:
    """Among many rows the tails of two groups meet. The thinnest place before a far peak; inf if none."""
    lower, median = ranked.quantiles((0.16, 0.5))
    starts = median + (median - lower) * np.arange(2, 12, 0.25)
    counts = np.diff(ranked.values.searchsorted([starts, starts + median - lower]), axis=0)[0]
    far = starts >= median + (nearest - 0.5) * (median - lower)
    peak = int((counts * far).argmax())
    dip = int(counts[: peak + 1].argmin())
    deep = far[peak] and counts[peak] >= DIP_DEPTH * (counts[dip] + 2)
    return float(starts[dip] + (median - lower) / 2) if deep else math.inf


def _two_valued(table: Floats) -> Bools:
    few = table[:128]
    flags = ((few == few.min(axis=0)) | (few == few.max(axis=0))).all(axis=0)
    flags[-1] = False
    return flags
