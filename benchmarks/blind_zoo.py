"""Broken solvers that were written without a look at the diagnoses, and model-labelled.

    python benchmarks/zoo.py --zoo benchmarks/blind_zoo.py --seeds 1 -v

Each docstring states the true fault. The labels date from before the first audit, and stay so.
"""

import numpy as np
import scipy.linalg
import scipy.optimize
from zoo import UNLISTED, entry, with_ones


def solve(A, b):
    """A sound solver to build on."""
    sizes = np.abs(A).max(axis=0)
    scales = np.ldexp(1.0, np.frexp(sizes)[1])
    return np.linalg.lstsq(A / scales, b, rcond=32 * np.finfo(float).eps)[0] / scales


def penalised(X, y, L):
    return solve(np.vstack([X, L]), np.append(y, np.zeros(len(L))))


def ridge(X, y, lam):
    return penalised(X, y, np.sqrt(lam) * np.eye(X.shape[1]))


def weighted(X, y, w):
    return solve(X * np.sqrt(w)[:, None], y * np.sqrt(w))


def soft(value, threshold):
    return np.sign(value) * np.maximum(np.abs(value) - threshold, 0)


def descend(X, y, update, sweeps=300):
    """Coordinate descent, where update(j, correlation, squared norm) gives the new coefficient."""
    beta, residual, squares = np.zeros(X.shape[1]), y.astype(float), (X * X).sum(axis=0)
    for _ in range(sweeps):
        before = beta.copy()
        for j in np.flatnonzero(squares):
            beta[j] = update(j, X[:, j] @ residual + squares[j] * beta[j], squares[j])
            residual -= X[:, j] * (beta[j] - before[j])
        if np.allclose(beta, before, rtol=1e-15, atol=0):
            break
    return beta


def boxed(X, y, lower, upper):
    """The columns are not scaled, so this has a fault of its own in unequal units."""
    free, beta = lower < upper, np.array(lower, dtype=float)
    if free.any():
        rest = y - X[:, ~free] @ beta[~free]
        beta[free] = scipy.optimize.lsq_linear(
            X[:, free], rest, (lower[free], upper[free]), method="bvls", tol=1e-15
        ).x
    return beta


# Ordinary least squares


@entry(UNLISTED, "ols")
def back_substitution_skips_last(X, y):
    """The inner sum of the back substitution stops one column early."""
    Q, R = np.linalg.qr(X)
    z, beta = Q.T @ y, np.zeros(X.shape[1])
    for i in reversed(range(len(beta))):
        beta[i] = (z[i] - R[i, i + 1 : -1] @ beta[i + 1 : -1]) / R[i, i]
    return beta


@entry(UNLISTED, "ols")
def svd_factor_not_transposed(X, y):
    """NumPy's Vᵀ is used as if it were V."""
    U, s, V = np.linalg.svd(X, full_matrices=False)
    return V @ (U.T @ y / s)


@entry("order-permuted", "ols", also=("order-reversed",))
def pivots_applied_forwards(X, y):
    """The pivoting of QR is applied again instead of being undone."""
    Q, R, pivots = scipy.linalg.qr(X, mode="economic", pivoting=True)
    return scipy.linalg.solve_triangular(R, Q.T @ y)[pivots]


@entry(UNLISTED, "ols")
def cholesky_factors_swapped(X, y):
    """The two triangular solves are made in the wrong order."""
    L = np.linalg.cholesky(X.T @ X)
    return np.linalg.solve(L, np.linalg.solve(L.T, X.T @ y))


@entry("rows-dropped", "ols")
def last_chunk_lost(X, y):
    """Rows are taken 256 at a time, and a last partial chunk is lost."""
    rows = len(X) // 256 * 256 or len(X)
    return solve(X[:rows], y[:rows])


@entry(UNLISTED, "ols")
def chunk_fits_averaged(X, y):
    """Chunks of 500 rows are fitted apart, and the coefficients averaged."""
    return np.mean([solve(X[i : i + 500], y[i : i + 500]) for i in range(0, len(X), 500)], axis=0)


@entry("rows-dropped", "ols")
def duplicate_rows_removed(X, y):
    """Repeated observations are counted once."""
    table = np.unique(np.column_stack([X, y]), axis=0)
    return solve(table[:, :-1], table[:, -1])


