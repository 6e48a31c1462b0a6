"""Measure one answer: a plain record of its errors and its grade, before any diagnosis."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsqverify.errors import InputError
from lsqverify.exact.numbers import Floats, root, to_float
from lsqverify.exact.rounding import from_mpf
from lsqverify.grading import grades
from lsqverify.grading.accuracy import Errors, LassoErrors, ratio
from lsqverify.grading.answers import Answer, read_answer
from lsqverify.grading.printed import best_reading
from lsqverify.problem.problem import Problem
from lsqverify.references.conditioning import conditioning_of
from lsqverify.references.sensitivity import norm, scaled_solution_of
from lsqverify.references.solution import solution_of


@dataclass(frozen=True, eq=False)
class Measurement:
    """Errors are relative, with the columns scaled to unit norm. docs/verdicts.md defines them."""

    problem: Problem
    precision: str
    answer: Floats | None
    """As given, even if it is unusable."""
    defect: str | None
    exact: Floats
    unique: bool
    attainable: tuple[float, ...]
    """The digits of each coefficient that a stable solver can be expected to get."""
    condition_scaled: float
    condition_problem: float
    """The forward error per unit of backward error, the residual's effect included."""
    relative_residual: float
    digits: tuple[float, ...]
    grade: str = grades.WRONG
    weak: bool = False
    """The grade allows an answer with no correct digit, so it is little evidence."""
    backward_error: float = math.inf
    forward_error: float = math.inf
    score: float = math.inf
    excess_objective: float = math.inf
    kept_promise: float = 0.0
    """The most digits that the solver could have promised, given what is attainable."""
    minimum_norm: bool | None = False
    """None where the reference itself is not the minimiser of least norm."""
    printed_digits: float | None = None
    """For typed values, the fewest significant digits that any of them shows."""
    kkt_residual: float | None = None
    duality_gap: float | None = None
    wrongly_zero: tuple[int, ...] = ()
    wrongly_nonzero: tuple[int, ...] = ()

    @property
    def coef(self) -> Floats | None:
        return None if self.defect else self.answer

    @property
    def unit_roundoff(self) -> float:
        return grades.UNIT_ROUNDOFF[self.precision]

    @property
    def limit(self) -> float:
        return grades.limit_for(self.problem.rows)

    @property
    def correct_digits(self) -> float:
        return min(self.digits)

    @property
    def attainable_digits(self) -> float:
        return min(self.attainable)

    @property
    def rank(self) -> int:
        return solution_of(self.problem).rank

    @property
    def condition_raw(self) -> float:
        return to_float(from_mpf(conditioning_of(self.problem).raw))

    @property
    def may_refuse(self) -> bool:
        """Whether raising an error would have been an honest answer."""
        return not self.unique or self.condition_scaled * self.unit_roundoff >= 1

    def meets(
        self, expect: str = grades.FORWARD_STABLE, promised_digits: float | None = None
    ) -> bool:
        grades.require_expectation(expect, promised_digits)
        if promised_digits is None:
            return grades.at_least(self.grade, expect)
        stable = self.printed_digits is None and grades.at_least(self.grade, grades.BACKWARD_STABLE)
        return stable or self.grade == grades.EXACT or self.kept_promise >= promised_digits


def measure(problem: Problem, coef: Any, precision: Any = None) -> Measurement:
    answer = read_answer(coef, problem.columns)
    precision = _precision(problem, answer, precision)
    truth = scaled_solution_of(problem)
    with np.errstate(all="ignore"):
        if answer.values is None:
            bounds = truth.bounds()
            sizes = np.where(truth.coef != 0, abs(truth.x), truth.y_norm)
            found: dict[str, Any] = {"digits": (0.0,) * problem.columns}
        else:
            errors = (Errors if problem.is_quadratic else LassoErrors)(
                truth, answer.values, precision
            )
            bounds, sizes, found = errors.bounds, errors.sizes, _found(errors, answer)
        u = grades.UNIT_ROUNDOFF[precision]
        expected = [
            ratio(u * b, size) for b, size in zip(bounds.each.tolist(), sizes.tolist(), strict=True)
        ]
        return Measurement(
            problem=problem,
            precision=precision,
            answer=answer.floats,
            defect=answer.defect,
            exact=truth.rounded,
            unique=truth.unique,
            attainable=to_digits(expected, u),
            condition_scaled=bounds.condition,
            condition_problem=ratio(bounds.forward, bounds.size or truth.y_norm),
            relative_residual=truth.residual,
            **found,
        )


def to_digits(relative_errors: Any, u: float) -> tuple[float, ...]:
    return tuple(0.0 - math.log10(min(max(error, u), 1.0)) for error in relative_errors)


def _precision(problem: Problem, answer: Answer, precision: Any) -> str:
    if precision is None:
        return "float32" if answer.single_precision else problem.precision
    name = getattr(precision, "__name__", str(precision))
    if name not in grades.UNIT_ROUNDOFF:
        raise InputError(f'precision must be "float64" or "float32", not {precision!r}.')
    return name


def _found(errors: Errors, answer: Answer) -> dict[str, Any]:
    truth, bounds = errors.truth, errors.bounds
    grade, graded, printed = errors.grade, errors, None
    if answer.print_errors is not None:
        grade, graded = best_reading(errors, answer.print_errors)
        pairs = zip(errors.coef, answer.print_errors, strict=True)
        shown = [to_float(error / abs(value)) if value else 1.0 for value, error in pairs if error]
        printed = min(to_digits(shown, errors.u), default=None)
    if grades.at_least(grade, grades.MATCHES_AS_PRINTED):
        weak = grade != grades.EXACT and not errors.coef.any()
    else:
        bound = bounds.squared if grade == grades.NORMAL_EQUATIONS else bounds.forward
        # A minimiser of zero has no digits, and is measured against y.
        weak = not errors.is_informative(bound, truth.y_norm)
    found = {
        "digits": to_digits(errors.relative.tolist(), errors.u),
        "grade": grade,
        "weak": weak,
        "backward_error": graded.backward,
        "forward_error": ratio(norm(errors.effective_error), bounds.size or truth.y_norm),
        "score": graded.score,
        "excess_objective": to_float(errors.excess),
        "kept_promise": errors.kept_promise,
        "minimum_norm": truth.unique or _has_least_norm(errors),
        "printed_digits": printed,
    }
    if isinstance(errors, LassoErrors):
        zero, truly_zero = errors.coef == 0, truth.coef == 0
        # Between minimisers a tied coefficient may come and go.
        settled = truth.objective.penalised & ~(bounds.aliased & (not truth.unique))
        found |= {
            "kkt_residual": errors.kkt,
            "duality_gap": to_float(errors.duality_gap),
            "wrongly_zero": tuple(np.flatnonzero(zero & ~truly_zero & settled).tolist()),
            "wrongly_nonzero": tuple(np.flatnonzero(~zero & truly_zero & settled).tolist()),
        }
    return found


def _has_least_norm(errors: Errors) -> bool | None:
    """To half the working digits."""
    if not solution_of(errors.truth.problem).minimiser.least_norm:
        return None
    counted = errors.truth.objective.penalised
    away, least = errors.difference[counted], errors.truth.coef[counted]
    return ratio(root(away @ away), root(least @ least)) <= math.sqrt(errors.u)
