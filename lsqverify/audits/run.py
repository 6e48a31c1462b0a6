"""Audits in the caller's own process."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from lsqverify.audits.baseline import Stored
from lsqverify.audits.conclude import Log, Subject, conclude
from lsqverify.audits.examiner import Examiner, jobs
from lsqverify.audits.options import Options
from lsqverify.audits.results import Audit
from lsqverify.audits.saved import load_problems
from lsqverify.files import PathLike
from lsqverify.solvers.resolve import resolve


def audit(solver: Any, model: str = "ols", **options: Any) -> Audit:
    """Search for problems that `solver` gets wrong, shrink them, and name the cause.

    `solver` is a callable, an estimator, a known name, "module:function" or "file.py:function".
    The keywords are the fields of `Options`: seed, weights, intercept, precision, examples,
    penalty_scale, expect, promised_digits, full_rank_only, max_condition, layouts, stresses, skip
    and xfail. For a solver that may hang or crash the interpreter, use `survey`.
    """
    return _run(solver, Options.from_keywords({"model": model, **options}), ())


def replay(solver: Any, path: PathLike) -> Audit:
    """Solve the problems of a saved counterexample or audit, under the options saved with them.

    A counterexample must now pass. A saved audit fails only where the solver has got worse.
    """
    return _run(solver, *load_problems(path))


def _run(spec: Any, options: Options, stored: Sequence[Stored]) -> Audit:
    solver = resolve(spec)
    with closing(Examiner(solver, options)) as examiner:
        logs: list[Log] = [(job, []) for job in jobs(examiner.options, stored)]
        for job, attempts in logs:
            examiner.run(job, attempts.append)
    return conclude(Subject(solver.name, solver.version(), examiner.options), logs, bool(stored))
