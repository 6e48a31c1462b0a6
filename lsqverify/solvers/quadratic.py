"""The textbook ways to minimise ‖Ax − b‖, as specimens. Each keeps the dtype of its input."""

import numpy as np
from scipy import linalg

from lsqverify.solvers.factors import (
    PivotedQR,
    back_substitute,
    is_beyond_lapack,
    power_of_two_scales,
)
from lsqverify.solvers.solver import Array


def inverse(A: Array, b: Array) -> Array:
    return np.asarray(np.linalg.inv(A.conj().T @ A) @ (A.conj().T @ b))


def cholesky(A: Array, b: Array) -> Array:
    R = np.linalg.cholesky(A.conj().T @ A).conj().T
    return back_substitute(R, back_substitute(R, A.conj().T @ b, transposed=True))


def classical_gram_schmidt(A: Array, b: Array) -> Array:
    columns = A.shape[1]
    Q, R = np.zeros_like(A), np.zeros((columns, columns), A.dtype)
    for j in range(columns):
        R[:j, j] = Q[:, :j].conj().T @ A[:, j]
        rest = A[:, j] - Q[:, :j] @ R[:j, j]
        R[j, j] = linalg.norm(rest, check_finite=False)
        Q[:, j] = rest / R[j, j]
    return back_substitute(R, Q.conj().T @ b)


def modified_gram_schmidt(A: Array, b: Array) -> Array:
    # Stable only because b is reduced as one more column: Q itself is not orthogonal (Björck).
    columns = A.shape[1]
    rest, R = np.column_stack([A, b]), np.zeros((columns, columns + 1), A.dtype)
    for j in range(columns):
        R[j, j] = linalg.norm(rest[:, j], check_finite=False)
        q = rest[:, j] / R[j, j]
        R[j, j + 1 :] = q.conj() @ rest[:, j + 1 :]
        rest[:, j + 1 :] -= np.outer(q, R[j, j + 1 :])
    return back_substitute(R[:, :-1], R[:, -1])


def householder_qr(A: Array, b: Array) -> Array:
    Q, R = linalg.qr(A, mode="economic")  # NumPy's would factor float32 in float64.
    return back_substitute(R, Q.conj().T @ b)


def svd(A: Array, b: Array) -> Array:
    U, s, Vt = np.linalg.svd(A, full_matrices=False)
    kept = s > s[0] * np.finfo(A.dtype).eps * max(A.shape)
    return np.asarray(Vt[kept].conj().T @ (U[:, kept].conj().T @ b / s[kept]))


def pseudoinverse(A: Array, b: Array) -> Array:
    return np.asarray(np.linalg.pinv(A) @ b)


def lstsq(A: Array, b: Array) -> Array:
    return np.asarray(np.linalg.lstsq(A, b)[0])


def equilibrated_svd(A: Array, b: Array) -> Array:
    """Scaling first keeps the rank cut-off from mistaking small units for dependence."""
    scales, size = power_of_two_scales(A), power_of_two_scales(b[:, None])
    if is_beyond_lapack(A):
        return np.asarray(PivotedQR(A / scales).solve(b / size) * size / scales)
    cutoff = 32 * np.finfo(A.dtype).eps
    return np.asarray(linalg.lstsq(A / scales, b / size, cond=cutoff)[0] * size / scales)
