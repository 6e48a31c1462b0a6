"""Certified results with an entry for each row, which the moments alone cannot give."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lsqverify import limits
from lsqverify.caching import cached_property
from lsqverify.errors import UndefinedError
from lsqverify.exact.enclosures import Balls, Bits
from lsqverify.exact.forms import forms
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import ONE, ZERO, Indices, Rationals, filled
from lsqverify.exact.rounding import bits_for
from lsqverify.kernel.linear import Enclosure
from lsqverify.kernel.solution import Solution
from lsqverify.problem.problem import Problem
from lsqverify.references.row_values import RowMatrix, RowValues
from lsqverify.references.solution import solution_of

Rows = Indices | slice


class RowResults:
    """Each result is correctly rounded to the digits of the reference."""

    def __init__(self, problem: Problem, digits: int) -> None:
        self.problem, self.digits = problem, digits
        self._bits = bits_for(digits)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problem, self.digits)

    @cached_property
    def _solution(self) -> Solution:
        return solution_of(self.problem)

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

    @cached_property
    def fitted(self) -> RowValues:
        return RowValues(
            lambda rows, bits: forms(self.design.take_rows(rows), self._coef(bits), bits),
            self._bits,
        )

    def residual_balls(self, rows: Rows, bits: Bits) -> Balls:
        both = ExactMatrix.hstack([self.design, self.problem.observations.y])
        coef = self._coef(bits)
        signed = Balls.around(np.append(-coef.centres(), ONE), np.append(coef.radii(), ZERO))
        return forms(both.take_rows(rows), signed, bits)

    @cached_property
    def residuals(self) -> RowValues:
        """y − fitted, unweighted."""
        return RowValues(self.residual_balls, self._bits)

    @cached_property
    def _spanning_design(self) -> ExactMatrix | None:
        """The columns of X that the kernel's H is formed from. None if all of X is zero."""
        span = self._solution.span
        design, used = span.reduced(self.design), span.equations.used
        return design.take_columns(used) if len(used) else None

    def _weighted_forms(self, factors: Enclosure, rows: Rows, bits: Bits) -> Balls:
        """w·xᵀf, or w·xᵀFx for a matrix of factors, on these rows."""
        weights, design = self.problem.observations.weights, self._spanning_design
        if design is None:
            return Balls.exactly(filled(self.problem.rows)[rows])
        balls = forms(design.take_rows(rows), factors(bits), bits)
        if weights is None:
            return balls
        integers, (unit,) = weights.integers
        multiples = integers[rows, 0]
        return Balls(balls.mid * multiples, balls.radius * multiples, balls.unit * unit)

    def leverage_balls(self, rows: Rows, bits: Bits) -> Balls:
        self._require_linear("The hat matrix is")
        return self._weighted_forms(self._solution.span.equations.inverse, rows, bits)

    @cached_property
    def leverages(self) -> RowValues:
        """The diagonal of the hat matrix."""
        return RowValues(self.leverage_balls, self._bits)

    def _map_from_y(self, height: int, form: Callable[[int], Rationals]) -> RowMatrix:
        """Its row i is form(i)ᵀ·H⁻·Xᵀ·W."""

        def row(i: int) -> RowValues:
            equations = self._solution.span.equations
            solved = equations.system.solve(form(i)[equations.used])
            return RowValues(partial(self._weighted_forms, solved), self._bits)

        return RowMatrix(height, row)

    @cached_property
    def hat_matrix(self) -> RowMatrix:
        """The matrix that takes y to the fitted values, less a prior's share."""
        self._require_linear("The hat matrix is")
        rows, remedy = self.problem.rows, "Use `leverages` for its diagonal."
        limits.require_at_most(rows, limits.SYSTEM_SIZE, "The hat matrix's order", remedy)
        design = self._solution.span.reduced(self.design)
        return self._map_from_y(rows, lambda i: design.take_rows(slice(i, i + 1)).rationals()[0])

    @cached_property
    def pseudoinverse(self) -> RowMatrix:
        """The matrix that takes y to the reference's coefficients, less a prior's share.

        With no weights, penalty or dependent intercept, it is the Moore-Penrose inverse.
        """
        self._require_linear("The pseudoinverse is")
        return self._map_from_y(self.problem.columns, self._solution.span.coefficient_form)
