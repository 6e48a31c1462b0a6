"""The form of solver that an audit asks for, and the way between its arguments and a Problem."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from lsqverify.arguments import choice, switch
from lsqverify.errors import InputError
from lsqverify.problem.formats import FORMATS, Format
from lsqverify.problem.problem import Problem
from lsqverify.solvers.families import DATA, FAMILIES, PARTS, Argument, Part, Values

MODELS = tuple(FAMILIES)
PRECISIONS = ("float64", "float32")


class TaskKeywords(TypedDict, total=False):
    """The fields of Task after `model`, for functions that pass them on."""

    weights: bool
    intercept: bool
    precision: str
    polynomial: bool
    ridge: bool
    lasso: bool
    nonnegative: bool
    through_origin: bool


@dataclass(frozen=True)
class Task:
    """A model's name only sets switches, so ask the switches what a task has, never `model`."""

    model: str = "ols"
    weights: bool = False
    intercept: bool = False
    precision: str = "float64"
    polynomial: bool = False
    ridge: bool = False
    lasso: bool = False
    nonnegative: bool = False
    through_origin: bool = False
    """Takes the constant from a polynomial, which otherwise always has one."""

    def __post_init__(self) -> None:
        implied = FAMILIES[choice(self.model, "model", FAMILIES)]
        choice(self.precision, "precision", PRECISIONS)
        settled = vars(self)
        for name in ("intercept", "through_origin", *(part.switch for part in PARTS)):
            settled[name] = switch(settled[name], name) or name in implied
        if self.through_origin and (self.intercept or not self.polynomial):
            raise InputError("through_origin is for a polynomial with no intercept. Leave it out.")
        if self.polynomial:
            settled["intercept"] = not self.through_origin
        # Weights go with any model, and so never name one.
        on = self.switches - {"weights"}
        fitting = (name for name, parts in FAMILIES.items() if parts and on.issuperset(parts))
        settled["model"] = next(fitting, "ols")

    @classmethod
    def of(cls, problem: Problem) -> "Task":
        """The simplest task that can state the problem."""
        switches: dict[str, Any] = {part.switch: part.is_in(problem) for part in PARTS}
        return cls(
            intercept=problem.intercept,
            precision=problem.precision,
            through_origin=switches["polynomial"] and not problem.intercept,
            **switches,
        )

    @property
    def format(self) -> Format:
        return FORMATS[self.precision]

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(part for part in PARTS if getattr(self, part.switch))

    @property
    def switches(self) -> frozenset[str]:
        return frozenset(part.switch for part in self.parts)

    @property
    def has_inequalities(self) -> bool:
        """Whether the answer can have exact zeros, and so has no closed form."""
        return self.lasso or self.nonnegative

    @property
    def arguments(self) -> tuple[Argument, ...]:
        return (*DATA, *(argument for part in self.parts for argument in part.arguments))

    @property
    def parameter_names(self) -> tuple[str, ...]:
        """The arguments as users know them: x for a polynomial, and lam for a lone penalty."""
        renamed = {"X": "x"} if self.polynomial else {}
        penalties = [each.name for each in self.arguments if each.kind == "penalty"]
        if len(penalties) == 1:
            renamed[penalties[0]] = "lam"
        return tuple(renamed.get(each.name, each.name) for each in self.arguments)

    def named(self, passed: Sequence[Any]) -> Values:
        """What a solver was called with, by the names in the table."""
        return {each.name: value for each, value in zip(self.arguments, passed, strict=True)}

    def problem(self, values: Values) -> Problem:
        keywords = {part.keyword: part.as_keyword(values) for part in self.parts}
        make = Problem.polynomial if self.polynomial else Problem
        return make(values["X"], values["y"], intercept=self.intercept, **keywords)

    def values(self, problem: Problem) -> Values:
        """The inverse of `problem`, rounded to this task's precision."""
        held = [problem.X, problem.y]
        held += [value for part in self.parts for value in part.read(problem)]
        pairs = zip(self.arguments, held, strict=True)
        return {each.name: each.cast(value, self.precision) for each, value in pairs}

    def require(self, solver: str, takes: Collection[str], needs: Collection[str] = ()) -> None:
        """Refuse a solver that lacks a part of this task. It must have one of `needs`, if any."""
        if not self.is_within(takes, needs):
            able = (name for name in FAMILIES if Task(name).is_within(takes, needs))
            raise InputError(f"{solver} does not solve {self}. Set the model to {next(able)}.")

    def is_within(self, takes: Collection[str], needs: Collection[str] = ()) -> bool:
        has_needed = not needs or not self.switches.isdisjoint(needs)
        return has_needed and self.switches <= {*takes, *needs}

    def __str__(self) -> str:
        extras = [part.words for part in self.parts if part.switch not in FAMILIES[self.model]]
        if self.through_origin:
            extras.append("no constant")
        elif self.intercept and not self.polynomial:
            extras.append("an intercept")
        described = f"{self.model} with {' and '.join(extras)}" if extras else self.model
        return f"{described} in {self.precision}"
