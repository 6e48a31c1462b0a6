"""The course of an audit, wherever its jobs run: explore, shrink, find the envelope, conclude."""

import time
from collections.abc import Sequence
from dataclasses import replace
from math import inf

from lsqverify.audits.envelope.fence import Seen
from lsqverify.audits.envelope.search import find_envelope
from lsqverify.audits.options import OWN, Planned
from lsqverify.audits.results.audit import Audit
from lsqverify.audits.results.conclude import Log, conclude, logs_of
from lsqverify.audits.stored.baseline import Stored
from lsqverify.audits.stored.nist import nist_tests
from lsqverify.audits.stored.own import OwnProblem, own_cases
from lsqverify.audits.subject import Subject
from lsqverify.audits.trials.attempt import FAILURES, FATAL, Attempt
from lsqverify.audits.trials.jobs import SLOW_SECONDS, Explore, Runner, Shrink, Solve, is_too_slow
from lsqverify.audits.trials.shrink import best_example, shrink
from lsqverify.errors import InputError
from lsqverify.saving import PathLike
from lsqverify.strategies.case import Case

_FIRST_LOOK = 3
"""Under a time budget, every stress gets so many problems before any gets the rest."""
_FATAL_COSTS = {"hung": 2, "died": 1}
_FATAL_BUDGET = 6
"""For shrinking one problem. A death costs a restart, and a hang a timeout as well."""


def conduct(
    subject: Subject,
    run: Runner,
    stored: Sequence[Stored] = (),
    problems: Sequence[OwnProblem] = (),
    nist: PathLike | bool = False,
) -> Audit:
    """`stored` problems are replayed in place of a search."""
    options = subject.options
    tests, own = nist_tests(nist, options.task), own_cases(problems, options)
    deadline = time.time() + (options.time_budget or inf)
    if stored:
        logs = logs_of(stored)
        jobs = [Solve(tuple(item.case for item in log.stored)) for log in logs]
        for log, attempts in zip(logs, run(jobs), strict=True):
            log.attempts = attempts
    else:
        logs = _explore(subject, run, own, deadline)
    partial = time.time() > deadline and any(log.cut_short for log in logs)
    _shrink_all(subject, logs, run, deadline)
    result = replace(conclude(subject, logs), replayed=bool(stored), partial=partial)
    if options.envelope and not stored and any(trial.grade for trial in result.trials):
        seen = [Seen(log.plan.stress, attempt) for log in logs for attempt in log.attempts]
        result = replace(result, limits=find_envelope(options, seen, run, deadline))
    # A job to a set, so that a solver that hangs on one is still scored on the others.
    answers = run([Solve(test.cases) for test in tests])
    return replace(result, nist=tuple(t.score(a) for t, a in zip(tests, answers, strict=True)))


def _explore(subject: Subject, run: Runner, own: tuple[Case, ...], deadline: float) -> list[Log]:
    options = subject.options
    logs = [Log(plan) for plan in options.plan()]
    if own and OWN not in options.skip and OWN in (options.stresses or [OWN]):
        (attempts,) = run([Solve(own, deadline=deadline)])
        logs.append(Log(Planned(OWN, len(own)), attempts))
    elif not logs:
        raise InputError(f"The stress {OWN!r} needs problems of your own. Give problems=[...].")
    generated = [log for log in logs if log.plan.count and log.plan.stress != OWN]

    def go_on(chosen: list[Log], stop: int | None) -> None:
        """Takes these stresses up to the problem numbered `stop`."""
        chosen = [log for log in chosen if not log.was_lost]
        jobs = [Explore(options, log.plan, log.begun, stop, deadline=deadline) for log in chosen]
        for log, attempts in zip(chosen, run(jobs), strict=True):
            log.attempts += attempts
            log.begun = stop or log.plan.count

    # If the first plain problem hangs, every stress would wait as long, and show the same.
    go_on(generated[:1], 1)
    if [(log.plan.stress, log.failures) for log in generated[:1]] == [("plain", ["hung"])]:
        for log in generated[1:]:
            log.cut_short = "the first plain problem hung"
        return logs
    if options.time_budget:
        go_on(generated, _FIRST_LOOK)
    go_on(generated, None)
    for log in (log for log in logs if len(log.attempts) < log.plan.count):
        if time.time() > deadline:
            log.cut_short = "the time budget ran out"
        elif log.plan.counts and is_too_slow(log.attempts):
            last = log.attempts[-1].case
            log.cut_short = f"calls took over {SLOW_SECONDS:g} s at {last.rows:,} × {last.columns}"
    return logs


def _shrink_all(subject: Subject, logs: list[Log], run: Runner, deadline: float) -> None:
    """Gives each log a counterexample for each kind of failure in it."""
    todo, fatal_seen = [], set()
    for log in logs:
        # A saved counterexample is small already, and a known failure needs none.
        if log.stored and (log.stored[0].before is None or log.is_tolerated):
            continue
        for kind in FAILURES:
            start = best_example(log.attempts, kind)
            if start and kind not in FATAL:
                todo.append((log, Shrink(log.plan.stress, start, kind, deadline=deadline)))
            elif start and kind not in fatal_seen:
                fatal_seen.add(kind)
                log.examples[kind] = _shrunk_fatal(subject, log, start, kind, run, deadline)
    for (log, job), attempts in zip(todo, run([job for _, job in todo]), strict=True):
        # A worker that is lost adds the attempt that ended it.
        alike = [attempt for attempt in attempts if job.kind in attempt.faults]
        log.examples[job.kind] = alike[-1] if alike else job.start


def _shrunk_fatal(
    subject: Subject, log: Log, start: Attempt, kind: str, run: Runner, deadline: float
) -> Attempt:
    """One job for each call, as any of them may take the worker with it."""
    spent = 0

    def attempt(case: Case) -> Attempt | None:
        nonlocal spent
        if spent >= _FATAL_BUDGET:
            return None
        (attempts,) = run([Solve((case,), deadline=deadline)])
        spent += sum(_FATAL_COSTS.get(each.failure or "", 0) for each in attempts)
        return next(iter(attempts), None)

    return [start, *shrink(start, kind, log.plan.stress, subject.options, attempt)][-1]
