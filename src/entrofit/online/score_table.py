"""The engine's score for a batch of errors, as a table that the recursion can read row by row."""

import math
from dataclasses import dataclass, field

import numpy as np

from entrofit.entropy import LEAST_SQUARES, ErrorEntropy, Kernel, error_entropy
from entrofit.noise import find_outlier_rule
from entrofit.online.kernels import KernelRequest
from entrofit.runtime import Floats


@dataclass(frozen=True)
class ScoreTable:
    """Newton's step psi(e) / mean(psi') at ascending errors, straight in between.

    An error beyond the first or last knot is gross. An empty table leaves the fit to the wide filter.
    """

    kernel: Kernel = LEAST_SQUARES
    knots: Floats = field(default_factory=lambda: np.empty(0))
    steps: Floats = field(default_factory=lambda: np.empty(0))

    def relearnt(self, errors: Floats, request: KernelRequest, parameters: int) -> "ScoreTable":
        """The table for these errors. The search for a bandwidth starts from this table's."""
        rule = find_outlier_rule(errors, np.ones(len(errors)), np.zeros((len(errors), 1)))
        low, high = (rule.center + rule.spread.level * fence for fence in (rule.low, rule.high))
        bulk = errors[(errors > low) & (errors < high)]
        if len(bulk) < len(errors) / 2 or not 1e-70 < high - low < 1e70:
            return ScoreTable()
        weights = np.ones(len(bulk))
        near = self.kernel.bandwidth if len(self.knots) else None
        near = high - low if near == math.inf else near
        kernel = request.settle(bulk, weights, parameters=parameters, floor=0.0, near=near)
        entropy = error_entropy(bulk, kernel, weights, rule.center)
        curvature = max(entropy.moments(len(bulk)).curvature, entropy.moments(math.inf).curvature / 4)
        if not curvature > 0:
            return ScoreTable()
        if not isinstance(entropy, ErrorEntropy):
            knots = np.array([low, high])
            return ScoreTable(kernel, knots, entropy.score(knots)[0] / curvature)
        centres = entropy.cells.origin + entropy.cells.width * entropy.cells.index
        centres = np.unique(np.clip(np.r_[bulk.min(), centres, bulk.max()], bulk.min(), bulk.max()))
        steps = entropy.score(centres)[0] / curvature
        return ScoreTable(kernel, np.r_[low, centres, high], np.r_[steps[0], steps, steps[-1]])
