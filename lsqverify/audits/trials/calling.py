"""One call to a solver, with a record of all that it did."""

import io
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from lsqverify.audits.options import Options
from lsqverify.limits import COLUMNS
from lsqverify.solvers.conventions import in_convention
from lsqverify.solvers.solver import Array, SolverDied, SolverHung
from lsqverify.solvers.task import Task
from lsqverify.strategies.case import Case

# Warning filters and sys.stdout belong to the process, so two audits must not swap them at once.
_CAPTURING = threading.RLock()
_UNRELATED_WARNINGS = (DeprecationWarning, FutureWarning, ImportWarning, ResourceWarning)
EXCERPT = 300
"""Characters that are kept of what a solver prints, warns or raises."""


class _Excerpt(io.BytesIO):
    """Keeps only the start, so that a solver which prints for ever does not fill the memory."""

    def write(self, data: Any) -> int:
        return super().write(data) if self.tell() < EXCERPT else len(data)

    def close(self) -> None:
        """The text is still to be read, whatever the solver does to its stream."""


@dataclass(frozen=True)
class Reply:
    coef: Array | list[str] | None = None
    """Strings are typed values, read from a file."""
    failure: str | None = None
    """Why there are no coefficients: "raised", "unusable", "hung", "died" or "unanswered"."""
    detail: str = ""
    warning: str = ""
    printed: str = ""
    changed: tuple[str, ...] = ()
    """The arguments that the solver wrote to."""
    std_errors: Array | None = None
    seconds: float = 0.0


def arguments(case: Case, penalty_scale: str) -> dict[str, Any]:
    """By the names that users know, what the solver is called with, before it is laid out."""
    task, values = case.task, in_convention(case.task, case.values, penalty_scale)
    values = values | ({"X": case.X[:, 0]} if task.polynomial else {})
    pairs = zip(task.parameter_names, task.arguments, strict=True)
    return {name: values[each.name] for name, each in pairs}


def _laid_out(name: str, value: Any, layout: str) -> Any:
    """Always a copy, so that the solver cannot reach the problem itself."""
    if not isinstance(value, np.ndarray):
        return value
    if layout == "integer" and name in ("X", "x", "y"):
        return value.astype(np.int64)
    if layout == "sparse" and name == "X":
        return scipy.sparse.csr_array(value)
    if layout == "strided":
        spread = np.full((*value.shape, 2), np.nan, value.dtype)
        spread[..., 0] = value
        return spread[..., 0]
    return value.copy(order="F" if layout == "fortran" else "C")


def _intact(passed: Any, original: Any) -> bool:
    return bool(
        np.array_equal(passed.toarray() if hasattr(passed, "toarray") else passed, original)
    )


def _coefficients(result: Any, task: Task) -> Array:
    # `tolist` is common to NumPy, torch and JAX, whatever the device, dtype or gradient.
    values = np.array(result.tolist() if hasattr(result, "tolist") else result, task.wide_type)
    return values.ravel() if values.ndim == 0 or values.shape[1:] == (1,) else values


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:EXCERPT].removesuffix(": ")


def _outcome(function: Callable[..., Any], given: list[Any], options: Options) -> Reply:
    task, std_errors = options.task, options.std_errors
    try:
        result = function(*given)
    except SolverHung as error:
        return Reply(failure="hung", detail=str(error))
    except SolverDied as error:
        return Reply(failure="died", detail=str(error))
    except SystemExit as error:
        return Reply(failure="died", detail=f"The solver called sys.exit({error.code!r}).")
    except Exception as error:
        return Reply(failure="raised", detail=_describe(error))
    wanted = 2 if std_errors else 1
    parts = result if std_errors and isinstance(result, tuple | list) else [result]
    with suppress(Exception):  # Conversion runs the result's own code, which may raise anything.
        arrays = [_coefficients(part, task) for part in parts if part is not None]
        if len(arrays) == wanted and all(array.size <= COLUMNS for array in arrays):
            return Reply(arrays[0], std_errors=arrays[1] if std_errors else None)
    kind = "complex" if task.is_complex else "real"
    form = (
        "a pair: coefficients and standard errors" if std_errors else f"{kind} coefficients alone"
    )
    detail = f"The solver must return {form}, not this {type(result).__name__}."
    return Reply(failure="unusable", detail=detail)


def call(function: Callable[..., Any], case: Case, options: Options) -> Reply:
    originals = arguments(case, options.penalty_scale)
    given = {name: _laid_out(name, value, case.layout) for name, value in originals.items()}
    excerpt = _Excerpt()
    output = io.TextIOWrapper(excerpt, "utf-8", "replace", write_through=True)
    with (
        _CAPTURING,
        warnings.catch_warnings(record=True, action="always") as caught,
        np.errstate(all="warn", under="ignore"),
        redirect_stdout(output),
        redirect_stderr(output),
    ):
        started = time.perf_counter()
        reply = _outcome(function, list(given.values()), options)
        seconds = time.perf_counter() - started
    cautions = [
        f"{item.category.__name__}: {item.message}"[:EXCERPT]
        for item in caught or ()
        if not issubclass(item.category, _UNRELATED_WARNINGS)
    ]
    return replace(
        reply,
        seconds=seconds,
        warning=cautions[0] if cautions else "",
        printed=excerpt.getvalue()[:EXCERPT].decode(errors="replace"),
        changed=tuple(name for name in given if not _intact(given[name], originals[name])),
    )
