"""M = BᵀV⁻¹B for a positive definite V: exactly, or as an exact matrix that is provably near.

For any Z, with R = B − VZ, the symmetric matrix BᵀZ + ZᵀR falls short of M by RᵀV⁻¹R. So floats
may propose Z, and the error is of second order in the exact residual.
"""

import math
from dataclasses import dataclass

import numpy as np

from lsqverify import limits
from lsqverify.caching import cached_property
from lsqverify.exact.balanced import SHORT_BITS, Balanced, BalancedIntegers
from lsqverify.exact.definite import Definite, prove_definite
from lsqverify.exact.digits import DIGIT_BITS
from lsqverify.exact.enclosures import Bits
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import (
    ONE,
    ZERO,
    Integers,
    Rational,
    Rationals,
    bit_lengths,
    log2,
    multiply,
    objects,
    power_of_two,
    rational,
    scaled_floats,
)
from lsqverify.exact.products import matmul, product
from lsqverify.exact.rank import null_space, solve_exactly
from lsqverify.exact.scaled import ScaledMatrix

USUAL_BITS = 226
"""What a 50-digit reference asks for first. Other requests are rounded up to multiples of it."""
_EXACT_ROWS = 12
"""Up to here the exact matrix is the quicker."""


@dataclass(frozen=True, eq=False)
class NearGram:
    """Proves |vᵀMv − vᵀ·gram·v| ≤ slack · vᵀ·gram·v for every v, with slack ≤ 1/2.

    So `gram` is positive semidefinite, and has exactly the null vectors of M.
    """

    gram: ScaledMatrix
    slack: Rational = ZERO


class InverseForm:
    """Proves a `NearGram` of M for any slack that is asked for, zero included."""

    def __init__(
        self, matrix: Balanced, proof: Definite, unit: Rational, columns: ExactMatrix
    ) -> None:
        """V is `unit` times the A of `matrix`, which `proof` is about."""
        self._matrix, self._proof, self._unit = matrix, proof, unit
        self._columns, self._units = columns.integers
        self._found: dict[int, NearGram] = {}

    @cached_property
    def _exactly(self) -> NearGram:
        order, count = self._columns.shape
        what = "This result needs V⁻¹ exactly, and the cost of that for this covariance"
        remedy = "Exact fractions, exact zeros and a lasso path need a covariance with fewer rows."
        limits.require_at_most(order**3, limits.COVARIANCE_EXACT, what, remedy)
        integers, exponent = self._matrix.integers()
        words = int(bit_lengths(integers).max()) // 64 + 1
        limits.require_at_most(order**3 * count * words**2, limits.COVARIANCE_EXACT, what, remedy)
        solved = solve_exactly(integers, self._columns)
        scale = solved.unit * power_of_two(-exponent) / self._unit
        integers = multiply(self._columns.T, solved.mid)
        return NearGram(ScaledMatrix(integers, self._units, self._units, scale))

    @cached_property
    def _basis(self) -> "_Basis":
        columns, proof = self._columns, self._proof
        if proof.transform is not None:
            columns = matmul(proof.transform.T, columns)
        exponents = proof.balanced.exponents
        return _Basis(columns << (exponents.max() - exponents)[:, None])

    def near(self, bits: Bits) -> NearGram:
        """With a slack of at most 2^-(0.9·bits): the rest is taken from the guard bits."""
        if bits is None or self._matrix.order <= _EXACT_ROWS:
            return self._exactly
        level = math.ceil(bits / USUAL_BITS) * USUAL_BITS
        if level not in self._found:
            self._found[level] = self.refined(math.ceil(0.9 * level) + 2)
        return self._found[level]

    def refined(self, bits: int) -> NearGram:
        """With a slack of at most 2^-bits."""
        basis, proof = self._basis, self._proof
        gram, error = _refine(basis.columns, basis.inverse_bounds, proof, bits + 1)
        scale = power_of_two(-2 * int(proof.balanced.exponents.max())) / self._unit
        # An error of ε·M is at most 2ε·gram.
        return NearGram(basis.expanded(gram, self._units).scaled(scale), 2 * error)


