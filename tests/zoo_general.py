"""The zoo's solvers for complex data, several outputs, constraints, general penalties, GLS,
other formats and sparse problems. None uses lsqverify's own solvers.

Each broken one is a sound one with one mistake, and names a stress that exposes the mistake.
"""

import numpy as np
from scipy import linalg, sparse
from scipy.optimize import lsq_linear
from scipy.sparse.linalg import lsqr, spsolve
from zoo import UNLISTED, Entry, scales_of, with_ones

GENERAL_ZOO = {}
EXPOSED_BY = {}
"""For each broken solver: a stress, and the sound solver that it was made from."""


def sound(model="ols", **options):
    def add(solver):
        GENERAL_ZOO[solver.__name__] = Entry(solver, model, None, options)
        return solver

    return add


def broken(original, cause, stress="plain", also=()):
    def add(solver):
        model, options = (getattr(GENERAL_ZOO[original.__name__], k) for k in ("model", "options"))
        GENERAL_ZOO[solver.__name__] = Entry(solver, model, cause, options, also)
        EXPOSED_BY[solver.__name__] = stress, original.__name__
        return solver

    return add


def least_squares(A, b):
    scales = scales_of(abs(A) * 1.0)
    return (linalg.lstsq(A / scales, b * 1.0, cond=32 * np.finfo(float).eps)[0].T / scales).T


# Complex data.


@sound(precision="complex128", full_rank_only=True)
def complex_qr(X, y):
    Q, R = np.linalg.qr(X)
    return linalg.solve_triangular(R, Q.conj().T @ y)


@broken(complex_qr, "conjugate-missing")
def qr_without_conjugate(X, y):
    Q, R = np.linalg.qr(X)
    return linalg.solve_triangular(R, Q.T @ y)


@broken(complex_qr, "conjugate-missing", "phases")
def plain_transpose_normal_equations(X, y):
    return np.linalg.solve(X.T @ X, X.T @ y)


@broken(complex_qr, "imaginary-dropped")
def real_part_of_the_answer(X, y):
    return complex_qr(X, y).real


@broken(complex_qr, "imaginary-dropped", "phases")
def real_shortcut_for_real_columns(X, y):
    return complex_qr(X, y) if X.imag.any() else complex_qr(X.real, y.real)


@broken(complex_qr, "squared-condition", "conditioning")
def hermitian_normal_equations(X, y):
    return np.linalg.solve(X.conj().T @ X, X.conj().T @ y)


# Several outputs.


@sound(outputs=3, intercept=True)
def all_outputs_at_once(X, Y):
    return least_squares(with_ones(X), Y)


@broken(all_outputs_at_once, "outputs-mixed")
def answer_in_the_other_memory_order(X, Y):
    answer = all_outputs_at_once(X, Y)
    return answer.ravel("F").reshape(answer.shape)


@broken(all_outputs_at_once, "outputs-mixed")
def first_output_for_all(X, Y):
    return all_outputs_at_once(X, Y[:, [0, 0, 0]])


@broken(all_outputs_at_once, UNLISTED, "output-sizes", also=("absolute-tolerance",))
def one_threshold_for_all_outputs(X, Y):
    answer = all_outputs_at_once(X, Y)
    answer[:, abs(Y).max(axis=0) < 1e-10 * abs(Y).max()] = 0
    return answer


@broken(all_outputs_at_once, UNLISTED, "output-sizes")
def outputs_rotated_together(X, Y):
    turn = np.linalg.qr(np.vander([1.0, 2, 3]))[0]
    return all_outputs_at_once(X, Y @ turn) @ turn.T


# Bounds and equalities.


@sound(
    "bounded",
    stresses=["plain", "distant-bounds", "zero-bounds", "fixed-coefficients", "correlated"],
)
def scaled_bvls(X, y, lower, upper):
    answer, free = lower.copy(), lower < upper
    if free.any():
        scales, rest = scales_of(X[:, free]), y - X[:, ~free] @ lower[~free]
        ends = lower[free] * scales, upper[free] * scales
        found = lsq_linear(X[:, free] / scales, rest, ends, "bvls", tol=1e-14, max_iter=99)
        answer[free] = found.x / scales
    return answer


@broken(scaled_bvls, "constraint-clipped")
def clipped_to_the_bounds(X, y, lower, upper):
    return np.clip(least_squares(X, y), lower, upper)


@broken(scaled_bvls, "constraint-ignored")
def lower_bounds_only(X, y, lower, upper):
    return scaled_bvls(X, y, lower, np.full_like(upper, np.inf))


@broken(scaled_bvls, "constraint-ignored", "zero-bounds")
def zero_taken_for_no_bound(X, y, lower, upper):
    lower = np.where((lower == 0) & (upper > 0), -np.inf, lower)
    return scaled_bvls(X, y, lower, np.where((upper == 0) & (lower < 0), np.inf, upper))


