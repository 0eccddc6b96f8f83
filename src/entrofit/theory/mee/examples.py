"""Two heteroskedastic models on [0, 1/2] and [1, 3/2], in which the least entropy is not at f* = 0."""

import math

import numpy as np

from entrofit.runtime import Floats
from entrofit.theory.integrals import Function
from entrofit.theory.mee.models import Region, RegressionModel
from entrofit.theory.mee.noise import Noise


def on_first_region(x: Floats) -> Floats:
    """The indicator of [0, 1/2]. With a constant, it spans the two-level functions."""
    return (np.asarray(x) < 0.75).astype(np.float64)


def two_level(gap: float) -> Function:
    """`gap` on [0, 1/2] and 0 on [1, 3/2]."""
    return lambda x: gap * on_first_region(x)


def _two_regions(first: Noise, second: Noise) -> tuple[Region, Region]:
    return Region(0.0, 0.5, first), Region(1.0, 1.5, second)


class Example51(RegressionModel):
    """Example 5.1: noise uniform on |e| < 1/2 in the first region, and on 1/2 < |e| < 3/2 in the second.

    The entropy is least at `target` plus a two-level function whose gap is 1 or -1.
    """

    least_entropy = -math.log(5 / 8)
    target_entropy = -math.log(3 / 8)
    minimiser_distance = 1 / 2

    def __init__(self, target: Function = np.zeros_like) -> None:
        noises = Noise.two_sided_uniform(0.0, 0.5), Noise.two_sided_uniform(0.5, 1.5)
        super().__init__(target, _two_regions(*noises))

    @staticmethod
    def two_level_entropy(gap: float) -> float:
        """R(f* + two_level(gap)) in closed form."""
        return -math.log(3 / 8 + max(0.0, 1 - abs(abs(gap) - 1)) / 4)


def skewed_model(target: Function = np.zeros_like) -> RegressionModel:
    """Noise Exp(1) - 1 in the first region and its mirror image in the second: every fixed h is biased."""
    return RegressionModel(target, _two_regions(Noise.exponential(), Noise.exponential().mirrored()))
