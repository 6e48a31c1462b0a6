"""The grades, and what a caller may expect of a solver."""

import math
import numbers

from lsqverify.errors import InputError

EXACT = "exact"
MATCHES_AS_PRINTED = "matches-as-printed"
BACKWARD_STABLE = "backward-stable"
FORWARD_STABLE = "forward-stable"
NORMAL_EQUATIONS = "normal-equations"
INACCURATE = "inaccurate"
WRONG = "wrong"
GRADES = (
    EXACT,
    MATCHES_AS_PRINTED,
    BACKWARD_STABLE,
    FORWARD_STABLE,
    NORMAL_EQUATIONS,
    INACCURATE,
    WRONG,
)
"""Best first."""

MATTERS = 0.01
"""An error matters from this share of y's spread, or of the coefficient."""
NEGLIGIBLE = 1e-6
"""A coefficient that moves the fit by less than this share of the spread does not count."""
FIT_LIMIT = 32
COEFFICIENT_LIMIT = 16
"""In units of u, for an error that matters. Among such errors LAPACK's SVD drivers score up to 16
on the fit and 6.4 on a coefficient, and its QR about 2."""


def limit_for(rows: int) -> float:
    """In units of u, for an error that does not matter.

    Sound solvers score up to about 110, and sequential sums add n/15.
    """
    return 200 + rows / 4


def at_least(grade: str, expected: str) -> bool:
    return GRADES.index(grade) <= GRADES.index(expected)


def require_expectation(expect: str, promised_digits: float | None) -> None:
    if expect not in GRADES[:-1]:
        raise InputError(f"expect must be one of {', '.join(GRADES[:-1])}; not {expect!r}.")
    if promised_digits is not None and not (
        isinstance(promised_digits, numbers.Real) and 0 < promised_digits < math.inf
    ):
        raise InputError(f"promised_digits must be a positive number, not {promised_digits!r}.")
