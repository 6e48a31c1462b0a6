"""A finished derivation: plain data for a reader or a report, and its closed form."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from lsqverify.errors import UndefinedError
from lsqverify.saving import stamped
from lsqverify.symbolic import documents
from lsqverify.symbolic.closed_form import ClosedForm
from lsqverify.symbolic.printing import Formula

if TYPE_CHECKING:
    from lsqverify.problem.problem import Problem

Status = Literal["proved", "refuted", "unknown"]


@dataclass(frozen=True)
class Hypothesis:
    label: str
    statement: Formula


@dataclass(frozen=True)
class Step:
    """A statement that the kernel accepted. Only `reason` and `heading` are unchecked words."""

    number: int
    statement: Formula
    reason: str
    given: tuple[Formula, ...]
    """Conditions of this step alone: it reads "if given, then statement"."""
    hypotheses: tuple[str, ...]
    """The labels of the hypotheses that its proof rests on."""
    rules: tuple[str, ...]
    heading: str
    """Not empty where a new part of the derivation starts."""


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


@dataclass(frozen=True, repr=False)
class Derivation:
    """Obtain one from `derive`. It is true in a boolean test only when it is proved."""

    name: str
    title: str
    summary: str
    status: Status
    symbols: tuple[Formula, ...]
    definitions: tuple[Formula, ...]
    hypotheses: tuple[Hypothesis, ...]
    steps: tuple[Step, ...]
    conclusion: str
    results: tuple[Formula, ...]
    """The formulas that the conclusion speaks of."""
    example: Example | None
    counterexamples: tuple[Counterexample, ...]
    _closed_form: ClosedForm | None = field(compare=False)

    def evaluate(self, problem: "Problem | None" = None, digits: int = 50, **values: Any) -> Any:
        """The closed form for a Problem, for values given by name, or for both.

        The arithmetic is exact and is rounded once, so every digit is right however
        ill-conditioned the data are. Returns an mpf, a tuple of them, or a tuple of rows.
        """
        if self._closed_form is None:
            raise UndefinedError(f"{self.title!r} has no closed form to evaluate.")
        from lsqverify.symbolic.binding import evaluate  # This alone needs NumPy.

        return evaluate(self._closed_form, problem, digits, values)

    def to_markdown(self, level: int = 1) -> str:
        """With GitHub's math notation. `level` is that of the title."""
        return documents.markdown(self, level)

    def to_latex(self, standalone: bool = True) -> str:
        """A whole document, or a section that needs amsmath and amssymb."""
        return documents.latex(self, standalone)

    def to_dict(self) -> dict[str, Any]:
        fields = {key: value for key, value in vars(self).items() if not key.startswith("_")}
        return stamped("derivation", 1, _plain(fields))

    def _repr_markdown_(self) -> str:
        return documents.markdown(self, level=2, notebook=True)

    def __str__(self) -> str:
        return documents.text(self)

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
