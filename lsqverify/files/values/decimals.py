"""The exact values of a column of decimal numerals, without a Python call for each cell."""

from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lsqverify.exact.matrix import PAIR, ExactMatrix
from lsqverify.exact.numbers import Floats, objects
from lsqverify.files.values.cells import Cells, to_numpy
from lsqverify.files.values.notations import NumberColumn
from lsqverify.files.values.readings import SAFE_DIGITS, Numerals
from lsqverify.problem.values import exact_value

_ORIGIN = 308
_POWERS = np.array([float(f"1e{k}") for k in range(-_ORIGIN, _ORIGIN + 1)])
_LAST_EXACT_POWER = 22
_SAMPLE = 64


def are_doubles(column: NumberColumn, seen: Numerals) -> bool:
    """True only if each numeral equals its double, as short whole numbers do."""
    values = column.values
    whole = seen.recoverable and (np.rint(values) == values).all()
    return bool(whole and np.abs(values).max(initial=0) < 10**SAFE_DIGITS)


def exact_values(column: NumberColumn, seen: Numerals, name: str) -> ExactMatrix:
    return from_doubles(column.values) if seen.recoverable else from_numerals(column.cells, name)


def from_doubles(values: Floats) -> ExactMatrix:
    """The decimals of at most 15 digits that these doubles, none of them extreme, were parsed from.

    No two such decimals share a double, so one that rounds to the double is the one typed.
    """
    places = _fixed_places(values[:: len(values) // _SAMPLE + 1], 0)
    if places is not None and (places := _fixed_places(values, places)) is not None:
        integers = np.rint(values * _power(places))
        return ExactMatrix.scaled(integers[:, None], [Fraction(1, 10**places)])
    # Each value times its own power of ten is a 15-digit integer but for three roundings,
    # which move it by less than 0.34.
    own_places = SAFE_DIGITS - 1 - _exponents(values)
    mantissas = np.rint(values * _POWERS[own_places + _ORIGIN])
    places = int(own_places[values != 0].max())
    shifts = np.where(values != 0, places - own_places, 0)
    if shifts.max() <= _LAST_EXACT_POWER:
        products = _exact_products(mantissas, _POWERS[shifts + _ORIGIN])
    else:
        factors = objects([10**shift for shift in range(shifts.max() + 1)])
        products = mantissas.astype(np.int64).astype(object) * factors[shifts]
    return ExactMatrix.scaled(products[:, None], [Fraction(10) ** -places])


def from_numerals(cells: Cells, name: str) -> ExactMatrix:
    """Numerals of any length."""
    try:
        return ExactMatrix.scaled(to_numpy(cells.cast(pa.int64())).astype(object)[:, None])
    except pa.ArrowInvalid:
        values = [
            exact_value(cell, f"{cell[:30]} in column {name!r}") for cell in cells.to_pylist()
        ]
        return ExactMatrix.from_rationals(objects(values)[:, None])


def _exact_products(left: Floats, right: Floats) -> NDArray[Any]:
    """Dekker's product: the rounded result and its rounding error."""
    (a, a_low), (b, b_low) = _halves(left), _halves(right)
    products = np.empty(len(left), dtype=PAIR)
    products["high"] = high = left * right
    products["low"] = a * b - high + a * b_low + a_low * b + a_low * b_low
    return products


def _halves(values: Floats) -> tuple[Floats, Floats]:
    """Two parts of at most 26 bits each, so that their products are exact."""
    spread = values * (2.0**27 + 1)
    high = spread - (spread - values)
    return high, values - high


def _power(exponent: int) -> float:
    return float(_POWERS[exponent + _ORIGIN])


def _fixed_places(values: Floats, least: int) -> int | None:
    """The fewest decimal places that make every value an integer of at most 15 digits."""
    largest = float(np.abs(values).max())
    for places in range(least, _LAST_EXACT_POWER + 1):
        scale = _power(places)
        if largest * scale >= _power(SAFE_DIGITS) - 0.5:
            break
        # Both operands are exact, so the quotient is the double that the decimal parses to.
        values = values[np.rint(values * scale) / scale != values]
        if not len(values):
            return places
    return None


def _exponents(values: Floats) -> NDArray[np.int64]:
    """floor(log10 |decimal|). Rounding keeps the order of 15-digit decimals and powers of ten."""
    below = np.floor((np.frexp(values)[1] - 1) * np.log10(2)).astype(np.int64)
    next_power = _POWERS[below + 1 + _ORIGIN]
    exponents: NDArray[np.int64] = np.where(np.abs(values) >= next_power, below + 1, below)
    return exponents
