"""How much y varies: the yardstick for whether an error matters."""

from lsqverify.exact.numbers import filled, root
from lsqverify.problem.problem import Problem
from lsqverify.references.constant import has_constant, total_squares
from lsqverify.references.sensitivity import scaled_solution_of

_ZERO = 1e-25
"""Relative to ‖y‖: far below the rounding of floats, and far above that of the reference."""


def spread_of(problem: Problem) -> float:
    """Relative to ‖y‖: about the mean if the model has a constant and y varies, else about zero."""
    return problem.derived(_spread)


def _spread(problem: Problem) -> float:
    truth = scaled_solution_of(problem)
    if not (has_constant(problem) or problem.absorbed) and _has_centred_residuals(problem):
        problem = problem.replace(intercept=True)
    return root(total_squares(problem, has_constant(problem)) / truth.y_square) or truth.y_norm


def _has_centred_residuals(problem: Problem) -> bool:
    """The sign of columns that add up to a constant, as a full set of indicators does."""
    truth, with_ones = scaled_solution_of(problem), problem.replace(intercept=True)
    coef, ones = filled(with_ones.columns), ~with_ones.model.is_slope
    coef[with_ones.slopes] = truth.coef
    sums, weights = with_ones.data.gradient(coef)[ones], with_ones.data.squares[ones]
    return root((sums * sums / weights).sum() / truth.y_square) < _ZERO < truth.residual
