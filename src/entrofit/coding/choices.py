"""Uniform codes for one member of a finite set."""

import math


def choice_bits(options: int) -> float:
    """Bits that name one of `options` things."""
    if options < 1:
        raise ValueError(f"A choice needs at least one option, got {options}.")
    return math.log2(options)


def subset_bits(size: int, among: int) -> float:
    """Bits that name `size` of `among` things, when the size is known: log2 of the binomial coefficient."""
    if not 0 <= size <= among:
        raise ValueError(f"There is no subset of {size} among {among} things.")
    return (math.lgamma(among + 1) - math.lgamma(size + 1) - math.lgamma(among - size + 1)) / math.log(2)


def composition_bits(total: int, parts: int) -> float:
    """Bits that name `parts` ordered counts, zeros allowed, with a known `total`."""
    if total < 0 or parts < 1:
        raise ValueError(f"A total of {total} cannot be split into {parts} counts.")
    return subset_bits(parts - 1, total + parts - 1)
