"""How hard a problem's data are, measured in floats along each axis that a solver may fail on."""

from dataclasses import dataclass, replace
from math import inf

import numpy as np

from lsqverify.solvers.factors import power_of_two_scales
from lsqverify.solvers.families import Values
from lsqverify.solvers.forms import constraints_of, design_of, stacked
from lsqverify.solvers.solver import Array
from lsqverify.solvers.task import Task
from lsqverify.strategies.guide import in_doubles


@dataclass(frozen=True)
class DataTraits:
    rows: int
    slopes: int
    """The columns of X, or the degree of a polynomial."""
    wide: bool
    condition: float
    """κ of the whole design, weighted, with any ridge, and with its columns scaled to unit norm.

    Equalities count as rows of it. Their own κ, or that of a covariance, counts if it is larger.
    """
    unit_ratio: float
    """The largest norm of a column over the smallest. A column of ones counts; of zeros, not."""
    offset: float
    """The largest |mean| / standard deviation among y and the columns of X that vary."""
    smallest: float
    largest: float
    """A column's magnitude is that of its largest entry. y counts, and the intercept does not."""
    weight_ratio: float
    """The largest weight over the smallest positive one, with 1 counted among them.

    A covariance's weights are the reciprocals of its diagonal.
    """

    @classmethod
    def of(cls, task: Task, values: Values) -> "DataTraits":
        with np.errstate(all="ignore"):
            design = in_doubles(design_of(task, values))
            slopes = design[:, 1:] if task.intercept else design
            sizes = magnitudes_of(np.column_stack([slopes, values["y"]]))
            given = 1 / in_doubles(np.diag(values["V"])) if task.covariance else values.get("w", [])
            weights = np.append(given, 1.0)
            return cls(
                rows=len(design),
                slopes=slopes.shape[1],
                wide=len(design) < design.shape[1],
                condition=_worst_condition(task, values),
                unit_ratio=_unit_ratio(design),
                offset=_offset(in_doubles(np.column_stack([values["X"], values["y"]]))),
                smallest=float(sizes.min(initial=inf)),
                largest=float(sizes.max(initial=0)),
                weight_ratio=float(weights.max() / weights[weights > 0].min()),
            )


def magnitudes_of(matrix: Array) -> Array:
    """Of the columns that are not zero."""
    sizes = np.abs(matrix).max(axis=0).astype(float)
    return np.asarray(sizes[sizes != 0])


def _shapes(matrix: Array) -> tuple[Array, Array]:
    """The columns that are not zero, over their magnitudes so that no square overflows."""
    sizes = np.abs(matrix).max(axis=0)
    return matrix[:, sizes != 0] / sizes[sizes != 0], sizes[sizes != 0]


def _condition(matrix: Array) -> float:
    shapes = _shapes(matrix)[0]
    if min(shapes.shape) < matrix.shape[1] or not np.isfinite(shapes).all():
        return inf
    values = np.linalg.svd(shapes / np.linalg.norm(shapes, axis=0), compute_uv=False)
    return float(values[0] / values[-1])


def _worst_condition(task: Task, values: Values) -> float:
    # Weighting the rows in a shorter format would round an exact dependence away.
    task = replace(task, precision="complex128" if task.is_complex else "float64")
    try:
        design, others = stacked(task, values)[0], []
    except np.linalg.LinAlgError:  # The covariance is singular to working precision.
        return inf
    if task.covariance:
        deviations = np.sqrt(in_doubles(np.diag(values["V"])))
        others.append(_condition(in_doubles(values["V"]) / deviations / deviations[:, None]))
    if task.equalities:
        scales = power_of_two_scales(design)
        rows = in_doubles(constraints_of(task, values).C) / scales
        rows = rows / power_of_two_scales(rows.T)[:, None]
        design = np.vstack([design / scales, rows])
        others.append(_condition(rows.T))
    return max([_condition(design), *others])


def _unit_ratio(design: Array) -> float:
    shapes, sizes = _shapes(design)
    norms = sizes * np.linalg.norm(shapes, axis=0)
    return float(np.nan_to_num(norms.max() / norms.min(), nan=inf)) if norms.size else 1.0


def _offset(data: Array) -> float:
    shapes = _shapes(data)[0]
    varying = shapes[:, (shapes != shapes[0]).any(axis=0)]
    return float(np.max(np.abs(varying.mean(axis=0)) / varying.std(axis=0), initial=0))
