"""The engine's score for a batch of errors, as a table that the recursion can read row by row."""

import math
from dataclasses import dataclass, field

import numpy as np

from entrofit.entropy import LEAST_SQUARES, ErrorEntropy, Kernel, error_entropy
from entrofit.noise import Ties
from entrofit.noise.ties import ATOM_SHARE
from entrofit.online.fences import Fences
from entrofit.online.kernels import KernelRequest
from entrofit.runtime import Floats


@dataclass(frozen=True)
class ScoreTable:
    """Newton's step psi(e) / mean(psi') at ascending errors, straight in between.

    An error beyond the first or last knot is gross. An empty table leaves the fit to the wide filter.
    With `whole_tail`, less weight on far errors would bias the slopes, so only gross ones get less.
    """

    kernel: Kernel = LEAST_SQUARES
    knots: Floats = field(default_factory=lambda: np.empty(0))
    steps: Floats = field(default_factory=lambda: np.empty(0))
    whole_tail: bool = False

    def relearnt(
        self, errors: Floats, request: KernelRequest, parameters: int, dependent: bool, repeats: float
    ) -> "ScoreTable":
        """The table for these errors.

        `dependent` says that the noise depends on X, and `repeats` is the chance that two values of y tie.
        """
        if (fences := Fences.of(errors, np.ones(len(errors)))) is None:
            return ScoreTable()
        center, low, high, heavy = fences
        has_atom = repeats > ATOM_SHARE**2
        if has_atom:
            # Beside a spike of tied values, all the others look gross.
            reach = np.ptp(errors)
            low, high = errors.min() - reach, errors.max() + reach
        bulk = errors[(errors > low) & (errors < high)]
        weights = np.ones(len(bulk))
        whole_tail = has_atom or (dependent and not heavy)
        floor = math.inf if whole_tail else Ties(largest_share=repeats).bandwidth_floor(float(bulk.std()))
        kernel = request.settle(bulk, weights, parameters=parameters, floor=floor, previous=self.kernel)
        entropy = error_entropy(bulk, kernel, weights, center)
        curvature = max(entropy.moments(len(bulk)).curvature, entropy.moments(math.inf).curvature / 4)
        if not curvature > 0:
            return ScoreTable()
        if not isinstance(entropy, ErrorEntropy):
            knots = np.array([low, high])
            return ScoreTable(kernel, knots, entropy.score(knots)[0] / curvature, whole_tail)
        centres = entropy.cells.origin + entropy.cells.width * entropy.cells.index
        centres = np.unique(np.clip(np.r_[bulk.min(), centres, bulk.max()], bulk.min(), bulk.max()))
        steps = entropy.score(centres)[0] / curvature
        return ScoreTable(kernel, np.r_[low, centres, high], np.r_[steps[0], steps, steps[-1]], whole_tail)
