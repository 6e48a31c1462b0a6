"""A finished derivation: plain data for a reader or a report, and its closed form."""

import re
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from lsqverify.display import Displayed
from lsqverify.errors import UndefinedError
from lsqverify.saving import stamped
from lsqverify.symbolic.kernel.terms import Expr, Statement
from lsqverify.symbolic.minimising.minimisation import Minimisation
from lsqverify.symbolic.notation.printing import Formula

if TYPE_CHECKING:
    from lsqverify.problem.problem import Problem
    from lsqverify.symbolic.notation.to_sympy import Expressions

Status = Literal["proved", "refuted", "unknown"]


@dataclass(frozen=True)
class Hypothesis:
    label: str
    statement: Formula
    usual: bool = False
    """Whether nobody stated it, and it goes with the letter, as λ > 0 does."""


@dataclass(frozen=True)
class Goal:
    """What is minimised."""

    unknowns: tuple[Formula, ...]
    objective: Formula
    constraints: tuple[Formula, ...]
    lagrangian: Formula | None
    method: str
    """How the Lagrangian is made."""


@dataclass(frozen=True)
class Reading:
    """One meaning of a claim whose sign has two."""

    name: str
    statements: tuple[Formula, ...]
    status: Status


@dataclass(frozen=True)
class Step:
    """A statement that the kernel accepted. Only `reason` and `heading` are unchecked words."""

    number: int
    statement: Formula
    reason: str
    given: tuple[Formula, ...]
    """Conditions of this step alone: it reads "if given, then statement"."""
    hypotheses: tuple[str, ...]
    """The labels of the hypotheses and conditions that its proof rests on."""
    rules: tuple[str, ...]
    heading: str
    """Not empty where a new part of the derivation starts."""
    citing: tuple[Formula, ...]
    """The equations that its reason goes on to name."""
    continuation: Formula | None
    """"= right side", where the left side is that of the step before."""


@dataclass(frozen=True)
class Example:
    """Exact values that satisfy every hypothesis, and what the formulas give for them."""

    values: tuple[Formula, ...]
    results: tuple[Formula, ...]


@dataclass(frozen=True)
class Counterexample:
    """Exact values for which `hypotheses` hold and `statement` does not."""

    claim: str
    statement: Formula
    hypotheses: tuple[Formula, ...]
    values: tuple[Formula, ...]
    results: tuple[Formula, ...]
    comment: str


@dataclass(frozen=True)
class Way:
    """One way of getting the coefficients for some data."""

    name: str
    coefficients: tuple[str, ...]
    """As decimals. Empty if the way breaks down."""
    correct_digits: float | None = None
    """Of the worst coefficient; None for a way that is exact."""
    condition: float | None = None
    """Of the matrix that it factors, with the columns scaled."""
    expected_digits: float | None = None
    """What rounding to float64 leaves at that condition number, roughly."""


@dataclass(frozen=True)
class OnData:
    description: str
    names: tuple[str, ...]
    shown: int
    """The coefficient that floating point gets worst."""
    ways: tuple[Way, ...]


@dataclass(frozen=True)
class ClosedForm:
    """A derived formula, and the model that it belongs to."""

    term: Expr
    """If the minimiser is known only by its conditions, this is the letter that meets them."""
    model: Minimisation | None = None
    """What it minimises or describes. Without one, its letters tell which model it is about."""
    minimiser: bool = False
    """Whether it gives that model's coefficients, and not some other quantity."""
    hypotheses: tuple[Statement, ...] = ()
    conditions: tuple[Statement, ...] = ()
    """On the candidate and its multipliers."""


@dataclass(frozen=True, repr=False)
class Derivation:
    """Obtain one from `derive`. It is true in a boolean test only when it is proved."""

    name: str
    title: str
    summary: str
    status: Status
    symbols: tuple[Formula, ...]
    inferred: tuple[Formula, ...]
    """The letters whose shapes were not declared."""
    definitions: tuple[Formula, ...]
    goal: Goal | None
    hypotheses: tuple[Hypothesis, ...]
    conditions: tuple[Hypothesis, ...]
    """What makes a point a minimum: the normal equations, or the KKT conditions."""
    steps: tuple[Step, ...]
    conclusion: str
    counterexamples: tuple[Counterexample, ...]
    results: tuple[Formula, ...] = ()
    """The formulas that the conclusion speaks of."""
    remarks: tuple[str, ...] = ()
    """Comments that no step proves."""
    unused: tuple[Formula, ...] = ()
    """The stated hypotheses that the proof did not need."""
    readings: tuple[Reading, ...] = ()
    example: Example | None = None
    on_data: OnData | None = None
    """From `tried_on`."""
    _closed_form: ClosedForm | None = field(default=None, compare=False)
    _originals: dict[str, Any] = field(default_factory=dict, compare=False)
    """The user's own SymPy symbols, by name."""

    def evaluate(self, problem: "Problem | None" = None, digits: int = 50, **values: Any) -> Any:
        """The closed form for a Problem, for values given by name, or for both.

        The arithmetic is exact and is rounded once, so every digit is right however
        ill-conditioned the data are. Returns an mpf, a tuple of them, or a tuple of rows.
        """
        from lsqverify.symbolic.evaluating.binding import evaluate  # This alone needs NumPy.

        return evaluate(self._form(), problem, digits, values)

    def tried_on(self, problem: "Problem", digits: int = 30) -> "Derivation":
        """The same derivation, ending with a table of exact and floating-point results."""
        from lsqverify.symbolic.evaluating.ways import ways_on

        return replace(self, on_data=ways_on(self._form(), problem, digits))

    def to_sympy(self) -> "Expressions":
        """The closed form, and for an objective its gradient and conditions, for `lambdify`."""
        from lsqverify.symbolic.notation.to_sympy import expressions  # SymPy is slow to load.

        return expressions(self._form(), self._originals)

    def _form(self) -> ClosedForm:
        if self._closed_form is None:
            raise UndefinedError(f"{self.title!r} has no closed form to evaluate.")
        return self._closed_form

    def to_markdown(self, level: int = 1) -> str:
        """With GitHub's math notation. `level` is that of the title."""
        return re.sub("(?m)^#", "#" * level, Displayed.render(self, "markdown"))

    def to_latex(self, standalone: bool = True) -> str:
        """A whole document, or a section that needs amsmath, amssymb and, for a table, graphicx."""
        return Displayed.render(self, "latex" if standalone else "latex section")

    def to_dict(self) -> dict[str, Any]:
        fields = {key: value for key, value in vars(self).items() if not key.startswith("_")}
        return stamped("derivation", 2, _plain(fields))

    def _repr_markdown_(self) -> str:
        return re.sub("(?m)^#", "##", Displayed.render(self, "notebook"))

    def __str__(self) -> str:
        return Displayed.render(self, "text")

    def __repr__(self) -> str:
        return f"<Derivation: {self.title}, {self.status}, {len(self.steps)} steps>"

    def __bool__(self) -> bool:
        return self.status == "proved"


def _plain(value: Any) -> Any:
    if isinstance(value, Formula):
        return value._asdict()
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return _plain(vars(value)) if hasattr(value, "__dict__") else value
