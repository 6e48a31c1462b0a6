"""The minimiser of least norm of a quadratic objective, of any rank."""

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.enclosures import Balls, Bits
from lsqverify.exact.numbers import (
    Integers,
    Rationals,
    bit_lengths,
    filled,
    multiply,
    over_common_denominator,
)
from lsqverify.exact.rank import NullSpace, null_space
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.kernel.linear import Enclosure, LinearSystem


class NormalEquations:
    """Proves the rank of a positive semidefinite H, and encloses the least-norm β with Hβ = b.

    `in_norm` marks the coefficients whose norm counts.

    With null vectors N, the least norm means NᵀEβ = 0, where E selects those coefficients. That
    and Hβ = b hold just when (H + CCᵀ)β = b, where C is EN with its columns scaled at will.
    That matrix is regular unless a null vector escapes E, which needs a zero intercept column.
    """

    def __init__(self, hessian: ScaledMatrix, in_norm: np.ndarray) -> None:
        self.size = len(hessian.stored)
        # A zero column has a zero coefficient, which is better known than approached.
        self.used = np.flatnonzero(hessian.stored.diagonal())
        self._in_norm = in_norm[self.used]
        whole = len(self.used) == self.size
        self._plain = LinearSystem(hessian if whole else hessian.take(self.used, self.used))

    @cached_property
    def _null_space(self) -> NullSpace:
        if self._plain.is_plainly_regular or not len(self.used):
            return NullSpace.trivial(len(self.used))
        return null_space(self._plain.matrix.integers)

    @property
    def rank(self) -> int:
        return len(self._null_space.independent)

    @property
    def independent(self) -> np.ndarray:
        independent: np.ndarray = self.used[self._null_space.independent]
        return independent

    @cached_property
    def null_vectors(self) -> Rationals:
        """A basis of the null space of H, as columns."""
        basis = self._null_space.basis
        vectors = np.zeros((self.size, self.size - self.rank), dtype=object)
        vectors[self.used, : basis.shape[1]] = basis / self._plain.matrix.row_units[:, None]
        zero_columns = np.setdiff1d(np.arange(self.size), self.used)
        vectors[zero_columns, range(basis.shape[1], vectors.shape[1])] = 1
        return vectors

    @cached_property
    def system(self) -> LinearSystem:
        """On the `used` columns. Its inverse is a generalised inverse of H."""
        basis, matrix = self._null_space.basis, self._plain.matrix
        if not basis.size:
            return self._plain
        units = matrix.row_units
        metric = over_common_denominator(
            self._in_norm.astype(int).astype(object) / (units * units)
        )[0]
        integers, doublings = _add_outer(matrix.integers, basis * metric[:, None])
        return LinearSystem(ScaledMatrix(integers, units, units, matrix.scale / 4**doublings))

    def inverse(self, bits: Bits, diagonal: bool = False) -> Balls:
        """Of `system`: whole, or its diagonal alone."""
        matrix, units = self.system.matrix, self.system.matrix.row_units
        if diagonal:
            return self.system.inverse_diagonal(bits).scaled(1 / (units * units * matrix.scale))
        return self.system.inverse(bits).scaled(1 / np.outer(units, units * matrix.scale))

    def solve(self, rhs: Rationals) -> Enclosure:
        """`rhs` must lie in the range of H."""
        if not len(self.used):
            return lambda bits: Balls.exactly(rhs * 0)
        enclose = self.system.solve(rhs[self.used])
        if len(self.used) == self.size:
            return enclose
        return lambda bits: enclose(bits).placed(self.used, filled(self.size))


def _add_outer(matrix: Integers, columns: Integers) -> tuple[Integers, int]:
    """4^k·matrix + CCᵀ and k, with each column of C sized to keep the sum well conditioned."""
    columns = columns // np.gcd.reduce(columns, axis=0)
    lengths = bit_lengths(columns)
    excess = np.where(lengths, lengths - bit_lengths(matrix.diagonal())[:, None] // 2, -(1 << 40))
    doublings = max(0, int(excess.max()))
    touched = np.flatnonzero(lengths.any(axis=1))
    sized = columns[touched] << (doublings - excess.max(axis=0))
    result = matrix << (2 * doublings)
    result[np.ix_(touched, touched)] += multiply(sized, sized.T)
    return result, doublings
