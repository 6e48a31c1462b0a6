"""What an audit knows about a solver, and what it asks of one."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from numpy.typing import NDArray

from lsqverify.errors import InputError, LsqverifyError

Array = NDArray[Any]

PARAMETERS = {
    "ols": (),
    "wls": (),
    "ridge": ("lam",),
    "polynomial": ("degree",),
    "lasso": ("lam",),
    "elastic-net": ("ridge", "lasso"),
    "nnls": (),
}
"""By model, the arguments that follow X, y and the weights."""
MODELS = tuple(PARAMETERS)
INEQUALITY_MODELS = ("lasso", "elastic-net", "nnls")
"""The models whose answer has exact zeros, and no closed form."""
RIDGE_MODELS = ("ridge", "elastic-net")
LASSO_MODELS = ("lasso", "elastic-net")
PRECISIONS = ("float64", "float32")

DENSE_LAYOUTS = ("c", "fortran", "strided", "integer")
LAYOUTS = (*DENSE_LAYOUTS, "sparse")
"""Forms of X: C order, Fortran order, a view with gaps, an integer dtype, a SciPy CSR array."""


class SolverDied(LsqverifyError):
    """The solver's process ended during a call."""


class SolverHung(LsqverifyError):
    """The solver gave no answer within the time allowed."""


def require_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name}={value!r} is not known. Choose from {', '.join(choices)}.")


def require_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name}={value!r} must be a whole number, at least {least}.")


def require_switch(name: str, value: object) -> None:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be True or False here, not {type(value).__name__}.")


@dataclass(frozen=True)
class Task:
    """The form of solver that is wanted. The model "wls" is stored as "ols" with weights."""

    model: str = "ols"
    weights: bool = False
    intercept: bool = False
    precision: str = "float64"

    def __post_init__(self) -> None:
        require_choice("model", self.model, MODELS)
        require_choice("precision", self.precision, PRECISIONS)
        require_switch("weights", self.weights)
        require_switch("intercept", self.intercept)
        if self.model == "wls":
            object.__setattr__(self, "model", "ols")
            object.__setattr__(self, "weights", True)
        if self.model == "polynomial":
            # The constant is the zeroth power, so there is no form without it.
            object.__setattr__(self, "intercept", True)

    @property
    def arguments(self) -> tuple[str, ...]:
        """The names of the callable's arguments, in order."""
        data = ("x" if self.model == "polynomial" else "X", "y", *(("w",) if self.weights else ()))
        return data + PARAMETERS[self.model]

    def __str__(self) -> str:
        extras = [
            *(["weights"] if self.weights else []),
            *(["an intercept"] if self.intercept and self.model != "polynomial" else []),
        ]
        return f"{self.model}{' with ' if extras else ''}{' and '.join(extras)} in {self.precision}"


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
