"""Python libraries that have no known name, each called as its own documentation shows."""

import statistics
from functools import cache

import numpy as np


def linregress(X, y):
    from scipy import stats

    line = stats.linregress(X[:, 0], y)
    return line.intercept, line.slope


def linear_regression(X, y):
    line = statistics.linear_regression(X[:, 0].tolist(), y.tolist())
    return line.intercept, line.slope


@cache
def _connection():
    import duckdb

    # With several threads, the order of the sums would vary from call to call.
    return duckdb.connect(config={"threads": 1})


def regr(X, y):
    points = {"x": np.ascontiguousarray(X[:, 0]), "y": np.ascontiguousarray(y)}
    _connection().register("points", points)
    query = "SELECT regr_intercept(y, x), regr_slope(y, x) FROM points"
    return _connection().execute(query).fetchall()[0]


def recursive_ls(X, y):
    import statsmodels.api as sm

    return sm.RecursiveLS(y, sm.add_constant(X, has_constant="add")).fit().params


def polars_least_squares(X, y):
    import polars as pl
    import polars_ols  # noqa: F401 (it adds `least_squares` to polars)

    columns = {f"x{j}": column for j, column in enumerate(X.T)}
    fit = pl.col("y").least_squares.ols(*columns, add_intercept=True, mode="coefficients")
    try:
        coef = pl.DataFrame({**columns, "y": y}).select(fit).item()
    except pl.exceptions.PanicException as panic:  # It is no Exception, so it would end the audit.
        raise RuntimeError(str(panic)) from None
    return [coef[name] for name in ("const", *columns)]


def celer_lasso(X, y, alpha):
    from celer import Lasso

    fit = Lasso(alpha=alpha).fit(X, y)
    return np.r_[fit.intercept_, fit.coef_]
