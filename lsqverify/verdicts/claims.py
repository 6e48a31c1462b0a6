"""What an answer states, and what became of each figure in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from lsqverify.exact.numbers import ZERO, Floats, Indices, Rational
from lsqverify.problem.problem import Problem
from lsqverify.verdicts.kinds import Kind

Outcome = Literal["right", "wrong", "not checked"]
Law = Literal["t", "normal"]
HETEROSKEDASTIC = ("HC1", "HC0", "HC3", "HC2")
"""The commonest first."""
ANY_ERRORS = ("classical", "known-sigma", *HETEROSKEDASTIC, "cluster", "HAC")


@dataclass(frozen=True)
class Stated:
    """One number of an answer."""

    kind: Kind
    text: str
    """As it was typed."""
    value: Rational | None = None
    """None for stars, and for a NaN."""
    unit: Rational = ZERO
    """Of its last place, and zero for a float."""
    relation: str = ""
    """The sign in `< 2e-16`."""
    term: int | None = None
    """The coefficient that it belongs to."""
    detail: Any = None
    """An interval's level, a quantile's share, or a residual's row."""
    label: str = ""
    """The answer's own heading for it."""
    name: str = ""
    """The answer's own name for its term."""
    at: tuple[int, int] | None = None
    """Its line and its column, from 0."""


@dataclass(frozen=True)
class Declared:
    """What is known of how the figures were made. None leaves a choice to be recognised."""

    errors: tuple[str, ...] = ANY_ERRORS
    """The kinds of standard error that they may be."""
    doubt: str | None = None
    """Why they may be of yet another kind, and what would let them be checked."""
    corrections: tuple[str, ...] = ()
    """Their small-sample factor is one of these, if any is named."""
    law: Law | None = None
    usual_dof: bool = False
    """Whether t can have no degrees of freedom but those that usually go with the errors."""
    groups: tuple[Indices, ...] = ()
    lags: int | None = None
    stars: tuple[tuple[str, str], ...] | None = None
    """Each mark with the p-value that it stands under, the strictest first."""
    centred: bool | None = None
    """Whether R² and F are about the mean of y."""
    wald: bool | None = None
    """Whether F follows the errors, where they are robust."""
    count_variance: bool | None = None
    """Whether AIC and BIC count σ² as a parameter."""
    unit_mean_weights: bool = False
    """Stata scales the weights to a mean of 1."""
    dropped_rows: int = 0
    aliased: int = 0
    """The number of coefficients that it leaves out as dependent on the others."""
    offset: Floats | None = None
    """Some versions of R count it in the explained sum of squares."""
    unsure: Mapping[Kind, str] = field(default_factory=dict)
    """Kinds that the program may define in another way, each with the reason."""


@dataclass(frozen=True)
class Claims:
    """The figures of one answer, in the order of the problem's coefficients."""

    problem: Problem
    """The one that the answer says it solves."""
    coef: Any
    std_errors: Any = None
    """An array. Those of a printout are among the `stated`."""
    stated: tuple[Stated, ...] = ()
    declared: Declared = field(default_factory=Declared)
    others: tuple[str, ...] = ()
    """The names of further figures, which were not read."""
    incomplete_rows: Floats | None = None
    """Rows of X and y that the problem leaves out, with NaN in each gap. They may hold a cause."""


@dataclass(frozen=True)
class CellCheck:
    """The outcome for one number."""

    stated: Stated
    outcome: Outcome
    name: str
    """Such as "standard error of wt"."""
    right: str | None = None
    """The true value, printed to the same place."""
    note: str = ""
    """Why it is not checked, or why it passes though it differs."""
    relative_error: float | None = None

    def to_dict(self) -> dict[str, Any]:
        stated = self.stated
        return {
            "name": self.name,
            "kind": stated.kind.label,
            "term": stated.name or None,
            "given": stated.text,
            "outcome": self.outcome,
            "right": self.right,
            "note": self.note or None,
            "line": stated.at and stated.at[0] + 1,
            "column": stated.at and stated.at[1] + 1,
        }


@dataclass(frozen=True)
class StandardErrors:
    digits: tuple[float | None, ...]
    """None for an aliased coefficient, which has no standard error to compare."""
    failing: tuple[int, ...]
    convention: str

    @property
    def passed(self) -> bool:
        return not self.failing

    @property
    def correct_digits(self) -> float | None:
        return min((digits for digits in self.digits if digits is not None), default=None)


@dataclass(frozen=True)
class FigureCheck:
    """The outcome for one kind of figure, such as the standard errors."""

    name: str
    outcome: Outcome
    is_aside: bool = False
    """It stands beside the table of coefficients and has no check at all, as Durbin-Watson."""


@dataclass(frozen=True)
class TableCheck:
    """All that became of an answer's figures."""

    figures: tuple[FigureCheck, ...] = ()
    """But for the coefficients, which the measurement judges."""
    cells: tuple[CellCheck, ...] = ()
    convention: str | None = None
    keywords: Mapping[str, Any] = field(default_factory=dict)
    """Those that give the same convention from `Reference.inference`."""
    std_errors: StandardErrors | None = None
    notes: tuple[str, ...] = ()
    """A paragraph each, for a person."""
