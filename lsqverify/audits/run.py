"""Audits in the caller's own process."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any, Unpack

from lsqverify.audits.conduct import conduct
from lsqverify.audits.options import Keywords, Options
from lsqverify.audits.results.audit import Audit
from lsqverify.audits.stored.baseline import Stored
from lsqverify.audits.stored.own import OwnProblem
from lsqverify.audits.stored.saved import load_problems
from lsqverify.audits.subject import Subject
from lsqverify.audits.trials.attempt import Attempt
from lsqverify.audits.trials.examiner import Examiner
from lsqverify.audits.trials.jobs import Job
from lsqverify.saving import PathLike
from lsqverify.solvers.resolve import resolve


def audit(
    solver: Any,
    model: str = "ols",
    *,
    problems: Sequence[OwnProblem] = (),
    nist: PathLike | bool = False,
    **options: Unpack[Keywords],
) -> Audit:
    """Search for problems that `solver` gets wrong, shrink them, and name the cause.

    `solver` is a callable, an estimator, a known name, "module:function" or "file.py:function".
    docs/audit.md describes the keywords. For a solver that may hang or crash, use `survey`.
    `problems` are your own, each a Problem or a pair (X, y), and are tried with the rest.
    `nist` also scores NIST's reference sets: it is their folder, or True to download them once.
    """
    return _run(solver, Options.from_keywords({"model": model, **options}), (), problems, nist)


def replay(solver: Any, path: PathLike) -> Audit:
    """Solve the problems of a saved counterexample or audit, under the options saved with them.

    A counterexample must now pass. A saved audit fails only where the solver has got worse.
    """
    return _run(solver, *load_problems(path))


def _run(
    spec: Any,
    options: Options,
    stored: Sequence[Stored],
    problems: Sequence[OwnProblem] = (),
    nist: PathLike | bool = False,
) -> Audit:
    solver = resolve(spec)
    with closing(Examiner(solver, options)) as examiner:

        def attempts_at(job: Job) -> list[Attempt]:
            attempts: list[Attempt] = []
            job.run(examiner, attempts.append)
            return attempts

        subject = Subject.of(solver, options)
        return conduct(subject, lambda jobs: [*map(attempts_at, jobs)], stored, problems, nist)
