"""Hand a problem to the second opinion, as Fractions."""

from fractions import Fraction

import numpy as np

from lsqverify.errors import InputError
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import fraction
from lsqverify.problem.data import RowData
from lsqverify.problem.problem import Problem
from lsqverify.references.second_opinion.constrained import Infeasible
from lsqverify.references.second_opinion.solve import Opinion, solve
from lsqverify.references.second_opinion.statement import PlainStatement, Rows, Size, Slope
from lsqverify.references.solution import solution_of


def opinion_of(problem: Problem, digits: int) -> Opinion:
    size = _size(problem)
    size.require_affordable(size.starting_bits(digits))
    try:
        return solve(_statement(problem), size, digits)
    except Infeasible:
        solution_of(problem).minimiser  # noqa: B018 - says which constraints conflict
        raise InputError(
            "mpmath finds the constraints infeasible, and the kernel does not."
        ) from None


def _size(problem: Problem) -> Size:
    model, covariance = problem.model, problem.observations.covariance
    added = sum(rows.design.rows for rows in (model.tikhonov, model.equalities) if rows)
    added += int(np.count_nonzero(model.box.has_lower & model.box.has_upper))
    if model.tikhonov or not model.is_quadratic or isinstance(problem.ridge, tuple):
        added += int(np.count_nonzero(model.ridge))
    return Size(problem.rows + added, problem.columns, covariance.matrix.rows if covariance else 0)


def _fractions(*matrices: ExactMatrix) -> Rows:
    return [list(map(fraction, row)) for row in ExactMatrix.hstack(matrices).rationals()]


def _statement(problem: Problem) -> PlainStatement:
    data, model, box = problem.observations, problem.model, problem.model.box

    def on_slopes(rows: RowData | None) -> Rows:
        return _fractions(rows.design.take_columns(problem.slopes), rows.y) if rows else []

    weights = [Fraction(1)] * problem.rows
    if not data.covariance and data.weights:
        weights = [weight for (weight,) in _fractions(data.weights)]
    slopes = [
        Slope(
            fraction(model.ridge[j]),
            fraction(model.lasso[j]),
            fraction(box.lower[j]) if box.has_lower[j] else None,
            fraction(box.upper[j]) if box.has_upper[j] else None,
        )
        for j in problem.slopes
    ]
    return PlainStatement(
        _fractions(data.design(problem.intercept), data.y),
        weights,
        _fractions(data.covariance.matrix) if data.covariance else None,
        slopes,
        on_slopes(model.tikhonov),
        on_slopes(model.equalities),
    )
