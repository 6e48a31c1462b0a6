"""Singular values and right singular vectors, from the exact Gram matrix, at any condition number.

These are accurate measurements, not enclosures: nothing that is certified depends on them.
"""

import math

import numpy as np

from lsqverify import limits
from lsqverify.exact.numbers import Floats, Rationals, for_each, log2, unit_vector
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.problem.objective import objective_of
from lsqverify.problem.problem import Problem
from lsqverify.propose.floats import unit_gram, unit_rows
from lsqverify.references.graded_spectrum import graded_spectrum, log_norms_of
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
_FLOAT_DIGITS = 15
"""Of the largest singular value, in a decomposition in floats."""
_FEWEST_DIGITS = 2
"""That a large problem settles for, rather than take minutes in fixed point."""
_LARGE_GRAM_DIGITS = 4
"""Likewise from the Gram matrix, whose least eigenvalue is soon lost in floats."""
_BEFORE_ROWS_DIGITS = 7
"""With fewer from the Gram matrix, the rows are decomposed instead."""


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
            return objective.times(unit_vector(problem.columns, j))

        found = _from_rows(problem, rank, scaled, digits if quick else _FEWEST_DIGITS)
        return found or graded_spectrum(objective.squares, column, rank, scaled)
    space = solution.row_space
    if space and space.holds_the_minimiser and problem.columns > _DENSE_RIDGE_COLUMNS:
        found = _of_wide_ridge(problem, scaled)
        if found:
            return found
    hessian = problem.derived(whole_hessian)
    if quick or not problem.has_rows:
        return matrix_spectrum(hessian, rank, scaled, digits)
    return (
        _from_floats(hessian, rank, scaled, min(digits, _BEFORE_ROWS_DIGITS))
        or _from_rows(problem, rank, scaled, _FEWEST_DIGITS)
        or graded_spectrum(objective.squares, hessian.column, rank, scaled)
    )


def matrix_spectrum(gram: ScaledMatrix, rank: int, scaled: bool, digits: int) -> Spectrum:
    """`rank` is exact. With `scaled`, the columns are scaled to unit norm first."""
    if not rank:
        return _nothing(len(gram.stored))
    quick = _is_quick(rank, len(gram.stored))
    found = _from_floats(gram, rank, scaled, digits if quick else min(digits, _LARGE_GRAM_DIGITS))
    return found or graded_spectrum(gram.diagonal(), gram.column, rank, scaled)


def _nothing(columns: int) -> Spectrum:
    return Spectrum(np.zeros(0), np.zeros((columns, 0)))


def _is_quick(rank: int, columns: int) -> bool:
    return rank * rank * columns <= _QUICK_WORK


def _float_digits(largest: float, least: float) -> float:
    """Of the least value of a decomposition in floats."""
    return _FLOAT_DIGITS + math.log10(least / largest) if least > 0 else 0


def _from_floats(gram: ScaledMatrix, rank: int, scaled: bool, digits: int) -> Spectrum | None:
    floats, top = unit_gram(gram), 0.0
    if not scaled:
        log_norms = log_norms_of(gram.diagonal())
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
    design, log_norms = data.design(problem.intercept), log_norms_of(objective.squares)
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
    return (
        Spectrum(np.log2(values) + top, basis[:, :0], reached)
        if reached >= _FEWEST_DIGITS
        else None
    )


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
