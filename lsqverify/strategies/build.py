"""From a recipe to a problem: the stress drafts a design, and the rest is filled in here."""

from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil, floor, log2

import numpy as np

from lsqverify.problem.problem import Problem
from lsqverify.references.path import lambda_max, lasso_path
from lsqverify.solvers.families import Values
from lsqverify.solvers.forms import stacked
from lsqverify.solvers.quadratic import power_of_two_scales
from lsqverify.solvers.solver import Array
from lsqverify.strategies.case import Case, rounded
from lsqverify.strategies.recipe import Draft, Draw
from lsqverify.strategies.traits import Traits, magnitudes_of


@dataclass(frozen=True)
class Sketch:
    """A problem in floats, cheap enough to throw away. What needs exact work is still missing."""

    draw: Draw
    draft: Draft
    values: Values
    traits: Traits

    def finished(self) -> Case:
        """The truth is that of these floats. The coefficients used to make y are forgotten."""
        case = Case.of(self.draw.task, self.values, self.draft.layout)
        if case.task.lasso:
            case = case.changed({"lasso": _lasso(self.draw, self.draft.penalty, case.problem)})
        vars(case)["traits"] = self.traits  # Saves measuring them again.
        return case


def sketch(
    draw: Draw, draft: Draft, magnitudes: tuple[float, float] | None = None, reshape: bool = True
) -> Sketch:
    task = draw.task
    with np.errstate(all="ignore"):
        draft = _reshaped(draw, draft) if reshape else draft
        X = task.format.round(_within(draft.X, magnitudes, draft))
        weights = np.ones(len(X))
        if task.weights:
            weights = _ordinary_weights(draw, len(X)) if draft.weights is None else draft.weights
        y = _response(draw, draft, X.astype(float), weights) if draft.y is None else draft.y
        y = _within(y, magnitudes, replace(draft, degree=None))
        values: Values = {"X": X, "y": task.format.round(y), "degree": draft.degree, "lasso": 0}
        if task.weights:
            values["w"] = task.format.round(weights)
        if task.ridge:
            design = stacked(task, values)[0].astype(float)
            slopes = design[:, draw.constants :] if draft.degree != 0 else design
            values["ridge"] = _ridge(draw, draft.penalty, slopes)
    return Sketch(draw, draft, values, Traits.of(task, values))


def _reshaped(draw: Draw, draft: Draft) -> Draft:
    """Cut or repeat rows, and cut or add columns, where the stress's own shape is not allowed."""
    had = draft.X.shape[1] if draft.degree is None else draft.degree
    columns = draw.sizes.columns_near(had)
    rows = draw.sizes.rows_near(len(draft.X) + 2 * max(0, columns - had))
    if (rows, columns) == (len(draft.X), had):
        return draft
    kept = np.arange(rows) % len(draft.X)
    y, weights = (None if each is None else each[kept] for each in (draft.y, draft.weights))
    draft = replace(draft, X=draft.X[kept], y=y, weights=weights)
    if draft.degree is not None:
        return replace(draft, degree=columns)
    added = draw.integers(9, (rows, max(0, columns - had)))
    return replace(draft, X=np.hstack([draft.X[:, :columns], added]))


def _within(data: Array, magnitudes: tuple[float, float] | None, draft: Draft) -> Array:
    """Moved just inside the magnitudes by a power of two, which keeps every other property."""
    if magnitudes is None or not (sizes := magnitudes_of(data.reshape(len(data), -1))).size:
        return data
    low, high = map(log2, magnitudes)
    low, high = max(low, low / (draft.degree or 1)), min(high, high / (draft.degree or 1))
    shift = min(max(0, ceil(low - log2(sizes.min()))), floor(high - log2(sizes.max())))
    moved = np.ldexp(data, shift)
    return np.asarray(np.trunc(moved) if draft.layout == "integer" else moved)


def _ordinary_weights(draw: Draw, rows: int) -> Array:
    """Unequal, and with a mean that is not 1, so that each misuse of them shows."""
    return np.asarray(draw.rng.integers(1, 20, rows) / draw.choice(1, 4, 10, 100))


def _response(draw: Draw, draft: Draft, X: Array, weights: Array) -> Array:
    # Every column matters as much as the others, whatever its unit.
    design = X / power_of_two_scales(X)
    if draft.degree is not None:
        design = design ** np.arange(1 - draw.constants, draft.degree + 1)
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
    return float(draw.task.format.round(rounded(float(clipped), digits)))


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
