"""The row-by-row update of three filters that share one inverse Gram matrix.

- The narrow filter takes Newton steps on the entropy of its errors, and makes the predictions.
- The wide filter is recursive least squares with less weight on far errors. A narrow kernel cannot see
  a large error and is biased if the noise depends on X, so the narrow filter is put back on the wide
  one whenever they differ by more than chance.
- The quick filter remembers only a few rows. When the errors have grown and a frozen copy of it, the
  rival, predicts clearly better, the system has changed, and all start again from the quick one. A copy
  that kept moving would also gain from noise that is merely autocorrelated.

Every filter predicts LEVEL + weights @ (x - CENTRE), where both are means over the remembered rows.
"""

import math

import numpy as np

from entrofit.runtime import Floats, compiled

# Rows of `vectors`: four sets of weights, then three statistics of each column.
NARROW, WIDE, QUICK, RIVAL = range(4)
CENTRE = 4
PEAK = 5  # the largest recent squared distance from the centre
TREND = 6  # the aged sum of that distance times the relative size of the error
VECTORS = 7

# Entries of `running`.
ROWS, RESTARTS, RECORDED = range(3)
MEMORY = 3  # the sum of the rows' aged weights
LEVEL = 4
ANCHOR, QUICK_LEVEL, RIVAL_LEVEL = range(5, 8)  # above LEVEL; the anchor is where the score table sits
SIZE, QUICK_SIZE = range(8, 10)  # recent mean absolute errors
STREAK, STREAK_SIZE = range(10, 12)  # far errors in a row, and the least of them
USUAL = 12  # the long-run mean squared error, with far errors capped
EVIDENCE = 13  # of a change
VARIANCE = 14  # of the wide filter's errors
GAP = 15  # between the narrow and wide predictions, squared, per unit of leverage
TREND_NOISE = 16  # what chance alone makes of the squared length of TREND
LAST_Y, REPEATS = range(17, 19)  # the share of rows whose y equals the one before
OFFSET = 19  # gives back to the prediction what the weights took from the mean of a long tail
SQUARE = 20  # the recent mean squared error, less what the level's wandering explains
RUNNING = 21

