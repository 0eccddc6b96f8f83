"""A Markov chain over the knots of a quadratic spline for the log-density.

Knots sit on cell edges. A single knot lets the curvature change, a double one is a kink and a triple
one a jump. The steps between neighbouring B-spline coefficients follow Student's law, and each set
of knots is judged with its coefficients integrated out by Laplace's method.
"""

import math

import numpy as np

from entrofit.runtime import Floats, Ints, compiled

_TAIL = 4.0
_LOG_STUDENT = math.lgamma((_TAIL + 1) / 2) - math.lgamma(_TAIL / 2) - math.log(_TAIL / 2) / 2
_KINK_CHANCE, _JUMP_CHANCE = 0.1, 0.1
_KNOT_NATS = 0.3
_USUAL_STEP = 3.0
MOST_COEFFICIENTS = 150


@compiled
def lay_basis(edges: Floats, points: Floats, knots: Ints, first: Ints, basis: Floats) -> int:
    """The three B-splines that reach each cell, at one point in it. Returns the number of B-splines."""
    cells = len(points)
    sequence = np.empty(MOST_COEFFICIENTS + 6)
    length = 0
    for edge in range(cells + 1):
        for _ in range(knots[edge]):
            sequence[length] = edges[edge]
            length += 1
        if edge < cells:
            first[edge] = length - 3
    before = start = end = after = falling = rising = 0.0
    for cell in range(cells):
        if knots[cell]:
            at = first[cell]
            before, start, end, after = sequence[at + 1], sequence[at + 2], sequence[at + 3], sequence[at + 4]
            falling, rising = 1 / ((end - before) * (end - start)), 1 / ((after - start) * (end - start))
        left, right = (end - points[cell]) ** 2 * falling, (points[cell] - start) ** 2 * rising
        basis[cell, 0], basis[cell, 1], basis[cell, 2] = left, 1 - left - right, right
    return length - 3


@compiled
def solve_banded(bands: Floats, right: Floats, size: int) -> float:
    """Solve a symmetric system with two bands beside the diagonal in place. Returns its log-determinant."""
    log_determinant = 0.0
    for row in range(size):
        pivot = bands[row, 0]
        log_determinant += math.log(pivot)
        near, far = bands[row, 1] / pivot, bands[row, 2] / pivot
        bands[row + 1, 0] -= near * bands[row, 1]
        bands[row + 1, 1] -= near * bands[row, 2]
        bands[row + 2, 0] -= far * bands[row, 2]
        right[row + 1] -= near * right[row]
        right[row + 2] -= far * right[row]
    for row in range(size - 1, -1, -1):
        right[row] = (right[row] - bands[row, 1] * right[row + 1] - bands[row, 2] * right[row + 2]) / bands[
            row, 0
        ]
    return log_determinant


@compiled
def fit_coefficients(
    counts: Floats,
    log_widths: Floats,
    first: Ints,
    basis: Floats,
    scale: float,
    needed: float,
    guess: Floats,
    fitted: Floats,
    coefficients: Floats,
) -> float:
    """Newton's method for Poisson counts. Returns the log evidence, or -inf if it can't reach `needed`.

    `guess` and `fitted` hold the log of each cell's expected count, and the count itself.
    """
    size = len(coefficients)
    bands, target, kept = np.empty((size + 2, 3)), np.empty(size + 2), np.empty(size)
    spread, best, log_determinant = _TAIL * scale * scale, -np.inf, 0.0
    constant = (size - 1) * (_LOG_STUDENT - math.log(scale))
    source = guess
    for attempt in range(30):
        if attempt:
            height = constant
            for cell in range(len(counts)):
                at = first[cell]
                log_mean = log_widths[cell] + basis[cell, 0] * coefficients[at]
                log_mean += basis[cell, 1] * coefficients[at + 1] + basis[cell, 2] * coefficients[at + 2]
                fitted[0, cell], fitted[1, cell] = log_mean, math.exp(min(log_mean, 60.0))
                height += counts[cell] * min(log_mean, 60.0) - fitted[1, cell]
            for at in range(size - 1):
                step = coefficients[at + 1] - coefficients[at]
                height -= (_TAIL + 1) / 2 * math.log(1 + step * step / spread)
            if not height > best - 1e-3:
                for at in range(size):
                    coefficients[at] = (coefficients[at] + kept[at]) / 2
                continue
            best, source = height, fitted
        for at in range(size + 2):
            bands[at, 0] = bands[at, 1] = bands[at, 2] = target[at] = 0.0
        for cell in range(len(counts)):
            at, mean = first[cell], source[1, cell]
            # The first pass refits the curve of other knots; later ones find a step from the present one.
            pull = counts[cell] - mean + (0.0 if attempt else mean * (source[0, cell] - log_widths[cell]))
            left, middle, right = basis[cell, 0], basis[cell, 1], basis[cell, 2]
            target[at] += pull * left
            target[at + 1] += pull * middle
            target[at + 2] += pull * right
            bands[at, 0] += mean * left * left
            bands[at, 1] += mean * left * middle
            bands[at, 2] += mean * left * right
            bands[at + 1, 0] += mean * middle * middle
            bands[at + 1, 1] += mean * middle * right
            bands[at + 2, 0] += mean * right * right
        for at in range(size - 1):
            step = coefficients[at + 1] - coefficients[at] if attempt else 0.0
            stiffness = (_TAIL + 1) / (spread + step * step) if attempt else 0.3 / (scale * scale)
            bands[at, 0] += stiffness
            bands[at + 1, 0] += stiffness
            bands[at, 1] -= stiffness
            target[at] += stiffness * step
            target[at + 1] -= stiffness * step
        for at in range(size):
            kept[at] = target[at]
        log_determinant = solve_banded(bands, target, size)
        promise = 0.0
        for at in range(size):
            promise += kept[at] * target[at]
        if attempt:
            evidence = best - log_determinant / 2
            if promise < 0.05:
                return evidence + promise / 2
            if not evidence + 1.5 * promise + 1 > needed:
                break
        for at in range(size):
            kept[at] = coefficients[at] if attempt else target[at]
            coefficients[at] = kept[at] + target[at] if attempt else target[at]
    return -np.inf


