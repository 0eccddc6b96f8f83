"""The first rounds of a fit, which need no model of the noise."""

import math

import numpy as np

from entrofit.additive.backfit import Backfit
from entrofit.additive.losses import ClippedLoss
from entrofit.additive.rounds import Rounds
from entrofit.additive.strays import GROUP_ROWS, RemoteRows, in_bursts
from entrofit.runtime import Bools

CLIP = 1.5
# Scales by which a far row may miss every continuation of the fit to the others.
ALLOWANCE = 4.5
FAR_SCALES = 6.0
START_ROUNDS = 12


def robust_start(fit: Rounds, look_far: bool = True) -> Bools:
    """Huber rounds. Returns the rows far out in a feature that contradict the others."""
    remote = RemoteRows(fit.axes if look_far else [], fit.given)
    fit.weights = fit.given * ~remote.mask
    scale = _clipped_rounds(fit)
    if not remote.mask.any():
        return remote.mask
    wrong = remote.contradicting(fit.state, fit.y, ALLOWANCE * scale) & ~fit.on_atom
    if not wrong.any():
        fit.weights = fit.given
        fit.residuals = np.where(remote.mask, fit.y - fit.state.fitted, fit.residuals)
        # A few such rows are predicted too poorly by the others to be judged by their residuals.
        fit.trusted |= remote.mask & (remote.mask.sum() < GROUP_ROWS)
        if (np.abs(fit.residuals[remote.mask]) > ALLOWANCE * scale).any():
            # A kernel would not see them from so far away.
            _clipped_rounds(fit)
    return wrong


def least_squares(fit: Rounds, max_rounds: int) -> None:
    fit.state = Backfit(fit.axes, float(np.average(fit.y, weights=fit.weights)), len(fit.y))
    fit.residuals = fit.y - fit.state.fitted
    for _ in range(max_rounds):
        if fit.run(fit.squared_loss(fit.residuals, _optimism(fit))):
            break
    fit.learn_spread(refit_sizes=True)


def _clipped_rounds(fit: Rounds) -> float:
    scale, weights = fit.robust_scale(), fit.weights
    for _ in range(START_ROUNDS):
        # The loss is convex, so it would reward a curve for reaching even the farthest rows.
        residuals = fit.y - fit.state.fitted
        far = (np.abs(residuals) > max(FAR_SCALES * scale, 2 * np.ptp(fit.state.fitted))) & ~fit.trusted
        bursts = in_bursts(fit.axes, np.sign(residuals) * far)
        fit.weights = weights * ~bursts if weights @ bursts < weights.sum() / 4 else weights
        spread = np.full(len(fit.y), scale)
        loss = ClippedLoss(fit.y, fit.state.fitted, fit.weights / _optimism(fit) ** 2, spread, CLIP)
        settled, scale = fit.run(loss, tolerance=2.0), fit.robust_scale()
        if settled:
            break
    return scale


def _optimism(fit: Rounds) -> float:
    """In a small table no term pays while the others count as noise, so the first round assumes less."""
    return 1.0 if fit.count else min(1, math.sqrt(max(fit.given.sum() / 300, 0.15)))
