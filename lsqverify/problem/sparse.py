"""The rows of a problem whose X is sparse, and too large to be worth expanding."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from lsqverify import limits
from lsqverify.caching import cached_property
from lsqverify.errors import InputError, LimitError, UndefinedError
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import Indices
from lsqverify.exact.sparse import SparseBlock, SparseMatrix
from lsqverify.problem.complex import read_real_or_complex
from lsqverify.problem.data import Data
from lsqverify.problem.formats import FLOAT64, Format
from lsqverify.problem.inputs import read_matrix
from lsqverify.problem.observations import Observations
from lsqverify.problem.row_arguments import column_names
from lsqverify.problem.settings import Settings
from lsqverify.problem.sparse_data import NOT_SPARSE, SparseData
from lsqverify.problem.values import exact_value

FEW_COLUMNS = 1_000
"""Up to here the dense kernel takes a few seconds at most, and gives every statistic."""
_FEW_ENTRIES = 20_000_000
"""Rows times columns up to which expanding X costs less than a second."""


def can_expand(rows: int, columns: int) -> bool:
    within = columns <= limits.COLUMNS and min(rows, columns) <= limits.SYSTEM_SIZE
    return within and rows * columns <= limits.DENSE_ENTRIES


def is_worth_keeping_sparse(rows: int, columns: int) -> bool:
    """The dense route solves a wide problem through its rows, with no null vectors."""
    if not can_expand(rows, columns):
        return True
    return rows >= columns and (columns > FEW_COLUMNS or rows * columns > _FEW_ENTRIES)


def stays_sparse(X: Any, y: Any, others: dict[str, Any]) -> bool:
    """`others` holds the arguments that the sparse route cannot take, if they are not None."""
    if not (isinstance(X, SparseMatrix) or hasattr(X, "toarray")) or len(X.shape) != 2:
        return False
    if 0 in X.shape or not is_worth_keeping_sparse(*X.shape):
        return False
    target = read_real_or_complex(y, "y")
    traits = {
        "complex data": np.iscomplexobj(X) or target.imaginary,
        "several outputs": target.matrix.columns > 1,
        **{name: value is not None for name, value in others.items()},
    }
    unsupported = [name for name, holds in traits.items() if holds]
    if unsupported and not can_expand(*X.shape):
        raise _refusal(unsupported[0], X.shape)
    return not unsupported


def _refusal(what: str, shape: tuple[int, int]) -> LimitError:
    return LimitError(
        f"X is sparse and too large to expand ({shape[0]:,} × {shape[1]:,}), and such a problem "
        f"cannot have {what}. It may have weights, an intercept and a ridge penalty."
    )


class SparseObservations(Observations):
    """Real, with one output. What needs `x` expands it, or is refused if it is too large."""

    def __init__(
        self,
        X: Any,
        y: Any,
        weights: Any = None,
        sigma: Any = None,
        names: Sequence[str] | None = None,
        format: Format = FLOAT64,
    ) -> None:
        """`format` is for a SparseMatrix, which has none of its own."""
        rows, width = X.shape
        limits.require_at_most(width, limits.SPARSE_COLUMNS, "The number of columns", "Use fewer.")
        self.matrix, format = (X, format) if isinstance(X, SparseMatrix) else _read(X)
        # A column in X's format stands in for it, while y and the weights are read.
        stand_in = replace(read_matrix(ExactMatrix.ones(rows), "X"), format=format)
        super().__init__(stand_in, y, weights, sigma)
        self.names = column_names(names, width, None)
        self.schema = replace(self.schema, features=self.names)

    def require_supported(self, settings: Settings) -> None:
        if len(self.names) > limits.SYSTEM_SIZE:
            for name in ("lasso", "nonnegative", "bounds", "equalities", "tikhonov"):
                if getattr(settings, name):
                    raise _refusal(f"{name}=", self.matrix.shape)

    def replaced(self, changes: dict[str, Any]) -> Observations:
        X, y = changes.get("X", self.matrix), changes.get("y", self._kept_y)
        if not stays_sparse(X, y, {"a covariance": changes.get("covariance")}):
            return super().replaced(changes)
        weights = (changes | self._kept_weighting(changes)).get("weights")
        names = self.names if X.shape[1] == len(self.names) else None
        rows = SparseObservations(X, y, weights, changes.get("sigma"), names, self.x_format)
        rows.schema = self._inherited(rows.schema, changes)
        return rows

    @property
    def x(self) -> ExactMatrix:
        if not can_expand(*self.matrix.shape):
            raise UndefinedError(NOT_SPARSE)
        return self._expanded

    @cached_property
    def _expanded(self) -> ExactMatrix:
        return self.matrix.expanded()

    def sparse_design(self, intercept: bool) -> SparseMatrix:
        ones = SparseMatrix.of(ExactMatrix.ones(self.rows))
        return SparseMatrix.hstack([ones, self.matrix]) if intercept else self.matrix

    @cached_property
    def _with_ones(self) -> SparseData:
        return SparseData.of(self.sparse_design(True), self.y, self.weights, self.counted_rows)

    def data(self, intercept: bool) -> Data:
        return self._with_ones if intercept else self._with_ones.on(slice(1, None))

    def constant_columns(self) -> Indices:
        """Of X. Cauchy-Schwarz is an equality just for a multiple of the ones."""
        squares, sums = self._with_ones.gram.diagonal(), self._with_ones.gram.row(0)
        unequal = (sums * sums - squares * squares[:1]).nonzero()
        return np.flatnonzero((squares.nonzero() & ~unequal)[1:])


def _read(X: Any) -> tuple[SparseMatrix, Format]:
    """Entries that are listed twice add up as SciPy adds them."""
    pattern = scipy.sparse.csr_array(X, copy=True)
    try:
        pattern.check_format()
    except ValueError as error:
        raise InputError(f"X is not a valid sparse matrix: {error}.") from None
    pattern.sum_duplicates()
    pattern.eliminate_zeros()
    if not (finite := np.isfinite(pattern.data)).all():
        first = int(finite.argmin())
        row = np.searchsorted(pattern.indptr, first, "right") - 1
        exact_value(pattern.data[first], f"X[{row}, {pattern.indices[first]}]")
    # One more entry, since there may be none.
    entries = read_matrix(np.append(pattern.data, pattern.dtype.type(0)), "X")
    (block,) = entries.matrix.blocks
    matrix = SparseMatrix([SparseBlock(pattern, block.values[:-1, 0], block.units[0])])
    return matrix, entries.format
