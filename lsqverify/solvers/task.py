"""The form of solver that an audit asks for, and the way between its arguments and a Problem."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypedDict

import numpy as np

from lsqverify.arguments import choice, switch, whole_number
from lsqverify.caching import cached_property
from lsqverify.errors import InputError
from lsqverify.problem.formats import Format
from lsqverify.problem.problem import Problem
from lsqverify.solvers.families import (
    COMPLEX_FORMATS,
    FAMILIES,
    PARTS,
    PRECISION_FORMATS,
    Parameter,
    Part,
    Values,
    X,
    Y,
)

PRECISIONS = tuple(PRECISION_FORMATS)
HALF_PRECISIONS = ("float16", "bfloat16")
UNUSUAL_PRECISIONS = (*HALF_PRECISIONS, "longdouble")
"""Each counts among a task's switches, as "complex" does, so a solver must say that it takes it."""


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
    covariance: bool
    tikhonov: bool
    prior: bool
    standardize: bool
    bounds: bool
    equalities: bool
    per_coefficient: bool
    outputs: int
    sparse: bool


@dataclass(frozen=True, kw_only=True)
class Additions:
    """What can be added to a model: fields of a Task, and of an audit's options."""

    polynomial: bool = False
    ridge: bool = False
    lasso: bool = False
    nonnegative: bool = False
    through_origin: bool = False
    """Takes the constant from a polynomial, which otherwise always has one."""
    covariance: bool = False
    tikhonov: bool = False
    prior: bool = False
    standardize: bool = False
    bounds: bool = False
    equalities: bool = False
    per_coefficient: bool = False
    """Makes the ridge and the lasso penalty vectors, with an entry for each slope."""
    outputs: int = 1
    """With more than one, y and the answer have a column for each."""
    sparse: bool = False
    """X always comes as a SciPy CSR array, and grids and indicators join the problems."""


