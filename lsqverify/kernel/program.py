"""A convex program, and the exact check of its optimality (KKT) conditions."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lsqverify.exact.numbers import Indices, Mask, Rationals
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.kernel.pieces import Pieces, Places
from lsqverify.problem.data import Data


@dataclass(frozen=True, eq=False)
class Program:
    """Minimise ½·smooth(β) + pieces(β), with equalities(β) = 0.

    The equalities Cβ = d are held as ‖d − Cβ‖², so that redundant rows need no care.
    """

    smooth: Data
    pieces: Pieces
    in_norm: Mask
    """The coefficients whose norm decides among minimisers."""
    equalities: Data | None = None

    def curvature(self, columns: Indices) -> ScaledMatrix:
        """Its null vectors are the moves that change neither the fit nor the equalities."""
        hessian = self.smooth.hessian(columns)
        return hessian + self.equalities.hessian(columns) if self.equalities else hessian

    def gradient(self, coef: Rationals, multipliers: Rationals | None) -> Rationals:
        """b − Hβ − CᵀCν: that of the Lagrangian, with Cν as the usual multipliers."""
        gradient = self.smooth.gradient(coef)
        if self.equalities is None or multipliers is None:
            return gradient
        reduced: Rationals = gradient - self.equalities.times(multipliers)
        return reduced


@dataclass(frozen=True, eq=False)
class Candidate:
    """A search's claim, which proves nothing until `checked` has seen it."""

    coef: Rationals
    multipliers: Rationals | None = None


@dataclass(frozen=True, eq=False)
class Optimum:
    """Proves that `coef` is a minimiser, and leaves open whether there are others."""

    coef: Rationals
    gradient: Rationals
    """Of the Lagrangian."""


class Search(Protocol):
    def __call__(self, program: Program, guess: Places | None = None) -> Candidate: ...


def checked(program: Program, candidate: Candidate) -> Optimum | None:
    """In exact arithmetic. The program is convex, so the conditions suffice."""
    coef, pieces, equalities = candidate.coef, program.pieces, program.equalities
    if not pieces.box.contains(coef):
        return None
    if equalities and equalities.value(coef, equalities.gradient(coef)):
        return None
    gradient = program.gradient(coef, candidate.multipliers)
    gains, room = np.array(pieces.gains(coef, gradient)), np.array(pieces.room(coef))
    return None if (gains[room] > 0).any() else Optimum(coef, gradient)


def require_optimal(program: Program, candidate: Candidate) -> Optimum:
    optimum = checked(program, candidate)
    if optimum is None:
        raise AssertionError("The exact search ended at a point that is not optimal.")
    return optimum
