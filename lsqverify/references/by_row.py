"""Certified results with an entry for each row, which the moments alone cannot give."""

from collections.abc import Callable, Iterable

import numpy as np

from lsqverify import limits
from lsqverify.caching import cached_property
from lsqverify.errors import UndefinedError
from lsqverify.exact.enclosures import Balls, Bits, Bounds, settle
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import (
    ONE,
    Integers,
    Rational,
    Rationals,
    filled,
    objects,
    over_common_denominator,
)
from lsqverify.exact.rounding import Certified, bits_for, round_certified
from lsqverify.kernel.solution import Solution
from lsqverify.problem.problem import Problem
from lsqverify.references.solution import solution_of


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
    def _weights(self) -> Rationals:
        weights = self.problem.observations.weights
        return filled(self.problem.rows, ONE) if weights is None else weights.rationals()[:, 0]

    @cached_property
    def _design(self) -> ExactMatrix:
        return self.problem.observations.design(self.problem.intercept)

    def _linear_form(self, matrix: ExactMatrix, coef: Balls) -> Balls:
        integers, units = matrix.integers
        return coef[:, None].in_one_unit(units).mapped(integers)

    def _fitted(self, bits: Bits) -> Balls:
        return self._linear_form(self._design, self._coef(bits))

    @cached_property
    def fitted(self) -> tuple[Certified, ...]:
        return self._certify_all(lambda bits: self._fitted(bits).bounds())

    @cached_property
    def residuals(self) -> tuple[Certified, ...]:
        """y − fitted, unweighted."""
        both = ExactMatrix.hstack([self._design, self.problem.observations.y])

        def bounds(bits: Bits) -> Iterable[Bounds]:
            coef = self._coef(bits)
            signed = Balls.around(np.append(-coef.centres(), ONE), np.append(coef.radii(), 0 * ONE))
            return self._linear_form(both, signed).bounds()

        return self._certify_all(bounds)

    def _solved_rows(self, what: str, bits: Bits) -> tuple[Integers, Balls, Rational]:
        """Integer rows Z, a matrix S with Z·S = X·H⁻¹·Xᵀ, and the unit of Z."""
        self._require_linear(what)
        span = self._solution.span
        (integers, units), equations = span.reduced(self._design).integers, span.equations
        matrix = equations.system.matrix
        multiples, unit = over_common_denominator(units[equations.used] / matrix.row_units)
        rows = integers[:, equations.used] * multiples
        solved = equations.system.inverse(bits).mapped(rows).transposed()
        return rows, solved.scaled(unit * unit / matrix.scale), unit

    def _leverages(self, bits: Bits) -> Balls:
        rows, solved, _ = self._solved_rows("The hat matrix is", bits)
        mid, radius = (rows * solved.mid.T).sum(axis=1), (abs(rows) * solved.radius.T).sum(axis=1)
        return _weighted(Balls(mid, radius, solved.unit), self._weights)

    @cached_property
    def leverages(self) -> tuple[Certified, ...]:
        """The diagonal of the hat matrix."""
        return self._certify_all(lambda bits: self._leverages(bits).bounds())

    @cached_property
    def hat_matrix(self) -> tuple[tuple[Certified, ...], ...]:
        """The matrix that takes y to the fitted values, less a prior's share."""
        remedy = "Use `leverages` for its diagonal."
        limits.require_at_most(
            self.problem.rows, limits.SYSTEM_SIZE, "The hat matrix's order", remedy
        )

        def bounds(bits: Bits) -> Iterable[Bounds]:
            rows, solved, _ = self._solved_rows("The hat matrix is", bits)
            return _weighted(solved.mapped(rows), self._weights).bounds()

        return tuple(map(tuple, as_matrix(self._certify_all(bounds), self.problem.rows)))

    @cached_property
    def pseudoinverse(self) -> tuple[tuple[Certified, ...], ...]:
        """The matrix that takes y to the reference's coefficients, less a prior's share.

        With no weights, penalty or dependent intercept, it is the Moore-Penrose inverse.
        """

        def bounds(bits: Bits) -> Iterable[Bounds]:
            _, solved, unit = self._solved_rows("The pseudoinverse is", bits)
            span = self._solution.span
            factors = 1 / (span.equations.system.matrix.row_units * unit)
            return span.expanded(_weighted(solved, self._weights), factors).bounds()

        return tuple(map(tuple, as_matrix(self._certify_all(bounds), self.problem.rows)))


def _weighted(balls: Balls, weights: Rationals) -> Balls:
    multiples, unit = over_common_denominator(weights)
    return Balls(balls.mid * multiples, balls.radius * multiples, balls.unit * unit)


def as_matrix(entries: tuple[Certified, ...], width: int) -> np.ndarray:
    return objects(entries).reshape(-1, width)
