"""How much y varies: the yardstick for whether an error matters."""

import numpy as np

from lsqverify.exact.numbers import Floats, filled, root, to_float
from lsqverify.problem.problem import Problem
from lsqverify.references.constant import has_constant, total_squares, with_intercept
from lsqverify.references.sensitivity import scaled_solution_of

_ZERO = 1e-25
"""Relative to ‖y‖: far below the rounding of floats, and far above that of the reference."""
_PLAINLY_NONZERO = 1e-8
"""Of the terms of a sum in floats: more than the rounding of the longest."""


def spread_of(problem: Problem) -> float:
    """Relative to ‖y‖: about the mean if the model has a constant and y varies, else about zero."""
    return problem.derived(_spread)


def _spread(problem: Problem) -> float:
    truth = scaled_solution_of(problem)
    centred = has_constant(problem) or (not problem.absorbed and _has_centred_residuals(problem))
    return root(total_squares(problem, centred) / truth.y_square) or truth.y_norm


def _has_centred_residuals(problem: Problem) -> bool:
    """The sign of columns that add up to a constant, as a full set of indicators does."""
    truth = scaled_solution_of(problem)
    if problem.sparse and _is_plainly_off_centre(problem, truth.rounded):
        return False
    with_ones = with_intercept(problem).data
    count = with_ones.size - problem.columns  # two in the real form of complex data
    sums = with_ones.gradient(np.append(filled(count), truth.coef))[:count]
    squared_means = sums * sums / with_ones.squares[:count]
    return truth.residual > _ZERO and to_float(squared_means.sum() / truth.y_square) < _ZERO**2


def _is_plainly_off_centre(problem: Problem, coef: Floats) -> bool:
    """In floats, which spare an exact number for each of very many columns."""
    design, y = problem.sparse_design(), problem.y
    with np.errstate(all="ignore"):
        mean = np.average(y - design @ coef, weights=problem.weights)
        size = np.average(abs(y) + abs(design) @ abs(coef), weights=problem.weights)
    return bool(abs(mean) > _PLAINLY_NONZERO * size)
