"""The set of all minimisers of a lasso, from one of them whose support is independent.

All minimisers share one fit and one gradient. So they are the points β + v where v is a null
vector of the tied columns, those whose gradient reaches its threshold, and no sign is crossed.
"""

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.numbers import (
    ONE,
    Rationals,
    filled,
    multiply,
    over_common_denominator,
    signs_of,
)
from lsqverify.kernel.linear import solve_exactly
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.problem.objective import Objective
from lsqverify.propose.active_set import ExactProgram, minimise

MOST_TIES = 60
"""Past this many columns that can be traded, the least norm is too dear and is not sought."""


class Ties:
    def __init__(
        self, objective: Objective, program: ExactProgram, coef: Rationals, gradient: Rationals
    ) -> None:
        self._objective, self._coef = objective, coef
        self._tied = np.flatnonzero(program.excess(gradient) == 0)
        self._signs = np.where(program.nonnegative, 1, signs_of(gradient))[self._tied]
        self._bounded = ~program.free[self._tied]
        self._at_zero = self._bounded & (coef[self._tied] == 0)

    @cached_property
    def _null_vectors(self) -> Rationals:
        equations = NormalEquations(self._objective.hessian(self._tied), self._bounded)
        vectors: Rationals = equations.null_vectors * ONE
        return vectors

    @cached_property
    def unique(self) -> bool:
        if not self._at_zero.any() or self._objective.ridge[-1]:
            return True
        if np.count_nonzero(~self._at_zero) == self._objective.largest_rank:
            return False  # the support spans every column, so any tied one can be traded in
        if not self._null_vectors.size:
            return True
        # The support is independent, so a null vector is known by its entries off the support.
        # Another minimiser exists if the span of those holds a non-negative vector other than
        # zero: then some u ≥ 0 makes ‖(I − P)u‖² + (Σu − 1)² vanish, P projecting on that span.
        span = (self._null_vectors * self._signs[:, None].astype(object))[self._at_zero]
        size = len(span)
        hessian = np.eye(size, dtype=int).astype(object) - _projector(span) + 1
        program = ExactProgram.signed(hessian, filled(size, ONE), np.zeros(size, dtype=bool))
        return bool(minimise(program).sum() != 1)  # that objective's minimum is 1 − Σu

    def least_norm(self) -> Rationals | None:
        if len(self._tied) > max(MOST_TIES, self._objective.largest_rank):
            return None  # even the null vectors are dear
        traded = self._bounded & (self._null_vectors != 0).any(axis=1)
        if np.count_nonzero(traded) > MOST_TIES:
            return None
        # In z = sign·β: minimise ‖z‖ over z ≥ 0 with z − z₀ in the range of P. Its dual is a
        # signed program in the multipliers μ, and then z = (I − P)z₀ + Pμ.
        signs = self._signs[traded].astype(object)
        span = self._null_vectors[traded] * signs[:, None]
        projector, bounded = _projector(span), self._tied[traded]
        start = self._coef[bounded] * signs
        fixed = start - projector @ start
        program = ExactProgram.signed(projector, -fixed, np.zeros(len(span), dtype=bool))
        move = fixed + projector @ minimise(program) - start
        coef = self._coef.copy()
        coef[bounded] += move * signs
        if self._tied[0] == 0 and not self._bounded[0]:
            coef[0] += self._objective.gradient(coef)[0] / self._objective.squares[0]
        return coef


def _projector(columns: Rationals) -> Rationals:
    """The orthogonal projector on the span of independent columns."""
    integers = over_common_denominator(columns)[0]
    solution = solve_exactly(multiply(integers.T, integers), integers.T)
    projector: Rationals = multiply(integers, solution.mid) * solution.unit
    return projector
