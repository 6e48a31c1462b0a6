"""`check`: is this answer right, and if not, why not?"""

import math
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from lsqverify import diagnosis
from lsqverify.caching import cached_property
from lsqverify.diagnosis import Cause
from lsqverify.display import Displayed, for_console, spelled_out
from lsqverify.exact.numbers import Floats
from lsqverify.grading import grades
from lsqverify.grading.joining import by_output
from lsqverify.grading.measure import measure
from lsqverify.grading.measurement import Accuracy, Measurement
from lsqverify.names import listed
from lsqverify.phrases import joined
from lsqverify.problem.formats import FLOAT64
from lsqverify.problem.problem import as_problem
from lsqverify.verdicts.claims import CellCheck, Claims, FigureCheck, StandardErrors, TableCheck
from lsqverify.verdicts.conventions import with_errors
from lsqverify.verdicts.figures import check_figures
from lsqverify.verdicts.fitted import unpack
from lsqverify.verdicts.kinds import COEFFICIENTS, STANDARD_ERRORS, Kind
from lsqverify.verdicts.ordering import in_model_order
from lsqverify.verdicts.results import own_problem
from lsqverify.verdicts.tally import with_unchecked

_ITS_OWN: Any = object()
"""None is an answer too: that of a solver which returned nothing."""
_USELESS_FIT = 1.0
"""Off by the whole spread of y, a fit predicts no better than the mean does."""
_LOOKS_RIGHT = 2
"""With so many correct digits, a failure needs another reason than the digits."""
_REPORTED = [
    "passed",
    "grade",
    "weak",
    "precision",
    "correct_digits",
    "attainable_digits",
    "printed_digits",
    "backward_error",
    "forward_error",
    "fit_error",
    "excess_objective",
    "kkt_residual",
    "duality_gap",
    "score",
    "limit",
    "condition_raw",
    "condition_scaled",
    "condition_problem",
    "condition_equalities",
    "condition_covariance",
    "unique",
    "minimum_norm",
    "defect",
    "expect",
    "promised_digits",
]
_REPORTED_BY_OUTPUT = "passed", "weak", "grade", "correct_digits", "attainable_digits"


