"""The parts of an audit's result: trials, stresses and findings."""

from collections import Counter
from dataclasses import dataclass, field, fields
from math import isfinite
from typing import Any

from lsqverify.audits.options import Options
from lsqverify.audits.results.reproducer import reproducer
from lsqverify.audits.stored.baseline import Stored
from lsqverify.audits.stored.saved import save_problems, values_as_json
from lsqverify.audits.trials.attempt import FAILURES, Attempt
from lsqverify.audits.trials.calling import arguments
from lsqverify.caching import cached_property
from lsqverify.grading.grades import GRADES
from lsqverify.problem.problem import Problem
from lsqverify.saving import PathLike
from lsqverify.strategies.case import Case
from lsqverify.verdicts.verdict import Verdict

_PRINTED_ENTRIES = 400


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
    """A pass on a problem where a stable solver may get no digit."""
    refused: bool
    failure: str | None
    warned: bool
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

    @property
    def failures(self) -> int:
        return sum(trial.failure is not None for trial in self.trials)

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
        names = "name status skipped strong_passes weak_passes refusals failures grades"
        return {"problems": len(self.trials), **{key: getattr(self, key) for key in names.split()}}


@dataclass(frozen=True, eq=False)
class Finding:
    """One kind of misbehaviour under one stress, with a small problem that shows it."""

    kind: str
    stress: str
    message: str
    count: int
    """Of the trials that showed it."""
    silent: int
    """How many of those came with no warning."""
    warning: str
    """What the solver warned on this problem, if it did."""
    expected: bool
    verdict: Verdict = field(repr=False)
    case: Case = field(repr=False)
    options: Options = field(repr=False)

    @property
    def problem(self) -> Problem:
        return self.case.problem

    @property
    def fails(self) -> bool:
        """Whether this fails the audit. A note or an expected failure does not."""
        return self.kind in FAILURES and not self.expected

    @property
    def headline(self) -> str:
        text = (
            f"{self.kind} under {self.stress}, on {self.count:,} problem{'s' * (self.count != 1)}"
        )
        if self.kind in ("wrong-answer", "unusable"):
            warned = self.count - self.silent
            text += f" ({self.silent} silent, {warned} warned)" if warned else ", silently"
        return text + (" (expected)" if self.expected else "")

    @cached_property
    def reproducer(self) -> str:
        given = arguments(self.case, self.options.penalty_scale)
        return reproducer(given, self.verdict.measurement, self.case.layout)

    def save(self, path: PathLike) -> None:
        """Write the counterexample as JSON, for `replay`."""
        save_problems(path, self.options, [Stored(self.stress, self.case)])

    def to_dict(self) -> dict[str, Any]:
        names = "kind stress message count silent warning expected fails reproducer"
        return {
            **{name: getattr(self, name) for name in names.split()},
            "problem": {**values_as_json(self.case), "layout": self.case.layout},
            "verdict": self.verdict.to_dict(),
        }

    def __str__(self) -> str:
        parts = [f"{self.headline}. This one is {self.case.rows} × {self.case.columns}."]
        parts.append(str(self.verdict) if self.kind == "wrong-answer" else self.message)
        if self.warning and self.kind != "warned":
            parts.append(f"The solver warned: {self.warning}")
        if self.case.X.size <= _PRINTED_ENTRIES:
            parts.append(self.reproducer.rstrip())
        else:
            parts.append("The problem is too long to print. It is in --json, and in `.reproducer`.")
        return "\n\n".join(parts)