@broken(scaled_bvls, "stuck-at-zero", "correlated")
def never_leaves_a_bound(X, y, lower, upper):
    answer, free = np.zeros(len(lower)), np.ones(len(lower), bool)
    while free.any():
        wanted = least_squares(X[:, free], y - X[:, ~free] @ answer[~free])
        answer[free] = np.clip(wanted, lower[free], upper[free])
        if (answer[free] == wanted).all():
            break
        free[free] = answer[free] == wanted
    return answer


@broken(scaled_bvls, UNLISTED, "distant-bounds", also=("rounded-output",))
def measured_from_the_lower_bound(X, y, lower, upper):
    origin = np.where(np.isfinite(lower), lower, 0)
    return origin + scaled_bvls(X, y - X @ origin, lower - origin, upper - origin)


@broken(scaled_bvls, UNLISTED, "fixed-coefficients")
def equal_bounds_pulled_apart(X, y, lower, upper):
    return scaled_bvls(X, y, lower, np.where(lower == upper, upper + 1e-8, upper))


@sound("equality", full_rank_only=True)
def null_space_method(X, y, C, d):
    scales, count = scales_of(X), len(d)
    A, B = X / scales, C / scales
    Q, R = linalg.qr(B.T)
    start, rest = Q[:, :count] @ linalg.solve_triangular(R[:count], d, trans=1), Q[:, count:]
    if rest.size:
        start = start + rest @ complex_qr(A @ rest, y - A @ start)
    return start / scales


@broken(null_space_method, "equality-penalised")
def equalities_as_heavy_rows(X, y, C, d):
    return least_squares(np.vstack([1e4 * C, X]), np.append(1e4 * d, y))


@broken(null_space_method, "equality-projected")
def projected_onto_the_equalities(X, y, C, d):
    free = least_squares(X, y)
    return free + np.linalg.lstsq(C, d - C @ free)[0]


@broken(null_space_method, "equality-ignored")
def right_side_taken_as_zero(X, y, C, d):
    return null_space_method(X, y, C, 0 * d)


@broken(null_space_method, "equality-ignored", "equality-units")
def small_equalities_dropped(X, y, C, d):
    kept = abs(C).max(axis=1) > 1e-8 * abs(C).max()
    return null_space_method(X, y, C[kept], d[kept])


@broken(null_space_method, "squared-condition", "close-equalities")
def lagrange_multipliers(X, y, C, d):
    system = np.block([[X.T @ (1.0 * X), C.T], [C, np.zeros((len(d), len(d)))]])
    return np.linalg.solve(system, np.append(X.T @ (1.0 * y), d))[: X.shape[1]]


# General penalties.


@sound("tikhonov", prior=True)
def stacked_tikhonov(X, y, L, prior):
    return least_squares(np.vstack([X, L]), np.append(y, L @ prior))


@broken(stacked_tikhonov, "prior-ignored")
def shrinks_towards_zero(X, y, L, prior):
    return stacked_tikhonov(X, y, L, 0 * prior)


@broken(stacked_tikhonov, "tikhonov-misapplied")
def transposed_tikhonov(X, y, L, prior):
    return stacked_tikhonov(X, y, L.T if len(L) == len(prior) else L, prior)


@broken(stacked_tikhonov, UNLISTED, "distant-prior", also=("single-precision",))
def prior_stored_in_float32(X, y, L, prior):
    return stacked_tikhonov(X, y, L, prior.astype(np.float32))


def ridge_by_slope(X, y, lam, units):
    rows = np.diag(np.append(0, np.sqrt(lam) * units))
    return least_squares(np.vstack([with_ones(X), rows]), np.append(y, np.zeros(len(rows))))


def deviations(X):
    shifted = X - X[0] + 0.0
    return np.std(shifted / scales_of(shifted), axis=0) * scales_of(shifted)


@sound("ridge", intercept=True, per_coefficient=True, standardize=True)
def standardised_ridge(X, y, lam):
    return ridge_by_slope(X, y, lam, deviations(X))


@broken(standardised_ridge, "penalty-unstandardised")
def columns_left_as_they_are(X, y, lam):
    return ridge_by_slope(X, y, lam, np.ones(len(lam)))


@broken(standardised_ridge, "penalty-standardised")
def deviations_over_n_minus_one(X, y, lam):
    return standardised_ridge(X, y, lam * len(y) / max(1, len(y) - 1))


@broken(standardised_ridge, UNLISTED)
def mean_penalty_for_all(X, y, lam):
    return standardised_ridge(X, y, np.full_like(lam, lam.mean()))


# A covariance.


@sound("gls")
def whitened(X, y, V):
    factor = np.linalg.cholesky(V)
    return least_squares(*(linalg.solve_triangular(factor, M, lower=True) for M in (X, y)))


