"""The soak's large problems, which take the code paths that start at 64 and at 200 columns.

The oracle is FLINT's ball arithmetic on the rows, used directly. It shares no code with lsqverify.
"""

import math
import sys
import traceback
from collections import Counter
from itertools import count
from pathlib import Path

import numpy as np
import soak_checks
from flint import arb, arb_mat, ctx, fmpq, fmpz_mat
from threadpoolctl import threadpool_limits

import lsqverify as lv

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import covariances
import hostile
import oracle

COLUMNS = (64, 70, 100, 130, 200, 210, 260)
TALL_ROWS = 4500
"""More than two of the blocks in which exact products are summed."""
SAMPLED = 5
"""Rows whose leverage and residual are checked, and columns whose robust error is."""
SPARE_DIGITS = 5
"""By which the oracle must be sharper than the reference, so that agreeing means something."""


def mixed_units(rng, rows, columns):
    X, y = hostile.gaussian(rng, rows, columns)
    return X * 10.0 ** (rng.integers(-1, 2, columns) * rng.choice([3, 12, 100])), y


def ill_conditioned(rng, rows, columns):
    X, y = hostile.gaussian(rng, rows, columns)
    rotation = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
    return X * np.geomspace(1, 10.0 ** -rng.choice([4, 6, 9, 14]), columns) @ rotation, y


def large_means(rng, rows, columns):
    X, y = hostile.gaussian(rng, rows, columns)
    return np.round(X + rng.choice([0, 0, 2020, 1e6], columns), 2), y + 1e4


def heavy_tails(rng, rows, columns):
    """Most rows need more digits than the first pass cuts."""
    X, y = hostile.gaussian(rng, rows, columns)
    return X * np.exp(8 * rng.normal(size=X.shape)) * (rng.random(X.shape) < 0.7), y


def repeated_columns(rng, rows, columns):
    X, y = hostile.small_integers(rng, rows, columns)
    X[:, 3], X[:, 9], X[:, -1] = 2 * X[:, 1], 0, X[:, 5] - X[:, 6]
    return X, y


FAMILIES = [
    hostile.gaussian,
    mixed_units,
    ill_conditioned,
    hostile.small_integers,
    large_means,
    repeated_columns,
    hostile.single_precision,
    heavy_tails,
    hostile.last_bits,
]
COVARIANCES = [
    covariances.random_covariance,
    covariances.autoregressive,
    covariances.gaussian_kernel,
]
MODELS = ("plain", "weighted", "plain", "covariance", "ridge")
"""Their number shares no factor with that of the families, so that every pair comes round."""


def draw(index, rng):
    family, model = FAMILIES[index % len(FAMILIES)], MODELS[index % len(MODELS)]
    columns = int(rng.choice(COLUMNS))
    rows = int(columns * rng.uniform(1.6, 2.5))
    if model != "covariance" and rng.random() < 0.2:
        rows = TALL_ROWS
    X, y = family(rng, rows, columns)
    arguments = {"X": np.asarray(X, order=rng.choice(["C", "F"])), "y": y}
    if model == "weighted":
        arguments["weights"] = rng.random(rows) * (rng.random(rows) < 0.9)
    elif model == "covariance":
        arguments["covariance"] = COVARIANCES[rng.integers(len(COVARIANCES))](rng, rows)
    elif model == "ridge":
        arguments["ridge"] = rng.choice([1e-9, 0.1, 50])
    return arguments | {"intercept": bool(rng.integers(2))}


def balls(values):
    return arb_mat(np.asarray(values, dtype=float).reshape(len(values), -1).tolist())


def null_vectors(design):
    """As columns of integers."""
    exact = soak_checks.fractions(design)
    if soak_checks.rank(exact) == design.shape[1]:
        return np.zeros((design.shape[1], 0), dtype=object)
    whole = soak_checks.integers(exact.flat)[0].reshape(design.shape)
    basis, nullity = fmpz_mat(whole.tolist()).nullspace()
    vectors = np.array([list(map(int, row[:nullity])) for row in basis.tolist()], dtype=object)
    return vectors // [math.gcd(*vector) for vector in vectors.T]


