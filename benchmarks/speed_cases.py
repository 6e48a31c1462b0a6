"""The work that speed.py times. Each function returns our figure, and then the peer's."""

import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import csv_speed
import flint
import mpmath
import numpy as np
import scipy.io
import scipy.linalg
import statsmodels.api as sm
from scipy.optimize import lsq_linear
from sklearn.linear_model import Lasso, lars_path

import lsqverify as lv

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def seconds(work, budget=1.5):
    time.sleep(0.3)  # until the BLAS threads of the series before have stopped spinning
    times, started = [], time.perf_counter()
    while len(times) < 4 or time.perf_counter() - started < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
        if len(times) == 2 and times[-1] > 4:
            break
    return statistics.median(times[1:])


def gaussian(rows, columns):
    rng = np.random.default_rng(rows + columns)
    X = rng.normal(size=(rows, columns))
    return X, X @ rng.normal(size=columns) + rng.normal(size=rows)


def ours(X, y, **options):
    return seconds(lambda: lv.reference(lv.Problem(X, y, **options)))


def lstsq(X, y):
    return seconds(lambda: np.linalg.lstsq(X, y))


def against_lstsq(rows, columns, **options):
    X, y = gaussian(rows, columns)
    return ours(X, y, **options), lstsq(X, y)


def illc1850():
    X, y = (scipy.io.mmread(DATA / "lsq" / f"illc1850{end}.mtx.gz") for end in ("", "_rhs1"))
    X, y = X.toarray(), np.ravel(y)
    return ours(X, y), lstsq(X, y)


def memory(rows, columns, result=None):
    X, y = gaussian(rows, columns)
    tracemalloc.start()
    ref = lv.reference(lv.Problem(X, y), 17 if result else 50)
    if result:
        STATISTICS[result][0](ref)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak, X.nbytes + y.nbytes


def against_arb(rows, columns):
    X, y = gaussian(rows, columns)

    def arb():
        with flint.ctx.workprec(192):
            A, b = flint.arb_mat(X.tolist()), flint.arb_mat(y[:, None].tolist())
            transposed = A.transpose()
            (transposed * A).solve(transposed * b)

    return ours(X, y), seconds(arb)


def against_mpmath(rows, columns):
    X, y = gaussian(rows, columns)

    def qr_solve():
        with mpmath.workdps(50):
            mpmath.qr_solve(mpmath.matrix(X.tolist()), mpmath.matrix(y.tolist()))

    return ours(X, y), seconds(qr_solve)


def weighted():
    X, y = gaussian(1_000_000, 20)
    w = np.random.default_rng(1).uniform(0.5, 2, len(y))
    return ours(X, y, weights=w), lstsq(X * np.sqrt(w)[:, None], y * np.sqrt(w))


def polynomial(draw):
    rng = np.random.default_rng(2)
    x = draw(rng, 1_000_000)
    y = np.sin(3 * x) + rng.normal(size=len(x))
    own = seconds(lambda: lv.reference(lv.Problem.polynomial(x, y, 10)))
    return own, seconds(lambda: np.polyfit(x, y, 10))


def ill_conditioned(X):
    rotation = np.linalg.qr(np.random.default_rng(3).normal(size=(X.shape[1],) * 2))[0]
    return X * np.geomspace(1, 1e-14, X.shape[1]) @ rotation


def dependent(X):
    return np.column_stack([X[:, :-1], 2 * X[:, 1]])


def mixed_units(X):
    return X * np.geomspace(1e-100, 1e100, X.shape[1])


