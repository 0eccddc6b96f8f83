"""Code lengths in bits.

The lengths of each code satisfy Kraft's inequality, sum(2 ** -bits) <= 1. So do sums of them, which
is what makes `bits of the model + bits of the data` a fair comparison between models of any kind.
"""

from entrofit.coding.choices import choice_bits, composition_bits, subset_bits
from entrofit.coding.counts import count_bits
from entrofit.coding.integers import elias_gamma_bits, signed_integer_bits, universal_bits
from entrofit.coding.reals import BITS_PER_NAT, real_bits
from entrofit.coding.weights import code_weights

__all__ = [
    "BITS_PER_NAT",
    "choice_bits",
    "code_weights",
    "composition_bits",
    "count_bits",
    "elias_gamma_bits",
    "real_bits",
    "signed_integer_bits",
    "subset_bits",
    "universal_bits",
]
