"""The floating-point formats that data and answers come in."""

import math
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqverify.errors import InputError
from lsqverify.exact.numbers import Rational, binary_exponent, power_of_two


@dataclass(frozen=True)
class Format:
    """A binary floating-point type. Its normal numbers lie in [2^min_exponent, 2^max_exponent)."""

    name: str
    bits: int
    """Of the significand, the leading one included."""
    min_exponent: int
    max_exponent: int
    dtype: type[np.floating[Any]]
    """The narrowest NumPy type that holds every value."""

    @property
    def roundoff(self) -> float:
        """u: the largest relative error of one rounding."""
        return 2.0**-self.bits

    @property
    def epsilon(self) -> float:
        """The gap between 1 and the next number."""
        return 2 * self.roundoff

    @property
    def digits(self) -> float:
        return -math.log10(self.roundoff)

    @property
    def smallest_normal(self) -> float:
        """As a float64, so no less than float64's own."""
        return max(math.ldexp(1, self.min_exponent), sys.float_info.min)

    @property
    def largest(self) -> float:
        """As a float64, so no more than float64's own."""
        if self.max_exponent > sys.float_info.max_exp:
            return sys.float_info.max
        return math.ldexp(1 - self.roundoff, self.max_exponent)

    def last_place(self, value: Rational) -> Rational:
        """The gap between this format's numbers at `value`, exactly."""
        exponent = binary_exponent(value) if value else self.min_exponent
        if abs(value) < power_of_two(exponent):
            exponent -= 1
        return power_of_two(max(exponent, self.min_exponent) - self.bits + 1)

    def round(self, values: Any) -> NDArray[Any]:
        """The nearest numbers of this format, as an array of `dtype`. Overflow gives infinity."""
        values = np.asarray(values)
        with np.errstate(over="ignore"):
            if self.bits < np.finfo(self.dtype).nmant + 1:  # NumPy has no such type of its own
                values = values.astype(np.longdouble)
                places = np.maximum(np.frexp(values)[1], self.min_exponent + 1) - self.bits
                values = np.ldexp(np.rint(np.ldexp(values, -places)), places)
            rounded: NDArray[Any] = values.astype(self.dtype)
        return rounded

    def __str__(self) -> str:
        return self.name


def _native(name: str, dtype: type[np.floating[Any]]) -> Format:
    info = np.finfo(dtype)
    return Format(name, info.nmant + 1, info.minexp, info.maxexp, dtype)


FLOAT64 = _native("float64", np.float64)
FLOAT32 = _native("float32", np.float32)
FLOAT16 = _native("float16", np.float16)
BFLOAT16 = Format("bfloat16", 8, FLOAT32.min_exponent, FLOAT32.max_exponent, np.float32)
LONGDOUBLE = _native("longdouble", np.longdouble)
"""This machine's: 64 bits on x86, 113 on ARM Linux, and float64 on Windows and Apple silicon."""
FORMATS = {each.name: each for each in (FLOAT64, FLOAT32, FLOAT16, BFLOAT16, LONGDOUBLE)}
_REAL_PARTS = {"complex128": FLOAT64, "complex64": FLOAT32, "clongdouble": LONGDOUBLE}


def format_of(dtype: Any) -> Format | None:
    """The format of a name or of a NumPy, pandas, polars, PyTorch or JAX type, if it has one."""
    return FORMATS.get(_type_name(dtype))


def _type_name(dtype: Any) -> str:
    kind = dtype.type if isinstance(dtype, np.dtype) else dtype
    return getattr(kind, "__name__", str(kind)).lower().removeprefix("torch.")


def common_format(formats: Iterable[Format | None]) -> Format:
    """The narrowest that holds them all. None stands for integers or text, as float64 would."""
    known = [each or FLOAT64 for each in formats]
    bits, exponent = max(each.bits for each in known), max(each.max_exponent for each in known)
    enough = (
        each for each in FORMATS.values() if each.bits >= bits and each.max_exponent >= exponent
    )
    return min(enough, key=lambda each: each.bits)


def format_named(precision: Any) -> Format:
    """For the `precision` that a user gives. A complex type stands for that of its parts."""
    found = format_of(precision) or _REAL_PARTS.get(_type_name(precision))
    if found is None:
        raise InputError(f"precision must be one of {', '.join(FORMATS)}; not {precision!r}.")
    return found
