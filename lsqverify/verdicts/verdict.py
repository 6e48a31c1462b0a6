"""`check`: is this answer right, and if not, why not?"""

import math
from collections.abc import Sequence
from typing import Any

from lsqverify import diagnosis
from lsqverify.caching import cached_property
from lsqverify.diagnosis import Cause
from lsqverify.grading import grades
from lsqverify.grading.measure import Measurement, measure
from lsqverify.grading.standard_errors import StandardErrors, grade_standard_errors
from lsqverify.notebook import ShownInNotebooks
from lsqverify.problem.moments import Moments
from lsqverify.problem.problem import Problem, as_problem
from lsqverify.verdicts.explanation import explain, headline
from lsqverify.verdicts.fitted import in_model_order, unpack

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
    "excess_objective",
    "kkt_residual",
    "duality_gap",
    "score",
    "limit",
    "condition_raw",
    "condition_scaled",
    "condition_problem",
    "rank",
    "unique",
    "minimum_norm",
    "defect",
    "expect",
    "promised_digits",
]


class Verdict(ShownInNotebooks):
    """A measurement held to an expectation. It has every attribute of its `Measurement`."""

    def __init__(
        self,
        measurement: Measurement,
        expect: str = grades.FORWARD_STABLE,
        promised_digits: float | None = None,
        causes: Sequence[Cause] | None = None,
        std_errors: StandardErrors | None = None,
    ) -> None:
        self.measurement, self.std_errors = measurement, std_errors
        self.coefficients_passed = measurement.meets(expect, promised_digits)
        self.expect, self.promised_digits = expect, promised_digits
        if not isinstance(promised_digits, int | None):  # a Fraction, say, or a NumPy number
            self.promised_digits = float(promised_digits)
        self.passed = self.coefficients_passed and (std_errors is None or std_errors.passed)
        if causes is not None:
            self.causes = tuple(causes)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "measurement":
            raise AttributeError(name)
        return getattr(self.measurement, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *dir(self.measurement)]

    def __bool__(self) -> bool:
        return self.passed

    @cached_property
    def causes(self) -> tuple[Cause, ...]:
        """Best first. Sought only for an answer that fails and is not stable."""
        stable = grades.at_least(self.measurement.grade, grades.FORWARD_STABLE)
        return () if self.coefficients_passed or stable else diagnosis.diagnose(self.measurement)

    @property
    def diagnosis(self) -> tuple[str, ...]:
        return tuple(cause.name for cause in self.causes)

    @property
    def grade(self) -> str:
        another_problem = any(cause.another_problem for cause in self.causes[:1])
        return grades.WRONG if another_problem else self.measurement.grade

    def summary(self) -> str:
        """The conclusion, in a sentence or two."""
        return headline(self)

    def to_dict(self) -> dict[str, Any]:
        measured, names = self.measurement, self.measurement.problem.names
        answer = [None] * len(names) if measured.coef is None else measured.coef.tolist()
        rows = zip(
            names,
            answer,
            measured.exact.tolist(),
            measured.digits,
            measured.attainable,
            strict=True,
        )
        keys = ("name", "given", "reference", "correct_digits", "attainable_digits")
        errors = self.std_errors
        return {
            **{name: _finite(getattr(self, name)) for name in _REPORTED},
            "summary": self.summary(),
            "model": measured.problem.describe(),
            "coefficients": [dict(zip(keys, map(_finite, row), strict=True)) for row in rows],
            "wrongly_zero": [names[j] for j in measured.wrongly_zero],
            "wrongly_nonzero": [names[j] for j in measured.wrongly_nonzero],
            "std_errors": errors
            and {"passed": errors.passed, "correct_digits": list(errors.digits)},
            "diagnosis": list(self.diagnosis),
            "causes": [{"name": c.name, "detail": c.detail, "fix": c.fix} for c in self.causes],
        }

    def __str__(self) -> str:
        return explain(self)

    def __repr__(self) -> str:
        outcome = "passed" if self.passed else "failed"
        return f"<Verdict: {outcome}, {self.grade}, {self.correct_digits:.1f} correct digits>"


def _finite(value: Any) -> Any:
    """JSON has no infinity."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def check(
    problem: Problem | Moments,
    coef: Any,
    *,
    precision: str | None = None,
    expect: str = grades.FORWARD_STABLE,
    promised_digits: float | None = None,
    std_errors: Any = None,
) -> Verdict:
    """Judge an answer: an array, typed values, a mapping by name, or a fitted model.

    `expect` is the lowest grade that passes. With `promised_digits`, an answer passes if every
    coefficient has that many correct digits, or as many as a stable solver is sure to get.
    """
    grades.require_expectation(expect, promised_digits)
    problem, coef, own_errors = unpack(as_problem(problem), coef)
    measurement = measure(problem, coef, precision)
    std_errors = own_errors if std_errors is None else in_model_order(problem, std_errors)
    if std_errors is not None:
        std_errors = grade_standard_errors(measurement, std_errors, promised_digits)
    return Verdict(measurement, expect, promised_digits, std_errors=std_errors)
