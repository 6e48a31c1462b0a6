"""Float routines that survive data and answers of any magnitude."""

import numpy as np

from lsqverify.exact.numbers import Floats

_SAFE_SQUARE = 1e-250  # A sum of squares above this has lost nothing to underflow.


def norms(values: Floats) -> Floats:
    """The 2-norms down the first axis, whether or not the squares are in range."""
    squares = np.einsum("i...,i...->...", values, values)
    if ((squares > _SAFE_SQUARE) & (squares < np.inf)).all():
        return np.asarray(np.sqrt(squares))
    largest = np.abs(values).max(axis=0, initial=np.finfo(np.float64).tiny)
    return np.asarray(largest * np.sqrt(np.square(values / largest).sum(axis=0)))


def norm(vector: Floats) -> np.float64:
    return np.float64(norms(vector))


def finite(values: Floats) -> Floats:
    """The values, or an error that ends the hypothesis: LAPACK may never return from a NaN."""
    if not np.isfinite(values).all():
        raise np.linalg.LinAlgError("out of range")
    return values


def svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    if not matrix.size:
        raise np.linalg.LinAlgError("no coefficient is left to fit")
    return np.linalg.svd(finite(matrix), full_matrices=False)


def solve_lower(L: Floats, rows: Floats, transposed: bool = False) -> Floats:
    from scipy.linalg import solve_triangular  # Slow to load, and seldom reached.

    return np.asarray(solve_triangular(L, finite(rows), "T" if transposed else "N", lower=True))


def shrink(values: Floats, by: Floats, lower: Floats, upper: Floats) -> Floats:
    """Soft thresholding, then the bounds: the proximal step of every model."""
    return np.asarray(np.minimum(np.maximum(values - np.clip(values, -by, by), lower), upper))
