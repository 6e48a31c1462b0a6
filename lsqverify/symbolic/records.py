"""What a derivation says, as plain data for a reader or a report."""

from dataclasses import dataclass
from typing import Literal

from lsqverify.symbolic.notation.printing import Formula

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


@dataclass(frozen=True, repr=False)
class Exposition:
    """Everything on a derivation's page."""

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
