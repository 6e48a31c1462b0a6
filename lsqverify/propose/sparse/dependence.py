"""Find the columns that depend on others, and how.

Below a small shift, a column that depends on those before it gets a negative pivot.
"""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import scipy

from lsqverify import limits
from lsqverify.errors import LimitError
from lsqverify.exact.long import Long
from lsqverify.exact.numbers import Indices, power_of_two
from lsqverify.kernel.sparse.equations import Split
from lsqverify.kernel.sparse.system import (
    TOO_SENSITIVE,
    DefiniteSystem,
    Factor,
    Refinement,
    balanced,
)
from lsqverify.propose.sparse import factors, patterns

_RADII = (-40, -200, -800)
"""For null vectors of small integers, of floats, and of their products."""
_LEAST_COST = 20_000
"""Of finding a null vector, in entries of the factor."""


class Searches:
    """What the sparse kernel asks for."""

    factorise = staticmethod(factors.factorise)
    fractions = staticmethod(patterns.simple_fractions)
    dependences = staticmethod(patterns.dependences)
    symmetry = staticmethod(patterns.equal_magnitudes)

    def split(self, matrix: Long) -> Split:
        scaled = balanced(matrix)[0]
        used = np.flatnonzero(scaled.diagonal())
        scaled = scaled[used][:, used]
        plan = factors.planned(scaled)
        shift = factors.first_shift(scaled, plan)
        made = factors.Decomposition(scaled, plan.order, -factors.HEADROOM * shift)
        is_dependent = np.zeros(len(used), dtype=bool)
        is_dependent[made.order] = made.pivots <= 0
        ready = [] if is_dependent.any() or not made.converges_quickly() else [made]
        steps = np.argsort(plan.order)
        dependence = _Dependence(
            matrix,
            used,
            is_dependent,
            plan.starts[steps],
            plan.ends[steps],
            plan.column_counts.sum(),
        )

        def factorise(block: Any) -> Factor:
            order = (np.cumsum(~is_dependent) - 1)[plan.order[~is_dependent[plan.order]]]
            first = ready.pop() if ready else factors.Decomposition(block, order, -shift)
            return factors.definite_factor(block, first)

        return Split(used[~is_dependent], factorise, dependence.null_vectors)


@dataclass(eq=False)
class _Dependence:
    """A null vector lies in its column's subtree, so separate subtrees are done at once."""

    matrix: Long
    used: Indices
    is_dependent: np.ndarray
    starts: Indices
    ends: Indices
    factor_entries: int

    def __post_init__(self) -> None:
        self._dependent = dependent = np.flatnonzero(self.is_dependent)
        size = len(self.used) + 1
        marks = np.bincount(self.starts[dependent], None, size)
        marks -= np.bincount(self.ends[dependent], None, size)
        self._depths = np.cumsum(marks)[self.starts[dependent]]
        cost = max(int(self.factor_entries), _LEAST_COST)
        limits.require_at_most(
            int(self._depths.max(initial=0)),
            max(limits.DEPENDENCE_WORK // cost, 10),
            "The number of overlapping dependences among the columns, exact or near,",
            "Drop columns that others determine, as a nested factor's are, or add a ridge penalty.",
        )

    def null_vectors(self, system: DefiniteSystem) -> Long:
        batches = (np.flatnonzero(self._depths == depth) for depth in np.unique(self._depths))
        return reduce(add, (self._batch(system, batch) for batch in batches))

    def _batch(self, system: DefiniteSystem, batch: Indices) -> Long:
        batch = batch[np.argsort(self.starts[self._dependent[batch]])]
        chosen, size = self._dependent[batch], self.matrix.shape[0]
        vector = self._sum_of_null_vectors(system, self.used[chosen])
        present = np.flatnonzero(vector.nonzero()[self.used])
        owners = batch[np.searchsorted(self.starts[chosen], self.starts[present], "right") - 1]
        rows, shape = self.used[present], (size, len(self._dependent))
        return vector.arranged(lambda d: scipy.sparse.csr_array((d[rows], (rows, owners)), shape))

    def _sum_of_null_vectors(self, system: DefiniteSystem, columns: Indices) -> Long:
        size, independent = self.matrix.shape[0], self.used[~self.is_dependent]
        ones = Long.of(np.ones(len(columns))).placed(columns, size)
        combination = Refinement(system, (self.matrix @ ones)[independent])
        for radius in _RADII:
            mid = combination.within(radius)
            if found := patterns.simple_fractions(mid, radius):
                vector = ones.times(found[1]) - found[0].placed(independent, size)
                if not (self.matrix @ vector).any():
                    return vector
            near = ones - mid.placed(independent, size)
            noise = size * power_of_two(self.matrix.norm_exponent() + 2 * radius)
            if near.dot(self.matrix @ near) > noise:  # so no null vector is within the radius
                return near
        raise LimitError(TOO_SENSITIVE)
