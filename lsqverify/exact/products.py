"""The exact product leftᵀ · diag(weights) · right, at BLAS speed."""

import math
from collections.abc import Iterator
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np

from lsqverify.exact import blas
from lsqverify.exact.by_line import ByLine
from lsqverify.exact.by_place import ByPlace
from lsqverify.exact.factors import Factors
from lsqverify.exact.lines import Sums, convenient_length
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import ONE, Indices, Integers, multiply
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.memory import keep_freed_memory

_INTEGER_ROWS, _INTEGER_WORK = 8, 5000
"""Below so many rows or multiplications, Python's integers are quicker than cutting digits."""
_THINNEST_FOR_BLAS = 16
"""A product with a shorter side does not repay cutting its factors into digits."""
_BY_PLACE_ORDER = 57
"""From so many columns it pays to multiply place by place."""
_MOST_MISSED = 0.9
"""If a pass misses a larger share of the rows, more passes would take too long."""
_MANY_LINES = 1700
"""From here the products dominate, and BLAS's own threads need no more memory."""
_NUMPY_BUFFER = 1024
"""NumPy copies lines shorter than its buffer before it scales them, which triples the cost."""


def product(
    left: ExactMatrix, right: ExactMatrix | None = None, weights: ExactMatrix | None = None
) -> ScaledMatrix:
    """Without `right` the result is symmetric, with equal row and column units."""
    blas.require_gradual_underflow()
    columns = left.columns, (right or left).columns
    is_large = min(columns) >= _BY_PLACE_ORDER
    is_short = left.rows < _INTEGER_ROWS and not is_large
    if is_short or left.rows * math.prod(columns) < _INTEGER_WORK:
        return _integer_product(left, right, weights)

    def on(rows: Indices | slice) -> list[Any]:
        return [matrix and matrix.take_rows(rows) for matrix in (left, right, weights)]

    factors = Factors(left, right, weights, skips_zeros=is_large and left.holds_floats)
    if not factors.is_affordable:
        return _integer_product(left, right, weights)
    method = ByPlace(factors) if is_large and ByPlace.suits(factors) else ByLine(factors)
    if left.rows > method.most_rows:
        half = left.rows // 2
        return product(*on(slice(half))) + product(*on(slice(half, None)))
    blas.require_classical_products()
    keep_freed_memory()
    is_shared = left.rows > method.longest_chunk and max(factors.heights) < _MANY_LINES
    with blas.held_to_one_thread(is_shared):
        integers = method.joined(_sum_rows(factors, method, is_shared))
        result = ScaledMatrix(integers, factors.left.units, factors.right.units, factors.scale)
        if not len(missed := np.flatnonzero(factors.missed)):
            return result
        next_pass = product if len(missed) < _MOST_MISSED * left.rows else _integer_product
        return result + next_pass(*on(missed))


def _sum_rows(factors: Factors, method: ByLine | ByPlace, is_shared: bool) -> Sums:
    """One pass over the rows, which sums those that the digits hold."""
    count = math.ceil(factors.rows / method.longest_chunk)
    if is_shared:
        count += count % 2  # or one thread would end alone
    length = convenient_length(math.ceil(factors.rows / count))

    def sweep(starts: Iterator[int]) -> Sums:
        sums = np.zeros(method.shape, dtype=np.int64)
        with np.errstate(all="ignore"):  # rows that overflow or underflow are marked as missed
            np.setbufsize(_NUMPY_BUFFER)  # until this block ends
            for left, right, scratch in factors.chunks(starts, length):
                method.add(sums, left, right, scratch)
        return sums

    starts = range(0, factors.rows, length)
    return reduce(iadd, blas.on_every_core(sweep, starts)) if is_shared else sweep(iter(starts))


def matmul(left: Integers, right: Integers) -> Integers:
    """The product of two integer matrices, on BLAS where that repays cutting them into digits."""
    if min(*left.shape, right.shape[1]) < _THINNEST_FOR_BLAS:
        return multiply(left, right)
    factors = (ExactMatrix.from_integers(matrix, ONE) for matrix in (left.T, right))
    return product(*factors).integers


def _integer_product(
    left: ExactMatrix, right: ExactMatrix | None, weights: ExactMatrix | None
) -> ScaledMatrix:
    left_integers, row_units = left.integers
    right_integers, column_units = (right or left).integers
    scale = ONE
    if weights is not None:
        weight_integers, (scale,) = weights.integers
        right_integers = right_integers * weight_integers
    return ScaledMatrix(multiply(left_integers.T, right_integers), row_units, column_units, scale)
