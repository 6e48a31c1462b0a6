"""The sum of squares of a sparse design, in arrays of digits."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lsqverify import limits
from lsqverify.caching import cached_property
from lsqverify.errors import UndefinedError
from lsqverify.exact.long import Exponents, Long
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import (
    ONE,
    Indices,
    Rational,
    Rationals,
    objects,
    over_common_denominator,
    power_of_two,
)
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.exact.sparse import SparseMatrix, as_long
from lsqverify.problem.data import Data

NOT_SPARSE = (
    "This needs a dense matrix, and is not available for so large a sparse problem. It has "
    "certified coefficients, a rank, R² and the residual sum of squares; `sparse_design` gives X."
)
_SAMPLED_COLUMNS = 500


@dataclass(eq=False)
class SparseData(Data):
    """scale·(square − 2·rhsᵀx + xᵀ·gram·x), in the variables xⱼ = βⱼ·2^−shifts[j].

    The methods of `Data` make a Python object for each coefficient, so the sparse kernel works on
    these fields instead.
    """

    gram: Long
    rhs: Long
    square: Rational
    shifts: Exponents
    scale: Rational
    counted_rows: int

    def __post_init__(self) -> None:
        self.size = len(self.shifts)

    @classmethod
    def of(
        cls, design: SparseMatrix, y: ExactMatrix, weights: ExactMatrix | None, counted_rows: int
    ) -> "SparseData":
        table, shifts, unit = SparseMatrix.hstack([design, SparseMatrix.of(y)]).normalised()
        rows, target = table[:, :-1], table.arranged(lambda digits: digits[:, -1:].toarray()[:, 0])
        _require_affordable(rows)
        columns, scale = rows.transposed(), unit * unit * power_of_two(-2 * int(shifts[-1]))
        if weights:
            factors, weight_unit = as_long(weights)
            gram, pull = columns @ (factors.as_diagonal() @ rows), factors * target
            scale *= weight_unit
        else:
            gram, pull = columns @ rows, target
        shifts = shifts[:-1] - shifts[-1]
        return cls(gram, columns @ pull, target.dot(pull), shifts, scale, counted_rows)

    @property
    def fits_dense(self) -> bool:
        return self.size <= limits.SYSTEM_SIZE + 1

    def on(self, columns: Indices | slice) -> "SparseData":
        gram = self.gram[columns][:, columns]
        return replace(self, gram=gram, rhs=self.rhs[columns], shifts=self.shifts[columns])

    def with_ridge(self, ridge: Rationals) -> "SparseData":
        """Plus Σ ridgeⱼβⱼ². All is multiplied by the denominator that this brings."""
        # A penalty is often one object, many times.
        ids = np.fromiter(map(id, ridge.tolist()), np.uint64, len(ridge))
        _, first, places = np.unique(ids, return_index=True, return_inverse=True)
        integers, unit = over_common_denominator(ridge[first] / self.scale)
        twos = (int(unit.q) & -int(unit.q)).bit_length() - 1
        odd = int(unit.q) >> twos
        penalty = Long.of(integers)[places].shifted(2 * self.shifts - twos)
        return replace(
            self,
            gram=self.gram.times(odd) + penalty.as_diagonal(),
            rhs=self.rhs.times(odd),
            square=self.square * odd,
            scale=self.scale / odd,
            counted_rows=self.counted_rows + int(np.count_nonzero(ridge)),
        )

    @cached_property
    def _distinct_units(self) -> tuple[Rationals, Indices]:
        """They are few. Also each coefficient's place among them."""
        shifts, places = np.unique(self.shifts, return_inverse=True)
        return objects([power_of_two(shift) for shift in shifts.tolist()]), places

    @cached_property
    def units(self) -> Rationals:
        """βⱼ/xⱼ."""
        distinct, places = self._distinct_units
        return distinct[places]

    def _over_units(self, vector: Long, factor: Rational, power: int = 1) -> Rationals:
        """factor·vector/units^power, with one product of Python objects for each entry."""
        (distinct, places), (integers, exponent) = self._distinct_units, vector.integers()
        values: Rationals = (factor * power_of_two(exponent) / distinct**power)[places] * integers
        return values

    @cached_property
    def b(self) -> Rationals:
        return self._over_units(self.rhs, self.scale)

    @property
    def yy(self) -> Rational:
        return self.square * self.scale

    @cached_property
    def squares(self) -> Rationals:
        return self._over_units(self.gram.diagonal(), self.scale, power=2)

    def hessian(self, columns: Indices) -> ScaledMatrix:
        if len(columns) > limits.SYSTEM_SIZE + 1:
            raise UndefinedError(NOT_SPARSE)
        block = self.gram.arranged(lambda digits: digits[columns][:, columns].toarray())
        (integers, exponent), units = block.integers(), ONE / self.units[columns]
        return ScaledMatrix(integers, units, units, self.scale * power_of_two(exponent))

    def equations_on(self, columns: Indices) -> tuple[ScaledMatrix, Rationals]:
        b = self.rhs[columns].rationals() * self.scale / self.units[columns]
        return self.hessian(columns), b

    def times(self, coef: Rationals) -> Rationals:
        integers, unit = over_common_denominator(coef / self.units)
        return self._over_units(self.gram @ Long.of(integers), unit * self.scale)

    def evaluate_in_digits(self, x: Long, denominator: int) -> tuple[Rational, Long]:
        """The value at x/denominator, and the gradient times that. Both leave out `scale`."""
        rhs = self.rhs.times(denominator)
        gradient = rhs - self.gram @ x
        return self.square - (rhs + gradient).dot(x) / denominator**2, gradient

    def evaluate(self, coef: Rationals) -> tuple[Rational, Rationals]:
        integers, unit = over_common_denominator(coef / self.units)
        value, gradient = self.evaluate_in_digits(Long.of(integers), int(unit.q))
        return value * self.scale, self._over_units(gradient, unit * self.scale)


def _require_affordable(rows: Long) -> None:
    """A row of k entries puts k² into XᵀX, and each pair of their digits costs one product."""
    pattern = rows.nonzero()
    entries = np.diff(pattern.indptr).astype(float)
    remedy = "Leave out the rows with very many entries, or use fewer columns."
    what = f"Row {entries.argmax():,} of X is too dense: the number of entries that it puts in XᵀX"
    limits.require_at_most(int(entries.max() - 1) ** 2, limits.GRAM_ENTRIES, what, remedy)
    if rows.shape[1] ** 2 > limits.GRAM_ENTRIES:
        _require_sparse_gram(pattern, remedy)
    digits = sum(np.diff(place.indptr).astype(float) for place in rows.digits.values())
    what = "The number of products of digits in XᵀX"
    limits.require_at_most(int(np.square(digits).sum()), limits.GRAM_WORK, what, remedy)


def _require_sparse_gram(pattern: Any, remedy: str) -> None:
    """Estimated from evenly spread columns, since the product itself might not fit in memory."""
    step = pattern.shape[1] // _SAMPLED_COLUMNS + 1
    count = (pattern[:, step // 2 :: step].T @ pattern).nnz * step
    limits.require_at_most(count, limits.GRAM_ENTRIES, "The estimated size of XᵀX", remedy)
