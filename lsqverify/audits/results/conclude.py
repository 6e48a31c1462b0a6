"""From the attempts under each stress to an Audit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsqverify.audits.options import Options
from lsqverify.audits.results.audit import Audit
from lsqverify.audits.results.findings import Finding, StressResult, Trial
from lsqverify.audits.stored.baseline import tolerated
from lsqverify.audits.trials.attempt import FAILURES, NOTES, Attempt
from lsqverify.audits.trials.examiner import Job, Log, best_example
from lsqverify.diagnosis.pooled import PooledCauses, pool
from lsqverify.strategies.stresses import STRESSES
from lsqverify.verdicts.verdict import Verdict

_BAD_ANSWERS = ("wrong-answer", "unusable")


class Subject(NamedTuple):
    name: str
    version: str
    options: Options


def conclude(subject: Subject, logs: Sequence[Log], replayed: bool = False) -> Audit:
    options = subject.options
    tried = [[each for each in attempts if not each.shrunk_for] for _, attempts in logs]
    stresses = [_result(job, made, options) for (job, _), made in zip(logs, tried, strict=True)]
    # Known failures must not drown the cause of a new one.
    is_new = any(stress.status == "failed" for stress in stresses)
    evidence = _pool(
        [
            attempt
            for stress, attempts in zip(stresses, tried, strict=True)
            for attempt in attempts
            if not (is_new and stress.status == "expected")
        ]
    )
    findings: dict[tuple[object, ...], Finding] = {}
    for stress, (_, attempts) in zip(stresses, logs, strict=True):
        for kind, example, counted in _examples(attempts):
            # How a solver behaves is reported once; what it gets wrong, under each stress.
            once = kind in (*NOTES, "changed-input")
            key = (kind, stress.expected if once else stress.name)
            if key not in findings:
                findings[key] = _finding(kind, stress, example, counted, options, evidence)
    leading = [cause.name for cause in evidence.causes[:1]]

    def importance(finding: Finding) -> tuple[object, ...]:
        shows_cause = finding.kind in _BAD_ANSWERS and [*finding.verdict.diagnosis[:1]] == leading
        return not finding.fails, not shows_cause, (*FAILURES, *NOTES).index(finding.kind)

    ordered = tuple(sorted(findings.values(), key=importance))
    return Audit(
        *subject, tuple(stresses), ordered, tuple(evidence.causes), evidence.growth, replayed
    )


def _result(job: Job, attempts: list[Attempt], options: Options) -> StressResult:
    name = job.plan.stress
    return StressResult(
        name,
        STRESSES[name].summary,
        tuple(Trial.of(name, attempt) for attempt in attempts),
        skipped=None if attempts else job.plan.skipped or "no problem is within max_condition",
        expected=name in options.xfail or tolerated(job.stored, attempts),
    )


def _pool(attempts: list[Attempt]) -> PooledCauses:
    answered = [attempt for attempt in attempts if attempt.reply.coef is not None]
    return pool(
        [each.measurement for each in answered if each.failure not in _BAD_ANSWERS],
        [each.measurement for each in answered if each.failure in _BAD_ANSWERS],
    )


def _examples(attempts: list[Attempt]) -> Iterator[tuple[str, Attempt, list[Attempt]]]:
    for kind in (*FAILURES, *NOTES):
        counted = [each for each in attempts if kind in each.faults and not each.shrunk_for]
        shrunk = next((each for each in attempts if each.shrunk_for == kind), None)
        if example := shrunk or best_example(counted, kind):
            yield kind, example, counted


def _finding(
    kind: str,
    stress: StressResult,
    example: Attempt,
    counted: list[Attempt],
    options: Options,
    evidence: PooledCauses,
) -> Finding:
    explained = example.failure in _BAD_ANSWERS and example.reply.coef is not None
    return Finding(
        kind=kind,
        stress=stress.name,
        message=example.faults[kind],
        count=len(counted),
        silent=sum(not attempt.reply.warning for attempt in counted),
        warning=example.reply.warning,
        expected=stress.expected and kind in FAILURES,
        verdict=Verdict(
            example.measurement,
            expect=options.expect,
            promised_digits=options.promised_digits,
            causes=evidence.explain(example.measurement) if explained else (),
        ),
        case=example.case,
        options=options,
    )
