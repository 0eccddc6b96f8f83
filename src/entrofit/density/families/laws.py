"""Named laws of up to four parameters. Those with an origin take it from a stated bound, or fit it."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import expit, logit

from entrofit.coding import choice_bits
from entrofit.density import standard_laws as standard
from entrofit.density.candidate import Candidate, with_soft_ends
from entrofit.density.cells import Cells
from entrofit.density.law_fitting import Law, Parameter, fit_law
from entrofit.runtime import Floats

ODDS = 8

# Half of the code space goes to the normal law, and the rest is shared among at most this many.
_OTHER_LAWS = 32
NORMAL_BITS = choice_bits(2)
OTHER_BITS = choice_bits(2 * _OTHER_LAWS)
# Beyond this sum of its shapes a beta law is as good as a gamma law, and slow to evaluate.
_LARGEST_BETA_SIZE = 1000


def candidates(cells: Cells, bits_to_beat: float) -> Iterator[Candidate]:
    yield _uniform(cells)
    lower, upper = cells.quantile(np.array([0.03, 0.97]))
    direction = 1 if upper - cells.centre >= cells.centre - lower else -1
    laws = [*_on_the_line(cells, direction), *_from_an_origin(cells, direction), *_on_an_interval(cells)]
    if direction < 0:  # Weibull's law also leans left, when its shape is large.
        laws += [law for law in _from_an_origin(cells, 1) if law.name == "Weibull"]
    for law in laws:
        candidate = fit_law(law, cells, NORMAL_BITS if law.name == "normal" else OTHER_BITS, bits_to_beat)
        bits_to_beat = min(bits_to_beat, candidate.bits)
        yield candidate


def _uniform(cells: Cells) -> Candidate:
    counts, end_bits = cells.ending_at_extremes()
    start, end = cells.edges[[0, -1]]
    masses = cells.widths / (end - start)
    bits, data_bits = (
        cells.data_bits(masses, counts) + end_bits + OTHER_BITS,
        cells.data_bits(masses, cells.counts),
    )
    log_density = with_soft_ends(lambda x: np.full(len(x), -np.log(end - start)), cells)
    return Candidate("uniform", f"from {start:.4g} to {end:.4g}", bits - data_bits, data_bits, log_density)


def _on_the_line(cells: Cells, direction: int) -> Iterator[Law]:
    def law(name: str, shape: standard.Standard, scale: float, *logs: Parameter, sign: int = 1) -> Law:
        parameters = Parameter(0), Parameter(np.log(scale), np.log(scale)), *logs
        return Law(
            name,
            shape,
            cells.centre,
            sign * cells.spread,
            parameters,
            lambda at, *logs: (at, *map(np.exp, logs)),
        )

    yield law("normal", standard.NORMAL, 1)
    yield law("logistic", standard.LOGISTIC, 0.6)
    yield law("Laplace", standard.LAPLACE, 0.85)
    yield law("Cauchy", standard.CAUCHY, 0.55)
    yield law("Gumbel", standard.GUMBEL, 0.85, sign=direction)
    yield law("Student", standard.STUDENT, 0.85, Parameter(1.4, 1.4))
    yield law("exponential power", standard.EXPONENTIAL_POWER, 1.3, Parameter(0.6, 0.6, 0.5))
    yield law("asymmetric Laplace", standard.ASYMMETRIC_LAPLACE, 0.8, Parameter(0.2 * direction, 0, 0.4))

    # Mean and standard deviation barely move with the shape, which eases the search.
    def skew_normal(mean: Floats, log_deviation: Floats, log_slant: Floats) -> tuple[Floats, ...]:
        offset = np.sqrt(2 / np.pi * expit(2 * log_slant))
        scale = np.exp(log_deviation) / np.sqrt(1 - offset**2)
        return mean - scale * offset, scale, np.exp(log_slant)

    def lagged_normal(mean: Floats, log_deviation: Floats, log_lag: Floats) -> tuple[Floats, ...]:
        lag = np.exp(log_lag)
        scale = np.exp(log_deviation) / np.hypot(1, lag)
        return mean - scale * lag, scale, lag

    for name, shape, place, log_shape in (
        ("skew-normal", standard.SKEW_NORMAL, skew_normal, Parameter(1.2, 1.2, 0.4)),
        ("ex-Gaussian", standard.LAGGED_NORMAL, lagged_normal, Parameter(0.6, 0.6, 0.4)),
    ):
        moments = Parameter(0.15), Parameter(0.05)
        yield Law(name, shape, cells.centre, direction * cells.spread, (*moments, log_shape), place)

    def johnson(median: Floats, log_scale: Floats, lean: Floats, log_peak: Floats) -> tuple[Floats, ...]:
        scale = np.exp(log_scale + log_peak) / np.cosh(lean)
        return median - scale * np.sinh(lean), scale, lean * np.exp(log_peak), np.exp(log_peak)

    parameters = Parameter(0), Parameter(-0.1), Parameter(0, 0, 0.4), Parameter(0.3, 0.3, 0.4)
    yield Law("Johnson SU", standard.JOHNSON, cells.centre, cells.spread, parameters, johnson)


def _from_an_origin(cells: Cells, direction: int) -> Iterator[Law]:
    side = 0 if direction > 0 else 1
    anchor, unit = cells.edges[-side], direction * cells.spread
    log_median = np.log((cells.centre - anchor) / unit)
    log_scale, stops = Parameter(log_median + 0.3), (side == 0, side == 1)
    for name, shape in (("exponential", standard.EXPONENTIAL), ("half-normal", standard.HALF_NORMAL)):
        yield Law(name, shape, anchor, unit, [log_scale], lambda log: (0, np.exp(log)), stops)
    parameters = log_scale, Parameter(0.2, 0.1, 0.3)
    yield Law(
        "Pareto", standard.PARETO, anchor, unit, parameters, lambda log, tail: (0, np.exp(log), tail), stops
    )

    # A typical value and the width around it barely move with the origin, which eases the search.
    def gamma(gap: Floats, mean: Floats, deviation: Floats) -> tuple[Floats, ...]:
        return -gap, deviation**2 / (mean + gap), ((mean + gap) / deviation) ** 2

    def wald(gap: Floats, mean: Floats, deviation: Floats) -> tuple[Floats, ...]:
        return -gap, mean + gap, ((mean + gap) / deviation) ** 2

    def of_log(gap: Floats, typical: Floats, width: Floats) -> tuple[Floats, ...]:
        return -gap, typical + gap, width / (typical + gap)

    gap, stated_gap = _gap(cells, side), (anchor - cells.bounds[side]) / unit
    near, typical, far = np.sort((cells.quantile(np.array([0.16, 0.5, 0.84])) - anchor) / unit) + np.exp(
        gap.start
    )
    log_width = np.log(typical * np.log(far / near) / 2)
    for name, shape, place, starts in (
        ("gamma", standard.GAMMA, gamma, (np.log((near + typical + far) / 3), 0.1)),
        ("inverse Gaussian", standard.WALD, wald, (np.log((near + typical + far) / 3), 0.2)),
        ("lognormal", standard.LOGNORMAL, of_log, (log_median, log_width)),
        ("Weibull", standard.WEIBULL, of_log, (log_median + 0.2, log_width)),
        ("log-logistic", standard.LOG_LOGISTIC, of_log, (log_median, log_width - 0.5)),
        ("Fréchet", standard.FRECHET, of_log, (log_median - 0.2, log_width)),
    ):
        parameters = Parameter(starts[0], 0.4), Parameter(starts[1])
        if not cells.at_bound[side]:
            yield Law(name, shape, anchor, unit, (gap, *parameters), _from_logs(place))
        if np.isfinite(stated_gap):
            yield Law(name, shape, anchor, unit, parameters, _from_logs(place, stated_gap))


def _on_an_interval(cells: Cells) -> Iterator[Law]:
    anchor, span = cells.edges[0], (cells.edges[-1] - cells.edges[0]) / cells.spread
    mean = cells.counts @ (cells.edges[:-1] + cells.widths / 2 - anchor) / cells.total / cells.spread
    gaps = [_gap(cells, side) for side in (0, 1) if not cells.at_bound[side]]

    def interval(log_gaps: tuple[Floats, ...]) -> tuple[Floats, Floats]:
        below = np.zeros(()) if cells.at_bound[0] else np.exp(log_gaps[0])
        return -below, span + below + (0 if cells.at_bound[1] else np.exp(log_gaps[-1]))

    def beta(place: Floats, log_width: Floats, *log_gaps: Floats) -> tuple[Floats, ...]:
        start, length = interval(log_gaps)
        share = (span * expit(place) - start) / length
        size = np.minimum(share * (1 - share) * (length / np.exp(log_width)) ** 2, _LARGEST_BETA_SIZE)
        return start, length, share * size, (1 - share) * size

    def triangle(mode: Floats, *log_gaps: Floats) -> tuple[Floats, ...]:
        return *interval(log_gaps), expit(mode)

    parameters = Parameter(logit(mean / span)), Parameter(0.1), *gaps
    yield Law("beta", standard.BETA, anchor, cells.spread, parameters, beta)
    mode = Parameter(logit(np.clip(3 * mean / span - 1, 0.1, 0.9)), 0, 1)
    yield Law("triangular", standard.TRIANGULAR, anchor, cells.spread, (mode, *gaps), triangle)


def _gap(cells: Cells, side: int) -> Parameter:
    """The log of the distance from an end of the sample to the origin. Small distances are equally likely."""
    level = min(1.5 / cells.total, 0.3)
    distance = abs(cells.quantile(abs(side - level)) - cells.edges[-side])
    return Parameter(np.log(distance / cells.spread), 0, 1)


def _from_logs(place: Callable[..., tuple[Floats, ...]], *fixed: float) -> Callable[..., tuple[Floats, ...]]:
    return lambda *logs: place(*fixed, *map(np.exp, logs))
