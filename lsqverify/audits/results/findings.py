"""The parts of an audit's result: trials, stresses and findings."""

from collections import Counter
from dataclasses import dataclass, field, fields
from math import isfinite
from typing import Any

from lsqverify.audits.results.literals import LANGUAGES, language_of, literals
from lsqverify.audits.results.reproducer import reproducer
from lsqverify.audits.stored.baseline import Stored
from lsqverify.audits.stored.saved import save_problems, values_as_json
from lsqverify.audits.subject import Subject
from lsqverify.audits.trials.attempt import FAILURES, Attempt
from lsqverify.audits.trials.calling import arguments
from lsqverify.caching import cached_property
from lsqverify.display import for_console
from lsqverify.grading.grades import GRADES
from lsqverify.phrases import counted
from lsqverify.problem.problem import Problem
from lsqverify.saving import PathLike
from lsqverify.solvers.protocol import write_request
from lsqverify.strategies.case import Case
from lsqverify.verdicts.verdict import Verdict

_PRINTED_ENTRIES = 400
"""Of X. A larger problem would bury the rest of the output."""
NONE_INSIDE = "none of its problems is inside the domain"


@dataclass(frozen=True)
class Trial:
    """One problem and how the solver did. With no usable answer the forward error is infinite."""

    stress: str
    rows: int
    columns: int
    condition: float
    """With the columns scaled to unit norm."""
    relative_residual: float
    forward_error: float
    correct_digits: float
    attainable_digits: float
    grade: str | None
    """None if the solver raised, hung or died."""
    weak: bool
    """It passed, yet is off by over 1%: the problem is too hard for the precision."""
    refused: bool
    failure: str | None
    warned: bool
    severity: str
    """How ordinary its data are: "plain", "realistic" or "extreme"."""
    outright: bool
    """It failed with no answer, or with a coefficient that has no correct digit."""
    case: Case = field(repr=False, compare=False)

    @classmethod
    def of(cls, stress: str, attempt: Attempt) -> "Trial":
        facts, reply = attempt.measurement, attempt.reply
        return cls(
            stress=stress,
            rows=attempt.case.rows,
            columns=attempt.case.columns,
            condition=float(facts.condition_scaled),
            relative_residual=float(facts.relative_residual),
            forward_error=float(facts.forward_error),
            correct_digits=float(facts.correct_digits),
            attainable_digits=float(facts.attainable_digits),
            grade=facts.grade if reply.failure in (None, "unusable") else None,
            weak=bool(facts.weak) and not attempt.failure and not attempt.refused,
            refused=attempt.refused,
            failure=attempt.failure,
            warned=bool(reply.warning),
            severity=attempt.severity,
            outright=attempt.is_outright,
            case=attempt.case,
        )

    def to_dict(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.compare}
        return {
            k: None if isinstance(v, float) and not isfinite(v) else v for k, v in values.items()
        }


@dataclass(frozen=True)
class StressResult:
    name: str
    summary: str
    trials: tuple[Trial, ...] = field(repr=False)
    skipped: str | None = None
    """Why it has no trials."""
    expected: bool = False
    """Its failures are declared, or were already in the saved audit."""
    cut_short: str | None = None
    """Why it has fewer trials than were planned."""

    @property
    def failures(self) -> int:
        return sum(trial.failure is not None for trial in self.trials)

    @property
    def percent_failed(self) -> int:
        """Rounded, but never down to zero if any trial failed."""
        return max(1, round(100 * self.failures / len(self.trials))) if self.failures else 0

    @property
    def refusals(self) -> int:
        return sum(trial.refused and trial.failure is None for trial in self.trials)

    @property
    def weak_passes(self) -> int:
        return sum(trial.weak for trial in self.trials)

    @property
    def strong_passes(self) -> int:
        return len(self.trials) - self.failures - self.refusals - self.weak_passes

    @property
    def grades(self) -> dict[str, int]:
        """How many answers got each grade, best first."""
        counts = Counter(trial.grade for trial in self.trials)
        return {grade: counts[grade] for grade in GRADES if counts[grade]}

    @property
    def status(self) -> str:
        """One of passed, failed, expected (to fail), refused (rightly, all of it) and skipped."""
        if self.failures:
            return "expected" if self.expected else "failed"
        if not self.trials:
            return "skipped"
        return "refused" if self.refusals == len(self.trials) else "passed"

    def to_dict(self) -> dict[str, Any]:
        names = "name status skipped cut_short strong_passes weak_passes refusals failures grades"
        return {"problems": len(self.trials), **{key: getattr(self, key) for key in names.split()}}


