"""Audits in the caller's own process."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, Unpack

from lsqverify.audits.options import Keywords, Options
from lsqverify.audits.results.audit import Audit
from lsqverify.audits.results.conclude import Subject, conclude
from lsqverify.audits.stored.baseline import Stored
from lsqverify.audits.stored.nist import nist_tests
from lsqverify.audits.stored.saved import load_problems
from lsqverify.audits.trials.attempt import Attempt
from lsqverify.audits.trials.examiner import Examiner, Job, in_turn, jobs
from lsqverify.saving import PathLike
from lsqverify.solvers.resolve import resolve


def audit(
    solver: Any, model: str = "ols", *, nist: PathLike | bool = False, **options: Unpack[Keywords]
) -> Audit:
    """Search for problems that `solver` gets wrong, shrink them, and name the cause.

    `solver` is a callable, an estimator, a known name, "module:function" or "file.py:function".
    docs/audit.md describes the keywords. For a solver that may hang or crash, use `survey`.
    `nist` also scores NIST's reference sets: it is their folder, or True to download them once.
    """
    return _run(solver, Options.from_keywords({"model": model, **options}), (), nist)


def replay(solver: Any, path: PathLike) -> Audit:
    """Solve the problems of a saved counterexample or audit, under the options saved with them.

    A counterexample must now pass. A saved audit fails only where the solver has got worse.
    """
    return _run(solver, *load_problems(path))


def _run(
    spec: Any, options: Options, stored: Sequence[Stored], nist: PathLike | bool = False
) -> Audit:
    solver = resolve(spec)
    tests = nist_tests(nist, options.task)
    with closing(Examiner(solver, options)) as examiner:

        def attempts_at(job: Job) -> list[Attempt]:
            attempts: list[Attempt] = []
            examiner.run(job, attempts.append)
            return attempts

        logs = in_turn(jobs(examiner.options, stored), attempts_at)
        scores = [test.score(attempts_at(test.job)) for test in tests]
    result = conclude(Subject(solver.name, solver.version(), examiner.options), logs, bool(stored))
    return replace(result, nist=tuple(scores))