@entry("rows-dropped", "ols")
def zero_response_is_missing(X, y):
    """Rows whose y is zero are taken for missing."""
    present = y != 0
    return solve(X[present], y[present]) if present.any() else np.zeros(X.shape[1])


@entry("absolute-tolerance", "ols")
def epsilon_added_to_singular_values(X, y):
    """1e-10 is added to each singular value to avoid dividing by zero."""
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    return Vt.T @ (U.T @ y / (s + 1e-10))


@entry(UNLISTED, "ols")
def passed_as_text(X, y):
    """The data go through text with six significant digits."""
    through_text = np.vectorize(lambda value: float(f"{value:g}"))
    return solve(through_text(X), through_text(y))


@entry("absolute-tolerance", "ols")
def small_coefficients_zeroed(X, y):
    """Coefficients under 1e-8 are tidied to zero."""
    beta = solve(X, y)
    return np.where(np.abs(beta) < 1e-8, 0, beta)


@entry(UNLISTED, "ols")
def buffer_read_in_memory_order(X, y):
    """The buffer of X is read as row-major whatever its layout."""
    return solve(X.ravel(order="K").reshape(X.shape), y)


@entry("integer-output", "ols", also=("rounded-output",))
def answer_takes_type_of_y(X, y):
    """The answer is stored in an array of y's type, which truncates it for integers."""
    return solve(X, y).astype(y.dtype)


@entry(UNLISTED, "ols")
def recursive_with_forgetting(X, y):
    """A recursive QR update keeps its default forgetting factor of 0.999."""
    return weighted(X, y, 0.999 ** np.arange(len(y))[::-1])


@entry(UNLISTED, "ols")
def total_least_squares(X, y):
    """Orthogonal distances are minimised in place of vertical ones."""
    table = np.column_stack([X, y])
    normal = np.linalg.svd(table, full_matrices=len(table) < table.shape[1])[2][-1]
    return -normal[:-1] / normal[-1]


@entry("squared-condition", "ols", also=("rank-cutoff", "unscaled-columns"))
def eigenvalues_cut(X, y):
    """The normal equations are solved by a pseudoinverse, which squares the condition number."""
    return np.linalg.pinv(X.T @ X, hermitian=True) @ (X.T @ y)


# Intercepts


@entry("centring-incomplete", "ols", intercept=True)
def intercept_from_medians(X, y):
    """The intercept is recovered from medians in place of means."""
    slopes = solve(with_ones(X), y)[1:]
    return np.append(np.median(y) - np.median(X, axis=0) @ slopes, slopes)


@entry("centring-incomplete", "ols", intercept=True)
def means_taken_after_centring(X, y):
    """X is centred before its means are saved, so the intercept is the mean of y."""
    X = X - X.mean(axis=0)
    slopes = solve(X, y - y.mean())
    return np.append(y.mean() - X.mean(axis=0) @ slopes, slopes)


@entry("centring-incomplete", "ols", intercept=True)
def mean_without_axis(X, y):
    """X is centred by its grand mean, as the axis was left out."""
    slopes = solve(X - X.mean(), y - y.mean())
    return np.append(y.mean() - X.mean() * slopes.sum(), slopes)


@entry("mismatched-divisors", "ols", intercept=True)
def mixed_degrees_of_freedom(X, y):
    """Covariances are divided by n - 1 on one side and by n on the other."""
    slopes = solve(with_ones(X), y)[1:] * (len(y) - 1) / len(y)
    return np.append(y.mean() - X.mean(axis=0) @ slopes, slopes)


@entry("squared-condition", "ols", intercept=True)
def one_pass_covariances(X, y):
    """Covariances come from sums of products minus products of sums, which cancel."""
    n, mean = len(y), X.mean(axis=0)
    slopes = np.linalg.solve(X.T @ X - n * np.outer(mean, mean), X.T @ y - n * mean * y.mean())
    return np.append(y.mean() - mean @ slopes, slopes)


@entry("centring-incomplete", "ols", also=("other-origin", "scaling-not-undone"), intercept=True)
def min_max_shift_not_undone(X, y):
    """Columns are mapped to [0, 1], and the intercept is not corrected for the shift."""
    spans = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    beta = solve(with_ones((X - X.min(axis=0)) / spans), y)
    return np.append(beta[0], beta[1:] / spans)


@entry("scaling-not-undone", "ols", intercept=True)
def unscaled_by_multiplying(X, y):
    """Standardised slopes are multiplied by the deviations instead of divided."""
    spreads = np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
    slopes = solve((X - X.mean(axis=0)) / spreads, y - y.mean()) * spreads
    return np.append(y.mean() - X.mean(axis=0) @ slopes, slopes)


