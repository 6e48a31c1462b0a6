"""The set of all minimisers, from one of them.

All minimisers share one fit and one gradient. So they differ only in the tied coefficients, whose
gain is zero, by a null vector of the curvature, and each keeps to a stretch of one slope.
"""

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.numbers import ONE, ZERO, Indices, Mask, Rationals, filled, signs_of
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.kernel.pieces import Pieces
from lsqverify.kernel.program import Optimum, Program, Search, require_optimal
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.problem.data import SummedData
from lsqverify.problem.model import Box

MOST_TIES = 60
"""Past this many columns that can be traded, the least norm is too expensive and is not sought."""


class Ties:
    """Proves whether the optimum is the only one, and which minimiser has the least norm."""

    def __init__(self, program: Program, optimum: Optimum, search: Search) -> None:
        self._program, self._optimum, self._search = program, optimum, search
        coef, pieces = optimum.coef, program.pieces
        flat = np.array(pieces.gains(coef, optimum.gradient)) == 0
        self._rises, self._falls = flat & np.array(pieces.room(coef))
        self._tied = np.flatnonzero(self._rises | self._falls)
        self._largest_rank = program.smooth.largest_rank
        if program.equalities:
            self._largest_rank += program.equalities.largest_rank

    def _equations(self, columns: Indices) -> NormalEquations:
        return NormalEquations(self._program.curvature(columns), self._program.in_norm[columns])

    @cached_property
    def _traded(self) -> Indices:
        """The tied columns that take part in a dependence."""
        vectors = self._equations(self._tied).null_vectors
        return self._tied[np.flatnonzero((vectors != 0).any(axis=1))]

    @cached_property
    def unique(self) -> bool:
        inside = np.flatnonzero(self._rises & self._falls)
        if len(inside) > self._largest_rank or self._equations(inside).rank < len(inside):
            return False
        if len(inside) == len(self._tied):
            return True
        if len(inside) == self._largest_rank:
            return False  # they span every column, so any other tied one can be traded in
        if not len(traded := self._traded):
            return True
        # A move v must leave each end in its one direction s. It is a null vector with sᵀv = 1
        # just when it takes vᵀHv + (1 − sᵀv)² to zero.
        rises, falls = self._rises[traded], self._falls[traded]
        sides = np.subtract(rises, falls, dtype=int).astype(object)
        units, zeros = filled(len(traded), ONE), filled(len(traded))
        hessian = self._program.curvature(traded) + ScaledMatrix(
            np.outer(sides, sides), units, units
        )
        miss = SummedData(hessian, units * sides, ONE, len(traded))
        program = Program(miss, Pieces(zeros, Box(zeros, zeros, ~falls, ~rises)), rises)
        best = require_optimal(program, self._search(program))
        return bool(miss.value(best.coef, best.gradient))

    def least_norm(self) -> Rationals | None:
        if len(self._tied) > max(MOST_TIES + 1, self._largest_rank):
            return None  # even the null vectors are expensive
        traded, coef = self._traded, self._optimum.coef.copy()
        in_norm, zeros = self._program.in_norm[traded], filled(len(traded))
        if np.count_nonzero(in_norm) > MOST_TIES:
            return None
        stretches = self._program.pieces.stretches(signs_of(self._optimum.gradient))
        curvature = self._program.curvature(traded)
        fit = curvature.times(coef[traded])
        same_fit = SummedData(curvature, fit, fit.dot(coef[traded]), len(traded))
        program = Program(_norm(in_norm), Pieces(zeros, stretches[traded]), in_norm, same_fit)
        coef[traded] = require_optimal(program, self._search(program)).coef
        return coef


def _norm(counted: Mask) -> SummedData:
    size = len(counted)
    gram = ScaledMatrix(np.diag(counted.astype(int)).astype(object), *[filled(size, ONE)] * 2)
    return SummedData(gram, filled(size), ZERO, size)
