"""From the attempts under each stress to an Audit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lsqverify.audits.options import SUMMARIES, Options, Planned
from lsqverify.audits.results.audit import Audit
from lsqverify.audits.results.findings import NONE_INSIDE, Finding, StressResult, Trial
from lsqverify.audits.stored.baseline import Stored, tolerated
from lsqverify.audits.subject import Subject
from lsqverify.audits.trials.attempt import FAILURES, FATAL, NOTES, Attempt
from lsqverify.audits.trials.shrink import best_example
from lsqverify.diagnosis.pooled import PooledCauses, pool
from lsqverify.strategies.axes import SEVERITIES, decades_from_plain
from lsqverify.verdicts.verdict import Verdict

_BAD_ANSWERS = ("wrong-answer", "unusable")


@dataclass
class Log:
    """What has happened under one stress."""

    plan: Planned
    attempts: list[Attempt] = field(default_factory=list)
    stored: tuple[Stored, ...] = ()
    """The saved problems behind the attempts, in a replay."""
    examples: dict[str, Attempt] = field(default_factory=dict)
    """Shrunk, by kind of failure. They are not among the attempts."""
    begun: int = 0
    """How many of the planned problems have been asked for."""
    cut_short: str | None = None
    """Why there are fewer attempts than were planned."""

    @property
    def failures(self) -> list[str]:
        return [attempt.failure for attempt in self.attempts if attempt.failure]

    @property
    def was_lost(self) -> bool:
        return any(kind in FATAL for kind in self.failures)

    @property
    def is_tolerated(self) -> bool:
        return tolerated(self.stored, self.attempts)


def logs_of(stored: Sequence[Stored]) -> list[Log]:
    groups = {name: tuple(item for item in stored if item.stress == name) for name in SUMMARIES}
    return [Log(Planned(name, len(items)), stored=items) for name, items in groups.items() if items]


def conclude(subject: Subject, logs: Sequence[Log]) -> Audit:
    stresses = [_result(log, subject.options) for log in logs]
    # Known failures must not drown the cause of a new one.
    is_new = any(stress.status == "failed" for stress in stresses)
    evidence = _pool(
        [
            attempt
            for stress, log in zip(stresses, logs, strict=True)
            for attempt in log.attempts
            if not (is_new and stress.status == "expected")
        ]
    )
    findings = [
        _finding(kind, stress, example, counted, subject, evidence)
        for stress, log in zip(stresses, logs, strict=True)
        for kind, example, counted in _examples(log)
    ]
    leading = tuple(cause.name for cause in evidence.causes[:1])

    def importance(finding: Finding) -> tuple[object, ...]:
        shows_cause = finding.kind in _BAD_ANSWERS and finding.verdict.diagnosis[:1] == leading
        return (
            not finding.fails,
            finding.kind in NOTES,
            SEVERITIES.index(finding.severity),
            not finding.example.is_outright,
            bool(finding.warning),
            not shows_cause,
            (*FAILURES, *NOTES).index(finding.kind),
            decades_from_plain(finding.example.traits),
        )

    # How a solver behaves is reported once; what it gets wrong, under each stress.
    distinct: dict[tuple[object, ...], Finding] = {}
    for finding in sorted(findings, key=importance):
        once = finding.kind in (*NOTES, "changed-input")
        distinct.setdefault((finding.kind, finding.expected if once else finding.stress), finding)
    return Audit(
        **vars(subject),
        stresses=tuple(stresses),
        findings=tuple(distinct.values()),
        causes=evidence.causes,
        growth=evidence.growth,
    )


def _result(log: Log, options: Options) -> StressResult:
    name = log.plan.stress
    reason = log.plan.skipped or log.cut_short or NONE_INSIDE
    return StressResult(
        name,
        SUMMARIES[name],
        tuple(Trial.of(name, attempt) for attempt in log.attempts),
        skipped=None if log.attempts else reason,
        expected=name in options.xfail or log.is_tolerated,
        cut_short=log.cut_short,
    )


def _pool(attempts: list[Attempt]) -> PooledCauses:
    answered = [attempt for attempt in attempts if attempt.reply.coef is not None]
    return pool(
        [each.measurement for each in answered if each.failure not in _BAD_ANSWERS],
        [each.measurement for each in answered if each.failure in _BAD_ANSWERS],
    )


def _examples(log: Log) -> Iterator[tuple[str, Attempt, list[Attempt]]]:
    for kind in (*FAILURES, *NOTES):
        counted = [each for each in log.attempts if kind in each.faults]
        if example := log.examples.get(kind) or best_example(counted, kind):
            yield kind, example, counted


def _finding(
    kind: str,
    stress: StressResult,
    example: Attempt,
    counted: list[Attempt],
    subject: Subject,
    evidence: PooledCauses,
) -> Finding:
    explained = example.failure in _BAD_ANSWERS and example.reply.coef is not None
    return Finding(
        kind=kind,
        stress=stress.name,
        count=len(counted),
        silent=len([attempt for attempt in counted if not attempt.reply.warning]),
        expected=stress.expected and kind in FAILURES,
        verdict=Verdict(
            example.measurement,
            expect=subject.options.expect,
            promised_digits=subject.options.promised_digits,
            causes=evidence.explain(example.measurement) if explained else (),
        ),
        example=example,
        subject=subject,
    )