class _Basis:
    """Independent columns that span all. The others follow exactly, and so stay dependent."""

    def __init__(self, columns: Integers) -> None:
        gram = _gram_of(columns, None)
        self._null = null_space(gram)
        kept = self._null.independent
        self.columns = columns[:, kept]
        proof = prove_definite(BalancedIntegers(gram[np.ix_(kept, kept)]))
        self.inverse_bounds = proof.inverse_diagonal_bounds()
        """At least the diagonal of the inverse of their Gram matrix."""

    def expanded(self, gram: ScaledMatrix, units: Rationals) -> ScaledMatrix:
        """For all the columns, each times its unit. `gram` has equal row and column units."""
        kept, vectors = self._null.independent, self._null.basis
        others = np.setdiff1d(np.arange(len(units)), kept)
        units, integers = units.copy(), gram.integers
        if len(others):
            lifts = objects([int((unit / gram.row_units.min()).p) for unit in gram.row_units])
            pivots = vectors[others, range(len(others))]
            mixing = np.zeros((len(kept), len(units)), dtype=object)
            mixing[range(len(kept)), kept] = 1
            mixing[:, others] = -vectors[kept] * lifts[:, None] * np.sign(pivots)
            integers = matmul(mixing.T, matmul(integers, mixing))
            units[others] *= gram.row_units.min() / abs(pivots)
        units[kept] *= gram.row_units
        return ScaledMatrix(integers, units, units, gram.scale)


def _gram_of(left: Integers, right: Integers | None) -> Integers:
    second = None if right is None else ExactMatrix.from_integers(right, ONE)
    return product(ExactMatrix.from_integers(left, ONE), second).integers


def _refine(
    columns: Integers, inverse_bounds: Rationals, proof: Definite, bits: int
) -> tuple[ScaledMatrix, Rational]:
    """A matrix within ε·M of M = BᵀS⁻¹B, on both sides, and that ε ≤ 2^-bits.

    S is first cut to Ŝ, with ‖S − Ŝ‖ ≤ t·λ_min(S) and t ≤ 1/4. That moves M by at most 2t·M.
    The rest is vᵀRᵀŜ⁻¹Rv ≤ 2‖Rv‖²/λ_min. With G = BᵀB and k columns, ‖Rv‖² ≤ k·Σ‖Rⱼ‖²vⱼ² and
    vⱼ² ≤ (G⁻¹)ⱼⱼ·vᵀGv, and vᵀGv ≤ ‖S‖·vᵀMv.
    """
    (order, count), least = columns.shape, rational(proof.least)
    places = math.ceil((bits + 3 + log2(order / least)) / DIGIT_BITS)
    depth, times = places * DIGIT_BITS - 1, proof.balanced.truncated(places)
    truncation = 2 * order * power_of_two(-depth) / least
    # Each column's share of ε is its cost times the square of its largest residual.
    costs = inverse_bounds * (2 * count * order * rational(proof.balanced.norm_bound()) / least)
    # Scale each column so that a whole number Z can reach the residual that is wanted.
    spare = SHORT_BITS + (bits + 1) // 2 + (count * order**2).bit_length()
    lifts = np.array([max(0, spare + math.ceil(log2(cost) / 2)) for cost in costs])
    units = objects([power_of_two(-lift) for lift in lifts.tolist()])
    target = columns << lifts
    # Invariant: residual = (target − Ŝ·solution) · 2^depth, exactly.
    solution, residual = np.zeros_like(target), target << depth
    for _ in range(bits + int(bit_lengths(target).max())):  # a step gains more than a bit
        largest = abs(residual).max(axis=0)
        error = truncation + (costs * (units * largest) ** 2).sum() * power_of_two(-2 * depth)
        if error <= power_of_two(-bits):
            integers = (_gram_of(target, solution) << depth) + _gram_of(solution, residual)
            return ScaledMatrix(integers, units, units, power_of_two(-depth)), error
        sizes = bit_lengths(largest)
        step = proof.solve_roughly(scaled_floats(residual, sizes))
        shifts = (sizes - depth + np.frexp(abs(step).max(axis=0))[1] - SHORT_BITS).clip(min=0)
        short = np.rint(np.ldexp(step, sizes - depth - shifts))
        solution = solution + (short.astype(np.int64).astype(object) << shifts)
        residual = residual - (times(short) << shifts)
    raise AssertionError("The refinement against the covariance did not converge.")
