"""The zoo's solvers for a sparse X. Each broken one is the sound one with one mistake."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr, spsolve
from zoo import UNLISTED
from zoo_general import broken, least_squares, sound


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
