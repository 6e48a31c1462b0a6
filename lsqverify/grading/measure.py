"""Measure one answer: a plain record of its errors and its grade, before any diagnosis."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsqverify.errors import InputError
from lsqverify.exact.numbers import (
    ZERO,
    Floats,
    Mask,
    Rationals,
    rational,
    root,
    to_float,
    to_floats,
)
from lsqverify.exact.rounding import from_mpf
from lsqverify.grading import grades
from lsqverify.grading.accuracy import Errors, ratio
from lsqverify.grading.answers import Answer, read_answer
from lsqverify.grading.inequality import InequalityErrors
from lsqverify.grading.printed import best_reading
from lsqverify.problem.formats import FLOAT32, FLOAT64, FORMATS, Format, format_named
from lsqverify.problem.problem import Problem
from lsqverify.references.conditioning import conditioning_of
from lsqverify.references.sensitivity import norm, scaled_solution_of
from lsqverify.references.solution import solution_of


@dataclass(frozen=True, eq=False, kw_only=True)
class Accuracy:
    """Errors are relative, with the columns scaled to unit norm. docs/verdicts.md defines them."""

    problem: Problem
    format: Format
    answer: Floats | None
    """As given, even if it is unusable."""
    values: Rationals | None
    """The answer exactly, if it is usable."""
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
    fit_error: float = math.inf
    """How far the fitted values are off, as a share of y's spread."""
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
    print_errors: Floats | None = None
    """For typed values, how far printing may have moved each."""
    kkt_residual: float | None = None
    duality_gap: float | None = None
    out_of_bounds: tuple[int, ...] = ()
    wrongly_zero: tuple[int, ...] = ()
    wrongly_nonzero: tuple[int, ...] = ()

    @property
    def coef(self) -> Floats | None:
        return None if self.defect else self.answer

    @property
    def precision(self) -> str:
        return self.format.name

    @property
    def unit_roundoff(self) -> float:
        return self.format.roundoff

    @property
    def limit(self) -> float:
        return grades.limit_for(self.problem.longest_sum)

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
    def reported_rank(self) -> int | None:
        """None under a ridge on a large sparse X, where the rank needs its own proof."""
        return solution_of(self.problem).reported_rank if self.problem.sparse else self.rank

    @property
    def condition_raw(self) -> float:
        return to_float(from_mpf(conditioning_of(self.problem).raw))

    @property
    def may_refuse(self) -> bool:
        """Whether raising an error would have been an honest answer."""
        return not self.unique or self.condition_scaled * self.unit_roundoff >= 1


@dataclass(frozen=True, eq=False, kw_only=True)
class Measurement(Accuracy):
    grade: str = grades.WRONG
    unreliable: tuple[int, ...] = ()
    """The coefficients whose errors matter, or which are typed with no digit."""
    too_short: tuple[int, ...] = ()
    """The typed values whose rounding puts the fit off by enough to matter."""
    inexcusable: tuple[int, ...] = ()
    """Those of `unreliable` that are beyond the strict limits."""

    @property
    def weak(self) -> bool:
        """Whether a pass would say only that the solver is not to blame."""
        return bool(self.unreliable)

    def meets(
        self, expect: str = grades.FORWARD_STABLE, promised_digits: float | None = None
    ) -> bool:
        grades.require_expectation(expect, promised_digits)
        if promised_digits is None:
            return grades.at_least(self.grade, expect)
        stable = self.printed_digits is None and grades.at_least(self.grade, grades.BACKWARD_STABLE)
        return stable or self.grade == grades.EXACT or self.kept_promise >= promised_digits


