"""The one saved format: problems, with the options that they are to be judged under."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lsqverify.audits.options import Options
from lsqverify.audits.stored.baseline import Before, Stored
from lsqverify.audits.trials.attempt import FAILURES
from lsqverify.errors import InputError
from lsqverify.limits import SAVED_ENTRIES, require_at_most
from lsqverify.saving import PathLike, load_json, save_json
from lsqverify.solvers.solver import (
    LASSO_MODELS,
    LAYOUTS,
    RIDGE_MODELS,
    Array,
    Task,
    require_choice,
    require_count,
)
from lsqverify.strategies.case import Case
from lsqverify.strategies.stresses import STRESSES

KIND, VERSION = "problems", 1


def case_to_dict(case: Case) -> dict[str, Any]:
    return {
        "X": case.X.tolist(),
        "y": case.y.tolist(),
        "weights": None if case.weights is None else case.weights.tolist(),
        "ridge": case.ridge,
        "lasso": case.lasso,
        "degree": case.degree,
        "layout": case.layout,
    }


def save_problems(path: PathLike, options: Options, problems: Iterable[Stored]) -> None:
    entries = [
        {"stress": stress, **case_to_dict(case), "before": before and before._asdict()}
        for stress, case, before in problems
    ]
    save_json(path, KIND, VERSION, {"options": options.to_dict(), "problems": entries})


def load_problems(path: PathLike) -> tuple[Options, list[Stored]]:
    body, place = load_json(path, KIND, VERSION), "the file"
    try:
        keywords, entries = _field(body, "options", dict), _field(body, "problems", list)
        if not entries:
            raise InputError("It holds no problems.")
        place = '"options"'
        options, problems = Options.from_keywords(keywords), []
        for number, entry in enumerate(entries, 1):
            place = f"problem {number}"
            problems.append(_stored(entry, options.task))
    except InputError as error:
        raise InputError(f"{path} is damaged, in {place}. {error} Save it again.") from None
    return options, problems


def _field(entry: object, name: str, *types: type) -> Any:
    if not isinstance(entry, dict) or name not in entry or type(entry[name]) not in types:
        raise InputError(f'"{name}" is missing or has the wrong type.')
    return entry[name]


def _floats(name: str, values: object, dimensions: int, precision: str) -> Array:
    cells = np.array(values, dtype=object)
    if cells.ndim != dimensions or not {type(cell) for cell in cells.flat} <= {int, float}:
        shape = ("a number", "a list of numbers", "a list of rows of equal length")[dimensions]
        raise InputError(f'"{name}" must be {shape}.')
    if not all(abs(cell) <= float(np.finfo(precision).max) for cell in cells.flat):
        raise InputError(f'"{name}" has a value that is not a finite {precision}.')
    return cells.astype(precision)


def _stored(entry: Any, task: Task) -> Stored:
    def floats(name: str, dimensions: int) -> Array:
        return _floats(name, _field(entry, name, list, int, float), dimensions, task.precision)

    stress, layout = _field(entry, "stress", str), _field(entry, "layout", str)
    require_choice("stress", stress, tuple(STRESSES))
    require_choice("layout", layout, LAYOUTS)
    case = Case(
        task,
        floats("X", 2),
        floats("y", 1),
        floats("weights", 1) if task.weights else None,
        float(floats("ridge", 0)) if task.model in RIDGE_MODELS else 0.0,
        float(floats("lasso", 0)) if task.model in LASSO_MODELS else 0.0,
        _field(entry, "degree", int) if task.model == "polynomial" else None,
        layout,
    )
    if case.degree is not None:
        require_count("degree", case.degree, 0)
        if case.X.shape[1] != 1 or layout in ("fortran", "sparse"):
            raise InputError('A polynomial has one dense column in "X".')
    require_at_most(case.rows * case.columns, SAVED_ENTRIES, "Its size", "Use check for it.")
    if layout == "integer" and not all(
        np.all((part == np.rint(part)) & (np.abs(part) < 2.0**63)) for part in (case.X, case.y)
    ):
        raise InputError('The layout "integer" needs whole numbers that fit int64.')
    _ = case.problem  # Checks shapes and signs.
    before = _field(entry, "before", dict, type(None))
    if before is None:
        return Stored(stress, case)
    failure = _field(before, "failure", str, type(None))
    if failure is not None:
        require_choice("failure", failure, FAILURES)
    digits = float(_floats("digits", _field(before, "digits", int, float), 0, "float64"))
    return Stored(stress, case, Before(failure, digits))
