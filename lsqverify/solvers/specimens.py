"""The built-in solvers, by name."""

from collections.abc import Callable
from functools import partial

import numpy as np

from lsqverify.errors import InputError
from lsqverify.solvers import inequality, quadratic
from lsqverify.solvers.forms import INEQUALITY_PARTS, QUADRATIC_PARTS, Method, solve_by
from lsqverify.solvers.solver import Array, Solver, known_as
from lsqverify.solvers.task import Task


def _specimen(
    name: str, smooth: Method | None, kinked: Method | None = None, *, full_rank_only: bool = False
) -> Solver:
    def build(task: Task) -> Callable[..., Array]:
        method = kinked if task.has_inequalities else smooth
        if method is None:
            raise InputError(f"{name} does not solve {task}. Try the solver 'recommended'.")
        task.require(name, QUADRATIC_PARTS + INEQUALITY_PARTS)
        return partial(solve_by, method, task)

    return Solver(
        name,
        build,
        full_rank_only=full_rank_only,
        version=_numpy_version,
        penalty_scale="1",
        naming=known_as(name),
    )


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
