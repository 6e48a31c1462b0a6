"""A large matrix of integers that stays in digits, where BLAS can multiply by it."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from numpy.typing import NDArray

from lsqverify import limits
from lsqverify.exact.blas import BLOCK_ROWS
from lsqverify.exact.digits import BASE, DIGIT_BITS, FLOAT_PLACES, cut_integers, join_places, peel
from lsqverify.exact.lines import Sums
from lsqverify.exact.numbers import Floats, Indices, Integers, scaled_floats

SPARE_PLACES = 2
"""Enough for the carry out of an int64."""
_INTEGER_BYTES = 200
"""At the peak of making one entry into a Python integer."""


@dataclass(frozen=True, eq=False)
class DigitMatrix:
    """The entries Σ digits[k]·2^(22k). No digit passes 2^21."""

    digits: Floats

    @classmethod
    def from_sums(cls, sums: Sums) -> "DigitMatrix":
        """Takes over the memory of sums by place, whose top SPARE_PLACES are zero."""
        digits, carry = sums.view(np.float64), np.zeros_like(sums[0])
        for place, total in enumerate(sums):
            total += carry
            np.right_shift(np.add(total, 1 << (DIGIT_BITS - 1), out=carry), DIGIT_BITS, out=carry)
            digits[place] = total - (carry << DIGIT_BITS)
        while len(digits) > 1 and not digits[-1].any():
            digits = digits[:-1]
        return cls(digits)

    @classmethod
    def of(cls, matrix: "Integers | DigitMatrix") -> "DigitMatrix":
        return matrix if isinstance(matrix, DigitMatrix) else cls(cut_integers(matrix.T))

    @classmethod
    def from_diagonal(cls, entries: Integers) -> "DigitMatrix":
        return cls(cut_integers(entries[:, None]) * np.eye(len(entries)))

    @classmethod
    def rounded(cls, values: Floats, places: int) -> "DigitMatrix":
        """The nearest integers to floats of magnitude at most 2^(22·places − 1)."""
        digits = np.empty((places, *values.shape))
        peel(values * BASE ** (1 - places), digits)
        return cls(digits)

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
        if len(self.digits) > FLOAT_PLACES:
            shifts = (DIGIT_BITS * place - exponents for place in range(len(self.digits)))
            return reduce(add, map(np.ldexp, self.digits, shifts))
        total = self.digits[0].copy()
        for digits in self.digits[1:]:
            total *= 1 / BASE
            total += digits
        top = DIGIT_BITS * (len(self.digits) - 1)
        scaled: Floats = np.ldexp(total, (top - exponents).astype(np.int32), out=total)
        return scaled

    def times(self, right: Integers) -> Integers:
        sums = self._times_rows(cut_integers(right))
        return join_places(sums.reshape(len(sums), -1)).reshape(-1, len(self)).T

    def __add__(self, other: "DigitMatrix") -> "DigitMatrix":
        sums = _zero_sums(max(len(self.digits), len(other.digits)), self.shape)
        for term in (self, other):
            sums[: len(term.digits)] += term.digits.astype(np.int64)
        return DigitMatrix.from_sums(sums)

    def scaled(self, multiples: Integers) -> "DigitMatrix":
        """Entry by entry, for a row or a column of multiples."""
        if (multiples == 1).all():
            return self
        factor, digits = DigitMatrix.of(multiples).digits, self.digits.astype(np.int64)
        sums = _zero_sums(len(digits) + len(factor) - 1, self.shape)
        for place, part in enumerate(factor.astype(np.int64)):
            if part.any():
                sums[place : place + len(digits)] += digits * part
        return DigitMatrix.from_sums(sums)

    def congruent(self, transform: Integers) -> "DigitMatrix":
        """TᵀMT, for a symmetric M."""
        transposed = DigitMatrix.of(transform.T)
        half = DigitMatrix.from_sums(self._times_rows(transposed.digits))
        return DigitMatrix.from_sums(transposed._times_rows(half.digits))

    def remainder(self, target: "DigitMatrix", shift: int, rows: "DigitMatrix") -> "DigitMatrix":
        """target·2^shift − rows·selfᵀ, for a shift that is not negative."""
        place, bits = divmod(shift, DIGIT_BITS)
        end = place + len(target.digits)
        sums = self._times_rows(-rows.digits, end)
        sums[place:end] += target.digits.astype(np.int64) << bits
        return DigitMatrix.from_sums(sums)

    def _times_rows(self, rows: Floats, least_places: int = 0) -> Sums:
        """rows·selfᵀ by place."""
        places, count = rows.shape[:2]
        sums = _zero_sums(max(len(self.digits) + places - 1, least_places), (count, len(self)))
        lines = rows.reshape(places * count, -1)
        for start in range(0, self.shape[1], BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            for place, digits in enumerate(self.digits):
                part = (lines[:, block] @ digits[:, block].T).astype(np.int64)
                sums[place : place + places] += part.reshape(places, count, -1)
        return sums

    def row_dots(self, other: "DigitMatrix") -> Integers:
        """Of each row with the same row of the other."""
        ours, theirs = self.digits.astype(np.int64), other.digits.astype(np.int64)
        sums = np.zeros((len(ours) + len(theirs) - 1, len(self)), dtype=np.int64)
        for place, digits in enumerate(ours):
            sums[place : place + len(theirs)] += np.einsum("ij,kij->ki", digits, theirs)
        return join_places(sums)


def _zero_sums(places: int, shape: tuple[int, ...]) -> Sums:
    return np.zeros((places + SPARE_PLACES, *shape), dtype=np.int64)


def as_integers(matrix: Integers | DigitMatrix) -> Integers:
    return matrix.integers() if isinstance(matrix, DigitMatrix) else matrix


def scaled_entries(matrix: Integers | DigitMatrix, exponents: NDArray[np.int64]) -> Floats:
    """matrix·2^-exponents, with an error of at most 3u·|result| + 2^-80."""
    if isinstance(matrix, DigitMatrix):
        return matrix.scaled_floats(exponents)
    return scaled_floats(matrix, exponents)


def _as_slice(indices: Indices) -> Indices | slice:
    """A run of indices needs no copy."""
    is_run = len(indices) > 0 and indices[0] >= 0 and (np.diff(indices) == 1).all()
    return slice(indices[0], indices[-1] + 1) if is_run else indices
