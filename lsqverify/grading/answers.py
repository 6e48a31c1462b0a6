"""Read a solver's answer: its exact values, its precision, and the last place of typed values."""

import math
import re
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from lsqverify.errors import InputError
from lsqverify.exact.numbers import ZERO, Floats, Rational, Rationals, objects, rational, to_float
from lsqverify.problem.formats import Format
from lsqverify.problem.inputs import as_array, format_held
from lsqverify.problem.problem import Problem
from lsqverify.problem.values import exact_value, typed_decimal

PRINT_ERROR = fmpq(11, 20)
"""Of a last place. R's tables round twice, which can add a twentieth: 0.0849149 is 8.492e-02."""
_NOT_FINITE = re.compile(r"[+-]?(nan|inf|infinity)", re.IGNORECASE)
_SCALED_ZERO = re.compile(r"-?0\.00+e[+-]0*[1-9][0-9]*")
"""A small number under MATLAB's common power of ten. A true zero prints there as 0."""
_COMPLEX = re.compile(r"(?:(?P<real>.*[^eE])(?=[+-]))?(?P<imaginary>.+?)\*?(?:[ij]|im)")
_NO_ANSWER = "there is no answer"
_RAGGED = "it is ragged or has masked entries"
_SEVERAL_RESULTS = "it is a tuple of several results, as from lstsq(X, y) without [0]"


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
        return Answer(None, _NO_ANSWER)
    try:
        array = as_array(coef, name)
    except InputError:
        return Answer(None, _SEVERAL_RESULTS if isinstance(coef, tuple) else _RAGGED)
    flat, print_errors, format = array.ravel(), None, format_held(coef)
    if array.dtype.kind == "f" and array.itemsize <= 8:
        floats = flat.astype(np.float64)
        is_finite = np.isfinite(floats).all()
        values = objects(list(map(rational, floats.tolist()))) if is_finite else None
    else:
        try:
            values = objects([_exact_or_none(v, f"{name}[{j}]") for j, v in enumerate(flat)])
        except TypeError:
            return Answer(None, "it is not an array of real numbers")
        pairs = zip(flat, values, strict=True)
        floats = np.array([float(given) if v is None else to_float(v) for given, v in pairs])
        if any(value is None for value in values):
            values = None
        elif any(isinstance(value, str | Decimal) for value in flat):
            print_errors = objects([_print_error(value) for value in flat])
    if len(flat) != count or max(array.shape, default=1) != count:
        return Answer(floats, wrong_shape(array.shape, (count,)), format=format)
    if values is None:
        return Answer(floats, "it holds NaN or infinity", format=format)
    return Answer(floats, None, values, print_errors, format)


def read_parts(problem: Problem, coef: Any) -> list[Answer]:
    """The answer to each of `problem.parts`."""
    if problem.is_simple:
        return [read_answer(coef, problem.columns)]
    if coef is None:
        return [Answer(None, _NO_ANSWER)] * len(problem.parts)
    try:
        array = as_array(coef, "coef")
    except InputError:
        return [Answer(None, _RAGGED)] * len(problem.parts)
    if not problem.outputs and max(array.shape, default=1) == array.size:
        array = array.ravel()
    defect = wrong_shape(array.shape, problem.coef_shape)
    if array.ndim != len(problem.coef_shape) or array.shape[1:] != problem.coef_shape[1:]:
        return [Answer(None, defect)] * len(problem.parts)
    columns = array.T if problem.outputs else [array]
    answers = [_read_output(column, problem) for column in columns]
    format = format_held(coef)
    return [replace(a, defect=defect or a.defect, format=format or a.format) for a in answers]


def wrong_shape(shape: tuple[int, ...], wanted: tuple[int, ...]) -> str | None:
    if shape == wanted:
        return None
    found = f"{math.prod(shape)} values" if len(shape) <= 1 else f"the shape {shape}"
    if len(wanted) == 1:
        return f"it has {found}, but the model has {wanted[0]} coefficients"
    transposed = "looks transposed: it " if shape[::-1] == wanted else ""
    return (
        f"it {transposed}has {found}, but the model needs {wanted}, a row for each coefficient "
        "and a column for each output"
    )


def _read_output(column: NDArray[Any], problem: Problem) -> Answer:
    if not problem.is_complex:
        return read_answer(column if column.dtype.kind == "f" else list(column), problem.columns)
    if column.dtype.kind in "fc":
        return read_answer(np.column_stack([column.real, column.imag]).ravel(), 2 * problem.columns)
    values = [part for value in column for part in _real_and_imaginary(value)]
    answer = read_answer(values, 2 * problem.columns)
    if answer.print_errors is None:
        return answer
    # Tools round both parts to one place, so the 0 in 1.25+0i is no exact zero.
    errors, others = answer.print_errors, answer.print_errors[np.arange(len(values)) ^ 1]
    is_text = np.array([isinstance(value, str) for value in values])
    return replace(answer, print_errors=np.where(is_text & (errors == 0), others, errors))


def _real_and_imaginary(value: Any) -> tuple[Any, Any]:
    if not isinstance(value, str):
        has_parts = hasattr(value, "imag") and not isinstance(value, Decimal)
        return (value.real, value.imag) if has_parts else (value, 0)
    typed = _COMPLEX.fullmatch(value.replace(" ", "").strip("()"))
    return (typed["real"] or "0", typed["imaginary"]) if typed else (value, 0)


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
    return fmpq(10) ** exponent * PRINT_ERROR
