"""Assertions for a solver's own test suite."""

from collections.abc import Callable
from typing import Any

from lsqverify.audits import Audit, Options, audit, replay
from lsqverify.audits.results.reproducer import reproducer
from lsqverify.problem.problem import Problem
from lsqverify.saving import PathLike
from lsqverify.solvers.resolve import resolve
from lsqverify.verdicts.verdict import Verdict, check

__all__ = ["assert_replays", "assert_solves", "assert_stable", "stress_tests"]

_PRINTED_ENTRIES = 2000


def assert_solves(problem: Problem, coef: Any, **keywords: Any) -> Verdict:
    """Fail unless `check(problem, coef, **keywords)` passes."""
    __tracebackhide__ = True
    verdict = check(problem, coef, **keywords)
    if not verdict.passed:
        raise AssertionError(f"{verdict}\n\n{_script(verdict)}")
    return verdict


def _script(verdict: Verdict) -> str:
    problem = verdict.measurement.problem
    if not problem.has_rows or problem.X.size > _PRINTED_ENTRIES:
        return f"The data are not printed. The exact answer is {verdict.measurement.exact!r}."
    X = problem.X.astype(problem.precision)
    data = {"X": X} if problem.degree is None else {"x": X.reshape(len(X), -1).squeeze()}
    given = {
        **data,
        "y": problem.y.astype(problem.precision),
        "w": problem.weights,
        "degree": problem.degree,
        "ridge": float(problem.ridge) or None,
        "lasso": float(problem.lasso) or None,
    }
    present = {name: value for name, value in given.items() if value is not None}
    return reproducer(present, verdict.measurement)


def assert_stable(solver: Any, model: str = "ols", **options: Any) -> Audit:
    """Fail unless `audit(solver, model, **options)` passes."""
    __tracebackhide__ = True
    return _require_pass(audit(solver, model, **options))


def assert_replays(solver: Any, path: PathLike) -> Audit:
    """Fail if a saved counterexample still fails, or if a saved audit has got worse."""
    __tracebackhide__ = True
    return _require_pass(replay(solver, path))


def _require_pass(result: Audit) -> Audit:
    __tracebackhide__ = True
    if not result.passed:
        raise AssertionError(str(result))
    return result


def stress_tests(solver: Any, model: str = "ols", **options: Any) -> Callable[[str], None]:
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
        result = audit(resolved, model, **{**options, "stresses": stress})
        (outcome,) = result.stresses
        if outcome.status == "expected":
            pytest.xfail(result.conclusion)
        if outcome.status in ("refused", "skipped"):
            pytest.skip(outcome.skipped or "the solver refused every problem, as it may")
        _require_pass(result)

    marked: Callable[[str], None] = pytest.mark.parametrize("stress", cases)(test)
    return marked
