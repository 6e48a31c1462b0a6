"""A large matrix of integers that stays in digits, where BLAS can multiply by it."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqverify import limits
from lsqverify.exact.blas import BLOCK_ROWS
from lsqverify.exact.digits import BASE, DIGIT_BITS, cut_integers, join_places
from lsqverify.exact.numbers import Floats, Indices, Integers, scaled_floats

SPARE_PLACES = 2
"""Enough for the carry out of an int64."""
_INTEGER_BYTES = 200
"""At the peak of making one entry into a Python integer."""


def add_products(sums: NDArray[np.int64], left: Floats, right: Floats | None) -> None:
    """Add left·rightᵀ by place, for digits of at most BLOCK_ROWS rows. None stands for `left`.

    The int64 sums may wrap around on the way: they are right if the final ones fit.
    """

    def add(place: int, product: NDArray[Any], combine: np.ufunc = np.add) -> None:
        combine(sums[place], product, out=sums[place], dtype=np.int64, casting="unsafe")

    product = np.empty(sums.shape[1:])
    if right is not None:
        for a, b in np.ndindex(len(left), len(right)):
            add(a + b, np.matmul(left[a], right[b].T, out=product))
        return
    # Karatsuba: abᵀ + baᵀ = (a + b)(a + b)ᵀ − aaᵀ − bbᵀ, and a square costs half a product.
    for a, digits in enumerate(left):
        square = np.matmul(digits, digits.T, out=product).astype(np.int64)
        for b in range(len(left)):
            add(a + b, square, np.add if a == b else np.subtract)
    both = np.empty(left.shape[1:])
    for a, b in combinations(range(len(left)), 2):
        np.add(left[a], left[b], out=both)
        # By Cauchy-Schwarz no partial sum passes the diagonal, which rounding cannot lower past
        # 2^53. A quarter of the rows always stays below that.
        if np.matmul(both, both.T, out=product).diagonal().max() < 2.0**53:
            add(a + b, product)
        else:
            for quarter in np.array_split(both, 4, axis=1):
                add(a + b, np.matmul(quarter, quarter.T, out=product))


@dataclass(frozen=True, eq=False)
class DigitMatrix:
    """The entries Σ digits[k]·2^(22k). No digit passes 2^21."""

    digits: Floats

    @classmethod
    def from_sums(cls, sums: NDArray[np.int64]) -> "DigitMatrix":
        """Takes over the memory of sums by place, whose top SPARE_PLACES are zero."""
        digits, carry = sums.view(np.float64), np.zeros_like(sums[0])
        for place, total in enumerate(sums):
            total += carry
            np.right_shift(np.add(total, 1 << (DIGIT_BITS - 1), out=carry), DIGIT_BITS, out=carry)
            digits[place] = total - (carry << DIGIT_BITS)
        return cls(digits if digits[-1].any() else digits[:-1])

    @property
    def shape(self) -> tuple[int, ...]:
        return self.digits.shape[1:]

    def __len__(self) -> int:
        return self.shape[0]

    def take(self, rows: Indices, columns: Indices) -> "DigitMatrix":
        return DigitMatrix(self.digits[:, _as_slice(rows)][:, :, _as_slice(columns)])

    def diagonal(self) -> Integers:
        return join_places(self.digits.diagonal(axis1=1, axis2=2).astype(np.int64))

    def column(self, index: int) -> Integers:
        return join_places(self.digits[:, :, index].astype(np.int64))

    def integers(self) -> Integers:
        entries = self.digits[0].size
        limits.require_memory(_INTEGER_BYTES * entries, f"A matrix of {entries:,} long integers")
        places = self.digits.astype(np.int64).reshape(len(self.digits), -1)
        return join_places(places).reshape(self.shape)

    def scaled_floats(self, exponents: NDArray[np.int64]) -> Floats:
        """entries·2^-exponents, with an error of at most 3u·|result|, and underflow.

        The top digit is at least twice all below it, so the earlier roundings add up to about one.
        """
        total = self.digits[0].copy()
        for digits in self.digits[1:]:
            total *= 1 / BASE
            total += digits
        top = DIGIT_BITS * (len(self.digits) - 1)
        scaled: Floats = np.ldexp(total, (top - exponents).astype(np.int32), out=total)
        return scaled

    def times(self, right: Integers) -> Integers:
        factor = cut_integers(right)
        places, width = factor.shape[:2]
        lines = factor.reshape(places * width, -1)
        sums = np.zeros((len(self.digits) + places, width, len(self)), dtype=np.int64)
        for start in range(0, self.shape[1], BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            for place, digits in enumerate(self.digits):
                part = (lines[:, block] @ digits[:, block].T).astype(np.int64)
                sums[place : place + places] += part.reshape(places, width, -1)
        return join_places(sums.reshape(len(sums), -1)).reshape(width, -1).T


def scaled_entries(matrix: Integers | DigitMatrix, exponents: NDArray[np.int64]) -> Floats:
    """matrix·2^-exponents, with an error of at most 3u·|result| + 2^-80."""
    if isinstance(matrix, DigitMatrix):
        return matrix.scaled_floats(exponents)
    return scaled_floats(matrix, exponents)


def _as_slice(indices: Indices) -> Indices | slice:
    """A run of indices needs no copy."""
    is_run = len(indices) > 0 and indices[0] >= 0 and (np.diff(indices) == 1).all()
    return slice(indices[0], indices[-1] + 1) if is_run else indices
