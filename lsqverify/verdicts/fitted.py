"""Answers that carry more than numbers: fitted models, and coefficients under their names.

Everything is recognised by its attributes, so that none of those libraries is imported.
"""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from lsqverify.errors import InputError
from lsqverify.names import coefficient_order
from lsqverify.problem.problem import Problem

Unpacked = tuple[Problem, Any, Any]

_RIDGES = {"Ridge", "RidgeCV"}
_ELASTIC_NETS = {"ElasticNet", "ElasticNetCV", "LassoCV", "LassoLars", "LassoLarsCV"}
_SAME_PENALTY = 1e-12
"""A penalty converted by hand between two scales differs from ours by a few roundings."""


def unpack(problem: Problem, answer: Any) -> Unpacked:
    """Return the problem that `answer` claims to solve, its coefficients and standard errors.

    A scikit-learn estimator brings its penalty, intercept and sign constraint; a statsmodels
    result its intercept, weights and standard errors. Other answers come back unchanged.
    """
    if hasattr(answer, "get_params") and hasattr(answer, "fit"):
        return _estimator(problem, answer)
    if hasattr(answer, "params") and hasattr(answer, "model"):
        return _statsmodels_result(problem, answer)
    return problem, in_model_order(problem, answer), None


def in_model_order(problem: Problem, values: Any) -> Any:
    """The values of a dict, a Series or one line of a frame, by name. Others come back as given."""
    if isinstance(values, Mapping):
        ordered = list(values.values())
        return [ordered[place] for place in _order(list(values), problem.names)]
    if hasattr(values, "iloc") and values.ndim == 2 and min(values.shape) == 1 < values.size:
        values = values.squeeze()
    if hasattr(values, "iloc") and values.ndim == 1 and values.index.dtype.kind not in "iu":
        return values.to_numpy()[_order(values.index, problem.names)]
    return values


def _order(labels: Any, names: Sequence[str]) -> list[int]:
    return coefficient_order([str(label) for label in labels], names)


def _kinds(model: object) -> set[str]:
    return {kind.__name__ for kind in type(model).__mro__}


def _estimator(problem: Problem, estimator: Any) -> Unpacked:
    name, kinds = type(estimator).__name__, _kinds(estimator)
    if not kinds & {"LinearRegression", *_RIDGES, *_ELASTIC_NETS}:
        raise InputError(
            f"The objective of a {name} is not known. Pass a LinearRegression, Ridge, Lasso, "
            "LassoLars or ElasticNet (of a Pipeline, the last step, with the transformed X in "
            "the Problem), or the coefficients themselves."
        )
    if not hasattr(estimator, "coef_"):
        raise InputError(f"The {name} has not been fitted. Call its fit method first.")
    coef = np.asarray(estimator.coef_)
    if coef.ndim == 2 and len(coef) > 1:
        raise InputError(f"The {name} has {len(coef)} targets. Check each row of coef_ apart.")
    coef = coef.ravel()
    ridge, lasso = _penalties(problem, estimator, kinds)
    # A column of ones that the caller added is the intercept, unless the estimator penalised it.
    ones_column = problem.intercept and not estimator.fit_intercept and len(coef) == problem.columns
    if ones_column and (ridge or lasso or getattr(estimator, "positive", False)):
        raise InputError(
            f"The {name} treats its constant column like any other, and a Problem's intercept is "
            "free. Give the Problem the same X as the estimator, with intercept=False."
        )
    _keep_intercept(problem, estimator.fit_intercept or ones_column, name)
    problem = problem.replace(
        intercept=bool(estimator.fit_intercept or ones_column),
        ridge=_agreed("ridge", problem.ridge, ridge, name),
        lasso=_agreed("lasso", problem.lasso, lasso, name),
        nonnegative=bool(getattr(estimator, "positive", False) or problem.nonnegative),
    )
    if hasattr(estimator, "feature_names_in_"):
        slopes = problem.names[bool(estimator.fit_intercept) :]
        coef = coef[_order(estimator.feature_names_in_, slopes)]
    if estimator.fit_intercept:
        coef = np.concatenate([np.ravel(estimator.intercept_).astype(coef.dtype), coef])
    return problem, coef, None


def _keep_intercept(problem: Problem, fitted: bool, name: str) -> None:
    if problem.intercept and not fitted:
        raise InputError(
            f"The Problem has an intercept, and the {name} was fitted without one. Fit it with "
            "one, or give the Problem intercept=False."
        )


def _penalties(problem: Problem, estimator: Any, kinds: set[str]) -> tuple[Fraction, Fraction]:
    """The estimator's ridge and lasso penalties on our scale."""
    if "LinearRegression" in kinds:
        return Fraction(0), Fraction(0)
    alpha = _chosen(estimator, "alpha")
    if kinds & _RIDGES:
        return alpha, Fraction(0)
    # These minimise RSS/(2Σw) + α·ρ·‖β‖₁ + α·(1 − ρ)·‖β‖²/2.
    ratio = _chosen(estimator, "l1_ratio")
    total = problem.total_weight
    return total * alpha * (1 - ratio), 2 * total * alpha * ratio


def _chosen(estimator: Any, parameter: str) -> Fraction:
    """The value that cross-validation chose, or else the one set."""
    value = getattr(estimator, f"{parameter}_", getattr(estimator, parameter, 1))
    return Fraction(np.asarray(value).item())


def _agreed(penalty: str, stated: Fraction, fitted: Fraction, name: str) -> Fraction:
    if stated and not math.isclose(stated, fitted, rel_tol=_SAME_PENALTY):
        raise InputError(
            f"The Problem has {penalty}={float(stated):g}, and the {name} was fitted with what is "
            f"{penalty}={float(fitted):g} on that scale. Leave the penalty out of the Problem to "
            "check the estimator's own, or pass the coefficients to check them against yours."
        )
    return fitted


def _statsmodels_result(problem: Problem, result: Any) -> Unpacked:
    model = result.model
    if "WLS" not in _kinds(model):  # OLS is a WLS
        raise InputError(
            f"A statsmodels {type(model).__name__} is not a known least-squares fit. Pass the "
            "result of OLS or WLS, or the coefficients themselves."
        )
    if model.exog is None:
        raise InputError("The result's data have been removed. Pass its params instead.")
    _keep_intercept(problem, model.k_constant, type(model).__name__)
    labels, coef = list(model.exog_names), np.asarray(result.params)
    ones = np.flatnonzero((model.exog == 1).all(axis=0))
    # The constant is the intercept unless the Problem's X holds that column too.
    if len(coef) == problem.columns - problem.intercept:
        problem = problem.replace(intercept=False)
    elif len(ones):
        problem = problem.replace(intercept=True)
        labels[ones[0]] = "intercept"
    if not problem.weighted and np.any(model.weights != 1):
        problem = problem.replace(weights=model.weights)
    as_given = not problem.intercept and len(ones) and len(coef) == problem.columns
    named = not as_given or set(labels) == set(problem.names)
    order = _order(labels, problem.names) if named else list(range(len(coef)))
    classical = getattr(result, "cov_type", None) == "nonrobust" and result.df_resid > 0
    return problem, coef[order], np.asarray(result.bse)[order] if classical else None
