"""`check`: is this answer right, and if not, why not?"""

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
from lsqverify.problem.problem import as_problem
from lsqverify.verdicts.claims import CellCheck, Claims, FigureCheck, StandardErrors, TableCheck
from lsqverify.verdicts.conventions import with_errors
from lsqverify.verdicts.figures import check_figures
from lsqverify.verdicts.fitted import unpack
from lsqverify.verdicts.headline import headline
from lsqverify.verdicts.kinds import COEFFICIENTS, STANDARD_ERRORS, Kind
from lsqverify.verdicts.ordering import in_model_order
from lsqverify.verdicts.record import record_of
from lsqverify.verdicts.results import own_problem
from lsqverify.verdicts.tally import with_unchecked

_ITS_OWN: Any = object()
"""None is an answer too: that of a solver which returned nothing."""
_USELESS_FIT = 1.0
"""Off by the whole spread of y, a fit predicts no better than the mean does."""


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
        return with_unchecked(headline(self), self.not_checked)

    def to_dict(self) -> dict[str, Any]:
        return record_of(self)

    def __str__(self) -> str:
        text = Displayed.render(self, "text")
        return for_console(spelled_out(text, keep="".join(self.names)))

    def __repr__(self) -> str:
        return f"<Verdict: {self.outcome}, {self.grade}, {self.correct_digits:.1f} correct digits>"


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
