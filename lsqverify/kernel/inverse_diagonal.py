"""The diagonal of H⁻¹ for a large positive definite H, from an inverse with half the digits.

Let Hz = eⱼ − r exactly. Then (H⁻¹)ⱼⱼ = zⱼ + zᵀr + rᵀH⁻¹r, and the last term lies between 0 and
‖S⁻¹‖·‖Dr‖², where S = DHD is the scaled matrix.
"""

import math

import numpy as np

from lsqverify.exact.digit_matrix import DigitMatrix
from lsqverify.exact.digits import DIGIT_BITS, places_for
from lsqverify.exact.enclosures import Balls
from lsqverify.exact.numbers import Indices, Rationals, objects, power_of_two
from lsqverify.kernel.contraction import Contraction

_STEP_BITS = 36
"""The least that each entry of a float correction keeps when it is rounded to digits."""
_BATCH = 128
"""Entries found together. Their residuals then stay in the cache."""


def inverse_diagonal(proof: Contraction, bits: int) -> Balls:
    """To this many bits of Dⱼⱼ², which no entry is below. Needs `proof.is_proved`."""
    hessian, order = DigitMatrix.of(proof.matrix), len(proof.matrix)
    batches = np.array_split(np.arange(order), math.ceil(order / _BATCH))
    centres = np.concatenate([_entries(hessian, proof, batch, bits) for batch in batches])
    radii = objects([power_of_two(-bits - 2 * e) for e in proof.exponents.tolist()])
    return Balls.around(centres, radii)


def _entries(hessian: DigitMatrix, proof: Contraction, wanted: Indices, bits: int) -> Rationals:
    """zⱼ + zᵀr for these j. Each has a row in the arrays here."""
    order, exponents = len(hessian), proof.exponents
    own, least = exponents[wanted, None], int(exponents.min())
    places = places_for(_STEP_BITS + 2 * int(np.ptp(exponents)))
    step_bits = DIGIT_BITS * places - 1
    unit_rows = np.eye(len(wanted), order, wanted[0])
    # Invariant: z = Σ change·2^-shift over the steps, and r = residual·2^-shift, exactly.
    residual, shift = DigitMatrix(unit_rows[None]), 0
    steps: list[tuple[DigitMatrix, int]] = []
    while residual.digits.any():
        top = DIGIT_BITS * len(residual.digits)
        scaled = residual.scaled_floats(top + exponents - own)  # Dr/Dⱼⱼ, times 2^(shift − top)
        # The factor covers the error of those floats.
        size = math.frexp(1.01 * abs(scaled).max())[1] + top - shift
        if proof.inverse_exponent + order.bit_length() + 2 * size <= -bits:
            break
        step = scaled @ proof.inverse.T
        lift = step_bits - math.frexp(abs(step).max())[1]
        change = DigitMatrix.rounded(np.ldexp(step, lift + 2 * least - own - exponents), places)
        finer = lift + 2 * least - top
        assert finer > 0, "Each correction is smaller than the last."
        residual, shift = hessian.remainder(residual, finer, change), shift + finer
        steps.append((change, shift))
    total = np.zeros(len(wanted), dtype=object)
    for change, its_shift in steps:
        at_j = change.take(np.arange(len(wanted)), wanted).diagonal()
        total += ((at_j << shift) + change.row_dots(residual)) << (shift - its_shift)
    entries: Rationals = total * power_of_two(-2 * shift)
    return entries
