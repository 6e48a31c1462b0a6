"""The soak's general problems: complex, several outputs, constrained, generalised, and the rest."""

import sys
import traceback
from collections import Counter
from pathlib import Path
from unittest import mock

import ml_dtypes
import numpy as np
import scipy.sparse
from soak_checks import Conditions
from threadpoolctl import threadpool_limits

import lsqverify as lv
from lsqverify import limits
from lsqverify.references.solution import sparse_solution_of

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import covariances
import hostile
import oracle

SPARSE_ROUTE = "on the sparse route"
"""A count, and no fault."""
MOST_COLUMNS = 150
FEW_COLUMNS = 5
"""Up to here mpmath is asked too: it decides uniqueness and least norm where the checks cannot."""
PLAIN = [hostile.gaussian, hostile.small_integers, hostile.dependent, hostile.planted_zeros]
"""For many columns, where the other families' exact solutions take minutes."""
IN_FLOATS = [*PLAIN, hostile.last_bits, hostile.graded_rows, hostile.single_precision]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def add_penalties(rng, arguments):
    columns = arguments["X"].shape[1]
    arguments["ridge"] = rng.choice([0, 0, 1, 0.1, 1e-9], columns) * rng.integers(2)
    if rng.random() < 0.5:
        differences = np.diff(np.eye(columns + 1), axis=0)[:, :-1]
        arguments["tikhonov"] = pick(rng, [differences, rng.integers(-2, 3, (2, columns))])
        arguments["prior"] = rng.integers(-2, 3, columns) / 4
    elif rng.random() < 0.3 and "covariance" not in arguments:
        arguments["standardize"] = True
        return
    if rng.random() < 0.5:
        arguments["lasso"] = rng.choice([0, 1, 1, 2, 0.3], columns) * pick(rng, [1, 10])


def add_bounds(rng, arguments):
    columns, size = arguments["X"].shape[1], pick(rng, [1, 1 / 16])
    lower = rng.choice([-np.inf, -1, -1, 0, 0, 0.5], columns)
    upper = np.maximum(rng.choice([np.inf, np.inf, -0.5, 0, 1, 1], columns), lower)
    arguments["bounds"] = lower * size, upper * size


def add_equalities(rng, arguments):
    """A point in the bounds meets them, and so "infeasible" is always a fault."""
    columns = arguments["X"].shape[1]
    point = np.clip(rng.integers(-2, 3, columns) / 4, *arguments.get("bounds", (-1, 1)))
    C = rng.integers(-2, 3, (rng.integers(1, 4), columns)) * (rng.random(columns) < rng.random())
    if rng.random() < 0.3:
        C = np.vstack([C, C.sum(axis=0)])
    arguments["equalities"] = C, C @ point


def add_covariance(rng, arguments):
    rows = len(arguments["y"])
    if rows <= 16:
        covariance = pick(rng, covariances.COVARIANCES)(rng, rows)
    else:  # banded, which the check can solve, and at times very ill-conditioned
        factor = np.diag(rng.choice([3, 4, 5], rows))
        for lag in (1, 2):
            factor += np.diag(rng.integers(-1, 2, rows - lag) * pick(rng, [1, 1, 7]), -lag)
        covariance = factor @ factor.T / 16
    arguments.update(covariance=covariance, weights=None)


def add_outputs(rng, arguments):
    y = arguments["y"]
    arguments["y"] = np.column_stack(
        [y, rng.permutation(y), pick(rng, [y, np.zeros_like(y), y[::-1]])]
    )


def add_imaginary_parts(rng, arguments):
    kind = pick(rng, [np.complex128, np.complex64])
    for name in ("lasso", "bounds", "standardize"):
        arguments.pop(name, None)
    X, y = arguments["X"], arguments["y"]
    arguments["X"] = (X + 1j * rng.permutation(X) * pick(rng, [1, 1, 1, 0])).astype(kind)
    arguments["y"] = (y + 1j * rng.permutation(y)).astype(kind)
    if "tikhonov" in arguments:
        arguments["tikhonov"] = arguments["tikhonov"] + 1j * arguments["tikhonov"][:, ::-1]
    if "equalities" in arguments:
        arguments["equalities"] = tuple(part * (2 + 1j) for part in arguments["equalities"])


def change_format(rng, arguments):
    kind = pick(rng, [np.float16, ml_dtypes.bfloat16, np.longdouble])
    for name in ("X", "y"):
        values = arguments[name].astype(np.longdouble) / 3
        values = (values / max(1, abs(values).max() / 2**15)).astype(np.longdouble)
        arguments[name] = values if kind is np.longdouble else values.astype(float).astype(kind)


