"""What the caller may choose about a linear fit."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from entrofit.entropy import check_bandwidth
from entrofit.noise import LOCATIONS

# h = factor * robust scale of the residuals * n ** power
SCHEDULES = {"entropy": (1.0, -1 / 6), "regression": (2.0, 1 / 8)}


@dataclass(frozen=True)
class Options:
    bandwidth: float | str = "auto"
    order: int | str = "auto"
    location: str = "auto"
    ridge: float = 0.0
    missing: str = "drop"
    max_iter: int = 200

    def __post_init__(self) -> None:
        if not isinstance(self.bandwidth, str):
            check_bandwidth(self.bandwidth)
        elif self.bandwidth not in ("auto", *SCHEDULES):
            raise ValueError(
                "bandwidth must be 'auto', 'entropy', 'regression' or a number above 0, "
                f"not {self.bandwidth!r}."
            )
        if self.order not in ("auto", 1, 2):
            raise ValueError(f"order must be 'auto', 1 (Shannon) or 2 (Rényi), not {self.order!r}.")
        if self.location not in LOCATIONS:
            raise ValueError(f"location must be one of {LOCATIONS}, not {self.location!r}.")
        if not isinstance(self.ridge, Real) or not 0 <= float(self.ridge) < math.inf:
            raise ValueError(f"ridge must be a finite number of at least 0, not {self.ridge!r}.")
        if self.missing not in ("drop", "raise"):
            raise ValueError(f"missing must be 'drop' or 'raise', not {self.missing!r}.")
        if not isinstance(self.max_iter, Integral) or self.max_iter < 1:
            raise ValueError(f"max_iter must be a whole number of at least 1, not {self.max_iter!r}.")

    @property
    def sets_rows_aside(self) -> bool:
        """Least squares and the paper's estimator are defined on every row."""
        return self.bandwidth == "auto" or (self.bandwidth != math.inf and self.location != "mean")
