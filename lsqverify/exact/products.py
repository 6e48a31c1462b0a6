"""The exact product leftᵀ · diag(weights) · right, at BLAS speed."""

from collections import deque
from collections.abc import Iterator
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqverify.exact import blas
from lsqverify.exact.blas import BLOCK_ROWS
from lsqverify.exact.digit_matrix import SPARE_PLACES, DigitMatrix, add_products
from lsqverify.exact.digits import (
    MOST_DIGITS,
    join_places,
    multiply_digits,
)
from lsqverify.exact.layout import Layout, Strip, append_strip, height_of
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import ONE, Floats, Indices, Integers, Mask, multiply
from lsqverify.exact.scaled import ScaledMatrix

_PASS_ROWS = 1000 * BLOCK_ROWS
"""So many products of digits, each at most 2^42, fit an int64."""
_INTEGER_WORK = 5000
"""Below this many multiplications Python's integers are quicker than cutting digits."""
_DIGIT_MATRIX_ORDER = 200
"""From here it pays to multiply place by place, and to leave the result in digits."""
_FEW_LINES = 24
"""Up to here BLAS's general product is quicker than its symmetric one."""
_CHUNK_DIGITS = 300_000
"""Digits cut at a time: enough to hide Python's overhead, few enough to stay in the cache."""
_THINNEST_FOR_BLAS = 16
"""A product with a shorter side does not repay cutting its factors into digits."""
_MANY_LINES = 1000
"""From here the products dominate, and BLAS's own threads need no more memory."""


def product(
    left: ExactMatrix, right: ExactMatrix | None = None, weights: ExactMatrix | None = None
) -> ScaledMatrix:
    """Without `right` the result is symmetric, with equal row and column units."""
    blas.require_gradual_underflow()
    if left.rows < 8 or left.rows * left.columns * (right or left).columns < _INTEGER_WORK:
        return _integer_product(left, right, weights)

    def on(rows: Indices | slice) -> list[Any]:
        return [matrix and matrix.take_rows(rows) for matrix in (left, right, weights)]

    if left.rows > _PASS_ROWS:
        starts = range(0, left.rows, _PASS_ROWS)
        return reduce(add, (product(*on(slice(start, start + _PASS_ROWS))) for start in starts))
    one_pass = _Pass(left, right, weights)
    if not one_pass.is_affordable:
        return _integer_product(left, right, weights)
    blas.require_classical_products()
    with blas.held_to_one_thread(one_pass.threads > 1):
        result, missed = one_pass.run()
        if not len(missed):
            return result
        making_progress = len(missed) < 0.9 * left.rows
        return result + (product if making_progress else _integer_product)(*on(missed))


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


def _add_blocks(sums: NDArray[np.int64], left: Floats, right: Floats) -> None:
    """Add left·rightᵀ, block by block, so that every partial sum is an integer below 2^53."""
    whole = left.shape[1] // BLOCK_ROWS * BLOCK_ROWS
    half = len(left) // 2 if len(left) <= _FEW_LINES else 0
    for rows, length in ((slice(whole), BLOCK_ROWS), (slice(whole, None), left.shape[1] - whole)):
        if left[0, rows].size:
            a, b = (
                part[:, rows].reshape(len(part), -1, length).swapaxes(0, 1)
                for part in (left, right)
            )
            for lines in (slice(half), slice(half, None)) if half else (slice(None),):
                blocks = a[:, lines] @ b.swapaxes(1, 2)
                sums[lines] += blocks.sum(axis=0, dtype=np.int64)


