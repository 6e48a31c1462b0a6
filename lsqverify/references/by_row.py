"""Certified results with an entry for each row, which the moments alone cannot give."""

from collections.abc import Callable, Iterable

import numpy as np

from lsqverify import limits
from lsqverify.caching import cached_property
from lsqverify.errors import UndefinedError
from lsqverify.exact.enclosures import Balls, Bits, Bounds, settle
from lsqverify.exact.forms import forms
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import (
    ONE,
    ZERO,
    Indices,
    Integers,
    Rational,
    filled,
    objects,
    over_common_denominator,
)
from lsqverify.exact.rounding import Certified, bits_for, round_certified
from lsqverify.kernel.solution import Solution
from lsqverify.problem.problem import Problem
from lsqverify.references.row_values import RowValues
from lsqverify.references.solution import solution_of

Rows = Indices | slice
_ENTRY_BYTES = 500
"""At the peak of certifying one entry of a matrix."""


class RowResults:
    """Each result is correctly rounded to the digits of the reference."""

    def __init__(self, problem: Problem, digits: int) -> None:
        self.problem, self.digits = problem, digits
        self._bits = bits_for(digits)

    @cached_property
    def _solution(self) -> Solution:
        return solution_of(self.problem)

    def _certify_all(self, bounds: Callable[[Bits], Iterable[Bounds]]) -> tuple[Certified, ...]:
        return settle(lambda bits: round_certified(bounds(bits), self._bits), self._bits)

    def _coef(self, bits: Bits) -> Balls:
        return self._solution.minimiser.enclose(bits)

    def _require_linear(self, what: str) -> None:
        if not self.problem.is_quadratic:
            raise UndefinedError(
                f"{what} undefined under a lasso penalty or a constraint: the fit is not "
                "linear in y."
            )

    @cached_property
    def design(self) -> ExactMatrix:
        return self.problem.observations.design(self.problem.intercept)

    def _weighted(self, balls: Balls, rows: Rows = slice(None)) -> Balls:
        """Times the weights of these rows, along the last axis."""
        if (weights := self.problem.observations.weights) is None:
            return balls
        integers, (unit,) = weights.integers
        factors = integers[rows, 0]
        return Balls(balls.mid * factors, balls.radius * factors, balls.unit * unit)

    @cached_property
    def fitted(self) -> RowValues:
        return RowValues(
            lambda rows, bits: forms(self.design.take_rows(rows), self._coef(bits), bits),
            self._bits,
        )

    def residual_balls(self, rows: Rows, bits: Bits) -> Balls:
        both, coef = (
            ExactMatrix.hstack([self.design, self.problem.observations.y]),
            self._coef(bits),
        )
        signed = Balls.around(np.append(-coef.centres(), ONE), np.append(coef.radii(), ZERO))
        return forms(both.take_rows(rows), signed, bits)

    @cached_property
    def residuals(self) -> RowValues:
        """y − fitted, unweighted."""
        return RowValues(self.residual_balls, self._bits)

    def _solved_rows(self, what: str, bits: Bits) -> tuple[Integers, Balls, Rational]:
        """Integer rows Z, a matrix S with Z·S = X·H⁻¹·Xᵀ, and the unit of Z."""
        self._require_linear(what)
        span = self._solution.span
        (integers, units), equations = span.reduced(self.design).integers, span.equations
        matrix = equations.system.matrix
        multiples, unit = over_common_denominator(units[equations.used] / matrix.row_units)
        rows = integers[:, equations.used] * multiples
        solved = equations.system.inverse(bits).mapped(rows).transposed()
        return rows, solved.scaled(unit * unit / matrix.scale), unit

    def leverage_balls(self, rows: Rows, bits: Bits) -> Balls:
        self._require_linear("The hat matrix is")
        span = self._solution.span
        design, used = span.reduced(self.design).take_rows(rows), span.equations.used
        if not len(used):
            return Balls.exactly(filled(design.rows))
        return self._weighted(
            forms(design.take_columns(used), span.equations.inverse(bits), bits), rows
        )

    @cached_property
    def leverages(self) -> RowValues:
        """The diagonal of the hat matrix."""
        return RowValues(self.leverage_balls, self._bits)

    @cached_property
    def hat_matrix(self) -> tuple[tuple[Certified, ...], ...]:
        """The matrix that takes y to the fitted values, less a prior's share."""
        remedy = "Use `leverages` for its diagonal."
        limits.require_at_most(
            self.problem.rows, limits.SYSTEM_SIZE, "The hat matrix's order", remedy
        )
        limits.require_memory(_ENTRY_BYTES * self.problem.rows**2, "The hat matrix")

        def bounds(bits: Bits) -> Iterable[Bounds]:
            rows, solved, _ = self._solved_rows("The hat matrix is", bits)
            return self._weighted(solved.mapped(rows)).bounds()

        return tuple(map(tuple, as_matrix(self._certify_all(bounds), self.problem.rows)))

    @cached_property
    def pseudoinverse(self) -> tuple[tuple[Certified, ...], ...]:
        """The matrix that takes y to the reference's coefficients, less a prior's share.

        With no weights, penalty or dependent intercept, it is the Moore-Penrose inverse.
        """
        entries = self.problem.rows * self.problem.columns
        limits.require_memory(_ENTRY_BYTES * entries, "The pseudoinverse")

        def bounds(bits: Bits) -> Iterable[Bounds]:
            _, solved, unit = self._solved_rows("The pseudoinverse is", bits)
            span = self._solution.span
            factors = 1 / (span.equations.system.matrix.row_units * unit)
            return span.expanded(self._weighted(solved), factors).bounds()

        return tuple(map(tuple, as_matrix(self._certify_all(bounds), self.problem.rows)))


def as_matrix(entries: tuple[Certified, ...], width: int) -> np.ndarray:
    return objects(entries).reshape(-1, width)
