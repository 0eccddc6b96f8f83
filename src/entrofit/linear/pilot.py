"""The bounded sample on which a fit is planned: its start, its outlier rule and its kernel.

Rows are picked and ordered by a key that depends on their values in units of each column's range. So
the sample is the same whatever the order of the rows, their split into blocks, or their units.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from entrofit.linear.rows import Block, Rows, joined
from entrofit.linear.survey import Survey
from entrofit.runtime import Floats, compiled, kernel_input

WHOLE_UP_TO = 4096
FEWEST_ROWS, MOST_ROWS = 2048, 32768
MOST_CELLS = 300_000
ROWS_PER_COLUMN = 20
# An indicator of a rare level gets about this many rows, however small its share.
RARE_LEVEL_ROWS = 24
GOLDEN_RATIO = (5**0.5 - 1) / 2
KEY_TURNS = 1e5


class Pilot(NamedTuple):
    """Distinct rows in a pseudo-random order. Repeats of a row are merged into its weight."""

    block: Block
    fraction: float

    @property
    def is_whole(self) -> bool:
        return self.fraction >= 1


def draw_pilot(rows: Rows, survey: Survey) -> Pilot:
    span = survey.high - survey.low
    irrational = 1 + np.sqrt(np.arange(len(span)) + np.pi) * 7 % 1
    turns = np.divide(KEY_TURNS * irrational, span, out=np.zeros(len(span)), where=span > 1e-200)
    most = min(MOST_ROWS, MOST_CELLS // len(span))
    size = max(min(survey.rows // 5, most), FEWEST_ROWS, ROWS_PER_COLUMN * len(span))
    fraction = 1.0 if survey.rows <= max(WHOLE_UP_TO, size) else size / survey.rows
    rare = RARE_LEVEL_ROWS / np.maximum(survey.rows - survey.rows_at_low[:-1], 1) * (span[:-1] > 0)
    pick = partial(_pick, low=survey.low, turns=turns, rare=rare)

    block, keys = rows.gather(partial(pick, fraction=fraction, by_value=True), _merged)
    pilot, drawn = _distinct(block, keys), (keys < fraction).sum()
    if fraction < 1 and (abs(drawn / size - 1) > 0.15 or len(pilot.y) < 0.75 * len(keys)):
        # Repeated rows share one key, and would be taken or missed all together.
        fraction = min(8 * fraction, 1.0)
        pilot = _distinct(*rows.gather(partial(pick, fraction=fraction, by_value=False), _merged))
    return Pilot(pilot, fraction)


def _pick(
    block: Block, low: Floats, turns: Floats, rare: Floats, fraction: float, by_value: bool
) -> tuple[Block, Floats]:
    X = kernel_input(block.X)
    keys = _keys(X, block.y, low, turns)
    if fraction >= 1:
        return block._replace(X=X), keys
    lots = keys if by_value else block.positions * GOLDEN_RATIO % 1
    chosen = lots < fraction
    if by_value and chosen.sum() > 4 * fraction * len(keys) + 100:
        return block._replace(X=X).take(slice(0)), keys[:0]
    for column in np.flatnonzero(rare > fraction):
        chosen |= (X[:, column] > low[column]) & (lots < rare[column])
    picked = chosen.nonzero()[0]
    return block._replace(X=X).take(picked), keys[picked]


def _merged(parts: list[tuple[Block, Floats]]) -> tuple[Block, Floats]:
    return joined([block for block, _ in parts]), np.concatenate([keys for _, keys in parts])


def _distinct(block: Block, keys: Floats) -> Block:
    order = keys.argsort()
    ascending = keys[order]
    if (ascending[1:] > ascending[:-1]).all():
        return block.take(order)
    block = block.take(np.lexsort((block.y, keys)))
    differs = (block.y[1:] != block.y[:-1]) | (block.X[1:] != block.X[:-1]).any(axis=1)
    firsts = np.flatnonzero(np.append(True, differs))
    return block.take(firsts)._replace(weights=np.add.reduceat(block.weights, firsts))


@compiled
def _keys(X: Floats, y: Floats, low: Floats, turns: Floats) -> Floats:
    rows, columns = X.shape
    keys = np.empty(rows)
    for row in range(rows):
        # The offset keeps the row of all minima off the seam between 0 and 1.
        angle = GOLDEN_RATIO + (y[row] - low[columns]) * turns[columns]
        for j in range(columns):
            angle += (X[row, j] - low[j]) * turns[j]
        keys[row] = angle - np.floor(angle)
    return keys
