"""Measure one answer: a plain record of its errors and its grade, before any diagnosis."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
from lsqverify.grading.answers import Answer, read_parts
from lsqverify.grading.inequality import InequalityErrors
from lsqverify.grading.printed import best_reading
from lsqverify.problem.formats import FLOAT32, FLOAT64, FORMATS, Format, format_named
from lsqverify.problem.model import Model
from lsqverify.problem.problem import Problem
from lsqverify.references.conditioning import conditioning_of
from lsqverify.references.sensitivity import norm, scaled_solution_of
from lsqverify.references.solution import solution_of
from lsqverify.references.whitening import correlation_of


@dataclass(frozen=True, eq=False, kw_only=True)
class Accuracy:
    """Errors are relative, with the columns scaled to unit norm. docs/verdicts.md defines them.

    Arrays have the shape of the coefficients. Tuples and indices follow `names`.
    """

    problem: Problem
    format: Format
    answer: NDArray[Any] | None
    """As given, even if it is unusable."""
    values: Rationals | None = None
    """The answer exactly, if it is usable, real and for one output."""
    defect: str | None
    exact: NDArray[Any]
    output: str | None = None
    """Its name, if this is one output of a complex problem that has several."""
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
    broken_equalities: tuple[int, ...] = ()
    """Rows of C."""
    wrongly_zero: tuple[int, ...] = ()
    wrongly_nonzero: tuple[int, ...] = ()

    @property
    def coef(self) -> NDArray[Any] | None:
        return None if self.defect else self.answer

    @property
    def names(self) -> tuple[str, ...]:
        """One for each entry of `exact.ravel()`."""
        return self.problem.names if self.output else self.problem.labels

    @property
    def precision(self) -> str:
        return self.format.name

    @property
    def unit_roundoff(self) -> float:
        return self.format.roundoff

    @property
    def limit(self) -> float:
        return grades.limit_for(self.problem.parts[0].longest_sum)

    @property
    def correct_digits(self) -> float:
        return min(self.digits)

    @property
    def attainable_digits(self) -> float:
        return min(self.attainable)

    @property
    def rank(self) -> int:
        rank = solution_of(self.problem.parts[0]).rank
        return rank // 2 if self.problem.is_complex else rank

    @property
    def reported_rank(self) -> int | None:
        """None under a ridge on a large sparse X, where the rank needs its own proof."""
        return solution_of(self.problem).reported_rank if self.problem.sparse else self.rank

    @property
    def condition_raw(self) -> float:
        return to_float(from_mpf(conditioning_of(self.problem.parts[0]).raw))

    @property
    def may_refuse(self) -> bool:
        """Whether raising an error would have been an honest answer."""
        conditions = self.condition_scaled, self.condition_equalities, self.condition_covariance
        return not self.unique or max(each or 1 for each in conditions) * self.unit_roundoff >= 1

    @property
    def condition_equalities(self) -> float | None:
        """Of C with unit rows, on the scaled columns. Infinite if a row is redundant."""
        if not self.problem.settings.equalities:
            return None
        equalities = scaled_solution_of(self.problem.parts[0]).equalities
        return equalities.condition if equalities else math.inf

    @property
    def condition_covariance(self) -> float | None:
        """An estimate, for V with a unit diagonal."""
        part = self.problem.parts[0]
        return correlation_of(part).condition if part.is_generalised else None


@dataclass(frozen=True, eq=False, kw_only=True)
class Measurement(Accuracy):
    grade: str = grades.WRONG
    unreliable: tuple[int, ...] = ()
    """The coefficients whose errors matter, or which are typed with no digit."""
    too_short: tuple[int, ...] = ()
    """The typed values whose rounding puts the fit off by enough to matter."""
    inexcusable: tuple[int, ...] = ()
    """Those of `unreliable` that are beyond the strict limits."""
    broken_bounds: tuple[int, ...] = ()
    """Those of `out_of_bounds` that are beyond the strict limit."""
    joined: tuple["Measurement", ...] = ()
    """The `parts`, unless it is its own."""

    @property
    def parts(self) -> tuple["Measurement", ...]:
        """Those of `problem.parts`: real, and one for each output."""
        return self.joined or (self,)

    @property
    def outputs(self) -> dict[str, "Measurement"]:
        """By name, if there are several."""
        if self.output or not (names := self.problem.outputs):
            return {}
        return {
            name: _joined(self.problem, [part], name) if self.problem.is_complex else part
            for name, part in zip(names, self.parts, strict=True)
        }

    @property
    def weak(self) -> bool:
        """Whether a pass would say only that the solver is not to blame."""
        return bool(self.unreliable)

    def meets(
        self, expect: str = grades.FORWARD_STABLE, promised_digits: float | None = None
    ) -> bool:
        grades.require_expectation(expect, promised_digits)
        if self.joined:
            return all(part.meets(expect, promised_digits) for part in self.joined)
        if promised_digits is None:
            return grades.at_least(self.grade, expect)
        stable = self.printed_digits is None and grades.at_least(self.grade, grades.BACKWARD_STABLE)
        return stable or self.grade == grades.EXACT or self.kept_promise >= promised_digits


def measure(problem: Problem, coef: Any, precision: Any = None) -> Measurement:
    answers = read_parts(problem, coef)
    if precision is None:
        format = max((_format(problem, answer) for answer in answers), key=lambda each: each.bits)
    else:
        format = format_named(precision)
    pairs = zip(problem.parts, answers, strict=True)
    parts = [_measure_part(part, answer, format) for part, answer in pairs]
    return parts[0] if problem.is_simple else _joined(problem, parts)


_WORST = {
    max: "condition_scaled condition_problem relative_residual fit_error backward_error "
    "forward_error score excess_objective kkt_residual duality_gap",
    min: "kept_promise printed_digits minimum_norm unique",
}
_PER_COEFFICIENT = "digits", "attainable"
_MARKED = (
    "unreliable",
    "too_short",
    "inexcusable",
    "out_of_bounds",
    "broken_bounds",
    "wrongly_zero",
    "wrongly_nonzero",
)


def _joined(problem: Problem, parts: list[Measurement], output: str | None = None) -> Measurement:
    """Each figure is that of the worst part. Re and Im of a coefficient share their figures."""
    step, found = 2 if problem.is_complex else 1, dict[str, Any]()

    def each(name: str) -> list[Any]:
        return [getattr(part, name) for part in parts]

    def array(name: str) -> NDArray[Any] | None:
        if any(vector is None for vector in each(name)):
            return None
        rows = np.array(each(name))
        rows = rows.view(np.complex128) if problem.is_complex else rows
        table: NDArray[Any] = rows.T if len(parts) > 1 else rows[0]
        return table

    for worst, names in _WORST.items():
        for name in names.split():
            found[name] = worst((v for v in each(name) if v is not None), default=None)
    found |= {name: array(name) for name in ("answer", "exact", "print_errors")}
    for name in _PER_COEFFICIENT:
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
        broken_equalities=tuple(sorted(set().union(*each("broken_equalities")))),
        **found,
    )


def _measure_part(problem: Problem, answer: Answer, format: Format) -> Measurement:
    truth = scaled_solution_of(problem)
    with np.errstate(all="ignore"):
        if answer.values is None:
            bounds = truth.bounds()
            sizes = np.where(truth.is_zero, truth.y_norm, truth.moduli(truth.x))
            found: dict[str, Any] = {"digits": (0.0,) * problem.columns}
        else:
            kind = Errors if problem.model.free.all() else InequalityErrors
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
    bounded = (box.has_lower & (box.lower == 0)) | (box.has_upper & (box.upper == 0))
    sticks: Mask = bounded | model.lasso.astype(bool)
    return sticks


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
