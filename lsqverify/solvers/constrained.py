"""A sound specimen for min ‖Ax − b‖² + Σ lassoⱼ|xⱼ| with lower ≤ x ≤ upper and Cx = d."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lsqverify.solvers.factors import PivotedQR, power_of_two_scales, project_out
from lsqverify.solvers.solver import Array

_NOISE = 4
"""Times eps: how far rounding is taken to move a sum, relative to its terms."""
_PINNED = 64
"""Times eps. A coefficient that moves less than this along every allowed direction cannot move."""


@dataclass(frozen=True)
class Constraints:
    """All of a problem but its sum of squares. Each covers every coefficient."""

    lower: Array
    upper: Array
    lasso: Array
    C: Array
    d: Array
    lasso_units: Array | int = 1
    """Factors of the lasso penalties, kept apart as the products may overflow."""

    @property
    def nearest_zero(self) -> Array:
        """Within the bounds."""
        return np.asarray(np.clip(0, self.lower, self.upper))

    def only_equalities(self, dtype: np.dtype[Any]) -> "Constraints":
        far = np.full(len(self.lower), np.inf)
        return Constraints(
            -far, far, np.zeros_like(far), self.C.astype(dtype), self.d.astype(dtype)
        )

    def in_units(self, scales: Array, size: Array) -> "Constraints":
        """For the problem in A / scales and b / size, with each equality scaled to unit norm."""
        shifts = np.frexp(scales)[1] - np.frexp(size)[1]
        C = self.C / power_of_two_scales(self.C.T)[:, None]
        d = self.d / power_of_two_scales(self.C.T)
        rows = power_of_two_scales((C / scales).T)
        with np.errstate(over="ignore"):  # A bound or a cost beyond the float range is infinite.
            lower, upper = (np.ldexp(end, shifts) for end in (self.lower, self.upper))
            fractions, exponents = np.frexp(self.lasso_units * np.ones_like(scales))
            exponents += 2 - np.frexp(scales)[1] - np.frexp(size)[1]
            lasso = np.ldexp(self.lasso * fractions, exponents)
        return Constraints(lower, upper, lasso, C / scales / rows[:, None], d / rows / size)


class _Face:
    """Least squares in some of the coefficients, by direct elimination of the equalities."""

    def __init__(self, A: Array, C: Array) -> None:
        self.A, self.equalities = A, PivotedQR(C)
        self.directions = self.equalities.null
        longest = np.linalg.norm(self.directions, axis=0).max(initial=1)
        self.fit = PivotedQR(A @ self.directions, longest)

    def solve(self, b: Array, d: Array, tilt: Array | None = None) -> Array:
        start = self.equalities.solve(d)
        along = None if tilt is None else self.directions.T @ tilt
        return np.asarray(start + self.directions @ self.fit.solve(b - self.A @ start, along))

    def unfitted(self, b: Array, d: Array) -> Array:
        return project_out(self.fit.Q, b - self.A @ self.equalities.solve(d))

    def downhill(self, tilt: Array) -> Array | None:
        """A direction that lowers the lasso term and leaves the fit alone, if there is one."""
        flat = self.directions @ self.fit.null
        rates = tilt @ flat
        noise = _PINNED * np.finfo(flat.dtype).eps * np.linalg.norm(tilt)
        rates[np.abs(rates) <= noise * np.linalg.norm(flat, axis=0)] = 0
        return -flat @ (rates / np.abs(rates).max()) if rates.any() else None


def eliminate(A: Array, b: Array, constraints: Constraints) -> Array:
    """Pivoted QR on scaled columns, inside an active-set search if there are inequalities."""
    scales, size = power_of_two_scales(A), power_of_two_scales(b[:, None])[0]
    A, b, scaled = A / scales, b / size, constraints.in_units(scales, size)
    if scaled.lasso.any() or np.isfinite([scaled.lower, scaled.upper]).any():
        x = _descend(A, b, scaled, _feasible_point(scaled))
    else:
        x = _Face(A, scaled.C).solve(b, scaled.d)
    return np.asarray(x * size / scales)


def _feasible_point(given: Constraints) -> Array:
    """It minimises ‖Cx − d‖ within the bounds."""
    x = given.nearest_zero
    if not len(given.d):
        return x
    box = replace(given, lasso=np.zeros_like(x), C=given.C[:0], d=given.d[:0])
    return _descend(given.C, given.d, box, x)


def _descend(A: Array, b: Array, given: Constraints, x: Array) -> Array:
    """A coefficient is held at a bound or at a lasso's zero, or free within one sign's stretch."""
    lower, upper, kinked = given.lower, given.upper, given.lasso > 0
    signs = np.where((x < 0) | (upper <= 0), -1, 1)
    held = (lower == upper) | (np.isinf(given.lasso) & (x == 0))
    if not len(given.d):  # Equalities need enough free coefficients to settle their multipliers.
        held |= (x == lower) | (x == upper) | (kinked & (x == 0))
    tried: dict[bytes, list[int]] = {}
    while True:
        low = np.where(kinked & (signs > 0), np.maximum(lower, 0), lower)
        high = np.where(kinked & (signs < 0), np.minimum(upper, 0), upper)
        free = np.flatnonzero(~held)
        face, tilt = _Face(A[:, free], given.C[:, free]), given.lasso[free] / 2
        tilt[signs[free] < 0] *= -1
        rest = b - A[:, held] @ x[held], given.d - given.C[:, held] @ x[held]
        if _is_stopped(x, held, face, face.downhill(tilt), low, high, np.inf):
            continue
        target = face.solve(*rest, tilt)
        if _is_stopped(x, held, face, target - x[free], low, high, 1):
            continue
        x[free] = np.clip(target, low[free], high[free])
        rising, falling = _gains(A, b, given, x, face, face.unfitted(*rest), tilt)
        gains = np.where(held, np.maximum(rising, falling), 0)
        # Rounding alone can bring a face back, and each way out of it is then tried only once.
        before = tried.setdefault(np.where(held, x, np.inf * signs).astype(float).tobytes(), [])
        gains[before] = 0
        if not gains[j := int(np.argmax(gains))] > 0:
            return x
        before.append(j)
        held[j], signs[j] = False, np.sign(x[j]) or (1 if rising[j] > falling[j] else -1)


def _is_stopped(
    x: Array, held: Array, face: _Face, step: Array | None, low: Array, high: Array, most: float
) -> bool:
    """Move x along the step, if a coefficient meets the end of its stretch, and hold that one."""
    if step is None:
        return False
    free = np.flatnonzero(~held)
    freedom, noise = np.abs(face.directions).max(axis=1, initial=0), _PINNED * np.finfo(x.dtype).eps
    # Nearly dependent equalities let rounding move even a pinned coefficient too far to clip.
    moving = ((step != 0) & (freedom > noise)) | (np.abs(step) > noise * np.abs(x).max())
    ends = np.where(step > 0, high[free], low[free])
    with np.errstate(all="ignore"):
        distances = np.where(moving, (ends - x[free]) / step, np.inf)
    if not distances.min(initial=np.inf) < most:
        return False
    first = np.argmin(distances)
    x[free] = np.clip(x[free] + distances[first] * step, low[free], high[free])
    x[free[first]], held[free[first]] = ends[first], True
    return True


def _gains(
    A: Array, b: Array, given: Constraints, x: Array, face: _Face, unfitted: Array, tilt: Array
) -> tuple[Array, Array]:
    """How fast the objective surely falls as each coefficient rises, and as it falls."""
    # Projecting both factors keeps the digits of a gradient that is small by collinearity.
    outside, response = face.unfitted(A, given.C), face.solve(A, given.C)
    pull = outside.T @ unfitted + response.T @ tilt
    sizes = np.linalg.norm(outside, axis=0) * (np.linalg.norm(b) + np.linalg.norm(x))
    reach = 1 + np.abs(response).sum(axis=0)
    sizes += reach * (np.linalg.norm(unfitted) + np.linalg.norm(tilt))
    noise, cost = _NOISE * np.finfo(A.dtype).eps * sizes, given.lasso / 2
    rising = np.where(x < given.upper, pull - np.where(x < 0, -cost, cost) - noise, 0)
    falling = np.where(x > given.lower, -pull - np.where(x > 0, -cost, cost) - noise, 0)
    return rising, falling
