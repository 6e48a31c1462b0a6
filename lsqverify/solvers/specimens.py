"""The built-in solvers, by name."""

from collections.abc import Callable
from functools import partial

from lsqverify.errors import InputError
from lsqverify.solvers import constrained, inequality, quadratic
from lsqverify.solvers.forms import QUADRATIC_PARTS, Method, solve_by
from lsqverify.solvers.known import library_version
from lsqverify.solvers.solver import Array, Solver, known_as
from lsqverify.solvers.task import HALF_PRECISIONS, Task

_USUAL = (*QUADRATIC_PARTS, *HALF_PRECISIONS, "complex", "lasso", "nonnegative", "bounds")


def _specimen(
    name: str,
    smooth: Method | None,
    kinked: Method | None = None,
    *,
    also: tuple[str, ...] = (),
    full_rank_only: bool = False,
) -> Solver:
    def build(task: Task) -> Callable[..., Array]:
        method = kinked if task.has_inequalities or task.equalities else smooth
        if method is None or not task.is_within((*_USUAL, *also)):
            raise InputError(f"{name} does not solve {task}. Try the solver 'recommended'.")
        return partial(solve_by, method, task)

    return Solver(
        name,
        build,
        full_rank_only=full_rank_only,
        version=partial(library_version, "numpy"),
        penalty_scale="1",
        naming=known_as(name),
    )


SPECIMENS = {
    solver.name: solver
    for solver in (
        _specimen("inverse", quadratic.inverse, full_rank_only=True),
        _specimen("cholesky", quadratic.cholesky, full_rank_only=True),
        _specimen("classical-gram-schmidt", quadratic.classical_gram_schmidt, full_rank_only=True),
        _specimen(
            "modified-gram-schmidt",
            quadratic.modified_gram_schmidt,
            also=("longdouble",),
            full_rank_only=True,
        ),
        _specimen("householder-qr", quadratic.householder_qr, full_rank_only=True),
        _specimen("svd", quadratic.svd),
        _specimen("pseudoinverse", quadratic.pseudoinverse),
        _specimen("lstsq", quadratic.lstsq),
        _specimen("coordinate-descent", None, inequality.coordinate_descent),
        _specimen("proximal-gradient", None, inequality.proximal_gradient),
        _specimen(
            "recommended",
            quadratic.equilibrated_svd,
            constrained.eliminate,
            also=("equalities", "longdouble", "sparse"),
        ),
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
