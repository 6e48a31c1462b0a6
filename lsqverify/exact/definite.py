"""Prove that a symmetric matrix is positive definite, or that it is not.

For any L, λ_min(S) ≥ σ − ‖S − σI − LLᵀ‖. A float Cholesky factor makes that defect small, and
need not be trusted. Where floats cannot see λ_min, the same is asked of TᵀAT, formed exactly with a
T that spreads the small eigenvalues apart. If that is positive definite, T is regular and so is A.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsqverify import limits
from lsqverify.errors import LimitError
from lsqverify.exact import blas
from lsqverify.exact.balanced import SHORT_BITS, Balanced, BalancedIntegers
from lsqverify.exact.numbers import (
    UNIT_ROUNDOFF,
    Floats,
    Integers,
    Rationals,
    objects,
    power_of_two,
    rational,
)
from lsqverify.exact.products import matmul
from lsqverify.exact.rank import null_space

_NEGLIGIBLE = 2.0**-100
"""Smaller entries are left out of a factorisation, where subnormal products would slow it."""
_BLOCK = 256
_FEW_ROWS = 64
_INVERSE_ITERATIONS = 4
_MOST_ROUNDS = 200
"""Each one takes some 40 bits off the condition number."""


class NotDefinite(Exception):
    """It is proved that the matrix is not positive definite. The message says how."""


@dataclass(frozen=True, eq=False)
class Definite:
    """Proves that `balanced` is that of TᵀAT, and that λ_min(S) ≥ `least` > 0."""

    balanced: Balanced
    transform: Integers | None
    """T, or None for the identity."""
    least: float
    factor: Floats
    """Roughly the lower Cholesky factor of S."""

    def solve_roughly(self, columns: Floats) -> Floats:
        """S⁻¹·columns, with no claim."""
        return np.asarray(_lapack().dpotrs(self.factor, columns, lower=True)[0])

    def inverse_diagonal_bounds(self) -> Rationals:
        """At least the diagonal of A⁻¹ = T(TᵀAT)⁻¹Tᵀ."""
        bounds = objects([power_of_two(-2 * e) for e in self.balanced.exponents.tolist()])
        if self.transform is not None:
            bounds = (self.transform * self.transform * bounds).sum(axis=1)
        result: Rationals = bounds / rational(self.least)
        return result


def _lapack() -> Any:
    from scipy.linalg import lapack  # slow to import, and most problems never need it

    return lapack


def defect_bound(floats: Floats, shift: float, factor: Floats) -> float:
    """At least ‖S − shift·I − LLᵀ‖₂, for lower triangular L and any S that `floats` stands for.

    That is each symmetric S within 2u of it, entry by entry. No entry may exceed 1.
    """
    blas.require_gradual_underflow()
    blas.require_classical_products()
    order, squares = len(floats), 0.0
    for start in range(0, order, _BLOCK):
        end = min(order, start + _BLOCK)
        strip = factor[start:, :end] @ factor[start:end, :end].T
        strip -= floats[start:, start:end]
        strip[np.diag_indices(end - start)] += shift
        squares += 2 * np.vdot(strip, strip)  # the upper triangle mirrors the lower
    # The factor covers second-order terms and the roundings of these lines; the sum, underflow.
    return 1.01 * (math.sqrt(squares) + _rounding_bound(factor)) + 2.0**-400


def _rounding_bound(factor: Floats) -> float:
    """A dot product of this length errs by order·u, in any order of summation.

    The entries of S, and adding the shift to a difference that nearly cancels it, add 3u each.
    """
    order, row_sums = len(factor), np.zeros(len(factor))
    for start in range(0, order, _FEW_ROWS):
        magnitudes = abs(factor[start:, start : start + _FEW_ROWS])
        row_sums[start:] += magnitudes @ magnitudes.sum(axis=0)
    return float(order * UNIT_ROUNDOFF * (row_sums.max() + 3))


def _cholesky(floats: Floats, shift: float) -> Floats | None:
    shifted = np.empty(floats.shape)
    for start in range(0, len(floats), _FEW_ROWS):  # so that no temporary is as large as the matrix
        upper = np.s_[start : start + _FEW_ROWS, start:]
        np.multiply(floats[upper], abs(floats[upper]) > _NEGLIGIBLE, out=shifted[upper])
    shifted[np.diag_indices(len(floats))] -= shift
    factor, failed = _lapack().dpotrf(shifted.T, lower=True, overwrite_a=True)
    return None if failed else np.asarray(factor)


def _least_eigenvalue_estimate(factor: Floats) -> float:
    """Of LLᵀ, by inverse iteration. It is too high, but seldom by a factor of 3."""
    vector, growth = np.random.default_rng(0).normal(size=len(factor)), 1.0
    with np.errstate(all="ignore"):
        for _ in range(_INVERSE_ITERATIONS):
            vector = _lapack().dpotrs(factor, vector / growth, lower=True)[0]
            growth = float(np.linalg.norm(vector))
    return 1 / growth if growth > 0 else 0.0  # also for a NaN


def _proved_in_floats(balanced: Balanced, transform: Integers | None) -> Definite | None:
    floats = balanced.floats
    if (factor := _cholesky(floats, 0)) is None:
        return None
    estimate = _least_eigenvalue_estimate(factor)
    for shift in (estimate / 3, estimate / 64):
        if (shifted := _cholesky(floats, shift)) is not None:
            is_proved = defect_bound(floats, shift, shifted) < shift / 2
            return Definite(balanced, transform, shift / 2, factor) if is_proved else None
    return None


def prove_definite(balanced: Balanced) -> Definite:
    """Raises NotDefinite, or LimitError for a large matrix that floats cannot decide."""
    if max(balanced.floats.max(), -balanced.floats.min()) > 1:
        i, j = np.argwhere(abs(balanced.floats) > 1)[0]
        raise NotDefinite(f"its entry [{i}, {j}] makes a correlation outside -1 to 1")
    if proof := _proved_in_floats(balanced, None):
        return proof
    if balanced.order > _FEW_ROWS:  # a matrix that fails mostly does so in its first rows
        prove_definite(balanced.leading(balanced.order // 4))
    return _preconditioned(balanced)


def _preconditioned(balanced: Balanced) -> Definite:
    order, transform = balanced.order, None
    negative = NotDefinite(f"its first {order:,} rows and columns have a negative eigenvalue")
    for rounds in range(1, _MOST_ROUNDS + 1):
        values, vectors = np.linalg.eigh(balanced.floats)
        if values[0] < 0 and _is_negative_along(balanced, vectors[:, :1]):
            raise negative
        limits.require_at_most(
            rounds * order**2,
            limits.COVARIANCE_REPAIR,
            "The covariance is too near to singular for floats, and the work to decide it exactly",
            "Add a small variance to its diagonal, or use fewer rows.",
        )
        integers, exponent = balanced.integers()
        if transform is None:
            _require_regular(integers)
        roots = np.sqrt(abs(values) + 4 * UNIT_ROUNDOFF * values[-1])
        step = np.rint(vectors * (roots.max() / roots) * 2.0**20).astype(np.int64).astype(object)
        step <<= (balanced.exponents.max() - balanced.exponents)[:, None]
        transform = step if transform is None else matmul(transform, step)
        integers = matmul(step.T, matmul(integers, step))
        if (integers.diagonal() < 0).any():
            raise negative
        balanced = BalancedIntegers(integers, exponent)
        if abs(balanced.floats).max() <= 1 and (proof := _proved_in_floats(balanced, transform)):
            return proof
    raise LimitError("The covariance is too near to singular to decide. Add to its diagonal.")


def _is_negative_along(balanced: Balanced, vector: Floats) -> bool:
    """True only if xᵀSx < 0, for a short x near this unit vector."""
    if abs(balanced.floats).max() > 1:  # a 2 × 2 minor is negative
        return True
    short = np.rint(vector * 2.0 ** (SHORT_BITS - 1))
    whole = short.astype(np.int64).astype(object)
    form = (whole * balanced.truncated(4)(short)).sum()
    return bool(form + abs(whole).sum() ** 2 < 0)


def _require_regular(integers: Integers) -> None:
    try:
        independent = null_space(integers).independent
    except ZeroDivisionError:
        raise NotDefinite("some of its rows, with the same columns, are singular") from None
    if len(independent) < len(integers):
        row = np.setdiff1d(np.arange(len(integers)), independent)[0]
        raise NotDefinite(f"in columns 0 to {len(integers) - 1}, row {row} depends on other rows")
