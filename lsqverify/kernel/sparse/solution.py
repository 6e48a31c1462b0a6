"""A `Solution` that never forms a dense matrix for the minimiser, the rank or the residuals."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.errors import LimitError, UndefinedError
from lsqverify.exact.enclosures import GUARD_BITS, Bits, Interval
from lsqverify.exact.numbers import Floats, Indices, Rationals, power_of_two
from lsqverify.exact.rounding import Certified, round_certified
from lsqverify.kernel.faces import Minimiser
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.kernel.solution import Proposer, Solution
from lsqverify.kernel.sparse.equations import SparseEquations, SparseProposer
from lsqverify.kernel.sparse.minimiser import SparseMinimiser
from lsqverify.lazy import LazySequence
from lsqverify.problem.data import Data
from lsqverify.problem.objective import Objective
from lsqverify.problem.sparse_data import NOT_SPARSE, SparseData

_TRIAL_BITS = 60


class SparseSolution(Solution):
    """For least squares and ridge. Making one proves the rank, or raises a LimitError.

    What it inherits, such as the inverse, is dense, and the data refuse that if they are large.
    """

    def __init__(
        self,
        objective: Objective,
        names: Sequence[str],
        proposer: Proposer,
        sparse_proposer: SparseProposer,
    ) -> None:
        super().__init__(objective, names, proposer, None)
        data, model = objective.data, objective.model
        assert isinstance(data, SparseData) and model.is_quadratic and not model.tikhonov
        self.data, self._sparse_proposer = data, sparse_proposer
        self._has_ridge = model.has_quadratic_penalty
        penalised = data.with_ridge(model.ridge) if self._has_ridge else data
        self.sparse: SparseMinimiser = SparseMinimiser(
            penalised, model.is_slope, names, sparse_proposer
        )
        self.sparse.within(self.sparse.top - _TRIAL_BITS)  # if refinement stalls, it does so here

    def _normal_equations(self, data: Data) -> NormalEquations:
        if not self.data.fits_dense:
            raise UndefinedError(NOT_SPARSE)
        return super()._normal_equations(data)

    @cached_property
    def _without_ridge(self) -> SparseEquations | None:
        """None where the dense kernel must take over."""
        if not self._has_ridge:
            return self.sparse.equations
        try:
            return SparseEquations(self.data.gram, self._sparse_proposer)
        except LimitError as refusal:
            if self.data.fits_dense:
                return None
            raise LimitError(f"The rank of X without its ridge is not known. {refusal}") from None

    @property
    def rank(self) -> int:
        return (self._without_ridge or self.unpenalised).rank

    def dependences(self) -> list[Indices]:
        """The columns of each null vector of the weighted design."""
        if not (equations := self._without_ridge):
            return list(map(np.flatnonzero, self.unpenalised.null_vectors.T))
        groups = list(np.flatnonzero(equations.is_zero)[:, None])
        if equations.null_vectors:
            members = equations.null_vectors.nonzero().tocsc()
            groups += np.split(members.indices, members.indptr[1:-1])
        return groups

    @property
    def reported_rank(self) -> int | None:
        return None if self._has_ridge and not self.data.fits_dense else self.rank

    @property
    def penalised_rank(self) -> int:
        return self.sparse.equations.rank

    @cached_property
    def minimiser(self) -> Minimiser:
        return Minimiser(self.sparse.enclose, self.penalised_rank == self.data.size)

    def rounded(self, bits: int) -> Sequence[Certified]:
        self.sparse.separated(bits + GUARD_BITS[0])
        rounding = partial(round_certified, bits=bits)
        return LazySequence(self.data.size, lambda at: self.sparse.settled(at, bits, rounding))

    def approximation(self, bits: int) -> Rationals:
        """A coefficient that cannot be told from zero is taken to be tiny, and is no obstacle."""
        minimiser = self.sparse
        with suppress(LimitError):
            minimiser.separated(bits)
        balls = minimiser.balls(self.data.everything, *minimiser.within(minimiser.top - bits))
        return replace(balls, mid=np.where(balls.mid, balls.mid, balls.radius)).centres()

    def floats(self) -> Floats:
        return self.sparse.floats.copy()

    @cached_property
    def _sums(self) -> dict[Bits, Interval]:
        return {}

    def rss(self, bits: Bits) -> Interval:
        if None not in self._sums and bits not in self._sums:
            self._sums[bits] = self._enclosed_rss(bits)
        return self._sums.get(None) or self._sums[bits]

    def _enclosed_rss(self, bits: Bits) -> Interval:
        """A move δ from the centre adds −2gᵀδ + δᵀGδ, and 0 ≤ δᵀGδ ≤ p·‖G‖∞·‖δ‖∞²."""
        data, minimiser = self.data, self.sparse
        if not self._has_ridge and self.rank == data.counted_rows:
            return Interval.of(0)
        mid, radius = minimiser.within(minimiser.top - (bits or GUARD_BITS[1]))
        value, gradient = data.evaluate_in_digits(mid, 1)
        steepest = max(int(gradient.exponents().max()), radius)
        linear = 2 * data.size * power_of_two(steepest + radius)
        square = data.size * power_of_two(data.gram.norm_exponent() + 2 * radius)
        if bits is None or value <= linear:
            everything = np.ones(data.size, dtype=bool)
            if found := minimiser.exact.as_fractions(everything, mid, radius):
                self._sums[None] = Interval.of(data.evaluate_in_digits(*found)[0] * data.scale)
                return self._sums[None]
        if bits is None:
            return super().rss(None)
        return Interval((value - linear) * data.scale, (value + linear + square) * data.scale)