class Verdict(Accuracy, Displayed):
    """An answer's accuracy, held to an expectation. Get one from `check`."""

    def __init__(
        self,
        measurement: Measurement,
        expect: str = grades.FORWARD_STABLE,
        promised_digits: float | None = None,
        causes: Sequence[Cause] | None = None,
        table: TableCheck | None = None,
        incomplete_rows: Floats | None = None,
    ) -> None:
        super().__init__(
            **{each.name: getattr(measurement, each.name) for each in fields(Accuracy)}
        )
        self.measurement, self.expect, self.promised_digits = measurement, expect, promised_digits
        self.coefficients_passed = measurement.meets(expect, promised_digits)
        if not isinstance(promised_digits, int | None):  # a Fraction, say, or a NumPy number
            self.promised_digits = float(promised_digits)
        own = FigureCheck(COEFFICIENTS, "right" if self.coefficients_passed else "wrong")
        self.table = table or TableCheck()
        self.figures, self._incomplete_rows = (own, *self.table.figures), incomplete_rows
        if causes is not None:
            self.causes = tuple(causes)

    def _names(self, *outcomes: str) -> tuple[str, ...]:
        return tuple(figure.name for figure in self.figures if figure.outcome in outcomes)

    @property
    def passed(self) -> bool:
        """Whether the solver is free of blame. Before relying on the answer, see `weak` too."""
        return not self._names("wrong")

    @property
    def checked(self) -> tuple[str, ...]:
        """The names of the figures that were given and checked, be they right or wrong."""
        return self._names("right", "wrong")

    @property
    def not_checked(self) -> tuple[str, ...]:
        """The names of the figures that were given, and of which the verdict says nothing."""
        return self._names("not checked")

    @property
    def unconfirmed(self) -> tuple[str, ...]:
        """Those of `not_checked` that make a pass weak: all but asides such as Durbin-Watson."""
        return tuple(f.name for f in self.figures if f.outcome == "not checked" and not f.is_aside)

    @property
    def std_errors(self) -> StandardErrors | None:
        return self.table.std_errors

    @property
    def cells(self) -> tuple[CellCheck, ...]:
        """The outcome for each number of a table or a result."""
        return self.table.cells

    @property
    def convention(self) -> str | None:
        """The kind of standard errors and the distribution that the figures were held to."""
        return self.table.convention

    @property
    def is_table(self) -> bool:
        """Whether it is a printed table, whose coefficients are among the cells."""
        return any(cell.stated.kind is Kind.COEFFICIENT for cell in self.cells)

    @property
    def unreliable(self) -> tuple[str, ...]:
        """The names of the coefficients whose errors matter."""
        # A table with standard errors reports a fit, and is seldom typed in to predict with.
        has_errors = any(figure.name == STANDARD_ERRORS for figure in self.figures)
        if has_errors and self.is_table and self.grade == grades.MATCHES_AS_PRINTED:
            return ()
        rounding_matters = not has_errors or self.fit_error > _USELESS_FIT
        too_short = self.measurement.too_short if rounding_matters else ()
        return tuple(self.names[j] for j in self.measurement.unreliable or too_short)

    @property
    def weak(self) -> bool:
        """Whether it passes with coefficients that cannot be relied on, or figures unconfirmed."""
        return self.passed and bool(self.unreliable or self.unconfirmed)

    @property
    def outcome(self) -> str:
        return "weak pass" if self.weak else "passed" if self.passed else "failed"

    def __bool__(self) -> bool:
        return self.passed

    @cached_property
    def causes(self) -> tuple[Cause, ...]:
        """Best first. Sought only for an answer that fails and is not stable."""
        stable = grades.at_least(self.measurement.grade, grades.FORWARD_STABLE)
        if self.coefficients_passed or stable:
            return ()
        measured = self.measurement.parts[0] if self.output else self.measurement
        return diagnosis.diagnose(measured, self._incomplete_rows)

    @cached_property
    def outputs(self) -> dict[str, "Verdict"]:
        """A verdict for each output, by name, if there are several. All must pass."""
        return {
            name: Verdict(measurement, self.expect, self.promised_digits)
            for name, measurement in by_output(self.measurement).items()
        }

    @property
    def diagnosis(self) -> tuple[str, ...]:
        return tuple(cause.name for cause in self.causes)

    @property
    def grade(self) -> str:
        another_problem = any(cause.another_problem for cause in self.causes[:1])
        return grades.WRONG if another_problem else self.measurement.grade

    def summary(self) -> str:
        """The conclusion, in a sentence or two."""
        return with_unchecked(self._headline(), self.not_checked)

    def _headline(self) -> str:
        opening = f"{'Passed' if self.passed else 'Failed'} ({self.grade})"
        failing = [name for name, verdict in self.outputs.items() if not verdict.passed]
        if 0 < len(failing) < len(self.outputs):
            opening += f" for {listed(failing)}"
        if self.defect:
            return f"{opening}: the answer cannot be graded, because {self.defect}."
        if self.coefficients_passed and not self.passed:
            wrong = joined(self._names("wrong"))
            if self.is_table:
                return f"Failed: {self._tally()}. The coefficients pass, but look at the {wrong}."
            return f"Failed: the coefficients pass ({self.grade}), but not the {wrong}."
        if self.weak and not self.unreliable:
            return f"Weak pass, as the check is incomplete: the coefficients pass ({self.grade})."
        if self.is_table and not self.weak and (tally := self._tally()):
            return f"{opening}: {tally}."
        if self.weak:
            names = listed(self.unreliable)
            return f"Weak pass ({self.grade}): {names} cannot be relied on. {self._help()}"
        if self.grade == grades.MATCHES_AS_PRINTED and self.passed:
            return (
                f"{opening}: every coefficient is right to the last place that it shows, which "
                f"checks only {self.printed_digits:.1f} digits of the shortest."
            )
        promise = f" of {self.promised_digits:g} promised" if self.promised_digits else ""
        looks_right = self.correct_digits >= _LOOKS_RIGHT
        if not self.passed and self.breach and looks_right:
            return (
                f"{opening}: {self.breach} by more than rounding can excuse, though the worst "
                f"coefficient has {self.correct_digits:.1f} correct digits{promise}."
            )
        if not self.passed and self.measurement.inexcusable and looks_right:
            return (
                f"{opening}: the fit is off by {self.fit_error:.2g} times the spread of y, though "
                f"the worst coefficient has {self.correct_digits:.1f} correct digits{promise}."
            )
        return (
            f"{opening}: the worst coefficient has {self.correct_digits:.1f} correct digits"
            f"{promise}; a stable {self.precision} solver can count on "
            f"{self.attainable_digits:.1f} here."
        )

    @property
    def breach(self) -> str | None:
        """In words, the constraints that are broken beyond the strict limit."""
        if rows := self.broken_equalities:
            others = f" and {len(rows) - 1:,} more are" if len(rows) > 1 else " is"
            return f"equality {rows[0] + 1}{others} missed"
        if self.measurement.broken_bounds:
            names = listed(self.names[j] for j in self.measurement.broken_bounds)
            return f"the bound on {names} is broken"
        return None

    def _tally(self) -> str | None:
        checked = [cell for cell in self.cells if cell.outcome != "not checked"]
        wrong = sum(cell.outcome == "wrong" for cell in checked)
        if not self.passed:
            verb = "is" if wrong == 1 else "are"
            return (
                f"{wrong:,} of the {len(checked):,} figures checked {verb} wrong" if wrong else None
            )
        is_to_the_last = self.grade in (grades.EXACT, grades.MATCHES_AS_PRINTED)
        if is_to_the_last and not any(cell.note for cell in checked):
            return (
                f"the {len(checked):,} figures checked are right to the last place that each shows"
            )
        if grades.at_least(self.grade, grades.FORWARD_STABLE):
            return f"the {len(checked):,} figures checked are as right as a sound program's"
        return None

    def _help(self) -> str:
        """What would make a weak pass a sound one."""
        unreliable, typed = self.measurement.unreliable, self.printed_digits is not None
        if typed and (self.grade == grades.MATCHES_AS_PRINTED or not unreliable):
            return "Too few digits are shown. Print more, 17 if you can."
        if self.measurement.inexcusable or not grades.at_least(self.grade, grades.FORWARD_STABLE):
            return "Little was expected of the solver. Use a stable one, or a tighter tolerance."
        wider = "" if self.format.bits >= FLOAT64.bits else "compute in float64, "
        remedy = (
            "centre and scale y and the columns, or drop a column that nearly depends on others"
        )
        half_the_digits = self.unit_roundoff**-0.5
        if half_the_digits < (self.condition_equalities or 0) < math.inf:
            remedy = "drop an equality that nearly follows from the others"
        elif half_the_digits < (self.condition_covariance or 0):
            remedy = f"add a small variance to the covariance's diagonal, {remedy}"
        return (
            f"Rounding in {self.precision} allows that much error here. To do better, "
            f"{wider}{remedy}."
        )

    def to_dict(self) -> dict[str, Any]:
        measured, names = self.measurement, self.names
        answer = [None] * len(names) if measured.coef is None else measured.coef.ravel().tolist()
        rows = zip(
            names,
            answer,
            measured.exact.ravel().tolist(),
            measured.digits,
            measured.attainable,
            strict=True,
        )
        keys = ("name", "given", "reference", "correct_digits", "attainable_digits")
        errors = self.std_errors
        return {
            **{name: _finite(getattr(self, name)) for name in _REPORTED},
            "rank": self.reported_rank,
            "summary": self.summary(),
            "checked": list(self.checked),
            "not_checked": list(self.not_checked),
            "unreliable": list(self.unreliable),
            "model": measured.problem.describe(),
            "coefficients": [dict(zip(keys, map(_finite, row), strict=True)) for row in rows],
            "outputs": [
                {"name": name, **{key: getattr(each, key) for key in _REPORTED_BY_OUTPUT}}
                for name, each in self.outputs.items()
            ],
            "out_of_bounds": [names[j] for j in measured.out_of_bounds],
            "broken_equalities": list(measured.broken_equalities),
            "wrongly_zero": [names[j] for j in measured.wrongly_zero],
            "wrongly_nonzero": [names[j] for j in measured.wrongly_nonzero],
            "convention": self.convention,
            "cells": [cell.to_dict() for cell in self.cells],
            "std_errors": errors
            and {"passed": errors.passed, "correct_digits": list(errors.digits)},
            "diagnosis": list(self.diagnosis),
            "causes": [
                {"name": c.name, "detail": c.detail, "fix": c.fix, "reproduced": c.reproduced}
                for c in self.causes
            ],
        }

    def __str__(self) -> str:
        text = Displayed.render(self, "text")
        return for_console(spelled_out(text, keep="".join(self.names)))

    def __repr__(self) -> str:
        return f"<Verdict: {self.outcome}, {self.grade}, {self.correct_digits:.1f} correct digits>"


