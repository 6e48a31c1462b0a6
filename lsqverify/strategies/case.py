"""A problem, with the form in which a solver receives it."""

from dataclasses import dataclass

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.errors import InputError
from lsqverify.problem.problem import Problem
from lsqverify.solvers.families import Values
from lsqverify.solvers.solver import Array
from lsqverify.solvers.task import Task
from lsqverify.strategies.traits import Traits


@dataclass(frozen=True, eq=False)
class Case:
    task: Task
    problem: Problem
    """Every number in it is a float of the task's precision."""
    layout: str = "c"

    @classmethod
    def of(cls, task: Task, values: Values, layout: str = "c") -> "Case":
        cast = {each.name: each.cast(values[each.name], task.precision) for each in task.arguments}
        return cls(task, task.problem(cast), layout)

    @cached_property
    def values(self) -> Values:
        return self.task.values(self.problem)

    @cached_property
    def traits(self) -> Traits:
        return Traits.of(self.task, self.values)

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

    def keeping(self, axis: str, kept: Array) -> "Case | None":
        """With only these "rows" or "slopes", if that leaves a problem to solve.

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
        try:
            return self.changed(values)
        except InputError:  # Every weight that is left is zero, say.
            return None


def rounded(value: float, digits: int) -> float:
    """The nearest number that has so many significant decimal digits."""
    return float(f"{value:.{digits - 1}e}")
