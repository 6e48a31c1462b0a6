"""A problem, with the form in which a solver receives it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq_mat

from lsqverify.caching import cached_property
from lsqverify.errors import InputError
from lsqverify.problem.problem import Problem
from lsqverify.solvers.families import Values
from lsqverify.solvers.solver import Array
from lsqverify.solvers.task import Task
from lsqverify.strategies.recipe import Origin
from lsqverify.strategies.traits import DataTraits


@dataclass(frozen=True, eq=False)
class Case:
    task: Task
    problem: Problem
    """Every number in it is a float of the task's precision."""
    values: Values
    """The same numbers, as the solver receives them."""
    layout: str = "c"
    origin: Origin | None = None
    """None unless it is just as a stress generated it."""

    def __post_init__(self) -> None:
        if self.task.sparse:
            vars(self)["layout"] = "sparse"

    def __getstate__(self) -> dict[str, Any]:
        """Without the problem, which holds the same numbers again and is quick to make."""
        return {name: value for name, value in vars(self).items() if name != "problem"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, problem=state["task"].problem(state["values"]))

    @property
    def has_unusual_layout(self) -> bool:
        """Whether its form of input is another than the one that the task promises."""
        return self.layout != "c" and not self.task.sparse

    @classmethod
    def of(cls, task: Task, values: Values, layout: str = "c") -> "Case":
        cast = task.cast(values)
        return cls(task, task.problem(cast), cast, layout)

    @cached_property
    def has_redundant_equalities(self) -> bool:
        if not self.task.equalities:
            return False
        equalities = self.problem.parts[0].model.equalities
        rows = equalities.design.rationals().tolist() if equalities else []
        return bool(fmpq_mat(rows).rank() < len(rows))

    @cached_property
    def traits(self) -> DataTraits:
        return DataTraits.of(self.task, self.values)

    @property
    def X(self) -> Array:
        """For a polynomial, the one column x."""
        return np.asarray(self.values["X"])

    @property
    def y(self) -> Array:
        return np.asarray(self.values["y"])

    @property
    def rows(self) -> int:
        return self.problem.rows

    @property
    def columns(self) -> int:
        """The number of coefficients, the intercept included."""
        return self.problem.columns

    @property
    def slopes(self) -> int:
        """The columns of X, or the degree of a polynomial."""
        return int(self.values["degree"] if self.task.polynomial else self.X.shape[1])

    def changed(self, values: Values) -> "Case":
        return Case.of(self.task, self.values | values, self.layout)

    def varied(self, values: Values) -> "Case | None":
        """Like `changed`, but None if the values are no problem: every weight zero, say."""
        try:
            return self.changed(values)
        except InputError:
            return None

    def keeping(self, axis: str, kept: Array) -> "Case | None":
        """With only these entries along one of `Parameter.axes`, if that leaves a problem to solve.

        A polynomial keeps as many of its lowest powers.
        """
        values = dict(self.values)
        if self.task.polynomial and axis == "slopes":
            values["degree"] = len(kept)
        for argument in self.task.arguments:
            if self.task.polynomial and (argument.name, axis) == ("X", "slopes"):
                continue
            for position in (k for k, name in enumerate(argument.axes) if name == axis):
                values[argument.name] = np.take(values[argument.name], kept, position)
        return self.varied(values)


def rounded(values: Any, digits: int) -> Array:
    """The nearest numbers that have so many significant decimal digits, in each part."""
    if np.iscomplexobj(values):
        return np.asarray(rounded(np.real(values), digits) + 1j * rounded(np.imag(values), digits))
    texts = [f"{value:.{digits - 1}e}" for value in np.ravel(values).tolist()]
    return np.reshape(list(map(float, texts)), np.shape(values))
