"""Hypothesis strategies for least-squares problems under named stresses."""

from typing import Unpack

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st

from lsqverify.arguments import choice, whole_number
from lsqverify.errors import InputError
from lsqverify.problem.problem import Problem
from lsqverify.solvers.task import Task, TaskKeywords
from lsqverify.strategies.domain import Domain
from lsqverify.strategies.recipe import Recipe, recipes
from lsqverify.strategies.stresses import STRESSES, Stress

__all__ = ["STRESSES", "problems"]


def problems(
    model: str = "ols",
    *,
    stress: str | None = None,
    full_rank_only: bool = False,
    max_condition: float | None = None,
    max_rows: int | None = None,
    max_columns: int | None = None,
    **form: Unpack[TaskKeywords],
) -> st.SearchStrategy[Problem]:
    """Problems under one stress, or under any. They shrink towards small and mild ones.

    `max_columns` counts the columns of X, or the powers of a polynomial above the zeroth.
    """
    task, domain = Task(model, **form), Domain(full_rank_only, max_condition)
    for name, limit in (("max_rows", max_rows), ("max_columns", max_columns)):
        if limit is not None:
            whole_number(limit, name, 1)
    if stress is not None:
        choice(stress, "stress", STRESSES)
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
        for axis, size, most in (
            ("rows", case.rows, max_rows),
            ("slopes", case.slopes, max_columns),
        ):
            if most is not None and size > most:
                case = case.keeping(axis, np.arange(most)) or reject()
        return case.problem if domain.admits(case) else reject()

    sources = st.sampled_from([source.name for source in chosen]).map(STRESSES.__getitem__)
    return st.builds(make, sources, recipes(), st.integers(0, 99))
