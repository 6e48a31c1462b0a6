"""The measurement of a complex answer, or of one for several outputs, from those of its parts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqverify.grading import grades
from lsqverify.grading.measurement import Measurement
from lsqverify.problem.problem import Problem

_LARGEST = (
    "condition_scaled",
    "condition_problem",
    "relative_residual",
    "fit_error",
    "backward_error",
    "forward_error",
    "score",
    "excess_objective",
    "kkt_residual",
    "duality_gap",
)
_SMALLEST = "kept_promise", "printed_digits", "unique"
_MARKED = (
    "unreliable",
    "too_short",
    "inexcusable",
    "out_of_bounds",
    "broken_bounds",
    "wrongly_zero",
    "wrongly_nonzero",
)


def joined(problem: Problem, parts: list[Measurement], output: str | None = None) -> Measurement:
    """Each figure is that of the worst part. Re and Im of a coefficient share their figures."""
    step = 2 if problem.is_complex else 1
    found: dict[str, Any] = {}

    def each(name: str) -> list[Any]:
        return [getattr(part, name) for part in parts]

    for worst, names in ((max, _LARGEST), (min, _SMALLEST)):
        for name in names:
            found[name] = worst((value for value in each(name) if value is not None), default=None)
    for name in ("answer", "exact", "print_errors"):
        found[name] = _in_shape(each(name), problem.is_complex)
    for name in ("digits", "attainable"):
        found[name] = tuple(np.array(each(name))[:, ::step].T.ravel().tolist())
    for name in _MARKED:
        marks = {j // step * len(parts) + k for k, marked in enumerate(each(name)) for j in marked}
        found[name] = tuple(sorted(marks))
    return Measurement(
        problem=problem,
        format=parts[0].format,
        output=output,
        joined=tuple(parts),
        defect=next(filter(None, each("defect")), None),
        grade=max(each("grade"), key=grades.GRADES.index),
        minimum_norm=None if None in each("minimum_norm") else all(each("minimum_norm")),
        broken_equalities=tuple(sorted(set().union(*each("broken_equalities")))),
        **found,
    )


def _in_shape(vectors: list[Any], is_complex: bool) -> NDArray[Any] | None:
    if any(vector is None for vector in vectors):
        return None
    rows = np.array(vectors).view(np.complex128) if is_complex else np.array(vectors)
    table: NDArray[Any] = rows.T if len(vectors) > 1 else rows[0]
    return table


def by_output(measurement: Measurement) -> dict[str, Measurement]:
    """Empty unless there are several."""
    problem = measurement.problem
    if measurement.output or not problem.outputs:
        return {}
    return {
        name: joined(problem, [part], name) if problem.is_complex else part
        for name, part in zip(problem.outputs, measurement.parts, strict=True)
    }