@entry("rows-dropped", "ols", intercept=True)
def outliers_trimmed(X, y):
    """Rows whose residual passes 2.5 deviations are silently dropped, and the fit repeated."""
    A = with_ones(X)
    residual = y - A @ solve(A, y)
    kept = np.abs(residual) <= 2.5 * np.sqrt(np.mean(residual**2))
    return solve(A[kept], y[kept])


# Weights


@entry("weights-one-sided", "wls")
def weights_on_x_only(X, y, w):
    """The rows of X are scaled by the root of the weights, and y is not."""
    return solve(X * np.sqrt(w)[:, None], y)


@entry(UNLISTED, "wls")
def weights_as_repeat_counts(X, y, w):
    """Weights are rounded up to whole counts."""
    return weighted(X, y, np.ceil(w))


@entry("absolute-tolerance", "wls")
def weights_floored(X, y, w):
    """Weights are raised to at least 1e-6, so rows of weight zero count."""
    return weighted(X, y, np.maximum(w, 1e-6))


@entry(UNLISTED, "wls")
def rows_sorted_without_weights(X, y, w):
    """The rows are sorted by weight for stability, and the weights are not."""
    order = np.argsort(-w)
    return weighted(X[order], y[order], w)


@entry("weights-rooted", "wls")
def root_taken_twice(X, y, w):
    """Both the caller and the routine that it calls take the root of the weights."""
    return weighted(X, y, np.sqrt(w))


@entry("intercept-unweighted", "wls", intercept=True)
def centred_by_plain_means(X, y, w):
    """The data are centred by unweighted means."""
    slopes = weighted(X - X.mean(axis=0), y - y.mean(), w)
    return np.append(y.mean() - X.mean(axis=0) @ slopes, slopes)


@entry("intercept-unweighted", "wls", intercept=True)
def ones_added_after_weighting(X, y, w):
    """The column of ones is added after the rows are weighted."""
    return solve(with_ones(X * np.sqrt(w)[:, None]), y * np.sqrt(w))


@entry("centring-incomplete", "wls", intercept=True)
def weighted_means_over_n(X, y, w):
    """Weighted means are divided by the number of rows in place of the sum of the weights."""
    x_mean, y_mean = w @ X / len(y), w @ y / len(y)
    slopes = weighted(X - x_mean, y - y_mean, w)
    return np.append(y_mean - x_mean @ slopes, slopes)


# Ridge and Tikhonov


@entry(UNLISTED, "ridge")
def penalty_added_everywhere(X, y, lam):
    """The penalty is added to every entry of XᵀX, as the identity was left out."""
    return penalised(X, y, np.full((1, X.shape[1]), np.sqrt(lam)))


@entry(UNLISTED, "ridge")
def filter_without_squares(X, y, lam):
    """The SVD filter is 1/(s + λ) in place of s/(s² + λ)."""
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    return Vt.T @ (U.T @ y / (s + lam))


@entry("penalty-standardised", "ridge")
def marquardt_damping(X, y, lam):
    """The diagonal of XᵀX is multiplied by 1 + λ."""
    return penalised(X, y, np.sqrt(lam) * np.diag(np.linalg.norm(X, axis=0)))


@entry(UNLISTED, "ridge")
def first_slope_spared(X, y, lam):
    """The first column is spared the penalty although it is no intercept."""
    L = np.sqrt(lam) * np.eye(X.shape[1])
    L[0, 0] = 0
    return penalised(X, y, L)


@entry("hidden-ridge", "ridge")
def zero_penalty_gets_default(X, y, lam):
    """A penalty of zero is taken for a missing one, and becomes 1."""
    return ridge(X, y, lam or 1.0)


@entry("intercept-penalised", "ridge", intercept=True)
def spares_the_wrong_end(X, y, lam):
    """The last coefficient is spared the penalty, but the intercept comes first."""
    return penalised(with_ones(X), y, np.sqrt(lam) * np.diag(np.append(np.ones(X.shape[1]), 0)))


@entry("penalty-scaled", "ridge", weights=True)
def weights_normalised(X, y, w, lam):
    """The weights are scaled to a mean of 1, and the penalty is not."""
    root = np.sqrt(w / w.mean())
    return ridge(X * root[:, None], y * root, lam)


