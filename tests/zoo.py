"""Solvers with one plausible mistake each, and sound ones. None uses lsqverify's own solvers."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import lsmr, lsqr


@dataclass(frozen=True)
class Entry:
    solver: Any
    model: str
    cause: str | None
    """The first cause that an audit should name, or None for a sound solver."""
    options: dict = field(default_factory=dict)
    also: tuple[str, ...] = ()
    """Other names that describe the same fault truly."""


ZOO = {}
UNLISTED = "unlisted"
"""The cause of a solver whose fault has no name. Any cause that it gets is wrong."""


def entry(cause, model="ols", *, also=(), **options):
    def add(solver):
        ZOO[solver.__name__] = Entry(solver, model, cause, options, also)
        return solver

    return add


def scales_of(A):
    """Powers of two near the column norms."""
    coarse = np.ldexp(1.0, np.frexp(abs(A).max(axis=0))[1] - 1)
    return coarse * np.ldexp(1.0, np.frexp(np.linalg.norm(A / coarse, axis=0))[1] - 1)


def with_ones(X):
    return np.column_stack([np.ones(len(X)), X])


def weighted(X, y, w):
    return X * np.sqrt(w)[:, None], y * np.sqrt(w)


def ridged(X, y, lam, free=0):
    rows = np.sqrt(lam) * np.eye(X.shape[1])[free:]
    return np.vstack([X, rows]), np.append(y, np.zeros(len(rows)))


def powers(x, degree):
    return np.vander(x * 1.0, degree + 1, increasing=True)


# Sound solvers.


@entry(None)
def scaled_svd(X, y):
    scales = scales_of(X)
    return linalg.lstsq(X / scales, y * 1.0, cond=32 * np.finfo(float).eps)[0] / scales


@entry(None)
def scaled_pivoted_qr(X, y):
    scales, cutoff = scales_of(X), 32 * np.finfo(float).eps
    return linalg.lstsq(X / scales, y * 1.0, cond=cutoff, lapack_driver="gelsy")[0] / scales


@entry(None, full_rank_only=True)
def householder(X, y):
    Q, R = np.linalg.qr(X)
    return linalg.solve_triangular(R, Q.T @ y)


@entry(None, full_rank_only=True)
def gram_schmidt_with_y(X, y):
    rest = np.column_stack([X, y]).astype(float)
    R = np.zeros((X.shape[1], rest.shape[1]))
    for j in range(len(R)):
        q = rest[:, j] / linalg.norm(rest[:, j])
        R[j, j:] = q @ rest[:, j:]
        rest[:, j:] -= np.outer(q, R[j, j:])
    return linalg.solve_triangular(R[:, :-1], R[:, -1])


@entry(None, "wls", intercept=True, full_rank_only=True)
def weighted_householder(X, y, w):
    return householder(*weighted(with_ones(X), y, w))


@entry(None, "ridge", weights=True, intercept=True)
def stacked_ridge(X, y, w, lam):
    return scaled_svd(*ridged(*weighted(with_ones(X), y, w), lam, free=1))


@entry(None, "polynomial")
def scaled_vandermonde(x, y, degree):
    return scaled_svd(powers(x, degree), y)


# Weights.


@entry("weights-squared", "wls")
def rows_times_weights(X, y, w):
    return scaled_svd(X * w[:, None], y * w)


@entry("weights-rooted", "wls")
def root_taken_twice(X, y, w):
    return scaled_svd(*weighted(X, y, np.sqrt(w)))


@entry("weights-ignored", "ridge", weights=True)
def weights_not_passed_on(X, y, w, lam):
    return scaled_svd(*ridged(X, y, lam))


@entry("weights-inverted", "wls")
def weights_as_variances(X, y, w):
    return scaled_svd(*weighted(X[w > 0], y[w > 0], 1 / w[w > 0]))


@entry("weights-one-sided", "wls")
def y_left_unweighted(X, y, w):
    return scaled_svd(weighted(X, y, w)[0], y)


@entry("intercept-unweighted", "wls", intercept=True)
def centred_on_plain_means(X, y, w):
    slopes = scaled_svd(*weighted(X - X.mean(axis=0), y - y.mean(), w))
    return np.append(y.mean() - X.mean(axis=0) @ slopes, slopes)


@entry("intercept-unweighted", "wls", intercept=True)
def ones_added_after_weighting(X, y, w):
    A, b = weighted(X, y, w)
    return scaled_svd(with_ones(A), b)


# Penalties.


@entry("penalty-scaled", "ridge")
def mean_squared_error(X, y, lam):
    return scaled_svd(*ridged(X, y, lam * len(y)))


@entry("penalty-scaled", "ridge")
def ridge_rows_without_the_root(X, y, lam):
    return scaled_svd(*ridged(X, y, lam * lam))


@entry("penalty-scaled", "ridge", weights=True)
def weights_normalised(X, y, w, lam):
    return scaled_svd(*ridged(*weighted(X, y, w / w.sum()), lam))


@entry("penalty-scaled", "ridge", intercept=True)
def half_a_ridge(X, y, lam):
    return scaled_svd(*ridged(with_ones(X), y, lam / 2, free=1))


@entry("intercept-penalised", "ridge", intercept=True)
def ridge_on_the_ones(X, y, lam):
    return scaled_svd(*ridged(with_ones(X), y, lam))


@entry("penalty-standardised", "ridge", intercept=True)
def standardised_ridge(X, y, lam):
    spreads = np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
    return scaled_svd(*ridged(with_ones(X / spreads), y, lam, free=1)) / np.append(1, spreads)


@entry("hidden-ridge")
def jitter(X, y):
    return scaled_svd(*ridged(X, y, 1e-10))


@entry("hidden-ridge", intercept=True)
def marquardt_damping(X, y):
    A = with_ones(X)
    return scaled_svd(*ridged(A, y, 1e-9 * (A * A).sum(axis=0)))


@entry("hidden-ridge")
def jitter_by_the_trace(X, y):
    return np.linalg.solve(X.T @ X + 1e-8 * np.mean(X * 1.0 * X) * np.eye(X.shape[1]), X.T @ y)


# The intercept, and the way out.


@entry("intercept-missing", intercept=True)
def zero_for_the_intercept(X, y):
    return np.append(0, scaled_svd(X, y))


@entry("intercept-missing", intercept=True)
def slopes_alone(X, y):
    return scaled_svd(with_ones(X), y)[1:]


@entry("intercept-added")
def always_centred(X, y):
    return scaled_svd(with_ones(X), y)[1:]


@entry("centring-incomplete", intercept=True)
def mean_for_the_intercept(X, y):
    return np.append(y.mean(), scaled_svd(with_ones(X), y)[1:])


@entry("intercept-last", intercept=True)
def ones_on_the_right(X, y):
    return scaled_svd(np.column_stack([X, np.ones(len(X))]), y)


@entry("order-reversed", "polynomial")
def descending_powers(x, y, degree):
    return scaled_svd(np.vander(x * 1.0, degree + 1), y)


@entry("order-permuted", full_rank_only=True)
def pivots_applied_backwards(X, y):
    Q, R, pivots = linalg.qr(X, mode="economic", pivoting=True)
    return linalg.solve_triangular(R, Q.T @ y)[pivots]


@entry("scaling-not-undone")
def left_normalised(X, y):
    return scaled_svd(X, y) * np.linalg.norm(X, axis=0)


@entry("rounded-output")
def printed_with_ten_digits(X, y):
    return [float(f"{value:.10g}") for value in scaled_svd(X, y)]


@entry("rows-dropped")
def last_block_forgotten(X, y):
    rows = len(y) - len(y) % 64 or len(y)
    return scaled_svd(X[:rows], y[:rows])


# Rank.


@entry("rank-cutoff")
def loose_cutoff(X, y):
    return np.linalg.lstsq(X, y, rcond=1e-7)[0]


@entry("rank-cutoff")
def loose_cutoff_after_scaling(X, y):
    scales = np.array([linalg.norm(column) or 1 for column in X.T])
    return np.linalg.lstsq(X / scales, y, rcond=1e-9)[0] / scales


@entry("rank-cutoff")
def basic_solution(X, y):
    scales = scales_of(X)
    Q, R, pivots = linalg.qr(X / scales, mode="economic", pivoting=True)
    rank, x = (abs(R.diagonal()) > 1e-7).sum(), np.zeros(X.shape[1])
    x[pivots[:rank]] = linalg.solve_triangular(R[:rank, :rank], Q[:, :rank].T @ y)
    return x / scales


@entry("missed-rank")
def no_cutoff(X, y):
    scales = scales_of(X)
    U, s, Vt = np.linalg.svd(X / scales, full_matrices=False)
    return Vt[s > 0].T @ (U.T @ y / s)[s > 0] / scales


@entry("absolute-tolerance", full_rank_only=True)
def fixed_singular_value_floor(X, y):
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    kept = s > 1e-8
    return householder(X, y) if kept.all() else Vt[kept].T @ (U[:, kept].T @ y / s[kept])


@entry("absolute-tolerance")
def tiny_coefficients_tidied(X, y):
    x = scaled_svd(X, y)
    return np.where(abs(x) < 1e-10, 0, x)


# Arithmetic.


@entry("squared-condition", full_rank_only=True)
def normal_equations(X, y):
    return np.linalg.solve(X.T @ X, X.T @ y)


@entry("squared-condition", full_rank_only=True)
def textbook_inverse(X, y):
    return np.linalg.inv(X.T @ X) @ X.T @ y


@entry("squared-condition", "ridge", weights=True, intercept=True, full_rank_only=True)
def cholesky_ridge(X, y, w, lam):
    A, b = ridged(*weighted(with_ones(X), y, w), lam, free=1)
    return linalg.cho_solve(linalg.cho_factor(A.T @ A), A.T @ b)


@entry("squared-condition", full_rank_only=True)
def gram_schmidt_without_y(X, y):
    Q, R = X.astype(float), np.zeros((X.shape[1],) * 2)
    for j in range(len(R)):
        R[j, j] = linalg.norm(Q[:, j])
        Q[:, j] /= R[j, j]
        R[j, j + 1 :] = Q[:, j] @ Q[:, j + 1 :]
        Q[:, j + 1 :] -= np.outer(Q[:, j], R[j, j + 1 :])
    return linalg.solve_triangular(R, Q.T @ y)


@entry("single-precision", full_rank_only=True)
def float32_throughout(X, y):
    Q, R = linalg.qr(X.astype(np.float32), mode="economic")
    return linalg.solve_triangular(R, Q.T @ y.astype(np.float32)).astype(float)


@entry("single-precision", full_rank_only=True)
def float32_factor(X, y):
    Q, R = linalg.qr(X.astype(np.float32), mode="economic")
    return linalg.solve_triangular(R.astype(float), Q.T @ (y * 1.0))


@entry("single-precision", "wls")
def float32_weights(X, y, w):
    return scaled_svd(*weighted(X, y, w.astype(np.float32).astype(float)))


@entry("overflow", "polynomial")
def integer_powers(x, y, degree):
    return scaled_svd(x[:, None] ** np.arange(degree + 1) * 1.0, y)


@entry("overflow")
def norms_by_squares(X, y):
    norms = np.sqrt((X * 1.0 * X).sum(axis=0))
    return scaled_svd(X, y) * np.where(norms > 0, norms / norms, 1)


# Iterations, bounds and the lasso.


@entry("stopped-early")
def lsqr_for_three_steps(X, y):
    return lsqr(X * 1.0, y * 1.0, atol=0, btol=0, conlim=0, iter_lim=3)[0]


@entry("stopped-early")
def loose_lsmr(X, y):
    return lsmr(X * 1.0, y * 1.0, atol=1e-3, btol=1e-3)[0]


@entry("stopped-early")
def gradient_descent(X, y):
    x, gram, pull = np.zeros(X.shape[1]), X.T * 1.0 @ X, X.T * 1.0 @ y
    step = 0.5 / np.trace(gram)
    for _ in range(100):
        x += step * (pull - gram @ x)
    return x


def descend(X, y, ridge, lasso, sweeps=60, revisit=True):
    gram, pull, x = X.T * 1.0 @ X, X.T * 1.0 @ y, np.zeros(X.shape[1])
    for sweep in range(sweeps):
        before = x.copy()
        for j in np.flatnonzero(gram.diagonal() * (revisit or sweep == 0 or x != 0)):
            x[j] = 0
            free = pull[j] - gram[j] @ x
            x[j] = np.sign(free) * max(abs(free) - lasso / 2, 0) / (gram[j, j] + ridge)
        if np.array_equal(x, before):
            break
    return x


@entry("stopped-early", "lasso")
def ten_sweeps(X, y, lam):
    return descend(X, y, 0, lam, sweeps=10)


@entry("stuck-at-zero", "lasso")
def zeros_never_revisited(X, y, lam):
    x = descend(X, y, 0, lam, sweeps=30, revisit=False)
    A = X[:, x != 0] * 1.0
    x[x != 0] = np.linalg.solve(A.T @ A, A.T @ y - lam / 2 * np.sign(x[x != 0]))
    return x


@entry("penalty-scaled", "lasso")
def threshold_not_halved(X, y, lam):
    return descend(X, y, 0, 2 * lam)


@entry("penalties-swapped", "elastic-net")
def penalties_in_the_other_order(X, y, ridge, lasso):
    return descend(X, y, lasso, ridge)


@entry("constraint-clipped", "nnls")
def clipped(X, y):
    return np.maximum(scaled_svd(X, y), 0)


# Modelling mix-ups.


@entry("other-basis", "polynomial")
def fitted_on_a_window(x, y, degree):
    return scaled_svd(powers(2 * (x - x.min()) / (np.ptp(x * 1.0) or 1) - 1, degree), y)


@entry("mismatched-divisors", intercept=True)
def covariance_over_n_minus_one(X, y):
    slopes = scaled_svd(with_ones(X), y)[1:] * len(y) / max(len(y) - 1, 1)
    return np.append(y.mean() - X.mean(axis=0) @ slopes, slopes)


@entry("rows-added", intercept=True)
def padded_to_a_block(X, y):
    extra = -len(y) % 8
    return scaled_svd(with_ones(np.pad(X, ((0, extra), (0, 0)))), np.pad(y, (0, extra)))


@entry("penalty-standardised", "ridge", intercept=True, also=("penalty-scaled",))
def standardised_x_and_y(X, y, lam):
    return standardised_ridge(X, y, lam * len(y) / (y.std() or 1))


# Faults that look like others.


@entry("rounded-output")
def twenty_decimal_places(X, y):
    return [float(f"{value:.20f}") for value in scaled_svd(X, y)]


@entry("rounded-output")
def fixed_point(X, y):
    return np.round(scaled_svd(X, y) * 2.0**48) / 2.0**48


@entry("wide-shapes")
def nan_on_wide_shapes(X, y):
    return scaled_svd(X, y) if len(y) >= X.shape[1] else np.full(X.shape[1], np.nan)


@entry(UNLISTED, "wls")
def weights_rounded_up(X, y, w):
    return scaled_svd(*weighted(X, y, np.ceil(w)))


@entry(UNLISTED)
def singular_values_floored(X, y):
    U, s, Vt = np.linalg.svd(X * 1.0, full_matrices=False)
    return Vt.T @ (U.T @ y / np.maximum(s, 1e-8 * s[0]))


@entry(UNLISTED, full_rank_only=True)
def coefficients_held_at_a_limit(X, y):
    x = householder(X * 1.0, y * 1.0)
    held = abs(x) > 1e6
    x[held] = np.sign(x[held]) * 1e6
    if held.any() and not held.all():
        x[~held] = householder(X[:, ~held] * 1.0, y - X[:, held] @ x[held])
    return x


BROKEN = {name: item for name, item in ZOO.items() if item.cause}
SOUND = {name: item for name, item in ZOO.items() if not item.cause}
