"""The smooth part of the objective: the data, with the quadratic penalty as further rows."""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import TypeVar

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.numbers import Indices, Rational, Rationals
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.problem.data import Data, RowData
from lsqverify.problem.model import Model
from lsqverify.problem.problem import Problem

T = TypeVar("T")


class Objective(Data):
    """H is XᵀWX plus the penalty's matrix, and X has the intercept column if there is one."""

    def __init__(self, data: Data, model: Model) -> None:
        self.data, self.model, self.size = data, model, data.size
        self.penalised, self.ridge = model.is_slope, model.ridge
        self._has_ridge = bool(model.ridge.any())
        self._parts = [data, model.tikhonov] if model.tikhonov else [data]
        self.counted_rows = int(np.count_nonzero(model.ridge)) + self._sum(lambda s: s.counted_rows)

    def _sum(self, of: Callable[[Data], T]) -> T:
        total: T = reduce(add, map(of, self._parts))
        return total

    @cached_property
    def b(self) -> Rationals:
        return self._sum(lambda part: part.b)

    @cached_property
    def yy(self) -> Rational:
        return self._sum(lambda part: part.yy)

    @property
    def wide_rows(self) -> RowData | None:
        """The data's, if the penalty adds only a diagonal to them."""
        return None if self.model.tikhonov else self.data.wide_rows

    def hessian(self, columns: Indices) -> ScaledMatrix:
        return self._sum(lambda part: part.hessian(columns)).plus_diagonal(self.ridge[columns])

    def equations_on(self, columns: Indices) -> tuple[ScaledMatrix, Rationals]:
        if self.model.tikhonov:
            return super().equations_on(columns)
        gram, b = self.data.equations_on(columns)
        return gram.plus_diagonal(self.ridge[columns]), b

    def times(self, coef: Rationals) -> Rationals:
        product = self._sum(lambda part: part.times(coef))
        return product + self.ridge * coef if self._has_ridge else product

    def evaluate(self, coef: Rationals) -> tuple[Rational, Rationals]:
        if self.model.tikhonov:
            return super().evaluate(coef)
        value, gradient = self.data.evaluate(coef)
        if not self._has_ridge:
            return value, gradient
        pull = self.ridge * coef
        return value + pull.dot(coef), gradient - pull

    @cached_property
    def squares(self) -> Rationals:
        squares = self._sum(lambda part: part.squares)
        return squares + self.ridge if self._has_ridge else squares

    @cached_property
    def square_bounds(self) -> Rationals:
        bounds: Rationals = self._sum(lambda part: part.square_bounds) + self.ridge
        return bounds


def objective_of(problem: Problem) -> Objective:
    return problem.derived(_make)


def _make(problem: Problem) -> Objective:
    return Objective(problem.data, problem.model)
