"""A derived formula, and which parts of a Problem its letters stand for."""

from dataclasses import dataclass
from typing import Literal

from lsqverify.symbolic.kernel.terms import Statement, Term


@dataclass(frozen=True)
class ClosedForm:
    term: Term
    hypotheses: tuple[Statement, ...] = ()
    unknown: Term | None = None
    """The candidate of the KKT hypotheses, which the formula gives on a signed support."""
    ridge: str = ""
    """The letter for a Problem's ridge penalty; empty if the formula has none."""
    lasso: str = ""
    nonnegative: bool = False
    free_intercept: bool = False
    """Whether a matrix D keeps the intercept out of the penalties and constraints."""
    layout: Literal["design", "features", "powers"] = "design"
    """Whether the data are the whole design X, X without its column of ones, or a single x."""
    degree: int = 0
