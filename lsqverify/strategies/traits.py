"""How hard a problem's data are, measured in floats along each axis that a solver may fail on."""

from dataclasses import dataclass, replace
from math import inf, isnan

import numpy as np

from lsqverify.caching import cached_property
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
            design = _Columns(in_doubles(design_of(task, values)))
            data = _Columns(in_doubles(np.column_stack([values["X"], values["y"]])))
            rows, coefficients = design.shape
            constants = 1 if task.intercept else 0
            # For a polynomial these add the powers of x. Otherwise they are X's again.
            sizes = np.append(design.sizes[constants:], data.sizes)
            given = 1 / in_doubles(np.diag(values["V"])) if task.covariance else values.get("w", [])
            weights = np.append(given, 1.0)
            is_bare = task.is_within(("outputs", "complex", "sparse"))  # No rows join the design.
            return cls(
                rows=rows,
                slopes=coefficients - constants,
                wide=rows < coefficients,
                condition=design.condition if is_bare else _worst_condition(task, values),
                unit_ratio=design.unit_ratio,
                offset=data.offset,
                smallest=float(sizes.min(initial=inf)),
                largest=float(sizes.max(initial=0)),
                weight_ratio=float(weights.max() / weights[weights > 0].min()),
            )


class _Columns:
    """The columns that are not zero, each over its magnitude so that no square overflows."""

    def __init__(self, matrix: Array) -> None:
        self.shape, matrix = matrix.shape, np.asfortranarray(matrix)  # Quicker, if it is tall.
        sizes = np.abs(matrix).max(axis=0)
        self.sizes = sizes[sizes != 0]
        self._scaled = matrix[:, sizes != 0] / self.sizes

    @cached_property
    def _norms(self) -> Array:
        return np.asarray(np.linalg.norm(self._scaled, axis=0))

    @property
    def condition(self) -> float:
        if min(self._scaled.shape) < self.shape[1] or not np.isfinite(self._norms).all():
            return inf
        values = np.linalg.svd(self._scaled / self._norms, compute_uv=False)
        return float(values[0] / values[-1])

    @property
    def unit_ratio(self) -> float:
        norms = self.sizes * self._norms
        ratio = float(norms.max() / norms.min()) if norms.size else 1.0
        return inf if isnan(ratio) else ratio

    @property
    def offset(self) -> float:
        varying = self._scaled[:, (self._scaled != self._scaled[0]).any(axis=0)]
        return float(np.max(np.abs(varying.mean(axis=0)) / varying.std(axis=0), initial=0))


def _worst_condition(task: Task, values: Values) -> float:
    # Weighting the rows in a shorter format would round an exact dependence away.
    task = replace(task, precision="complex128" if task.is_complex else "float64")
    try:
        design, others = stacked(task, values)[0], []
    except np.linalg.LinAlgError:  # The covariance is singular to working precision.
        return inf
    if task.covariance:
        deviations = np.sqrt(in_doubles(np.diag(values["V"])))
        others.append(in_doubles(values["V"]) / deviations / deviations[:, None])
    if task.equalities:
        scales = power_of_two_scales(design)
        rows = in_doubles(constraints_of(task, values).C) / scales
        rows = rows / power_of_two_scales(rows.T)[:, None]
        design = np.vstack([design / scales, rows])
        others.append(rows.T)
    return max(_Columns(matrix).condition for matrix in (design, *others))
