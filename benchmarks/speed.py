"""Time lsqverify beside its peers in one run, and print a Markdown table.

    python benchmarks/speed.py [WORD ...]     only the rows whose name holds one of the words

Each time is the median of several calls, after a pause and one call to warm up. lsqverify's
includes building the Problem from NumPy arrays, and asks for 50 digits unless the row says not.
"""

import os
import sys

# These would hold NumPy to a slower kernel than users get. They are read when it loads.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
import polars as pl  # noqa: E402
import speed_cases as cases  # noqa: E402

TALL = (1_000_000, 20)


def size(rows, columns):
    return f"{rows:,} × {columns:,}"


def references():
    """Each row: the work, the peer, the largest ratio aimed for, and how to measure both."""
    shapes = {TALL: 0.33, (100_000, 100): 0.4, (1_000_000, 3): 1, (10_000, 50): 1.5}
    for shape, target in {**shapes, (5000, 300): 2, (4000, 1000): 4}.items():
        yield size(*shape), "lstsq", target, cases.against_lstsq, shape
    forms = {
        "a pandas frame": pd.DataFrame,
        "a polars frame": pl.DataFrame,
        "int64": lambda X: (1e6 * X).astype(np.int64),
    }
    for name, convert in forms.items():
        yield f"{size(*TALL)} as {name}", "lstsq", 0.5, cases.as_given, (convert,)
    if cases.DATA.is_dir():
        yield "illc1850", "lstsq", 5, cases.illc1850, ()
    for shape in (TALL, (100_000, 100)):
        yield f"extra memory, {size(*shape)}", "the input", 1, cases.memory, shape
    for shape, target in (((1000, 20), 1 / 10), ((10_000, 50), 1 / 20), ((5000, 300), 1 / 10)):
        yield size(*shape), "arb_mat", target, cases.against_arb, shape
    yield size(1000, 20), "mpmath.qr_solve", 1 / 1000, cases.against_mpmath, (1000, 20)


def hard_data():
    spoilers = {
        "κ = 1e14": cases.ill_conditioned,
        "exact dependence": cases.dependent,
        "units 1e±100": cases.mixed_units,
        "one 1e-300 entry": cases.one_tiny_entry,
    }
    for name, spoil in spoilers.items():
        for shape in ((1000, 20), (10_000, 50), (100_000, 100), (5000, 300)):
            work = f"{name}, {size(*shape)}"
            yield work, "the benign case", 3, cases.against_benign, (spoil, *shape)
    work = f"lasso with a duplicate, {size(1000, 400)}"
    yield work, "the benign case", 5, cases.duplicated_lasso, ()
    yield "tied NNLS, 22 × 45, units 2^±150", "5 s", 1, lambda: (cases.tied_nnls(), 5), ()


def models():
    yield f"weighted, {size(*TALL)}", "lstsq", 2, cases.weighted, ()
    draws = {"uniform": lambda g, n: g.uniform(-1, 1, n), "normal": lambda g, n: g.normal(size=n)}
    for name, draw in draws.items():
        yield f"degree 10, 1,000,000 {name} points", "polyfit", 3, cases.polynomial, (draw,)
    wide = (100, 5000)
    yield f"minimum norm, {size(*wide)}", "lstsq", 10, cases.against_lstsq, wide
    yield f"ridge, {size(*wide)}", "lstsq", 10, lambda: cases.against_lstsq(*wide, ridge=0.3), ()
    for shape in ((100_000, 50), (200, 1000)):
        yield f"lasso, {size(*shape)}", "scikit-learn", 3, cases.lasso, shape
    for shape in ((300, 60), (1500, 500)):
        yield f"lasso path, {size(*shape)}", "lars_path", 50, cases.path, shape
    yield f"complex, {size(100_000, 50)}", "lstsq", 1, cases.complex_data, ()
    yield f"20 outputs, {size(100_000, 50)}", "lstsq", 1, cases.outputs, ()
    yield f"bounded, {size(3000, 400)}", "lsq_linear", 2, cases.bounded, ()
    covariances = {
        "random": cases.random_covariance,
        "AR(1)": cases.autoregressive,
        "kernel": cases.gaussian_kernel,
    }
    for name, make in covariances.items():
        yield f"GLS, {name}, {size(2000, 20)}", "Cholesky and solve", 10, cases.generalised, (make,)


def statistics():
    for name, shape, digits, target in (
        ("standard errors", (3000, 400), 50, 2),
        ("HC1", TALL, 50, 3),
        ("residuals", (100_000, 20), 17, 1),
        ("leverages", (100_000, 20), 17, 5),
    ):
        work = f"{name} to {digits} digits, {size(*shape)}"
        yield work, "statsmodels", target, cases.statistic, (name, *shape, digits)
    for name in ("residuals", "leverages"):
        yield f"extra memory, {name}, {size(*TALL)}", "the input", 3, cases.memory, (*TALL, name)


def commands():
    def within(seconds, work, measure, *arguments):
        return work, f"{seconds} s", 1, lambda: (measure(*arguments), seconds), ()

    yield f"check, {size(30, 5)}", "1 ms", 1, lambda: (cases.checking(30, 5)[0], 1e-3), ()
    yield f"check, {size(*TALL)}", "reference", 1.2, cases.checking, TALL
    starts = {"import lsqverify": ("-c", "import lsqverify"), "--help": ("-m", "lsqverify", "-h")}
    for name, arguments in starts.items():
        yield name, "import numpy", 2, cases.against_numpy_import, arguments
    work = f"solve, a CSV of {size(1_000_000, 10)} with 15 digits"
    yield work, "pandas and statsmodels", 0.5, cases.csv_of_15_digits, ()
    if cases.DATA.is_dir():
        yield within(2, "solve illc1850", cases.solve_illc1850)
    yield within(15, "audit of the built-in solvers", cases.command, "-m", "lsqverify", "audit")
    yield within(5, "audit numpy.lstsq", cases.audit_command, "numpy.lstsq")
    yield within(3, "derive ridge", cases.derive, "ridge")
    objective = "(y - X*b)'*W*(y - X*b) + lam*(b - b0)'*(b - b0)"
    yield within(3, "derive --objective", cases.derive, "--objective", objective)
    yield within(10, "derive the whole library", cases.whole_library)


def table():
    for rows in (references, hard_data, models, statistics, commands):
        yield from rows()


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
            cells = [amount(value, measure is cases.memory) for value in (own, theirs)]
            cells[1] = peer if peer[0].isdigit() else f"{peer}, {cells[1]}"
            cells += [times(own / theirs), times(target), "yes" if own <= target * theirs else "no"]
            print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
