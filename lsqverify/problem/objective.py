"""The smooth part of the objective, yᵀWy − 2bᵀβ + βᵀHβ, from the moments or from wide rows."""

from abc import ABC, abstractmethod

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import (
    ZERO,
    Indices,
    Rational,
    Rationals,
    filled,
    rational,
)
from lsqverify.exact.products import product
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.problem.problem import Problem

_WIDE_COLUMNS = 24
"""Up to here the moments are the quickest way, whatever the number of rows."""


class Objective(ABC):
    """H is XᵀWX plus the ridge penalty, and b is XᵀWy; X has the intercept column if any."""

    def __init__(self, problem: Problem) -> None:
        self.size = problem.columns
        self.largest_rank = min(self.size, problem.counted_rows)
        """Of XᵀWX."""
        self.everything = np.arange(self.size)
        self.penalised = self.everything >= problem.intercept
        self.ridge = filled(self.size, rational(problem.ridge))
        self.ridge[~self.penalised] = ZERO

    @property
    @abstractmethod
    def b(self) -> Rationals: ...

    @property
    @abstractmethod
    def yy(self) -> Rational: ...

    @abstractmethod
    def gram(self, columns: Indices) -> ScaledMatrix:
        """XᵀWX on these ascending columns."""

    @abstractmethod
    def _gram_times(self, coef: Rationals) -> Rationals: ...

    @property
    @abstractmethod
    def squares(self) -> Rationals:
        """The diagonal of H."""

    @property
    def square_bounds(self) -> Rationals:
        """At least `squares`, where those are dear."""
        return self.squares

    def hessian(self, columns: Indices) -> ScaledMatrix:
        return self.gram(columns).plus_diagonal(self.ridge[columns])

    def equations_on(self, columns: Indices) -> tuple[ScaledMatrix, Rationals]:
        """H and b on these ascending columns."""
        return self.hessian(columns), self.b[columns]

    def gradient(self, coef: Rationals) -> Rationals:
        """b − Hβ, which is minus half the derivative."""
        gradient: Rationals = self.b - self._gram_times(coef)
        return gradient - self.ridge * coef if self.ridge[-1] else gradient

    def value(self, coef: Rationals, gradient: Rationals) -> Rational:
        return self.yy - (self.b + gradient) @ coef


class TallObjective(Objective):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        moments = problem.moments.gram
        columns = self.everything + (not problem.intercept)
        self._gram = moments.take(columns, columns)
        last = moments.column(-1)
        self._b: Rationals = last[columns]
        self._yy = last[-1]

    @property
    def b(self) -> Rationals:
        return self._b

    @property
    def yy(self) -> Rational:
        return self._yy

    def gram(self, columns: Indices) -> ScaledMatrix:
        return self._gram if len(columns) == self.size else self._gram.take(columns, columns)

    def _gram_times(self, coef: Rationals) -> Rationals:
        return self._gram.times(coef)

    @cached_property
    def squares(self) -> Rationals:
        squares: Rationals = self._gram.diagonal() + self.ridge
        return squares


class WideObjective(Objective):
    """Forms no more of H than is asked for."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        data = problem.observations
        self.design, self.y, self.weights = data.design(problem.intercept), data.y, data.weights

    @cached_property
    def b(self) -> Rationals:
        return product(self.design, self.y, self.weights).column(0)

    @cached_property
    def yy(self) -> Rational:
        return product(self.y, None, self.weights).column(0)[0]

    def equations_on(self, columns: Indices) -> tuple[ScaledMatrix, Rationals]:
        with_y = ExactMatrix.hstack([self.design, self.y]).take_columns(
            np.append(columns, self.size)
        )
        moments, inner = product(with_y, None, self.weights), np.arange(len(columns))
        hessian = moments.take(inner, inner).plus_diagonal(self.ridge[columns])
        return hessian, moments.column(-1)[:-1]

    def gram(self, columns: Indices) -> ScaledMatrix:
        return product(self.design.take_columns(columns), None, self.weights)

    def _gram_times(self, coef: Rationals) -> Rationals:
        return product(self.design, self.design.times(coef), self.weights).column(0)

    @cached_property
    def _weights(self) -> ExactMatrix:
        return self.weights or ExactMatrix.ones(self.design.rows)

    @cached_property
    def squares(self) -> Rationals:
        (integers, units), (weights, (unit,)) = self.design.integers, self._weights.integers
        terms = integers * integers
        sums = weights[:, 0].dot(terms) if self.weights else terms.sum(axis=0)
        squares: Rationals = units * units * unit * sums + self.ridge
        return squares

    @cached_property
    def square_bounds(self) -> Rationals:
        largest = self.design.magnitude_bounds()
        bounds: Rationals = largest * largest * self._weights.rationals().sum() + self.ridge
        return bounds


def is_wide(problem: Problem) -> bool:
    return problem.has_rows and problem.columns > max(problem.rows, _WIDE_COLUMNS)


def objective_of(problem: Problem) -> Objective:
    return problem.derived(_make)


def _make(problem: Problem) -> Objective:
    return WideObjective(problem) if is_wide(problem) else TallObjective(problem)
