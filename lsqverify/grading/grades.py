"""The grades, and what a caller may expect of a solver."""

import math
import numbers

import numpy as np

from lsqverify.errors import InputError
from lsqverify.problem.problem import Problem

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
SHORT_SUM_LIMIT = 200
"""Likewise for any other error, on few rows. Sound solvers score up to about 110."""


def limit_of(problem: Problem) -> float:
    """In units of u, for an error that does not matter. Adding n terms in a row costs n/15."""
    return SHORT_SUM_LIMIT + problem.derived(_longest_sum) / 4


def _longest_sum(problem: Problem) -> int:
    """The most terms in a sum down a column. The zeros of a large sparse X add no rounding."""
    if not problem.sparse or problem.intercept:
        return problem.counted_rows
    patterns = (block.pattern for block in problem.sparse.matrix.blocks)
    longest = max(np.bincount(pattern.indices, minlength=1).max() for pattern in patterns)
    return min(int(longest), problem.counted_rows)


def at_least(grade: str, expected: str) -> bool:
    return GRADES.index(grade) <= GRADES.index(expected)


def require_expectation(expect: str, promised_digits: float | None) -> None:
    if expect not in GRADES[:-1]:
        raise InputError(f"expect must be one of {', '.join(GRADES[:-1])}; not {expect!r}.")
    if promised_digits is not None and not (
        isinstance(promised_digits, numbers.Real) and 0 < promised_digits < math.inf
    ):
        raise InputError(f"promised_digits must be a positive number, not {promised_digits!r}.")
