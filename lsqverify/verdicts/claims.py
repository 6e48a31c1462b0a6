"""What an answer states, and what became of each figure in it."""

from dataclasses import dataclass
from typing import Any, Literal

from lsqverify.exact.numbers import Floats
from lsqverify.grading.standard_errors import StandardErrors
from lsqverify.problem.problem import Problem

COEFFICIENTS = "coefficients"
STANDARD_ERRORS = "standard errors"


@dataclass(frozen=True)
class Claims:
    """The figures of one answer, in the order of the problem's coefficients."""

    problem: Problem
    """The one that the answer says it solves."""
    coef: Any
    std_errors: Any = None
    error_convention: str | None = None
    """Why the standard errors need not be the classical ones, if the answer gives a reason."""
    others: tuple[str, ...] = ()
    """The names of its further figures."""
    incomplete_rows: Floats | None = None
    """Rows of X and y that the problem leaves out, with NaN in each gap. They may hold a cause."""


@dataclass(frozen=True)
class FigureCheck:
    """The outcome for one kind of figure, such as the standard errors."""

    name: str
    outcome: Literal["right", "wrong", "not checked"]
    note: str = ""
    """A sentence or two for a person."""
    evidence: StandardErrors | None = None
