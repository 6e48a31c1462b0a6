"""A model in words."""

from fractions import Fraction
from typing import TYPE_CHECKING

from lsqverify.exact.numbers import decimal_string, rational
from lsqverify.limits import DEVIATION_DIGITS

if TYPE_CHECKING:
    from lsqverify.problem.settings import Settings
    from lsqverify.problem.terms import Schema


def describe(schema: "Schema", settings: "Settings") -> str:
    quadratic = settings.ridge or settings.tikhonov
    if settings.lasso:
        kind = "elastic net" if quadratic else "lasso"
    elif settings.tikhonov:
        kind = "Tikhonov regression"
    else:
        kind = "ridge regression" if quadratic else "least squares"
    traits = {
        "complex": schema.is_complex,
        "weighted": schema.weighting in ("weights", "sigma"),
        "generalised": schema.weighting == "covariance",
        "non-negative": settings.nonnegative,
        "bounded": settings.bounds,
        "polynomial": schema.degree is not None,
    }
    words = [word for word, holds in traits.items() if holds]
    if not (words or quadratic or settings.lasso or settings.equalities):
        words = ["ordinary"]
    words.append(kind if schema.degree is None else f"{kind} of degree {schema.degree}")
    if schema.absorbed:
        words.append(f"with the effects of {' and '.join(schema.absorbed)} absorbed")
    else:
        words.append("with an intercept" if settings.intercept else "without an intercept")
    return ", ".join([" ".join(words), *_details(schema, settings)])


def _details(schema: "Schema", settings: "Settings") -> list[str]:
    details = [f"{len(schema.outputs)} outputs"] if schema.outputs else []
    for name, penalty in (("ridge", settings.ridge), ("lasso", settings.lasso)):
        if isinstance(penalty, tuple):
            details.append(f"{name} from {_short(min(penalty))} to {_short(max(penalty))} by slope")
        elif penalty:
            details.append(f"{name} = {_short(penalty)}")
    if settings.prior:
        details.append("about a prior")
    if settings.standardize:
        details.append("penalties on standardised columns")
        if settings.lasso or settings.tikhonov:
            details[-1] += f" (deviations cut to {DEVIATION_DIGITS} digits)"
    if settings.equalities:
        count = settings.equalities[0].matrix.rows
        details.append("1 equality" if count == 1 else f"{count} equalities")
    if schema.weighting == "sigma":
        details.append("weights 1/σ² rounded to float64")
    if schema.rounded:
        details.append(f"{' and '.join(schema.rounded)} rounded to float64")
    if schema.is_embedded:
        details.append("in real and imaginary parts")
    return details


def _short(value: Fraction) -> str:
    return decimal_string(rational(value), 15, trimmed=True)