class _Pass:
    """One sweep over the rows, which sums those that the digits hold and lists the others."""

    def __init__(
        self, left: ExactMatrix, right: ExactMatrix | None, weights: ExactMatrix | None
    ) -> None:
        self.rows = left.rows
        self.symmetric = right is None
        self.layouts = [Layout(matrix) for matrix in (left, right, weights) if matrix]
        self.left, self.right = self.layouts[0], self.layouts[right is not None]
        self.weights = self.layouts[-1] if weights else None
        self.weighted: list[Strip] = []
        if self.weights:
            for strip in self.right.strips:
                append_strip(self.weighted, strip.columns, strip.bits + self.weights.strips[0].bits)
        self.right_strips = self.weighted or self.right.strips
        self.heights = [layout.height for layout in self.layouts] + [height_of(self.weighted)]
        # Powers take many calls on single lines, and short lines would leave threads waiting.
        has_powers = any(len(strips) > 1 for _, strips in self.left.cutters)
        chunk_digits = _CHUNK_DIGITS * (6 if has_powers else 1)
        longest = BLOCK_ROWS * max(1, chunk_digits // (BLOCK_ROWS * sum(self.heights)))
        chunks = -(-self.rows // longest)
        self.threads = chunks if max(self.heights) < _MANY_LINES else 1
        self.chunk_rows = -(-self.rows // chunks)
        places = self.left.strips[0].places, self.right_strips[0].places
        self.stays_in_digits = (
            len(self.left.strips) == len(self.right_strips) == 1
            and min(len(self.left.units), len(self.right.units)) >= _DIGIT_MATRIX_ORDER
            and self.rows * min(places) <= _PASS_ROWS
            and sum(places) <= MOST_DIGITS
            and longest == BLOCK_ROWS
        )

    @property
    def is_affordable(self) -> bool:
        """In memory: long entries get six places a column, or more while the sums stay small."""
        entries = len(self.left.units) * len(self.right.units)
        sums = self.left.height * self.right.height
        return sums <= max(1 << 25, 36 * entries) and all(
            layout.height <= max(16_000, 6 * len(layout.units)) and layout.can_cut
            for layout in self.layouts
        )

    def run(self) -> tuple[ScaledMatrix, Indices]:
        starts = deque(range(0, self.rows, self.chunk_rows))
        missed = np.zeros(self.rows, dtype=bool)
        sweep = self._sweep_by_place if self.stays_in_digits else self._sweep
        parts = blas.on_every_core(lambda: sweep(starts, missed), self.threads, starts.clear)
        sums = reduce(add, parts)
        integers = DigitMatrix.from_sums(sums) if self.stays_in_digits else self._joined(sums)
        scale = self.weights.units[0] if self.weights else ONE
        result = ScaledMatrix(integers, self.left.units, self.right.units, scale)
        return result, np.flatnonzero(missed)

    def _joined(self, sums: NDArray[np.int64]) -> Integers:
        integers = np.empty((len(self.left.units), len(self.right.units)), dtype=object)
        for i, first in enumerate(self.left.strips):
            for j, second in enumerate(self.right_strips):
                if not self.symmetric or i <= j:
                    self._assemble(sums, first, second, integers, self.symmetric and i == j)
        return integers

    def _sweep(self, starts: deque[int], missed: Mask) -> NDArray[np.int64]:
        sums = np.zeros((self.left.height, height_of(self.right_strips)), dtype=np.int64)
        with np.errstate(all="ignore"):  # rows that overflow or underflow are marked as missed
            for left, right in self._chunks(starts, missed):
                _add_blocks(sums, left, right)
        return sums

    def _sweep_by_place(self, starts: deque[int], missed: Mask) -> NDArray[np.int64]:
        (first,), (second,) = self.left.strips, self.right_strips
        places = first.places + second.places - 1 + SPARE_PLACES
        sums = np.zeros((places, len(first.columns), len(second.columns)), dtype=np.int64)
        with np.errstate(all="ignore"):
            for left, right in self._chunks(starts, missed):  # at most BLOCK_ROWS rows each
                add_products(sums, first.view(left), None if right is left else second.view(right))
        return sums

    def _chunks(self, starts: deque[int], missed: Mask) -> Iterator[tuple[Floats, Floats]]:
        longest = self.chunk_rows
        stores = [np.empty(height * longest) for height in self.heights]
        scratch = np.empty(max(self.heights) * longest)
        while True:
            try:
                start = starts.popleft()  # shared among the threads
            except IndexError:
                return
            rows = slice(start, min(start + longest, self.rows))
            count = rows.stop - start
            buffers = [
                store[: height * count].reshape(height, count)
                for store, height in zip(stores, self.heights, strict=True)
            ]
            for layout, buffer in zip(self.layouts, buffers, strict=False):
                layout.cut(rows, buffer, scratch, missed[rows])
            left, right = buffers[0], buffers[not self.symmetric]
            if self.weights:
                factor = self.weights.strips[0].view(buffers[-2])
                for plain, weighted in zip(self.right.strips, self.weighted, strict=True):
                    multiply_digits(factor, plain.view(right), weighted.view(buffers[-1]), scratch)
                right = buffers[-1]
            left[:, np.flatnonzero(missed[rows])] = 0
            yield left, right

    def _assemble(
        self, sums: NDArray[np.int64], first: Strip, second: Strip, out: Integers, triangle: bool
    ) -> None:
        shape = len(first.columns), len(second.columns)
        digits = sums[first.lines, second.lines].reshape(first.places, shape[0], -1, shape[1])
        i, j = (
            np.tri(shape[0], dtype=bool).nonzero() if triangle else np.indices(shape).reshape(2, -1)
        )
        if self.rows * min(first.places, second.places) > _PASS_ROWS:
            digits = digits.astype(object)  # the sums by place could pass 2^63
        places = np.zeros((first.places + second.places - 1, *shape), dtype=digits.dtype)
        for place, part in enumerate(digits):
            places[place : place + second.places] += part.transpose(1, 0, 2)
        values = join_places(places[:, i, j])
        out[first.columns[i], second.columns[j]] = values
        if self.symmetric:
            out[second.columns[j], first.columns[i]] = values