@compiled
def layout_nats(knots: Ints) -> float:
    """The code length of the number of inner knots, their places and their kinds."""
    places, number, nats = len(knots) - 2, 0, -math.log(1 - math.exp(-_KNOT_NATS))
    for edge in range(1, places + 1):
        if knots[edge]:
            number += 1
            chance = _JUMP_CHANCE if knots[edge] == 3 else _KINK_CHANCE
            nats += _KNOT_NATS - math.log(1 - _KINK_CHANCE - _JUMP_CHANCE if knots[edge] == 1 else chance)
    return nats + math.lgamma(places + 1) - math.lgamma(number + 1) - math.lgamma(places - number + 1)


@compiled
def propose(knots: Ints, trial: Ints, draws: Floats) -> bool:
    """Add, drop, move or change one knot of `trial`. The moves leave the prior on knots unchanged."""
    places, number, size = len(knots) - 2, 0, 3
    for edge in range(1, places + 1):
        number += knots[edge] > 0
        size += knots[edge]
    kind = 2 if draws[2] < _KINK_CHANCE else 3 if draws[2] < _KINK_CHANCE + _JUMP_CHANCE else 1
    if size > MOST_COEFFICIENTS - 3 and not 0.28 <= draws[0] < 0.9:
        return False
    if draws[0] < 0.28:
        edge = 1 + int(draws[1] * places)
        trial[edge] = kind
        return knots[edge] == 0 and draws[0] < 0.28 * math.exp(-_KNOT_NATS)
    if number == 0:
        return False
    edge, skipped = 0, int(draws[1] * number)
    while skipped >= 0:
        edge += 1
        skipped -= knots[edge] > 0
    if draws[0] >= 0.9:
        trial[edge] = kind
        return kind != knots[edge]
    trial[edge] = 0
    if draws[0] < 0.56:
        return True
    distance = int((2 + places / (number + 1)) ** abs(2 * draws[2] - 1))
    target = edge + distance if draws[2] > 0.5 else edge - distance
    if not 0 < target <= places or knots[target]:
        return False
    trial[target] = knots[edge]
    return True


@compiled
def run_chain(
    edges: Floats,
    counts: Floats,
    draws: Floats,
    knots: Ints,
    current: Floats,
    scale: float,
    roots: Floats,
    visits: Floats,
) -> tuple[float, float]:
    """One step per row of `draws`, from `knots` and the curve `current`, which are updated.

    Over the last three quarters of the steps, `roots` sums the root of the intensity at the start, middle
    and end of each cell, and `visits` the share of steps with each kind of knot at each edge. Returns their
    mean log posterior and the last scale of the coefficients' steps.
    """
    cells = len(counts)
    points, log_widths = np.empty((3, cells)), np.empty(cells)
    for cell in range(cells):
        points[0, cell], points[2, cell] = edges[cell], edges[cell + 1]
        points[1, cell] = (edges[cell] + edges[cell + 1]) / 2
        log_widths[cell] = math.log(edges[cell + 1] - edges[cell])
    first, basis, fitted = np.empty(cells, np.int64), np.empty((cells, 3)), np.empty((2, cells))
    trial = np.empty(cells + 1, np.int64)
    coefficients, accepted = np.empty(MOST_COEFFICIENTS), np.zeros(MOST_COEFFICIENTS)
    evidence, total, steps = -np.inf, 0.0, len(draws)
    recorded = (steps - 1 - steps // 4) // 8 + 1
    for step in range(steps):
        for edge in range(cells + 1):
            trial[edge] = knots[edge]
        new_scale = scale
        if step % 16 == 15:
            new_scale = scale * math.exp(1.4 * (draws[step, 1] - 0.5))
        if step == 0 or step % 16 == 15 or propose(knots, trial, draws[step]):
            scale_nats = math.log(new_scale / _USUAL_STEP) ** 2 / 2
            needed = evidence + math.log(draws[step, 3]) + scale_nats
            size = lay_basis(edges, points[1], trial, first, basis)
            found = fit_coefficients(
                counts, log_widths, first, basis, new_scale, needed, current, fitted, coefficients[:size]
            )
            if found > needed:
                evidence, scale = found - scale_nats, new_scale
                for edge in range(cells + 1):
                    knots[edge] = trial[edge]
                for cell in range(cells):
                    current[0, cell], current[1, cell] = fitted[0, cell], fitted[1, cell]
                for at in range(size):
                    accepted[at] = coefficients[at]
        if step >= steps // 4 and (steps - 1 - step) % 8 == 0:
            total += (evidence - layout_nats(knots)) / recorded
            for edge in range(1, cells):
                visits[edge, knots[edge]] += 1 / recorded
            for place in range(3):
                lay_basis(edges, points[place], knots, first, basis)
                for cell in range(cells):
                    at = first[cell]
                    log_height = basis[cell, 0] * accepted[at] + basis[cell, 1] * accepted[at + 1]
                    roots[place, cell] += math.exp((log_height + basis[cell, 2] * accepted[at + 2]) / 2)
    return total, scale
