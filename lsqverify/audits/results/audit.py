"""The result of an audit, and of several side by side."""

from collections import Counter
from dataclasses import asdict, dataclass
from math import log10
from statistics import median
from typing import Any

from lsqverify.audits.envelope.search import Envelope
from lsqverify.audits.envelope.sheet import SheetRow, as_table
from lsqverify.audits.results import words
from lsqverify.audits.results.findings import NONE_INSIDE, Finding, StressResult, Trial
from lsqverify.audits.stored.baseline import Before, Stored, normwise_digits
from lsqverify.audits.stored.nist import NistScore
from lsqverify.audits.stored.saved import save_problems
from lsqverify.audits.subject import Subject
from lsqverify.diagnosis import Cause
from lsqverify.diagnosis.outcomes import FEWEST
from lsqverify.display import Displayed, for_console
from lsqverify.grading.grades import MATCHES_AS_PRINTED
from lsqverify.phrases import counted
from lsqverify.saving import PathLike, stamped

_STATUSES = ("passed", "partial", "failed")
_SMALL_ENTRIES = 250
_LARGE_KEPT = 5
"""Of the larger problems that passed, a baseline keeps so many for each stress, to stay small."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Audit(Subject, Displayed):
    """Evidence from the problems tried. A pass is no proof about problems that were not."""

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
        keywords = self.limits.keywords if self.limits else None
        return None if keywords is None else dict(keywords)

    @property
    def data_sheet(self) -> tuple[SheetRow, ...]:
        return self.limits.sheet if self.limits else ()

    @property
    def trust(self) -> str:
        return words.trust(self.trials, self.partial)

    @property
    def pytest_line(self) -> str | None:
        """A test that holds the solver to its envelope."""
        return None if self.envelope is None else words.pytest_line(self, self.envelope)

    @property
    def command_line(self) -> str | None:
        return None if self.envelope is None else words.command_line(self, self.envelope)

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
    def status(self) -> str:
        """ "passed", "failed", or "partial" if time ran out before any problem had failed."""
        if self.failed_stresses:
            return "failed"
        if self.partial:
            return "partial"
        # Rightly refusing a saved counterexample is one way to have mended it.
        return "passed" if self.replayed or any(t.grade for t in self.trials) else "failed"

    @property
    def passed(self) -> bool:
        return self.status == "passed"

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
        return median(losses) if len(losses) >= FEWEST else None

    @property
    def conclusion(self) -> str:
        if self.partial:
            return f"Partial result, as the time budget ran out: {self._outcome}"
        stopped = (s for s in self.stresses if s.cut_short and s.trials)
        sentences = [self._outcome, *(f"{s.name} stopped early: {s.cut_short}." for s in stopped)]
        if untried := [stress.name for stress in self.stresses if stress.skipped == NONE_INSIDE]:
            sentences.append(f"The domain is too narrow to try {', '.join(untried)}.")
        return " ".join(sentences)

    @property
    def _outcome(self) -> str:
        subject = f"{self.solver} ({self.options.task})"
        tried = counted(len(self.trials), "saved problem" if self.replayed else "problem")
        if self.failed_stresses:
            failures = sum(s.failures for s in self.stresses if s.status == "failed")
            return f"{subject} failed {failures:,} of {tried}: {', '.join(self.failed_stresses)}."
        if self.partial:
            return f"{subject} has not passed, though nothing failed in the first {tried}."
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
        parts = [f"{self.conclusion} Seed {self.seed}.\n{self.trust}", as_table(self.data_sheet)]
        if self.failed_stresses and self.limits:
            lines = filter(None, [self.limits.sentence, self.pytest_line, self.command_line])
            parts.append("\n  ".join(lines))
        parts.append("\n".join(cause.in_words for cause in self.causes))
        first = [finding for finding in self.findings if finding.fails][:1]
        parts += [f"{finding.summary}\n{finding.to_repeat}" for finding in first]
        parts.append(words.in_brief([each for each in self.findings if each not in first]))
        return for_console("\n\n".join(filter(None, parts)))


@dataclass(frozen=True)
class Comparison(Displayed):
    """Audits side by side."""

    audits: tuple[Audit, ...]

    @property
    def status(self) -> str:
        """The worst among the audits."""
        return max((a.status for a in self.audits), key=_STATUSES.index, default="passed")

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
