"""What a real parameter costs, once it is rounded to the precision that the data support."""

import math

from entrofit.coding.integers import signed_integer_bits

BITS_PER_NAT = 1 / math.log(2)


def real_bits(value: float, precision: float) -> float:
    """Bits for a number of unknown range, rounded to the nearest multiple of `precision`."""
    if not precision > 0:
        raise ValueError(f"The precision must be positive, got {precision}.")
    return signed_integer_bits(round(value / precision))
