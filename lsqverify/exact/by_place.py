"""Products of many columns, summed place by place, with fewer multiplications than at school.

The int64 sums may wrap around on the way: they are right if the final ones fit.
"""

import numpy as np

from lsqverify.exact.blas import BLOCK_ROWS, PASS_ROWS
from lsqverify.exact.digit_matrix import SPARE_PLACES, DigitMatrix
from lsqverify.exact.digits import MOST_DIGITS
from lsqverify.exact.factors import Factors
from lsqverify.exact.lines import Sums, inner_products, mirror
from lsqverify.exact.numbers import Floats, Mask

_SPARSE_SHARE = 0.005
"""A place with fewer nonzero digits than this is quicker on the rows that have any."""
_GROUP = 56
"""Columns that share such a choice of rows."""


class ByPlace:
    """For factors of one strip each. The result stays in digits."""

    def __init__(self, factors: Factors) -> None:
        (self._first,), (self._second,) = factors.left.strips, factors.right_strips
        self._factors, places = factors, (self._first.places, self._second.places)
        self.most_rows, self.longest_chunk = PASS_ROWS // min(places), BLOCK_ROWS
        columns = len(self._first.columns), len(self._second.columns)
        self.shape = sum(places) - 1 + SPARE_PLACES, *columns

    @staticmethod
    def suits(factors: Factors) -> bool:
        strips = [*factors.left.strips, *factors.right_strips]
        return len(strips) == 2 and sum(strip.places for strip in strips) <= MOST_DIGITS

    def add(self, sums: Sums, left: Floats, right: Floats, scratch: Floats) -> None:
        first, second = self._first.view(left), self._second.view(right)
        is_square = self._factors.is_square
        while len(first) > 1:
            present = first[0] != 0
            if np.count_nonzero(present) > _SPARSE_SHARE * present.size:
                break
            _add_sparse_place(sums, first[0], present, second, is_square)
            sums, first = sums[1:], first[1:]
            if is_square:
                sums, second = sums[1:], first
        if is_square:
            add_squares(sums, first, scratch)
            return
        for place, digits in enumerate(first):
            products = inner_products(digits, second, upper_only=self._factors.is_symmetric)
            sums[place : place + len(second)] += products

    def joined(self, sums: Sums) -> DigitMatrix:
        if self._factors.is_symmetric:
            mirror(sums[:-SPARE_PLACES])
        return DigitMatrix.from_sums(sums)


def add_squares(sums: Sums, digits: Floats, scratch: Floats) -> None:
    """Add the upper triangle of digits·digitsᵀ, for at most BLOCK_ROWS rows."""
    # Karatsuba: abᵀ + baᵀ = (a + b)(a + b)ᵀ − aaᵀ − bbᵀ, and a square costs half a product.
    squares, end = _squares(digits), 2 * len(digits) - 1
    sums[:end:2] += squares
    for gap in range(1, len(digits)):
        lower, higher = digits[:-gap], digits[gap:]
        pairs = np.add(lower, higher, out=scratch[: lower.size].reshape(lower.shape))
        mixed = _checked_squares(pairs)
        mixed -= squares[:-gap]
        mixed -= squares[gap:]
        sums[gap : end - gap : 2] += mixed


def _squares(lines: Floats) -> Sums:
    return inner_products(lines, lines, upper_only=True)


def _checked_squares(pairs: Floats) -> Sums:
    """For sums of two digits, whose products may be four times too large for a block."""
    squares = _squares(pairs)
    # By Cauchy-Schwarz no partial sum passes the diagonal, which rounding cannot lower past 2^53.
    if squares.diagonal(axis1=1, axis2=2).max() < 2**53:
        return squares
    quarters: Sums = np.sum([_squares(part) for part in np.array_split(pairs, 4, -1)], 0)
    return quarters


def _add_sparse_place(
    sums: Sums, lowest: Floats, present: Mask, right: Floats, is_square: bool
) -> None:
    """Add lowest·rightᵀ from the rows where it is present. In a square it is right[0] too."""
    for start in range(0, len(present), _GROUP):
        columns = slice(start, start + _GROUP)
        rows = np.flatnonzero(present[columns].any(axis=0))
        products = (lowest[columns, rows] @ right.take(rows, axis=2).mT).astype(np.int64)
        sums[: len(right), columns] += products
        if is_square:
            sums[1 : len(right), :, columns] += products[1:].mT
