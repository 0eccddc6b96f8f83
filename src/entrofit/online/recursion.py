"""The row-by-row update of three filters that share one inverse Gram matrix.

- The narrow filter takes Newton steps on the entropy of its errors, and makes the predictions.
- The wide filter is recursive least squares with less weight on far errors. A narrow kernel cannot see
  a large error and is biased if the noise depends on X, so the narrow filter is put back on the wide one
  whenever they differ by more than chance.
- The quick filter remembers only a few rows. When it predicts clearly better, the system has changed,
  and the other two start again from it.
"""

import math

import numpy as np

from entrofit.runtime import Floats, compiled

# Rows of `vectors`. PEAK is the largest squared distance of each column from its centre.
NARROW, WIDE, QUICK, CENTRE, PEAK = range(5)
VECTORS = 5
# Entries of `running`. MEMORY is the sum of the rows' aged weights, and LEVEL their mean of y. OFFSET
# gives back to the mean what the robust weights took from a long tail. A SIZE is a mean absolute error.
ROWS, MEMORY, LEVEL, OFFSET, QUICK_LEVEL, SIZE, QUICK_SIZE, VARIANCE, GAP = range(9)
STREAK, STREAK_SIZE, RESTARTS, RECORDED = range(9, 13)
RUNNING = 13

FAR_IN_SIZES = 3.5
SIZE_ROWS = 16
GAP_ROWS = 64
VARIANCE_ROWS = 128
# This many far errors in a row are a new size of error, not outliers.
LONGEST_STREAK = 8
RESTART_RATIO = 1.5
RESTART_MEMORY = 2.0
# A quick filter this much worse than the wide one has strayed too far to find its own way back.
STRAY_RATIO = 2.0
# Every column keeps at least this share of the information in its largest row.
LEAST_INFORMATION = 1e-7


@compiled
def adapt(
    X: Floats,
    y: Floats,
    predictions: Floats,
    vectors: Floats,
    inverse: Floats,
    running: Floats,
    errors: Floats,
    knots: Floats,
    steps: Floats,
    forgetting: float,
    robust: bool,
    restart: bool,
) -> int:
    """Predict and learn each row in turn, in place, until `errors` is full. Returns the rows done."""
    terms = X.shape[1]
    centred, gain = np.empty(terms), np.empty(terms)
    # A chi-square on `terms` degrees of freedom, over its mean, rarely passes this.
    chance = 1 + 4 * math.sqrt(2 / terms) + 8 / terms
    for row in range(len(y)):
        narrow = wide = quick = 0.0
        for j in range(terms):
            centred[j] = X[row, j] - vectors[CENTRE, j]
        for j in range(terms):
            narrow += vectors[NARROW, j] * centred[j]
            wide += vectors[WIDE, j] * centred[j]
            quick += vectors[QUICK, j] * centred[j]
        predictions[row] = running[LEVEL] + running[OFFSET] + narrow
        running[ROWS] += 1
        if running[ROWS] == 1:
            running[MEMORY], running[LEVEL] = 1.0, y[row]
            for j in range(terms):
                vectors[CENTRE, j] = X[row, j]
            continue
        target = y[row] - running[LEVEL]
        error, wide_error, quick_error = target - narrow, target - wide, target - quick - running[QUICK_LEVEL]
        far = _track_sizes(running, abs(wide_error), abs(quick_error))
        weight = _weight(wide_error, far) if robust else 1.0

        before = forgetting * running[MEMORY]
        memory = running[MEMORY] = before + weight
        share = weight / memory
        _bound_inverse(inverse, vectors, centred, weight, gain)
        leverage = _gain(inverse, centred, gain)
        if leverage < 0:
            # Rounding has spoilt the matrix. The bound fills it anew on the next row.
            inverse[:] = 0.0
            continue
        mass = weight * before / memory
        reach = mass / (forgetting + mass * leverage)
        _downdate(inverse, gain, reach, 1 / forgetting)
        if int(running[ROWS]) % 16 == 0:
            _mirror(inverse)

        wide_step = narrow_step = reach * wide_error
        settled = robust and memory > 4 * terms + 16
        tied = not (settled and len(knots) > 0)
        if not tied:
            ordinary = knots[0] < error < knots[-1]
            if leverage < 0.5:
                narrow_step = _looked_up(knots, steps, error) / (forgetting + leverage) if ordinary else 0.0
            running[OFFSET] += ((1 - weight) * error * ordinary - running[OFFSET]) / memory
            if leverage > 0:
                running[GAP] += ((narrow - wide) ** 2 / leverage - running[GAP]) / GAP_ROWS
            tied = running[GAP] > chance * running[VARIANCE] * (1 - memory * (1 - forgetting) / 2)
        rate = max(1 / VARIANCE_ROWS, min(8 / memory, 1.0))
        running[VARIANCE] += ((weight * wide_error) ** 2 - running[VARIANCE]) * rate
        quick_step = _weight(quick_error, far) * quick_error / (terms + 8 + memory * leverage)
        running[QUICK_LEVEL] += quick_step + share * (quick - target)
        running[LEVEL] += share * target
        for j in range(terms):
            vectors[NARROW, j] += narrow_step * gain[j]
            vectors[WIDE, j] += wide_step * gain[j]
            vectors[QUICK, j] += quick_step * memory * gain[j]
            vectors[CENTRE, j] += share * centred[j]
        if restart and memory > 2 * terms + 16 and running[SIZE] > RESTART_RATIO * running[QUICK_SIZE]:
            _restart(vectors, inverse, running)
            settled, tied = False, True
        elif running[QUICK_SIZE] > STRAY_RATIO * running[SIZE]:
            running[QUICK_LEVEL], running[QUICK_SIZE] = 0.0, running[SIZE]
            for j in range(terms):
                vectors[QUICK, j] = vectors[WIDE, j]
        if tied:
            running[GAP] = 0.0
            for j in range(terms):
                vectors[NARROW, j] = vectors[WIDE, j]
        if settled:
            errors[int(running[RECORDED])] = error
            running[RECORDED] += 1
            if running[RECORDED] == len(errors):
                return row + 1
    return len(y)


