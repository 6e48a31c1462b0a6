"""The solvers of other libraries, with their default settings and their conventions translated.

A library is imported only when one of its solvers is built.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.metadata import version
from types import ModuleType
from typing import Any

import numpy as np

from lsqverify.errors import InputError
from lsqverify.solvers import lapack
from lsqverify.solvers.constrained import Constraints
from lsqverify.solvers.estimators import build_estimator, elastic_net_terms
from lsqverify.solvers.forms import QUADRATIC_PARTS, design_of, solve_by, stacked
from lsqverify.solvers.solver import DENSE_LAYOUTS, LAYOUTS, Array, Solver, known_as
from lsqverify.solvers.task import Task

Adapter = Callable[..., Any]
"""Takes the library's module, the task and then the task's arguments."""

_UNPENALISED = ("weights", "polynomial")
_ANY_ROWS = (*QUADRATIC_PARTS, "complex")
_DAMPED = ("weights", "covariance", "polynomial", "outputs", "complex")
_PLAIN_CALLS = {
    "numpy.lstsq": "numpy.linalg.lstsq(X, y)[0]",
    "numpy.pinv": "numpy.linalg.pinv(X) @ y",
    "scipy.lstsq": "scipy.linalg.lstsq(X, y)[0]",
    "scipy.pinv": "scipy.linalg.pinv(X) @ y",
    "scipy.lsqr": "scipy.sparse.linalg.lsqr(X, y)[0]",
    "scipy.lsmr": "scipy.sparse.linalg.lsmr(X, y)[0]",
    "scipy.nnls": "scipy.optimize.nnls(X, y)[0]",
    "statsmodels.OLS": "statsmodels.regression.linear_model.OLS(y, X).fit().params",
}
"""So that a reproducer needs only the library."""


def _distribution(module: str) -> str:
    package = module.partition(".")[0]
    return "scikit-learn" if package == "sklearn" else package


def library_version(module: str) -> str:
    return f"{_distribution(module)} {version(_distribution(module))}"


def _load(name: str, module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        remedy = f"Install it with: pip install {_distribution(module)}"
        raise InputError(f"{name} cannot be loaded ({error}). {remedy}") from None


def _of_library(
    name: str, module: str, build: Callable[[Task], Callable[..., Any]], sparse: bool
) -> Solver:
    return Solver(
        name,
        build,
        LAYOUTS if sparse else DENSE_LAYOUTS,
        version=partial(library_version, module),
        penalty_scale="1",
        naming=known_as(name, module, _PLAIN_CALLS.get(name)),
    )


def _function(
    name: str,
    module: str,
    adapter: Adapter,
    takes: tuple[str, ...] = _ANY_ROWS,
    needs: tuple[str, ...] = (),
    sparse: bool = False,
) -> Solver:
    def build(task: Task) -> Callable[..., Any]:
        task.require(name, (*takes, "sparse") if sparse else takes, needs)
        if task.through_origin and "polynomial" in needs:
            raise InputError(f"{name} always fits a constant. Leave out through_origin.")
        return partial(adapter, _load(name, module), task)

    return _of_library(name, module, build, sparse)


def _drivers(
    routine: str,
    module: str,
    adapter: Adapter,
    takes: tuple[str, ...] = _ANY_ROWS,
    needs: tuple[str, ...] = (),
    full_rank_only: bool = True,
) -> list[Solver]:
    """One solver for each of LAPACK's first letters, which fixes its precision."""

    def driver(prefix: str, precision: str) -> Solver:
        general = _function(f"lapack.{prefix}{routine}", module, adapter, takes, needs)

        def build(task: Task) -> Callable[..., Any]:
            if task.precision != precision:
                raise InputError(f"{general.name} works in {precision}. Set the precision to that.")
            return general.build(task)

        return replace(general, build=build, full_rank_only=full_rank_only)

    return [driver(*pair) for pair in lapack.PREFIXES.items()]


def _estimator(kind: str, sparse: bool = True, **settings: str) -> Solver:
    name, module = ".".join(["sklearn", kind, *settings.values()]), "sklearn.linear_model"

    def build(task: Task) -> Callable[..., Any]:
        seeded = {"random_state": 0} if kind == "Ridge" else {}
        return build_estimator(getattr(_load(name, module), kind)(**settings, **seeded), task)

    return replace(_of_library(name, module, build, sparse), fits_intercept=True)


def _lstsq(linalg: Any, task: Task, *arguments: Any, **options: str) -> Array:
    return np.asarray(linalg.lstsq(*stacked(task, task.named(arguments)), **options)[0])


def _pinv(linalg: Any, task: Task, *arguments: Any) -> Array:
    A, b = stacked(task, task.named(arguments))
    return np.asarray(linalg.pinv(A) @ b)


def _polyfit(numpy: Any, task: Task, x: Array, y: Array, *rest: Any) -> Any:
    squares = np.sum(stacked(task, task.named((x, y, *rest)))[0] ** 2, axis=0)
    if x.any() and not squares.all():
        raise FloatingPointError(
            "polyfit was not called. The norm of a power of x underflows, so it would divide by "
            "zero and hand infinities to LAPACK, which then raises or never returns."
        )
    # It multiplies the residuals by its weights, and puts the highest power first.
    return numpy.polyfit(x, y, rest[-1], w=np.sqrt(rest[0]) if task.weights else None)[::-1]


def _polynomial_fit(polynomial: Any, task: Task, x: Array, y: Array, *rest: Any) -> Array:
    roots = np.sqrt(rest[0]) if task.weights else None
    # It fits in a shifted variable, and converting drops trailing zeros.
    coefficients = polynomial.Polynomial.fit(x, y, rest[-1], w=roots).convert().coef
    return np.pad(coefficients, (0, rest[-1] + 1 - len(coefficients)))


