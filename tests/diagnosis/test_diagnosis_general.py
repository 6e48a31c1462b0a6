"""Mistakes in the general problem, each made with NumPy and SciPy alone."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import cholesky, toeplitz
from scipy.optimize import lsq_linear
from zoo import with_ones

import lsqverify as lv

RNG = np.random.default_rng(8)
N = 30
X = (RNG.normal(size=(N, 4)) + RNG.normal(size=(N, 1)) + 1) * [1, 2, 0.5, 3]
Y = 3 + X @ [2, -1, 0.5, 1] + RNG.normal(size=N)
A = with_ones(X)
L, PRIOR = np.triu(RNG.uniform(1, 3, (4, 4))), np.array([1, 2, -1, 0.5])
LOWER, UPPER = np.array([-np.inf, -0.5, 0, 0]), np.array([1.5, np.inf, 3, 3])
DEVIATIONS = RNG.uniform(1, 3, N)
COVARIANCE = toeplitz(0.7 ** np.arange(N)) * np.outer(DEVIATIONS, DEVIATIONS)


def lstsq(matrix, target):
    return np.linalg.lstsq(matrix, target)[0]


def with_rows(rows, target):
    return lstsq(np.vstack([A, np.insert(rows, 0, 0, axis=1)]), np.append(Y, target))


def within(lower, upper):
    ends = np.append(-np.inf, lower), np.append(np.inf, upper)
    return lsq_linear(A, Y, ends, method="bvls", tol=1e-15).x


def held_at_the_bounds(values):
    rest = lstsq(with_ones(X[:, 3:]), Y - X[:, :3] @ values)
    return np.array([rest[0], *values, rest[1]])


def weighted_by(W, design=A):
    return np.linalg.solve(design.T @ W @ design, design.T @ W @ Y)


def whitened_by(factor):
    return lstsq(np.linalg.solve(factor, A), np.linalg.solve(factor, Y))


def adding_l():
    square = np.pad(L, (1, 0))
    return np.linalg.solve(A.T @ A + square, A.T @ Y + square[:, 1:] @ PRIOR)


def ridge_on(scales, penalty=5):
    return with_rows(np.sqrt(penalty) * np.diag(scales), np.zeros(4))


BOUNDED = lv.Problem(X, Y, intercept=True, bounds=(LOWER, UPPER))
TIKHONOV = lv.Problem(X, Y, intercept=True, tikhonov=L, prior=PRIOR)
STANDARD = lv.Problem(X, Y, intercept=True, ridge=5, standardize=True)
EACH = lv.Problem(X, Y, intercept=True, ridge=[1, 0, 7, 3])
GLS = lv.Problem(X, Y, intercept=True, covariance=COVARIANCE)
SPREADS = X.std(axis=0)

C, D = np.array([[1.0, 1, 1, 1], [1, 0, -2, 0]]), np.array([1.0, 0.5])
EQUAL = lv.Problem(X, Y, intercept=True, equalities=(C, D))


def keeping(rows, values):
    rows = np.insert(rows, 0, 0, axis=1)
    system = np.block([[A.T @ A, rows.T], [rows, np.zeros((len(rows), len(rows)))]])
    return np.linalg.solve(system, np.append(A.T @ Y, values))[:5]


def projected():
    free = lstsq(A, Y)
    return free + np.append(0, lstsq(C, D - C @ free[1:]))


Z = X + 1j * (RNG.normal(size=X.shape) + 0.5)
V = 1 - 2j + Z @ [2 + 1j, -1j, 0.5, 1 - 1j] + RNG.normal(size=N) + 1j * RNG.normal(size=N)
B = with_ones(Z)
COMPLEX = lv.Problem(Z, V, intercept=True)


def plain_transpose_of_q():
    Q, R = np.linalg.qr(B)
    return np.linalg.solve(R, Q.T @ V)


def plain_transpose_of_v():
    U, s, Vh = np.linalg.svd(B, full_matrices=False)
    return Vh.T @ (U.conj().T @ V / s)


THREE = np.column_stack([Y, X @ [1, 1, -3, 2] + RNG.normal(size=N), RNG.normal(size=N)])
SEVERAL, TABLE = lv.Problem(X, THREE, intercept=True), lstsq(A, THREE)
COMPLEX_PAIR = lv.Problem(Z, np.c_[V, Y], intercept=True)

MISTAKES = {
    "without the bounds": (BOUNDED, lstsq(A, Y), "constraint-ignored"),
    "without the upper bounds": (BOUNDED, within(LOWER, [np.inf] * 4), "constraint-ignored"),
    "moved onto them": (
        BOUNDED,
        np.clip(lstsq(A, Y), [-np.inf, *LOWER], [np.inf, *UPPER]),
        "constraint-clipped",
    ),
    "left at a bound": (BOUNDED, held_at_the_bounds([1.5, -0.5, 3]), "stuck-at-zero"),
    "a prior of zero": (TIKHONOV, with_rows(L, np.zeros(4)), "prior-ignored"),
    "adding L to": (TIKHONOV, adding_l(), "tikhonov-misapplied"),
    "Lᵀ in place of L": (TIKHONOV, with_rows(L.T, L.T @ PRIOR), "tikhonov-misapplied"),
    "LᵀL in place of L": (TIKHONOV, with_rows(L.T @ L, L.T @ L @ PRIOR), "tikhonov-misapplied"),
    "the prior in place of": (TIKHONOV, with_rows(L, PRIOR), "tikhonov-misapplied"),
    "Tikhonov penalty left out": (TIKHONOV, lstsq(A, Y), "penalty-ignored"),
    "Tikhonov penalty multiplied by n": (
        TIKHONOV,
        with_rows(N**0.5 * L, N**0.5 * L @ PRIOR),
        "penalty-scaled",
    ),
    "the columns as they are": (STANDARD, ridge_on(np.ones(4)), "penalty-unstandardised"),
    "with n − 1": (STANDARD, ridge_on(X.std(axis=0, ddof=1)), "penalty-standardised"),
    "as in glmnet": (STANDARD, ridge_on(SPREADS, 5 * N / Y.std()), "penalty-scaled"),
    "those of the columns standardised": (
        STANDARD,
        np.append(Y.mean(), ridge_on(SPREADS)[1:] * SPREADS),
        "scaling-not-undone",
    ),
    "no covariance": (GLS, lstsq(A, Y), "covariance-ignored"),
    "diagonal of V": (GLS, weighted_by(np.diag(DEVIATIONS**-2)), "covariance-diagonal"),
    "in place of its inverse": (GLS, weighted_by(COVARIANCE), "covariance-not-inverted"),
    "transpose of the Cholesky": (GLS, whitened_by(cholesky(COVARIANCE)), "covariance-misfactored"),
    "not its factor": (GLS, whitened_by(COVARIANCE), "covariance-misfactored"),
    "without an intercept": (
        GLS,
        np.append(0, weighted_by(np.linalg.inv(COVARIANCE), X)),
        "intercept-missing",
    ),
    "without the equalities": (EQUAL, lstsq(A, Y), "equality-ignored"),
    "zeros in place of d": (EQUAL, keeping(C, 0 * D), "equality-ignored"),
    "first equality alone": (EQUAL, keeping(C[:1], D[:1]), "equality-ignored"),
    "projected": (EQUAL, projected(), "equality-projected"),
    "times 1e+03": (EQUAL, with_rows(1e3 * C, 1e3 * D), "equality-penalised"),
    "times 345": (EQUAL, with_rows(345 * C, 345 * D), "equality-penalised"),
    "XᵀXβ = Xᵀy": (COMPLEX, np.linalg.solve(B.T @ B, B.T @ V), "conjugate-missing"),
    "did not conjugate Q": (COMPLEX, plain_transpose_of_q(), "conjugate-missing"),
    "did not conjugate V": (COMPLEX, plain_transpose_of_v(), "conjugate-missing"),
    "conjugate of the right one": (COMPLEX, lstsq(B, V).conj(), "conjugate-missing"),
    "real part of X and y": (COMPLEX, lstsq(B.real, V.real), "imaginary-dropped"),
    "real part of X.": (COMPLEX, lstsq(B.real, V), "imaginary-dropped"),
    "real part of the right one": (COMPLEX, lstsq(B, V).real, "imaginary-dropped"),
    "The intercept comes last": (COMPLEX, np.roll(lstsq(B, V), -1), "intercept-last"),
    "are those of": (SEVERAL, TABLE[:, [0, 2, 1]], "outputs-mixed"),
    "reshaped": (SEVERAL, TABLE.T.reshape(5, 3), "outputs-mixed"),
    "transposed": (COMPLEX_PAIR, lstsq(B, np.c_[V, Y]).reshape(2, 5).T, "outputs-mixed"),
    "without the last row": (SEVERAL, lstsq(A[:-1], THREE[:-1]), "rows-dropped"),
    "is right for no covariance": (
        COMPLEX.replace(covariance=COVARIANCE),
        lstsq(B, V),
        "covariance-ignored",
    ),
    "multiplied by 2": (EACH, ridge_on(np.sqrt([1, 0, 7, 3]), 2), "penalty-scaled"),
}


@pytest.mark.parametrize(
    "form", [np.asarray, np.vectorize("{:.8g}".format)], ids=["floats", "typed"]
)
@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_is_named(words, form):
    problem, answer, name = MISTAKES[words]
    causes = lv.check(problem, form(answer)).causes
    assert [cause.name for cause in causes] == [name]
    assert words in causes[0].detail


def test_an_old_mistake_is_named_beside_a_tikhonov_penalty():
    w = RNG.uniform(0.5, 4, N)
    answer = lv.reference(TIKHONOV.replace(weights=w**2)).to_numpy()
    assert lv.check(TIKHONOV.replace(weights=w), answer).diagnosis == ("weights-squared",)


def test_a_slip_is_named_beside_absorbed_effects():
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": X[:, 2], "g": np.arange(N) % 4, "y": Y})
    slopes = lstsq(np.c_[X[:, :3], np.eye(4)[frame.g]], Y)[:3]
    problem = lv.Problem.from_formula("y ~ a + b + c | g", frame)
    assert lv.check(problem, slopes[::-1]).diagnosis == ("order-reversed",)
    typed = [f"{value:.5f}" for value in slopes + np.array([0, 0.09, 0])]
    assert lv.check(problem, typed).diagnosis == ("mistyped-value",)