@entry("tikhonov-misapplied", "tikhonov")
def operator_transposed(X, y, L):
    """A square L is transposed, so the penalty has LLᵀ in place of LᵀL."""
    return penalised(X, y, L.T if L.shape[0] == L.shape[1] else L)


@entry("tikhonov-misapplied", "tikhonov", prior=True)
def prior_added_without_shifting_y(X, y, L, prior):
    """The prior is added to the answer, but its fit is not taken from y."""
    return prior + penalised(X, y, L)


# Polynomials


@entry("other-basis", "polynomial")
def mapped_domain_returned(x, y, degree):
    """The coefficients are those of x mapped to [-1, 1]."""
    mapped = (2 * x - x.min() - x.max()) / (np.ptp(x) or 1)
    return solve(np.vander(mapped, degree + 1, increasing=True), y)


@entry("other-basis", "polynomial")
def chebyshev_coefficients(x, y, degree):
    """The coefficients are those of Chebyshev polynomials, not of powers."""
    return solve(np.polynomial.chebyshev.chebvander(x, degree), y)


@entry(UNLISTED, "polynomial")
def powers_by_repeated_squaring(x, y, degree):
    """Each column is the square of the one before, so the powers are 1, 2, 4, 8."""
    columns = [np.ones(len(x)), x]
    while len(columns) <= degree:
        columns.append(columns[-1] * columns[-1])
    return solve(np.column_stack(columns[: degree + 1]), y)


@entry(UNLISTED, "polynomial")
def only_x_sorted(x, y, degree):
    """x is sorted, and y is not."""
    return solve(np.vander(np.sort(x), degree + 1, increasing=True), y)


@entry("scaling-not-undone", "polynomial")
def scale_undone_once(x, y, degree):
    """x is scaled, and each slope is divided by the scale in place of its power."""
    scale = np.abs(x).max() or 1
    beta = solve(np.vander(x / scale, degree + 1, increasing=True), y)
    return np.append(beta[0], beta[1:] / scale)


@entry("column-dropped", "polynomial", also=("stuck-at-zero",))
def top_power_left_out(x, y, degree):
    """The loop over the powers stops one short, and the last coefficient stays zero."""
    return np.append(solve(np.vander(x, max(degree, 1), increasing=True), y), 0)[: degree + 1]


# Lasso and elastic net


@entry(UNLISTED, "lasso")
def hard_threshold(X, y, lam):
    """Coordinates that pass the threshold are not shrunk."""
    return descend(X, y, lambda j, rho, square: rho / square if abs(rho) > lam / 2 else 0)


@entry(UNLISTED, "lasso")
def threshold_after_dividing(X, y, lam):
    """The threshold is applied after the division by the column's squared norm."""
    return descend(X, y, lambda j, rho, square: soft(rho / square, lam / 2))


@entry("stuck-at-zero", "lasso")
def negative_branch_missing(X, y, lam):
    """The soft threshold lacks its negative branch."""
    return descend(X, y, lambda j, rho, square: max(rho - lam / 2, 0) / square)


@entry(UNLISTED, "lasso")
def support_refitted(X, y, lam):
    """The chosen columns are refitted without the penalty."""
    beta = descend(X, y, lambda j, rho, square: soft(rho, lam / 2) / square)
    if beta.any():
        beta[beta != 0] = solve(X[:, beta != 0], y)
    return beta


@entry("stopped-early", "lasso")
def returns_inside_the_loop(X, y, lam):
    """The return is indented too far, so there is one sweep."""
    return descend(X, y, lambda j, rho, square: soft(rho, lam / 2) / square, sweeps=1)


@entry("penalties-swapped", "elastic-net")
def penalties_swapped(X, y, l2, l1):
    """The ridge and lasso penalties change places."""
    return descend(X, y, lambda j, rho, square: soft(rho, l2 / 2) / (square + l1))


@entry("penalty-scaled", "elastic-net")
def ridge_halved_too(X, y, l2, l1):
    """The half that belongs to the lasso threshold is applied to the ridge as well."""
    return descend(X, y, lambda j, rho, square: soft(rho, l1 / 2) / (square + l2 / 2))


# Non-negative and bounded


