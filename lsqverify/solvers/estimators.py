"""Estimators in the style of scikit-learn: `fit(X, y)`, then `coef_` and `intercept_`."""

import copy
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lsqverify.errors import InputError
from lsqverify.solvers.solver import DENSE_LAYOUTS, LAYOUTS, Array, Solver, Task

_UNPENALISED = ("ols", "polynomial")
# The classes of scikit-learn whose objectives are known.
_MODELS = {
    "LinearRegression": (*_UNPENALISED, "nnls"),
    "Ridge": ("ridge",),
    "LassoLars": ("lasso",),
    "Lasso": ("lasso",),
    "ElasticNet": ("elastic-net", "lasso", "ridge"),
}


def is_estimator(candidate: object) -> bool:
    return callable(getattr(candidate, "fit", None))


def estimator_solver(estimator: Any, version: Callable[[], str]) -> Solver:
    """Each call fits a fresh copy, with the intercept and the penalties set to the problem's."""
    if inspect.isclass(estimator):
        try:
            estimator = estimator()
        except TypeError as error:
            raise InputError(
                f"{estimator.__name__} cannot be made without arguments ({error}). "
                "Pass an instance of it."
            ) from None
    family = _family(estimator)
    return Solver(
        type(estimator).__name__,
        partial(build_estimator, estimator),
        LAYOUTS if _takes_sparse(estimator) else DENSE_LAYOUTS,
        version=version,
        penalty_scale="1" if family else None,
    )


def _family(estimator: object) -> str | None:
    bases = [cls.__name__ for cls in type(estimator).__mro__ if cls.__module__[:8] == "sklearn."]
    # A class that derives from one of these inside scikit-learn has another objective.
    return bases[0] if bases and bases[0] in _MODELS else None


def _takes_sparse(estimator: Any) -> bool:
    try:
        promised = bool(estimator.__sklearn_tags__().input_tags.sparse)
    except AttributeError:  # Not scikit-learn's, or built on a mixin alone.
        return False
    # Ridge's tags promise sparse input for saga, which refuses it beside an intercept.
    return promised and getattr(estimator, "solver", "") != "saga"


def build_estimator(estimator: Any, task: Task) -> Callable[..., Array]:
    name, family = type(estimator).__name__, _family(estimator)
    if hasattr(estimator, "steps"):
        raise InputError(
            f"The coefficients inside a {name} belong to its transformed columns. Audit its last "
            "step, or a function that returns the coefficients of the columns of X."
        )
    if family and task.model not in _MODELS[family]:
        raise InputError(
            f"{name} does not solve {task.model}. Set the model to {_MODELS[family][0]}."
        )
    parameters = inspect.signature(estimator.fit).parameters.values()
    if task.weights and not any(
        item.name == "sample_weight" or item.kind is item.VAR_KEYWORD for item in parameters
    ):
        raise InputError(f"{name}.fit takes no sample_weight. Audit it without weights.")
    wanted = {"ridge": ["alpha"], "lasso": ["alpha"], "elastic-net": ["alpha", "l1_ratio"]}
    for attribute in wanted.get(task.model, []):
        if not hasattr(estimator, attribute):
            raise InputError(
                f"{name} has no attribute {attribute!r} to take the penalty. Audit a function of "
                f"({', '.join(task.arguments)}) that fits it and returns the coefficients."
            )
    return partial(_fit, estimator, task)


def elastic_net_terms(ridge: float, lasso: float, rows: float) -> tuple[float, float]:
    """α and ρ for the objective RSS/(2·rows) + α·(ρ‖β‖₁ + (1 − ρ)‖β‖²/2)."""
    total = ridge + lasso / 2
    return total / rows, lasso / 2 / total if total else 1.0


def penalties(task: Task, given: dict[str, Any]) -> tuple[float, float]:
    """The ridge and the lasso among a call's arguments."""
    named = {**given, task.model: given.get("lam")}
    return named.get("ridge", 0.0), named.get("lasso", 0.0)


def _settings(estimator: object, task: Task, given: dict[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {"fit_intercept": task.intercept}
    ridge, lasso = penalties(task, given)
    family = _family(estimator)
    if task.model == "nnls":
        settings["positive"] = True
    elif family in ("Lasso", "LassoLars", "ElasticNet"):
        rows = float(np.sum(given["w"], dtype=float)) if task.weights else len(given["y"])
        settings["alpha"], settings["l1_ratio"] = elastic_net_terms(ridge, lasso, rows)
    elif task.model == "elastic-net":
        # With penalty_scale="2n" the penalties arrive divided by 2n already.
        settings["alpha"], settings["l1_ratio"] = elastic_net_terms(ridge, lasso, 0.5)
    elif task.model not in _UNPENALISED:
        settings["alpha"] = given["lam"]
    return settings


def _fit(template: Any, task: Task, *arguments: Any) -> Array:
    given = dict(zip(task.arguments, arguments, strict=True))
    estimator = copy.deepcopy(template)
    for name, value in _settings(estimator, task, given).items():
        if hasattr(estimator, name):
            setattr(estimator, name, value)
    X, y = arguments[:2]
    if hasattr(X, "toarray") and not _takes_sparse(estimator):
        X = X.toarray()  # The settings, such as positive=True, took that form of input away.
    if task.model == "polynomial":
        # An estimator needs a column. A zero one leaves the constant to fit, as degree 0 asks.
        powers = np.arange(1, given["degree"] + 1, dtype=task.precision)
        X = np.asarray(X, task.precision)[:, None] ** powers if powers.size else 0 * X[:, None]
    estimator.fit(X, y, **({"sample_weight": given["w"]} if task.weights else {}))
    slopes = _flat(estimator.coef_)[: given.get("degree")]
    if not task.intercept:
        return slopes
    return np.append(_flat(getattr(estimator, "intercept_", [])), slopes)


def _flat(values: Any) -> Array:
    return np.ravel(values.tolist() if hasattr(values, "tolist") else values)