CHANGES = {
    "formats": change_format,
    "covariance": add_covariance,
    "penalties": add_penalties,
    "bounds": add_bounds,
    "equalities": add_equalities,
    "outputs": add_outputs,
    "complex": add_imaginary_parts,
}
"""Applied in this order. A problem has its own kind, and each of the others by chance."""
MIXED_IN = 0.2
KINDS = (*CHANGES, "sparse")


def draw_sparse(rng):
    """Fixed effects, which depend on each other exactly, beside columns that are mostly zero."""
    most = pick(rng, [FEW_COLUMNS, 30, 30, MOST_COLUMNS])
    *levels, others = rng.integers(0, most // 3 + 1, 3) + np.array([1, 0, 1])
    rows = int((sum(levels) + others) * rng.uniform(1, 4)) + 1
    arguments = hostile.draw(rng, pick(rng, IN_FLOATS), rows, others, ridges=(0, 0, 0.5))
    effects = [np.eye(count)[rng.integers(0, count, rows)] for count in levels if count]
    kept = rng.random((rows, others)) < pick(rng, [0.1, 0.3, 1])
    return arguments | {"X": scipy.sparse.csr_array(np.hstack([*effects, arguments["X"] * kept]))}


def draw(kind, rng):
    """Mostly a few columns, where ties are common, and at times very many."""
    if kind == "sparse":
        return draw_sparse(rng)
    kinds = {kind, *(other for other in CHANGES if other != "formats" and rng.random() < MIXED_IN)}
    if kind == "formats":
        kinds.discard("complex")
    most = pick(rng, [FEW_COLUMNS] * 6 + [30] * 3 + [MOST_COLUMNS])
    columns = int(rng.integers(1, most + 1)) if rng.random() < 0.8 else most
    rows = max(1, int(columns * rng.uniform(0.5, 2))) + int(rng.integers(0, 12) * rng.integers(2))
    families = IN_FLOATS if kinds & {"complex", "formats"} or columns > 14 else hostile.FAMILIES
    family = pick(rng, PLAIN if columns > 30 or rng.random() < 0.4 else families)
    arguments = hostile.draw(rng, family, rows, columns, ridges=(0, 0, 0, 0.5))
    for name, add in CHANGES.items():
        if name in kinds:
            add(rng, arguments)
    return arguments


def faults(arguments):
    problem = lv.Problem(**arguments)
    outputs = arguments["y"].reshape(problem.rows, -1).T
    for part, y in zip(lv.reference(problem).parts, outputs, strict=True):
        conditions, truth = Conditions(**(arguments | {"y": y})), part.exact()
        if not (conditions.is_optimal(truth) and part.contains(truth)):
            yield "missed enclosures"
        claims = [
            part.rank == conditions.rank(),
            conditions.may_be_unique(truth) if part.unique else not conditions.must_be_unique(),
            not part.minimum_norm or conditions.may_have_least_norm(truth),
        ]
        if problem.columns <= FEW_COLUMNS:
            second = lv.reference(part.problem, 10, "mpmath")
            pairs = zip(map(oracle.exact, second.coef), truth, strict=True)
            claims += [
                second.unique == part.unique,
                *(abs(a - b) * 10**10 <= abs(b) for a, b in pairs),
            ]
        if not all(claims):
            yield "wrong ranks or ties"
        if scipy.sparse.issparse(arguments["X"]):
            yield from sparse_faults(arguments, truth, part)


def sparse_faults(arguments, truth, dense):
    """So small a problem would be expanded, unless it is made to take the sparse route."""
    with mock.patch("lsqverify.problem.sparse.FEW_COLUMNS", 0):
        problem = lv.Problem(**arguments)
        reference = lv.reference(problem)
    if not reference.contains(truth):
        yield "missed enclosures"
    if (reference.rank, reference.unique) != (dense.rank, dense.unique):
        yield "wrong ranks or ties"
    if sparse_solution_of(problem):
        yield SPARSE_ROUTE


def run(kind, seed, count):
    limits.COVARIANCE_EXACT = 10**12  # only the check needs the exact solution
    tally = Counter()
    with threadpool_limits(1):
        for index in range(count):
            arguments = draw(kind, np.random.default_rng([seed, index]))
            try:
                found = list(dict.fromkeys(faults(arguments)))
            except Exception:
                found = ["crashes", traceback.format_exc()]
            if set(found) - {SPARSE_ROUTE}:
                print(kind, f"{seed=} {index=}:", *found, flush=True)
            tally.update(["problems", *found[:2]])
    return tally
