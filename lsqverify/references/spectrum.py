"""Singular values and right singular vectors, from the exact Gram matrix, at any condition number.

These are accurate measurements, not enclosures: nothing that is certified depends on them.
"""

import math
from dataclasses import dataclass

import numpy as np

from lsqverify.certify.solution import solution_of
from lsqverify.exact.numbers import Floats, Integers, log2, multiply, objects
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.model.floats import ridge_exponents, unit_gram, unit_rows
from lsqverify.model.objective import objective_of
from lsqverify.model.problem import Problem

_QUICK_ORDER = 100
"""Up to here the high-precision factorisation takes well under a second."""


@dataclass(frozen=True, eq=False)
class Spectrum:
    log_values: Floats
    """log₂ of the nonzero singular values, largest first: they may lie outside the float range."""
    vectors: Floats
    """One column for each."""

    @property
    def log_condition(self) -> float:
        return float(self.log_values[0] - self.log_values[-1]) if len(self.log_values) else 0.0


def problem_spectrum(problem: Problem, scaled: bool, digits: int) -> Spectrum:
    """Of the weighted design with the ridge rows stacked under it."""
    objective, solution = objective_of(problem), solution_of(problem)
    rank = problem.columns if problem.ridge else solution.rank
    wide = solution.row_space is not None and not problem.ridge
    if wide and (found := _from_rows(problem, rank, scaled, min(digits, 4))):
        return found
    hessian = objective.hessian(objective.everything)
    if problem.columns > _QUICK_ORDER:
        digits = min(digits, 4)
        found = _from_floats(hessian, rank, scaled, digits)
        if found or (problem.has_rows and (found := _from_rows(problem, rank, scaled, 2))):
            return found
    return matrix_spectrum(hessian, rank, scaled, digits)


def matrix_spectrum(gram: ScaledMatrix, rank: int, scaled: bool, digits: int) -> Spectrum:
    """`rank` is exact. With `scaled`, the columns are scaled to unit norm first."""
    if not rank:
        return Spectrum(np.zeros(0), np.zeros((len(gram.integers), 0)))
    return _from_floats(gram, rank, scaled, digits) or _from_factor(gram, rank, scaled)


def _log_norms(gram: ScaledMatrix) -> Floats:
    return np.array([log2(square) / 2 for square in gram.diagonal()])


def _from_floats(gram: ScaledMatrix, rank: int, scaled: bool, digits: int) -> Spectrum | None:
    floats, top = unit_gram(gram), 0.0
    if not scaled:
        log_norms = _log_norms(gram)
        top = log_norms.max()
        floats *= np.exp2(np.add.outer(log_norms - top, log_norms - top))
    values, vectors = np.linalg.eigh(floats)
    if values[-rank] < values[-1] * 10.0 ** (digits - 15):
        return None
    return Spectrum(np.log2(values[::-1][:rank]) / 2 + top, vectors[:, ::-1][:, :rank])


def _from_rows(problem: Problem, rank: int, scaled: bool, digits: int) -> Spectrum | None:
    data, ridge = problem.observations, ridge_exponents(objective_of(problem))
    rows, diagonal, log_norms = unit_rows(data.design(problem.intercept), data.weights, ridge)
    if problem.ridge:
        rows = np.vstack([rows, np.diag(diagonal)])
    top = 0.0 if scaled else log_norms.max()
    if not scaled:
        rows *= np.exp2(log_norms - top)
    _, values, vectors = np.linalg.svd(np.linalg.qr(rows, mode="r"), full_matrices=False)
    if rank and not values[rank - 1] > values[0] * 10.0 ** (digits - 15):
        return None
    return Spectrum(np.log2(values[:rank]) + top, vectors[:rank].T)


def _from_factor(gram: ScaledMatrix, rank: int, scaled: bool) -> Spectrum:
    """Pivoted Cholesky in long fixed point leaves a graded factor that floats can hold."""
    log_norms = _log_norms(gram)
    present = np.isfinite(log_norms)
    top = 0.0 if scaled else log_norms.max()
    levels = np.where(present, 0.0 if scaled else log_norms - top, 0.0)
    # Scaling a column by a rounded factor moves no singular value by more than that rounding.
    sizes = [math.log2(entry) / 2 if entry else 0.0 for entry in gram.integers.diagonal()]
    whole = np.floor(levels - sizes).astype(np.int64)
    mantissas = objects([int(m) for m in np.exp2(levels - sizes - whole + 52)])
    integers = gram.integers * mantissas[:, None] * mantissas
    bits = 200 - 2 * int(levels.min())
    while True:
        shifts = 2 * bits + np.add.outer(whole, whole) - 104
        fixed = (integers << np.maximum(shifts, 0)) >> np.maximum(-shifts, 0)
        found = _fixed_point_spectrum(fixed, rank)
        if found and found.log_values[-1] > 40:  # far above the unit that the factorisation lost
            return Spectrum(found.log_values - bits + top, found.vectors)
        bits *= 2


def _fixed_point_spectrum(gram: Integers, rank: int) -> Spectrum | None:
    vectors = None
    for _ in range(8):
        factor = _pivoted_cholesky(gram, rank)
        if factor is None:
            return None
        pivots = abs(factor).max(axis=1)
        basis, triangle = np.linalg.qr((factor / pivots[:, None]).astype(np.float64).T)
        found = _graded_svd(np.array([math.log2(pivot) for pivot in pivots]), triangle)
        vectors = basis @ found.vectors if vectors is None else vectors
        if rank < 5 or np.linalg.cond(triangle) < 1e4:
            break
        # Pivoting hid a small singular value, as on Kahan's matrix. RRᵀ has the same ones.
        gram = multiply(factor, factor.T)
    assert vectors is not None
    return Spectrum(found.log_values, vectors)


def _pivoted_cholesky(gram: Integers, rank: int) -> Integers | None:
    factor = np.zeros((rank, len(gram)), dtype=object)
    remaining = np.arange(len(gram))
    for row in factor:
        pivot = int(gram.diagonal().argmax())
        if gram[pivot, pivot] < 1 << 80:
            return None
        # The root keeps as many bits again, so that each step loses about one unit of the Gram.
        spare = gram[pivot, pivot].bit_length() // 2 + 2
        column = (gram[pivot] << 2 * spare) // math.isqrt(gram[pivot, pivot] << 2 * spare)
        row[remaining] = column >> spare
        keep = np.arange(len(gram)) != pivot
        column, remaining = column[keep], remaining[keep]
        gram = gram[keep][:, keep] - (np.multiply.outer(column, column) >> 2 * spare)
    return factor


def _graded_svd(log_scales: Floats, triangle: Floats) -> Spectrum:
    """Of diag(2^log_scales)·triangleᵀ by one-sided Jacobi, a float's range at a time."""
    from scipy.linalg.lapack import dgejsv

    size = len(log_scales)
    log_values, vectors, start = np.zeros(size), np.zeros((size, size)), 0
    while start < size:
        depth = log_scales[start] - log_scales
        # Rows that are 2^150 away in size do not affect each other's singular values.
        near = slice(int((depth < -150).sum()), int((depth <= 450).sum()))
        stop = max(start + 1, int((depth <= 300).sum()))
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
