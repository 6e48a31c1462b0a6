"""Solve a sparse positive definite system in floats, against exact residuals.

With S the matrix scaled by powers of two and λ_min(S) ≥ floor > 0, any x errs by at most
‖scaled residual‖₂ / floor in the scaled variables, however it was found.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsqverify.errors import LimitError
from lsqverify.exact.blas import require_gradual_underflow
from lsqverify.exact.long import Exponents, Long
from lsqverify.exact.numbers import Floats, Indices
from lsqverify.exact.places import NO_EXPONENT
from lsqverify.kernel.sparse.definite import dominance_floor, eigenvalue_floor

_STEP_BITS = 40
TOO_SENSITIVE = (
    "Could not prove this sparse problem's minimiser: its columns are too close to dependent for "
    "a factorisation in float64. Centre columns that have a large mean, drop one that nearly "
    "depends on others, or add a ridge penalty."
)


@dataclass(frozen=True, eq=False)
class Factor:
    """A proposal: `lower` gives L, where LLᵀ is near S − shift·I with S in this order."""

    order: Indices
    shift: float
    lower: Callable[[], Any]
    solve: Callable[[Floats], Floats]
    """Nearly S⁻¹ times a vector, or columns, in the original order."""
    lower_times: Callable[[Floats], Floats]
    """Nearly L times columns, without forming it. No proof uses this."""
    weights: Floats | None = None
    """If the diagonal outweighs the rest of each row under these, `lower` is not needed."""


def balanced(matrix: Long) -> tuple[Any, Exponents]:
    """Floats of matrixᵢⱼ·2^−(eᵢ + eⱼ), and e. If it is semidefinite, all are below 1."""
    tops = matrix.diagonal().exponents()
    exponents = np.where(tops == NO_EXPONENT, 0, (tops + 1) // 2)
    return matrix.scaled_floats(-exponents, -exponents), exponents


class DefiniteSystem:
    """Exists only with a proof that the symmetric matrix is positive definite."""

    def __init__(self, matrix: Long, factorise: Callable[[Any], Factor]) -> None:
        require_gradual_underflow()
        self.matrix, self.size = matrix, matrix.shape[0]
        self.scaled, self.exponents = balanced(matrix)
        self.factor = factor = factorise(self.scaled)
        if factor.weights is not None:
            self.floor = dominance_floor(self.scaled, factor.weights)
        else:
            assert np.array_equal(np.sort(factor.order), np.arange(self.size))
            ordered = self.scaled[factor.order][:, factor.order]
            self.floor = eigenvalue_floor(ordered, factor.shift, factor.lower())
        if not self.floor > 0:
            raise LimitError(TOO_SENSITIVE)

    @property
    def inverse_exponent(self) -> int:
        """An e with ‖matrix⁻¹‖∞ < 2^e."""
        scaled = math.frexp(1.01 * math.sqrt(self.size) / self.floor)[1]
        return scaled - 2 * int(self.exponents.min())


class Refinement:
    """The solution for one right-hand side. Asking for more continues from what there is."""

    def __init__(self, system: DefiniteSystem, rhs: Long) -> None:
        self._system = system
        # Invariant: residual = rhs − matrix @ solution, exactly. One tuple, in case of Ctrl-C.
        self._state = Long.of(np.zeros(system.size)), rhs

    def within(self, radius: int) -> Long:
        """No entry is further than 2^radius from the truth."""
        system, (solution, residual) = self._system, self._state
        exponents, previous = system.exponents, math.inf
        while residual.any():
            size = int((residual.exponents() - exponents).max())
            scaled = residual.floats(-exponents - size)
            length = math.sqrt(np.square(scaled).sum())
            # The factor covers the conversion to floats and the rounding of the norm.
            error = math.frexp(1.01 * length / system.floor)[1] + size
            if error - exponents.min() <= radius:
                break
            step = system.factor.solve(scaled)
            if not (np.isfinite(step).all() and math.log2(length) + size <= previous - 1):
                raise LimitError(TOO_SENSITIVE)
            previous = math.log2(length) + size
            lift = _STEP_BITS - math.frexp(abs(step).max())[1]
            change = Long.of(np.rint(np.ldexp(step, lift)), size - lift - exponents)
            self._state = solution, residual = solution + change, residual - system.matrix @ change
        return solution
