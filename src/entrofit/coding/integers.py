"""Codes for integers with no known upper bound."""

import math
from operator import index

# The sum over all positive integers of 2 ** -(log2 k + log2 log2 k + ...), rounded up (Rissanen, 1983).
_UNIVERSAL_CONSTANT = 2.8652


def _positive(number: int) -> int:
    if index(number) < 1:
        raise ValueError(f"This code is for the integers 1, 2, 3, ..., got {number}.")
    return index(number)


def elias_gamma_bits(number: int) -> int:
    """Length of Elias's gamma code for a positive integer: 2 floor(log2 k) + 1."""
    return 2 * _positive(number).bit_length() - 1


def universal_bits(number: int) -> float:
    """Rissanen's length for a positive integer: log2 c + log2 k + log2 log2 k + ..., while positive."""
    bits, term = math.log2(_UNIVERSAL_CONSTANT), math.log2(_positive(number))
    while term > 0:
        bits += term
        term = math.log2(term)
    return bits


def signed_integer_bits(number: int) -> float:
    """The universal length of any integer: that of abs(k) + 1, and a sign bit unless k is zero."""
    return universal_bits(abs(number) + 1) + bool(number)
