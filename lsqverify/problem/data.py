"""A sum of squares as a function of the coefficients, from its moments or from its rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import ZERO, Indices, Mask, Rational, Rationals, filled, unit_vector
from lsqverify.exact.products import product
from lsqverify.exact.scaled import ScaledMatrix


class Data(ABC):
    """Exactly ‖y − Aβ‖², weighted, which is yy − 2bᵀβ + βᵀHβ with H positive semidefinite."""

    size: int
    counted_rows: int
    """Of A, with a positive weight."""
    slack: Rational = ZERO
    """Under a covariance or absorbed effects, the true sum is within 1 ± slack times this one."""

    @property
    def largest_rank(self) -> int:
        return min(self.size, self.counted_rows)

    @property
    def everything(self) -> Indices:
        return np.arange(self.size)

    @property
    @abstractmethod
    def b(self) -> Rationals: ...

    @property
    @abstractmethod
    def yy(self) -> Rational: ...

    @abstractmethod
    def hessian(self, columns: Indices) -> ScaledMatrix:
        """H on these ascending columns."""

    @abstractmethod
    def times(self, coef: Rationals) -> Rationals:
        """Hβ."""

    @property
    @abstractmethod
    def squares(self) -> Rationals:
        """The diagonal of H."""

    @property
    def square_bounds(self) -> Rationals:
        """At least `squares`, and sometimes much cheaper."""
        return self.squares

    @property
    def wide_rows(self) -> "RowData | None":
        """The rows, where there are so many columns that H is best not formed."""
        return None

    def equations_on(self, columns: Indices) -> tuple[ScaledMatrix, Rationals]:
        """H and b on these ascending columns."""
        return self.hessian(columns), self.b[columns]

    def spanned_by(self, ones: Indices) -> Mask:
        """The columns in the span of these, which must be orthogonal and of equal length."""
        # Cauchy-Schwarz is an equality just for those.
        explained = sum(self.times(unit_vector(self.size, j)) ** 2 for j in ones)
        spanned: Mask = explained == self.squares[ones[0]] * self.squares
        return spanned

    def gradient(self, coef: Rationals) -> Rationals:
        """b − Hβ, which is minus half the derivative."""
        gradient: Rationals = self.b - self.times(coef)
        return gradient

    def value(self, coef: Rationals, gradient: Rationals) -> Rational:
        return self.yy - (self.b + gradient).dot(coef)

    def evaluate(self, coef: Rationals) -> tuple[Rational, Rationals]:
        """The value and the gradient."""
        gradient = self.gradient(coef)
        return self.value(coef, gradient), gradient


class SummedData(Data):
    """With H, b and yy at hand."""

    def __init__(self, gram: ScaledMatrix, b: Rationals, yy: Rational, rows: int) -> None:
        self.size, self.counted_rows = len(b), rows
        self._gram, self._b, self._yy = gram, b, yy

    @property
    def b(self) -> Rationals:
        return self._b

    @property
    def yy(self) -> Rational:
        return self._yy

    def hessian(self, columns: Indices) -> ScaledMatrix:
        return self._gram if len(columns) == self.size else self._gram.take(columns, columns)

    def times(self, coef: Rationals) -> Rationals:
        return self._gram.times(coef)

    @cached_property
    def squares(self) -> Rationals:
        return self._gram.diagonal()


@dataclass(eq=False)
class RowData(Data):
    """Forms no more of H than is asked for."""

    design: ExactMatrix
    y: ExactMatrix
    weights: ExactMatrix | None = None

    def __post_init__(self) -> None:
        self.size, self.counted_rows = self.design.columns, len(self.counted)

    @cached_property
    def counted(self) -> Indices:
        """The rows of positive weight."""
        if self.weights is None:
            return np.arange(self.design.rows)
        return np.flatnonzero(self.weights.blocks[0].values)

    @property
    def wide_rows(self) -> "RowData":
        return self

    @cached_property
    def b(self) -> Rationals:
        return product(self.design, self.y, self.weights).column(0)

    @cached_property
    def yy(self) -> Rational:
        return product(self.y, None, self.weights).column(0)[0]

    def equations_on(self, columns: Indices) -> tuple[ScaledMatrix, Rationals]:
        with_y = ExactMatrix.hstack([self.design, self.y])
        moments = product(with_y.take_columns(np.append(columns, self.size)), None, self.weights)
        inner = np.arange(len(columns))
        return moments.take(inner, inner), moments.column(-1)[:-1]

    def hessian(self, columns: Indices) -> ScaledMatrix:
        if not len(columns):
            return ScaledMatrix(np.zeros((0, 0), dtype=object), filled(0), filled(0))
        return product(self.design.take_columns(columns), None, self.weights)

    def times(self, coef: Rationals) -> Rationals:
        return product(self.design, self.design.times(coef), self.weights).column(0)

    @cached_property
    def row_weights(self) -> ExactMatrix:
        return self.weights or ExactMatrix.ones(self.design.rows)

    @cached_property
    def squares(self) -> Rationals:
        (integers, units), (weights, (unit,)) = self.design.integers, self.row_weights.integers
        terms = integers * integers
        sums = weights[:, 0].dot(terms) if self.weights else terms.sum(axis=0)
        squares: Rationals = units * units * unit * sums
        return squares

    @cached_property
    def square_bounds(self) -> Rationals:
        largest = self.design.magnitude_bounds()
        bounds: Rationals = largest * largest * self.row_weights.rationals().sum()
        return bounds
