"""The problem that a statsmodels result solved, its answer and its other figures."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from lsqverify.errors import InputError
from lsqverify.exact.numbers import rational
from lsqverify.problem.problem import Problem
from lsqverify.references.inference.estimators import USUAL_CLUSTERED
from lsqverify.references.inference.groups import group_codes
from lsqverify.references.solution import solution_of
from lsqverify.verdicts.claims import HETEROSKEDASTIC, Claims, Declared, Stated
from lsqverify.verdicts.kinds import Kind
from lsqverify.verdicts.ordering import order_of

STATSMODELS = Declared(usual_dof=True, wald=True, count_variance=False)
_LEVEL = Decimal("0.95")
_STATISTICS = {
    "nobs": Kind.ROWS,
    "df_model": Kind.MODEL_DOF,
    "df_resid": Kind.RESIDUAL_DOF,
    "ssr": Kind.RESIDUAL_SS,
    "ess": Kind.MODEL_SS,
    "mse_resid": Kind.RESIDUAL_MS,
    "rsquared": Kind.R_SQUARED,
    "rsquared_adj": Kind.ADJUSTED,
    "fvalue": Kind.F,
    "f_pvalue": Kind.F_P,
    "llf": Kind.LOG_LIKELIHOOD,
    "aic": Kind.AIC,
    "bic": Kind.BIC,
}
_FIXED_SCALE = "they are for a fixed scale other than 1. Put that scale in the weights"


def of_statsmodels(cov_type: str, declared: Declared) -> Declared:
    """With the errors that statsmodels means by this name."""
    if cov_type.upper() in HETEROSKEDASTIC:
        return replace(declared, errors=(cov_type.upper(),))
    match cov_type.lower():
        case "nonrobust":
            return replace(declared, errors=("classical",))
        case "fixed scale" | "fixed_scale":
            return replace(declared, errors=("known-sigma",), doubt=_FIXED_SCALE)
        case "cluster":
            return replace(declared, errors=("cluster",), corrections=(USUAL_CLUSTERED, "none"))
        case "hac":
            doubt = "they are HAC errors, but not those of Newey and West's weights"
            return replace(declared, errors=("HAC",), doubt=doubt)
    return replace(declared, errors=(), doubt=f"errors of the type {cov_type!r} are not supported")


def kinds_of(model: object) -> set[str]:
    return {kind.__name__ for kind in type(model).__mro__}


def no_intercept(name: str) -> InputError:
    return InputError(
        f"The Problem has an intercept, and the {name} was fitted without one. Fit it with one, "
        "or give the Problem intercept=False."
    )


def is_result(answer: Any) -> bool:
    return hasattr(answer, "params") and hasattr(answer, "model")


def _require_least_squares(result: Any) -> None:
    model, kinds = result.model, kinds_of(result.model)
    if "GLS" in kinds:
        raise InputError(
            "A GLS result is not read whole. Give the Problem its sigma as covariance=, and check "
            "result.params with std_errors=result.bse."
        )
    if "WLS" not in kinds:  # OLS is a WLS
        raise InputError(
            f"A {type(model).__name__} is not a known least-squares fit: instrumental variables "
            "and generalised linear models are not supported. Pass the result of statsmodels' OLS "
            "or WLS, or the coefficients themselves."
        )
    if model.exog is None:
        raise InputError("The result's data have been removed. Pass its params instead.")


def own_problem(result: Any) -> Problem:
    """From the design that the result keeps."""
    if not is_result(result):
        raise InputError(
            "check takes a Problem and an answer. Only a statsmodels result, which keeps its own "
            "data, can stand alone."
        )
    _require_least_squares(result)
    model = result.model
    ones = np.flatnonzero((model.exog == 1).all(axis=0))[: model.exog.shape[1] - 1][:1]
    names = [name for j, name in enumerate(model.exog_names) if j not in ones]
    return Problem(
        np.delete(model.exog, ones, axis=1), model.endog, intercept=bool(len(ones)), names=names
    )


def from_result(problem: Problem, result: Any) -> Claims:
    model = result.model
    _require_least_squares(result)
    if "Regularized" in type(result).__name__ and problem.model.is_plain:
        raise InputError(
            "The result of fit_regularized does not keep its penalty. State it in the Problem, as "
            "ridge= or lasso=."
        )
    labels, coef = list(model.exog_names), np.asarray(result.params)
    # Not k_constant, which is whatever the caller said in hasconst.
    ones = np.flatnonzero((model.exog == 1).all(axis=0))
    without = problem.replace(intercept=False) if len(problem.slopes) else None
    # The constant is the intercept unless the Problem's own columns hold or span it.
    if without and len(coef) == without.columns and _same_span(problem, without):
        problem = without
    elif len(ones):
        problem = problem.replace(intercept=True)
        labels[ones[0]] = "intercept"
    elif problem.intercept:
        raise no_intercept(type(model).__name__)
    if problem.schema.weighting is None and np.any(model.weights != 1):
        problem = problem.replace(weights=model.weights)
    as_given = not problem.intercept and len(ones) and len(coef) == problem.columns
    named = not as_given or set(labels) == set(problem.names)
    order = order_of(labels, problem.names) if named else list(range(len(coef)))
    return _with_figures(Claims(problem, coef[order]), result, order)


def _same_span(problem: Problem, without: Problem) -> bool:
    return not problem.intercept or solution_of(problem).rank == solution_of(without).rank


def _with_figures(claims: Claims, result: Any, order: Sequence[int]) -> Claims:
    """`order` has each coefficient's place in the result."""
    if getattr(result, "cov_type", None) is None or result.df_resid <= 0:
        return claims
    declared = of_statsmodels(result.cov_type, STATSMODELS)
    options = result.cov_kwds if declared.errors in (("cluster",), ("HAC",)) else {}
    declared = replace(declared, law="t" if result.use_t else "normal", lags=options.get("maxlags"))
    declared = replace(declared, centred=bool(result.k_constant))
    if "groups" in options and claims.problem.rows == result.nobs:
        groups = group_codes(options["groups"], claims.problem, slice(None))
        declared = replace(declared, groups=tuple(groups), usual_dof=options.get("adjust_df", True))
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        stated = tuple(_figures(result, order, claims.problem.names))
    errors = np.asarray(result.bse)[order]
    return replace(claims, std_errors=errors, stated=stated, declared=declared)


def _figures(result: Any, order: Sequence[int], names: Sequence[str]) -> Iterator[Stated]:
    def stated(kind: Kind, number: Any, **more: Any) -> Iterator[Stated]:
        if math.isfinite(value := float(np.squeeze(number))):
            yield Stated(kind, repr(value), rational(value), **more)

    lower, upper = np.asarray(result.conf_int()).T
    columns = {Kind.T: result.tvalues, Kind.P: result.pvalues, Kind.LOWER: lower, Kind.UPPER: upper}
    for kind, column in columns.items():
        for j, number in enumerate(np.asarray(column)[order]):
            yield from stated(kind, number, term=j, name=names[j], detail=_LEVEL)
    for attribute, kind in _STATISTICS.items():
        yield from stated(kind, getattr(result, attribute))
