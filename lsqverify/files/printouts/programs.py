"""Which program printed a table, and what that says of its model and its conventions."""

import re
from dataclasses import replace

from lsqverify.errors import InputError
from lsqverify.files.printouts.page import Page
from lsqverify.files.printouts.printout import StatedModel
from lsqverify.files.printouts.r_call import read_call
from lsqverify.files.printouts.stata import read_stata
from lsqverify.references.inference.estimators import OVER_ROWS
from lsqverify.verdicts.claims import HETEROSKEDASTIC, Declared, Law
from lsqverify.verdicts.results import STATSMODELS, of_statsmodels

R, STATA = "R", "Stata"
_REFUSED = {
    "Instrumental variables": [
        r"\b(?:iv_?r(?:eg|obust)\w*|tsls)[( ]|Instrument(?:al[ -]variables?|ed|s:)",
        r"\bIV-?(?:2SLS|GMM|LIML)|\b[2T]SLS\b|Two-Stage Least",
    ],
    "Generalised linear models": [
        r"\b(?:fe)?glm(?:\.nb|er)?\(|(?i:generali[sz]ed linear)|Deviance Resid|Dispersion param",
        r"(?i:(?:logit|logistic|probit|poisson|binomial|tobit) regression)",
        r"GENMOD|LOGISTIC Procedure|Pseudo[ -]R",
    ],
    "Mixed and random-effects models": [
        r"\blmer?\(|(?i:mixed[- ](?:linear|effects|model)|random[- ]?effects)"
    ],
    "Robust and quantile regressions": [
        r"\b(?:rlm|rq|lmrob)\(|Robust linear Model|\(robust fit\)|^Robust regression",
        r"QuantReg|(?:Median|Quantile) regression",
    ],
    "Nonlinear models": [r"\bnls\(|Nonlinear regression|Number of iterations to convergence"],
}
_UNSAID = "If they are clustered, give --cluster COLUMN, and if Newey-West, --lags"
_R_STARS = (("***", "0.001"), ("**", "0.01"), ("*", "0.05"), (".", "0.1"))
_PLAIN = Declared(("classical",), law="t", usual_dof=True, wald=False)
_TARGET = r"\bDep(?:endent|\.) Var(?:iable|\.)?:\s*([^\s,]+(?:,? [^\s,:]+(?![^\s:]*:))*)"


def refuse_other_models(page: Page) -> None:
    """With the rows of the table struck out, so that a term may have any name."""
    for models, patterns in _REFUSED.items():
        if found := page.has("|".join(patterns)):
            raise InputError(
                f"{models} are not supported, and {page.place} holds such a fit "
                f"({found[0].strip('( ')!r}). Only least squares can be checked."
            )


def read_program(page: Page, heading: str) -> tuple[str | None, StatedModel, Declared]:
    """`heading` is the line over the table's columns."""
    if " | " in heading:
        return STATA, *read_stata(page, heading)
    call = read_call(page)
    named = page.take(_TARGET) or page.take(r"^Response (\S.*) :$")
    model = replace(call or StatedModel(), target=named[1] if named else None)
    if page.has(r"[tz] test of coefficients"):
        doubt = f"they are not the classical ones or HC0 to HC3. {_UNSAID}"
        law: Law = "normal" if page.has("z test of") else "t"
        return R, model, Declared(doubt=doubt, law=law, stars=_R_STARS)
    if page.has("^Residual standard error:"):
        if page.has("^Weighted Residuals"):
            model = replace(model, weighted=True)
        return R, model, replace(_PLAIN, stars=_R_STARS, count_variance=True)
    if call or "Pr(>|" in heading:
        return R if call else None, *from_notes(page, model, Declared(stars=_R_STARS))
    if page.has("Estimation Summary"):
        return "linearmodels", *_linearmodels(page, model)
    if page.has(r"Covariance Type:|Results: \w+ least squares"):
        return "statsmodels", *_statsmodels(page, model, heading)
    if formula := page.take(r"(?<=Linear regression model:)\s+(\S+) ~ .*"):
        return "MATLAB", replace(model, target=formula[1]), _PLAIN
    if page.has("SUMMARY OUTPUT|Regression Statistics") or "t Stat" in heading:
        return "Excel", replace(model, weighted=False), _PLAIN
    if "Pr > |t|" in heading:
        weight = page.take(r"^ *Weight: +(\w+)")
        model = replace(model, weights=weight[1], weighted=True) if weight else model
        return "SAS", *from_notes(page, model, _PLAIN)
    return None, *from_notes(page, model, Declared())


