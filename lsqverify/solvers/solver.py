"""What an audit knows about a solver, and what it asks of one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from lsqverify.errors import LsqverifyError
from lsqverify.solvers.task import Task

Array = NDArray[Any]

DENSE_LAYOUTS = ("c", "fortran", "strided", "integer")
LAYOUTS = (*DENSE_LAYOUTS, "sparse")
"""Forms of X: C order, Fortran order, a view with gaps, an integer dtype, a SciPy CSR array."""


class SolverDied(LsqverifyError):
    """The solver's process ended during a call."""


class SolverHung(LsqverifyError):
    """The solver gave no answer within the time allowed."""


def _no_version() -> str:
    return ""


@dataclass(frozen=True)
class Solver:
    """A named family of plain callables, one for each task that it can do.

    `build` raises InputError for a task that the solver has no form for. The callable that it
    returns takes `Task.arguments` and returns the coefficients, the intercept first. If that has a
    `close` method, the audit calls it at the end.
    """

    name: str
    build: Callable[[Task], Callable[..., Any]]
    layouts: tuple[str, ...] = DENSE_LAYOUTS
    full_rank_only: bool = False
    version: Callable[[], str] = _no_version
    penalty_scale: str | None = None
    """The convention where it is known, which then overrides the audit's keyword."""
