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


def known_as(name: str, module: str = "", plain_call: str | None = None) -> "Naming":
    imports = (f"import {module}",) if plain_call else ()
    return Naming(f'"{name}"', imports, (name,), is_callable=False, plain_call=plain_call)


@dataclass(frozen=True)
class Naming:
    """How a script or a command line refers to a solver."""

    python: str = "solver"
    """An expression that `audit` takes, after `import lsqverify as lv` and the imports."""
    imports: tuple[str, ...] = ()
    shell: tuple[str, ...] = ("FILE.py:FUNCTION",)
    is_callable: bool = True
    """Whether the expression is the plain callable itself."""
    plain_call: str | None = None
    """The library's own call on X and y, for a task with no weights, ridge or intercept."""
    by_name: str | None = None
    """An expression for `audit` that needs no import, if `python` does."""
    protocol: int | None = None
    """For a program, the version that it reads."""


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
    version: Callable[[], str] = str
    """Asked only when it is audited, since its library may be missing. By default it is empty."""
    penalty_scale: str | None = None
    """The convention where it is known, which then overrides the audit's keyword."""
    fits_intercept: bool = False
    """Whether it does by default. The audit's keyword overrides this."""
    naming: Naming = Naming()
