"""The result of an audit, and of several side by side."""

from collections import Counter
from dataclasses import asdict, dataclass
from math import log10
from statistics import median
from typing import Any

from lsqverify.audits.envelope.search import Envelope
from lsqverify.audits.envelope.sheet import SheetRow
from lsqverify.audits.options import Options
from lsqverify.audits.results import words
from lsqverify.audits.results.findings import Finding, StressResult, Trial
from lsqverify.audits.stored.baseline import Before, Stored, normwise_digits
from lsqverify.audits.stored.nist import NistScore
from lsqverify.audits.stored.saved import save_problems
from lsqverify.diagnosis import Cause
from lsqverify.display import Displayed
from lsqverify.grading.grades import MATCHES_AS_PRINTED
from lsqverify.phrases import counted
from lsqverify.saving import PathLike, stamped
from lsqverify.solvers.solver import Naming

_SMALL_ENTRIES = 250
_LARGE_KEPT = 5


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Displayed):
    """Evidence from the problems tried. A pass is no proof about problems that were not."""

    solver: str
    version: str
    options: Options
    naming: Naming
    defaults: Options
    """The options that the solver would get with no keyword."""
    stresses: tuple[StressResult, ...]
    findings: tuple[Finding, ...]
    """Failures first: those on the most ordinary data, and of those the most harmful."""
    causes: tuple[Cause, ...]
    """Pooled over all failed answers, best first."""
    growth: float | None
    """The fitted exponent of error against κ: near 1 if stable, near 2 for normal equations."""
    replayed: bool = False
    nist: tuple[NistScore, ...] = ()
    """Scores on NIST's sets, if they were asked for. They have no say in `passed`."""
    partial: bool = False
    """The time budget ran out before every problem had been tried."""
    limits: Envelope | None = None
    """None where no search is made: in a replay, a graded folder, or with envelope=False."""

    @property
    def envelope(self) -> dict[str, Any] | None:
        """The keywords that limit an audit to where the solver passes, if there are any."""
        return (
            None
            if self.limits is None or self.limits.keywords is None
            else {**self.limits.keywords}
        )

    @property
    def data_sheet(self) -> tuple[SheetRow, ...]:
        return self.limits.sheet if self.limits else ()

    @property
    def trust(self) -> str:
        return words.trust(self)

    @property
    def pytest_line(self) -> str | None:
        """A test that holds the solver to its envelope."""
        return None if self.envelope is None else words.pytest_line(self)

    @property
    def command_line(self) -> str | None:
        return None if self.envelope is None else words.command_line(self)

    @property
    def seed(self) -> int:
        return self.options.seed

    @property
    def trials(self) -> tuple[Trial, ...]:
        return tuple(trial for stress in self.stresses for trial in stress.trials)

    @property
    def diagnosis(self) -> tuple[str, ...]:
        return tuple(cause.name for cause in self.causes)

    @property
    def failed_stresses(self) -> tuple[str, ...]:
        return tuple(stress.name for stress in self.stresses if stress.status == "failed")

    @property
    def passed(self) -> bool:
        # Rightly refusing a saved counterexample is one way to have mended it.
        answered = self.replayed or any(trial.grade for trial in self.trials)
        return answered and not self.failed_stresses

    def __bool__(self) -> bool:
        return self.passed

    @property
    def typical_condition(self) -> float:
        """The κ at which `digits_lost` is quoted: its square still leaves some digits."""
        return 10.0 ** min(6, int(self.options.task.format.digits / 2))

    @property
    def digits_lost(self) -> float | None:
        """The median over the conditioning problems near that κ, scaled to it."""
        held = -log10(self.options.task.format.roundoff)
        decades = log10(self.typical_condition)
        losses = [
            max(0, held - normwise_digits(trial.forward_error)) * decades / log10(trial.condition)
            for trial in self.trials
            if trial.stress == "conditioning"
            and trial.grade
            and 2 / 3 * decades <= log10(max(1, trial.condition)) <= 4 / 3 * decades
        ]
        return median(losses) if len(losses) >= 5 else None

    @property
    def conclusion(self) -> str:
        if self.partial:
            return f"Partial result, as the time budget ran out: {self._outcome}"
        stopped = [s for s in self.stresses if s.cut_short and s.trials]
        return " ".join(
            [self._outcome, *(f"{s.name} stopped early: {s.cut_short}." for s in stopped)]
        )

    @property
    def _outcome(self) -> str:
        subject = f"{self.solver} ({self.options.task})"
        tried = counted(len(self.trials), "saved problem" if self.replayed else "problem")
        if self.failed_stresses:
            failures = sum(s.failures for s in self.stresses if s.status == "failed")
            return f"{subject} failed {failures:,} of {tried}: {', '.join(self.failed_stresses)}."
        if not self.passed:
            return f"{subject} answered none of {tried}, so it has not passed."
        caveats = {
            "weak passes": sum(stress.weak_passes for stress in self.stresses),
            "right only as printed": sum(t.grade == MATCHES_AS_PRINTED for t in self.trials),
            "fair refusals": sum(stress.refusals for stress in self.stresses),
            "expected failures": sum(stress.failures for stress in self.stresses),
        }
        said = ", ".join(f"{what}: {number:,}" for what, number in caveats.items() if number)
        return f"{subject} passed on {tried}{f' ({said})' if said else ''}."

    def save(self, path: PathLike) -> None:
        """Write the problems and how each went, so that `replay` can look for regressions."""
        large: Counter[str] = Counter()
        kept = []
        for trial in self.trials:
            is_large = trial.case.X.size > _SMALL_ENTRIES
            if is_large:
                large[trial.stress] += 1
            if not is_large or trial.failure or large[trial.stress] <= _LARGE_KEPT:
                before = Before(trial.failure, round(normwise_digits(trial.forward_error), 2))
                kept.append(Stored(trial.stress, trial.case, before))
        save_problems(path, self.options, kept)

    def to_dict(self) -> dict[str, Any]:
        return {
            "solver": self.solver,
            "solver_version": self.version,
            "passed": self.passed,
            "conclusion": self.conclusion,
            "partial": self.partial,
            "trust": self.trust,
            "envelope": self.envelope,
            "pytest_line": self.pytest_line,
            "command_line": self.command_line,
            "data_sheet": [asdict(row) for row in self.data_sheet],
            "options": self.options.to_dict(),
            "causes": [asdict(cause) for cause in self.causes],
            "growth": self.growth,
            "digits_lost": self.digits_lost,
            "stresses": [stress.to_dict() for stress in self.stresses],
            "findings": [finding.to_dict() for finding in self.findings],
            "nist": [asdict(score) for score in self.nist],
            "trials": [trial.to_dict() for trial in self.trials],
        }

    def __repr__(self) -> str:
        return f"<Audit: {self.conclusion}>"

    def __str__(self) -> str:
        return words.as_text(self)


@dataclass(frozen=True)
class Comparison(Displayed):
    """Audits side by side."""

    audits: tuple[Audit, ...]

    @property
    def passed(self) -> bool:
        return all(self.audits)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def tasks(self) -> str:
        """In words, each once."""
        return "; ".join(dict.fromkeys(str(audit.options.task) for audit in self.audits))

    @property
    def table(self) -> dict[str, tuple[StressResult | None, ...]]:
        """By stress, each audit's result, or None where it had no such stress."""
        columns = [{stress.name: stress for stress in audit.stresses} for audit in self.audits]
        names = dict.fromkeys(name for column in columns for name in column)
        return {name: tuple(column.get(name) for column in columns) for name in names}

    def to_dict(self) -> dict[str, Any]:
        audits = [audit.to_dict() for audit in self.audits]
        return stamped("audit", 1, {"passed": self.passed, "audits": audits})

    def __str__(self) -> str:
        return "\n".join(audit.conclusion for audit in self.audits)
