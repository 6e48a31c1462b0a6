"""Hostile problems of every model, for false_passes.py. A new model is one more entry in MODELS."""

from dataclasses import dataclass
from fractions import Fraction
from unittest import mock

import numpy as np

import lsqverify as lv
from lsqverify.exact.sparse import SparseMatrix
from lsqverify.references.solution import solution_of

Wide = np.longdouble
COVARIANCE_ROWS = 150


@dataclass
class Draw:
    """Hostile data in one format, from which a model takes what it needs."""

    rng: np.random.Generator
    format: object
    rows: int

    def decades(self, low, high):
        return 10 ** self.rng.uniform(low, high)

    def offset(self):
        """None, or a mean that costs up to nearly all the digits."""
        return self.rng.choice([0, self.decades(0, 0.95 * self.format.digits)])

    def columns(self, count):
        X = self.rng.normal(size=(self.rows, count))
        if self.rng.random() < 0.3:
            X = X[:, :1] + X * self.decades(-self.format.digits / 2, 0)
        X[:, 0] += self.offset() ** 0.5
        return X * [self.decades(-1, 1) for _ in range(count)]

    def weights(self):
        stiff = 10 ** self.rng.uniform(-self.format.digits, 0, self.rows)
        few_heavy = np.where(np.arange(self.rows) < 3, 1, self.decades(-self.format.digits, 0))
        few_counted = 1.0 * (np.arange(self.rows) < 50)
        return self.format.round([stiff, few_heavy, few_counted][self.rng.integers(3)])

    def target(self, X):
        X = X.astype(np.result_type(X, float))
        signs = self.rng.choice([1, 1, -1], X.shape[1])
        slopes = signs * [self.decades(-2, 0) for _ in signs]
        signal = (X - X.mean(axis=0)) / X.std(axis=0) @ slopes
        noise = self.decades(-3, 0.5) * self.rng.normal(size=self.rows)
        return self.format.round(Wide(self.offset()) + signal + noise)

    def problem(self, X=None, weighted=None):
        X = self.columns(self.rng.integers(1, 6)) if X is None else X
        weighted = self.rng.random() < 0.25 if weighted is None else weighted
        weights = self.weights() if weighted else None
        intercept = self.rng.random() < 0.85
        return lv.Problem(self.format.round(X), self.target(X), weights, intercept=intercept)

    def penalised(self, problem, *kinds):
        sizes = {"ridge": float(problem.total_weight), "lasso": float(lv.lambda_max(problem))}
        return problem.replace(**{kind: sizes[kind] * self.decades(-4, -0.3) for kind in kinds})


def polynomial(draw):
    x, degree = draw.rng.normal(size=draw.rows), draw.rng.integers(1, 5)
    y = draw.target(x[:, None] ** np.arange(1, degree + 1))
    return lv.Problem.polynomial(draw.format.round(x + draw.offset() ** (0.7 / degree)), y, degree)


def dependent(draw):
    X = draw.columns(3)
    return draw.problem(np.column_stack([X, 2 * X[:, -1]]))


def ones_among_the_columns(draw):
    X = draw.columns(2)
    return lv.Problem(draw.format.round(np.c_[X, np.ones(draw.rows)]), draw.target(X))


def wide(draw):
    draw.rows = draw.rng.integers(5, 20)
    return draw.problem(draw.columns(30), weighted=False)


def complex_data(draw, outputs=1):
    """Some coefficients are nearly real, and some nearly imaginary."""
    count = draw.rng.integers(1, 5)
    real, imaginary = (draw.format.round(draw.columns(count)) for _ in range(2))
    imaginary *= draw.rng.choice([0, 1, 1], count).astype(imaginary.dtype)
    y = np.column_stack([draw.target(real) + 1j * draw.target(real) for _ in range(outputs)])
    weights = draw.weights() if draw.rng.random() < 0.25 else None
    return lv.Problem(real + 1j * imaginary, y, weights, intercept=draw.rng.random() < 0.85)


def several_outputs(draw):
    X = draw.columns(draw.rng.integers(1, 5))
    y = np.column_stack([draw.target(X) for _ in range(3)])
    return lv.Problem(draw.format.round(X), y, intercept=True)


def free_slopes(problem):
    return lv.reference(problem, digits=20).to_numpy()[problem.slopes]


def bounded(draw, problem):
    """Bounds that bind, that nearly bind, that are degenerate, or that are far off."""
    slopes = free_slopes(problem)
    gaps = draw.rng.choice([-0.5, -1e-3, 0, 1e-3, 1, np.inf], (2, len(slopes)))
    gaps *= np.where(slopes, abs(slopes), 1)
    lower, upper = np.sort(draw.format.round(slopes + gaps * [[-1], [1]]).astype(float), axis=0)
    return problem.replace(bounds=(lower, upper))


