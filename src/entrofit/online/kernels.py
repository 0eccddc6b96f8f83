"""The caller's choice of bandwidth and order, with whatever is "auto" settled from recent errors."""

import math
from dataclasses import dataclass

from entrofit.entropy import LEAST_SQUARES, Kernel, check_bandwidth
from entrofit.noise import choose_kernel, choose_order
from entrofit.runtime import Floats


@dataclass(frozen=True)
class KernelRequest:
    bandwidth: float | str = "auto"
    order: int | str = "auto"

    def __post_init__(self) -> None:
        if not isinstance(self.bandwidth, str):
            check_bandwidth(self.bandwidth)
        elif self.bandwidth != "auto":
            raise ValueError(f"bandwidth must be 'auto' or a number above 0, not {self.bandwidth!r}.")
        if self.order not in ("auto", 1, 2):
            raise ValueError(f"order must be 'auto', 1 (Shannon) or 2 (Rényi), not {self.order!r}.")

    def settle(
        self, errors: Floats, weights: Floats, *, parameters: float, floor: float, previous: Kernel
    ) -> Kernel:
        """As `noise.choose_kernel`, from the `previous` choice. A given bandwidth ignores `floor`."""
        orders = (1, 2) if self.order == "auto" else (int(self.order),)
        if self.bandwidth == "auto":
            if floor == math.inf:
                return LEAST_SQUARES
            # Wide kernels are all much alike, so a climb from one of them may never find the narrow ones.
            near = previous.bandwidth if previous.bandwidth < errors.std() else None
            return choose_kernel(
                errors, weights, parameters=parameters, floor=floor, orders=orders, near=near
            )
        kernel = Kernel(float(self.bandwidth), orders[-1])
        if len(orders) == 1 or kernel.is_least_squares:
            return kernel
        return choose_order(errors, weights, kernel.bandwidth, parameters=parameters)
