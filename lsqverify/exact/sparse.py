"""A sparse matrix of exact values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from lsqverify.exact.long import Exponents, Long
from lsqverify.exact.matrix import PAIR, Block, ExactMatrix
from lsqverify.exact.numbers import (
    ONE,
    Indices,
    Rational,
    bit_lengths,
    filled,
    objects,
    over_common_denominator,
    power_of_two,
)
from lsqverify.exact.places import NO_EXPONENT, PLACE_BITS


@dataclass(frozen=True, eq=False)
class SparseBlock:
    """Entry k of a CSR pattern is values[k]·unit. No position is listed twice."""

    pattern: Any
    values: NDArray[Any]
    """As in a `Block`."""
    unit: Rational = ONE

    @classmethod
    def listed(
        cls, shape: tuple[int, int], rows: Indices, columns: Indices, entries: ExactMatrix
    ) -> "SparseBlock":
        """From one column of entries, in any order."""
        pattern = scipy.sparse.csr_array((np.arange(1, len(rows) + 1), (rows, columns)), shape)
        assert pattern.nnz == len(rows)
        (block,) = entries.blocks
        return cls(pattern, block.values[pattern.data - 1, 0], block.units[0])

    @classmethod
    def indicators(cls, levels: Indices, count: int) -> "SparseBlock":
        """A single 1 in each row, in the column of its level."""
        ones = np.ones(len(levels))
        return cls(
            scipy.sparse.csr_array((ones, levels, np.arange(len(ones) + 1)), (len(ones), count)),
            ones,
        )

    def expanded(self) -> ExactMatrix:
        values = np.zeros(self.pattern.shape, dtype=self.values.dtype)
        values[self.pattern.tocoo().coords] = self.values
        return ExactMatrix([Block(values, filled(values.shape[1], self.unit))])

    def floats(self) -> Any:
        """Each entry correctly rounded."""
        values = np.zeros(0)
        if len(self.values):
            values = Block(self.values[:, None], objects([self.unit])).floats()[:, 0]
        parts = values, self.pattern.indices, self.pattern.indptr
        return scipy.sparse.csr_array(parts, self.pattern.shape, copy=True)

    def normalised(self, multiple: int) -> tuple[Long, Exponents]:
        """values·multiple with column j times 2^shifts[j], so that it starts in place 0."""
        values, columns = self.values, self.pattern.indices
        if values.dtype == PAIR:
            values = abs(values["high"]) + abs(values["low"])
        lengths = bit_lengths(values) if values.dtype == object else np.frexp(values)[1]
        tops = np.full(self.pattern.shape[1], NO_EXPONENT)
        np.maximum.at(tops, columns, np.where(values != 0, lengths, NO_EXPONENT).astype(np.int64))
        twos = (multiple & -multiple).bit_length() - 1
        shifts = PLACE_BITS - 2 - np.where(tops == NO_EXPONENT, 0, tops)
        shifts -= (multiple >> twos).bit_length() - 1
        digits = Long.of(self.values, shifts[columns], self.pattern)
        return digits.times(multiple >> twos), shifts - twos


class SparseMatrix:
    """Blocks of columns, side by side."""

    def __init__(self, blocks: Sequence[SparseBlock]) -> None:
        self.blocks = tuple(blocks)
        self.shape = self.blocks[0].pattern.shape[0], sum(b.pattern.shape[1] for b in blocks)

    @classmethod
    def of(cls, dense: ExactMatrix) -> "SparseMatrix":
        column, blocks = SparseBlock.indicators(np.zeros(dense.rows, dtype=np.intp), 1), []
        for block in dense.blocks:
            values, units = block.integers() if block.degree > 1 else (block.values, block.units)
            blocks += [
                replace(column, values=v, unit=u) for v, u in zip(values.T, units, strict=True)
            ]
        return cls(blocks)

    @classmethod
    def hstack(cls, matrices: Sequence["SparseMatrix"]) -> "SparseMatrix":
        return cls([block for matrix in matrices for block in matrix.blocks])

    def expanded(self) -> ExactMatrix:
        return ExactMatrix.hstack([block.expanded() for block in self.blocks])

    def floats(self) -> Any:
        return scipy.sparse.hstack([block.floats() for block in self.blocks], format="csr")

    def normalised(self) -> tuple[Long, Exponents, Rational]:
        """Digits, shifts and a unit: column j is digits[:, j]·2^−shifts[j]·unit."""
        multiples, unit = over_common_denominator(objects([block.unit for block in self.blocks]))
        parts = (b.normalised(m) for b, m in zip(self.blocks, multiples, strict=True))
        digits, shifts = zip(*parts, strict=True)
        return Long.side_by_side(digits), np.concatenate(shifts), unit


def as_long(column: ExactMatrix) -> tuple[Long, Rational]:
    """One column as digits, and their unit."""
    digits, (shift,), unit = SparseMatrix.of(column).normalised()
    return digits.arranged(lambda d: d.toarray()[:, 0]), unit * power_of_two(-int(shift))
