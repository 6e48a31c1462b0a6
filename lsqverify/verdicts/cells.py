"""Compare one stated number with its true value."""

import math
from decimal import Decimal
from typing import NamedTuple

from flint import fmpq

from lsqverify.errors import UndefinedError
from lsqverify.exact.numbers import ONE, ZERO, Rational, decimal_string, rational, to_float
from lsqverify.grading import grades
from lsqverify.grading.answers import PRINT_ERROR
from lsqverify.references.inference.entries import Entry, Undefined
from lsqverify.verdicts.claims import CellCheck, Outcome, Stated
from lsqverify.verdicts.kinds import Kind

OUT_OF_REACH = "rounding in a sound program could move it that far"
UNDERFLOW = 1e-307
"""A p-value below this may be zero in float64."""
_P_VALUES = (Kind.P, Kind.F_P, Kind.WALD_P)
_LEAST_EXPONENT = -50_000
"""Of two. A p-value below this is zero to any program, and slow to write out."""
_HUGE = 1e300
_EVERYDAY = fmpq(1, 10**12)
"""A number printed more finely than this shows the rounding of any computation."""
_QUANTILES = {0: "least", 1: "lower quartile", 2: "median", 3: "upper quartile", 4: "greatest"}


class Expected(NamedTuple):
    value: Rational
    moved: Rational = ZERO
    """How far one rounding of the data may move it, to first order."""
    is_count: bool = False


def value_of(entry: Entry) -> Rational:
    if isinstance(entry, Undefined):
        raise UndefinedError(entry.reason)
    return entry.rational() if entry.exponent > _LEAST_EXPONENT else ZERO


def bounded(bound: float) -> Rational:
    """A bound that overflowed is as good as infinite."""
    return rational(float(bound) if bound < _HUGE else _HUGE)


def name_of(stated: Stated) -> str:
    if stated.kind is Kind.QUANTILE:
        return f"{_QUANTILES[int(4 * stated.detail)]} residual"
    if stated.kind is Kind.RESIDUAL:
        return f"residual {stated.detail + 1}"
    label = stated.label if stated.kind is Kind.OTHER and stated.label else stated.kind.label
    return f"{label} of {stated.name}" if stated.name else label


def unchecked(stated: Stated, reason: str = "") -> CellCheck:
    return CellCheck(stated, "not checked", name_of(stated), note=reason)


def compare(
    stated: Stated, expected: Expected, limit: float, promised_digits: float | None = None
) -> CellCheck:
    """It may be off by its printing, and by `limit` roundings of the data."""
    true, given = expected.value, stated.value

    def outcome(found: Outcome, relative: float, note: str = "") -> CellCheck:
        return CellCheck(stated, found, name_of(stated), as_printed(true, stated), note, relative)

    if given is None:
        return outcome("wrong", math.inf)
    distance = abs(given - true)
    if stated.relation:
        distance = max(true - given if stated.relation == "<" else given - true, ZERO)
    relative = to_float(distance / abs(true)) if true else float(distance != 0)
    is_exact = expected.is_count or bool(stated.relation)
    # R writes its bound of 2.2e-16 as 2e-16.
    is_epsilon = stated.relation == "<" and given == fmpq(2, 10**16)
    beyond_print = distance - (ZERO if is_exact and not is_epsilon else PRINT_ERROR * stated.unit)
    if beyond_print <= 0 or (promised_digits and relative <= 10.0**-promised_digits):
        return outcome("right", relative)
    if stated.kind in _P_VALUES and not given and true < rational(UNDERFLOW):
        return outcome("right", relative)
    matters = relative > grades.MATTERS and bool(true)
    if beyond_print > rational(grades.FIT_LIMIT if matters else limit) * expected.moved:
        return outcome("wrong", relative)
    if matters:
        return outcome("not checked", relative, OUT_OF_REACH)
    noticeable = distance > _EVERYDAY * abs(true) and stated.unit > 0
    return outcome("right", relative, OUT_OF_REACH if noticeable else "")


def as_printed(true: Rational, stated: Stated) -> str:
    """To the stated number's last place, unless that would hide it."""
    if true.q == 1 and stated.unit == ONE:
        return str(true.p)
    if not stated.unit:
        return decimal_string(true, 17, trimmed=True)
    places = (true / stated.unit + fmpq(1, 2)).floor()  # Python's int prints only 4,300 digits
    is_scientific = "e" in stated.text.lower()
    if is_scientific or stated.relation or (not places and stated.value):
        shown = sum(map(str.isdigit, stated.text.lower().partition("e")[0].lstrip("<>-0., ")))
        rounded = Decimal(decimal_string(true, max(shown, 3)))
        if not is_scientific:
            return f"{rounded:g}"
        mantissa, _, power = f"{rounded:.{max(shown, 3) - 1}e}".partition("e")
        return f"{mantissa}e{int(power) if rounded else 0:+03d}"
    exponent = Decimal(decimal_string(stated.unit, 1)).adjusted()
    return f"{Decimal(f'{places}e{exponent}'):f}"


def compare_stars(stated: Stated, p: Expected, marks: tuple[tuple[str, str], ...]) -> CellCheck:
    def earned(value: Rational) -> str:
        return next((mark for mark, level in marks if value < rational(Decimal(level))), "")

    spread = grades.FIT_LIMIT * p.moved
    right = earned(p.value)
    if stated.text != right and stated.text in (earned(p.value - spread), earned(p.value + spread)):
        return unchecked(stated, OUT_OF_REACH)
    return CellCheck(stated, "right" if stated.text == right else "wrong", name_of(stated), right)