class BallFit:
    """Balls that hold the true results, at FLINT's working precision."""

    def __init__(self, X, y, intercept, weights=None, covariance=None, ridge=0):
        design = np.column_stack([np.ones((len(X), int(intercept))), X])
        is_slope = np.arange(design.shape[1]) >= intercept
        self.weights = np.ones(len(X)) if weights is None else weights
        null = null_vectors(design[self.weights != 0])
        self.rank, self.aliased = len(null) - null.shape[1], null.any(axis=1)
        self._design, self._covariance = balls(design), covariance
        left = self._weighted(self._design).transpose()
        matrix = left * self._design + balls(np.diag(is_slope * ridge))
        if null.size and not ridge:  # which makes the solution the one of least norm
            counted = arb_mat((null * is_slope[:, None]).tolist())
            matrix += counted * counted.transpose()
        self._inverse = matrix.inv()
        coef = self._inverse * (left * balls(y))
        residuals = balls(y) - self._design * coef
        self.coef, self.residuals = coef.entries(), residuals.entries()
        self.rss = (residuals.transpose() * self._weighted(residuals))[0, 0]
        self._counted = int(np.count_nonzero(self.weights))

    def _weighted(self, matrix):
        if self._covariance is not None:
            return balls(self._covariance).solve(matrix)
        pairs = zip(matrix.tolist(), self.weights.tolist(), strict=True)
        return arb_mat([[entry * weight for entry in row] for row, weight in pairs])

    def std_error(self, j):
        return (self._inverse[j, j] * self.rss / (self._counted - self.rank)).sqrt()

    def leverage(self, i):
        row = arb_mat([[self._design[i, j] for j in range(len(self.coef))]])
        return (row * self._inverse * row.transpose())[0, 0] * float(self.weights[i])

    def hc0_error(self, j):
        column = arb_mat([[self._inverse[k, j]] for k in range(len(self.coef))])
        pulls = self._weighted(self._design * column).entries()
        scores = (pull * residual for pull, residual in zip(pulls, self.residuals, strict=True))
        return sum(score * score for score in scores).sqrt()


def claims(ref, fit, rng):
    """The name, the bounds and the oracle's ball of each result."""
    for j, true in enumerate(fit.coef):
        yield f"coefficient {j}", ref.lower[j], ref.upper[j], true
    entries = [("rss", ref.rss, fit.rss)]
    rows = rng.integers(0, ref.problem.rows, SAMPLED).tolist()
    entries += [(f"residual {i}", ref.residuals[i], fit.residuals[i]) for i in rows]
    columns = np.flatnonzero(~fit.aliased).tolist() if not ref.problem.ridge else []
    entries += [(f"standard error {j}", ref.std_errors[j], fit.std_error(j)) for j in columns]
    if not ref.problem.is_generalised:
        entries += [(f"leverage {i}", ref.leverages[i], fit.leverage(i)) for i in rows]
        robust = ref.inference("HC0").std_errors if columns else ()
        entries += [(f"HC0 error {j}", robust[j], fit.hc0_error(j)) for j in columns[-SAMPLED:]]
    for name, entry, true in entries:
        yield name, entry.lower, entry.upper, true


def missed(ref, fit, rng):
    """The names of the wrong results, or None if the oracle is too blunt to say."""
    found = []
    for name, *ends, true in claims(ref, fit, rng):
        low, high = (arb(fmpq(*oracle.exact(end).as_integer_ratio())) for end in ends)
        if true < low or true > high or (high - low) * 10**ref.digits > 2 * abs(true):
            found.append(name)
        # A ball never shrinks to an exact zero, so that is held to an absolute radius.
        elif not true.rad() * 10 ** (ref.digits + SPARE_DIGITS) < (abs(low) if low != 0 else 1):
            return None
    return found


def faults(arguments, rng):
    ref = lv.reference(lv.Problem(**arguments), int(rng.choice([17, 50, 50])))
    for doublings in count():
        with ctx.workprec(384 << doublings):
            try:
                fit = BallFit(**arguments)
            except ZeroDivisionError:  # FLINT could not invert at this precision
                continue
            if (wrong := missed(ref, fit, rng)) is not None:
                break
    if wrong:
        yield from ("missed enclosures", ", ".join(wrong))
    elif ref.rank != fit.rank:
        yield "wrong ranks or ties"


def run(index):
    rng = np.random.default_rng(index)
    arguments = draw(index, rng)
    try:
        with threadpool_limits(1):
            found = list(faults(arguments, rng))
    except Exception:
        found = ["crashes", traceback.format_exc()]
    if found:
        print(f"large problem {index}:", *found, flush=True)
    return Counter(["problems", *found[:1]])
