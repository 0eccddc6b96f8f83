"""From cell moments to the density on the grid, and from there back to a polynomial in each cell.

Everything here is in units of one cell width.
"""

import math
from functools import lru_cache

import numpy as np

from entrofit.runtime import Floats, Ints, compiled


@lru_cache(maxsize=64)
def gaussian_taps(sd: float, reach: float, terms: int) -> Floats:
    """taps[k, j] is the coefficient of offset**k in the Gaussian from that offset to grid point j."""
    half = math.ceil(reach * sd)
    distance = np.arange(-half, half + 1) / sd
    gaussian = np.exp(-(distance**2) / 2) / (sd * math.sqrt(2 * math.pi))
    hermite = np.polynomial.hermite_e.hermevander(distance, terms - 1).T
    scale = np.array([sd**k * math.factorial(k) for k in range(terms)])
    return np.ascontiguousarray(hermite * gaussian / scale[:, None])


@compiled
def grid_density(index: Floats, moments: Floats, taps: Floats) -> tuple[Floats, Ints]:
    """The density on the occupied stretches laid end to end, and where each cell's taps start."""
    terms, span = taps.shape
    starts = np.zeros(len(index), np.int64)
    total = moments[0, 0]
    for cell in range(1, len(index)):
        starts[cell] = starts[cell - 1] + int(min(index[cell] - index[cell - 1], span))
        total += moments[cell, 0]
    density = np.zeros(starts[-1] + span)
    for cell in range(len(index)):
        start = np.uint64(starts[cell])
        for k in range(terms):
            moment = moments[cell, k] / total
            for j in range(span):
                density[start + np.uint64(j)] += moment * taps[k, j]
    return density, starts


@compiled
def entropy_polynomials(
    density: Floats, starts: Ints, moments: Floats, taps: Floats, order: int
) -> tuple[float, Floats, Floats]:
    """The entropy, each cell's polynomial for its derivative by mass, and a row's curvature on itself."""
    terms, span = taps.shape
    slope, bend = np.empty(len(density)), np.empty(len(density))
    value = 0.0
    if order == 1:
        for j in range(len(density)):
            height = max(density[j], 1e-300)
            slope[j] = -np.log(height)
            bend[j] = 1 / height
            value += height * slope[j]
    else:
        potential = 0.0
        for j in range(len(density)):
            potential += density[j] * density[j]
        value = -np.log(potential)
        for j in range(len(density)):
            slope[j] = -2 * density[j] / potential
            bend[j] = 2 / potential
    taylor, own = np.empty((len(starts), terms)), np.empty(len(starts))
    for cell in range(len(starts)):
        start = np.uint64(starts[cell])
        for k in range(terms):
            total = 0.0
            for j in range(span):
                total += slope[start + np.uint64(j)] * taps[k, j]
            taylor[cell, k] = total
        total = 0.0
        offset = moments[cell, 1] / moments[cell, 0]
        for j in range(span):
            tilt = taps[1, j] + offset * (2 * taps[2, j] + 3 * offset * taps[3, j])
            total += bend[start + np.uint64(j)] * tilt * tilt
        own[cell] = total
    return value, taylor, own


@compiled
def score_moments(
    moments: Floats, taylor: Floats, own: Floats, share: float
) -> tuple[float, float, float, float]:
    """Means of psi**2, psi', psi'**2, and of what psi' leaves out: a row's own `share` of the mass."""
    total = square = curvature = curvature_square = left_out = 0.0
    for cell in range(len(moments)):
        total += moments[cell, 0]
        left_out += share * own[cell] * moments[cell, 0]
        for a in range(4):
            slope_a = (a + 1) * taylor[cell, a + 1]
            bend_a = (a + 2) * (a + 1) * taylor[cell, a + 2] - (share * own[cell] if a == 0 else 0.0)
            curvature += bend_a * moments[cell, a]
            for b in range(4):
                bend_b = (b + 2) * (b + 1) * taylor[cell, b + 2] - (share * own[cell] if b == 0 else 0.0)
                square += slope_a * (b + 1) * taylor[cell, b + 1] * moments[cell, a + b]
                curvature_square += bend_a * bend_b * moments[cell, a + b]
    return square / total, curvature / total, curvature_square / total, left_out / total
