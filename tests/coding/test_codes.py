from itertools import combinations, product

import numpy as np
import pytest

from entrofit import coding


def kraft_sum(lengths):
    return sum(2.0**-bits for bits in lengths)


@pytest.mark.parametrize("code", [coding.elias_gamma_bits, coding.universal_bits])
def test_integer_codes_satisfy_kraft_with_little_waste(code):
    # Lengths never fall, so a block of integers weighs at most its size times its first member.
    firsts = [*range(1, 4096), *(2**power * k // 256 for power in range(12, 200) for k in range(256, 512))]
    lengths = [code(number) for number in firsts]
    assert lengths == sorted(lengths)
    blocks = zip(firsts, firsts[1:], lengths, strict=False)
    assert 0.8 < sum((end - first) * 2.0**-bits for first, end, bits in blocks) <= 1


def test_elias_lengths_are_those_of_the_code_words():
    def gamma(number):
        return "0" * (len(f"{number:b}") - 1) + f"{number:b}"

    for number in range(1, 300):
        assert coding.elias_gamma_bits(np.int64(number)) == len(gamma(number))


def test_signed_integers_and_rounded_reals_satisfy_kraft():
    numbers = range(-5000, 5001)
    assert 0.7 < kraft_sum(map(coding.signed_integer_bits, numbers)) <= 1
    assert 0.7 < kraft_sum(coding.real_bits(0.03 * number, 0.03) for number in numbers) <= 1


@pytest.mark.parametrize(("size", "among"), [(0, 0), (0, 4), (2, 7), (5, 9), (6, 6)])
def test_the_subset_code_is_complete(size, among):
    subsets = combinations(range(among), size)
    assert kraft_sum(coding.subset_bits(size, among) for _ in subsets) == pytest.approx(1)


@pytest.mark.parametrize(("total", "parts"), [(0, 3), (5, 1), (6, 3), (4, 5)])
def test_the_composition_code_is_complete(total, parts):
    splits = [counts for counts in product(range(total + 1), repeat=parts) if sum(counts) == total]
    assert kraft_sum(coding.composition_bits(total, parts) for _ in splits) == pytest.approx(1)


@pytest.mark.parametrize(("guess", "spread"), [(0.5, 0.5), (40, 0.3), (1000, 0.01)])
def test_the_code_for_guessed_counts_is_complete(guess, spread):
    lengths = coding.count_bits(np.arange(20_000), guess, spread)
    assert kraft_sum(lengths) == pytest.approx(1)
    assert lengths.argmin() == pytest.approx(guess, rel=0.2, abs=1)


def test_the_choice_code_is_complete():
    assert kraft_sum([coding.choice_bits(7)] * 7) == pytest.approx(1)


def test_weights_halve_with_each_bit_however_long_the_codes():
    np.testing.assert_allclose(coding.code_weights([1e6, 1e6 + 1, np.inf]), [2 / 3, 1 / 3, 0])


@pytest.mark.parametrize(
    ("code", "arguments", "message"),
    [
        (coding.elias_gamma_bits, (0,), "integers 1, 2, 3"),
        (coding.universal_bits, (-1,), "integers 1, 2, 3"),
        (coding.choice_bits, (0,), "at least one option"),
        (coding.subset_bits, (3, 2), "no subset"),
        (coding.composition_bits, (3, 0), "cannot be split"),
        (coding.real_bits, (1.0, 0.0), "must be positive"),
    ],
)
def test_what_has_no_code_word_is_refused(code, arguments, message):
    with pytest.raises(ValueError, match=message):
        code(*arguments)