@broken(whitened, "covariance-diagonal")
def variances_alone(X, y, V):
    return whitened(X, y, np.diag(np.diag(V)))


@broken(whitened, "covariance-not-inverted")
def covariance_as_the_weight(X, y, V):
    factor = np.linalg.cholesky(V)
    return least_squares(factor.T @ X, factor.T @ y)


@broken(whitened, "covariance-misfactored")
def upper_factor_for_the_lower(X, y, V):
    return least_squares(*(linalg.solve_triangular(linalg.cholesky(V), M) for M in (X, y)))


@broken(whitened, UNLISTED, "covariance-units")
def jitter_on_the_covariance(X, y, V):
    return whitened(X, y, V + 1e-18 * np.trace(V) * np.eye(len(V)))


# Other formats.


def gram_schmidt(X, y):
    """Modified, in the arithmetic of X."""
    rest, columns = np.column_stack([X, y]), X.shape[1]
    R, answer = np.zeros((columns, columns + 1), X.dtype), np.zeros(columns, X.dtype)
    for j in range(columns):
        q = rest[:, j] / np.sqrt(rest[:, j] @ rest[:, j])
        R[j, j:] = q @ rest[:, j:]
        rest[:, j:] -= np.outer(q, R[j, j:])
    for j in reversed(range(columns)):
        answer[j] = (R[j, -1] - R[j, :-1] @ answer) / R[j, j]
    return answer


@sound(precision="longdouble", full_rank_only=True, skip="extreme-magnitudes")
def long_gram_schmidt(X, y):
    return gram_schmidt(X.astype(np.longdouble), y)


@broken(long_gram_schmidt, UNLISTED, also=("single-precision",))
def long_doubles_solved_in_float64(X, y):
    return complex_qr(X.astype(float), y.astype(float)).astype(np.longdouble)


@broken(long_gram_schmidt, UNLISTED, "last-bits", also=("single-precision",))
def long_doubles_read_as_float64(X, y):
    return long_gram_schmidt(X.astype(float), y.astype(float))


@sound(precision="float16", full_rank_only=True)
def half_data_in_float32(X, y):
    return gram_schmidt(X.astype(np.float32), y.astype(np.float32)).astype(np.float16)


@broken(half_data_in_float32, "overflow", "row-counts", also=("underflow", "long-sums"))
def squares_summed_in_float16(X, y):
    X, y = X.astype(np.float16), y.astype(np.float16)
    gram = np.cumsum(X[:, :, None] * X[:, None, :], axis=0)[-1]
    return np.linalg.solve(gram.astype(float), np.cumsum(X * y[:, None], axis=0)[-1].astype(float))


def to_bfloat16(values):
    bits = np.array(values, np.float32).view(np.uint32)
    return ((bits + 0x8000) & 0xFFFF0000).view(np.float32)


@sound(precision="bfloat16")
def bfloat16_answer(X, y):
    return to_bfloat16(least_squares(X.astype(float), y.astype(float)))


@broken(bfloat16_answer, "overflow", "magnitudes", also=("underflow",))
def bfloat16_taken_for_float16(X, y):
    return bfloat16_answer(X.astype(np.float16), y.astype(np.float16))


# Sparse problems.


def triangle_of(X, y):
    """R of [X y], from a few rows at a time."""
    table = sparse.hstack([X, sparse.csr_array(y[:, None])], format="csr")
    triangle = np.zeros((0, table.shape[1]))
    for start in range(0, table.shape[0], 500):
        triangle = np.linalg.qr(np.vstack([triangle, table[start : start + 500].toarray()]), "r")
    return triangle


@sound(sparse=True, full_rank_only=True)
def sparse_qr(X, y):
    order = np.argsort(np.diff(X.tocsc().indptr), kind="stable")
    triangle, answer = triangle_of(X[:, order], y), np.empty(X.shape[1])
    answer[order] = least_squares(triangle[:, :-1], triangle[:, -1])
    return answer


@broken(sparse_qr, "order-permuted", "indicators")
def sparse_qr_in_its_own_order(X, y):
    triangle = triangle_of(X[:, np.argsort(np.diff(X.tocsc().indptr), kind="stable")], y)
    return least_squares(triangle[:, :-1], triangle[:, -1])


@broken(sparse_qr, "squared-condition", "grid")
def sparse_normal_equations(X, y):
    return np.atleast_1d(spsolve((X.T @ X).tocsc(), X.T @ y))


@broken(sparse_qr, "stopped-early", "grid")
def lsqr_with_its_default_tolerance(X, y):
    return lsqr(X, y)[0]


@broken(sparse_qr, UNLISTED, "scattered")
def sparse_qr_that_skips_empty_rows_of_x_alone(X, y):
    filled = np.flatnonzero(np.diff(X.indptr))
    return sparse_qr(X[filled], y[: len(filled)]) if len(filled) else np.zeros(X.shape[1])
