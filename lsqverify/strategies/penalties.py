"""Penalties for generated problems, in the sizes at which each has an effect."""

from fractions import Fraction

import numpy as np

from lsqverify.problem.problem import Problem
from lsqverify.references.path import lambda_max, lasso_path
from lsqverify.solvers.families import Values
from lsqverify.solvers.forms import design_of, penalty_units, stacked
from lsqverify.solvers.solver import Array
from lsqverify.strategies.case import Case, rounded
from lsqverify.strategies.guide import Guide, in_doubles
from lsqverify.strategies.recipe import Draw

OFF_THE_PATH = ("bounds", "equalities", "per_coefficient", "standardize", "outputs", "covariance")
"""A task with any of these has no exact lasso path."""
_IN_RANGE = 0.8
"""The share of the format's decades that a penalty keeps within."""
_RESOLVED = 1e-14
"""Of the largest singular value. A smaller one may be only the rounding of the SVD."""


def _storable(draw: Draw, value: Fraction, digits: int = 2) -> float:
    """A short number of the task's dtype, with room to divide it by twice the sum of weights."""
    largest = Fraction(10) ** int(_IN_RANGE * draw.decades)
    clipped = min(max(value, 1 / largest), largest) if value else 0
    return float(draw.task.format.round(rounded(float(clipped), digits)))


def _ten_to(draw: Draw, low: float, high: float) -> Fraction:
    """Between these powers of ten."""
    return Fraction(10 ** draw.rng.uniform(low, high))


def _in_penalty_units(draw: Draw, values: Values, design: Array) -> Array:
    """The slopes' columns, as the penalty sees them."""
    units = penalty_units(draw.task, values)
    return in_doubles(design[:, draw.constants :] / np.where(units > 0, units, 1))


def ridge(draw: Draw, style: str, values: Values) -> float:
    if style == "whole":
        return float(draw.rng.integers(1, 5))
    design = stacked(draw.task, values)[0]
    slopes = _in_penalty_units(draw, values, design)
    sizes = np.linalg.svd(slopes if slopes.size else in_doubles(design), compute_uv=False)
    sizes = sizes[sizes >= sizes[0] * _RESOLVED]
    if not sizes.size:
        raise OverflowError("The weighted data are beyond the range of the format.")
    # Near the smallest singular value, the penalty leaves the conditioning as it was.
    if style == "varied":
        value, factor = draw.choice(sizes[-1], draw.choice(*sizes)), _ten_to(draw, -3, 0.5)
    elif style == "extreme":
        reach = draw.decades_apart
        value, factor = sizes[0], _ten_to(draw, -reach, reach) * draw.choice(0, *[1] * 9)
    else:
        value, factor = draw.choice(*sizes), _ten_to(draw, -2, 0.3)
    return _storable(draw, Fraction(value) ** 2 * factor)


def _with_a_path(draw: Draw, case: Case) -> Problem:
    """The case's problem, or a plain one whose λ_max is of the same size."""
    task, values = case.task, case.values
    if task.switches.isdisjoint(OFF_THE_PATH):
        return case.problem
    weights = 1 / np.diag(values["V"]).astype(float) if task.covariance else values.get("w")
    slopes = _in_penalty_units(draw, values, design_of(task, values))
    return Problem(slopes, case.y.reshape(case.rows, -1)[:, 0], weights, intercept=task.intercept)


def lasso(draw: Draw, style: str, case: Case) -> float:
    if style == "whole" or not case.slopes:
        return float(draw.rng.integers(1, 13))
    problem = _with_a_path(draw, case)
    largest = lambda_max(problem)
    if style == "breakpoint":
        path = lasso_path(problem)
        points = [point.lasso for point in path.breakpoints if point.lasso] or [largest]
        beside = draw.choice(-1, 0, 1) * _ten_to(draw, -draw.digits, -2)
        return _storable(draw, draw.choice(*points) * (1 + beside), digits=17)
    if style == "varied":
        factor = _ten_to(draw, -2 - 2 * draw.severity * draw.digits * draw.choice(0, 1, 1), -0.1)
    elif style == "extreme":
        tiny = _ten_to(draw, -2 - draw.decades_apart, -2)
        factor = draw.choice(Fraction(0), _ten_to(draw, 0, 6), _ten_to(draw, -0.3, 0), tiny, tiny)
    else:
        factor = _ten_to(draw, -2.5, -0.3)
    return _storable(draw, largest * factor)


def for_each_slope(draw: Draw, style: str, penalty: float, slopes: int) -> float | Array:
    """If the task asks for that: unequal penalties, about one in six of them zero."""
    if not draw.task.per_coefficient:
        return penalty
    reach = 0.5 + (draw.severity * draw.digits / 2 if style == "uneven" else 0)
    factors = (_ten_to(draw, -reach, reach) * draw.choice(0, *[1] * 5) for _ in range(slopes))
    return np.array([_storable(draw, Fraction(penalty) * factor) for factor in factors])


def tikhonov(draw: Draw, style: str, values: Values, slopes: int) -> Array:
    """Differences, which leave a trend free, or a matrix that is neither symmetric nor square."""
    each = np.eye(slopes)
    differences = [np.diff(each, order, axis=0) for order in (1, 2) if order < slopes]
    triangle = np.triu(draw.integers(2, each.shape), 1) + each * draw.rng.integers(1, 4, slopes)
    others = [draw.short(rows, slopes) for rows in (1, slopes + 2)]
    shape = draw.choice(*differences, triangle, triangle, *others)
    return rounded(shape * rounded(np.sqrt(ridge(draw, style, values)), 1), 4)


def ordinary_prior(draw: Draw, guide: Guide, _: Values) -> Values:
    return {"prior": rounded(guide.point + 5 * guide.steps * draw.normal(len(guide.fit)), 2)}


def distant_prior(draw: Draw, guide: Guide, values: Values) -> Values:
    near = ordinary_prior(draw, guide, values)["prior"]
    return {"prior": near * 10.0 ** round(1 + draw.severity * draw.digits / 2)}