@compiled
def _track_sizes(running: Floats, size: float, quick_size: float) -> float:
    """Update the typical sizes of the wide and quick errors. Returns the size from which one is far."""
    if running[SIZE] == 0:
        running[SIZE] = running[QUICK_SIZE] = size
    if size <= FAR_IN_SIZES * running[SIZE]:
        running[STREAK] = 0
    else:
        running[STREAK_SIZE] = min(size, running[STREAK_SIZE]) if running[STREAK] else size
        running[STREAK] += 1
        if running[STREAK] == LONGEST_STREAK:
            running[SIZE] = running[QUICK_SIZE] = running[STREAK_SIZE]
            running[STREAK] = 0
    far = FAR_IN_SIZES * running[SIZE]
    running[SIZE] += (min(size, far) - running[SIZE]) / SIZE_ROWS
    running[QUICK_SIZE] += (min(quick_size, far) - running[QUICK_SIZE]) / SIZE_ROWS
    return far


@compiled
def _weight(error: float, far: float) -> float:
    return 1.0 if abs(error) <= far else (far / error) ** 2


@compiled
def _bound_inverse(inverse: Floats, vectors: Floats, centred: Floats, weight: float, column: Floats) -> None:
    """Where input is silent or collinear, forgetting would blow the inverse up.

    A made-up row that the filter already fits holds it down, whatever the column's units.
    """
    for j in range(len(centred)):
        vectors[PEAK, j] = max(vectors[PEAK, j], weight * centred[j] * centred[j])
        least, own = LEAST_INFORMATION * vectors[PEAK, j], inverse[j, j]
        if own <= 0 and least > 1e-300:
            inverse[j, j] = 1 / least
        elif own * least > 4:
            kept = 1 / (own * least)
            for i in range(len(centred)):
                column[i] = inverse[j, i]
            _downdate(inverse, column, (1 - kept) / own, 1.0)
            for i in range(len(centred)):
                inverse[i, j] = inverse[j, i] = kept * column[i]


@compiled
def _gain(inverse: Floats, centred: Floats, gain: Floats) -> float:
    """Fill `gain` with inverse @ centred, and return the row's leverage."""
    leverage = 0.0
    for i in range(len(centred)):
        total = 0.0
        for j in range(len(centred)):
            total += inverse[i, j] * centred[j]
        gain[i] = total
        leverage += total * centred[i]
    return leverage


@compiled
def _downdate(inverse: Floats, direction: Floats, amount: float, growth: float) -> None:
    for i in range(len(direction)):
        factor = amount * direction[i]
        for j in range(len(direction)):
            inverse[i, j] = (inverse[i, j] - factor * direction[j]) * growth


@compiled
def _mirror(inverse: Floats) -> None:
    """Forgetting amplifies any asymmetry that rounding leaves."""
    for i in range(len(inverse)):
        for j in range(i):
            inverse[i, j] = inverse[j, i] = (inverse[i, j] + inverse[j, i]) / 2


@compiled
def _looked_up(knots: Floats, steps: Floats, error: float) -> float:
    below, span = 0, len(knots) - 1
    while span > 1:
        half = span // 2
        below += half * (knots[below + half] <= error)
        span -= half
    along = (error - knots[below]) / (knots[below + 1] - knots[below])
    return steps[below] + along * (steps[below + 1] - steps[below])


@compiled
def _restart(vectors: Floats, inverse: Floats, running: Floats) -> None:
    for i in range(len(inverse)):
        vectors[WIDE, i] = vectors[QUICK, i]
        for j in range(len(inverse)):
            inverse[i, j] *= running[MEMORY] / RESTART_MEMORY
    running[LEVEL] += running[QUICK_LEVEL]
    running[MEMORY], running[SIZE] = RESTART_MEMORY, running[QUICK_SIZE]
    running[QUICK_LEVEL] = running[OFFSET] = running[RECORDED] = 0.0
    running[RESTARTS] += 1
