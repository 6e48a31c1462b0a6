"""Follow the lasso path on enclosures, where its breakpoints are distinct.

On a stretch with a fixed signed support, β = u − t·v at the threshold t, and every optimality
condition reads α + t·γ ≥ 0. They hold where the stretch starts. If they also hold where one of them
reaches zero, they hold all the way, and that is the next breakpoint.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqverify.caching import cached_property
from lsqverify.exact.enclosures import Balls, Bits, Interval, Undecided
from lsqverify.exact.numbers import (
    ZERO,
    Indices,
    Rational,
    Rationals,
    binary_exponent,
    filled,
    objects,
    power_of_two,
    rational,
    to_floats,
)
from lsqverify.kernel.float_lines import FloatLines, Lines
from lsqverify.kernel.linear import Enclosure
from lsqverify.kernel.pieces import Places
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.problem.objective import Objective

_EFFORTS = (36, 120, 500)
"""In bits, where floats have not decided."""


class Columns:
    """What every stretch of one path needs."""

    def __init__(self, objective: Objective) -> None:
        self.objective, model = objective, objective.model
        self.is_slope, self.weights = model.is_slope, np.where(model.is_slope, model.scales, ZERO)
        self.may_enter = np.array([model.is_slope, model.is_slope & ~model.box.has_lower])
        exponents = (binary_exponent(square) // 2 + 1 for square in objective.square_bounds)
        self.norms = objects(list(map(power_of_two, exponents)))
        """At least √Hⱼⱼ."""
        self.in_floats = FloatLines(objective, self.weights, self.norms)


@dataclass(frozen=True)
class Event:
    """Coefficient `column` enters with this sign, or leaves from it."""

    column: int
    sign: int


class Stretch:
    """Proves that β = u − t·v is a minimiser down to `end`, given that it is one at the start.

    Raises Undecided where the support is dependent, or two events may coincide.
    """

    def __init__(self, columns: Columns, signs: Places, start: Event | None) -> None:
        self._columns, self.signs, self._start = columns, signs, start
        self._moving = (signs != 0) | ~columns.is_slope

    @cached_property
    def _solutions(self) -> tuple[Enclosure, Enclosure]:
        columns, moving = self._columns, np.flatnonzero(self._moving)
        hessian, b = columns.objective.equations_on(moving)
        equations = NormalEquations(hessian, columns.is_slope[moving])
        if equations.rank < len(moving):
            raise Undecided
        pull = (columns.weights * self.signs.astype(object))[moving]
        return equations.solve(b), equations.solve(pull)

    def _enclosed(self, bits: Bits) -> list[Balls]:
        """u and v."""
        moving, zeros = np.flatnonzero(self._moving), filled(len(self.signs))
        return [solution(bits).placed(moving, zeros) for solution in self._solutions]

    def _times(self, balls: Balls) -> tuple[Rationals, Rationals]:
        """Hβ and its radii, from |Hⱼₖ| ≤ √(HⱼⱼHₖₖ)."""
        norms = self._columns.norms
        return self._columns.objective.times(balls.centres()), norms * norms.dot(balls.radii())

    def _exact_lines(self, u: Balls, v: Balls) -> Lines:
        (fitted, doubt), (drift, drift_doubt) = self._times(u), self._times(v)
        return Lines(
            np.where(self._moving, u.centres(), fitted - self._columns.objective.b),
            np.where(self._moving, v.centres(), drift),
            np.where(self._moving, u.radii(), doubt),
            np.where(self._moving, v.radii(), drift_doubt),
            self._columns.weights,
        )

    def _conditions(self, lines: Lines, columns: Indices, sides: Places) -> list[NDArray[Any]]:
        """α and γ with their radii, for each of these columns with its sign."""
        start, rate, start_radius, rate_radius, weights = (part[columns] for part in lines)
        held, sides = ~self._moving[columns], sides.astype(start.dtype)
        if np.count_nonzero(self._moving) == self._columns.objective.counted_rows:
            start[held] *= 0  # so many independent columns fit any y exactly
            start_radius[held] *= 0
        return [sides * start, np.where(held, weights, 0) - sides * rate, start_radius, rate_radius]

    def end(self) -> Event | None:
        """The event that ends it, or None if the path ends with it."""
        with suppress(Undecided), np.errstate(all="ignore"):
            return self._end(self._columns.in_floats.enclose(self.signs, self._moving))
        for bits in _EFFORTS:
            with suppress(Undecided):
                return self._end(self._exact_lines(*self._enclosed(bits)))
        raise Undecided

    def _end(self, lines: Lines) -> Event | None:
        signs = self.signs
        applies = np.where(signs == 0, self._columns.may_enter, [signs > 0, signs < 0])
        rows, columns = applies.nonzero()
        sides = np.array([1, -1])[rows]
        alpha, gamma, alpha_radius, gamma_radius = self._conditions(lines, columns, sides)
        least = alpha - alpha_radius
        if not len(broken := np.flatnonzero((alpha < 0) & (gamma > 0))):
            if not np.where(signs[columns] == 0, least >= 0, least > 0).all():
                raise Undecided
            return None
        k = broken[np.argmin(alpha[broken] / gamma[broken])]
        event = Event(int(columns[k]), int(sides[k]))
        level = _crossing(alpha[k], gamma[k], alpha_radius[k], gamma_radius[k])
        ends = objects([level.low, level.high])
        low, high = ends if alpha.dtype == object else to_floats(ends)
        slopes = gamma - gamma_radius
        others_hold = least + slopes * np.where(slopes > 0, low, high) > 0
        others_hold[k] = True
        # Every condition but that of the last event held strictly at the start, so breaks below it.
        if not others_hold.all() or low <= 0 or event == self._start:
            raise Undecided
        return event

    def point(self, event: Event | None, bits: Bits) -> tuple[Interval, list[Interval]]:
        """The threshold and the coefficients at the end."""
        u, v = self._enclosed(bits)
        if event is None:
            return Interval.of(0), u.intervals()
        column, side = np.array([[event.column], [event.sign]])
        condition = self._conditions(self._exact_lines(u, v), column, side)
        level = _crossing(*(part[0] for part in condition))
        coef, starts, rates = [Interval.of(0)] * len(self.signs), u.intervals(), v.intervals()
        for j in np.flatnonzero(self._moving).tolist():
            if j != event.column:
                coef[j] = starts[j] - level * rates[j]
        return level, coef

    def after(self, event: Event) -> "Stretch":
        signs = self.signs.copy()
        signs[event.column] = 0 if signs[event.column] else event.sign
        return Stretch(self._columns, signs, event)

    def unsolved(self) -> "Stretch":
        """A copy that does not hold on to an inverse."""
        return Stretch(self._columns, self.signs, self._start)


def _crossing(*condition: Rational | float) -> Interval:
    """Where α + t·γ is zero, from those two and their radii."""
    alpha, gamma, radius, spread = (rational(v) if isinstance(v, float) else v for v in condition)
    return Interval(-alpha - radius, radius - alpha) / Interval(gamma - spread, gamma + spread)
