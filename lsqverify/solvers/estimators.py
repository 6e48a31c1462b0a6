"""Estimators in the style of scikit-learn: `fit(X, y)`, then `coef_` and `intercept_`."""

import copy
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lsqverify.errors import InputError
from lsqverify.solvers.families import Values
from lsqverify.solvers.solver import DENSE_LAYOUTS, LAYOUTS, Array, Naming, Solver
from lsqverify.solvers.task import UNUSUAL_PRECISIONS, Task

_GENERAL_PARTS = ("weights", "polynomial", "nonnegative", "outputs")
_PENALTIES = {
    "LinearRegression": (),
    "Ridge": ("ridge",),
    "LassoLars": ("lasso",),
    "Lasso": ("lasso",),
    "ElasticNet": ("ridge", "lasso"),
}
"""The classes of scikit-learn whose objectives are known."""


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
    return Solver(
        type(estimator).__name__,
        partial(build_estimator, estimator),
        LAYOUTS if _takes_sparse(estimator) else DENSE_LAYOUTS,
        version=version,
        penalty_scale="1" if _known_class(estimator) else None,
        fits_intercept=bool(getattr(estimator, "fit_intercept", False)),
        naming=_naming(estimator),
    )


def _naming(estimator: object) -> Naming:
    """scikit-learn prints an estimator as the call that makes it."""
    kind, text = type(estimator), " ".join(repr(estimator).split())
    if text.startswith(f"{kind.__name__}(") and "..." not in text and kind.__module__ != "__main__":
        return Naming(text, (f"from {kind.__module__} import {kind.__name__}",), is_callable=False)
    return Naming("estimator", is_callable=False)


def _known_class(estimator: object) -> str | None:
    bases = [cls.__name__ for cls in type(estimator).__mro__ if cls.__module__[:8] == "sklearn."]
    # A class that derives from one of these inside scikit-learn has another objective.
    return bases[0] if bases and bases[0] in _PENALTIES else None


def _takes_sparse(estimator: Any) -> bool:
    try:
        promised = bool(estimator.__sklearn_tags__().input_tags.sparse)
    except AttributeError:  # Not scikit-learn's, or built on a mixin alone.
        return False
    # Ridge's tags promise sparse input for saga, which refuses it beside an intercept.
    return promised and getattr(estimator, "solver", "") != "saga"


def build_estimator(estimator: Any, task: Task) -> Callable[..., Array]:
    name, known = type(estimator).__name__, _known_class(estimator)
    if hasattr(estimator, "steps"):
        raise InputError(
            f"The coefficients inside a {name} belong to its transformed columns. Audit its last "
            "step, or a function that returns the coefficients of the columns of X."
        )
    takes = (*_GENERAL_PARTS, "sparse") if _takes_sparse(estimator) else _GENERAL_PARTS
    if known:
        task.require(name, takes, needs=_PENALTIES[known])
    else:
        task.require(
            name, (*takes, *UNUSUAL_PRECISIONS, "complex", "standardize", "ridge", "lasso")
        )
    parameters = inspect.signature(estimator.fit).parameters.values()
    if task.weights and not any(
        item.name == "sample_weight" or item.kind is item.VAR_KEYWORD for item in parameters
    ):
        raise InputError(f"{name}.fit takes no sample_weight. Audit it without weights.")
    for attribute in _attributes_for(task):
        if not hasattr(estimator, attribute):
            raise InputError(
                f"{name} has no attribute {attribute!r} to take the penalty. Audit a function of "
                f"({', '.join(task.parameter_names)}) that fits it and returns the coefficients."
            )
    return partial(_fit, estimator, task)


def _attributes_for(task: Task) -> tuple[str, ...]:
    if task.ridge and task.lasso:
        return "alpha", "l1_ratio"
    return ("alpha",) if task.ridge or task.lasso else ()


def elastic_net_terms(given: Values, rows: float | None = None) -> tuple[float, float]:
    """α and ρ for the objective RSS/(2·rows) + α·(ρ‖β‖₁ + (1 − ρ)‖β‖²/2)."""
    if rows is None:
        rows = float(np.sum(given["w"], dtype=float)) if "w" in given else len(given["y"])
    ridge, lasso = given.get("ridge", 0.0), given.get("lasso", 0.0)
    total = ridge + lasso / 2
    return total / rows, lasso / 2 / total if total else 1.0


def _settings(estimator: object, task: Task, given: Values) -> dict[str, Any]:
    settings: dict[str, Any] = {"fit_intercept": task.intercept}
    if task.nonnegative:
        settings["positive"] = True
    if _known_class(estimator) in ("Lasso", "LassoLars", "ElasticNet"):
        settings["alpha"], settings["l1_ratio"] = elastic_net_terms(given)
    elif task.ridge and task.lasso:
        # With penalty_scale="2n" the penalties arrive divided by 2n already.
        settings["alpha"], settings["l1_ratio"] = elastic_net_terms(given, rows=0.5)
    elif task.ridge or task.lasso:
        settings["alpha"] = given["ridge" if task.ridge else "lasso"]
    return settings


def _unfitted_copy(template: Any) -> Any:
    """With warm_start, coefficients of another shape would be handed to compiled code."""
    if hasattr(template, "__sklearn_clone__"):
        return template.__sklearn_clone__()
    estimator = copy.deepcopy(template)
    for learned in ("coef_", "intercept_"):
        getattr(estimator, "__dict__", {}).pop(learned, None)
    return estimator


def _fit(template: Any, task: Task, *arguments: Any) -> Array:
    given = task.named(arguments)
    estimator = _unfitted_copy(template)
    for name, value in _settings(estimator, task, given).items():
        if hasattr(estimator, name):
            setattr(estimator, name, value)
    X, y = arguments[:2]
    if hasattr(X, "toarray") and not _takes_sparse(estimator):
        X = X.toarray()  # The settings, such as positive=True, took that form of input away.
    if task.polynomial:
        # An estimator needs a column. A zero one leaves the constant to fit, as degree 0 asks.
        powers = np.arange(1, given["degree"] + 1, dtype=task.format.dtype)
        X = np.asarray(X, task.format.dtype)[:, None] ** powers if powers.size else 0 * X[:, None]
    estimator.fit(X, y, **({"sample_weight": given["w"]} if task.weights else {}))
    # coef_ has a row for each output, and the answer a column.
    answer = _flat(estimator.coef_).reshape(task.outputs, -1).T[: given.get("degree")]
    if task.intercept:
        intercepts = _flat(getattr(estimator, "intercept_", [])).reshape(-1, task.outputs)
        answer = np.vstack([intercepts, answer])
    return answer if task.outputs > 1 else answer[:, 0]


def _flat(values: Any) -> Array:
    return np.ravel(values.tolist() if hasattr(values, "tolist") else values)
