"""Whether a model has a constant, and the spread of y that it leaves to explain."""

import numpy as np

from lsqverify.exact.enclosures import Bits
from lsqverify.exact.numbers import Indices, Rational
from lsqverify.problem.problem import Problem


def with_intercept(problem: Problem) -> Problem:
    return problem if problem.intercept else problem.derived(_add_intercept)


def _add_intercept(problem: Problem) -> Problem:
    return problem.replace(intercept=True)


def constant_columns(problem: Problem) -> Indices:
    """The intercept, or else the first column that is one nonzero value in every counted row."""
    return problem.derived(_constant_columns)


def _constant_columns(problem: Problem) -> Indices:
    if problem.intercept:
        return np.flatnonzero(~problem.model.is_slope)
    if problem.absorbed:  # the constant has gone with the effects
        return np.arange(0)
    if problem.sparse:
        return problem.sparse.constant_columns()[:1]
    with_ones, squares = with_intercept(problem).data, problem.data.squares
    count = with_ones.size - problem.columns  # two in the real form of complex data
    constant = with_ones.spanned_by(np.arange(count))[count:] & (squares != 0)
    return np.flatnonzero(constant)[:count]


def has_constant(problem: Problem) -> bool:
    return len(constant_columns(problem)) > 0


def total_squares(problem: Problem, centred: bool, bits: Bits = 0) -> Rational:
    """Σw(y − ȳ)², or Σwy², to the slack of `problem.data_to(bits)`."""
    if not centred:
        return problem.data_to(bits).yy
    if problem.absorbed:
        problem = Problem.of(problem.absorbed.raw, intercept=True)
    data = with_intercept(problem).data_to(bits)
    gram, b = data.equations_on(np.arange(len(problem.schema.leading(True))))
    return data.yy - (b * b / gram.diagonal()).sum()