def _finite(value: Any) -> Any:
    """JSON has no infinity, and no complex numbers."""
    if isinstance(value, complex):
        return f"{value.real}{value.imag:+}j"
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def check(
    problem: Any,
    coef: Any = _ITS_OWN,
    *,
    precision: str | None = None,
    expect: str = grades.FORWARD_STABLE,
    promised_digits: float | None = None,
    std_errors: Any = None,
    errors: str | None = None,
    groups: Any = None,
    lags: int | None = None,
) -> Verdict:
    """Judge an answer: an array, typed values, a mapping by name, or a fitted model.

    A statsmodels result needs no Problem before it, as it keeps its own data.
    Coefficients are complex where the problem is, with a column for each output if it has several.
    `expect` is the lowest grade that passes. With `promised_digits`, an answer passes if every
    coefficient has that many correct digits, or as many as a stable solver is sure to get.
    `errors`, `groups` and `lags` state the kind of standard errors, as in `Reference.inference`.
    """
    grades.require_expectation(expect, promised_digits)
    if coef is _ITS_OWN:
        problem, coef = own_problem(problem), problem
    claims = unpack(as_problem(problem), coef)
    if std_errors is not None:
        given = in_model_order(claims.problem, std_errors)
        claims = replace(claims, std_errors=given, declared=replace(claims.declared, doubt=None))
    return judge(with_errors(claims, errors, groups, lags), precision, expect, promised_digits)


def judge(
    claims: Claims, precision: str | None, expect: str, promised_digits: float | None
) -> Verdict:
    measurement = measure(claims.problem, claims.coef, precision)
    passed = measurement.meets(expect, promised_digits)
    return Verdict(
        measurement,
        expect,
        promised_digits,
        table=check_figures(claims, measurement, passed, promised_digits),
        incomplete_rows=claims.incomplete_rows,
    )
