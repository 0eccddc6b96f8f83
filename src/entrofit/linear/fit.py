"""A whole linear fit: survey, pilot, outlier screen, kernel and solution."""

import math

import numpy as np

from entrofit.linear.conclusion import conclude
from entrofit.linear.geometry import Geometry, Line
from entrofit.linear.model import LinearFit, SetAside
from entrofit.linear.options import SCHEDULES, Options
from entrofit.linear.pilot import draw_pilot
from entrofit.linear.rows import Block, LocalRows, Rows
from entrofit.linear.screening import learn_screen
from entrofit.linear.solver import Problem
from entrofit.linear.survey import survey_rows
from entrofit.linear.tuning import Tuner
from entrofit.noise import Ties, effective_rows


def fit_linear(rows: Rows, options: Options) -> tuple[LinearFit, SetAside]:
    survey, rows = survey_rows(rows, options.missing == "raise")
    if not survey.rows:
        raise ValueError("No row is left to fit: each one has a missing number or no weight.")
    pilot = draw_pilot(rows, survey)
    ties = Ties.of(pilot.block.y, pilot.block.weights)
    pilot_ridge = float(options.ridge) * pilot.block.weights.sum() / survey.weight
    screen = None if options.bandwidth == math.inf else learn_screen(pilot, ties, pilot_ridge)
    guess = screen.geometry.line if screen else _middle_row(pilot.block)
    sample, kept = pilot.block, rows
    if screen and options.sets_rows_aside:
        sample, kept = sample.take(~screen.flags(sample)), rows.transformed(screen.apply)

    distinct = effective_rows(sample.weights)
    sampled = LocalRows([sample])
    geometry = Geometry.of(kept, guess, float(options.ridge))
    size = survey.size * geometry.weight / survey.weight
    pilot_geometry = geometry if pilot.is_whole else Geometry.of(sampled, guess, pilot_ridge)
    tuner = Tuner(
        sample,
        Problem(sampled, pilot_geometry, distinct, distinct, options.max_iter),
        Problem(kept, geometry, size, min(distinct / pilot.fraction, size), options.max_iter),
        pilot.is_whole,
        ties,
        (1, 2) if options.order == "auto" else (int(options.order),),
        survey.counts,
    )
    if options.bandwidth == "auto":
        outcome = tuner.automatic(guess if screen else pilot_geometry.line)
    elif isinstance(options.bandwidth, str):
        factor, power = SCHEDULES[options.bandwidth]
        outcome = tuner.fixed(factor * tuner.scale(guess) * size**power, guess, choose=False)
    else:
        outcome = tuner.fixed(float(options.bandwidth), guess, choose=True)
    return conclude(tuner, outcome, survey, options)


def _middle_row(block: Block) -> Line:
    middle = np.sort(np.column_stack([block.X[:64], block.y[:64]]), axis=0)[min(len(block.y), 64) // 2]
    return Line(middle[:-1], np.zeros(len(middle) - 1), middle[-1])
