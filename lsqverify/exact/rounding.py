"""Turn enclosures into correctly rounded numbers.

Correct rounding makes a result depend on the true value alone, not on the route to it: the same
bits come out for any chunking, thread count or BLAS.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from mpmath import mp
from mpmath.libmp import from_man_exp, to_str

from lsqverify.exact.enclosures import Bits, Bounds, Interval, Undecided, settle
from lsqverify.exact.numbers import Rational, decimal_string, divide, power_of_two, to_float

Mpf = Any
_LONGEST_EXPONENT = 50_000
"""Past this, as in a p-value, writing out the power of two would take seconds."""


def bits_for(digits: int) -> int:
    """With guard bits, so that the decimals printed are right to the last."""
    return math.ceil(digits * math.log2(10)) + 19


def make_mpf(mantissa: int, exponent: int) -> Mpf:
    """Exactly mantissa * 2^exponent, whatever mpmath's working precision is."""
    return mp.make_mpf(from_man_exp(mantissa, exponent)) if mantissa else mp.zero


def from_mpf(value: Mpf) -> Rational:
    negative, mantissa, exponent, _ = value._mpf_
    return int(-mantissa if negative else mantissa) * power_of_two(int(exponent))


def to_mpf(value: Rational, bits: int = 53) -> Mpf:
    return make_mpf(*_nearest(int(value.p), int(value.q), bits)[:2])


@dataclass(frozen=True, slots=True)
class Certified:
    """A real number with a proof that lower <= truth <= upper. Zero is never rounded."""

    mantissa: int
    exponent: int
    is_exact: bool

    @property
    def value(self) -> Mpf:
        return make_mpf(self.mantissa, self.exponent)

    @property
    def _radius_in_halves(self) -> int:
        """In halves of the last place."""
        return 0 if self.is_exact else 1

    @property
    def radius(self) -> Mpf:
        return make_mpf(self._radius_in_halves, self.exponent - 1)

    @property
    def lower(self) -> Mpf:
        return make_mpf(2 * self.mantissa - self._radius_in_halves, self.exponent - 1)

    @property
    def upper(self) -> Mpf:
        return make_mpf(2 * self.mantissa + self._radius_in_halves, self.exponent - 1)

    def rational(self) -> Rational:
        return self.mantissa * power_of_two(self.exponent)

    def decimal(self, digits: int) -> str:
        if abs(self.exponent) > _LONGEST_EXPONENT:
            return str(to_str(self.value._mpf_, digits, strip_zeros=False))
        return decimal_string(self.rational(), digits)

    def _mpmath_(self, precision: int, rounding: str) -> Mpf:
        return self.value

    def __float__(self) -> float:
        return to_float(self.rational())

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else str(self)

    def __repr__(self) -> str:
        return self.decimal(max(1, int((self.mantissa.bit_length() - 19) / math.log2(10))))


EXACT_ZERO = Certified(0, 0, True)


def _nearest(numerator: int, denominator: int, bits: int) -> tuple[int, int, bool]:
    """The nearest mantissa of exactly this many bits, its exponent, and whether it is exact."""
    if not numerator:
        return 0, 0, True
    shift = bits + 2 - numerator.bit_length() + denominator.bit_length()
    if shift >= 0:
        quotient, remainder = divmod(abs(numerator) << shift, denominator)
    else:
        quotient, remainder = divmod(abs(numerator), denominator << -shift)
    spare = quotient.bit_length() - bits
    mantissa = ((quotient >> (spare - 1)) + 1) >> 1
    exact = not remainder and mantissa << spare == quotient
    if mantissa >> bits:
        mantissa, spare = mantissa >> 1, spare + 1
    return (mantissa if numerator > 0 else -mantissa), spare - shift, exact


def round_certified(bounds: Iterable[Bounds], bits: int) -> tuple[Certified, ...]:
    """Rounding is monotone: where both bounds round alike, so does the truth between them."""
    results = []
    for low, high, denominator in bounds:
        if not (low or high):
            results.append(EXACT_ZERO)
            continue
        mantissa, exponent, exact = _nearest(low, denominator, bits)
        if low != high and _nearest(high, denominator, bits)[:2] != (mantissa, exponent):
            raise Undecided
        results.append(Certified(mantissa, exponent, exact and low == high))
    return tuple(results)


def certify_one(interval: Callable[[Bits], Interval], bits: int) -> Certified:
    return settle(lambda effort: round_certified([interval(effort).bounds()], bits), bits)[0]


def round_floats(bounds: Iterable[Bounds]) -> list[float]:
    results = []
    for low, high, denominator in bounds:
        results.append(divide(low, denominator) + 0.0)
        if results[-1] != divide(high, denominator):
            raise Undecided
    return results
