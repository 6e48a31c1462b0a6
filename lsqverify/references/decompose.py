"""Singular values and right singular vectors, from the exact Gram matrix, at any condition number.

These are accurate measurements, not enclosures: nothing that is certified depends on them.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from lsqverify import limits
from lsqverify.exact.numbers import (
    ONE,
    Floats,
    Integers,
    Rationals,
    filled,
    for_each,
    log2,
    multiply,
    objects,
    power_of_two,
    rough_root,
)
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.problem.objective import objective_of
from lsqverify.problem.problem import Problem
from lsqverify.propose.floats import unit_gram, unit_rows
from lsqverify.references.solution import solution_of, sparse_solution_of
from lsqverify.references.sparse_spectrum import SparseSpectrum
from lsqverify.references.spectrum import Spectrum, WideRidgeSpectrum

_DENSE_RIDGE_COLUMNS = 400
"""Past this a wide ridge problem is measured without its square matrix."""
_QUICK_WORK = 1_000_000
"""Up to this rank² × columns the high-precision factorisation takes well under a second."""
_LOG_NORM_DRIFT = 1e-11
"""A column whose log₂ norm moves further in floats has underflowed, from weights far apart."""
_SLIGHTEST_RIDGE = 1e-11
"""A smaller entry of the ridge rows, beside columns of unit norm, is too slight for floats."""
_CLEAR_BITS = 50
"""A singular value of so many bits is far above the unit that fixed point loses."""
_LEAST_RANK_TO_HIDE, _HIDING_CONDITION = 5, 1e4
"""From this rank, a triangle so ill-conditioned shows that pivoting hid a singular value."""


def whole_hessian(problem: Problem) -> ScaledMatrix:
    what, remedy = "The number of columns", "Conditioning is not available for so wide a ridge."
    limits.require_at_most(problem.columns - 1, limits.SYSTEM_SIZE, what, remedy)
    objective = objective_of(problem)
    return objective.hessian(objective.everything)


def problem_spectrum(problem: Problem, scaled: bool, digits: int) -> Spectrum:
    """Of the weighted design with the ridge rows stacked under it.

    A large problem gets fewer digits than were asked for, if floats give a few.
    """
    found: dict[tuple[bool, int], Spectrum] = (problem.twin or problem).derived(_no_spectra)
    if (scaled, digits) not in found:
        found[scaled, digits] = _problem_spectrum(problem, scaled, digits)
    return found[scaled, digits]


def _no_spectra(problem: Problem) -> dict[tuple[bool, int], Spectrum]:
    return {}


def _problem_spectrum(problem: Problem, scaled: bool, digits: int) -> Spectrum:
    if sparse := sparse_solution_of(problem):
        return SparseSpectrum(sparse.sparse, scaled)
    objective, solution = objective_of(problem), solution_of(problem)
    rank = solution.penalised_rank
    if not rank:
        return _nothing(problem.columns)
    quick = _is_quick(rank, problem.columns)
    if solution.row_space and not problem.model.has_quadratic_penalty:

        def column(j: int) -> Rationals:
            unit_vector = filled(problem.columns)
            unit_vector[j] = ONE
            return objective.times(unit_vector)

        found = _from_rows(problem, rank, scaled, digits if quick else 2)
        return found or _from_factor(objective.squares, column, rank, scaled)
    space = solution.row_space
    if space and space.holds_the_minimiser and problem.columns > _DENSE_RIDGE_COLUMNS:
        found = _of_wide_ridge(problem, scaled)
        if found:
            return found
    hessian = problem.derived(whole_hessian)
    if quick or not problem.has_rows:
        return matrix_spectrum(hessian, rank, scaled, digits)
    return (
        _from_floats(hessian, rank, scaled, min(digits, 7))
        or _from_rows(problem, rank, scaled, 2)
        or _from_factor(objective.squares, hessian.column, rank, scaled)
    )


def matrix_spectrum(gram: ScaledMatrix, rank: int, scaled: bool, digits: int) -> Spectrum:
    """`rank` is exact. With `scaled`, the columns are scaled to unit norm first."""
    if not rank:
        return _nothing(len(gram.stored))
    quick = _is_quick(rank, len(gram.stored))
    found = _from_floats(gram, rank, scaled, digits if quick else min(digits, 4))
    return found or _from_factor(gram.diagonal(), gram.column, rank, scaled)


def _nothing(columns: int) -> Spectrum:
    return Spectrum(np.zeros(0), np.zeros((columns, 0)))


def _is_quick(rank: int, columns: int) -> bool:
    return rank * rank * columns <= _QUICK_WORK


def _log_norms(squares: Rationals) -> Floats:
    return np.array([log2(square) / 2 for square in squares])


def _float_digits(largest: float, least: float) -> float:
    """Of the least value of a decomposition in floats."""
    return 15 + math.log10(least / largest) if least > 0 else 0


def _from_floats(gram: ScaledMatrix, rank: int, scaled: bool, digits: int) -> Spectrum | None:
    floats, top = unit_gram(gram), 0.0
    if not scaled:
        log_norms = _log_norms(gram.diagonal())
        top = log_norms.max()
        floats *= np.exp2(np.add.outer(log_norms - top, log_norms - top))
    values, vectors = np.linalg.eigh(floats)
    if (reached := _float_digits(values[-1], values[-rank])) < digits:
        return None
    return Spectrum(np.log2(values[::-1][:rank]) / 2 + top, vectors[:, ::-1][:, :rank], reached)


def _float_rows(problem: Problem, scaled: bool) -> tuple[Floats, Floats, float] | None:
    """The weighted design and the diagonal of its ridge rows, over 2 to the third result."""
    if problem.model.tikhonov or problem.is_generalised:
        return None
    data, objective = problem.observations, objective_of(problem)
    design, log_norms = data.design(problem.intercept), _log_norms(objective.squares)
    rows, diagonal, rounded = unit_rows(design, data.weights, for_each(log2, objective.ridge))
    if (abs(rounded - log_norms) > _LOG_NORM_DRIFT)[np.isfinite(log_norms)].any():
        return None
    if scaled:
        return rows, diagonal, 0.0
    sizes = np.exp2(log_norms - log_norms.max())
    return rows * sizes, diagonal * sizes, log_norms.max()


def _of_wide_ridge(problem: Problem, scaled: bool) -> Spectrum | None:
    floats = _float_rows(problem, scaled)
    if floats is None or floats[1][problem.slopes].min() < _SLIGHTEST_RIDGE:
        return None
    rows, diagonal, top = floats
    if scaled:
        return WideRidgeSpectrum(rows, diagonal)
    # Unscaled, the penalty is the same on every direction outside the rows and the intercept.
    basis = np.linalg.qr(np.column_stack([rows.T, np.eye(problem.columns, 1)]))[0]
    values = np.linalg.svd(np.vstack([rows @ basis, diagonal[:, None] * basis]), compute_uv=False)
    values = -np.sort(-np.append(values, np.full(problem.columns - len(values), diagonal[-1])))
    reached = _float_digits(values[0], values[-1])
    return Spectrum(np.log2(values) + top, basis[:, :0], reached) if reached >= 2 else None


def _from_rows(problem: Problem, rank: int, scaled: bool, digits: int) -> Spectrum | None:
    if (floats := _float_rows(problem, scaled)) is None:
        return None
    rows, diagonal, top = floats
    if diagonal.any():
        rows = np.vstack([rows, np.diag(diagonal)])
    _, values, vectors = np.linalg.svd(np.linalg.qr(rows, mode="r"), full_matrices=False)
    if (reached := _float_digits(values[0], values[rank - 1])) < digits:
        return None
    return Spectrum(np.log2(values[:rank]) + top, vectors[:rank].T, reached)


def _from_factor(
    squares: Rationals, column: Callable[[int], Rationals], rank: int, scaled: bool
) -> Spectrum:
    """Pivoted Cholesky in long fixed point leaves a graded factor that floats can hold.

    It needs the Gram matrix's diagonal, and only `rank` of its columns.
    """
    # Scaling a column by a rounded factor moves no singular value by more than that rounding.
    factors = objects([1 / rough_root(s) if scaled and s else ONE for s in squares])
    levels = np.sort(_log_norms(squares * factors * factors))
    gram_column = cache(lambda j: column(j) * factors * factors[j])

    def attempt(shift: int) -> Spectrum | None:
        def fixed(values: Rationals) -> Integers:
            return objects([int(value.floor()) for value in values * power_of_two(2 * shift)])

        diagonal = fixed(squares * factors * factors)
        return _fixed_point_spectrum(diagonal, lambda j: fixed(gram_column(j)), rank)

    bits = 150 + int(levels[-1] - levels[-rank])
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
    for _ in range(8):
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
