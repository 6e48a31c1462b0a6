"""The part of the objective that is not smooth: t|x| for each coefficient, on its interval.

It is linear on each side of an anchor, the point of the interval that is nearest to zero. So a
coefficient is in one of five places: held at a bound or at the anchor, or moving beside the anchor.
The arrays hold rationals, or floats for a search.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqverify.caching import cached_property
from lsqverify.exact.numbers import Mask
from lsqverify.problem.model import Box

Vector = NDArray[Any]
Places = NDArray[np.int64]
AT_LOWER, BELOW, AT_ANCHOR, ABOVE, AT_UPPER = range(-2, 3)


def is_moving(places: Places) -> Mask:
    moving: Mask = (places == BELOW) | (places == ABOVE)
    return moving


@dataclass(frozen=True, eq=False)
class Pieces:
    thresholds: Vector
    """t, which is half the lasso penalty."""
    box: Box

    @cached_property
    def kinked(self) -> Mask:
        return self.thresholds.astype(bool)

    @cached_property
    def free(self) -> Mask:
        return ~self.kinked & ~self.box.bounded

    @cached_property
    def _zeros(self) -> Vector:
        return self.thresholds * 0

    @cached_property
    def anchor(self) -> Vector:
        box = self.box
        zero_or_upper = np.where(box.upper_is(np.less, 0), box.upper, self._zeros)
        return np.where(box.lower_is(np.greater, 0), box.lower, zero_or_upper)

    def held(self, places: Places) -> Vector:
        """The value of each held coefficient, and zero for the others."""
        values = (self.box.lower, self._zeros, self.anchor, self._zeros, self.box.upper)
        held: Vector = np.choose(places - AT_LOWER, values)
        return held

    def slopes(self, places: Places) -> Vector:
        """Of t|x|, for the moving coefficients."""
        return np.where(places > 0, self.thresholds, -self.thresholds)

    def stretches(self, places: Places) -> Box:
        """Where each moving coefficient keeps that slope. With t = 0 it may pass the anchor."""
        above, below = self.kinked & (places > 0), self.kinked & (places < 0)
        lower = np.where(above, self.anchor, self.box.lower)
        upper = np.where(below, self.anchor, self.box.upper)
        return Box(lower, upper, self.box.has_lower | above, self.box.has_upper | below)

    def room(self, x: Vector) -> tuple[Mask, Mask]:
        """Which coefficients may rise, and which may fall."""
        return ~self.box.upper_is(np.less_equal, x), ~self.box.lower_is(np.greater_equal, x)

    def gains(self, x: Vector, gradient: Vector) -> tuple[Vector, Vector]:
        """How fast the objective falls as each coefficient rises, and as it falls.

        The objective is convex, so x is a minimiser just when no gain with room is positive.
        """
        t = self.thresholds
        rising = np.where(x < 0, gradient + t, gradient - t)
        return rising, np.where(x > 0, t - gradient, -t - gradient)
