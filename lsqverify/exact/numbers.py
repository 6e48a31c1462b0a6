"""Rationals, and arrays of them. Nothing here reads or sets a global precision."""

import math
from collections.abc import Callable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq, fmpz, fmpz_mat
from numpy.typing import NDArray

Rational: TypeAlias = Any
"""A `flint.fmpq`."""
Rationals: TypeAlias = NDArray[Any]
"""An object array of `flint.fmpq`."""
Integers: TypeAlias = NDArray[Any]
"""An object array of Python ints."""
Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

ZERO = fmpq(0)
ONE = fmpq(1)
UNIT_ROUNDOFF = 2.0**-53
_bit_length: Any = np.frompyfunc(int.bit_length, 1, 1)


def objects(values: Any) -> NDArray[Any]:
    return np.array(values, dtype=object)


def filled(size: int, value: Rational = ZERO) -> Rationals:
    return np.full(size, value, dtype=object)


def unit_vector(size: int, index: int) -> Rationals:
    vector = filled(size)
    vector[index] = ONE
    return vector


def rational(value: Any) -> Rational:
    """The exact value of an int, float, Fraction or Decimal."""
    return fmpq(*value.as_integer_ratio())


def fraction(value: Rational) -> Fraction:
    return Fraction(int(value.p), int(value.q))


@lru_cache(maxsize=256)
def power_of_two(exponent: int) -> Rational:
    return fmpq(2) ** exponent


def signs_of(values: NDArray[Any]) -> NDArray[np.int64]:
    return np.subtract(values > 0, values < 0, dtype=np.int64)


def bit_lengths(integers: Integers) -> NDArray[np.int64]:
    lengths: NDArray[np.int64] = _bit_length(integers).astype(np.int64)
    return lengths


def binary_exponent(value: Rational) -> int:
    """An e with 2^(e-1) < |value| < 2^(e+1), for a nonzero value."""
    return int(value.p.bit_length() - value.q.bit_length())


def log2(value: Rational) -> float:
    """Of a non-negative value of any magnitude."""
    return math.log2(int(value.p)) - math.log2(int(value.q)) if value else -math.inf


def divide(numerator: int, denominator: int) -> float:
    """The nearest float, or infinity past the range. The denominator is positive."""
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf


def to_float(value: Rational) -> float:
    return divide(int(value.p), int(value.q))


def to_floats(values: Rationals) -> Floats:
    return np.array([to_float(value) for value in values.flat]).reshape(values.shape)


def for_each(function: Callable[[Rational], Any], values: Rationals) -> NDArray[Any]:
    """Calls the function once for a run of equal values: a penalty is often one number."""
    runs = [(function(value), len(list(run))) for value, run in groupby(values.tolist())]
    return np.repeat([result for result, _ in runs], [length for _, length in runs])


def rough_root(value: Rational) -> Rational:
    """A square root to 16 digits, at any magnitude."""
    half = binary_exponent(value) // 2 - 56
    return (value * power_of_two(-2 * half)).floor().isqrt() * power_of_two(half)


def root(value: Rational) -> float:
    """The square root as a float, also where the value itself is outside the float range."""
    return to_float(rough_root(value))


def scaled_floats(integers: Integers, exponents: NDArray[np.int64]) -> Floats:
    """integers * 2^-exponents, with an error of at most u*|result| + 2^-80."""
    try:
        return np.ldexp(integers.astype(np.float64), -exponents)
    except OverflowError:
        dropped = np.maximum(exponents - 80, 0)
        return np.ldexp((integers >> dropped).astype(np.float64), dropped - exponents)


def over_common_denominator(values: Rationals) -> tuple[Integers, Rational]:
    """Integers and one positive unit whose products are the values."""
    denominator = fmpz(1)
    for value in values.flat:
        denominator = denominator.lcm(value.q)
    integers = objects([int((value * denominator).p) for value in values.flat])
    return integers.reshape(values.shape), fmpq(1, denominator)


def from_flint(matrix: Any) -> Integers:
    entries = objects(list(map(int, matrix.entries())))
    return entries.reshape(matrix.nrows(), matrix.ncols())


def multiply(left: Integers, right: Integers) -> Integers:
    """The product of two integer matrices."""
    # Converting an entry for FLINT costs as much as ten multiplications in Python.
    converted = left.size + right.size + len(left) * right.shape[1]
    if left.size * right.shape[1] <= 10 * converted:
        # NumPy's @ on objects can crash the process if Ctrl-C stops a multiplication.
        product: Integers = left.dot(right)
        return product
    return from_flint(fmpz_mat(left.tolist()) * fmpz_mat(right.tolist()))


def decimal_string(value: Rational, digits: int, trimmed: bool = False) -> str:
    """The value rounded to this many significant digits."""
    context = Context(prec=digits, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])
    rounded = context.divide(Decimal(int(value.p)), Decimal(int(value.q)))
    if trimmed:
        rounded = context.normalize(rounded)
    return f"{rounded:f}" if -5 <= rounded.adjusted() < digits else f"{rounded:e}"
