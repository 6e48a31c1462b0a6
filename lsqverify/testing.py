"""Assertions for a solver's own test suite."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, Unpack

from lsqverify.audits import Audit, Options, audit, replay
from lsqverify.audits.options import Keywords
from lsqverify.audits.results.reproducer import data_script
from lsqverify.audits.stored.own import OwnProblem
from lsqverify.audits.trials.calling import arguments
from lsqverify.grading.grades import FORWARD_STABLE
from lsqverify.problem.problem import Problem
from lsqverify.saving import PathLike
from lsqverify.solvers.resolve import resolve
from lsqverify.solvers.task import Task
from lsqverify.strategies.case import Case
from lsqverify.verdicts.verdict import Verdict, check

__all__ = ["assert_replays", "assert_solves", "assert_stable", "stress_tests"]

_PRINTED_ENTRIES = 2000


def assert_solves(
    problem: Problem,
    coef: Any,
    *,
    precision: str | None = None,
    expect: str = FORWARD_STABLE,
    promised_digits: float | None = None,
    std_errors: Any = None,
) -> Verdict:
    """Fail unless `check` passes with the same arguments. A weak pass gives a warning."""
    __tracebackhide__ = True
    verdict = check(
        problem,
        coef,
        precision=precision,
        expect=expect,
        promised_digits=promised_digits,
        std_errors=std_errors,
    )
    if not verdict.passed:
        raise AssertionError(f"{verdict}\n\n{_script(verdict)}")
    if verdict.weak:
        warnings.warn(verdict.summary(), stacklevel=2)
    return verdict


def _script(verdict: Verdict) -> str:
    problem = verdict.measurement.problem
    if not problem.has_rows or problem.X.size > _PRINTED_ENTRIES:
        return f"The data are not printed. The exact answer is {verdict.measurement.exact!r}."
    task = Task.of(problem)
    case = Case(task, problem, task.values(problem))
    return data_script(arguments(case, "1"), verdict.measurement)


def assert_stable(
    solver: Any,
    model: str = "ols",
    *,
    problems: Sequence[OwnProblem] = (),
    nist: PathLike | bool = False,
    **options: Unpack[Keywords],
) -> Audit:
    """Fail unless `audit(solver, model, **options)` passes."""
    __tracebackhide__ = True
    return _require_pass(audit(solver, model, problems=problems, nist=nist, **options))


def assert_replays(solver: Any, path: PathLike) -> Audit:
    """Fail if a saved counterexample still fails, or if a saved audit has got worse."""
    __tracebackhide__ = True
    return _require_pass(replay(solver, path))


def _require_pass(result: Audit) -> Audit:
    __tracebackhide__ = True
    if not result.passed:
        raise AssertionError(str(result))
    if any(stress.cut_short for stress in result.stresses):
        warnings.warn(result.conclusion, stacklevel=3)
    return result


def stress_tests(
    solver: Any, model: str = "ols", **options: Unpack[Keywords]
) -> Callable[[str], None]:
    """A pytest test with one case for each stress: `test_mine = stress_tests(mine, "ridge")`.

    Together the cases try the same problems as `assert_stable`.
    """
    import pytest  # Only this function needs it.

    resolved = resolve(solver)
    plan = Options.from_keywords({"model": model, **options}).for_solver(resolved).plan()
    cases = [
        pytest.param(part.stress, marks=[pytest.mark.skip(part.skipped)] if part.skipped else [])
        for part in plan
    ]

    def test(stress: str) -> None:
        __tracebackhide__ = True
        only: Keywords = {"envelope": False, **options, "stresses": stress}
        result = audit(resolved, model, **only)
        (outcome,) = result.stresses
        if outcome.status == "expected":
            pytest.xfail(result.conclusion)
        if outcome.status in ("refused", "skipped") and not result.partial:
            pytest.skip(outcome.skipped or "the solver refused every problem, as it may")
        _require_pass(result)

    marked: Callable[[str], None] = pytest.mark.parametrize("stress", cases)(test)
    return marked