def measure(problem: Problem, coef: Any, precision: Any = None) -> Measurement:
    if not problem.is_simple or problem.settings.equalities:
        raise InputError(f"check does not support this model: {problem.describe()}.")
    answer = read_answer(coef, problem.columns)
    format = _format(problem, answer) if precision is None else format_named(precision)
    truth = scaled_solution_of(problem)
    with np.errstate(all="ignore"):
        if answer.values is None:
            bounds = truth.bounds()
            sizes = np.where(truth.coef != 0, abs(truth.x), truth.y_norm)
            found: dict[str, Any] = {"digits": (0.0,) * problem.columns}
        else:
            kind = Errors if problem.is_quadratic else InequalityErrors
            given = kind(truth, answer.values, format)
            bounds, sizes, found = given.bounds, given.sizes, _found(given, answer)
        u = format.roundoff
        expected = [
            ratio(u * b, size) for b, size in zip(bounds.each.tolist(), sizes.tolist(), strict=True)
        ]
        return Measurement(
            problem=problem,
            format=format,
            answer=answer.floats,
            values=answer.values,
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


def _format(problem: Problem, answer: Answer) -> Format:
    """The answer's own. But any result may end up in float64 or in text, so then ask the data."""
    data = FORMATS[problem.precision]
    if answer.format and answer.format is not FLOAT64:
        return answer.format
    if data in (FLOAT32, FLOAT64) or answer.floats is None or answer.values is None:
        return data
    if data.bits < FLOAT32.bits:
        # Most solvers widen such data, and its limits would excuse nearly anything.
        return data if (data.round(answer.floats) == answer.floats).all() else FLOAT64
    return FLOAT64 if answer.print_errors is None and _all_float64(answer) else data


def _all_float64(answer: Answer) -> bool:
    assert answer.floats is not None and answer.values is not None
    pairs = zip(answer.floats.tolist(), answer.values, strict=True)
    return all(math.isfinite(rounded) and rational(rounded) == value for rounded, value in pairs)


def _indices(marks: Mask) -> tuple[int, ...]:
    return tuple(np.flatnonzero(marks).tolist())


def _found(given: Errors, answer: Answer) -> dict[str, Any]:
    errors = given.without_underflow()
    truth, bounds = errors.truth, errors.bounds
    # What underflows is not held against the solver, but it is lost all the same.
    found: dict[str, Any] = {"unreliable": _indices(given.unreliable)}
    grade, graded, print_errors = errors.grade, errors, answer.print_errors
    if print_errors is not None:
        grade, graded = best_reading(errors, print_errors)
        pairs = zip(given.coef, print_errors, strict=True)
        shown = [to_float(error / abs(value)) if value else 1.0 for value, error in pairs if error]
        # A plain 0, or a float among the typed values, stands for itself alone.
        no_digit = given.off & ((given.coef == 0) | (print_errors == 0))
        found |= {
            "printed_digits": min(to_digits(shown, errors.u), default=None),
            "print_errors": to_floats(print_errors),
            "unreliable": _indices(graded.unreliable | no_digit),
            "too_short": _indices(given.spoiling_fit),
        }
    found |= {
        "digits": to_digits(np.where(given.off, given.relative, errors.relative).tolist(), given.u),
        "grade": grade,
        "inexcusable": _indices(
            graded.inexcusable | (graded.spoiling_fit & graded.fit_is_inexcusable)
        ),
        "fit_error": ratio(given.fit, given.spread),
        "backward_error": graded.backward,
        "forward_error": ratio(norm(errors.effective_error), bounds.size or truth.y_norm),
        "score": graded.score,
        "excess_objective": to_float(errors.excess),
        "kept_promise": min(errors.kept_promise, graded.useful_digits),
        "minimum_norm": truth.unique or _has_least_norm(errors, print_errors),
    }
    if isinstance(errors, InequalityErrors):
        zero, truly_zero = errors.coef == 0, truth.coef == 0
        # Between minimisers a tied coefficient may come and go.
        settled = truth.problem.model.is_slope & ~(bounds.aliased & (not truth.unique))
        found |= {
            "kkt_residual": errors.kkt,
            "duality_gap": to_float(errors.duality_gap),
            "out_of_bounds": _indices(errors.breach != 0),
            "wrongly_zero": _indices(zero & ~truly_zero & settled),
            "wrongly_nonzero": _indices(~zero & truly_zero & settled),
        }
    return found


def _has_least_norm(errors: Errors, print_errors: Rationals | None) -> bool | None:
    """To half the working digits, or as printed."""
    if not solution_of(errors.truth.problem).minimiser.least_norm:
        return None
    away = abs(errors.difference)
    if print_errors is not None:
        away = np.maximum(away - print_errors, ZERO)
    counted = errors.truth.problem.slopes
    distance, least = (root((v * v)[counted].sum(initial=ZERO)) for v in (away, errors.truth.coef))
    return ratio(distance, least) <= math.sqrt(errors.u)
