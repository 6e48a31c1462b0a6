"""The user's own problems, as cases of an audit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lsqverify.audits.options import OWN, Options
from lsqverify.errors import InputError
from lsqverify.limits import AUDIT_ENTRIES, require_at_most
from lsqverify.problem.problem import Problem
from lsqverify.solvers.task import Task
from lsqverify.strategies.build import sketch
from lsqverify.strategies.case import Case
from lsqverify.strategies.domain import Domain
from lsqverify.strategies.recipe import Draft, Draw, Recipe

OwnProblem = Problem | tuple[Any, Any]
"""A whole problem, or only X and y."""
_DEGREE = 2
"""For a polynomial, when only the data are given."""


def own_cases(problems: Sequence[OwnProblem], options: Options) -> tuple[Case, ...]:
    """Each is rounded to the audit's precision, and then judged as the solver receives it."""
    if not isinstance(problems, list | tuple):
        raise InputError(f"problems must be a list, not {type(problems).__name__}.")
    cases = []
    for number, given in enumerate(problems):
        try:
            cases.append(_case(given, options.task, (options.seed, number)))
        except InputError as error:
            raise type(error)(f"problems[{number}] cannot be used. {error}") from None
    return tuple(cases)


def _case(given: object, task: Task, seed: tuple[int, ...]) -> Case:
    is_pair = isinstance(given, tuple | list) and len(given) == 2
    problem = Problem(*given) if isinstance(given, tuple | list) and is_pair else given
    if not isinstance(problem, Problem) or not problem.has_rows:
        raise InputError("Give a Problem that has its rows, or a pair (X, y).")
    require_at_most(
        problem.rows * len(problem.slopes) if problem.sparse else problem.X.size,
        AUDIT_ENTRIES,
        "Its size",
        "Use check for it.",
    )
    if task.polynomial and problem.X.shape[1] != 1:
        raise InputError("The solver of a polynomial takes one column x.")
    stated = Task.of(problem)
    if stated.outputs != task.outputs or (stated.is_complex and not task.is_complex):
        raise InputError(f"It is {stated}, and the audit is of {task}.")
    if is_pair:
        # What the task needs besides is chosen as for a plain problem.
        draw = Draw(task, Domain().sizes(task), OWN, Recipe(0, 0, 0, 0), seed)
        degree = _DEGREE if task.polynomial else None
        bare = Task(precision=task.precision, outputs=task.outputs)
        Case.of(bare, {"X": problem.X, "y": problem.y})  # Checks the range.
        draft = Draft(np.array(problem.X), degree, np.array(problem.y), penalty="ordinary")
        try:
            return sketch(draw, draft, reshape=False).finished()
        except OverflowError as error:
            raise InputError(str(error)) from None
    stated = replace(stated, precision=task.precision)
    # A penalty of zero is a value like any other.
    optional = {p.switch for p in task.parts if [a for a in p.arguments if a.kind == "penalty"]}
    optional |= {"per_coefficient", "sparse"}
    if stated.intercept != task.intercept or not (
        task.switches - optional <= stated.switches <= task.switches
    ):
        raise InputError(f"It is {stated}, and the audit is of {task}. Give (X, y) alone instead.")
    return Case.of(task, task.values(problem))
