"""Read a solver's answer: its exact values, its precision, and the last place of typed values."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from flint import fmpq

from lsqverify.errors import InputError
from lsqverify.exact.numbers import ZERO, Floats, Rational, Rationals, objects, rational, to_floats
from lsqverify.problem.formats import Format
from lsqverify.problem.inputs import as_array, format_held
from lsqverify.problem.values import exact_value, typed_decimal

_NOT_FINITE = re.compile(r"[+-]?(nan|inf|infinity)", re.IGNORECASE)
_SCALED_ZERO = re.compile(r"-?0\.00+e[+-]0*[1-9][0-9]*")
"""A small number under MATLAB's common power of ten. A true zero prints there as 0."""


@dataclass(frozen=True, eq=False)
class Answer:
    floats: Floats | None
    """Flat, and None only if the answer is not numeric."""
    defect: str | None = None
    """Why it cannot be graded."""
    values: Rationals | None = None
    print_errors: Rationals | None = None
    """How far printing may have moved each typed value, if any is typed."""
    format: Format | None = None
    """Of the array or the NumPy numbers that it came as."""


def read_answer(coef: Any, count: int, name: str = "coef") -> Answer:
    """A malformed answer is a defect of the solver; text that is no number is the caller's."""
    if coef is None:
        return Answer(None, "there is no answer")
    try:
        array = as_array(coef, name)
    except InputError:
        return Answer(None, "it is ragged or has masked entries")
    flat, print_errors, format = array.ravel(), None, format_held(coef)
    if array.dtype.kind == "f" and array.itemsize <= 8:
        floats = flat.astype(np.float64)
        values = (
            objects([rational(v) for v in floats.tolist()]) if np.isfinite(floats).all() else None
        )
    else:
        try:
            values = objects([_exact_or_none(v, f"{name}[{j}]") for j, v in enumerate(flat)])
        except TypeError:
            return Answer(None, "it is not an array of real numbers")
        floats = np.array(
            [
                float(f) if v is None else to_floats(objects(v))
                for f, v in zip(flat, values, strict=True)
            ]
        )
        if any(value is None for value in values):
            values = None
        elif any(isinstance(value, str | Decimal) for value in flat):
            print_errors = objects([_print_error(value) for value in flat])
    if len(flat) != count or max(array.shape, default=1) != count:
        found = f"{len(flat)} values" if array.ndim <= 1 else f"the shape {array.shape}"
        return Answer(
            floats, f"it has {found}, but the model has {count} coefficients", format=format
        )
    if values is None:
        return Answer(floats, "it holds NaN or infinity", format=format)
    return Answer(floats, None, values, print_errors, format)


def _exact_or_none(value: Any, place: str) -> Rational | None:
    """None for NaN or infinity."""
    if isinstance(value, str | Decimal):
        if _NOT_FINITE.fullmatch(str(value).strip()):
            return None
        return rational(typed_decimal(value, place))
    try:
        return exact_value(value, place)
    except InputError:
        if isinstance(value, complex | np.complexfloating) or np.isfinite(float(value)):
            raise TypeError from None
        return None


def _print_error(value: Any) -> Rational:
    if not isinstance(value, str | Decimal):
        return ZERO
    decimal = Decimal(value)
    exponent = int(decimal.as_tuple().exponent)
    # Tools print "0" or "0.0" for a zero. Taken as ±0.5 it would match any small coefficient.
    # Scientific notation would have shown the digits of any other number.
    plain_zero = exponent >= -1 or (isinstance(value, str) and "e" in value.lower())
    if not decimal and plain_zero and not _SCALED_ZERO.fullmatch(str(value)):
        return ZERO
    # R's tables round twice, which can add a twentieth of a unit: 0.0849149 prints as 8.492e-02.
    return fmpq(10) ** exponent * fmpq(11, 20)