FAR_IN_SIZES, QUICK_FAR_IN_SIZES = 3.5, 2.0
SIZE_ROWS, RIVAL_ROWS, GAP_ROWS, USUAL_ROWS = 16, 32, 64, 1024
# This many far errors in a row are a new size of error, not outliers.
LONGEST_STREAK = 8
# While the squared error is GROWTH times the usual, its excess over the rival's is evidence of a change.
GROWTH, RIVAL_HANDICAP = 2.2, 1.15
WANDER_IN_SDS = 2.0
# The quick filter must still be ahead when the evidence is in, or a burst of noise could force a restart.
RESTART_EVIDENCE, QUICK_LEAD = 12.0, 0.85
# The usual error grows slowly, or a change would become usual before it was noticed.
USUAL_CAP = 5.0
# The past, and with it the quick filter's error, counts as this many rows after a restart.
RESTART_MEMORY = 0.03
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
    whole_tail: bool,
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
        narrow = wide = quick = rival = 0.0
        for j in range(terms):
            centred[j] = X[row, j] - vectors[CENTRE, j]
        for j in range(terms):
            narrow += vectors[NARROW, j] * centred[j]
            wide += vectors[WIDE, j] * centred[j]
            quick += vectors[QUICK, j] * centred[j]
            rival += vectors[RIVAL, j] * centred[j]
        predictions[row] = running[LEVEL] + running[OFFSET] + narrow
        running[ROWS] += 1
        if running[ROWS] == 1:
            running[MEMORY], running[LEVEL], running[LAST_Y] = 1.0, y[row], y[row]
            for j in range(terms):
                vectors[CENTRE, j] = X[row, j]
            continue
        target = y[row] - running[LEVEL]
        error, wide_error = target - narrow - running[ANCHOR], target - wide
        quick_error, rival_error = (
            target - quick - running[QUICK_LEVEL],
            target - rival - running[RIVAL_LEVEL],
        )
        surprise = _watch_errors(running, y[row], wide_error, abs(quick_error), abs(rival_error))
        far = FAR_IN_SIZES * running[SIZE]

        before = forgetting * running[MEMORY]
        settled = robust and before > 4 * terms + 16
        scored = settled and len(knots) > 0
        ordinary = scored and knots[0] < error < knots[-1]
        weight = 1.0 if (ordinary and whole_tail) or not robust else _weight(wide_error, far)
        memory = running[MEMORY] = before + weight
        share, mass = weight / memory, weight * before / memory
        for j in range(terms):
            # A silent or constant column keeps its peak, which is all that is known of its units.
            live = X[row, j] != 0 and abs(centred[j]) > 1e-12 * abs(X[row, j])
            vectors[PEAK, j] = max(vectors[PEAK, j] * (forgetting if live else 1.0), weight * centred[j] ** 2)
        _bound_inverse(inverse, vectors, gain)
        leverage = _gain(inverse, centred, gain)
        if leverage < 0:
            # Rounding has spoilt the matrix. The bound fills it anew on the next row.
            inverse[:] = 0.0
            continue
        reach = mass / (forgetting + mass * leverage)
        _downdate(inverse, gain, reach, 1 / forgetting)
        if int(running[ROWS]) % 16 == 0:
            _mirror(inverse)

        wide_step = narrow_step = reach * wide_error
        quick_weight = _weight(quick_error, QUICK_FAR_IN_SIZES * running[QUICK_SIZE])
        quick_step = quick_weight * quick_error / (terms + 8 + memory * leverage)
        # The table does not fit the error of a row that the past says little about.
        if scored and leverage < 0.5:
            narrow_step = _looked_up(knots, steps, error) / (forgetting + leverage) if ordinary else 0.0
        if not (settled and leverage < 0.5):
            surprise = 0.0
        for j in range(terms):
            vectors[NARROW, j] += narrow_step * gain[j]
            vectors[WIDE, j] += wide_step * gain[j]
            vectors[QUICK, j] += quick_step * memory * gain[j]
            vectors[CENTRE, j] += share * centred[j]
            vectors[TREND, j] = forgetting * vectors[TREND, j] + surprise * centred[j]
        running[TREND_NOISE] = forgetting**2 * running[TREND_NOISE] + surprise**2 * leverage * memory
        running[LEVEL] += share * target
        running[OFFSET] += (ordinary * (1 - weight) * wide_error - running[OFFSET]) / (before + 1)
        running[ANCHOR] += _weight(error, far) * error / memory + share * (narrow - target)
        running[QUICK_LEVEL] += quick_step + share * (quick - target)
        running[RIVAL_LEVEL] += share * (rival - target)
        running[VARIANCE] += (
            ((weight * wide_error) ** 2 / (1 + leverage) - running[VARIANCE]) * 2 / (memory + 2)
        )
        if leverage > 0:
            running[GAP] += ((narrow - wide) ** 2 / leverage - running[GAP]) / GAP_ROWS

        changed = running[EVIDENCE] > RESTART_EVIDENCE and running[QUICK_SIZE] < QUICK_LEAD * running[SIZE]
        # With hardly more rows than terms, least squares is bound to predict badly.
        if restart and changed and memory > 2 * terms:
            _restart(vectors, inverse, running)
            settled = scored = False
        elif running[QUICK_SIZE] > STRAY_RATIO * running[SIZE]:
            running[QUICK_LEVEL], running[QUICK_SIZE] = 0.0, running[SIZE]
            _copy(vectors, WIDE, QUICK)
        if int(running[ROWS]) % RIVAL_ROWS == 0:
            running[RIVAL_LEVEL] = running[QUICK_LEVEL]
            _copy(vectors, QUICK, RIVAL)
        # Forgetting halves the weights' variance per unit of leverage once the memory is full.
        if not scored or running[GAP] > chance * running[VARIANCE] * (1 - memory * (1 - forgetting) / 2):
            running[GAP] = 0.0
            _copy(vectors, WIDE, NARROW)
        if not settled:
            running[ANCHOR] = running[OFFSET] = 0.0
            continue
        errors[int(running[RECORDED])] = error
        running[RECORDED] += 1
        if running[RECORDED] == len(errors):
            return row + 1
    return len(y)


