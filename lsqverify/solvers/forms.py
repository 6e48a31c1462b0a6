"""One reduction that gives a method for min ‖Ax − b‖ every form that a task can have."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lsqverify.solvers.constrained import Constraints
from lsqverify.solvers.factors import back_substitute, cholesky_factor, power_of_two_scales
from lsqverify.solvers.families import Values
from lsqverify.solvers.solver import Array
from lsqverify.solvers.task import HALF_PRECISIONS, Task

Method = Callable[..., Array]

QUADRATIC_PARTS = (
    "weights",
    "covariance",
    "polynomial",
    "ridge",
    "per_coefficient",
    "tikhonov",
    "prior",
    "standardize",
    "outputs",
)
"""What `stacked` turns into rows and right-hand sides."""


def working_type(task: Task) -> np.dtype[Any]:
    """Half precision is held in float32, as libraries do, and only the answer is rounded."""
    return np.dtype("float32" if task.precision in HALF_PRECISIONS else task.precision)


def design_of(task: Task, given: Values) -> Array:
    """X with its column of ones, or the powers of x."""
    stored = given["X"]
    X = np.asarray(stored.toarray() if hasattr(stored, "toarray") else stored, working_type(task))
    if task.polynomial:
        powers = np.vander(X.ravel(), given["degree"] + 1, increasing=True).astype(X.dtype)
        return powers if task.intercept else powers[:, 1:]
    return np.column_stack([np.ones(len(X), X.dtype), X]) if task.intercept else X


def penalty_units(task: Task, given: Values) -> Array:
    """What each slope is multiplied by in the penalties: its column's standard deviation, or 1."""
    X = design_of(task, given).real
    X = X[:, 1:] if task.intercept else X
    if not task.standardize:
        return np.ones(X.shape[1], X.dtype)
    return deviations(X, np.asarray(given.get("w", np.ones(len(X))), X.dtype))


def deviations(columns: Array, weights: Array) -> Array:
    """Weighted, and over Σw. Measuring from one of the rows leaves a constant column exactly 0."""
    shifted = columns - columns[np.argmax(weights)]
    scales, shares = power_of_two_scales(shifted), weights / weights.sum()
    centred = shifted / scales - shares @ (shifted / scales)
    return np.asarray(np.sqrt(shares @ centred**2) * scales)


def _over_all(task: Task, over_slopes: Array, for_intercept: float = 0) -> Array:
    """With an entry for the intercept before each row, if there is one."""
    return np.insert(over_slopes, 0, for_intercept, axis=-1) if task.intercept else over_slopes


def stacked(task: Task, given: Values) -> tuple[Array, Array]:
    """A and b for which ‖Ax − b‖² is the quadratic part of the objective."""
    A = design_of(task, given)
    b, real = np.asarray(given["y"], A.dtype).reshape(len(A), -1), A.real.dtype
    if task.weights:
        roots = np.sqrt(np.asarray(given["w"], real))[:, None]
        A, b = A * roots, b * roots
    if "V" in given:
        R = cholesky_factor(np.asarray(given["V"], A.dtype))
        A, b = (back_substitute(R, each, transposed=True) for each in (A, b))
    if np.any(given.get("ridge")):
        rows = np.diag(np.sqrt(np.asarray(given["ridge"], real)) * penalty_units(task, given))
        A, b = np.vstack([A, _over_all(task, rows)]), np.pad(b, ((0, len(rows)), (0, 0)))
    if "L" in given:
        rows = np.asarray(given["L"], A.dtype) * penalty_units(task, given)
        centre = rows @ np.asarray(given.get("prior", np.zeros(rows.shape[1])), A.dtype)
        A = np.vstack([A, _over_all(task, rows)])
        b = np.vstack([b, np.repeat(centre[:, None], b.shape[1], axis=1)])
    return A, b.reshape(len(b), *np.shape(given["y"])[1:])


def constraints_of(task: Task, given: Values) -> Constraints:
    """Whatever the task lacks is there in the form that has no effect."""
    units = penalty_units(task, given)
    lower, upper, lasso = (
        np.full_like(units, given.get(name, absent))
        for name, absent in (("lower", -np.inf), ("upper", np.inf), ("lasso", 0))
    )
    return Constraints(
        _over_all(task, np.maximum(lower, 0) if task.nonnegative else lower, -np.inf),
        _over_all(task, upper, np.inf),
        _over_all(task, lasso),
        _over_all(task, np.asarray(given.get("C", np.zeros((0, len(units)))), working_type(task))),
        np.asarray(given.get("d", ()), working_type(task)),
        _over_all(task, units),
    )


def solve_by(method: Method, task: Task, *arguments: Any) -> Array:
    """`partial(solve_by, method, task)` is the task's plain callable.

    `method` is f(A, b) for a quadratic model, and f(A, b, constraints) for any other.
    It is called once for each output.
    """
    given = task.named(arguments)
    A, b = stacked(task, given)
    others = [constraints_of(task, given)] if task.has_inequalities or task.equalities else []
    if task.outputs == 1:
        answer = method(A, b, *others)
    else:
        answer = np.column_stack([method(A, column, *others) for column in b.T])
    return task.format.round(answer) if task.precision in HALF_PRECISIONS else answer
