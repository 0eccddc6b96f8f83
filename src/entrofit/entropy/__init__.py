"""The kernel-sum engine: error entropy, its score and its curvature in O(n)."""

from entrofit.entropy.cells import Cells
from entrofit.entropy.error_entropy import (
    GAUSSIAN_ENTROPY,
    LEAST_SQUARES,
    Entropy,
    ErrorEntropy,
    GaussianEntropy,
    GridDensity,
    Kernel,
    ScoreMoments,
    error_entropy,
)
from entrofit.entropy.measures import check_bandwidth, information_potential, renyi_entropy

__all__ = [
    "GAUSSIAN_ENTROPY",
    "LEAST_SQUARES",
    "Cells",
    "Entropy",
    "ErrorEntropy",
    "GaussianEntropy",
    "GridDensity",
    "Kernel",
    "ScoreMoments",
    "check_bandwidth",
    "error_entropy",
    "information_potential",
    "renyi_entropy",
]
