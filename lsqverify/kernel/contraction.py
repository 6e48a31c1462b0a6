"""Solve Hz = b in floats against exact residuals, with a proved bound on the error.

Let S be H with rows and columns scaled by powers of two, and R any matrix. If
‖I − RS‖∞ ≤ α < 1 then S is regular and ‖S⁻¹‖∞ ≤ ‖R‖∞ / (1 − α). That bound times the exact
residual bounds the error of any proposed solution, however it was found.
"""

import math

import numpy as np
from numpy.typing import NDArray

from lsqverify.caching import cached_property
from lsqverify.exact.blas import held_to_one_thread
from lsqverify.exact.digit_matrix import DigitMatrix, as_integers, scaled_entries
from lsqverify.exact.enclosures import Balls
from lsqverify.exact.numbers import (
    UNIT_ROUNDOFF,
    Floats,
    Integers,
    bit_lengths,
    power_of_two,
    scaled_floats,
)
from lsqverify.exact.products import matmul

_LARGEST_ALPHA = 2.0**-8
_BALANCING_SWEEPS = 18
_SERIAL_ORDERS = range(64, 430)
"""Where BLAS would wake its threads, gain little by them, and slow the next product."""


def contraction_bound(scaled: Floats, inverse: Floats) -> float:
    """At least ‖I − RS‖∞ for every S that could have been rounded into `scaled`."""
    order, magnitudes = len(scaled), abs(inverse)
    defect = inverse @ scaled
    defect.flat[:: order + 1] -= 1
    computed = abs(defect).sum(axis=1)
    # A dot product of this length errs by order*u, in any order; rounding S adds at most 3u.
    rounding = (order + 3) * UNIT_ROUNDOFF * (magnitudes @ abs(scaled).sum(axis=1))
    truncation = order * 2.0**-80 * magnitudes.sum(axis=1)
    # The factor covers second-order terms and the roundings of these lines; the sum, underflow.
    return float(1.01 * (computed + rounding + truncation).max() + 2.0**-900)


def _balancing_exponents(matrix: Integers | DigitMatrix, definite: bool) -> NDArray[np.int64]:
    """Powers of two that bring the largest entry of each row near to 1."""
    exponents = (bit_lengths(matrix.diagonal()) + 1) // 2
    if not definite and isinstance(matrix, np.ndarray):
        lengths = np.where(matrix != 0, bit_lengths(matrix), -(1 << 40))
        for _ in range(_BALANCING_SWEEPS):  # Ruiz's iteration halves the imbalance each time
            exponents += ((lengths - exponents).max(axis=1) - exponents + 1) // 2
    return exponents


class Contraction:
    """If `is_proved`, the symmetric matrix is regular. If not, nothing is known of it."""

    def __init__(self, matrix: Integers | DigitMatrix, definite: bool = True) -> None:
        # An indefinite matrix is balanced by all its entries, and so needs them as integers.
        self.matrix = matrix = matrix if definite else as_integers(matrix)
        self._definite, self.exponents = definite, _balancing_exponents(matrix, definite)
        self.scaled = scaled_entries(matrix, np.add.outer(self.exponents, self.exponents))
        try:
            with np.errstate(all="ignore"), held_to_one_thread(len(matrix) in _SERIAL_ORDERS):
                self.inverse = np.linalg.inv(self.scaled).astype(np.float64, copy=False)
                self.is_proved = contraction_bound(self.scaled, self.inverse) <= _LARGEST_ALPHA
        except np.linalg.LinAlgError:
            self.is_proved = False

    @cached_property
    def inverse_exponent(self) -> int:
        """‖S⁻¹‖ < 2 to this. The factor 1.01 covers 1 / (1 − α) and the rounding of the sum."""
        return math.frexp(1.01 * abs(self.inverse).sum(axis=1).max())[1]

    def _times(self, right: Integers) -> Integers:
        matrix = self.matrix
        return matrix.times(right) if isinstance(matrix, DigitMatrix) else matmul(matrix, right)

    def enclose(self, rhs: Integers, bits: int) -> Balls:
        """H⁻¹·rhs to this many bits of its largest scaled entry. Needs `is_proved`."""
        with held_to_one_thread(len(self.matrix) in _SERIAL_ORDERS):
            return self._refined(rhs, bits)

    def _refined(self, rhs: Integers, bits: int) -> Balls:
        exponents, inverse_exponent = self.exponents[:, None], self.inverse_exponent
        lifts = exponents.max() - exponents
        # Invariant: residual = rhs * 2^shift − H @ solution, exactly.
        solution, residual, shift = np.zeros_like(rhs), rhs, 0
        largest = None
        while residual.any():
            lengths = bit_lengths(residual)
            size = int((lengths - exponents)[lengths > 0].max())  # |scaled residual| < 2^size
            if largest is not None and size + inverse_exponent - shift <= largest - bits:
                break
            step = self.inverse @ scaled_floats(residual, exponents + size)
            step_exponent = math.frexp(abs(step).max())[1]
            if largest is None:
                largest = size + step_exponent
            digits = np.ldexp(step, 59 - step_exponent).astype(np.int64).astype(object) << lifts
            place = size + step_exponent - 59 - int(exponents.max())
            if place < 0:
                solution, residual, shift = solution << -place, residual << -place, shift - place
            solution = solution + (digits << max(place, 0))
            residual = residual - (self._times(digits) << max(place, 0))
        else:
            # Radius 1 rather than 0: whether a result is exact must not depend on luck.
            solution, shift = solution << bits, shift + bits
            return Balls(solution, (solution != 0).astype(int).astype(object), power_of_two(-shift))
        radius = np.ones_like(rhs) << np.maximum(size + inverse_exponent - exponents, 0)
        return Balls(solution, radius, power_of_two(-shift))

    def preconditioner(self) -> Integers:
        """An integer T for which TᵀHT is better conditioned, by a factor of about 2^40."""
        digits = np.rint(self._inverse_root() * 2.0**20).astype(np.int64)
        lifted: Integers = digits.astype(object) << (self.exponents.max() - self.exponents)[:, None]
        return lifted

    def congruent(self, transform: Integers) -> "Contraction":
        """Of TᵀHT."""
        matrix = self.matrix
        if isinstance(matrix, DigitMatrix):
            return Contraction(matrix.congruent(transform))
        return Contraction(matmul(transform.T, matmul(matrix, transform)), self._definite)

    def _inverse_root(self) -> Floats:
        shift = 4 * UNIT_ROUNDOFF * abs(self.scaled).sum(axis=1).max()
        if not self._definite:
            values, vectors = np.linalg.eigh(self.scaled)
            root: Floats = vectors / np.sqrt(abs(values) + shift)
            return root
        while True:
            try:
                factor = np.linalg.cholesky(self.scaled + shift * np.eye(len(self.scaled)))
            except np.linalg.LinAlgError:
                shift *= 8
            else:
                return np.triu(np.linalg.inv(factor).T).astype(np.float64, copy=False)
