"""Prove single entries of a sparse solution exactly. No enclosure decides a zero or a tie.

Columns that the matrix does not link, even through others, form separate problems: its parts.
"""

import numpy as np
import scipy

from lsqverify.caching import cached_property
from lsqverify.exact.long import Long
from lsqverify.exact.numbers import ZERO, Indices, Mask, Rationals, filled
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.kernel.sparse.equations import LeastNorm, SparseEquations, SparseProposer
from lsqverify.problem.sparse_data import SparseData

SMALL_PART = 40
"""Up to so many columns, a rational solution takes milliseconds."""
_MOST_SMALL_COLUMNS = 50_000
_INVERSE_ROWS = 3
"""Tried in each part. Each costs about as much as the solution itself."""
_INVERSE_RADII = (-100, -500)


class ExactValues:
    """Where `is_known`, `values` holds the entry of the least-norm solution x itself."""

    def __init__(
        self,
        data: SparseData,
        in_norm: Mask,
        equations: SparseEquations,
        least_norm: LeastNorm | None,
        proposer: SparseProposer,
    ) -> None:
        self._data, self._in_norm, self._equations = data, in_norm, equations
        self._least_norm, self._proposer = least_norm, proposer
        self.values, self.is_known = filled(data.size), equations.is_zero.copy()
        self._rows_left = _INVERSE_ROWS

    @cached_property
    def _parts(self) -> Indices:
        labels: Indices = scipy.sparse.csgraph.connected_components(
            self._data.gram.nonzero(), directed=False
        )[1]
        return labels

    def _parts_with(self, marks: Mask) -> Mask:
        return np.isin(self._parts, self._parts[marks])

    def _learn(self, columns: Indices | Mask, values: Rationals) -> None:
        self.values[columns] = values
        self.is_known[columns] = True

    def _is_least(self, vectors: Long) -> bool:
        return not (self._least_norm and (self._least_norm.conditions @ vectors).any())

    def decide(self, wanted: Mask, mid: Long, radius: int) -> bool:
        """Whether all the wanted entries are now known. x lies within 2^radius of `mid`."""
        self._learn(~self._parts_with(self._data.rhs.nonzero()), ZERO)
        for attempt in (
            lambda left: self._from_fractions(left, mid, radius),
            self._from_lone_columns,
            lambda left: self.from_dense_parts(left, SMALL_PART),
            lambda left: self._from_symmetry(left, mid, radius),
            self._from_inverse_rows,
        ):
            if (left := wanted & ~self.is_known).any():
                attempt(left)
        return bool(self.is_known[wanted].all())

    def as_fractions(self, inside: Mask, mid: Long, radius: int) -> tuple[Long, int] | None:
        """x on these whole parts, and zero elsewhere, if it has one short denominator there."""
        proposal = self._proposer.fractions(mid.masked(inside), radius)
        if proposal is None:
            return None
        numerators, denominator = proposal[0].masked(inside & ~self._equations.is_zero), proposal[1]
        defect = self._data.gram @ numerators - self._data.rhs.masked(inside).times(denominator)
        solves = denominator > 0 and not defect.any() and self._is_least(numerators)
        return (numerators, denominator) if solves else None

    def _from_fractions(self, wanted: Mask, mid: Long, radius: int) -> None:
        if found := self.as_fractions(self._parts_with(wanted), mid, radius):
            self._learn(wanted, found[0][wanted].rationals() / found[1])

    def _from_lone_columns(self, wanted: Mask) -> None:
        lone = wanted & (np.bincount(self._parts)[self._parts] == 1)
        squares = self._data.gram.diagonal()[lone].rationals()
        self._learn(lone, self._data.rhs[lone].rationals() / squares)

    def from_dense_parts(self, wanted: Mask, most_columns: int) -> None:
        """Solve the parts that are no larger than this as a dense problem would be."""
        parts = self._parts
        columns = np.flatnonzero(
            self._parts_with(wanted & (np.bincount(parts)[parts] <= most_columns))
        )
        if not 0 < len(columns) <= _MOST_SMALL_COLUMNS:
            return
        columns = columns[np.argsort(parts[columns], kind="stable")]
        data, starts = self._data.on(columns), np.flatnonzero(np.diff(parts[columns], prepend=-1))
        # Several parts at once, since cutting out a block costs more than solving a small one.
        cuts = starts[np.diff(starts // SMALL_PART, prepend=-1) > 0][1:]
        for group in np.split(np.arange(len(columns)), cuts):
            hessian, b = data.equations_on(group)
            coef = NormalEquations(hessian, self._in_norm[columns[group]]).solve(b)(None)
            self._learn(columns[group], coef.centres() / data.units[group])

    def _from_symmetry(self, wanted: Mask, mid: Long, radius: int) -> None:
        """If the range of P holds b and GP, it holds G⁺b, which is a polynomial in G times b."""
        inside = self._parts_with(wanted)
        spreading, picking = self._proposer.symmetry(mid.masked(inside), radius)
        spread, pick = Long.of_signs(spreading), Long.of_signs(picking)
        images = self._data.gram @ spread, self._data.rhs.masked(inside)
        closed = not any((spread @ (pick @ image) - image).any() for image in images)
        if closed and self._is_least(spread):
            self._learn(inside & (np.diff(spread.nonzero().indptr) == 0), ZERO)

    def _from_inverse_rows(self, wanted: Mask) -> None:
        """xⱼ = zᵀb where Gz = eⱼ. z may be simple where x is not, as at a network's one anchor."""
        wanted = wanted & ~self._equations.aliased
        while self._rows_left and (left := np.flatnonzero(wanted & ~self.is_known)).size:
            self._rows_left -= 1
            if not self._from_inverse_row(left[np.unique(self._parts[left], return_index=True)[1]]):
                self._rows_left = 0

    def _from_inverse_row(self, columns: Indices) -> bool:
        """Of one column in each of some parts."""
        data, parts = self._data, self._parts
        sizes = Long.of(np.ones(len(columns)), data.gram.diagonal()[columns].exponents())
        target = sizes.placed(columns, data.size)
        row = self._equations.particular(target)
        for radius in _INVERSE_RADII:
            found = self._proposer.fractions(row(radius), radius)
            if found and found[1] > 0 and not (data.gram @ found[0] - target.times(found[1])).any():
                members = scipy.sparse.csr_array(
                    (np.ones(data.size), (parts, np.arange(data.size)))
                )
                sums = Long.of_signs(members[parts[columns]]) @ (found[0] * data.rhs)
                self._learn(columns, sums.rationals() / sizes.rationals() / found[1])
                return True
        return False
