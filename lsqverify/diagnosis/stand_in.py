"""A few rows that stand in for a problem with very many, or with none."""

from collections.abc import Callable
from functools import partial
from math import isqrt

import numpy as np
from flint import fmpq

from lsqverify.diagnosis.floats import LARGEST_SQUARE, FloatProblem
from lsqverify.diagnosis.linear_algebra import finite, norm, solve_lower
from lsqverify.errors import UndefinedError
from lsqverify.exact.numbers import Floats, Rationals, to_floats
from lsqverify.problem.data import Data, RowData
from lsqverify.problem.problem import Problem

_FEW_ROWS = 2_000  # Up to here, trying every hypothesis on the rows themselves is quick.
_BITS = 384  # Enough for the square of any condition number that floats can resolve.


def values_per_number(problem: Problem) -> int:
    """In the real form of a complex problem, each row and each coefficient is two."""
    return 2 if problem.schema.is_embedded else 1


def _table(rows: RowData | None, columns: int) -> Floats:
    if rows is None:
        return np.empty((0, columns + 1))
    return np.column_stack([rows.design.floats(), rows.y.floats()])


def _in_floats(problem: Problem, design: Floats, y: Floats, weights: Floats) -> FloatProblem:
    model, box = problem.model, problem.model.box
    # The real form of a complex intercept is no column of ones, and cannot be centred on.
    slopes = model.is_slope | problem.schema.is_embedded
    penalties = to_floats(model.ridge), to_floats(model.lasso)
    lower = np.where(box.has_lower, to_floats(box.lower), -np.inf)
    upper = np.where(box.has_upper, to_floats(box.upper), np.inf)
    tables = (_table(rows, problem.columns) for rows in (model.tikhonov, model.equalities))
    return FloatProblem(design, y, weights, slopes, *penalties, lower, upper, *tables)


def rows_of(problem: Problem) -> FloatProblem:
    weights = np.ones(problem.rows) if problem.weights is None else problem.weights
    return _in_floats(problem, problem.design(), problem.y, weights)


def stand_in_for(problem: Problem, rows: FloatProblem | None) -> FloatProblem:
    """A problem with the same moments, but for rounding no worse than a stable solver's."""
    if problem.is_generalised and problem.has_rows:
        L = problem.derived(cholesky_of_covariance)
        return with_rows_mixed(problem, partial(solve_lower, L))
    if rows is None:
        return _from_triangle(problem, _cholesky_factor(problem))
    if problem.rows > max(_FEW_ROWS, 2 * problem.columns):
        roots = np.sqrt(rows.weights)[:: values_per_number(problem), None]
        return with_rows_mixed(problem, lambda table: table * roots)
    return rows


def cholesky_of_covariance(problem: Problem) -> Floats:
    return np.asarray(np.linalg.cholesky(finite(np.asarray(problem.covariance))), np.float64)


def with_rows_mixed(problem: Problem, mix: Callable[[Floats], Floats]) -> FloatProblem:
    """A stand-in for the unweighted problem whose table [1 X y] is `mix` of the given one."""
    design = problem.design()
    others = design if problem.schema.is_embedded else design[:, problem.slopes]
    table = np.column_stack([np.ones(problem.rows), others, problem.y])
    # The two rows that stand for a complex one are mixed alike, so they go side by side.
    mixed = mix(table.reshape(problem.rows // values_per_number(problem), -1))
    return _from_triangle(
        problem, np.asarray(np.linalg.qr(finite(mixed).reshape(table.shape), "r"))
    )


def _from_triangle(problem: Problem, triangle: Floats) -> FloatProblem:
    if not _has_ones(problem):
        design, y = triangle[:, -problem.columns - 1 : -1], triangle[:, -1]
        return _in_floats(problem, design, y, np.ones_like(y))
    # Any rotation of the triangular factor of [1 X y] has the same moments. This reflection
    # spreads its first column evenly, and equal weights then turn that into ones again.
    order, root = len(triangle), triangle[0, 0]
    mirror = np.full(order, order**-0.5)
    mirror[0] += 1
    mirror /= norm(mirror)
    table = (2 * np.outer(mirror, mirror @ triangle) - triangle) * (np.sqrt(order) / root)
    table[:, 0] = 1
    design = table[:, :-1] if problem.intercept else table[:, 1:-1]
    return _in_floats(problem, design, table[:, -1], np.full(order, root**2 / order))


def _has_ones(problem: Problem) -> bool:
    """Whether its moments include those of one real column of ones."""
    return not (problem.schema.is_embedded or problem.absorbed)


def _gram_of(data: Data) -> Rationals:
    """That of [X y]."""
    top = np.column_stack([data.hessian(data.everything).rationals(), data.b])
    return np.vstack([top, np.append(data.b, np.array([data.yy], dtype=object))])


def _cholesky_factor(problem: Problem) -> Floats:
    """Of the exact moments, in fixed point: in floats it would square the condition number."""
    if problem.columns > LARGEST_SQUARE:
        raise UndefinedError("Without rows, there are too many columns for a diagnosis.")
    gram = problem.moments.gram.rationals() if _has_ones(problem) else _gram_of(problem.data)
    exponents = [(entry.p.bit_length() - entry.q.bit_length()) // 2 for entry in gram.diagonal()]
    units = np.array([fmpq(2) ** (_BITS // 2 - exponent) for exponent in exponents])
    rest = np.vectorize(lambda entry: int(entry.floor()), [object])(gram * np.outer(units, units))
    triangle = np.zeros(rest.shape)
    for j in range(len(rest)):
        # A smaller pivot is a column that depends on the earlier ones, as far as floats can see.
        if rest[j, j] > 1 << (_BITS // 2):
            row = (rest[j, j:] << _BITS) // isqrt(rest[j, j] << _BITS)
            rest[j:, j:] -= np.outer(row, row) >> _BITS
            triangle[j, j:] = row / (1 << _BITS)
    return np.ldexp(triangle, exponents)
