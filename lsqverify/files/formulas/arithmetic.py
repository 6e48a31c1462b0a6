"""The part of a formula that is computed exactly: sums, products and whole powers of columns."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqverify import limits
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import Rationals, over_common_denominator
from lsqverify.files.formulas.expressions import Applied, ColumnName, Computed, Fixed, whole_value

_WHOLE_FLOATS = 2.0**53
"""Below this, a product of whole floats is not rounded."""


def _is_exact(call: Applied) -> bool:
    """Dividing by a column would give each row its own denominator, so that is rounded."""
    last = call.arguments[-1]
    if call.function == "/":
        return isinstance(last, Fixed) and last.value != 0
    if call.function == "^":
        return (whole_value(last) or 0) > 0
    return call.function in ("+", "-", "*", "negative")


def inputs_of(value: Computed) -> Iterator[ColumnName | Applied]:
    """What exact arithmetic starts from: columns as read, and values computed in float64."""
    if isinstance(value, Applied) and _is_exact(value):
        for argument in value.arguments:
            yield from inputs_of(argument)
    elif not isinstance(value, Fixed):
        yield value


def require_low_degree(value: Computed, power: int) -> None:
    what = f"The degree of {value.written:.200}"
    limits.require_at_most(_degree(value) * power, limits.DEGREE, what, "Use a lower one.")


def _degree(value: Computed) -> int:
    if not (isinstance(value, Applied) and _is_exact(value)):
        return 1
    degrees = [_degree(argument) for argument in value.arguments]
    if value.function == "^":
        return degrees[0] * min(whole_value(value.arguments[1]) or 1, limits.DEGREE + 1)
    return sum(degrees) if value.function in "*/" else max(degrees)


def exact_column(value: Computed, inputs: Mapping[Computed, ExactMatrix], rows: int) -> ExactMatrix:
    if isinstance(value, Fixed):
        return _constant(Fraction(value.value), rows)
    if isinstance(value, ColumnName) or not _is_exact(value):
        return inputs[value]
    first, last = exact_column(value.arguments[0], inputs, rows), value.arguments[-1]
    if value.function == "negative":
        return products(first, _constant(Fraction(-1), rows))
    if value.function == "^":
        return reduce(products, [first] * (whole_value(last) or 1))
    if value.function == "/" and isinstance(last, Fixed):
        return products(first, _constant(1 / Fraction(last.value), rows))
    second = exact_column(last, inputs, rows)
    if value.function == "*":
        return products(first, second)
    (a, a_unit), (b, b_unit) = first.integers, second.integers
    (j, k), unit = over_common_denominator(np.concatenate([a_unit, b_unit]))
    return ExactMatrix.from_integers(a * j + b * (k if value.function == "+" else -k), unit)


def _constant(value: Fraction, rows: int) -> ExactMatrix:
    sign = np.sign(np.array([value], dtype=object)).astype(np.float64)
    return ExactMatrix.scaled(np.tile(sign, (rows, 1)), [abs(value) or 1])


def products(left: ExactMatrix, right: ExactMatrix) -> ExactMatrix:
    """Each column of `left` times the first of `right`, then each times the second, and so on."""
    first, second = _floats(left), _floats(right)
    if not (first and second and _multiply_exactly(first[0], second[0])):
        first, second = left.integers, right.integers
    values = (second[0][:, :, None] * first[0][:, None, :]).reshape(left.rows, -1)
    units = np.multiply.outer(second[1], first[1]).ravel()
    return ExactMatrix.scaled(values, [Fraction(int(unit.p), int(unit.q)) for unit in units])


def _floats(matrix: ExactMatrix) -> tuple[NDArray[Any], Rationals] | None:
    block, *others = matrix.blocks
    plain = not others and block.holds_floats and block.degree == 1
    return (block.values, block.units) if plain else None


def _multiply_exactly(a: NDArray[Any], b: NDArray[Any]) -> bool:
    """Whether one holds only 0 and ±1, or both hold whole numbers with small products."""
    a_most, b_most = (float(abs(x).max()) if (np.rint(x) == x).all() else np.inf for x in (a, b))
    return min(a_most, b_most) <= 1 or a_most * b_most < _WHOLE_FLOATS
