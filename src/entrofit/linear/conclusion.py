"""From a solution to the finished fit: intercept, intervals, outliers and the gain over least squares."""

import math
from functools import partial
from typing import Any

import numpy as np

from entrofit.linear.geometry import Geometry, Line
from entrofit.linear.inference import Inference
from entrofit.linear.model import LinearFit, SetAside
from entrofit.linear.options import Options
from entrofit.linear.rows import Block, Rows
from entrofit.linear.screening import spread_features
from entrofit.linear.survey import Survey
from entrofit.linear.tuning import Outcome, Tuner
from entrofit.noise import IntervalModel, NoiseReport, NoiseShape, locate
from entrofit.runtime import Floats

# The fewer the rows, the fainter the sign of uneven noise at which intervals allow for a bias.
DOUBT_ROWS = 16


def conclude(tuner: Tuner, outcome: Outcome, survey: Survey, options: Options) -> tuple[LinearFit, SetAside]:
    solution, inference, spread, dependent = outcome
    kept, size = tuner.full.geometry, tuner.full.size
    coef = solution.line.coef
    line, spare = kept.line._replace(coef=coef), size - kept.parameters
    aside, products = tuner.full.rows.gather(partial(_outliers, kept=kept, line=line), _merged_outliers)
    positions = aside.positions
    everything = kept.including(products) if len(positions) else kept
    shift = (
        everything.line.level - kept.line.level - float((everything.line.center - kept.line.center) @ coef)
    )

    offset, level_variance = 0.0, kept.residual_square / kept.weight / max(spare, 1e-9)
    intercept_variance = inference.intercept_variance
    if options.location in ("median", "mode") or (options.location == "mean" and len(positions)):
        offset, scatter = _location(tuner.full.rows, line, options.location, shift, everything)
        intercept_variance += scatter / survey.size - level_variance
        level_variance = scatter / survey.size
    line = line._replace(level=line.level + offset)

    variance = inference.variance
    if options.bandwidth == "auto":
        doubtful = dependent or spread.p_value < DOUBT_ROWS / tuner.pilot.distinct
        variance = inference.variance_allowing_for_bias(doubtful)
    intercept_variance += float((variance - inference.variance) @ line.center**2)
    stderrs = np.sqrt(np.append(max(intercept_variance, 0), np.where(kept.aliased, np.nan, variance)))
    if spare < 0.5:
        stderrs[:] = np.nan

    sample = tuner.sample
    errors = sample.residuals(coef, line.intercept)
    fitted = sample.y - errors
    errors *= math.sqrt(size / max(spare, 0.5))
    features = spread_features(sample.X, fitted) if spread.curves else sample.X
    shape = NoiseShape.of(errors / spread.at(features), sample.weights)
    fit = LinearFit(
        estimates=np.append(line.intercept, coef),
        stderrs=stderrs,
        degrees_of_freedom=max(spare, 1.0),
        aliased=kept.aliased,
        center=line.center,
        column_covariance=kept.gram / kept.weight,
        covariance=inference.covariance,
        level_variance=level_variance,
        kernel=solution.kernel,
        intervals=IntervalModel.of(errors, sample.weights, fitted, features, spread, dependent),
        noise=NoiseReport(
            shape,
            dependent,
            tuner.ties.step,
            len(positions),
            shift,
            options.sets_rows_aside,
            options.bandwidth == "auto",
        ),
        least_squares=np.append(everything.line.intercept, everything.line.coef),
        precision_gain=_precision_gain(inference, everything, survey.size),
        widened=variance > 1.5 * inference.variance,
        rows=survey.rows,
        missing_rows=survey.missing,
        steps=solution.steps,
        converged=solution.converged,
        constant_target=bool(survey.rows > 1 and survey.low[-1] == survey.high[-1]),
    )
    return fit, aside._replace(fitted=aside.fitted + offset, residuals=aside.residuals - offset)


def _outliers(block: Block, kept: Geometry, line: Line) -> tuple[SetAside, Any]:
    if block.weights.all():
        return SetAside(block.positions[:0], *[block.y[:0]] * 3), 0.0
    aside = block._replace(weights=block.given_weights).take(np.flatnonzero(block.weights == 0))
    leverage = aside.weights * kept.leverage(aside.X)
    residuals = aside.residuals(line.coef, line.intercept)
    found = SetAside(aside.positions, aside.y - residuals, residuals, leverage / (1 + leverage))
    return found, kept.line.products(aside)


def _merged_outliers(parts: list[tuple[SetAside, Any]]) -> tuple[SetAside, Any]:
    found, products = zip(*parts, strict=True)
    return SetAside(*map(np.concatenate, zip(*found, strict=True))), sum(products)


def _location(
    rows: Rows, line: Line, location: str, shift: float, everything: Geometry
) -> tuple[float, float]:
    """The location of all rows' residuals from `line`, and n times its variance."""
    if location == "mean":
        return shift, everything.residual_square / everything.weight
    residuals, weights = rows.gather(partial(_all_residuals, line=line), np.hstack)
    return locate(residuals, weights, location)


def _all_residuals(block: Block, line: Line) -> Floats:
    return np.array([block.residuals(line.coef, line.intercept), block.given_weights])


def _precision_gain(inference: Inference, everything: Geometry, size: float) -> float:
    """Least squares' variance on all rows over ours, for the typical slope."""
    pooled = (
        everything.inverse.diagonal() * everything.residual_square / max(size - everything.parameters, 1e-9)
    )
    theirs, known = np.maximum(pooled, inference.least_squares_sandwich), inference.variance > 0
    ratios = np.sort(theirs[known] / inference.variance[known])
    return float(ratios[len(ratios) // 2]) if len(ratios) else math.nan
