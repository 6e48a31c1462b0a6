"""Hypothesis strategies for least-squares problems under named stresses."""

from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, Unpack

from lsqverify.arguments import choice, whole_number
from lsqverify.errors import InputError
from lsqverify.problem.problem import Problem
from lsqverify.solvers.task import Task, TaskKeywords
from lsqverify.strategies.domain import Domain, DomainKeywords
from lsqverify.strategies.generate import case_for
from lsqverify.strategies.recipe import Recipe
from lsqverify.strategies.stresses import STRESSES, Stress

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

__all__ = ["STRESSES", "problems"]


class ProblemKeywords(TaskKeywords, DomainKeywords, total=False):
    """The keywords of an audit that say what its problems are like."""


def problems(
    model: str = "ols",
    *,
    stress: str | None = None,
    max_rows: int | None = None,
    max_columns: int | None = None,
    **keywords: Unpack[ProblemKeywords],
) -> "SearchStrategy[Problem]":
    """Problems under one stress, or under any. They shrink towards small and mild ones.

    `max_rows=n` is short for `rows=(1, n)`, and `max_columns` likewise.
    """
    from hypothesis import reject
    from hypothesis import strategies as st

    from lsqverify.strategies.drawing import recipes

    known = ProblemKeywords.__annotations__
    given: dict[str, Any] = {choice(k, "keyword", known): v for k, v in keywords.items()}
    domain = Domain(**{f.name: given.pop(f.name) for f in fields(Domain) if f.name in given})
    task = Task(model, **given)
    task.require_a_problem()
    if max_rows is not None:
        domain = replace(domain, rows=(1, whole_number(max_rows, "max_rows", 1)))
    if max_columns is not None:
        domain = replace(domain, columns=(1, whole_number(max_columns, "max_columns", 1)))
    if stress is None:
        wanted = [each for each in STRESSES.values() if not each.counts]
    else:
        wanted = [STRESSES[choice(stress, "stress", STRESSES)]]
    chosen = [s for s in wanted if s.applies_to(task) and not domain.reason_to_skip(task, s)]
    if not chosen:
        where = "and full rank" if domain.needs_full_rank(task) else "in this domain"
        raise InputError(f"stress={stress!r} has no problems for {task} {where}. Choose another.")

    def make(source: Stress, recipe: Recipe, seed: int) -> Problem:
        return (case_for(task, domain, source, recipe, (seed,)) or reject()).problem

    sources = st.sampled_from([source.name for source in chosen]).map(STRESSES.__getitem__)
    return st.builds(make, sources, recipes(), st.integers(0, 99))
