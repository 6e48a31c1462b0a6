"""Grade a solver's standard errors against the certified ones, under the convention it used."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsqverify.errors import InputError
from lsqverify.exact.numbers import ONE, ZERO, Rational, rough_root, to_float
from lsqverify.exact.rounding import Certified
from lsqverify.grading import grades
from lsqverify.grading.accuracy import ratio
from lsqverify.grading.answers import Answer, read_answer
from lsqverify.grading.measure import to_digits
from lsqverify.grading.measurement import Measurement
from lsqverify.problem.inputs import as_array
from lsqverify.references.sensitivity import scaled_solution_of
from lsqverify.references.statistics import Statistics

CLASSICAL = "classical"
_SAME_ROBUST = 1e-6
"""Robust errors are recognised in floats, so they agree only this well at best."""


@dataclass(frozen=True)
class StandardErrors:
    digits: tuple[float | None, ...]
    """None for an aliased coefficient, which has no standard error to compare."""
    failing: tuple[int, ...]
    convention: str = CLASSICAL

    @property
    def passed(self) -> bool:
        return not self.failing

    @property
    def correct_digits(self) -> float | None:
        return min((digits for digits in self.digits if digits is not None), default=None)


def read_standard_errors(given: Any, count: int) -> list[Answer]:
    """One by one, since an aliased coefficient's may be NaN."""
    entries = as_array(given, "std_errors").ravel()
    if len(entries) != count:
        raise InputError(f"std_errors has {len(entries)} values for {count} coefficients.")
    return [read_answer(entries[j : j + 1], 1, "std_errors") for j in range(count)]


def grade_standard_errors(
    measurement: Measurement, given: Sequence[Answer], promised_digits: float | None
) -> StandardErrors:
    """Under the convention that most of them follow."""
    statistics = Statistics(measurement.problem, 50)
    graded = (
        _grade(measurement, statistics, given, promised_digits, *convention)
        for convention in _conventions(statistics)
    )
    return min(graded, key=lambda errors: len(errors.failing))


def _conventions(statistics: Statistics) -> Iterator[tuple[str, Rational]]:
    """Each with its ratio to the classical errors."""
    problem, dof = statistics.problem, statistics.residual_dof
    yield CLASSICAL, ONE
    if uncounted := problem.rows - problem.counted_rows:
        yield (
            "classical, counting the rows of zero weight",
            rough_root(ONE * dof / (dof + uncounted)),
        )
    if problem.weighted and statistics.residual_sd.mantissa:
        yield "for known sigma, not scaled by the residuals", 1 / statistics.residual_sd.rational()


def _grade(
    measurement: Measurement,
    statistics: Statistics,
    given: Sequence[Answer],
    promised_digits: float | None,
    convention: str,
    factor: Rational,
) -> StandardErrors:
    """Each may err by its printed rounding, plus what rounding the data would do to it.

    To first order, rounding moves √Cⱼⱼ by u‖A‖‖Cⱼ‖ and the residual by u(‖y‖ + ‖A‖‖x‖).
    """
    truth, u = scaled_solution_of(measurement.problem), measurement.unit_roundoff
    bounds = truth.bounds()
    with np.errstate(all="ignore"):
        moved = bounds.row_norms * bounds.residual_term + bounds.roots * bounds.data_term
        moved *= u / math.sqrt(statistics.residual_dof)
    digits: list[float | None] = [None] * len(given)
    failing = []
    for j, (classical, answer) in enumerate(zip(statistics.std_errors, given, strict=True)):
        if not isinstance(classical, Certified):
            continue
        error = beyond_print = relative = math.inf
        if answer.values is not None:
            # On the classical errors' scale, where the bounds are.
            true, scale = classical.rational(), truth.scales[j]
            distance = abs(answer.values[0] / factor - true)
            error = to_float(distance * scale)
            beyond_print = to_float((distance - _print_error(answer) / factor) * scale)
            relative = ratio(error, to_float(true * scale) or truth.y_norm)
        (digits[j],) = to_digits([relative], u)
        promised = promised_digits is not None and relative <= 10.0**-promised_digits
        limit = grades.FIT_LIMIT if relative > grades.MATTERS else measurement.limit
        if not (promised or (math.isfinite(error) and beyond_print <= limit * moved[j])):
            failing.append(j)
    return StandardErrors(tuple(digits), tuple(failing), convention)


def _print_error(answer: Answer) -> Rational:
    return ZERO if answer.print_errors is None else answer.print_errors[0]


def robust_kind(measurement: Measurement, given: Sequence[Answer]) -> str | None:
    """Which of HC0 to HC3 these look like, if any. This is in floats, and proves nothing."""
    problem = measurement.problem
    if not (problem.has_rows and measurement.unique) or any(each.defect for each in given):
        return None
    roots = np.ones(problem.rows) if problem.weights is None else np.sqrt(problem.weights)
    with np.errstate(all="ignore"):
        design = problem.design() * roots[:, None]
        residuals = problem.y * roots - design @ measurement.exact
        q, r = np.linalg.qr(design)
        try:
            influence = (np.linalg.solve(r, q.T) * residuals) ** 2
        except np.linalg.LinAlgError:
            return None
        left, rows = 1 - (q**2).sum(axis=1), problem.counted_rows
        factors = {"HC0": 1, "HC1": rows / (rows - problem.columns), "HC2": 1 / left}
        factors["HC3"] = 1 / left**2
        values = np.array([each.floats for each in given]).ravel()
        widths = np.array([to_float(_print_error(each)) for each in given])
        share = max(_SAME_ROBUST, grades.FIT_LIMIT * measurement.unit_roundoff)
        share = min(max(share, 10.0**-measurement.attainable_digits), grades.MATTERS)
        for kind, factor in factors.items():
            robust = np.sqrt((influence * factor).sum(axis=1))
            if (abs(values - robust) <= widths + share * values).all():
                return kind
    return None