@dataclass(frozen=True, eq=False)
class Finding:
    """One kind of misbehaviour under one stress, with a small problem that shows it."""

    kind: str
    stress: str
    count: int
    """Of the trials that showed it."""
    silent: int
    """How many of those came with no warning."""
    expected: bool
    verdict: Verdict = field(repr=False)
    example: Attempt = field(repr=False)
    subject: Subject = field(repr=False)

    @property
    def case(self) -> Case:
        return self.example.case

    @property
    def problem(self) -> Problem:
        return self.case.problem

    @property
    def message(self) -> str:
        return self.example.faults[self.kind]

    @property
    def warning(self) -> str:
        """What the solver warned on this problem, if it did."""
        return self.example.reply.warning

    @property
    def severity(self) -> str:
        """How ordinary its data are: "plain", "realistic" or "extreme"."""
        return self.example.severity

    @property
    def fails(self) -> bool:
        """Whether this fails the audit. A note or an expected failure does not."""
        return self.kind in FAILURES and not self.expected

    @property
    def headline(self) -> str:
        text = f"{self.kind} under {self.stress}, on {counted(self.count, 'problem')}"
        if self.kind in ("wrong-answer", "unusable"):
            warned = self.count - self.silent
            text += f" ({self.silent} silent, {warned} warned)" if warned else ", silently"
        return text + (" (expected)" if self.expected else "")

    @property
    def summary(self) -> str:
        """The headline, and what happened on this problem."""
        said = self.verdict.summary() if self.kind == "wrong-answer" else self.message
        if self.warning and self.kind != "warned":
            said += f" The solver warned: {self.warning}"
        shape = f"{self.case.rows:,} × {self.case.columns:,}"
        return f"{self.headline}. This one is {shape}, with {self.severity} data.\n{said}"

    @cached_property
    def reproducer(self) -> str:
        """A Python script that calls the solver, and fails until it is mended."""
        return reproducer(self.example, self.kind, self.subject)

    @property
    def _arguments(self) -> dict[str, Any]:
        return arguments(self.case, self.subject.options.penalty_scale)

    @property
    def request(self) -> str | None:
        """For a program, the lines to pipe into it."""
        protocol, task = self.subject.naming.protocol, self.case.task
        if protocol is None:
            return None
        return write_request("lsq1", task, task.named([*self._arguments.values()]), protocol)

    def literals(self, language: str) -> str:
        """The data and the exact answer as "r", "octave", "c" or "javascript" source."""
        return literals({**self._arguments, "exact": self.example.measurement.exact}, language)

    @property
    def to_repeat(self) -> str:
        """The reproducer that suits the solver, if it is short enough to print."""
        if self.case.X.size > _PRINTED_ENTRIES:
            return "The problem is too long to print. It is in --json, and in `.reproducer`."
        if self.request is None:
            return self.reproducer.rstrip()
        data = self.literals(language_of(self.subject.solver)).rstrip()
        return (
            f"{self.subject.solver} <<END\n{self.request}END\nThe same data as source code:\n{data}"
        )

    def save(self, path: PathLike) -> None:
        """Write the counterexample as JSON, for `replay`."""
        save_problems(path, self.subject.options, [Stored(self.stress, self.case)])

    def to_dict(self) -> dict[str, Any]:
        names = (
            "kind stress severity message count silent warning expected fails reproducer request"
        )
        return {
            **{name: getattr(self, name) for name in names.split()},
            "literals": self.request and {name: self.literals(name) for name in LANGUAGES},
            "problem": _problem_as_json(self.case),
            "verdict": self.verdict.to_dict(),
        }

    def __str__(self) -> str:
        causes = [cause.in_words for cause in self.verdict.causes]
        return for_console("\n\n".join([self.summary, *causes, self.to_repeat]))


def _problem_as_json(case: Case) -> dict[str, Any]:
    """The format promises these keys whatever the model."""
    values = values_as_json(case)
    always = {"weights": values.pop("w", None), "ridge": 0.0, "lasso": 0.0, "degree": None}
    return always | values | {"layout": case.layout}
