"""Where a quadratic problem is solved: on its columns, or if it is wide, in the span of its rows.

Under one ridge penalty for all slopes, and for the minimiser of least norm, β is a combination of
the counted rows; with an intercept, of their differences from the first. Taking an independent set
B of those, β = Bᵀγ gives a narrow problem of full rank: the design is XBᵀ and the penalty γᵀBBᵀγ.
"""

from abc import ABC, abstractmethod

import numpy as np

from lsqverify import limits
from lsqverify.caching import cached_property
from lsqverify.exact.enclosures import Balls
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import (
    ONE,
    ZERO,
    Integers,
    Rational,
    Rationals,
    filled,
    over_common_denominator,
    unit_vector,
)
from lsqverify.exact.products import product
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.kernel.linear import Enclosure
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.problem.data import Data, RowData
from lsqverify.problem.model import Model

_KERNEL_BYTES = 900
"""For each entry of XXᵀ, at the peak of a solve."""


class Subspace(ABC):
    """Proves that the least-norm minimiser follows from the solution of `equations`."""

    @property
    @abstractmethod
    def equations(self) -> NormalEquations: ...

    @abstractmethod
    def solve(self, objective: Data) -> Enclosure:
        """For any y: the objective must have the design and the model that made the span."""

    def reduced(self, design: ExactMatrix) -> ExactMatrix:
        """The design that `equations` belong to."""
        return design

    @abstractmethod
    def coefficient_form(self, j: int) -> Rationals:
        """The vector whose product with a solution of `equations` is coefficient j."""


class ColumnSpace(Subspace):
    """The normal equations themselves, whose solution is the minimiser."""

    def __init__(self, equations: NormalEquations) -> None:
        self._equations = equations

    @property
    def equations(self) -> NormalEquations:
        return self._equations

    def solve(self, objective: Data) -> Enclosure:
        return self.equations.solve(objective.b)

    def coefficient_form(self, j: int) -> Rationals:
        return unit_vector(self.equations.size, j)


class RowSpace(Subspace):
    """For a design whose intercept, if it has one, is a first column of ones."""

    def __init__(self, data: RowData, model: Model) -> None:
        rows = data.design.rows
        limits.require_memory(_KERNEL_BYTES * rows**2, f"A wide problem with {rows:,} rows")
        self._data, self._leading = data, int(np.count_nonzero(~model.is_slope))
        self._features = ExactMatrix(data.design.blocks[self._leading :])
        self._ridge = model.ridge[model.is_slope]
        self.holds_the_minimiser = not model.tikhonov and (self._ridge == self._ridge[0]).all()
        self._kernel = product(self._features.transposed())
        self._first, self._rows = np.split(data.counted, [self._leading])
        spanning = self._inner_products(self._rows)
        self._chosen = NormalEquations(spanning, np.ones(len(self._rows), dtype=bool)).independent
        self.rank = self._leading + len(self._chosen)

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
    def _design(self) -> ExactMatrix:
        """[1 XBᵀ], with a zero column at the end so that it is never empty."""
        rows = self._features.rows
        integers = np.hstack([self._against(self._rows[self._chosen]), np.zeros((rows, 1), object)])
        columns = ExactMatrix.from_integers(integers, self._integer_kernel[1])
        return ExactMatrix([*self._data.design.blocks[: self._leading], *columns.blocks])

    @cached_property
    def equations(self) -> NormalEquations:
        hessian = product(self._design, None, self._data.weights)
        if self._ridge.any() and len(self._chosen):
            penalty = self._inner_products(self._rows[self._chosen])
            integers = np.zeros_like(hessian.integers)
            inside = slice(self._leading, self.rank)
            integers[inside, inside] = penalty.integers
            units = filled(len(integers), ONE)
            hessian += ScaledMatrix(integers, units, units, penalty.scale * self._ridge[0])
        return NormalEquations(hessian, np.ones(self._design.columns, dtype=bool))

    def solve(self, objective: Data) -> Enclosure:
        rows = objective.wide_rows
        assert rows
        reduced = self.equations.solve(product(self._design, rows.y, rows.weights).column(0))
        return lambda bits: self._coefficients(reduced(bits))

    def _coefficients(self, reduced: Balls) -> Balls:
        gamma = reduced[self._leading : self.rank]
        row_weights = filled(self._features.rows)
        row_weights[self._rows[self._chosen]] = gamma.centres()
        row_weights[self._first] = -row_weights.sum()
        column = ExactMatrix.from_rationals(row_weights[:, None])
        centres = product(self._features, column).column(0)
        # A coefficient errs by at most its column's largest entry times the row weights' errors.
        spread = 2 * gamma.radii().sum() * ONE
        radii = np.where(self._varies, self._features.magnitude_bounds() * spread, ZERO)
        head = reduced[: self._leading]
        return Balls.around(np.append(head.centres(), centres), np.append(head.radii(), radii))

    def reduced(self, design: ExactMatrix) -> ExactMatrix:
        return self._design

    def coefficient_form(self, j: int) -> Rationals:
        if j < self._leading:
            return unit_vector(self.equations.size, j)
        integers, units = self._features.integers
        column = integers[:, j - self._leading] * units[j - self._leading]
        form = filled(self.equations.size)
        first, chosen = column[self._first].sum(), column[self._rows[self._chosen]]
        form[self._leading : self.rank] = chosen - first
        return form

    @cached_property
    def _varies(self) -> np.ndarray:
        """False for a column that is zero in every spanning vector, as its coefficient then is."""
        marks = []
        for block in self._features.blocks:
            values = block.unpaired().values
            base = values[self._first] if len(self._first) else 0
            marks.append(np.repeat((values[self._rows] != base).any(axis=0), block.degree))
        return np.concatenate(marks)
