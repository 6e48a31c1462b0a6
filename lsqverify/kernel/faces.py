"""The minimiser with some coefficients held, and the proof on enclosures that it is the best."""

from dataclasses import dataclass

import numpy as np

from lsqverify import limits
from lsqverify.exact.enclosures import GUARD_BITS, Balls, Bits
from lsqverify.exact.numbers import Indices, Rationals
from lsqverify.exact.rounding import bits_for
from lsqverify.kernel.linear import Enclosure
from lsqverify.kernel.pieces import Places, is_moving
from lsqverify.kernel.program import Candidate, Program
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.kernel.saddle import solve_with_equalities
from lsqverify.kernel.screening import others_stay_out
from lsqverify.problem.data import Data

_CHECK_BITS = bits_for(50) + GUARD_BITS[0]
"""What a 50-digit reference asks for first, so that one solution serves both."""


@dataclass(frozen=True, eq=False)
class Minimiser:
    """Proves that `enclose` holds a minimiser, and whether it is the only one."""

    enclose: Enclosure
    unique: bool
    least_norm: bool = True
    """True if it is proved to be the minimiser of least norm."""


@dataclass(frozen=True, eq=False)
class Face:
    """Proves that `enclose` holds the stationary point of least norm, with the held coefficients
    in their places and the equalities met. It may break a bound, or not be optimal."""

    program: Program
    places: Places
    moving: Indices
    held: Rationals
    independent: bool
    """Whether that is the only stationary point."""
    _on_moving: Enclosure
    _multipliers: Enclosure | None

    def enclose(self, bits: Bits) -> Balls:
        return self._on_moving(bits).placed(self.moving, self.held)

    def candidate(self) -> Candidate:
        multipliers = self._multipliers(None).centres() if self._multipliers else None
        return Candidate(self.enclose(None).centres(), multipliers)

    def certified(self) -> Minimiser | None:
        """If the conditions hold strictly, every minimiser is a stationary point of this face."""
        if self._stays_inside() and (len(self.moving) == len(self.held) or self._stays_held()):
            return Minimiser(self.enclose, self.independent)
        return None

    def _stays_inside(self) -> bool:
        box = self.program.pieces.stretches(self.places)[self.moving]
        balls = self._on_moving(_CHECK_BITS)
        centres, radii = balls.centres(), balls.radii()
        low = box.lower_is(np.greater_equal, centres - radii)
        high = box.upper_is(np.less_equal, centres + radii)
        return not (low | high).any()

    def _stays_held(self) -> bool:
        program, pieces = self.program, self.program.pieces
        if not pieces.box.contains(np.where(is_moving(self.places), pieces.anchor, self.held)):
            return False
        room = np.array(pieces.room(self.held)) & ~is_moving(self.places)
        rows, balls = program.smooth.wide_rows, self._on_moving(_CHECK_BITS)
        plain = not program.equalities and not self.held.any()
        if rows and plain and others_stay_out(rows, self.moving, balls, pieces.thresholds, room):
            return True
        coef, multipliers = self.enclose(_CHECK_BITS), None
        doubt = doubt_of(program.smooth, coef)
        if program.equalities and self._multipliers:
            balls = self._multipliers(_CHECK_BITS)
            multipliers = balls.centres()
            doubt = 2 * (doubt + doubt_of(program.equalities, balls))  # (a + b)² ≤ 2a² + 2b²
        gradient = program.gradient(coef.centres(), multipliers)
        gains = np.array(pieces.gains(self.held, gradient))[room]
        return bool(((gains < 0) & (gains * gains > doubt[room.nonzero()[1]])).all())


def doubt_of(data: Data, balls: Balls) -> Rationals:
    """At least (Hδ)ⱼ² for any δ within the radii.

    By Cauchy-Schwarz, twice: (Hδ)ⱼ² ≤ Hⱼⱼ · k · Σ Hᵢᵢδᵢ², where k entries of δ are not zero.
    """
    uncertain = np.flatnonzero(balls.radius)
    radii, squares = balls[uncertain].radii(), data.square_bounds
    doubt: Rationals = squares * (len(uncertain) * (squares[uncertain] * radii * radii).sum())
    return doubt


def face_of(program: Program, places: Places) -> Face | None:
    """None if it has no stationary point."""
    pieces, smooth = program.pieces, program.smooth
    moving, held = np.flatnonzero(is_moving(places)), pieces.held(places)
    what, remedy = "The number of coefficients that move", "Use fewer columns."
    limits.require_at_most(len(moving) - 1, limits.SYSTEM_SIZE, what, remedy)
    hessian, b = smooth.equations_on(moving)
    rhs = (smooth.gradient(held)[moving] if held.any() else b) - pieces.slopes(places)[moving]
    curvature = program.curvature(moving) if program.equalities else hessian
    equations = NormalEquations(curvature, program.in_norm[moving])
    missing = len(moving) - equations.rank
    if missing and rhs.dot(equations.null_vectors).any():
        return None
    if program.equalities is None:
        return Face(program, places, moving, held, not missing, equations.solve(rhs), None)
    gauge = equations.null_vectors * program.in_norm[moving, None].astype(int)
    solved = solve_with_equalities(hessian, rhs, program.equalities, moving, held, gauge)
    return None if solved is None else Face(program, places, moving, held, not missing, *solved)
