"""Factor a sparse symmetric matrix in floats, a little below its diagonal."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from lsqverify import limits
from lsqverify.errors import LimitError
from lsqverify.exact.blas import held_to_one_thread
from lsqverify.exact.numbers import Floats, Indices
from lsqverify.kernel.sparse.definite import UNIT_ROUNDOFF, product_rounding
from lsqverify.kernel.sparse.system import TOO_SENSITIVE, Factor
from lsqverify.propose.sparse.ordering import Elimination

_MARGIN = 2
"""Of the shift over the rounding that the kernel will allow for."""
_TOO_FULL = (
    "The columns are linked too richly for a sparse factorisation, as those of a random matrix or "
    "a large three-dimensional mesh are. Check a smaller problem of the same kind."
)


class Decomposition:
    """LDLᵀ of matrix + diagonal in a given order, with no pivoting."""

    def __init__(self, matrix: Any, order: Indices, diagonal: Any) -> None:
        added = sparse.diags_array(np.broadcast_to(diagonal, len(order)))
        ordered = (matrix + added)[order][:, order].tocsc()
        try:
            with held_to_one_thread():
                self._lu = splu(ordered, "NATURAL", 0.0, options={"SymmetricMode": True})
        except MemoryError:
            raise LimitError(f"The sparse factor does not fit in memory. {_TOO_FULL}") from None
        except RuntimeError:  # a pivot is exactly zero
            raise LimitError(TOO_SENSITIVE) from None
        self._given_order, self.order = order, order[np.argsort(self._lu.perm_c)]

    def solve(self, rhs: Floats) -> Floats:
        solution = np.empty_like(rhs)
        with held_to_one_thread():
            solution[self._given_order] = self._lu.solve(rhs[self._given_order])
        return solution

    @property
    def pivots(self) -> Floats:
        pivots: Floats = self._lu.U.diagonal()
        return pivots

    def cholesky(self) -> Any:
        lower = self._lu.L.tocsr()
        lower.data *= np.sqrt(self.pivots)[lower.indices]
        return lower


def planned(scaled: Any) -> Elimination:
    """Refuses a factor that would take too much memory or time."""
    plan = Elimination.of(scaled)
    entries, work = int(plan.column_counts.sum()), int(np.square(plan.column_counts * 1.0).sum())
    what = "The sparse factor would not fit in memory: its number of entries"
    limits.require_at_most(entries, limits.FACTOR_ENTRIES, what, _TOO_FULL)
    what = "The number of multiplications in the sparse factorisation"
    limits.require_at_most(work, limits.FACTOR_WORK, what, _TOO_FULL)
    return plan


def first_shift(scaled: Any, plan: Elimination) -> float:
    """Usually enough to outweigh the rounding errors of the factor and of its check."""
    return float(UNIT_ROUNDOFF * (16 * plan.longest_row + 32 * abs(scaled).sum(axis=1).max()))


def definite_factor(scaled: Any, made: Decomposition, shift: float) -> Factor:
    """From a decomposition at this shift, or from another if the shift proves too small."""
    while (made.pivots > 0).all():
        lower = made.cholesky()
        if _MARGIN * (rounding := product_rounding(lower)) <= shift:
            return Factor(made.order, shift, lower, made.solve)
        shift = 2 * _MARGIN * rounding
        made = Decomposition(scaled, made.order, -shift)
    raise LimitError(TOO_SENSITIVE)


def factorise(scaled: Any) -> Factor:
    plan = planned(scaled)
    shift = first_shift(scaled, plan)
    return definite_factor(scaled, Decomposition(scaled, plan.order, -shift), shift)
