"""Grade a solver's standard errors against the certified ones."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsqverify.errors import InputError
from lsqverify.exact.numbers import filled, to_float
from lsqverify.exact.rounding import Certified
from lsqverify.grading.accuracy import ratio
from lsqverify.grading.answers import read_answer
from lsqverify.grading.measure import Measurement, to_digits
from lsqverify.problem.inputs import as_array
from lsqverify.references.sensitivity import scaled_solution_of
from lsqverify.references.statistics import Statistics


@dataclass(frozen=True)
class StandardErrors:
    digits: tuple[float | None, ...]
    """None for an aliased coefficient, which has no standard error to compare."""
    failing: tuple[int, ...]

    @property
    def passed(self) -> bool:
        return not self.failing

    @property
    def correct_digits(self) -> float | None:
        return min((digits for digits in self.digits if digits is not None), default=None)


def grade_standard_errors(
    measurement: Measurement, given: Any, promised_digits: float | None
) -> StandardErrors:
    """Each may err by its printed rounding, plus what rounding the data would do to it.

    To first order, rounding moves √Cⱼⱼ by u‖A‖‖Cⱼ‖ and the residual by u(‖y‖ + ‖A‖‖x‖).
    """
    problem, u = measurement.problem, measurement.unit_roundoff
    statistics = Statistics(problem, 50)
    certified, truth = statistics.std_errors, scaled_solution_of(problem)
    entries = as_array(given, "std_errors").ravel()
    if len(entries) != problem.columns:
        raise InputError(
            f"std_errors has {len(entries)} values for {problem.columns} coefficients."
        )
    bounds = truth.bounds()
    with np.errstate(all="ignore"):
        moved = bounds.row_norms * bounds.residual_term + bounds.roots * bounds.data_term
    allowed = moved * (measurement.limit * u / math.sqrt(statistics.residual_dof))
    digits: list[float | None] = [None] * problem.columns
    failing = []
    for j, true in enumerate(certified):
        if not isinstance(true, Certified):
            continue
        answer = read_answer(entries[j : j + 1], 1, "std_errors")
        error = beyond_print = relative = math.inf
        if answer.values is not None:
            distance = abs(answer.values[0] - true.rational())
            print_error = (filled(1) if answer.print_errors is None else answer.print_errors)[0]
            error = to_float(distance * truth.scales[j])
            beyond_print = to_float((distance - print_error) * truth.scales[j])
            relative = ratio(error, to_float(true.rational() * truth.scales[j]) or truth.y_norm)
        (digits[j],) = to_digits([relative], u)
        promised = promised_digits is not None and relative <= 10.0**-promised_digits
        if not (promised or (math.isfinite(error) and beyond_print <= allowed[j])):
            failing.append(j)
    return StandardErrors(tuple(digits), tuple(failing))
