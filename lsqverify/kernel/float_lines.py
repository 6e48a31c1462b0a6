"""Enclose a stretch of the lasso path in floats, with every rounding error bounded.

This decides nearly every breakpoint, and leaves close calls to exact residuals.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsqverify.exact.enclosures import Undecided
from lsqverify.exact.numbers import UNIT_ROUNDOFF, Floats, Mask, Rationals, to_floats, unit_vector
from lsqverify.kernel.contraction import contraction_bound
from lsqverify.kernel.pieces import Places
from lsqverify.problem.objective import Objective

_UNDERFLOW = 2.0**-900
"""Far more than underflow can take from any sum here."""
_LATER_ROUNDINGS = 16 * UNIT_ROUNDOFF
"""Covers the few operations in floats by which `Stretch` compares the lines."""


class Lines(NamedTuple):
    """For each column, start − t·rate at the threshold t, each part to within its radius.

    That is the coefficient if it moves, and else minus its gradient. The lines and t may each be in
    a positive unit of their own, which `weights` shares.
    """

    start: NDArray[Any]
    rate: NDArray[Any]
    start_radius: NDArray[Any]
    rate_radius: NDArray[Any]
    weights: NDArray[Any]
    """A gradient may reach t times this."""


class FloatLines:
    """Works on S = H/(norms·normsᵀ), whose columns are rounded as the path first needs them."""

    def __init__(self, objective: Objective, weights: Rationals, norms: Rationals) -> None:
        self._objective, self._norms = objective, norms
        self._b, self._weights = (_at_most_one(part / norms) for part in (objective.b, weights))
        self._columns: dict[int, Floats] = {}
        self._forget_inverse()

    def _forget_inverse(self) -> None:
        self._last_order: list[int] = []
        self._last_inverse = np.zeros((0, 0))

    def _column(self, j: int) -> Floats:
        if j not in self._columns:
            exact = self._objective.times(unit_vector(len(self._norms), j) / self._norms[j])
            self._columns[j] = to_floats(exact / self._norms)
        return self._columns[j]

    def _proposed_inverse(self, order: list[int], square: Floats) -> Floats:
        """The last one with a border, if one column has joined since."""
        if order[:-1] == self._last_order and order:
            border = np.append(self._last_inverse @ square[:-1, -1], -1)
            inverse = np.outer(border, border / -(border @ square[:, -1]))
            inverse[:-1, :-1] += self._last_inverse
        else:
            inverse = np.linalg.inv(square).astype(np.float64, copy=False)
        self._last_order, self._last_inverse = order, inverse
        return inverse

    def enclose(self, signs: Places, moving: Mask) -> Lines:
        """Raises Undecided unless floats prove that the moving columns are independent."""
        joined = moving.copy()
        joined[self._last_order] = False
        order = [j for j in self._last_order if moving[j]] + np.flatnonzero(joined).tolist()
        columns = np.array(list(map(self._column, order))).reshape(len(order), len(signs))
        square = columns[:, order]
        try:
            inverse = self._proposed_inverse(order, square)
        except np.linalg.LinAlgError:
            raise Undecided from None
        if order and not contraction_bound(square, inverse) <= 0.5:
            self._forget_inverse()
            raise Undecided
        rhs, sizes = np.array([self._b, self._weights * signs]), abs(columns)
        solved = rhs[:, order] @ inverse
        solved += (rhs[:, order] - solved @ square) @ inverse
        residual = rhs - solved @ columns
        # Each entry was rounded once, and each sum has one term more than there are columns.
        rounding = (len(order) + 2) * UNIT_ROUNDOFF * (abs(rhs) + abs(solved) @ sizes)
        rounding += _UNDERFLOW * (1 + abs(solved).sum())
        # ‖S⁻¹‖∞ ≤ ‖R‖∞/(1 − α), and α is at most a half.
        inverse_norm = 2 * abs(inverse).sum(axis=1).max(initial=0)
        error = inverse_norm * (abs(residual) + rounding)[:, order].max(1, keepdims=True, initial=0)
        centres = -residual
        centres[:, order] = solved
        radii = np.where(moving, error, rounding + error * sizes.sum(axis=0))
        # The factor covers second-order terms, and the roundings of the bounds themselves.
        radii = 1.01 * radii + _LATER_ROUNDINGS * abs(centres)
        radii[1] += _LATER_ROUNDINGS * self._weights
        if not np.isfinite(radii).all():
            raise Undecided
        return Lines(centres[0], centres[1], radii[0], radii[1], self._weights)


def _at_most_one(values: Rationals) -> Floats:
    return to_floats(values / abs(values).max())