def _krylov(linalg: Any, task: Task, X: Any, *rest: Any, method: str) -> Array:
    stored = type(X) if hasattr(X, "toarray") else np.asarray
    damp = 0.0
    if task.is_within((*_DAMPED, "sparse"), needs=("ridge",)) and not task.intercept:
        # damp would penalise an intercept too, so with one the ridge goes in as rows.
        damp, rest = np.sqrt(rest[-1]), (*rest[:-1], 0.0)
    iterate = getattr(linalg, method)
    return solve_by(lambda A, b: iterate(stored(A), b, damp=damp)[0], task, X, *rest)


def _nnls(optimize: Any, task: Task, *arguments: Any) -> Array:
    def solve(A: Array, b: Array, _: Constraints) -> Any:
        if not task.intercept:
            return optimize.nnls(A, b)[0]
        # Every coefficient is bounded, so the free intercept is projected out first.
        ones, X = A[:, 0], A[:, 1:]
        means, level = ones @ X / (ones @ ones), ones @ b / (ones @ ones)
        slopes = optimize.nnls(X - np.outer(ones, means), b - ones * level)[0]
        return np.append(level - means @ slopes, slopes)

    return solve_by(solve, task, *arguments)


def _lsq_linear(optimize: Any, task: Task, *arguments: Any, method: str) -> Array:
    def solve(A: Array, b: Array, given: Constraints) -> Any:
        return optimize.lsq_linear(A, b, (given.lower, given.upper), method=method).x

    return solve_by(solve, task, *arguments)


def _statsmodel(models: Any, task: Task, given: dict[str, Any], kind: str = "OLS") -> Any:
    X = design_of(task, given) if task.intercept or task.polynomial else given["X"]
    if task.weights:
        return models.WLS(given["y"], X, weights=given["w"])
    return getattr(models, kind)(given["y"], X)


def _fit(models: Any, task: Task, *arguments: Any, kind: str, method: str) -> Any:
    return _statsmodel(models, task, task.named(arguments), kind).fit(method=method).params


def _fit_regularized(models: Any, task: Task, *arguments: Any) -> Any:
    given = task.named(arguments)
    model = _statsmodel(models, task, given)
    alpha, share = elastic_net_terms(given)
    # A constant column is penalised like any other unless its own α is zero.
    alphas = np.append(0, np.full(given["X"].shape[1], alpha)) if task.intercept else alpha
    return model.fit_regularized(alpha=alphas, L1_wt=share if task.lasso else 0).params


_POLYNOMIAL = ("weights",), ("polynomial",)
_CYTHON_LAPACK = "scipy.linalg.cython_lapack"
_STATSMODELS = "statsmodels.regression.linear_model"
_ALL = (
    _function("numpy.lstsq", "numpy.linalg", _lstsq),
    _function("numpy.pinv", "numpy.linalg", _pinv),
    _function("numpy.polyfit", "numpy", _polyfit, *_POLYNOMIAL),
    _function("numpy.Polynomial.fit", "numpy.polynomial", _polynomial_fit, *_POLYNOMIAL),
    _function("scipy.lstsq", "scipy.linalg", _lstsq),
    *(
        _function(f"scipy.lstsq.{driver}", "scipy.linalg", partial(_lstsq, lapack_driver=driver))
        for driver in ("gelsd", "gelsy", "gelss")
    ),
    _function("scipy.pinv", "scipy.linalg", _pinv),
    *(
        _function(
            f"scipy.{name}", "scipy.sparse.linalg", partial(_krylov, method=name), sparse=True
        )
        for name in ("lsqr", "lsmr")
    ),
    _function("scipy.nnls", "scipy.optimize", _nnls, QUADRATIC_PARTS, ("nonnegative",)),
    *(
        _function(
            f"scipy.lsq_linear{suffix}",
            "scipy.optimize",
            partial(_lsq_linear, method=method),
            QUADRATIC_PARTS,
            ("bounds", "nonnegative"),
        )
        for suffix, method in (("", "trf"), (".bvls", "bvls"))
    ),
    *_drivers("gels", "scipy.linalg", lapack.gels),
    *_drivers("gelsd", "scipy.linalg", lapack.gelsd, full_rank_only=False),
    *_drivers("gglse", "scipy.linalg", lapack.gglse, needs=("equalities",)),
    *_drivers("ggglm", _CYTHON_LAPACK, lapack.ggglm, ("polynomial", "complex"), ("covariance",)),
    _estimator("LinearRegression"),
    _estimator("Ridge"),
    *(_estimator("Ridge", sparse=False, solver=name) for name in ("cholesky", "svd", "saga")),
    *(_estimator("Ridge", solver=name) for name in ("lsqr", "sparse_cg", "sag")),
    _estimator("Lasso"),
    _estimator("ElasticNet"),
    _estimator("LassoLars", sparse=False),
    *(
        _function(
            f"statsmodels.{kind}{suffix}",
            _STATSMODELS,
            partial(_fit, kind=kind, method=method),
            _UNPENALISED,
        )
        for kind in ("OLS", "WLS")
        for suffix, method in (("", "pinv"), (".qr", "qr"))
    ),
    _function(
        "statsmodels.fit_regularized",
        _STATSMODELS,
        _fit_regularized,
        takes=("weights",),
        needs=("lasso", "ridge"),
    ),
)
LIBRARY_SOLVERS = {solver.name: solver for solver in _ALL}
