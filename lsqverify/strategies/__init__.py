"""Hypothesis strategies for least-squares problems under named stresses."""

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st

from lsqverify.errors import InputError
from lsqverify.problem.problem import Problem
from lsqverify.solvers.solver import Task, require_choice, require_count
from lsqverify.strategies.domain import Domain
from lsqverify.strategies.recipe import Recipe, recipes
from lsqverify.strategies.stresses import STRESSES, Stress

__all__ = ["STRESSES", "problems"]


def problems(
    model: str = "ols",
    *,
    stress: str | None = None,
    weights: bool = False,
    intercept: bool = False,
    precision: str = "float64",
    full_rank_only: bool = False,
    max_condition: float | None = None,
    max_rows: int | None = None,
    max_columns: int | None = None,
) -> st.SearchStrategy[Problem]:
    """Problems under one stress, or under any. They shrink towards small and mild ones.

    `max_columns` counts the columns of X, or the powers of a polynomial above the zeroth.
    """
    task, domain = Task(model, weights, intercept, precision), Domain(full_rank_only, max_condition)
    for name, limit in (("max_rows", max_rows), ("max_columns", max_columns)):
        if limit is not None:
            require_count(name, limit, 1)
    if stress is not None:
        require_choice("stress", stress, tuple(STRESSES))
    chosen = [
        candidate
        for candidate in STRESSES.values()
        if stress in (None, candidate.name)
        and candidate.applies_to(task)
        and not (candidate.rank_deficient and domain.needs_full_rank(task))
    ]
    if not chosen:
        rank = " and full rank" if domain.needs_full_rank(task) else ""
        raise InputError(f"stress={stress!r} has no problems for {task}{rank}. Choose another.")

    def make(source: Stress, recipe: Recipe, seed: int) -> Problem:
        case = domain.case(task, source, recipe, (seed,)) or reject()
        if max_rows is not None and case.rows > max_rows:
            case = case.keeping_rows(np.arange(max_rows))
        if max_columns is not None and case.columns - task.intercept > max_columns:
            case = case.keeping_columns(np.arange(max_columns))
        return case.problem if domain.admits(case) else reject()

    sources = st.sampled_from([source.name for source in chosen]).map(STRESSES.__getitem__)
    return st.builds(make, sources, recipes(), st.integers(0, 99))
