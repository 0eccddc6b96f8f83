"""Distribution functions and log-densities of named laws at location 0 and scale 1."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from entrofit.runtime import Floats

_LOG_ROOT_TAU = np.log(2 * np.pi) / 2


@dataclass(frozen=True)
class Standard:
    """Both functions take z and then the shape parameters, and are called only within the support."""

    cdf: Callable[..., Floats]
    log_pdf: Callable[..., Floats]
    support: tuple[float, float] = (-np.inf, np.inf)


def _of_log(law: Standard) -> Standard:
    """The law of exp(shape * z)."""
    return Standard(
        lambda z, shape: law.cdf(np.log(z) / shape),
        lambda z, shape: law.log_pdf(np.log(z) / shape) - np.log(z * shape),
        (0, np.inf),
    )


def _student_log_pdf(z: Floats, freedom: Floats) -> Floats:
    return (
        -(freedom + 1) / 2 * np.log1p(z * z / freedom)
        - np.log(freedom) / 2
        - special.betaln(freedom / 2, 0.5)
    )


def _pareto_log_survival(z: Floats, tail: Floats) -> Floats:
    return -np.log1p(np.maximum(tail * z, -1)) / tail


def _johnson_log_pdf(z: Floats, skew: Floats, peak: Floats) -> Floats:
    return NORMAL.log_pdf(peak * np.arcsinh(z) - skew) + np.log(peak / np.hypot(1, z))


def _asymmetric_laplace_cdf(z: Floats, ratio: Floats) -> Floats:
    tail = np.exp(np.minimum(z * ratio, -z / ratio)) / (1 + ratio**2)
    return np.where(z < 0, tail, 1 - tail * ratio**2)


def _lagged_log_pdf(z: Floats, lag: Floats) -> Floats:
    """A normal variable plus an exponential one of mean `lag`."""
    return special.log_ndtr(z - 1 / lag) + (0.5 / lag - z) / lag - np.log(lag)


def _wald_cdf(z: Floats, shape: Floats) -> Floats:
    root = np.sqrt(z)
    mirror = np.exp(2 * shape + special.log_ndtr(-np.sqrt(shape) * (root + 1 / root)))
    return special.ndtr(np.sqrt(shape) * (root - 1 / root)) + mirror


NORMAL = Standard(special.ndtr, lambda z: -z * z / 2 - _LOG_ROOT_TAU)
LOGISTIC = Standard(special.expit, lambda z: special.log_expit(z) + special.log_expit(-z))
LAPLACE = Standard(lambda z: (1 - np.sign(z) * np.expm1(-np.abs(z))) / 2, lambda z: -np.abs(z) - np.log(2))
CAUCHY = Standard(lambda z: np.arctan2(1, -z) / np.pi, lambda z: -np.log1p(z * z) - np.log(np.pi))
GUMBEL = Standard(lambda z: np.exp(-np.exp(-z)), lambda z: -z - np.exp(-z))
STUDENT = Standard(lambda z, freedom: special.stdtr(freedom, z), _student_log_pdf)
JOHNSON = Standard(lambda z, skew, peak: special.ndtr(peak * np.arcsinh(z) - skew), _johnson_log_pdf)
EXPONENTIAL_POWER = Standard(
    lambda z, power: (1 + np.sign(z) * special.gammainc(1 / power, np.abs(z) ** power)) / 2,
    lambda z, power: -(np.abs(z) ** power) - np.log(2) - special.gammaln(1 + 1 / power),
)
ASYMMETRIC_LAPLACE = Standard(
    _asymmetric_laplace_cdf, lambda z, ratio: np.minimum(z * ratio, -z / ratio) - np.log(ratio + 1 / ratio)
)
SKEW_NORMAL = Standard(
    lambda z, slant: special.ndtr(z) - 2 * special.owens_t(z, slant),
    lambda z, slant: np.log(2) + NORMAL.log_pdf(z) + special.log_ndtr(slant * z),
)
LAGGED_NORMAL = Standard(
    lambda z, lag: special.ndtr(z) - lag * np.exp(_lagged_log_pdf(np.maximum(z, -50), lag)), _lagged_log_pdf
)

EXPONENTIAL = Standard(lambda z: -np.expm1(-z), lambda z: -z, (0, np.inf))
HALF_NORMAL = Standard(
    lambda z: special.erf(z / np.sqrt(2)), lambda z: NORMAL.log_pdf(z) + np.log(2), (0, np.inf)
)
PARETO = Standard(
    lambda z, tail: -np.expm1(_pareto_log_survival(z, tail)),
    lambda z, tail: np.where(tail * z > -1, (1 + tail) * _pareto_log_survival(z, tail), -np.inf),
    (0, np.inf),
)
GAMMA = Standard(
    lambda z, shape: special.gammainc(shape, z),
    lambda z, shape: (shape - 1) * np.log(z) - z - special.gammaln(shape),
    (0, np.inf),
)
WALD = Standard(
    _wald_cdf,
    lambda z, shape: (np.log(shape) - 3 * np.log(z) - shape * (z - 1) ** 2 / z) / 2 - _LOG_ROOT_TAU,
    (0, np.inf),
)
LOGNORMAL, LOG_LOGISTIC, FRECHET = _of_log(NORMAL), _of_log(LOGISTIC), _of_log(GUMBEL)
WEIBULL = _of_log(Standard(lambda z: -np.expm1(-np.exp(z)), lambda z: z - np.exp(z)))

BETA = Standard(
    lambda z, a, b: special.betainc(a, b, z),
    lambda z, a, b: (a - 1) * np.log(z) + (b - 1) * np.log1p(-z) - special.betaln(a, b),
    (0, 1),
)
TRIANGULAR = Standard(
    lambda z, mode: np.where(z < mode, z * z / mode, 1 - (1 - z) ** 2 / (1 - mode)),
    lambda z, mode: np.log(2 * np.minimum(z / mode, (1 - z) / (1 - mode))),
    (0, 1),
)
