"""From a recipe to a problem: the stress drafts a design, and the rest is filled in here."""

from dataclasses import dataclass, replace
from math import ceil, floor, log2

import numpy as np

from lsqverify.solvers.factors import power_of_two_scales
from lsqverify.solvers.families import Values
from lsqverify.solvers.solver import Array
from lsqverify.strategies import constraints, covariances, penalties
from lsqverify.strategies.case import Case
from lsqverify.strategies.guide import Guide, PartMaker, in_doubles
from lsqverify.strategies.recipe import Draft, Draw
from lsqverify.strategies.traits import DataTraits

_MOSTLY_POSITIVE = 0.6
"""Added to normal coefficients, it leaves about a quarter negative, and so at their bound."""
_GUIDED: dict[str, PartMaker] = {
    "prior": penalties.ordinary_prior,
    "equalities": constraints.ordinary_equalities,
    "bounds": constraints.ordinary_bounds,
}
"""The parts that take their size from a rough answer, in the order in which they are made."""


@dataclass(frozen=True)
class Sketch:
    """A problem in floats, cheap enough to throw away. What needs exact work is still missing."""

    draw: Draw
    draft: Draft
    values: Values
    traits: DataTraits

    def finished(self) -> Case:
        """The truth is that of these floats. The coefficients used to make y are forgotten."""
        case = Case.of(self.draw.task, self.values, self.draft.layout)
        if case.task.lasso:
            draw, style = self.draw, self.draft.penalty
            lasso = penalties.lasso(draw, style, case)
            case = case.changed(
                {"lasso": penalties.for_each_slope(draw, style, lasso, case.slopes)}
            )
        vars(case)["traits"] = self.traits  # Saves measuring them again.
        return case


def sketch(
    draw: Draw, draft: Draft, magnitudes: tuple[float, float] | None = None, reshape: bool = True
) -> Sketch:
    """Raises OverflowError, or LinAlgError for a covariance, if the format cannot hold it."""
    task = draw.task
    with np.errstate(all="ignore"):
        draft = _reshaped(draw, draft) if reshape else draft
        X = task.cast({"X": _within(draft.X, magnitudes, draft)})["X"]
        weights = np.ones(len(X))
        if task.weights:
            weights = _ordinary_weights(draw, len(X)) if draft.weights is None else draft.weights
        _require_range({"X": X})
        y = _outputs(draw, draft, in_doubles(X), weights)
        y = _within(y, magnitudes, replace(draft, degree=None))
        values = task.cast({"X": X, "y": y, "w": weights, "degree": draft.degree})
        _add_parts(draw, draft, values)
    return Sketch(draw, draft, values, DataTraits.of(task, values))


def _require_range(values: Values) -> None:
    for name, value in values.items():
        if (np.isnan(value) if name in ("lower", "upper") else ~np.isfinite(value)).any():
            raise OverflowError(f"{name} is beyond the range of the format.")


def _add_parts(draw: Draw, draft: Draft, values: Values) -> None:
    task, style = draw.task, draft.penalty
    rows, slopes = len(draft.X), draft.X.shape[1] if draft.degree is None else draft.degree

    def add(made: Values) -> None:
        values.update(task.cast(made))
        _require_range(values)

    add({"lasso": penalties.for_each_slope(draw, style, 0, slopes)})
    if task.covariance:
        add({"V": draft.makers.get("covariance", covariances.ordinary)(draw, rows)})
    if task.ridge:
        ridge = penalties.ridge(draw, style, values)
        add({"ridge": penalties.for_each_slope(draw, style, ridge, slopes)})
    if task.tikhonov:
        add({"L": penalties.tikhonov(draw, style, values, slopes)})
    if guided := [switch for switch in _GUIDED if switch in task.switches]:
        guide = Guide.of(draw, values)
        for switch in guided:
            add(draft.makers.get(switch, _GUIDED[switch])(draw, guide, values))


def _outputs(draw: Draw, draft: Draft, X: Array, weights: Array) -> Array:
    """Where the stress gives one y itself, the others are its values in other orders."""
    count = draw.task.outputs
    if draft.y is None:
        columns = [_response(draw, draft, X, weights) for _ in range(count)]
    elif draft.y.ndim == 1:
        columns = [draft.y, *(draw.rng.permutation(draft.y) for _ in range(count - 1))]
    else:
        return draft.y
    if count == 1:
        return columns[0]
    units = draft.makers["outputs"](draw) if "outputs" in draft.makers else 1
    return np.asarray(np.column_stack(columns) * units)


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
    if magnitudes is None or not data.any():
        return data
    sizes = np.abs(data.reshape(len(data), -1)).max(axis=0).astype(float)
    sizes = sizes[sizes != 0]
    low, high = map(log2, magnitudes)
    low, high = max(low, low / (draft.degree or 1)), min(high, high / (draft.degree or 1))
    shift = min(max(0, ceil(low - log2(sizes.min()))), floor(high - log2(sizes.max())))
    moved = data * 2.0 ** (shift // 2) * 2.0 ** (shift - shift // 2)  # 2^shift may overflow.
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
    coefficients = draw.normal(design.shape[1])
    if draw.task.nonnegative:
        coefficients += _MOSTLY_POSITIVE
    if draft.last_coefficient is not None:
        coefficients = np.append(abs(coefficients[:-1]), draft.last_coefficient)
    noise = draw.normal(len(X))
    if draft.orthogonal:
        roots = np.sqrt(weights)
        basis = np.linalg.qr(design * roots[:, None])[0]
        noise = (noise - basis @ (basis.conj().T @ noise)) / roots
    size = 10 ** (-draw.digits * (1 - draw.residual) ** 2) if draft.noise is None else draft.noise
    y = design @ coefficients + size * noise + draft.y_offset
    return np.asarray((y if draft.decimals is None else np.round(y, draft.decimals)) * draft.y_unit)
