"""The smooth part of the objective: the data, with the quadratic penalty as further rows."""

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.numbers import Indices, Rational, Rationals
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.problem.data import Data, RowData
from lsqverify.problem.model import Model
from lsqverify.problem.problem import Problem


class Objective(Data):
    """H is XᵀWX plus the penalty's matrix, and X has the intercept column if there is one."""

    def __init__(self, data: Data, model: Model) -> None:
        self.data, self.model, self.size = data, model, data.size
        self.penalised, self.ridge = model.is_slope, model.ridge
        self._has_ridge = bool(model.ridge.any())
        self.counted_rows = data.counted_rows + int(np.count_nonzero(model.ridge))

    @property
    def b(self) -> Rationals:
        return self.data.b

    @property
    def yy(self) -> Rational:
        return self.data.yy

    @property
    def wide_rows(self) -> RowData | None:
        return self.data.wide_rows

    def _with_penalty(self, gram: ScaledMatrix, columns: Indices) -> ScaledMatrix:
        return gram.plus_diagonal(self.ridge[columns])

    def hessian(self, columns: Indices) -> ScaledMatrix:
        return self._with_penalty(self.data.hessian(columns), columns)

    def equations_on(self, columns: Indices) -> tuple[ScaledMatrix, Rationals]:
        gram, b = self.data.equations_on(columns)
        return self._with_penalty(gram, columns), b

    def times(self, coef: Rationals) -> Rationals:
        product = self.data.times(coef)
        return product + self.ridge * coef if self._has_ridge else product

    @cached_property
    def squares(self) -> Rationals:
        squares: Rationals = self.data.squares + self.ridge
        return squares

    @cached_property
    def square_bounds(self) -> Rationals:
        bounds: Rationals = self.data.square_bounds + self.ridge
        return bounds


def objective_of(problem: Problem) -> Objective:
    return problem.derived(_make)


def _make(problem: Problem) -> Objective:
    return Objective(problem.data, problem.model)
