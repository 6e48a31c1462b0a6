"""The built-in solvers. One reduction gives each its weighted, ridge and polynomial forms."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lsqverify.errors import InputError
from lsqverify.solvers import inequality, quadratic
from lsqverify.solvers.quadratic import Array
from lsqverify.solvers.solver import INEQUALITY_MODELS, Solver, Task

Method = Callable[..., Array]


def _solve(method: Method, task: Task, *arguments: Any) -> Array:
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


def _specimen(
    name: str, smooth: Method | None, kinked: Method | None = None, *, full_rank_only: bool = False
) -> Solver:
    def build(task: Task) -> Callable[..., Array]:
        method = kinked if task.model in INEQUALITY_MODELS else smooth
        if method is None:
            raise InputError(f"{name} does not solve {task.model}. Try the solver 'recommended'.")
        return partial(_solve, method, task)

    return Solver(name, build, full_rank_only=full_rank_only, version=_numpy_version)


def _numpy_version() -> str:
    return f"numpy {np.__version__}"


SPECIMENS = {
    solver.name: solver
    for solver in (
        _specimen("inverse", quadratic.inverse, full_rank_only=True),
        _specimen("cholesky", quadratic.cholesky, full_rank_only=True),
        _specimen("classical-gram-schmidt", quadratic.classical_gram_schmidt, full_rank_only=True),
        _specimen("modified-gram-schmidt", quadratic.modified_gram_schmidt, full_rank_only=True),
        _specimen("householder-qr", quadratic.householder_qr, full_rank_only=True),
        _specimen("svd", quadratic.svd),
        _specimen("pseudoinverse", quadratic.pseudoinverse),
        _specimen("lstsq", quadratic.lstsq),
        _specimen("coordinate-descent", None, inequality.coordinate_descent),
        _specimen("proximal-gradient", None, inequality.proximal_gradient),
        _specimen("recommended", quadratic.equilibrated_svd, inequality.active_set),
    )
}


def specimens_for(task: Task) -> list[str]:
    """The names of the specimens that have a form for this task."""
    names = []
    for name, solver in SPECIMENS.items():
        try:
            solver.build(task)
        except InputError:
            continue
        names.append(name)
    return names