@dataclass(frozen=True)
class Task(Additions):
    """A model's name only sets switches, so ask the switches what a task has, never `model`."""

    model: str = "ols"
    weights: bool = False
    intercept: bool = False
    precision: str = "float64"

    def __post_init__(self) -> None:
        implied = FAMILIES[choice(self.model, "model", FAMILIES)]
        choice(self.precision, "precision", PRECISIONS)
        settled = vars(self)
        settled["outputs"] = whole_number(self.outputs, "outputs", 1)
        for name in (field.name for field in fields(self) if field.type is bool):
            settled[name] = switch(settled[name], name) or name in implied
        if self.through_origin and (self.intercept or not self.polynomial):
            raise InputError("through_origin is for a polynomial with no intercept. Leave it out.")
        if self.per_coefficient and not (self.ridge or self.lasso):
            raise InputError("per_coefficient is for a ridge or a lasso penalty. Leave it out.")
        if self.sparse and (self.polynomial or self.precision in HALF_PRECISIONS):
            raise InputError("sparse is not supported with a polynomial, or in half precision.")
        if self.prior and not self.tikhonov:
            raise InputError(
                "prior is the centre of a Tikhonov penalty. Set the model to tikhonov."
            )
        if self.polynomial:
            settled["intercept"] = not self.through_origin
        # Weights go with any model, and so never name one.
        on = self.switches - {"weights"}
        fitting = (name for name, parts in FAMILIES.items() if parts and on.issuperset(parts))
        settled["model"] = next(fitting, "ols")

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached: a task travels with every problem."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def of(cls, problem: Problem) -> "Task":
        """The simplest task that can state the problem."""
        switches: dict[str, Any] = {part.switch: part.is_in(problem) for part in PARTS}
        as_complex = "complex64" if problem.precision == "float32" else "complex128"
        return cls(
            intercept=problem.intercept,
            precision=as_complex if problem.is_complex else problem.precision,
            through_origin=switches["polynomial"] and not problem.intercept,
            per_coefficient=isinstance(problem.ridge, tuple) or isinstance(problem.lasso, tuple),
            outputs=len(problem.outputs) if problem.outputs else 1,
            **switches,
        )

    @property
    def format(self) -> Format:
        """For complex numbers, that of each part."""
        return PRECISION_FORMATS[self.precision]

    @property
    def is_complex(self) -> bool:
        return self.precision in COMPLEX_FORMATS

    @property
    def wide_type(self) -> np.dtype[Any]:
        """float64, or complex128 or long double where the task needs that."""
        return np.result_type(complex if self.is_complex else float, self.format.dtype)

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        return tuple(part for part in PARTS if getattr(self, part.switch))

    @cached_property
    def switches(self) -> frozenset[str]:
        """All that sets the task apart from ordinary least squares, but for the intercept."""
        forms = {
            "per_coefficient": self.per_coefficient,
            "outputs": self.outputs > 1,
            "complex": self.is_complex,
            "sparse": self.sparse,
            self.precision: self.precision in UNUSUAL_PRECISIONS,
        }
        on = (name for name, is_on in forms.items() if is_on)
        return frozenset([*on, *(part.switch for part in self.parts)])

    @property
    def has_inequalities(self) -> bool:
        """Whether coefficients can rest at zero or at a bound, so that there is no closed form."""
        return self.lasso or self.nonnegative or self.bounds

    @property
    def is_penalised(self) -> bool:
        """Whether a quadratic penalty can make the minimiser of dependent columns unique."""
        return self.ridge or self.tikhonov

    @cached_property
    def arguments(self) -> tuple[Parameter, ...]:
        x = replace(X, kind="real") if self.polynomial else X
        y = replace(Y, axes=("rows", "outputs")) if self.outputs > 1 else Y
        others = [argument for part in self.parts for argument in part.arguments]
        if self.per_coefficient:
            others = [replace(a, axes=("slopes",)) if a.kind == "penalty" else a for a in others]
        return (x, y, *others)

    @cached_property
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

    def cast(self, values: Values) -> Values:
        """Those of the values that are arguments, rounded to this task's precision."""
        given = (each for each in self.arguments if each.name in values)
        return {each.name: each.cast(values[each.name], self.precision) for each in given}

    def problem(self, values: Values) -> Problem:
        keywords = {part.keyword: part.as_keyword(values) for part in self.parts}
        make = Problem.polynomial if self.polynomial else Problem
        return make(values["X"], values["y"], intercept=self.intercept, **keywords)

    def values(self, problem: Problem) -> Values:
        """The inverse of `problem`, rounded to float64 and then to this task's precision."""
        held = [problem.X, problem.y]
        held += [value for part in self.parts for value in part.read(problem)]
        values = self.named(held)
        for name in values.keys() & {"ridge", "lasso"}:
            shape = len(problem.slopes) if self.per_coefficient else ()
            values[name] = np.full(shape, values[name], dtype=float)
        return self.cast(values)

    def require_a_problem(self) -> None:
        """Problem alone knows which parts go together, so it is asked, with the smallest data."""
        ones = {a.name: np.ones([1] * len(a.axes)) for a in self.arguments}
        self.problem(self.cast(ones | {"y": np.ones((1, self.outputs))}))

    def require(self, solver: str, takes: Collection[str], needs: Collection[str] = ()) -> None:
        """Refuse a solver that lacks a part of this task. It must have one of `needs`, if any."""
        if self.is_within(takes, needs):
            return
        if Task(self.model).is_within(takes, needs):
            lacking = self.switches - {*takes, *needs}
            if lacking & {"complex", self.precision}:
                raise InputError(f"{solver} does not solve {self}. Choose another precision.")
            raise InputError(f"{solver} does not solve {self}. Leave out {min(lacking)}.")
        able = next(name for name in FAMILIES if Task(name).is_within(takes, needs))
        raise InputError(f"{solver} does not solve {self}. Set the model to {able}.")

    def is_within(self, takes: Collection[str], needs: Collection[str] = ()) -> bool:
        has_needed = not needs or not self.switches.isdisjoint(needs)
        return has_needed and self.switches <= {*takes, *needs}

    def __str__(self) -> str:
        extras = [part.words for part in self.parts if part.switch not in FAMILIES[self.model]]
        if self.per_coefficient:
            extras.append("a penalty for each slope")
        if self.outputs > 1:
            extras.append(f"{self.outputs} outputs")
        if self.sparse:
            extras.append("a sparse X")
        if self.through_origin:
            extras.append("no constant")
        elif self.intercept and not self.polynomial:
            extras.append("an intercept")
        described = f"{self.model} with {' and '.join(extras)}" if extras else self.model
        return f"{described} in {self.precision}"
