"""Measure one answer against the reference."""

import math
from typing import Any

import numpy as np

from lsqverify.exact.numbers import ZERO, Mask, Rationals, rational, root, to_float, to_floats
from lsqverify.grading.accuracy import ratio
from lsqverify.grading.answers import Answer, read_parts
from lsqverify.grading.inequality import InequalityErrors
from lsqverify.grading.joining import joined
from lsqverify.grading.measurement import Measurement
from lsqverify.grading.printed import best_reading
from lsqverify.grading.rule import GradedErrors
from lsqverify.problem.formats import FLOAT32, FLOAT64, FORMATS, Format, format_named
from lsqverify.problem.model import Model
from lsqverify.problem.problem import Problem
from lsqverify.references.sensitivity import norm, scaled_solution_of
from lsqverify.references.solution import solution_of


def measure(problem: Problem, coef: Any, precision: Any = None) -> Measurement:
    answers = read_parts(problem, coef)
    if precision is None:
        format = max((_format(problem, answer) for answer in answers), key=lambda each: each.bits)
    else:
        format = format_named(precision)
    pairs = zip(problem.parts, answers, strict=True)
    parts = [_measure_part(part, answer, format) for part, answer in pairs]
    return parts[0] if problem.is_simple else joined(problem, parts)


def _measure_part(problem: Problem, answer: Answer, format: Format) -> Measurement:
    truth = scaled_solution_of(problem)
    with np.errstate(all="ignore"):
        if answer.values is None:
            bounds = truth.bounds()
            sizes = np.where(truth.is_zero, truth.y_norm, truth.moduli(truth.x))
            found: dict[str, Any] = {"digits": (0.0,) * problem.columns}
        else:
            kind = GradedErrors if problem.model.free.all() else InequalityErrors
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


def _found(given: GradedErrors, answer: Answer) -> dict[str, Any]:
    errors = given.without_underflow()
    truth, bounds = errors.truth, errors.bounds
    # What underflows is not held against the solver, but it is lost all the same.
    found: dict[str, Any] = {"unreliable": _indices(given.unreliable)}
    grade, graded, print_errors = errors.grade, errors, answer.print_errors
    if print_errors is not None:
        grade, graded = best_reading(errors, print_errors)
        sizes = truth.larger_parts(given.coef)
        pairs = zip(sizes, print_errors, strict=True)
        shown = [to_float(error / value) if value else 1.0 for value, error in pairs if error]
        # A plain 0, or a float among the typed values, stands for itself alone.
        no_digit = given.off & ((sizes == 0) | (truth.larger_parts(print_errors) == 0))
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
        "broken_equalities": graded.broken_equalities,
        "excess_objective": to_float(errors.excess),
        "kept_promise": min(errors.kept_promise, graded.useful_digits),
        "minimum_norm": truth.unique or _has_least_norm(errors, print_errors),
    }
    if isinstance(errors, InequalityErrors):
        zero, truly_zero = errors.coef == 0, truth.coef == 0
        # Between minimisers a tied coefficient may come and go.
        settled = _sticks_at_zero(truth.problem.model) & ~(bounds.aliased & (not truth.unique))
        found |= {
            "kkt_residual": errors.kkt,
            "duality_gap": to_float(errors.duality_gap),
            "out_of_bounds": _indices(errors.breach != 0),
            "broken_bounds": _indices(errors.broken_bounds & graded.breaks_constraint),
            "wrongly_zero": _indices(zero & ~truly_zero & settled),
            "wrongly_nonzero": _indices(~zero & truly_zero & settled),
        }
    return found


def _sticks_at_zero(model: Model) -> Mask:
    box = model.box
    bounded = box.lower_is(np.equal, 0) | box.upper_is(np.equal, 0)
    sticks: Mask = bounded | model.lasso.astype(bool)
    return sticks


def _has_least_norm(errors: GradedErrors, print_errors: Rationals | None) -> bool | None:
    """To half the working digits, or as printed."""
    if not solution_of(errors.truth.problem).minimiser.least_norm:
        return None
    away = abs(errors.difference)
    if print_errors is not None:
        away = np.maximum(away - print_errors, ZERO)
    counted = errors.truth.problem.slopes
    distance, least = (root((v * v)[counted].sum(initial=ZERO)) for v in (away, errors.truth.coef))
    return ratio(distance, least) <= math.sqrt(errors.u)
