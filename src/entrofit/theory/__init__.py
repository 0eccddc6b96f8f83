"""The estimators and constructions of two papers, as they are stated. `theory.studies` runs their results.

"Consistency Analysis of Empirical MEE Algorithm" (an anonymous draft), and Chi and Geman,
"On the Consistency of Minimum Complexity Nonparametric Estimation".
"""

from entrofit.theory.complexity.cosines import CosineFamily, CosineSeries, cosine_basis
from entrofit.theory.complexity.estimators import (
    Estimate,
    density_estimate,
    practical_estimate,
    regression_estimate,
    resolvability,
)
from entrofit.theory.complexity.families import (
    DensityFamily,
    Lengths,
    ListedFamily,
    Member,
    RegressionFamily,
    Rows,
    stretch,
)
from entrofit.theory.complexity.histograms import HistogramFamily
from entrofit.theory.complexity.penalties import Penalty, barron_lambda, log_complexity
from entrofit.theory.complexity.permutations import ShuffledSteps, permuted
from entrofit.theory.complexity.steps import StepFamily
from entrofit.theory.complexity.sums import kraft_sum, light_tail_sum, log_strong_tail_sum
from entrofit.theory.complexity.twins import HoledHistograms, SpikedSteps
from entrofit.theory.integrals import kullback_leibler, l1_distance, moments, squared_error, truncated_error
from entrofit.theory.mee.examples import Example51, on_first_region, skewed_model, two_level
from entrofit.theory.mee.models import Region, RegressionModel
from entrofit.theory.mee.noise import Noise

__all__ = [
    "CosineFamily",
    "CosineSeries",
    "DensityFamily",
    "Estimate",
    "Example51",
    "HistogramFamily",
    "HoledHistograms",
    "Lengths",
    "ListedFamily",
    "Member",
    "Noise",
    "Penalty",
    "Region",
    "RegressionFamily",
    "RegressionModel",
    "Rows",
    "ShuffledSteps",
    "SpikedSteps",
    "StepFamily",
    "barron_lambda",
    "cosine_basis",
    "density_estimate",
    "kraft_sum",
    "kullback_leibler",
    "l1_distance",
    "light_tail_sum",
    "log_complexity",
    "log_strong_tail_sum",
    "moments",
    "on_first_region",
    "permuted",
    "practical_estimate",
    "regression_estimate",
    "resolvability",
    "skewed_model",
    "squared_error",
    "stretch",
    "truncated_error",
    "two_level",
]