@compiled
def _watch_errors(running: Floats, y: float, error: float, quick_size: float, rival_size: float) -> float:
    """Update the sizes of the errors and the evidence of a change. Returns size / recent size - 1, capped."""
    repeated, running[LAST_Y] = y == running[LAST_Y], y
    rate = max(1 / USUAL_ROWS, 2 / running[ROWS])
    running[REPEATS] += (repeated - running[REPEATS]) * rate
    # Silence, or a y that is mostly zero, would shrink the size until every other row was an outlier.
    if repeated:
        return 0.0
    size = abs(error)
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
    recent = max(running[SIZE], 1e-150)
    far = FAR_IN_SIZES * recent
    size, quick_size, rival_size = min(size, far), min(quick_size, far), min(rival_size, far)
    # Errors far above the quick filter's are not usual however long they have lasted.
    usual = min(running[USUAL], 24 * running[QUICK_SIZE] ** 2)
    # Hum and drift move the level within the usual range of the noise, and are no change of system.
    wander = WANDER_IN_SDS * math.sqrt(usual)
    square = min(size, abs(error - min(max(running[RIVAL_LEVEL], -wander), wander))) ** 2
    running[SQUARE] += (square - running[SQUARE]) / SIZE_ROWS
    gained = -1.0
    if running[SQUARE] > GROWTH * usual + 1e-300:
        gained = (square - RIVAL_HANDICAP * rival_size**2) / running[SQUARE]
    running[EVIDENCE] = max(running[EVIDENCE] + min(max(gained, -2.0), 2.0), 0.0)
    capped = min(size**2, USUAL_CAP * running[USUAL]) if running[USUAL] else size**2
    # A wild start must not stay usual for thousands of rows.
    running[USUAL] = min(running[USUAL] + (capped - running[USUAL]) * rate, 100 * recent**2)
    running[SIZE] += (size - running[SIZE]) / SIZE_ROWS
    running[QUICK_SIZE] += (quick_size - running[QUICK_SIZE]) / SIZE_ROWS
    return size / recent - 1


@compiled
def _weight(error: float, far: float) -> float:
    return 1.0 if abs(error) <= far or far == 0 else (far / error) ** 2


@compiled
def _bound_inverse(inverse: Floats, vectors: Floats, column: Floats) -> None:
    """Where input is silent or collinear, forgetting would blow the inverse up.

    A made-up row that the filter already fits holds it down, whatever the column's units.
    """
    for j in range(len(column)):
        least, own = LEAST_INFORMATION * vectors[PEAK, j], inverse[j, j]
        if own <= 0 and least > 1e-300:
            inverse[j, j] = 1 / least
        elif own * least > 4:
            kept = 1 / (own * least)
            for i in range(len(column)):
                column[i] = inverse[j, i]
            _downdate(inverse, column, (1 - kept) / own, 1.0)
            for i in range(len(column)):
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
def _copy(vectors: Floats, source: int, destination: int) -> None:
    for j in range(vectors.shape[1]):
        vectors[destination, j] = vectors[source, j]


@compiled
def _restart(vectors: Floats, inverse: Floats, running: Floats) -> None:
    for i in range(len(inverse)):
        vectors[WIDE, i], vectors[TREND, i] = vectors[QUICK, i], 0.0
        for j in range(len(inverse)):
            inverse[i, j] *= running[MEMORY] / RESTART_MEMORY
    running[LEVEL] += running[QUICK_LEVEL]
    running[RIVAL_LEVEL] -= running[QUICK_LEVEL]
    running[MEMORY], running[SIZE] = RESTART_MEMORY, running[QUICK_SIZE]
    running[QUICK_LEVEL] = running[EVIDENCE] = running[TREND_NOISE] = running[RECORDED] = 0.0
    running[VARIANCE] = running[SQUARE] = 0.0
    running[RESTARTS] += 1
