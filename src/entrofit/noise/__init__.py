"""What the regressors share about their noise: kernel, gross outliers, spread, location and intervals."""

from entrofit.noise.intervals import IntervalModel, check_level
from entrofit.noise.kernel_choice import choose_kernel, choose_order, dependent_floor, optimism
from entrofit.noise.location import LOCATIONS, locate
from entrofit.noise.outliers import OutlierRule, find_outlier_rule, gap_fence
from entrofit.noise.ranked import Ranked
from entrofit.noise.report import NoiseReport, rounded
from entrofit.noise.shape import NoiseShape
from entrofit.noise.spread import Spread, fit_spread, middle_drifts
from entrofit.noise.ties import Ties
from entrofit.noise.weights import are_counts, effective_rows

__all__ = [
    "LOCATIONS",
    "IntervalModel",
    "NoiseReport",
    "NoiseShape",
    "OutlierRule",
    "Ranked",
    "Spread",
    "Ties",
    "are_counts",
    "check_level",
    "choose_kernel",
    "choose_order",
    "dependent_floor",
    "effective_rows",
    "find_outlier_rule",
    "fit_spread",
    "gap_fence",
    "locate",
    "middle_drifts",
    "optimism",
    "rounded",
]
