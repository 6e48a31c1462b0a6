"""The figures that a statsmodels result holds beside its coefficients."""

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
from lsqverify.verdicts.claims import HETEROSKEDASTIC, Claims, Declared, Stated
from lsqverify.verdicts.kinds import Kind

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


def is_result(answer: Any) -> bool:
    return hasattr(answer, "params") and hasattr(answer, "model")


def require_least_squares(result: Any) -> None:
    model = result.model
    kinds = [kind.__name__ for kind in type(model).__mro__]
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
    require_least_squares(result)
    model = result.model
    ones = np.flatnonzero((model.exog == 1).all(axis=0))[: model.exog.shape[1] - 1][:1]
    names = [name for j, name in enumerate(model.exog_names) if j not in ones]
    return Problem(
        np.delete(model.exog, ones, axis=1), model.endog, intercept=bool(len(ones)), names=names
    )


def with_figures(claims: Claims, result: Any, order: Sequence[int]) -> Claims:
    """`order` has each coefficient's place in the result."""
    if getattr(result, "cov_type", None) is None or result.df_resid <= 0:
        return claims
    declared = of_statsmodels(result.cov_type, STATSMODELS)
    options = result.cov_kwds if declared.errors in (("cluster",), ("HAC",)) else {}
    declared = replace(declared, law="t" if result.use_t else "normal", lags=options.get("maxlags"))
    declared = replace(declared, centred=bool(result.k_constant))
    if "groups" in options and claims.problem.rows == result.nobs:
        groups = group_codes(options["groups"], claims.problem.rows, slice(None))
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
