"""Guess in floats which coefficients move, and where the others are held."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from lsqverify.exact.numbers import Floats, Indices
from lsqverify.kernel.pieces import ABOVE, BELOW, Pieces, Places, is_moving
from lsqverify.kernel.program import Program
from lsqverify.problem.model import Box
from lsqverify.problem.objective import Objective
from lsqverify.propose.active_set import ActiveSet
from lsqverify.propose.floats import FloatObjective

_HUGE = 1e9
"""In scaled units no gradient reaches this, so larger thresholds and bounds need not overflow."""
_LEAST_PIVOT = 1e-7
"""Of a Cholesky factor with unit columns: below it, the columns pass for dependent."""
_EQUALITY_WEIGHT = 30.0
"""Heavy enough for the multipliers to settle in a few rounds, at a cost of three digits."""
_MULTIPLIER_ROUNDS = 20
_TIED_GAIN = 1e-11
"""A gain this near to zero, in scaled units, is taken for a tie."""
_QUICK_EXACT_SEARCH = 24
"""With no more moving coefficients, the exact search settles ties at once."""


class _FloatSearch(ActiveSet):
    def __init__(self, objective: Objective, program: Program) -> None:
        self._floats = floats = FloatObjective(objective)
        self._most_moving, self.b, box = objective.largest_rank, floats.b, program.pieces.box
        ends = (floats.coefficients(end).clip(-_HUGE, _HUGE) for end in (box.lower, box.upper))
        thresholds = np.minimum(floats.gradients(program.pieces.thresholds), _HUGE)
        # A threshold that underflows must still leave a kink.
        thresholds[program.pieces.kinked & (thresholds == 0)] = math.ulp(0)
        self.pieces = Pieces(thresholds, Box(next(ends), next(ends), box.has_lower, box.has_upper))
        self._rows, self._values = np.zeros((0, objective.size)), np.zeros(0)
        if equalities := objective.model.equalities:
            rows, values = floats.equalities(equalities)
            self._rows, self._values = _EQUALITY_WEIGHT * rows, _EQUALITY_WEIGHT * values
            self._most_moving += len(rows)

    def constrained(self) -> tuple[Floats, Places]:
        """The augmented Lagrangian method: what the equalities miss is added to their targets."""
        places, targets = None, self._values
        for _ in range(_MULTIPLIER_ROUNDS):
            self.b = self._floats.b + targets @ self._rows
            x, places = self.minimise(places)
            missed = self._values - self._rows @ x
            if not abs(missed).max(initial=0) > self.noise(x):
                break
            targets = targets + missed
        assert places is not None
        return x, places

    def gradient(self, x: Floats) -> Floats:
        return self.b - self._floats.times(x) - (self._rows @ x) @ self._rows

    def solve(self, moving: Indices, rhs: Floats) -> Floats | None:
        if len(moving) > self._most_moving:  # rounding could let such a block through
            return None
        block = self._floats.block(moving)
        if len(self._rows):
            block = block + self._rows[:, moving].T @ self._rows[:, moving]
        try:
            if np.linalg.cholesky(block).diagonal().min(initial=1) < _LEAST_PIVOT:
                return None
            return np.linalg.solve(block, rhs).astype(np.float64, copy=False)
        except np.linalg.LinAlgError:
            return None

    def noise(self, x: Floats) -> Any:
        largest_entry = _EQUALITY_WEIGHT**2 if len(self._rows) else 1
        return 2.0**-51 * largest_entry * (1 + abs(x).sum())

    def rounds(self) -> Iterable[int]:
        return range(20 + 10 * min(len(self.b), 50 * math.isqrt(len(self.b))))


def guess_places(objective: Objective, program: Program) -> Iterator[Places]:
    """The best face, and then that face with the tied coefficients moving too."""
    if program.pieces.free.all():
        yield np.full(objective.size, ABOVE)
        return
    with np.errstate(all="ignore"):
        search = _FloatSearch(objective, program)
        x, places = search.constrained()
        gradient = search.gradient(x)
        tied = np.array(search.pieces.gains(x, gradient)) > -_TIED_GAIN
    yield np.where(program.pieces.free, ABOVE, places)
    released = (tied & search.pieces.room(x)).any(axis=0) & ~is_moving(places)
    moving = np.count_nonzero(is_moving(places))
    if moving > _QUICK_EXACT_SEARCH and 0 < np.count_nonzero(released) <= moving:
        yield np.where(released, np.where(gradient < 0, BELOW, ABOVE), places)