def one_tiny_entry(X):
    X = X.copy()
    X[len(X) // 3, 2] = 1e-300
    return X


def against_benign(spoil, rows, columns):
    X, y = gaussian(rows, columns)
    return ours(spoil(X), y), ours(X, y)


def lasso(rows, columns):
    X, _ = gaussian(rows, columns)
    rng = np.random.default_rng(4)
    y = X[:, :20] @ (rng.uniform(1, 2, 20) * rng.choice([-1, 1], 20)) + rng.normal(size=rows)
    penalty = rows  # about 20 nonzeros when tall, and somewhat more when wide
    model = Lasso(penalty / (2 * rows), fit_intercept=False, tol=1e-12, max_iter=10**5)
    return ours(X, y, lasso=penalty), seconds(lambda: model.fit(X, y))


def random_covariance(rng, rows):
    factor = rng.normal(size=(rows, rows))
    return factor @ factor.T / rows + np.eye(rows)


def autoregressive(rng, rows):
    return scipy.linalg.toeplitz(0.9 ** np.arange(rows))


def gaussian_kernel(rng, rows):
    points = rng.uniform(0, 100, rows)
    return np.exp(-(np.subtract.outer(points, points) ** 2) / 2) + 0.01 * np.eye(rows)


def generalised(make):
    (X, y), V = gaussian(2000, 20), make(np.random.default_rng(5), 2000)

    def whiten_and_solve():
        factor = scipy.linalg.cholesky(V, lower=True)
        table = scipy.linalg.solve_triangular(factor, np.column_stack([X, y]), lower=True)
        np.linalg.lstsq(table[:, :-1], table[:, -1])

    return ours(X, y, covariance=V), seconds(whiten_and_solve)


def checking(rows, columns):
    X, y = gaussian(rows, columns)
    coef = np.linalg.lstsq(X, y)[0]
    return seconds(lambda: lv.check(lv.Problem(X, y), coef)), ours(X, y)


def command(*arguments):
    line = [sys.executable, *arguments]
    return seconds(lambda: subprocess.run(line, check=True, capture_output=True))


def against_numpy_import(*arguments):
    return command(*arguments), command("-c", "import numpy")


def audit_command(solver):
    line = [sys.executable, "-m", "lsqverify", "audit", solver]
    return seconds(lambda: subprocess.run(line, capture_output=True))  # it exits 1 on a finding


def derive(*arguments):
    return command("-m", "lsqverify", "derive", *arguments)


def whole_library():
    with tempfile.TemporaryDirectory() as folder:
        return derive("--write", folder)


def as_given(convert):
    X, y = gaussian(1_000_000, 20)
    given = convert(X)
    return ours(given, y), lstsq(np.asarray(given, dtype=float), y)


def complex_data():
    X, y = gaussian(200_000, 50)
    X, y = X[::2] + 1j * X[1::2], y[::2] + 1j * y[1::2]
    return ours(X, y), lstsq(X, y)


def outputs():
    X, rng = gaussian(100_000, 50)[0], np.random.default_rng(6)
    Y = X @ rng.normal(size=(50, 20)) + rng.normal(size=(len(X), 20))
    return ours(X, Y), lstsq(X, Y)


def bounded():
    (X, y), bounds = gaussian(3000, 400), (-1, 1)
    return ours(X, y, bounds=bounds), seconds(lambda: lsq_linear(X, y, bounds, method="bvls"))


STATISTICS = {
    "standard errors": (lambda ref: ref.std_errors, lambda model: model.fit().bse),
    "HC1": (
        lambda ref: ref.inference("HC1").std_errors,
        lambda model: model.fit(cov_type="HC1").bse,
    ),
    "residuals": (lambda ref: ref.residuals.to_numpy(), lambda model: model.fit().resid),
    "leverages": (
        lambda ref: ref.leverages.to_numpy(),
        lambda model: model.fit().get_influence().hat_matrix_diag,
    ),
}


def statistic(name, rows, columns, digits):
    (X, y), (own, theirs) = gaussian(rows, columns), STATISTICS[name]
    return (
        seconds(lambda: own(lv.reference(lv.Problem(X, y), digits))),
        seconds(lambda: theirs(sm.OLS(y, X))),
    )


def path(rows, columns):
    X, y = gaussian(rows, columns)
    return (
        seconds(lambda: lv.lasso_path(lv.Problem(X, y))),
        seconds(lambda: lars_path(X, y, method="lasso", max_iter=10 * columns)),
    )


def duplicated_lasso():
    X, y = gaussian(1000, 400)
    return ours(np.column_stack([X[:, :-1], X[:, 3]]), y, lasso=300), ours(X, y, lasso=300)


def tied_nnls():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(22, 45))
    return ours(X * 2.0 ** rng.integers(-150, 151, 45), X[:, 3], nonnegative=True)


def solve_illc1850():
    X, y = (DATA / "lsq" / f"illc1850{end}.mtx.gz" for end in ("", "_rhs1"))
    return command("-m", "lsqverify", "solve", X, "--rhs", y)


def csv_of_15_digits():
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "table.csv"
        csv_speed.write_table(table, 1_000_000, "%.15g")
        return command("-m", "lsqverify", "solve", table), command("-c", csv_speed.PEER, table)
