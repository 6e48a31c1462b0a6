"""From a recipe to a problem: the stress drafts a design, and the rest is filled in here."""

from fractions import Fraction
from functools import lru_cache

import numpy as np

from lsqverify.problem.problem import Problem
from lsqverify.references.path import lambda_max, lasso_path
from lsqverify.solvers.families import Values
from lsqverify.solvers.forms import stacked
from lsqverify.solvers.quadratic import power_of_two_scales
from lsqverify.solvers.solver import Array
from lsqverify.solvers.task import Task
from lsqverify.strategies.case import Case, rounded
from lsqverify.strategies.recipe import Draft, Draw, Recipe, Seed
from lsqverify.strategies.stresses import Stress


# Solvers that are audited with one seed meet many of the same problems, each then solved once.
@lru_cache(maxsize=1500)
def build(task: Task, stress: Stress, recipe: Recipe, seed: Seed) -> Case:
    """The truth is that of the floats returned. The coefficients used to make y are forgotten."""
    draw = Draw(task, stress.name, recipe, seed)
    with np.errstate(all="ignore"):
        draft = stress.draft(draw)
        X = draft.X.astype(task.precision)
        weights = np.ones(len(X))
        if task.weights:
            weights = _ordinary_weights(draw, len(X)) if draft.weights is None else draft.weights
        y = _response(draw, draft, X.astype(float), weights) if draft.y is None else draft.y
        degree = draft.degree if task.intercept else draft.degree or 1
        values: Values = {"X": X, "y": y, "w": weights, "degree": degree, "ridge": 0, "lasso": 0}
        if task.ridge:
            design = stacked(task, values)[0].astype(float)
            slopes = design[:, 1:] if task.intercept and degree != 0 else design
            values["ridge"] = _ridge(draw, draft.penalty, slopes)
        case = Case.of(task, values, draft.layout)
        if task.lasso:
            case = case.changed({"lasso": _lasso(draw, draft.penalty, case.problem)})
    return case


def _ordinary_weights(draw: Draw, rows: int) -> Array:
    """Unequal, and with a mean that is not 1, so that each misuse of them shows."""
    return np.asarray(draw.rng.integers(1, 20, rows) / draw.choice(1, 4, 10, 100))


def _response(draw: Draw, draft: Draft, X: Array, weights: Array) -> Array:
    # Every column matters as much as the others, whatever its unit.
    design = X / power_of_two_scales(X)
    if draft.degree is not None:
        design = design ** np.arange(draft.degree + 1)
    elif draw.task.intercept:
        design = np.column_stack([np.ones(len(X)), design])
    design = design / power_of_two_scales(design) * np.sqrt(len(X))
    coefficients = draw.rng.standard_normal(design.shape[1])
    if draw.task.nonnegative:
        coefficients += 0.6
    noise = draw.rng.standard_normal(len(X))
    if draft.orthogonal:
        roots = np.sqrt(weights)
        basis = np.linalg.qr(design * roots[:, None])[0]
        noise = (noise - basis @ (basis.T @ noise)) / roots
    size = 10 ** (-draw.digits * (1 - draw.residual) ** 2) if draft.noise is None else draft.noise
    y = design @ coefficients + size * noise + draft.y_offset
    return np.asarray((y if draft.decimals is None else np.round(y, draft.decimals)) * draft.y_unit)


def _storable(draw: Draw, value: Fraction, digits: int = 2) -> float:
    """A short number of the task's dtype, with room to divide it by twice the sum of weights."""
    largest = Fraction(10) ** int(0.8 * draw.decades)
    clipped = min(max(value, 1 / largest), largest) if value else 0
    return float(np.dtype(draw.task.precision).type(rounded(float(clipped), digits)))


def _factor(draw: Draw, low: float, high: float) -> Fraction:
    return Fraction(10 ** draw.rng.uniform(low, high))


def _ridge(draw: Draw, style: str, weighted: Array) -> float:
    if style == "whole":
        return float(draw.rng.integers(1, 5))
    values = np.linalg.svd(weighted, compute_uv=False)
    values = values[values >= values[0] * 1e-14]
    # Near the smallest singular value, the penalty leaves the conditioning as it was.
    if style == "varied":
        value, factor = draw.choice(values[-1], draw.choice(*values)), _factor(draw, -3, 0.5)
    elif style == "extreme":
        reach = draw.severity * 1.25 * draw.digits
        value, factor = values[0], _factor(draw, -reach, reach) * draw.choice(0, *[1] * 9)
    else:
        value, factor = draw.choice(*values), _factor(draw, -2, 0.3)
    return _storable(draw, Fraction(value) ** 2 * factor)


def _lasso(draw: Draw, style: str, problem: Problem) -> float:
    if style == "whole":
        return float(draw.rng.integers(1, 13))
    largest = lambda_max(problem)
    if style == "breakpoint":
        path = lasso_path(problem)
        points = [point.lasso for point in path.breakpoints if point.lasso] or [largest]
        beside = draw.choice(-1, 0, 1) * _factor(draw, -draw.digits, -2)
        return _storable(draw, draw.choice(*points) * (1 + beside), digits=17)
    if style == "varied":
        factor = _factor(draw, -2 - 2 * draw.severity * draw.digits * draw.choice(0, 1, 1), -0.1)
    elif style == "extreme":
        tiny = _factor(draw, -2 - draw.severity * 1.25 * draw.digits, -2)
        factor = draw.choice(Fraction(0), _factor(draw, 0, 6), _factor(draw, -0.3, 0), tiny, tiny)
    else:
        factor = _factor(draw, -2.5, -0.3)
    return _storable(draw, largest * factor)
