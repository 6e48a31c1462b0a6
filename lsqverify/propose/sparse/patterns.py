"""Guess the exact form of a vector from an enclosure of it."""

from typing import Any

import numpy as np
import scipy

from lsqverify.exact.long import Long
from lsqverify.exact.numbers import Integers, Rational, Rationals, fraction, power_of_two

_GUARD_BITS = 60
_EVIDENCE_BITS = 16
"""By so much a fraction must be shorter than those that would fit any number."""


def simple_fractions(mid: Long, radius: int) -> tuple[Long, int] | None:
    """Each entry that is not yet whole adds its own denominator, found by continued fractions."""
    denominator = 1
    while (slack := radius + denominator.bit_length()) < -_EVIDENCE_BITS:
        multiple = mid.times(denominator)
        whole = multiple.cut(0)
        rest = multiple - whole
        far = np.flatnonzero(rest.exponents() > slack + 3)
        if not len(far):
            return whole, denominator
        value = fraction(rest[far[:1]].rationals()[0])
        guess = value.limit_denominator(1 << ((-slack - _EVIDENCE_BITS) // 2))
        if abs(guess - value) > fraction(power_of_two(slack)):
            return None
        denominator *= guess.denominator
    return None


def equal_magnitudes(mid: Long, radius: int) -> tuple[Any, Any]:
    exponents, size = mid.exponents(), mid.shape[0]
    used = np.flatnonzero(exponents > radius + 3)
    values = mid[used].floats(-int(exponents.max(initial=0)))
    _, first, classes = np.unique(abs(values), return_index=True, return_inverse=True)
    signs, count = np.where(values < 0, -1, 1), max(len(first), 1)
    spreading = scipy.sparse.csr_array((signs, (used, classes)), (size, count))
    return spreading, scipy.sparse.csr_array(
        (signs[first], (classes[first], used[first])), (count, size)
    )


def dependences(gram: Rationals, noise: Rational) -> dict[int, Integers] | None:
    """Elimination in fixed point. None if a dependence has no short coefficients."""
    count, unit = len(gram), noise * power_of_two(-_GUARD_BITS)
    rest = np.frompyfunc(lambda entry: int((entry / unit).floor()), 1, 1)(gram)
    bits = max(int(rest.diagonal().max()).bit_length(), _GUARD_BITS)
    table = np.hstack([rest, np.eye(count, dtype=int).astype(object) << bits])
    vectors, least = {}, 1 << bits
    for j in range(count):
        pivot, combination = table[j, j], table[j, count:]
        if pivot << (2 * bits) > (combination * combination).sum() << (_GUARD_BITS + 4):
            table[j + 1 :, j:] -= np.outer(table[j + 1 :, j], table[j, j:]) // pivot
            least = min(least, pivot)
            continue
        # The coefficients are as good as the noise is small beside the pivots before them.
        radius = min(3 * (_GUARD_BITS - least.bit_length()) // 4, -2 * _EVIDENCE_BITS)
        if not (found := simple_fractions(Long.of(combination, -bits), radius)):
            return None
        integers, exponent = found[0].integers()
        vectors[j] = integers << exponent
    return vectors
