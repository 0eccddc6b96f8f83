"""A histogram that chooses its own bins."""

import numpy as np
from numpy.typing import ArrayLike

from entrofit.density.partition import shortest_partition
from entrofit.density.recording import Recording, read_recording
from entrofit.density.tally import Tally, checked_sample, tally
from entrofit.runtime import Floats


def histogram(x: ArrayLike, *, weights: ArrayLike | None = None) -> tuple[Floats, Floats]:
    """The irregular histogram that describes a sample in the fewest bits.

    Bins are narrow where the density changes and wide where it doesn't. Rounded values get edges
    halfway between grid points, and a point mass gets a narrow bin of its own.

    Parameters
    ----------
    x : array-like of shape (n,) or (n, 1)
        Finite values. A constant sample gets one bin around its value.
    weights : array-like of shape (n,), optional
        Whole numbers count as repeated rows. Of other weights only the proportions matter.

    Returns
    -------
    density : ndarray of shape (bins,)
        The heights, as from ``numpy.histogram(x, edges, density=True)``.
    edges : ndarray of shape (bins + 1,)
        Increasing edges that cover every value, for ``plt.hist(x, bins=edges, density=True)``.
    """
    values, sizes = checked_sample(x, weights)
    sample = tally(values, sizes)
    if len(sample.values) == 1:
        edges = sample.values[0] + np.array([-1, 1]) * max(0.5, 1e-9 * abs(sample.values[0]))
    else:
        edges = _edges(read_recording(sample))
        edges[0], edges[-1] = min(edges[0], values.min()), max(edges[-1], values.max())
    return np.histogram(values, edges, weights=sizes, density=True)


def _widened_ends(sample: Tally, edges: Floats) -> Floats:
    """The density goes on past the last value, by a median of log 2 spacings. It is not taken past zero."""
    ends, counts = edges[[0, -1]], np.diff(np.append(sample.count_below(edges[:-1]), sample.total))
    outwards = np.array([-1, 1]) * np.log(2) * (np.diff(edges) / np.maximum(counts, 1))[[0, -1]]
    return np.where(np.sign(ends + outwards) == np.sign(ends), ends + outwards, ends / 2)


def _edges(recording: Recording) -> Floats:
    bulk, far = recording.bulk, recording.far.values
    edges = shortest_partition(bulk)
    if not bulk.step and not len(recording.atoms.values):
        edges[[0, -1]] = _widened_ends(bulk, edges)
    # A bin of no width could not be drawn, so atoms get a hundredth of the central range.
    lower, upper = bulk.values[np.searchsorted(bulk.cumulative[1:], np.array([0.02, 0.98]) * bulk.total)]
    width = max((upper - lower) / 100, bulk.step) or edges[-1] - edges[0]
    if bulk.step:
        width = bulk.step * (2 * (width // (2 * bulk.step)) + 1)
    for atom in recording.atoms.values:
        half = max(width / 2, 1e-15 * abs(atom))
        start, end = atom - half, atom + half
        if not bulk.step and atom <= bulk.values[0]:
            start, end = atom, atom + 2 * half
        elif not bulk.step and atom >= bulk.values[-1]:
            start, end = atom - 2 * half, atom
        edges = np.union1d(edges[(edges < start - half / 2) | (edges > end + half / 2)], [start, end])
    if len(far) and far[-1] > edges[-1]:
        # Bins are open on the right, and the largest near value belongs with the bulk.
        edges = np.append(edges[:-1], [np.nextafter(edges[-1], np.inf), far[-1]])
    return np.append(far[0], edges) if len(far) and far[0] < edges[0] else edges
