"""The exact rank and null space of a positive semidefinite matrix of integers.

Columns that are independent modulo a prime are independent. The others are proved dependent by
null vectors, which are checked in integers. An unlucky prime fails that check and is replaced.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq, fmpz, fmpz_mat, nmod_mat

from lsqverify import limits
from lsqverify.exact.enclosures import Balls
from lsqverify.exact.numbers import Indices, Integers, from_flint, multiply


@dataclass(frozen=True, eq=False)
class NullSpace:
    """Proves the rank: the basis spans the whole null space."""

    independent: Indices
    """The first columns, from the left, that span the range."""
    basis: Integers
    """One column for each of the other columns, which is nonzero there and at none of the rest."""

    @classmethod
    def trivial(cls, order: int) -> "NullSpace":
        return cls(np.arange(order), np.zeros((order, 0), dtype=object))


def solve_exactly(matrix: Integers, rhs: Integers) -> Balls:
    """Raises ZeroDivisionError for a singular matrix."""
    # By Hadamard's bound, an entry of the solution is about as long as the whole diagonal.
    length = sum(abs(entry).bit_length() for entry in matrix.diagonal()) // 8
    limits.require_memory(4 * rhs.size * length, "Deciding a zero or a tie exactly")
    numerators, denominator = fmpz_mat(matrix.tolist()).solve(fmpz_mat(rhs.tolist())).numer_denom()
    return Balls(from_flint(numerators), np.zeros_like(rhs), fmpq(1, denominator))


def _primes() -> Iterator[int]:
    return (n for n in range(2**60 - 93, 0, -2) if fmpz(n).is_prime())


def null_space(matrix: Integers) -> NullSpace:
    return next(filter(None, (_null_space_by(matrix, prime) for prime in _primes())))


def spanning_columns(matrix: Integers, largest_rank: int) -> Indices:
    """Independent columns that span the range. If they reach the known bound, that proves it."""
    pivots = _echelon(matrix, next(_primes()))[1]
    is_proved = len(pivots) == largest_rank
    return np.array(pivots, dtype=np.intp) if is_proved else null_space(matrix).independent


def _echelon(matrix: Integers, prime: int) -> tuple[Any, list[int]]:
    """The reduced echelon form modulo the prime, and its pivot columns."""
    order = len(matrix)
    echelon, rank = nmod_mat(order, order, (matrix % prime).ravel().tolist(), prime).rref()
    if rank == order:
        return echelon, list(range(order))
    pivots: list[int] = []
    for column in range(order):
        if len(pivots) < rank and echelon[len(pivots), column] != 0:
            pivots.append(column)
    return echelon, pivots


def _null_space_by(matrix: Integers, prime: int) -> NullSpace | None:
    order, (echelon, pivots) = len(matrix), _echelon(matrix, prime)
    if len(pivots) == order:
        return NullSpace.trivial(order)
    others = sorted(set(range(order)) - set(pivots))
    # A dependence usually involves few columns, and only those need an exact solution.
    involved = [c for row, c in enumerate(pivots) if any(echelon[row, j] != 0 for j in others)]
    basis = np.zeros((order, len(others)), dtype=object)
    basis[others, range(len(others))] = 1
    if involved:
        block = matrix[involved]
        combinations = solve_exactly(block[:, involved], block[:, others])
        basis *= int(combinations.unit.q)
        basis[involved] = -combinations.mid
    used = involved + others
    if multiply(matrix[:, used], basis[used]).any():
        return None
    divisors = np.array([math.gcd(*column) for column in basis.T], dtype=object)
    return NullSpace(np.array(pivots, dtype=np.intp), basis // divisors)
