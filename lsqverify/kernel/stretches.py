"""Follow the lasso path on enclosures, where its breakpoints are distinct.

On a stretch with a fixed signed support, β = u − t·v at the threshold t, and every optimality
condition reads α + t·γ ≥ 0. They hold where the stretch starts. If they also hold where one of them
reaches zero, they hold all the way, and that is the next breakpoint.
"""

from dataclasses import dataclass

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.enclosures import Balls, Bits, Interval, Undecided
from lsqverify.exact.numbers import (
    ZERO,
    Rational,
    Rationals,
    binary_exponent,
    filled,
    objects,
    power_of_two,
)
from lsqverify.kernel.linear import Enclosure
from lsqverify.kernel.pieces import Places
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.problem.objective import Objective

_EFFORTS = (36, 120, 500)
_SIDES = objects([[1], [-1]])


class Columns:
    """What every stretch of one path needs."""

    def __init__(self, objective: Objective) -> None:
        self.objective, model = objective, objective.model
        self.is_slope, self.weights = model.is_slope, np.where(model.is_slope, model.scales, ZERO)
        self.may_enter = np.array([model.is_slope, model.is_slope & ~model.box.has_lower])
        exponents = (binary_exponent(square) // 2 + 1 for square in objective.square_bounds)
        self.norms = objects(list(map(power_of_two, exponents)))
        """At least √Hⱼⱼ."""


@dataclass(frozen=True)
class Event:
    """Coefficient `column` enters with this sign, or leaves from it."""

    column: int
    sign: int


class Stretch:
    """Proves that β = u − t·v is a minimiser down to `end`, given that it is one at the start.

    Raises Undecided where the support is dependent, or two events may coincide.
    """

    def __init__(self, columns: Columns, signs: Places) -> None:
        self._columns, self.signs = columns, signs

    @cached_property
    def _solutions(self) -> tuple[Enclosure, Enclosure]:
        columns, moving = self._columns, np.flatnonzero((self.signs != 0) | ~self._columns.is_slope)
        hessian, b = columns.objective.equations_on(moving)
        equations, zeros = (
            NormalEquations(hessian, columns.is_slope[moving]),
            filled(len(self.signs)),
        )
        if equations.rank < len(moving):
            raise Undecided
        u, v = map(equations.solve, (b, (columns.weights * self.signs.astype(object))[moving]))
        return lambda bits: u(bits).placed(moving, zeros), lambda bits: v(bits).placed(
            moving, zeros
        )

    def _times(self, balls: Balls) -> tuple[Rationals, Rationals]:
        """Hβ and its radii, from |Hⱼₖ| ≤ √(HⱼⱼHₖₖ)."""
        norms = self._columns.norms
        return self._columns.objective.times(balls.centres()), norms * norms.dot(balls.radii())

    def _conditions(self, bits: Bits) -> tuple[Rationals, ...]:
        """α and γ with their radii. Row 0 concerns the sign +1, and row 1 the sign −1."""
        objective, held = self._columns.objective, self.signs == 0
        u, v = (solution(bits) for solution in self._solutions)
        (fitted, doubt), (drift, drift_doubt) = self._times(u), self._times(v)
        gradient = objective.b - fitted
        if np.count_nonzero(~held | ~self._columns.is_slope) == objective.counted_rows:
            gradient = doubt = filled(len(held))  # so many independent columns fit any y exactly
        alpha = _SIDES * np.where(held, -gradient, u.centres())
        gamma = np.where(held, self._columns.weights, ZERO) - _SIDES * np.where(
            held, drift, v.centres()
        )
        radii = np.where(held, doubt, u.radii()), np.where(held, drift_doubt, v.radii())
        return alpha, gamma, *(np.array([radius, radius]) for radius in radii)

    def end(self, start: Interval | None) -> tuple[Event | None, Interval]:
        """The event that ends it and its threshold, or None and zero if the path ends here."""
        for bits in _EFFORTS[:-1]:
            try:
                return self._end(start, bits)
            except Undecided:
                continue
        return self._end(start, _EFFORTS[-1])

    def _end(self, start: Interval | None, bits: int) -> tuple[Event | None, Interval]:
        signs = self.signs
        applies = np.where(signs == 0, self._columns.may_enter, [signs > 0, signs < 0])
        alpha, gamma, alpha_radius, gamma_radius = (
            part[applies] for part in self._conditions(bits)
        )
        sides, columns = applies.nonzero()
        least = alpha - alpha_radius
        if not len(broken := np.flatnonzero((alpha < 0) & (gamma > 0))):
            if not np.where(signs[columns] == 0, least >= 0, least > 0).all():
                raise Undecided
            return None, Interval.of(0)
        k = broken[np.argmin(alpha[broken] / gamma[broken])]
        level = _crossing(alpha[k], alpha_radius[k], gamma[k], gamma_radius[k])
        slopes = gamma - gamma_radius
        others_hold = least + slopes * np.where(slopes > 0, level.low, level.high) > 0
        others_hold[k] = True
        if not others_hold.all() or level.low <= 0 or (start and level.high >= start.low):
            raise Undecided
        return Event(int(columns[k]), 1 - 2 * int(sides[k])), level

    def point(self, event: Event | None, bits: Bits) -> tuple[Interval, list[Interval]]:
        """The threshold and the coefficients at the end."""
        u, v = (solution(bits).intervals() for solution in self._solutions)
        if event is None:
            return Interval.of(0), u
        at = (1 - event.sign) // 2, event.column
        alpha, gamma, alpha_radius, gamma_radius = (part[at] for part in self._conditions(bits))
        level = _crossing(alpha, alpha_radius, gamma, gamma_radius)
        coef = [start - level * slope for start, slope in zip(u, v, strict=True)]
        coef[event.column] = Interval.of(0)
        return level, coef

    def after(self, event: Event) -> "Stretch":
        signs = self.signs.copy()
        signs[event.column] = 0 if signs[event.column] else event.sign
        return Stretch(self._columns, signs)

    def unsolved(self) -> "Stretch":
        """A copy that does not hold on to an inverse."""
        return Stretch(self._columns, self.signs)


def _crossing(alpha: Rational, radius: Rational, gamma: Rational, spread: Rational) -> Interval:
    return Interval(-alpha - radius, radius - alpha) / Interval(gamma - spread, gamma + spread)
