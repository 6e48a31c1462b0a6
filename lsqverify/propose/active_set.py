"""An active-set search for the minimiser of ½xᵀHx − bᵀx + pieces(x), in floats or in rationals.

The moving columns stay independent, and each round ends at the minimiser on a face with a lower
objective than the last. In exact arithmetic no face can come twice, so the search ends, ties and
duplicates notwithstanding.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np

from lsqverify.exact.numbers import Indices
from lsqverify.kernel.pieces import (
    ABOVE,
    AT_ANCHOR,
    AT_LOWER,
    AT_UPPER,
    BELOW,
    Pieces,
    Places,
    Vector,
    is_moving,
)

_FIRST_BATCH = 4
"""Coefficients released at once at the start. Later batches double the moving set."""


class ActiveSet(ABC):
    b: Vector
    pieces: Pieces

    @abstractmethod
    def gradient(self, x: Vector) -> Vector:
        """b − Hx."""

    @abstractmethod
    def solve(self, moving: Indices, rhs: Vector) -> Vector | None:
        """With H on the moving columns, or None where they are dependent."""

    def noise(self, x: Vector) -> Any:
        """How large a gain rounding may feign."""
        return 0

    def rounds(self) -> Iterable[int]:
        return count()

    def _target(self, places: Places) -> Vector | None:
        """The stationary point of a face."""
        moving, x = np.flatnonzero(is_moving(places)), self.pieces.held(places)
        if len(moving):
            rhs = (self.gradient(x) if x.any() else self.b) - self.pieces.slopes(places)
            solution = self.solve(moving, rhs[moving])
            if solution is None:
                return None
            x[moving] = solution
        return x

    def minimise(self, guess: Places | None = None) -> tuple[Vector, Places]:
        pieces, held = self.pieces, np.full(len(self.b), AT_ANCHOR)
        for places in (guess, np.where(pieces.free, ABOVE, held), held):
            if places is not None and (target := self._target(places)) is not None:
                break
        assert places is not None
        x = np.where(is_moving(places), pieces.anchor, pieces.held(places))
        for _ in self.rounds():
            while target is not None and (step := self._blocked(places, x, target - x, 1)):
                x, places = step
                target = self._target(places)
            if target is None:
                break  # only rounding leads here
            x = target
            rising, falling = pieces.gains(x, self.gradient(x))
            may_rise, may_fall = pieces.room(x)
            rises, falls = may_rise & (rising > self.noise(x)), may_fall & (falling > self.noise(x))
            wanting = np.flatnonzero((rises | falls) & ~is_moving(places))
            if not len(wanting):
                break
            gains = np.where(rises, rising, falling)[wanting]
            worst_first = wanting[np.argsort(-gains, kind="stable")]
            x, places, target = self._release(x, places, worst_first, np.where(rises, 1, -1))
        return x, places

    def _release(
        self, x: Vector, places: Places, wanting: Indices, directions: Places
    ) -> tuple[Vector, Places, Vector | None]:
        """Let held coefficients move: many at once if they are independent, and else one."""
        moving = np.flatnonzero(is_moving(places))
        for entering in (wanting[: max(len(moving), _FIRST_BATCH)], wanting[:1]):
            above = np.where(directions[entering] > 0, x[entering] >= 0, x[entering] > 0)
            grown = places.copy()
            grown[entering] = np.where(above, ABOVE, BELOW)
            target = self._target(grown)
            if target is not None:
                return x, grown, target
        # The column depends on the moving ones. Trading them for it keeps the fit and lowers the
        # objective, which is bounded below, so one of them reaches the end of its stretch.
        direction = x * 0
        direction[entering] += int(directions[entering[0]])
        rhs = (self.gradient(direction) - self.b)[moving]
        combination = self.solve(moving, rhs) if len(moving) else rhs
        if combination is not None:
            direction[moving] = combination
            if step := self._blocked(grown, x, direction, None):
                return *step, self._target(step[1])
        return x, places, None

    def _blocked(
        self, places: Places, x: Vector, direction: Vector, longest: int | None
    ) -> tuple[Vector, Places] | None:
        """Move until a coefficient ends its stretch, and hold it. None if none does in time."""
        box, rising = self.pieces.stretches(places), direction > 0
        limited = np.flatnonzero(np.where(rising, box.has_upper, box.has_lower & (direction < 0)))
        if not len(limited):
            return None
        ends = np.where(rising, box.upper, box.lower)
        lengths = (ends[limited] - x[limited]) / direction[limited]
        length = lengths.min()
        if longest is not None and not length < longest:
            return None
        stopped = limited[lengths == length]
        x, places = x + direction * length, places.copy()
        x[stopped] = ends[stopped]
        at_bound = np.where(rising[stopped], AT_UPPER, AT_LOWER)
        places[stopped] = np.where(x[stopped] == self.pieces.anchor[stopped], AT_ANCHOR, at_bound)
        return x, places
