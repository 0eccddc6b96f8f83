"""The level of the fit: the mean of symmetric noise is its centre, which a kernel finds more precisely."""

import numpy as np
from scipy.special import expit

from entrofit.entropy import Kernel, error_entropy
from entrofit.noise import Ranked, effective_rows
from entrofit.runtime import Floats

# Skew is looked for in the errors clipped at each of these multiples of their scale.
CLIPS = (0.5, 1.5, 4.0, np.inf)
# At this squared z-score of skew, the mean and the centre count equally.
EVEN_ODDS = 7.0
FARTHEST = 1e6
START_ROWS = 4000


def symmetric_center(errors: Floats, weights: Floats, kernel: Kernel) -> tuple[float, float]:
    """The point that gives the errors and their mirror image the least entropy, and the belief in it.

    The belief is near 1 for errors that look symmetric, and falls to 0 with the evidence of skew.
    """
    few = slice(None, None, len(errors) // START_ROWS + 1)
    ranked, shares = Ranked.of(errors[few], weights[few]), weights / weights.sum()
    if not ranked.scale > 0:
        return 0.0, 0.0
    center = float(ranked.quantiles(np.linspace(0.1, 0.9, 17)).mean())
    errors = np.clip(errors, center - FARTHEST * ranked.scale, center + FARTHEST * ranked.scale)
    for rows in (few, few, slice(None)):
        centred, mass = errors[rows] - center, weights[rows]
        entropy = error_entropy(np.append(centred, -centred), kernel, np.tile(mass, 2), origin=0.0)
        curvature = entropy.moments(2 * effective_rows(mass)).curvature
        if not curvature > 0:
            return 0.0, 0.0
        influence = entropy.score(centred)[0] / curvature
        center += float(mass @ influence / mass.sum())
    skew = 0.0
    for limit in np.multiply(CLIPS, ranked.scale):
        clipped = np.clip(centred, -limit, limit)
        contrast = clipped - (shares @ (clipped == centred)) * influence
        skew = max(skew, (shares @ contrast) ** 2 / (shares @ contrast**2))
    return center, float(expit(EVEN_ODDS - skew * effective_rows(weights)))
