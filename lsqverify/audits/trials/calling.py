"""One call to a solver, with a record of all that it did."""

import io
import threading
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from lsqverify.limits import SAVED_ENTRIES
from lsqverify.solvers.solver import Array, SolverDied, SolverHung
from lsqverify.strategies.case import Case

# Warning filters and sys.stdout belong to the process, so two audits must not swap them at once.
_CAPTURING = threading.RLock()
_UNRELATED_WARNINGS = (DeprecationWarning, FutureWarning, ImportWarning, ResourceWarning)
_EXCERPT = 300


class _Excerpt(io.BytesIO):
    """Keeps only the start, so that a solver which prints for ever does not fill the memory."""

    def write(self, data: Any) -> int:
        return super().write(data) if self.tell() < _EXCERPT else len(data)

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


def arguments(case: Case, penalty_scale: str) -> dict[str, Any]:
    """By the names that users know, what the solver is called with, before it is laid out."""
    task, total = case.task, float(case.problem.total_weight) if "n" in penalty_scale else 1
    divisor = {"1": 1, "2": 2, "n": total, "2n": 2 * total}[penalty_scale]
    values = case.values | ({"X": case.X[:, 0]} if task.polynomial else {})
    return {
        name: values[each.name] / divisor if each.kind == "penalty" else values[each.name]
        for name, each in zip(task.parameter_names, task.arguments, strict=True)
    }


def _laid_out(name: str, value: Any, layout: str) -> Any:
    """Always a copy, so that the solver cannot reach the problem itself."""
    if not isinstance(value, np.ndarray):
        return value
    if layout == "integer" and name in ("X", "x", "y"):
        return value.astype(np.int64)
    if layout == "sparse" and name == "X":
        return sparse.csr_array(value)
    if layout == "strided":
        spread = np.full((*value.shape, 2), np.nan, value.dtype)
        spread[..., 0] = value
        return spread[..., 0]
    return value.copy(order="F" if layout == "fortran" else "C")


def _intact(passed: Any, original: Any) -> bool:
    return bool(np.array_equal(passed.toarray() if sparse.issparse(passed) else passed, original))


def _coefficients(result: Any) -> Array:
    # `tolist` is common to NumPy, torch and JAX, whatever the device, dtype or gradient.
    values = np.array(result.tolist() if hasattr(result, "tolist") else result, dtype=np.float64)
    return values.ravel() if values.ndim == 0 or values.shape[1:] == (1,) else values


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:_EXCERPT].removesuffix(": ")


def _outcome(
    function: Callable[..., Any], given: list[Any]
) -> tuple[Array | None, str | None, str]:
    try:
        result = function(*given)
    except SolverHung as error:
        return None, "hung", str(error)
    except SolverDied as error:
        return None, "died", str(error)
    except SystemExit as error:
        return None, "died", f"The solver called sys.exit({error.code!r})."
    except Exception as error:
        return None, "raised", _describe(error)
    if result is not None:
        try:
            if (values := _coefficients(result)).size <= SAVED_ENTRIES:
                return values, None, ""
        except Exception:  # Conversion runs the result's own code, which may raise anything.
            pass
    kind = type(result).__name__
    return None, "unusable", f"The solver must return real coefficients alone, not this {kind}."


def call(function: Callable[..., Any], case: Case, penalty_scale: str) -> Reply:
    originals = arguments(case, penalty_scale)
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
        coef, failure, detail = _outcome(function, list(given.values()))
    cautions = [
        f"{item.category.__name__}: {item.message}"[:_EXCERPT]
        for item in caught or ()
        if not issubclass(item.category, _UNRELATED_WARNINGS)
    ]
    return Reply(
        coef,
        failure,
        detail,
        warning=cautions[0] if cautions else "",
        printed=excerpt.getvalue()[:_EXCERPT].decode(errors="replace"),
        changed=tuple(name for name in given if not _intact(given[name], originals[name])),
    )
