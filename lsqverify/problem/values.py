"""Read one number that a user gives, exactly."""

import math
import numbers
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
from flint import fmpq, fmpz

from lsqverify import limits
from lsqverify.errors import InputError, LimitError
from lsqverify.exact.numbers import Rational, binary_exponent, log2, rational
from lsqverify.exact.rounding import from_mpf

NOT_FINITE = "Drop or fill in such values first: no answer can be certified with them."
COMPLEX = "It must be real."


def exact_value(value: Any, place: str) -> Rational:
    """`place` names the value in a refusal."""
    if isinstance(value, float | np.floating):
        if not np.isfinite(value):
            raise InputError(f"{place} is {'NaN' if value != value else value}. {NOT_FINITE}")
        return rational(value)
    if isinstance(value, numbers.Integral | np.bool_ | fmpz):
        return _within_range(fmpq(int(value)), place)
    if isinstance(value, fmpq):
        return value
    if isinstance(value, numbers.Rational):
        return _within_range(fmpq(int(value.numerator), int(value.denominator)), place)
    if isinstance(value, str | Decimal):
        return rational(typed_decimal(value, place))
    if hasattr(value, "_mpf_"):
        _, mantissa, exponent, length = value._mpf_
        if not mantissa and exponent:
            raise InputError(f"{place} is {value}. {NOT_FINITE}")
        _require_range((exponent + length) * 3 // 10, place)  # before 2^exponent is written out
        return _within_range(from_mpf(value), place)
    if isinstance(value, numbers.Complex):
        raise InputError(f"{place} is complex ({value}). {COMPLEX}")
    if isinstance(value, np.ndarray) and value.ndim == 0 and not np.ma.is_masked(value):
        return exact_value(value[()], place)
    raise InputError(
        f"{place} is {value!r:.60}, which is missing or not a real number. "
        "Drop it, or convert it to a number."
    )


def typed_decimal(value: str | Decimal, place: str) -> Decimal:
    try:
        decimal = Decimal(value)
    except InvalidOperation:
        raise InputError(
            f"{place} is the text {str(value)!r:.60}, which is not a decimal number. Write numbers "
            "like -1.5e3, and turn categories into indicator columns."
        ) from None
    if not decimal.is_finite():
        raise InputError(f"{place} is {decimal}. {NOT_FINITE}")
    _require_range(decimal.adjusted(), place)
    return decimal


def _within_range(value: Rational, place: str) -> Rational:
    if abs(binary_exponent(value)) > 3 * limits.DECIMAL_EXPONENT:
        _require_range(math.floor(log2(abs(value)) / math.log2(10) + 1e-9), place)
    return value


def _require_range(decimal_exponent: int, place: str) -> None:
    if abs(decimal_exponent) > limits.DECIMAL_EXPONENT:
        raise LimitError(
            f"{place} lies outside the limit of 1e±{limits.DECIMAL_EXPONENT}. Change its units."
        )
