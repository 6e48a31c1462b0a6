"""The search in rational arithmetic, which always ends at a minimiser."""

from lsqverify.exact.numbers import (
    ONE,
    Indices,
    Rational,
    Rationals,
    binary_exponent,
    power_of_two,
)
from lsqverify.kernel.faces import face_of
from lsqverify.kernel.linear import LinearSystem
from lsqverify.kernel.pieces import Places
from lsqverify.kernel.program import Candidate, Program, checked
from lsqverify.propose.active_set import ActiveSet

_FIRST_WEIGHT_BITS = 32


class _ExactSearch(ActiveSet):
    """The equalities count as a heavily weighted sum of squares."""

    def __init__(self, program: Program, weight: Rational = ONE) -> None:
        self._program, self._weight, self.pieces = program, weight, program.pieces
        self.b = program.smooth.b
        if program.equalities:
            self.b = self.b + program.equalities.b * weight

    def gradient(self, x: Rationals) -> Rationals:
        gradient, equalities = self._program.smooth.gradient(x), self._program.equalities
        return gradient + equalities.gradient(x) * self._weight if equalities else gradient

    def solve(self, moving: Indices, rhs: Rationals) -> Rationals | None:
        hessian, equalities = self._program.smooth.hessian(moving), self._program.equalities
        if equalities:
            hessian += equalities.hessian(moving).scaled(self._weight)
        try:
            return LinearSystem(hessian).solve(rhs)(None).centres()
        except ZeroDivisionError:
            return None


def search_exactly(program: Program, guess: Places | None = None) -> Candidate:
    """Any equalities must be possible within the bounds."""
    if program.equalities is None:
        return Candidate(_ExactSearch(program).minimise(guess)[0])
    # There are finitely many faces, so past some weight the best face is that of the limit.
    sizes = (max(data.square_bounds.max(), ONE) for data in (program.smooth, program.equalities))
    balance, bits = binary_exponent(next(sizes) / next(sizes)), _FIRST_WEIGHT_BITS
    while True:
        guess = _ExactSearch(program, power_of_two(balance + bits)).minimise(guess)[1]
        face = face_of(program, guess)
        if face and checked(program, candidate := face.candidate()):
            return candidate
        bits *= 2
