"""Time lsqverify beside its peers in one run, and print a Markdown table.

    python benchmarks/speed.py [WORD ...]     only the rows whose name holds one of the words

Each time is the median of several calls after one to warm up. lsqverify's includes building the
Problem from NumPy arrays, and asks for 50 digits.
"""

import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import flint
import mpmath
import numpy as np
import scipy.io
import scipy.linalg
from sklearn.linear_model import Lasso

import lsqverify as lv

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def seconds(work, budget=1.5):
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


def memory(rows, columns):
    X, y = gaussian(rows, columns)
    tracemalloc.start()
    lv.reference(lv.Problem(X, y))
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


def default_audit():
    return seconds(lambda: lv.audit("recommended"))


def derive(*arguments):
    return command("-m", "lsqverify", "derive", *arguments)


def whole_library():
    with tempfile.TemporaryDirectory() as folder:
        return derive("--write", folder)


def size(rows, columns):
    return f"{rows:,} × {columns:,}"


def table():
    """Each row: the work, the peer, the largest ratio aimed for, and how to measure both."""
    shapes = {(1_000_000, 20): 0.5, (100_000, 100): 0.5, (10_000, 50): 1.5}
    for shape, target in {**shapes, (5000, 300): 5, (4000, 1000): 5}.items():
        yield size(*shape), "lstsq", target, against_lstsq, shape
    if DATA.is_dir():
        yield "illc1850", "lstsq", 5, illc1850, ()
    for shape in ((1_000_000, 20), (100_000, 100)):
        yield f"extra memory, {size(*shape)}", "the input", 1, memory, shape
    for shape, target in (((1000, 20), 1 / 10), ((10_000, 50), 1 / 20), ((5000, 300), 1 / 10)):
        yield size(*shape), "arb_mat", target, against_arb, shape
    yield size(1000, 20), "mpmath.qr_solve", 1 / 1000, against_mpmath, (1000, 20)
    yield f"weighted, {size(1_000_000, 20)}", "lstsq", 2, weighted, ()
    draws = {"uniform": lambda g, n: g.uniform(-1, 1, n), "normal": lambda g, n: g.normal(size=n)}
    for name, draw in draws.items():
        yield f"degree 10, 1,000,000 {name} points", "polyfit", 3, polynomial, (draw,)
    spoilers = {
        "κ = 1e14": ill_conditioned,
        "exact dependence": dependent,
        "units 1e±100": mixed_units,
        "one 1e-300 entry": one_tiny_entry,
    }
    for name, spoil in spoilers.items():
        for shape in ((1000, 20), (10_000, 50), (100_000, 100), (5000, 300)):
            yield f"{name}, {size(*shape)}", "the benign case", 3, against_benign, (spoil, *shape)
    wide = size(100, 5000)
    yield f"minimum norm, {wide}", "lstsq", 10, against_lstsq, (100, 5000)
    yield f"ridge, {wide}", "lstsq", 10, lambda: against_lstsq(100, 5000, ridge=0.3), ()
    for shape in ((100_000, 50), (200, 1000)):
        yield f"lasso, {size(*shape)}", "scikit-learn", 3, lasso, shape
    covariances = {"random": random_covariance, "AR(1)": autoregressive, "kernel": gaussian_kernel}
    for name, make in covariances.items():
        yield f"GLS, {name}, {size(2000, 20)}", "Cholesky and solve", 10, generalised, (make,)
    yield f"check, {size(30, 5)}", "1 ms", 1, lambda: (checking(30, 5)[0], 1e-3), ()
    yield f"check, {size(1_000_000, 20)}", "reference", 1.2, checking, (1_000_000, 20)
    yield "import lsqverify", "import numpy", 2, against_numpy_import, ("-c", "import lsqverify")
    yield "lsqverify --help", "import numpy", 2, against_numpy_import, ("-m", "lsqverify", "--help")
    yield "lsqverify audit", "15 s", 1, lambda: (command("-m", "lsqverify", "audit"), 15), ()
    yield "audit of one solver", "5 s", 1, lambda: (default_audit(), 5), ()
    yield "lsqverify derive ridge", "3 s", 1, lambda: (derive("ridge"), 3), ()
    objective = "(y - X*b)'*W*(y - X*b) + lam*(b - b0)'*(b - b0)"
    yield "derive --objective", "3 s", 1, lambda: (derive("--objective", objective), 3), ()
    yield "derive the whole library", "10 s", 1, lambda: (whole_library(), 10), ()


def amount(value, is_memory):
    return f"{value / 1e6:.0f} MB" if is_memory else f"{float(f'{value * 1e3:.3g}'):,g} ms"


def times(ratio):
    return f"{ratio:.2f}".rstrip("0").rstrip(".") if ratio > 0.1 else f"1/{1 / ratio:,.0f}"


def main(words):
    print(
        "| Work | lsqverify | Peer | Ratio | Target | Met |\n| --- | --- | --- | --- | --- | --- |"
    )
    for name, peer, target, measure, arguments in table():
        if not words or any(word in f"{name} {peer}" for word in words):
            own, theirs = measure(*arguments)
            cells = [amount(value, measure is memory) for value in (own, theirs)]
            cells[1] = peer if peer[0].isdigit() else f"{peer}, {cells[1]}"
            cells += [times(own / theirs), times(target), "yes" if own <= target * theirs else "no"]
            print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
