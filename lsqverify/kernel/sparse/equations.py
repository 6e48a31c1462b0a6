"""The exact rank of a sparse positive semidefinite matrix, and the solution of least norm."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import scipy

from lsqverify.errors import LimitError
from lsqverify.exact.long import Long
from lsqverify.exact.numbers import Indices, Mask
from lsqverify.kernel.sparse.system import TOO_SENSITIVE, DefiniteSystem, Factor, Refinement

_ROUNDS = 3
"""Changes of variables. Each costs two factorisations."""


@dataclass(frozen=True, eq=False)
class Split:
    """A proposal: these columns are independent, and the others depend on them, or nearly."""

    independent: Indices
    factorise: Callable[[Any], Factor]
    null_vectors: Callable[[DefiniteSystem], Long]
    """One for each of the other columns that is not zero, in their order. It may be nearly null."""


class SparseProposer(Protocol):
    """The searches. A wrong proposal ends in a refusal, and cannot change a result."""

    def split(self, matrix: Long) -> Split: ...

    def factorise(self, scaled: Any) -> Factor: ...

    def fractions(self, mid: Long, radius: int) -> tuple[Long, int] | None:
        """Numerators, and one short denominator, of a vector that lies within 2^radius."""

    def symmetry(self, mid: Long, radius: int) -> tuple[Any, Any]:
        """Sparse P and R of −1, 0 and 1. P spreads each distinct magnitude, and R picks it."""


class SparseEquations:
    """Proves the rank: so many columns form a definite system, and the rest have null vectors.

    Where those vectors are only nearly null, they replace their columns in a regular matrix T, and
    the same is asked of TᵀGT. Scaled to a unit diagonal, that is far better conditioned.
    """

    def __init__(self, matrix: Long, proposer: SparseProposer, rounds: int = _ROUNDS) -> None:
        self.matrix, self.size = matrix, matrix.shape[0]
        self.is_zero: Mask = ~matrix.diagonal().nonzero()
        if self.is_zero.all():
            raise LimitError("Every entry of X is zero, or has no weight. Check the data.")
        split = proposer.split(matrix)
        is_independent = np.zeros(self.size, dtype=bool)
        is_independent[split.independent] = True
        self.independent = np.flatnonzero(is_independent)
        block = matrix if is_independent.all() else matrix[self.independent][:, self.independent]
        self.system = DefiniteSystem(block, split.factorise)
        self.transform: Long | None = None
        """T, if `independent` and `system` are those of TᵀGT."""
        self.null_vectors: Long | None = None
        """With the zero columns, a basis of the null space."""
        if len(dependent := np.flatnonzero(~is_independent & ~self.is_zero)):
            vectors = split.null_vectors(self.system)
            own = vectors[dependent].nonzero()
            is_diagonal = own.shape[1] == own.nnz == len(dependent) == own.diagonal().sum()
            if not is_diagonal or vectors[self.is_zero].any():
                raise LimitError(TOO_SENSITIVE)
            self.null_vectors = vectors
            if (matrix @ vectors).any():
                self._change_variables(vectors, dependent, proposer, rounds)
        self.rank = len(self.independent)
        self.aliased: Mask = self.is_zero.copy()
        """The coefficients that differ from one solution to another."""
        if self.null_vectors:
            self.aliased |= np.diff(self.null_vectors.nonzero().indptr) > 0

    def _change_variables(
        self, vectors: Long, columns: Indices, proposer: SparseProposer, rounds: int
    ) -> None:
        if not rounds:
            raise LimitError(TOO_SENSITIVE)
        identity = scipy.sparse.eye_array(self.size, format="csr")
        placing = identity[columns]
        change = Long.of_signs(identity - placing.T @ placing) + vectors @ Long.of_signs(placing)
        del self.system  # before the next factor takes its memory
        inner = SparseEquations(change.transposed() @ (self.matrix @ change), proposer, rounds - 1)
        self.independent, self.system = inner.independent, inner.system
        self.transform = change @ inner.transform if inner.transform else change
        emptied = Long.of_signs(identity[:, inner.is_zero & ~self.is_zero])
        null = Long.side_by_side([emptied, inner.null_vectors]) if inner.null_vectors else emptied
        self.null_vectors = change @ null if null.shape[1] else None

    def particular(self, rhs: Long) -> Callable[[int], Long]:
        """Within 2^radius, always the same one of the solutions. `rhs` must lie in the range."""
        change = self.transform
        if change:
            rhs = change.transposed() @ rhs
        refinement = Refinement(self.system, rhs[self.independent])

        def within(radius: int) -> Long:
            if change:
                radius -= change.norm_exponent()
            solution = refinement.within(radius).placed(self.independent, self.size)
            return change @ solution if change else solution

        return within


class LeastNorm:
    """Moves a solution x to the one of least Σ metricⱼxⱼ², which is x − N(CᵀN)⁻¹Cᵀx.

    N holds the null vectors and C = diag(metric)·N, so that solution is the one with Cᵀx = 0.
    """

    def __init__(self, null_vectors: Long, metric: Long, proposer: SparseProposer) -> None:
        self._vectors = null_vectors
        self.conditions = (metric.as_diagonal() @ null_vectors).transposed()
        self._system = DefiniteSystem(self.conditions @ null_vectors, proposer.factorise)

    def within(self, particular: Callable[[int], Long], radius: int) -> Long:
        """Three errors of at most 2^(radius − 2): x's own, its effect, and the small system's."""
        spread = self._vectors.norm_exponent()
        gain = spread + self._system.inverse_exponent + self.conditions.norm_exponent()
        start = particular(radius - 2 - max(gain, 0))
        steps = Refinement(self._system, self.conditions @ start).within(radius - 2 - spread)
        return start - self._vectors @ steps
