"""Wide quadratic problems, solved in the span of their rows.

Under a ridge penalty, and for the minimiser of least norm, β is a combination of the counted
rows; with an intercept, of their differences from the first. Taking an independent set B of
those, β = Bᵀγ gives a narrow problem of full rank: the design is XBᵀ and the penalty γᵀBBᵀγ.
"""

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.enclosures import Balls, Bits
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import (
    ONE,
    ZERO,
    Integers,
    Rational,
    filled,
    over_common_denominator,
    rational,
)
from lsqverify.exact.products import product
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.kernel.linear import Enclosure
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.problem.problem import Problem


class RowSpace:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._features = problem.observations.design(False)
        self._kernel = product(self._features.transposed())
        counted = problem.observations.counted_rows()
        self._first, self._rows = counted[: problem.intercept], counted[problem.intercept :]
        spanning = self._inner_products(self._rows)
        self._chosen = NormalEquations(spanning, np.ones(len(self._rows), dtype=bool)).independent
        self.rank = len(self._chosen) + problem.intercept

    @cached_property
    def _integer_kernel(self) -> tuple[Integers, Rational]:
        multiples, unit = over_common_denominator(self._kernel.row_units)
        integers = self._kernel.integers * multiples[:, None] * multiples
        return integers, unit * unit * self._kernel.scale

    def _against(self, rows: np.ndarray) -> Integers:
        """Every row of X times the spanning vectors made from these rows."""
        kernel = self._integer_kernel[0]
        return kernel[:, rows] - kernel[:, self._first] if len(self._first) else kernel[:, rows]

    def _inner_products(self, rows: np.ndarray) -> ScaledMatrix:
        against = self._against(rows)
        integers = against[rows] - against[self._first] if len(self._first) else against[rows]
        units = filled(len(rows), ONE)
        return ScaledMatrix(integers, units, units, self._integer_kernel[1])

    @cached_property
    def design(self) -> ExactMatrix:
        """[1 XBᵀ], with a zero column at the end so that it is never empty."""
        rows = self._problem.rows
        integers = np.hstack([self._against(self._rows[self._chosen]), np.zeros((rows, 1), object)])
        columns = ExactMatrix.from_integers(integers, self._integer_kernel[1])
        return ExactMatrix.hstack([ExactMatrix.ones(rows)] * self._problem.intercept + [columns])

    @cached_property
    def equations(self) -> NormalEquations:
        hessian = product(self.design, None, self._problem.observations.weights)
        if self._problem.ridge and len(self._chosen):
            penalty = self._inner_products(self._rows[self._chosen])
            integers = np.zeros_like(hessian.integers)
            inside = slice(self._problem.intercept, self.rank)
            integers[inside, inside] = penalty.integers
            units = filled(len(integers), ONE)
            hessian += ScaledMatrix(
                integers, units, units, penalty.scale * rational(self._problem.ridge)
            )
        return NormalEquations(hessian, np.ones(self.design.columns, dtype=bool))

    @cached_property
    def _reduced_solution(self) -> Enclosure:
        data = self._problem.observations
        return self.equations.solve(product(self.design, data.y, data.weights).column(0))

    def enclose(self, bits: Bits) -> Balls:
        intercept = self._problem.intercept
        reduced = self._reduced_solution(bits)
        gamma = reduced[intercept : self.rank]
        row_weights = filled(self._problem.rows)
        row_weights[self._rows[self._chosen]] = gamma.centres()
        row_weights[self._first] = -row_weights.sum()
        column = ExactMatrix.from_rationals(row_weights[:, None])
        centres = product(self._features, column).column(0)
        # A coefficient errs by at most its column's largest entry times the row weights' errors.
        spread = 2 * gamma.radii().sum() * ONE
        radii = np.where(self._varies, self._features.magnitude_bounds() * spread, ZERO)
        head = reduced[:intercept]
        return Balls.around(np.append(head.centres(), centres), np.append(head.radii(), radii))

    def expanded(self, reduced: Balls) -> Balls:
        """Coefficients of `design` as those of the problem, for a matrix of them in one unit."""
        (features, units), intercept = self._features.integers, self._problem.intercept
        spanning = features[self._rows[self._chosen]] - features[self._first].sum(axis=0)
        basis = np.zeros((self._problem.columns, self.rank), dtype=object)
        basis[:intercept, :intercept], basis[intercept:, intercept:] = 1, spanning.T
        return reduced.mapped(basis).scaled(np.append(filled(int(intercept), ONE), units)[:, None])

    @cached_property
    def _varies(self) -> np.ndarray:
        """False for a column that is zero in every spanning vector, as its coefficient then is."""
        marks = []
        for block in self._features.blocks:
            values = block.unpaired().values
            base = values[self._first] if len(self._first) else 0
            marks.append(np.repeat((values[self._rows] != base).any(axis=0), block.degree))
        return np.concatenate(marks)
