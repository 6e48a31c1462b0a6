"""The one saved format: problems, with the options that they are to be judged under."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import isfinite
from typing import Any

import numpy as np

from lsqverify.arguments import choice
from lsqverify.audits.options import SUMMARIES, Options
from lsqverify.audits.stored.baseline import Before, Stored
from lsqverify.audits.trials.attempt import FAILURES
from lsqverify.errors import InputError
from lsqverify.limits import SAVED_ENTRIES, require_at_most
from lsqverify.saving import PathLike, damage_in, load_json, save_json, validated
from lsqverify.solvers.families import Parameter
from lsqverify.solvers.solver import LAYOUTS
from lsqverify.solvers.task import Task
from lsqverify.strategies.case import Case

KIND, VERSION = "problems", 2
_BY_DIMENSIONS: tuple[Any, ...] = (float | str, list[float | str], list[list[float | str]])


@dataclass
class _SavedProblem:
    stress: str
    layout: str
    values: dict[str, Any]
    before: Before | None


@dataclass
class _File:
    options: dict[str, Any]
    problems: list[dict[str, Any]]


def values_as_json(case: Case) -> dict[str, Any]:
    return {name: _as_json(np.asarray(value).tolist()) for name, value in case.values.items()}


def _as_json(value: Any) -> Any:
    """JSON has no complex numbers, long doubles or infinities, so those are saved as text."""
    if isinstance(value, list):
        return list(map(_as_json, value))
    is_plain = isinstance(value, int | float) and isfinite(value)
    return value if is_plain else str(value).strip("()")


def save_problems(path: PathLike, options: Options, problems: Iterable[Stored]) -> None:
    entries = [
        _SavedProblem(stress, case.layout, values_as_json(case), before)
        for stress, case, before in problems
    ]
    body = {"options": replace(options, time_budget=None).to_dict(), "problems": entries}
    save_json(path, KIND, VERSION, body)


def load_problems(path: PathLike) -> tuple[Options, list[Stored]]:
    body = load_json(path, KIND, VERSION)
    with damage_in(path):
        file = validated(body, _File)
        if not file.problems:
            raise InputError("It holds no problems.")
    with damage_in(path, '"options"'):
        options = Options.from_keywords(file.options)
    problems = []
    for number, entry in enumerate(file.problems, 1):
        with damage_in(path, f"problem {number}"):
            current = _from_version_1(entry, options.task) if body["version"] == 1 else entry
            problems.append(_stored(validated(current, _SavedProblem), options.task))
    return options, problems


def _from_version_1(entry: dict[str, Any], task: Task) -> dict[str, Any]:
    """Version 1 kept the values of every model, used or not, beside the other fields."""
    held = {**entry, "w": entry.get("weights")}
    return {**entry, "values": {each.name: held.get(each.name) for each in task.arguments}}


def _value(argument: Parameter, saved: object, task: Task) -> Any:
    kind = int if argument.kind == "count" else _BY_DIMENSIONS[len(argument.axes)]
    numbers: Any = validated(saved, kind, argument.name)
    if len(argument.axes) == 2 and len({len(row) for row in numbers}) != 1:
        raise InputError(f'"{argument.name}" must be a list of rows of equal length.')
    if argument.kind == "count":
        return numbers
    real = np.result_type(float, task.format.dtype)
    dtype = task.wide_type if argument.is_complex(task.precision) else real
    try:
        values: Any = np.array(numbers, dtype=object).astype(dtype)
    except ValueError:
        raise InputError(f'"{argument.name}" has a value that is not a number.') from None
    finite = values[~np.isinf(values)] if argument.kind == "bound" else values
    if not np.all(np.abs([finite.real, finite.imag]) <= task.format.largest):
        raise InputError(f'"{argument.name}" has a value that is not a finite {task.precision}.')
    return values


def _stored(entry: _SavedProblem, task: Task) -> Stored:
    choice(entry.stress, "stress", SUMMARIES)
    choice(entry.layout, "layout", LAYOUTS)
    if entry.before and entry.before.failure is not None:
        choice(entry.before.failure, "failure", FAILURES)
    names = [argument.name for argument in task.arguments]
    if set(entry.values) != set(names):
        raise InputError(f'For {task}, "values" must hold {", ".join(names)} and nothing else.')
    values = {a.name: _value(a, entry.values[a.name], task) for a in task.arguments}
    case = Case.of(task, values, entry.layout)
    if Task.of(case.problem).outputs != task.outputs:
        raise InputError(f'For {task}, "y" must have {task.outputs} columns.')
    if task.polynomial and (case.X.shape[1] != 1 or case.layout in ("fortran", "sparse")):
        raise InputError('A polynomial has one dense column in "X".')
    require_at_most(case.rows * case.columns, SAVED_ENTRIES, "Its size", "Use check for it.")
    if case.layout == "integer" and not all(
        np.all((part == np.rint(part)) & (np.abs(part) < np.float64(2**63)))
        for part in (case.X, case.y)
    ):
        raise InputError('The layout "integer" needs whole numbers that fit int64.')
    return Stored(entry.stress, case, entry.before)