def constrained(draw, problem):
    """Two rows of C may be nearly or wholly redundant. They hold at a point within any bounds."""
    slopes = free_slopes(problem)
    C = draw.rng.normal(size=(draw.rng.integers(1, 3), len(slopes))) / abs(slopes).max(initial=1)
    C[-1] = C[0] + C[-1] * draw.rng.choice([1, 1, 0, draw.decades(-draw.format.digits, 0)])
    C = draw.format.round(C)
    point = slopes * (1 + draw.decades(-3, 0) * draw.rng.normal(size=len(slopes)))
    point = np.clip(point, *problem.bounds) if problem.bounds else point
    exact = np.vectorize(lambda value: Fraction(*value.as_integer_ratio()), otypes=[object])
    return problem.replace(equalities=(C, (exact(C) * exact(point)).sum(axis=1)))


def four_columns(draw):
    return draw.problem(draw.columns(4))


def each_its_own_penalty(draw):
    problem = draw.penalised(four_columns(draw), "ridge", "lasso")
    ridge, lasso = draw.rng.choice([0, 0.01, 1], (2, 4))
    return problem.replace(ridge=float(problem.ridge) * ridge, lasso=float(problem.lasso) * lasso)


def with_prior(draw, problem):
    slopes = free_slopes(problem)
    L = np.diff(np.eye(len(slopes) + 1), axis=0)[:, 1:] * draw.decades(-2, 2)
    prior = draw.format.round(abs(slopes) * draw.decades(-1, 1))
    return problem.replace(tikhonov=draw.format.round(L), prior=prior)


def generalised(draw):
    """Rows in their own units, with a correlation that may cost nearly all the digits."""
    draw.rows = min(draw.rows, COVARIANCE_ROWS)
    lags = abs(np.subtract.outer(np.arange(draw.rows), np.arange(draw.rows)))
    smooth = np.exp(-((lags / draw.decades(0, 1)) ** 2))
    V = [smooth, (1 - draw.decades(-3, 0)) ** lags][draw.rng.integers(2)]
    V = draw.format.round(V).astype(Wide)
    # Enough to keep it positive definite, though it was rounded.
    nugget = max(draw.decades(-draw.format.digits, 0), draw.format.roundoff * V.sum(axis=1).max())
    deviations = 2.0 ** draw.rng.integers(-2, 3, draw.rows)
    V = (V + max(2 * nugget, 1e-13) * np.eye(draw.rows)) * np.outer(deviations, deviations)
    return draw.problem(weighted=False).replace(covariance=draw.format.round(V))


def kept_sparse(problem):
    """So small a problem would be expanded, unless it is made to take the sparse route."""
    rows = problem.observations
    with mock.patch("lsqverify.problem.sparse.FEW_COLUMNS", 0):
        given = SparseMatrix.of(rows.x), rows.given_y, rows.weights
        problem = lv.Problem(*given, ridge=problem.ridge, intercept=problem.intercept)
        solution_of(problem)
    return problem


MODELS = {
    "ols": lambda draw: draw.problem(weighted=False),
    "wls": lambda draw: draw.problem(weighted=True),
    "ridge": lambda draw: draw.penalised(draw.problem(), "ridge"),
    "lasso": lambda draw: draw.penalised(draw.problem(), "lasso"),
    "elastic-net": lambda draw: draw.penalised(draw.problem(), "ridge", "lasso"),
    "nnls": lambda draw: draw.problem().replace(nonnegative=True),
    "polynomial": polynomial,
    "own-ones": ones_among_the_columns,
    "dependent": dependent,
    "dependent-lasso": lambda draw: draw.penalised(dependent(draw), "lasso"),
    "wide": wide,
    "wide-lasso": lambda draw: draw.penalised(wide(draw), "lasso"),
    "complex": complex_data,
    "complex-prior": lambda draw: with_prior(draw, complex_data(draw)),
    "complex-outputs": lambda draw: complex_data(draw, 2),
    "outputs": several_outputs,
    "bounded": lambda draw: bounded(draw, draw.problem()),
    "equality": lambda draw: constrained(draw, four_columns(draw)),
    "bounded-equality": lambda draw: constrained(draw, bounded(draw, four_columns(draw))),
    "lasso-equality": lambda draw: constrained(draw, draw.penalised(four_columns(draw), "lasso")),
    "own-penalties": each_its_own_penalty,
    "tikhonov": lambda draw: with_prior(draw, draw.problem()),
    "standardize": lambda draw: draw.penalised(
        draw.problem().replace(standardize=True), draw.rng.choice(["ridge", "lasso"])
    ),
    "gls": generalised,
    "gls-ridge": lambda draw: generalised(draw).replace(ridge=draw.decades(-3, 3)),
    "gls-bounded": lambda draw: bounded(draw, generalised(draw)),
    "gls-prior": lambda draw: with_prior(draw, generalised(draw)),
    "weights-bounded": lambda draw: bounded(draw, draw.problem(weighted=True)),
    "bounded-lasso": lambda draw: bounded(draw, draw.penalised(draw.problem(), "lasso")),
    "prior-equality": lambda draw: constrained(draw, with_prior(draw, four_columns(draw))),
    "sparse": lambda draw: kept_sparse(draw.problem()),
    "sparse-dependent": lambda draw: kept_sparse(dependent(draw)),
    "sparse-ridge": lambda draw: kept_sparse(draw.penalised(draw.problem(), "ridge")),
}
