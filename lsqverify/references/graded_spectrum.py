"""Singular values from the exact Gram matrix, where they lie too far apart for floats."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from lsqverify.exact.numbers import (
    ONE,
    Floats,
    Integers,
    Rationals,
    log2,
    multiply,
    objects,
    power_of_two,
    rough_root,
)
from lsqverify.references.spectrum import Spectrum

_CLEAR_BITS = 50
"""A singular value of so many bits is far above the unit that fixed point loses."""
_LEAST_RANK_TO_HIDE, _HIDING_CONDITION = 5, 1e4
"""From this rank, a triangle so ill-conditioned shows that pivoting hid a singular value."""
_MOST_REFACTORINGS = 8
"""Each uncovers what the one before hid."""
_FIRST_BITS = 3 * _CLEAR_BITS
"""For the least column. They double until the least singular value is clear."""
_APART_BITS = 150
"""Rows that differ so much in size do not affect each other's singular values."""
_WINDOW_BITS = 300
"""The range of singular values found at once. With _APART_BITS on each side it fits a float's."""


def log_norms_of(squares: Rationals) -> Floats:
    return np.array([log2(square) / 2 for square in squares])


def graded_spectrum(
    squares: Rationals, column: Callable[[int], Rationals], rank: int, scaled: bool
) -> Spectrum:
    """Pivoted Cholesky in long fixed point leaves a graded factor that floats can hold.

    It needs the Gram matrix's diagonal, and only `rank` of its columns.
    """
    # Scaling a column by a rounded factor moves no singular value by more than that rounding.
    factors = objects([1 / rough_root(s) if scaled and s else ONE for s in squares])
    levels = np.sort(log_norms_of(squares * factors * factors))
    gram_column = cache(lambda j: column(j) * factors * factors[j])

    def attempt(shift: int) -> Spectrum | None:
        def fixed(values: Rationals) -> Integers:
            return objects([int(value.floor()) for value in values * power_of_two(2 * shift)])

        diagonal = fixed(squares * factors * factors)
        return _fixed_point_spectrum(diagonal, lambda j: fixed(gram_column(j)), rank)

    bits = _FIRST_BITS + int(levels[-1] - levels[-rank])
    while True:
        shift = bits - int(levels[-1])
        found = attempt(shift)
        if found and found.log_values[-1] > _CLEAR_BITS:
            return Spectrum(found.log_values - shift, found.vectors)
        bits *= 2


def _fixed_point_spectrum(
    diagonal: Integers, column: Callable[[int], Integers], rank: int
) -> Spectrum | None:
    vectors = None
    for _ in range(_MOST_REFACTORINGS):
        factor = _pivoted_cholesky(diagonal, column, rank)
        if factor is None:
            return None
        pivots = abs(factor).max(axis=1)
        basis, triangle = np.linalg.qr((factor / pivots[:, None]).astype(np.float64).T)
        found = _graded_svd(np.array([math.log2(pivot) for pivot in pivots]), triangle)
        vectors = basis @ found.vectors if vectors is None else vectors
        if rank < _LEAST_RANK_TO_HIDE or np.linalg.cond(triangle) < _HIDING_CONDITION:
            break
        # Pivoting hid a small singular value, as on Kahan's matrix. RRᵀ has the same ones.
        gram = multiply(factor, factor.T)
        diagonal, column = gram.diagonal(), gram.__getitem__
    assert vectors is not None
    return Spectrum(found.log_values, vectors)


def _pivoted_cholesky(
    diagonal: Integers, column: Callable[[int], Integers], rank: int
) -> Integers | None:
    rows, pivots = np.zeros((rank, len(diagonal)), dtype=object), np.zeros(rank, dtype=object)
    remaining = np.arange(len(diagonal))
    # Multipliers are as long as the entries, so that each step loses about one unit of the Gram.
    spare = diagonal.max().bit_length()
    for k in range(rank):
        place = int(diagonal.argmax())
        j = int(remaining[place])
        multipliers = (rows[:k, j] << spare) // pivots[:k]
        row = column(j)[remaining] - (multipliers.dot(rows[:k, remaining]) >> spare)
        if row[place] < 1 << (2 * _CLEAR_BITS):
            return None
        rows[k, remaining], pivots[k] = row, row[place]
        diagonal = np.delete(diagonal - row * row // row[place], place)
        remaining = np.delete(remaining, place)
    factor: Integers = rows // objects([math.isqrt(pivot) for pivot in pivots])[:, None]
    return factor


def _graded_svd(log_scales: Floats, triangle: Floats) -> Spectrum:
    """Of diag(2^log_scales)·triangleᵀ by one-sided Jacobi, a float's range at a time."""
    from scipy.linalg.lapack import dgejsv

    size = len(log_scales)
    log_values, vectors, start = np.zeros(size), np.zeros((size, size)), 0
    while start < size:
        depth = log_scales[start] - log_scales
        near = slice(
            np.count_nonzero(depth < -_APART_BITS),
            np.count_nonzero(depth <= _WINDOW_BITS + _APART_BITS),
        )
        stop = max(start + 1, int(np.count_nonzero(depth <= _WINDOW_BITS)))
        values, left, _, work, _, _ = dgejsv(
            triangle[near, near] * np.exp2(-depth[near]), joba=0, jobv=3, jobr=0, jobt=0, jobp=0
        )
        taken = slice(start - near.start, stop - near.start)
        with np.errstate(divide="ignore"):
            log_values[start:stop] = (
                np.log2(values[taken] * (work[0] / work[1])) + log_scales[start]
            )
        vectors[near, start:stop] = left[:, taken]
        start = stop
    return Spectrum(log_values, vectors)
