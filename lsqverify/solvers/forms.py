"""One reduction that gives a method its weighted, ridge, intercept and polynomial forms."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lsqverify.solvers.families import Values
from lsqverify.solvers.solver import Array
from lsqverify.solvers.task import Task

Method = Callable[..., Array]

QUADRATIC_PARTS = ("weights", "polynomial", "ridge")
INEQUALITY_PARTS = ("lasso", "nonnegative")
"""With QUADRATIC_PARTS, all that `solve_by` can reduce."""


def design_of(task: Task, given: Values) -> Array:
    """X with its column of ones, or the powers of x."""
    X = np.asarray(given["X"], task.precision)
    if task.polynomial:
        powers = np.vander(X.ravel(), given["degree"] + 1, increasing=True).astype(X.dtype)
        return powers if task.intercept else powers[:, 1:]
    return np.column_stack([np.ones(len(X), X.dtype), X]) if task.intercept else X


def stacked(task: Task, given: Values) -> tuple[Array, Array]:
    """A and b for which ‖Ax − b‖² is the quadratic part of the objective."""
    A, b = design_of(task, given), np.asarray(given["y"], task.precision)
    if task.weights:
        roots = np.sqrt(np.asarray(given["w"], b.dtype))
        A, b = A * roots[:, None], b * roots
    if given.get("ridge"):
        identity = np.eye(A.shape[1], dtype=b.dtype)
        rows = np.sqrt(b.dtype.type(given["ridge"])) * identity[_slopes(task, A)]
        A, b = np.vstack([A, rows]), np.append(b, np.zeros(len(rows), b.dtype))
    return A, b


def _slopes(task: Task, A: Array) -> Array:
    return np.arange(1 if task.intercept else 0, A.shape[1])


def solve_by(method: Method, task: Task, *arguments: Any) -> Array:
    """`partial(solve_by, method, task)` is the task's plain callable.

    `method` is f(A, b) for a quadratic model, and f(A, b, up, down) as in `inequality` otherwise.
    """
    given = task.named(arguments)
    A, b = stacked(task, given)
    if not task.has_inequalities:
        return method(A, b)
    up, down = np.zeros((2, A.shape[1]), b.dtype)
    slopes, lasso = _slopes(task, A), given.get("lasso", 0)
    up[slopes], down[slopes] = lasso, np.inf if task.nonnegative else lasso
    return method(A, b, up, down)
