"""Prove a lower bound on the least eigenvalue of a sparse symmetric matrix.

For any L and σ, S = LLᵀ + σI + E, and LLᵀ has no negative eigenvalue. So λ_min(S) ≥ σ − ‖E‖₂,
whatever produced L. All that must be right is the bound on E, with its own rounding.

Networks and two-way effects have a quicker proof, with no L: a diagonal that outweighs the rest.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import scipy

from lsqverify.exact.blas import on_every_core
from lsqverify.exact.long import FLOAT_ERROR
from lsqverify.exact.numbers import UNIT_ROUNDOFF, Floats

_LEAST_BLOCK, _MOST_BLOCKS = 200_000, 24
"""L's rows are multiplied in blocks of at least so many entries. LLᵀ is never held whole."""
_POWER_STEPS = 3


def dominance_floor(scaled: Any, weights: Floats) -> float:
    """Like `eigenvalue_floor`, from Gershgorin's discs of V⁻¹SV for any positive diagonal V."""
    with np.errstate(all="ignore"):
        if not (2.0**-200 < weights.min() <= weights.max() < 2.0**200):
            return 0.0
        sums = abs(scaled) @ weights / weights
        # S's own error counts twice on the diagonal. Then the sum, the quotient and this line.
        rounding = 3 * FLOAT_ERROR + (np.diff(scaled.indptr) + 4) * UNIT_ROUNDOFF
        return float((2 * scaled.diagonal() - sums - 1.01 * rounding * sums).min() - 2.0**-500)


def eigenvalue_floor(scaled: Any, shift: float, lower: Any) -> float:
    """At most λ_min(S), for every symmetric S within FLOAT_ERROR of `scaled`, entry by entry.

    Both matrices are CSR. A result that is not positive proves nothing of use.
    """
    lower = lower.astype(np.float64, copy=False)  # a shorter format would round more than u
    with np.errstate(all="ignore"):
        computed = _defect_sums(
            scaled - shift * scipy.sparse.eye_array(scaled.shape[0]), lower
        ).max()
        # Converting S to floats, and subtracting σ from it.
        entries = (FLOAT_ERROR + UNIT_ROUNDOFF) * (abs(scaled).sum(axis=1).max() + shift)
        # The factor covers second-order terms and the roundings of these sums; the sum, underflow.
        return float(shift - 1.01 * (computed + entries + product_rounding(lower)) - 2.0**-900)


def _defect_sums(target: Any, lower: Any) -> Floats:
    """The row sums of |target − LLᵀ| as it is computed, which bound its 2-norm.

    Only the lower triangle is computed, and stands for the upper one too.
    """
    size, step = target.shape[0], max(_LEAST_BLOCK, lower.nnz // _MOST_BLOCKS)
    cuts = np.searchsorted(lower.indptr, np.arange(0, lower.nnz, step))
    edges = np.unique([0, *cuts, size]).tolist()

    def work(blocks: Iterator[tuple[int, int]]) -> Floats:
        sums = np.zeros(size)
        for start, stop in blocks:
            below = _rows_from(lower, start) @ lower[start:stop].T
            defect = abs(target[start:, start:stop] - below)
            sums[start:] += defect.sum(axis=1)
            sums[start:stop] += defect[stop - start :].sum(axis=0)
        return sums

    total: Floats = np.sum(on_every_core(work, list(pairwise(edges))), axis=0)
    return total


def _rows_from(matrix: Any, start: int) -> Any:
    """Without the copy that slicing, or the constructor, would make."""
    first = matrix.indptr[start]
    rows = scipy.sparse.csr_array((matrix.shape[0] - start, matrix.shape[1]))
    rows.data, rows.indices = matrix.data[first:], matrix.indices[first:]
    rows.indptr = matrix.indptr[start:] - first
    return rows


def product_rounding(lower: Any) -> float:
    """At least the 2-norm of the rounding error in LLᵀ, to first order.

    Entry (i, j) sums at most √(kᵢkⱼ) products, where row i of L has kᵢ entries. In any order it
    errs by at most Mᵢⱼ = u·√kᵢ·(|L||L|ᵀ)ᵢⱼ·√kⱼ, and ‖M‖₂ ≤ max (Mv)ᵢ/vᵢ for every positive v.
    """
    magnitudes, roots = abs(lower), np.sqrt(np.diff(lower.indptr))
    vector = np.ones(len(roots))
    for _ in range(_POWER_STEPS):
        image = roots * (magnitudes @ (magnitudes.T @ (roots * vector)))
        bound = float((image / vector).max())
        vector = image / image.max() + 2.0**-20
    return UNIT_ROUNDOFF * bound
