"""A problem in the form in which a solver receives it."""

from dataclasses import dataclass, replace

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.problem.problem import Problem
from lsqverify.solvers.solver import Array, Task


@dataclass(frozen=True, eq=False)
class Case:
    """The arrays have the task's dtype. X is 2-D: for a polynomial, the one column x."""

    task: Task
    X: Array
    y: Array
    weights: Array | None = None
    ridge: float = 0.0
    lasso: float = 0.0
    degree: int | None = None
    layout: str = "c"

    def __post_init__(self) -> None:
        for array in (self.X, self.y, self.weights):
            if array is not None:
                array.flags.writeable = False

    @cached_property
    def problem(self) -> Problem:
        if self.degree is not None:
            return Problem.polynomial(self.X[:, 0], self.y, self.degree, weights=self.weights)
        return Problem(
            self.X,
            self.y,
            weights=self.weights,
            ridge=self.ridge,
            lasso=self.lasso,
            intercept=self.task.intercept,
            nonnegative=self.task.model == "nnls",
        )

    @property
    def rows(self) -> int:
        return len(self.y)

    @property
    def columns(self) -> int:
        """The number of coefficients, the intercept included."""
        return int(self.X.shape[1] if self.degree is None else self.degree) + self.task.intercept

    def keeping_rows(self, rows: Array) -> "Case":
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], weights=weights)

    def keeping_columns(self, columns: Array) -> "Case":
        """For a polynomial, as many of the lowest powers."""
        if self.degree is not None:
            return replace(self, degree=len(columns))
        return replace(self, X=np.ascontiguousarray(self.X[:, columns]))


def rounded(value: float, digits: int) -> float:
    """The nearest number that has so many significant decimal digits."""
    return float(f"{value:.{digits - 1}e}")
