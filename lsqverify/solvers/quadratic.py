"""The textbook ways to minimise ‖Ax − b‖, as specimens. Each keeps the dtype of its input."""

import numpy as np
from scipy import linalg

from lsqverify.solvers.solver import Array


def back_substitute(R: Array, b: Array, transposed: bool = False) -> Array:
    return np.asarray(linalg.solve_triangular(R, b, trans=int(transposed), check_finite=False))


def inverse(A: Array, b: Array) -> Array:
    return np.asarray(np.linalg.inv(A.T @ A) @ (A.T @ b))


def cholesky(A: Array, b: Array) -> Array:
    R = np.linalg.cholesky(A.T @ A).T
    return back_substitute(R, back_substitute(R, A.T @ b, transposed=True))


def classical_gram_schmidt(A: Array, b: Array) -> Array:
    columns = A.shape[1]
    Q, R = np.zeros_like(A), np.zeros((columns, columns), A.dtype)
    for j in range(columns):
        R[:j, j] = Q[:, :j].T @ A[:, j]
        rest = A[:, j] - Q[:, :j] @ R[:j, j]
        R[j, j] = linalg.norm(rest, check_finite=False)
        Q[:, j] = rest / R[j, j]
    return back_substitute(R, Q.T @ b)


def modified_gram_schmidt(A: Array, b: Array) -> Array:
    # Stable only because b is reduced as one more column: Q itself is not orthogonal (Björck).
    columns = A.shape[1]
    rest, R = np.column_stack([A, b]), np.zeros((columns, columns + 1), A.dtype)
    for j in range(columns):
        R[j, j] = linalg.norm(rest[:, j], check_finite=False)
        q = rest[:, j] / R[j, j]
        R[j, j + 1 :] = q @ rest[:, j + 1 :]
        rest[:, j + 1 :] -= np.outer(q, R[j, j + 1 :])
    return back_substitute(R[:, :-1], R[:, -1])


def householder_qr(A: Array, b: Array) -> Array:
    Q, R = linalg.qr(A, mode="economic")  # NumPy's would factor float32 in float64.
    return back_substitute(R, Q.T @ b)


def svd(A: Array, b: Array) -> Array:
    U, s, Vt = np.linalg.svd(A, full_matrices=False)
    kept = s > s[0] * np.finfo(A.dtype).eps * max(A.shape)
    return np.asarray(Vt[kept].T @ (U[:, kept].T @ b / s[kept]))


def pseudoinverse(A: Array, b: Array) -> Array:
    return np.asarray(np.linalg.pinv(A) @ b)


def lstsq(A: Array, b: Array) -> Array:
    return np.asarray(np.linalg.lstsq(A, b)[0])


def power_of_two_scales(A: Array) -> Array:
    """For each column, a power of two near its norm. Dividing by it rounds nothing."""
    exponents = np.frexp(np.abs(A).max(axis=0))[1]
    exponents += np.frexp(np.linalg.norm(np.ldexp(A, -exponents), axis=0))[1]
    return np.asarray(np.ldexp(A.dtype.type(1), exponents - 1))


def equilibrated_svd(A: Array, b: Array) -> Array:
    """Scaling first keeps the rank cut-off from mistaking small units for dependence."""
    scales, size = power_of_two_scales(A), power_of_two_scales(b[:, None])
    cutoff = 32 * np.finfo(A.dtype).eps
    return np.asarray(linalg.lstsq(A / scales, b / size, cond=cutoff)[0] * size / scales)
