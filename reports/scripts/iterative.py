"""Hold each iterative solver to the stopping rule that its documentation states, and no more."""

import warnings
from decimal import Decimal, localcontext

import numpy as np
import statsmodels.api as sm
from scipy.sparse.linalg import lsmr, lsqr
from sklearn.linear_model import Lasso

import lsqverify as lv
from lsqverify.audits import Options
from lsqverify.audits.trials.jobs import Explore
from lsqverify.reporting.model import Table
from lsqverify.solvers.known import library_version

SLACK = 10
"""A rule counts as broken from this many times its tolerance, since solvers estimate its terms."""
_EXAMPLES = 200
_decimals = np.vectorize(Decimal, otypes=[object])


def _norm(values):
    return (values * values).sum().sqrt()


def _krylov(method):
    def attempt(case):
        coef, reason = method(case.X, case.y)[:2]
        flagged = reason in (3, 6, 7)  # Too ill-conditioned, or out of steps.
        X, y, x = map(_decimals, (case.X, case.y, coef))
        r, tolerance = y - X @ x, SLACK * Decimal("1e-6")
        consistent = _norm(r) <= tolerance * (_norm(X) * _norm(x) + _norm(y))
        return flagged, consistent or _norm(X.T @ r) <= tolerance * _norm(X) * _norm(r)

    return attempt


def _lasso(case):
    coef = (
        Lasso(case.values["lasso"] / (2 * case.rows), fit_intercept=False).fit(case.X, case.y).coef_
    )
    X, y = _decimals(case.X), _decimals(case.y)

    def objective(b):
        return _norm(y - X @ b) ** 2 + Decimal(case.values["lasso"]) * abs(b).sum()

    least = objective(_decimals(lv.reference(case.problem).decimals()))
    # The duality gap bounds the excess, and this objective is 2n times scikit-learn's.
    allowed = SLACK * Decimal("1e-4") * 2 * _norm(y) ** 2
    return False, objective(_decimals(coef)) - least <= allowed


def _fit_regularized(case):
    fit = sm.OLS(case.y, case.X).fit_regularized(
        alpha=case.values["lasso"] / (2 * case.rows), L1_wt=1
    )
    X, y, x = map(_decimals, (case.X, case.y, fit.params))
    pulls, squares = X.T @ (y - X @ x), (X * X).sum(axis=0)
    met = True
    for value, pull, square in zip(x, pulls, squares, strict=True):
        if square:
            free = value + pull / square
            best = max(
                abs(free) - Decimal(case.values["lasso"]) / (2 * square), Decimal(0)
            ).copy_sign(free)
            met &= abs(best - value) <= SLACK * Decimal("1e-8") * max(1, abs(value))
    return not fit.converged, met


_SOLVERS = [
    ("scipy.lsqr", "ols", "backward error of 1e-6", _krylov(lsqr)),
    ("scipy.lsmr", "ols", "backward error of 1e-6", _krylov(lsmr)),
    ("sklearn.Lasso", "lasso", "duality gap of 1e-4", _lasso),
    ("statsmodels.fit_regularized", "lasso", "no step above 1e-8", _fit_regularized),
]


def _row(name, model, rule, attempt):
    options = Options(model, examples=_EXAMPLES, layouts=("c",), skip=("extreme-magnitudes",))
    met, said, silent = 0, 0, 0
    for part in options.plan():
        for case in Explore(options, part).cases():
            with warnings.catch_warnings(record=True, action="always") as caught:
                flagged, kept = attempt(case)
            told = flagged or any("converge" in str(each.message) for each in caught)
            if kept:
                met += 1
            elif told:
                said += 1
            else:
                silent += 1
    counts = map(str, (met, said, silent))
    return [name, library_version(name), rule, *counts]


def table() -> Table:
    with localcontext(prec=80):
        rows = [_row(*solver) for solver in _SOLVERS]
    header = ("Solver", "Version", "Rule", "Met", "Missed, and said so", "Missed silently")
    return Table.of(header, rows, left=3)
