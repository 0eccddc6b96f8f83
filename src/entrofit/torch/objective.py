"""The loss of one output on one batch, and its derivative by each error."""

import math
from dataclasses import dataclass

import numpy as np

from entrofit.entropy import GAUSSIAN_ENTROPY, Kernel, error_entropy
from entrofit.runtime import Floats

# A kernel has no hold on an error far from the others, yet it may be something still to be learnt.
# Such errors keep the pull that squared error has at this many scales.
FAR_PULL_IN_SCALES = 1.0
FAR_IN_SCALES = 3.0


@dataclass(frozen=True)
class Objective:
    """entropy power - h**2 / 2 + mean**2, of the errors within [low, high] of the batch's median.

    The entropy power is the variance of the Gaussian with the same entropy, and the kernel adds h**2 / 2
    to it. So for Gaussian errors, or a wide kernel, this is the mean squared error. The mean supplies the
    level, which entropy cannot see. `scale` is that of recent errors, or 0 for no pull on far ones.
    """

    kernel: Kernel
    low: float = -math.inf
    high: float = math.inf
    scale: float = 0.0

    def evaluate(self, errors: Floats, shares: Floats) -> tuple[float, Floats]:
        """For finite errors and positive shares that sum to 1."""
        ordered = errors.copy()
        ordered.partition(len(errors) // 2)
        median = float(ordered[len(errors) // 2])
        gross = (errors < median + self.low) | (errors > median + self.high)
        kept = shares
        if np.count_nonzero(gross):
            kept = np.where(gross, 0.0, shares)
            kept /= kept.sum()
        level = float(kept @ errors)
        deviations = errors - level
        if self.kernel.is_least_squares:
            value, pull = float((kept * deviations) @ deviations), deviations
        else:
            # A grid that stays put keeps the value smooth in each error.
            entropy = error_entropy(errors, self.kernel, kept, median - median % self.kernel.cell_width)
            power = math.exp(2 * (entropy.value - GAUSSIAN_ENTROPY[self.kernel.order]))
            value, pull = power - self.kernel.bandwidth**2 / 2, power * entropy.score(errors)[0]
        gradient = 2 * kept * (pull + level)
        if self.scale:
            excess = np.abs(deviations) - FAR_IN_SCALES * self.scale
            far = (excess > 0) & gross if self.kernel.is_least_squares else excess > 0
            if np.count_nonzero(far):
                slopes = (2 * FAR_PULL_IN_SCALES * self.scale) * shares * far
                value += float(slopes @ excess)
                slopes *= np.sign(deviations)
                gradient += slopes - slopes.sum() * kept
        return value + level * level, gradient