@entry("stuck-at-zero", "nnls")
def negatives_dropped_for_good(X, y):
    """Columns with a negative slope are dropped, and never let back in."""
    kept, beta = np.ones(X.shape[1], dtype=bool), np.zeros(X.shape[1])
    while kept.any():
        beta[kept] = solve(X[:, kept], y)
        if beta.min() >= 0:
            break
        kept &= beta >= 0
        beta[:] = 0
    return beta


@entry(UNLISTED, "nnls")
def absolute_values(X, y):
    """The signs of the free fit are removed."""
    return np.abs(solve(X, y))


@entry(UNLISTED, "nnls")
def normal_equations_as_data(X, y):
    """XᵀX and Xᵀy are passed to a routine that expects X and y."""
    return scipy.optimize.nnls(X.T @ X, X.T @ y)[0]


@entry("intercept-penalised", "nnls", intercept=True)
def intercept_kept_positive(X, y):
    """The intercept is constrained along with the slopes."""
    return scipy.optimize.nnls(with_ones(X), y)[0]


@entry(UNLISTED, "bounded")
def bounds_not_rescaled(X, y, lower, upper):
    """The columns are normalised, and the bounds stay in the old units."""
    norms = np.where(X.any(axis=0), np.linalg.norm(X, axis=0), 1)
    return boxed(X / norms, y, lower, upper) / norms


@entry("constraint-ignored", "bounded")
def zero_bound_is_no_bound(X, y, lower, upper):
    """A bound of zero is taken for a missing one."""
    return boxed(X, y, np.where(lower == 0, -np.inf, lower), np.where(upper == 0, np.inf, upper))


@entry(UNLISTED, "bounded")
def refit_forgets_clamped_columns(X, y, lower, upper):
    """The free slopes are refitted without taking the clamped ones' part from y."""
    beta = boxed(X, y, lower, upper)
    free = (lower < beta) & (beta < upper)
    if free.any():
        beta[free] = solve(X[:, free], y)
    return np.clip(beta, lower, upper)


# Equalities


@entry("equality-projected", "equality")
def projected_afterwards(X, y, C, d):
    """The free fit is moved to the nearest point that meets the equalities."""
    beta = solve(X, y)
    return beta + np.linalg.lstsq(C, d - C @ beta)[0]


@entry("equality-penalised", "equality")
def equalities_as_heavy_rows(X, y, C, d):
    """The equalities are only rows with a fixed weight of 1,000."""
    return solve(np.vstack([1e3 * C, X]), np.append(1e3 * d, y))


@entry(UNLISTED, "equality")
def particular_fit_not_subtracted(X, y, C, d):
    """The null-space method fits y, not y less the fit of the particular solution."""
    start, basis = np.linalg.lstsq(C, d)[0], scipy.linalg.null_space(C)
    return start + basis @ solve(X @ basis, y) if basis.size else start


# Generalised least squares


@entry("covariance-misfactored", "gls")
def whitened_by_upper_factor(X, y, V):
    """SciPy's upper Cholesky factor is used as if it were the lower."""
    factor = scipy.linalg.cholesky(V)
    return solve(np.linalg.solve(factor, X), np.linalg.solve(factor, y))


@entry("covariance-misfactored", "gls")
def whitened_by_the_covariance(X, y, V):
    """Both sides are divided by V in place of its root."""
    return solve(np.linalg.solve(V, X), np.linalg.solve(V, y))


@entry("absolute-tolerance", "gls")
def nugget_added(X, y, V):
    """1e-6 is added to the diagonal of V so that it always factors."""
    factor = np.linalg.cholesky(V + 1e-6 * np.eye(len(V)))
    return solve(np.linalg.solve(factor, X), np.linalg.solve(factor, y))


# Complex data


@entry("conjugate-missing", "ols", precision="complex128")
def q_not_conjugated(X, y):
    """Q is transposed without being conjugated."""
    Q, R = np.linalg.qr(X)
    return np.linalg.solve(R, Q.T @ y)


@entry(UNLISTED, "ols", precision="complex128")
def parts_fitted_apart(X, y):
    """The real and imaginary parts are fitted as two real problems."""
    return solve(X.real, y.real) + 1j * solve(X.imag, y.imag)


@entry("conjugate-missing", "ols", precision="complex128")
def real_embedding_has_wrong_sign(X, y):
    """The real form of X has its minus sign in the wrong block, which conjugates X."""
    both = solve(np.block([[X.real, X.imag], [-X.imag, X.real]]), np.append(y.real, y.imag))
    return both[: X.shape[1]] + 1j * both[X.shape[1] :]
