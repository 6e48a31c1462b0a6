"""Certified solutions of a symmetric system of integers."""

from collections.abc import Callable
from functools import cache

import numpy as np

from lsqverify import limits
from lsqverify.caching import cached_property
from lsqverify.exact.enclosures import Balls, Bits
from lsqverify.exact.numbers import (
    Integers,
    Rationals,
    bit_lengths,
    over_common_denominator,
)
from lsqverify.exact.products import matmul
from lsqverify.exact.rank import solve_exactly
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.kernel.contraction import Contraction
from lsqverify.kernel.inverse_diagonal import inverse_diagonal

Enclosure = Callable[[Bits], Balls]
"""Encloses the same true values, as tightly as it is asked to."""

EXACT_ORDER = 12
"""Up to here a rational solution is quicker than refinement."""
_PRECONDITIONING_ROUNDS = 200
_PRECONDITIONING_BYTES = 600
"""For each entry of the matrix."""
_SOLUTION_BYTES = 1700
"""For each entry of a solution, at the peak of using it. Each bit adds a byte more."""
_DIAGONAL_SPREAD = 100
"""In bits: columns that differ more in size would need too many digits."""


class LinearSystem:
    """Encloses the solution of a regular system. `definite` only guides the search for a proof."""

    def __init__(self, matrix: ScaledMatrix, definite: bool = True) -> None:
        self.matrix, self._definite = matrix, definite
        self.order = len(matrix.stored)
        self._diagonals: dict[int, Balls] = {}

    @cached_property
    def _contraction(self) -> Contraction:
        return Contraction(self.matrix.stored, self._definite)

    @property
    def is_plainly_regular(self) -> bool:
        """True only with a proof, and one that the solution needs anyway."""
        return self.order > EXACT_ORDER and self._contraction.is_proved

    @cached_property
    def _preconditioned(self) -> tuple[list[Integers], Contraction]:
        """H⁻¹ = T (TᵀHT)⁻¹ Tᵀ whenever TᵀHT is regular, so T needs no proof of its own."""
        factors: list[Integers] = []
        contraction = self._contraction
        while not contraction.is_proved and len(factors) < _PRECONDITIONING_ROUNDS:
            limits.require_memory(_PRECONDITIONING_BYTES * self.order**2, "So sensitive a system")
            factors.append(contraction.preconditioner())
            contraction = contraction.congruent(factors[-1])
        return factors, contraction

    def _require_room(self, entries: int, bits: Bits) -> None:
        """An exact solution is about as long as the product of the diagonal."""
        length = bits or int(bit_lengths(self.matrix.stored.diagonal()).sum())
        what = f"A system of order {self.order:,}, solved to {length:,} bits,"
        limits.require_memory(entries * (_SOLUTION_BYTES + length), what)

    def _enclose(self, rhs: Integers, bits: Bits) -> Balls:
        self._require_room(rhs.size, bits)
        if bits is None or not self._preconditioned[1].is_proved:
            return solve_exactly(self.matrix.integers, rhs)
        factors, contraction = self._preconditioned
        for factor in factors:
            rhs = matmul(factor.T, rhs)
        balls = contraction.enclose(rhs, bits)
        for factor in reversed(factors):
            balls = balls.mapped(factor)
        return balls

    def solve_integers(self, rhs: Integers) -> Enclosure:
        """For the integer matrix alone, which must be regular."""
        enclose = cache(lambda bits: self._enclose(rhs, bits))
        return lambda bits: enclose(bits if self.order > EXACT_ORDER else None)

    def solve(self, rhs: Rationals) -> Enclosure:
        units = self.matrix.row_units
        integers, unit = over_common_denominator(rhs / units)
        enclose = self.solve_integers(integers[:, None])
        factors = (unit / self.matrix.scale) / units
        return lambda bits: enclose(bits).scaled(factors[:, None])[:, 0]

    @cached_property
    def inverse(self) -> Enclosure:
        """Of the integer matrix."""
        return self.solve_integers(np.eye(self.order, dtype=int).astype(object))

    def inverse_diagonal(self, bits: Bits) -> Balls:
        """Likewise, for a definite one."""
        proof = self._contraction if self.order > EXACT_ORDER else None
        if not (bits and proof and proof.is_proved and np.ptp(proof.exponents) <= _DIAGONAL_SPREAD):
            return self.inverse(bits)[np.diag_indices(self.order)]
        if bits not in self._diagonals:
            self._diagonals[bits] = inverse_diagonal(proof, bits)
        return self._diagonals[bits]
