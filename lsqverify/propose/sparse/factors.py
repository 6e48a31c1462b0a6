"""Factor a sparse symmetric matrix in floats, a little below its diagonal."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import scipy

from lsqverify import limits
from lsqverify.caching import cached_property
from lsqverify.errors import LimitError
from lsqverify.exact.blas import held_to_one_thread
from lsqverify.exact.numbers import UNIT_ROUNDOFF, Floats, Indices
from lsqverify.kernel.sparse.definite import dominance_floor, product_rounding
from lsqverify.kernel.sparse.system import TOO_SENSITIVE, Factor
from lsqverify.propose.sparse.ordering import Elimination

HEADROOM = 16
"""Of the least eigenvalue over the shift, so that each step of refinement gains four bits."""
_BYTES_PER_ENTRY = 100
"""At the peak, when SuperLU's two factors and their copies are all held."""
_MARGIN = 2
"""Of the shift over the rounding that the kernel will allow for."""
_TOO_FULL = (
    "The columns are linked too richly for a sparse factorisation, as those of a random matrix or "
    "a large three-dimensional mesh are. Check a smaller problem of the same kind."
)


class Decomposition:
    """LDLᵀ of matrix + diagonal in a given order, with no pivoting."""

    def __init__(self, matrix: Any, order: Indices, diagonal: Any) -> None:
        self.shift = -float(np.min(diagonal))
        added = scipy.sparse.diags_array(np.broadcast_to(diagonal, len(order)))
        ordered = (matrix + added)[order][:, order].tocsc()
        try:
            with held_to_one_thread():
                self._lu = scipy.sparse.linalg.splu(
                    ordered, "NATURAL", 0.0, options={"SymmetricMode": True}
                )
        except (MemoryError, RuntimeError) as error:  # SuperLU reports a failed malloc as either
            too_large = f"The sparse factor does not fit in memory. {_TOO_FULL}"
            raise LimitError(TOO_SENSITIVE if "singular" in str(error) else too_large) from None
        self._given_order, self.order = order, order[np.argsort(self._lu.perm_c)]

    def solve(self, rhs: Floats) -> Floats:
        solution = np.empty_like(rhs)
        with held_to_one_thread():
            solution[self._given_order] = self._lu.solve(rhs[self._given_order])
        return solution

    @cached_property
    def pivots(self) -> Floats:
        pivots: Floats = self._lu.U.diagonal()
        return pivots

    def lower_times(self, columns: Floats) -> Floats:
        product: Floats = self._lu.U.T @ (columns / np.sqrt(self.pivots)[:, None])
        return product

    def converges_quickly(self) -> bool:
        """Whether the least eigenvalue, by inverse iteration, is far above the shift."""
        vector = np.random.default_rng(0).normal(size=len(self.order))
        for _ in range(3):
            vector = self.solve(vector / np.linalg.norm(vector))
        return bool(np.linalg.norm(vector) * self.shift * HEADROOM**3 < 1)

    @cached_property
    def cholesky(self) -> Any:
        """Small pivots magnify what rounding put between L and U. In their mean that cancels."""
        roots, lower, upper = np.sqrt(self.pivots), self._lu.L.tocsr(), self._lu.U.T.copy()
        lower.data *= (roots / 2)[lower.indices]
        upper.data *= (0.5 / roots)[upper.indices]
        upper.sort_indices()
        return lower + upper


def planned(scaled: Any) -> Elimination:
    """Refuses a factor that would take too much memory or time."""
    plan = Elimination.of(scaled)
    entries, work = int(plan.column_counts.sum()), int(np.square(plan.column_counts * 1.0).sum())
    what = "The sparse factor would not fit in memory: its number of entries"
    limits.require_at_most(entries, limits.FACTOR_ENTRIES, what, _TOO_FULL)
    limits.require_memory(_BYTES_PER_ENTRY * entries, "The sparse factor")
    what = "The number of multiplications in the sparse factorisation"
    limits.require_at_most(work, limits.FACTOR_WORK, what, _TOO_FULL)
    return plan


def first_shift(scaled: Any, plan: Elimination) -> float:
    """Usually enough to outweigh the rounding errors of the factor and of its check."""
    return float(UNIT_ROUNDOFF * (16 * plan.longest_row + 32 * abs(scaled).sum(axis=1).max()))


def _opposing_signs(scaled: Any) -> Floats:
    """Signs for the columns that make every entry off the diagonal negative, if any do.

    Each column stands in a graph twice, once for each sign, and its two parts then separate.
    """
    positive, negative = scipy.sparse.triu(scaled, 1) > 0, scipy.sparse.triu(scaled, 1) < 0
    graph = scipy.sparse.block_array([[negative, positive], [positive, negative]])
    plus, minus = np.split(scipy.sparse.csgraph.connected_components(graph, directed=False)[1], 2)
    return np.where(plus <= minus, 1.0, -1.0)


def definite_factor(scaled: Any, made: Decomposition) -> Factor:
    """From this decomposition, or from another if its shift proves too small."""
    while (made.pivots > 0).all():
        lower = partial(getattr, made, "cholesky")
        factor = Factor(made.order, made.shift, lower, made.solve, made.lower_times)
        weights = abs(made.solve(_opposing_signs(scaled)))
        if dominance_floor(scaled, weights) > 0:
            return replace(factor, weights=weights)
        if _MARGIN * (rounding := product_rounding(made.cholesky)) <= made.shift:
            return factor
        made = Decomposition(scaled, made.order, -2 * _MARGIN * rounding)
    raise LimitError(TOO_SENSITIVE)


def factorise(scaled: Any) -> Factor:
    plan = planned(scaled)
    return definite_factor(scaled, Decomposition(scaled, plan.order, -first_shift(scaled, plan)))
