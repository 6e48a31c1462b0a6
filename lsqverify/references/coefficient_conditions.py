"""The condition number of each coefficient, as it is reported."""

import math

import numpy as np

from lsqverify.exact.numbers import ONE, Rational, objects, rational, rough_root
from lsqverify.problem.problem import Problem
from lsqverify.references.sensitivity import scaled_solution_of
from lsqverify.references.solution import solution_of

_INVERSE_BITS = 200
"""Of its largest entry, so that a row far smaller than that still has digits."""


def coefficient_conditions(problem: Problem) -> list[Rational | None]:
    """From the certified inverse: a float factor would blur a good coefficient with a bad one."""
    solution = scaled_solution_of(problem)
    bounds, objective = solution.bounds(), solution.objective
    conditions: list[Rational | None] = [None] * problem.columns
    kept = [j for j in bounds.columns if not bounds.aliased[j]]
    if not kept:
        return conditions
    if bounds.restriction or solution.whitening:
        sizes = abs(solution.coef * solution.scales)
        for j in kept:
            if math.isfinite(bounds.each[j]):
                conditions[j] = rational(bounds.each[j]) / (sizes[j] or ONE)
        return conditions
    equations = bounds.equations or solution_of(problem).equations
    used, system = bounds.columns[equations.used], equations.system
    norms = objects([rough_root(square) for square in objective.squares[used]])
    factors = norms / system.matrix.row_units
    inverse = system.inverse(_INVERSE_BITS).centres()
    inverse *= np.outer(factors, factors / system.matrix.scale)
    x = abs(solution.coef * solution.scales)
    frobenius = rough_root(ONE * len(used))
    data_term = int(solution.y_norm) + frobenius * rough_root(x.dot(x))
    residual_term = frobenius * rough_root(solution.smooth_value / solution.y_square)
    for position, j in enumerate(used):
        if j in kept:
            row = inverse[position]
            bound = rough_root(row[position]) * data_term + rough_root(row.dot(row)) * residual_term
            conditions[j] = bound / (x[j] or ONE)
    return conditions
