"""Each feature, binned once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from entrofit.additive.cells import Cells, locate
from entrofit.runtime import Floats, Ints

MAX_NODES = 2048
# Larger values share the end node, so that no range overflows.
LARGEST = 1e300
# The middle half of the rows gets at least this share of a coordinate.
LEAST_BULK_SHARE = 1e-10
# It is spread evenly out to this many times its width.
BULK_REACH = 1e3
# Evened coordinates closer than this to the feature itself are not worth a second search.
UNEVEN = 0.15


@dataclass(frozen=True)
class Axis:
    """The nodes of one feature: values that occur in it, or the codes of its levels.

    `counts` has the rows at each node, and last the rows that miss a value. `coordinates` has the
    nodes mapped onto [0, 1] linearly and, for a skewed or clustered feature, also evenly. If `exact`,
    every value is a node.
    """

    column: int
    categorical: bool
    nodes: Floats
    cells: Cells
    counts: Floats
    coordinates: tuple[Floats, ...]
    exact: bool

    @property
    def repeats(self) -> bool:
        return bool(self.exact and self.counts[:-1].sum() >= 3 * len(self.nodes))

    @property
    def varies(self) -> bool:
        return bool(np.count_nonzero(self.counts) > 1)


def axis_of(
    column: int, values: Floats, levels: int, counts: Floats, more_nodes: Sequence[float] = ()
) -> Axis:
    """Bin a number, or a category of `levels` codes. A row stands for `counts` observations."""
    if levels:
        nodes, exact = np.arange(float(levels)), True
    else:
        nodes, exact = _nodes(values)
        nodes = np.union1d(nodes, more_nodes) if more_nodes else nodes
    cells = Cells((locate(nodes, values),), (len(nodes) + 1,))
    at_nodes = cells.sums(counts)
    coordinates = () if levels or len(nodes) < 2 else _coordinates(nodes, at_nodes[:-1])
    return Axis(column, bool(levels), nodes, cells, at_nodes, coordinates, exact)


def refuse_merged(name: str, axis: Axis, values: Floats) -> None:
    """One value beyond LARGEST at each end is a code. Several could not be told apart."""
    for end in axis.nodes[np.abs(axis.nodes) == LARGEST]:
        if len(beyond := np.unique(values[values * np.sign(end) >= LARGEST])) > 1:
            raise ValueError(
                f"Column {name!r} contains {len(beyond):,} different values beyond {end:g}. Rescale it."
            )


def spaced(coordinate: Floats, count: int) -> Ints:
    """The nodes nearest to `count` evenly spaced points, both ends among them."""
    ranks = np.interp(np.linspace(coordinate[0], coordinate[-1], count), coordinate, range(len(coordinate)))
    return np.unique(np.rint(ranks).astype(np.int64))


def _nodes(values: Floats) -> tuple[Floats, bool]:
    ordered = np.sort(values)
    ordered = ordered[: np.searchsorted(ordered, np.inf)].clip(-LARGEST, LARGEST)
    if not len(ordered):
        return np.zeros(1), True
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    if len(distinct) <= MAX_NODES:
        return distinct, True
    by_rank = np.linspace(0, len(distinct) - 1, MAX_NODES * 3 // 4).astype(np.int64)
    # Values on both sides of an even grid resolve the tails and the edges of gaps.
    above = np.searchsorted(distinct, np.linspace(distinct[0], distinct[-1], MAX_NODES // 8)[1:-1])
    return distinct[np.unique(np.concatenate([by_rank, above, np.maximum(above - 1, 0)]))], False


def _linear(nodes: Floats, counts: Floats) -> Floats:
    """Beside a no-data code such as 3.4e38 the other nodes would round to one, so they are spread a bit."""
    span = nodes[-1] - nodes[0]
    linear = (nodes - nodes[0]) / span
    low, high = nodes[np.searchsorted(np.cumsum(counts), np.array([0.25, 0.75]) * counts.sum())]
    width = high - low or np.diff(nodes).min()
    if width >= LEAST_BULK_SHARE * span:
        return linear
    linear += LEAST_BULK_SHARE * (nodes - low).clip(-BULK_REACH * width, BULK_REACH * width) / width
    return (linear - linear[0]) / (linear[-1] - linear[0])


def _coordinates(nodes: Floats, counts: Floats) -> tuple[Floats, ...]:
    linear = _linear(nodes, counts)
    if len(nodes) < 4:
        return (linear,)
    # Ranks themselves are too rough to carry a smooth curve, so divide by a running mean spacing.
    steps = np.diff(nodes)
    mass = np.sqrt(np.minimum(counts[1:], counts[:-1]) + 1)
    logs = np.log(steps / mass)
    running = np.append(0, np.cumsum(np.minimum(logs, np.quantile(logs, 0.98) + 5)))
    reach, at = max(2, len(steps) // 8), np.arange(len(steps))
    low, high = np.maximum(at - reach, 0), np.minimum(at + reach + 1, len(steps))
    evened = np.exp(np.minimum(np.log(steps) - (running[high] - running[low]) / (high - low), 50))
    evened = np.append(0, np.cumsum(np.minimum(evened, mass * max(3, len(steps) / 25))))
    evened /= evened[-1]
    return (linear, evened) if np.abs(evened - linear).max() > UNEVEN else (linear,)
