"""The factorisations that the specimens share. LAPACK has no long double, so that gets loops."""

import numpy as np
from scipy import linalg

from lsqverify.solvers.solver import Array

_RANK_CUTOFF = 16
"""Times eps. Exactly dependent columns of unit norm leave a pivot of a few eps."""


def is_beyond_lapack(A: Array) -> bool:
    return A.dtype.type is np.longdouble


def power_of_two_scales(A: Array) -> Array:
    """For each column, a power of two near its norm. Dividing by it rounds nothing."""
    sizes = np.abs(A, order="F")  # Far quicker to reduce, if A is tall.
    exponents = np.frexp(sizes.max(axis=0, initial=0))[1]
    exponents += np.frexp(np.linalg.norm(np.ldexp(sizes, -exponents), axis=0))[1]
    return np.asarray(np.ldexp(sizes.dtype.type(1), exponents - 1))


def back_substitute(R: Array, b: Array, transposed: bool = False) -> Array:
    """Solve Rx = b, or Rᴴx = b, for an upper triangular R."""
    if not is_beyond_lapack(R):
        trans = "C" if transposed else "N"
        return np.asarray(linalg.solve_triangular(R, b, trans=trans, check_finite=False))
    x = np.zeros(b.shape, R.dtype)
    for j in range(len(R)) if transposed else reversed(range(len(R))):
        x[j] = (b[j] - (R[:, j] if transposed else R[j]) @ x) / R[j, j]
    return x


def cholesky_factor(V: Array) -> Array:
    """The upper triangular R with RᴴR = V."""
    if not is_beyond_lapack(V):
        return np.asarray(linalg.cholesky(V, check_finite=False))
    R = np.zeros_like(V)
    for j in range(len(V)):
        row = V[j, j:] - R[:j, j] @ R[:j, j:]
        if not row[0] > 0:
            raise np.linalg.LinAlgError("The matrix is not positive definite in long double.")
        R[j, j:] = row / np.sqrt(row[0])
    return R


def project_out(Q: Array, M: Array) -> Array:
    """Twice, so that what is left is orthogonal to Q however small it is."""
    once = M - Q @ (Q.conj().T @ M)
    return np.asarray(once - Q @ (Q.conj().T @ once))


def _pivoted_gram_schmidt(A: Array, cutoff: float) -> tuple[Array, Array, Array]:
    rest, Q, chosen = A.copy(), A[:, :0], []
    for _ in range(min(A.shape)):
        j = int(np.argmax(np.linalg.norm(rest, axis=0)))
        column = project_out(Q, rest[:, j])
        if not (length := np.linalg.norm(column)) > cutoff:
            break
        Q = np.column_stack([Q, column / length])
        rest -= np.outer(Q[:, -1], Q[:, -1] @ rest)
        rest[:, j] = 0
        chosen.append(j)
    order = np.array(chosen + [j for j in range(A.shape[1]) if j not in chosen], dtype=int)
    return Q, np.triu(Q.T @ A[:, order]), order


class PivotedQR:
    """Of a matrix whose entries have rounding errors of about eps times `size`."""

    def __init__(self, A: Array, size: float = 1) -> None:
        cutoff = _RANK_CUTOFF * size * float(np.finfo(A.dtype).eps)
        if is_beyond_lapack(A):
            Q, R, order = _pivoted_gram_schmidt(A, cutoff)
        else:
            Q, R, order = linalg.qr(A, mode="economic", pivoting=True)
        rank = np.count_nonzero(np.abs(np.diag(R)) > cutoff)
        self.Q, self._R, self._basic = Q[:, :rank], R[:rank, :rank], order[:rank]
        self.null = np.eye(A.shape[1], dtype=A.dtype)[:, order[rank:]]
        """Its columns span the vectors that A takes to zero."""
        self.null[self._basic] = -back_substitute(self._R, R[:rank, rank:])

    def solve(self, b: Array, tilt: Array | None = None) -> Array:
        """The minimiser of ‖Ax − b‖²/2 + tiltᵀx that is zero on the dependent columns."""
        pull = self.Q.conj().T @ b
        if tilt is not None:
            pull = pull - back_substitute(self._R, tilt[self._basic], transposed=True)
        x = np.zeros((len(self.null), *b.shape[1:]), self.Q.dtype)
        x[self._basic] = back_substitute(self._R, pull)
        return x
