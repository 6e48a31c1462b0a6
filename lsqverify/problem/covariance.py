"""The covariance V of generalised least squares: exact, and proved positive definite."""

from typing import Any

import numpy as np

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.exact.balanced import BalancedIntegers, balanced_floats
from lsqverify.exact.definite import NotDefinite, prove_definite
from lsqverify.exact.inverse_form import InverseForm
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import ONE, decimal_string, over_common_denominator
from lsqverify.problem.complex import read_real_or_complex


class Covariance:
    """Exists only with a proof that the matrix is symmetric and positive definite."""

    def __init__(self, matrix: ExactMatrix) -> None:
        """Keeps the matrix, which must be square, and must not change."""
        self.matrix, self.unit = matrix, ONE
        in_floats = all(block.is_plain for block in matrix.blocks)
        if in_floats:
            values = matrix.floats()
        else:
            integers, units = matrix.integers
            multiples, self.unit = over_common_denominator(units)
            values = integers * multiples
        self._require_symmetric(values)
        try:
            if (values.diagonal() <= 0).any():
                i = int(np.argmax(values.diagonal() <= 0))
                raise NotDefinite(f"the variance {self._entry(i, i)}")
            self.balanced = balanced_floats(values) if in_floats else BalancedIntegers(values)
            self.proof = prove_definite(self.balanced)
        except NotDefinite as reason:
            raise InputError(
                f"The covariance is not positive definite: {reason}. Values are taken exactly, so "
                "if rounding is the cause, add a small variance to the diagonal."
            ) from None

    def __reduce__(self) -> tuple[Any, ...]:
        return Covariance, (self.matrix,)

    def _entry(self, i: int, j: int) -> str:
        cell = self.matrix.take_rows(slice(i, i + 1)).take_columns(np.array([j]))
        return f"covariance[{i}, {j}] is {decimal_string(cell.rationals()[0, 0], 17, True)}"

    def _require_symmetric(self, values: np.ndarray) -> None:
        if (unequal := values != values.T).any():
            i, j = np.argwhere(unequal)[0].tolist()
            raise InputError(
                f"The covariance is not symmetric: {self._entry(i, j)}, and {self._entry(j, i)}. "
                "If rounding is the cause, give (V + V.T) / 2."
            )

    def form_of(self, columns: ExactMatrix) -> InverseForm:
        """columnsᵀ V⁻¹ columns."""
        return InverseForm(self.balanced, self.proof, self.unit, columns)


def read_covariance(given: Any, rows: int) -> Covariance:
    limits.require_at_most(
        rows, limits.SYSTEM_SIZE, "The order of the covariance", "Use fewer rows."
    )
    if not isinstance(given, Covariance):
        argument = read_real_or_complex(given, "covariance")
        matrix = argument.matrix
        if argument.imaginary and argument.imaginary.normalised[0].any():
            raise InputError(
                "A complex covariance is not supported. A real one is, also with complex data."
            )
    else:
        matrix = given.matrix
    if matrix.shape != (rows, rows):
        raise InputError(
            f"covariance has the shape {matrix.shape}, but X has {rows} rows. Give a square matrix "
            "with a row for each. For independent errors, give sigma or weights."
        )
    return given if isinstance(given, Covariance) else Covariance(matrix.copy())
