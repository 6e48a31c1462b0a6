"""One reduction that gives a method its weighted, ridge, intercept and polynomial forms."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lsqverify.solvers.solver import INEQUALITY_MODELS, Array, Task

Method = Callable[..., Array]


def solve_by(method: Method, task: Task, *arguments: Any) -> Array:
    """`partial(solve_by, method, task)` is the task's plain callable.

    `method` is f(A, b) for a quadratic model, and f(A, b, up, down) as in `inequality` otherwise.
    """
    given = dict(zip(task.arguments, arguments, strict=True))
    A, b = (np.asarray(values, task.precision) for values in arguments[:2])
    if task.model == "polynomial":
        A = np.vander(A, given["degree"] + 1, increasing=True).astype(b.dtype)
    elif task.intercept:
        A = np.column_stack([np.ones_like(b), A])
    if task.weights:
        roots = np.sqrt(np.asarray(given["w"], b.dtype))
        A, b = A * roots[:, None], b * roots
    penalised = np.arange(A.shape[1]) >= task.intercept
    ridge = given["lam"] if task.model == "ridge" else given.get("ridge", 0)
    if ridge:
        rows = np.sqrt(b.dtype.type(ridge)) * np.eye(A.shape[1], dtype=b.dtype)[penalised]
        A, b = np.vstack([A, rows]), np.append(b, np.zeros(len(rows), b.dtype))
    if task.model not in INEQUALITY_MODELS:
        return method(A, b)
    up = np.where(penalised, given.get("lam", given.get("lasso", 0)), 0).astype(b.dtype)
    down = np.where(penalised, np.inf, 0).astype(b.dtype) if task.model == "nnls" else up
    return method(A, b, up, down)