def from_notes(page: Page, model: StatedModel, plain: Declared) -> tuple[StatedModel, Declared]:
    """For a table whose notes may say what its errors are."""
    if effects := page.take(r"^Fixed-effects: (.*)"):
        absorbed = tuple(re.findall(r"(\w+): [\d,]+", effects[1]))
        model = replace(model, absorbed=absorbed, has_effects=True)
    if clusters := page.has(r"Clustered \(([\w &]+)\)"):
        model = replace(model, clusters=tuple(re.findall(r"\w+", clusters[1])))
    other = Declared(stars=plain.stars)
    if page.has(r"(?i)\bcluster") or model.clusters:
        return model, replace(other, errors=("cluster",))
    if page.has(r"(?i)\b(bootstrap|jackknife)"):
        doubt = "bootstrap and jackknife errors cannot be certified"
        return model, replace(other, errors=(), doubt=doubt)
    if page.has(r"Newey|\bHAC\b"):
        return model, replace(other, errors=("HAC",), doubt="give the number of --lags")
    if named := page.has(r"\bHC[0-3]\b"):
        return model, replace(other, errors=(named[0],))
    if page.has(r"(?i)\brobust\b|heteros[ck]edastic"):
        doubt = f"they are called robust, and are none of HC0 to HC3. {_UNSAID}"
        return model, replace(other, errors=(*HETEROSKEDASTIC, "cluster", "HAC"), doubt=doubt)
    return model, plain


def _statsmodels(page: Page, model: StatedModel, heading: str) -> tuple[StatedModel, Declared]:
    kind = page.has(r"Model:\s+(\w+)")
    weighted = {"OLS": False, "WLS": True}.get(kind[1] if kind else "")
    law: Law = "normal" if "P>|z|" in heading else "t"
    declared = replace(STATSMODELS, law=law)
    if page.has(r"R-squared \(uncentered\)"):
        declared = replace(declared, centred=False)
    stated, notes = page.has(r"Covariance Type:\s+(\S+(?: scale)?)"), " ".join(page.text.split())
    lags = re.search(r"using (\d+) lags and (with|without) small", notes)
    name = stated[1] if stated else _errors_in_notes(notes)
    if name == "HAC" and lags:
        corrections = ("n/(n-k)" if lags[2] == "with" else "none",)
        declared = replace(declared, lags=int(lags[1]), corrections=corrections)
    return replace(model, weighted=weighted, dialect="statsmodels"), of_statsmodels(name, declared)


def _errors_in_notes(notes: str) -> str:
    """summary2 names them only there."""
    found = re.search(r"\((HA?C[0-3]?)\)|(cluster) correlation|(fixed scale)", notes)
    return next(filter(None, found.groups())) if found else "nonrobust"


def _linearmodels(page: Page, model: StatedModel) -> tuple[StatedModel, Declared]:
    kind, estimator = page.has(r"Cov\. Estimator: +(\w+)"), page.has(r"^Estimator: +(\S+)")
    if estimator and estimator[1] not in ("OLS", "PooledOLS", "PanelOLS"):
        raise InputError(f"linearmodels' {estimator[1]} is not supported. OLS and PanelOLS are.")
    model = replace(model, dialect="statsmodels", has_effects=bool(page.has("Included effects")))
    centred = False if model.has_effects else None  # its R² and F are then the within ones
    declared = Declared(wald=False, centred=centred, corrections=("none", OVER_ROWS))
    match kind[1].lower() if kind else "":
        case "unadjusted" | "homoskedastic":
            return model, replace(declared, errors=("classical",))
        case "robust" | "heteroskedastic":
            return model, replace(declared, errors=("HC0", "HC1"))
        case "clustered":
            return model, replace(declared, errors=("cluster",), corrections=())
    doubt = "they are kernel errors, and not Newey-West ones with the lags that were tried"
    return model, replace(declared, errors=("HAC",), corrections=(), doubt=doubt)
