"""The diagonal of H⁻¹ for a large positive definite H, from an inverse with half the digits.

Let HZ = I − R exactly. For columns z and r of those, (H⁻¹)ⱼⱼ = zⱼ + zᵀr + rᵀH⁻¹r, and the last
term lies between 0 and ‖S⁻¹‖·‖Dr‖², where S = DHD is the scaled matrix.
"""

import math

import numpy as np

from lsqverify.exact.enclosures import Balls
from lsqverify.exact.long import Long
from lsqverify.exact.numbers import Integers, power_of_two
from lsqverify.exact.places import PLACE_BITS
from lsqverify.kernel.contraction import Contraction

_STEP_BITS = 2 * PLACE_BITS


def inverse_diagonal(matrix: Integers, proof: Contraction, bits: int) -> Balls:
    """To about this many bits of each entry. Needs `proof.is_proved`."""
    order, exponents = len(matrix), proof.exponents[:, None]
    hessian, residual = Long.of(matrix), Long.of(np.eye(order))
    solution = Long.of(np.zeros((order, order)))
    # Column j is scaled by 2^eⱼ too, so that Dr starts as a unit vector and (S⁻¹)ⱼⱼ ≥ 1.
    lift, size = exponents.T - exponents, 0
    while True:
        scaled = residual.floats(lift - size)
        largest = max(float(abs(scaled).max()), 2.0**-1000)  # covers what underflowed
        drop = math.frexp(1.01 * largest)[1]  # the factor covers the error of `floats`
        size += drop
        doubt = proof.inverse_exponent + order.bit_length() + 2 * size
        if doubt <= -bits:
            break
        step = proof.inverse @ np.ldexp(scaled, -drop)
        top = math.frexp(abs(step).max())[1]
        shifts = size + top - _STEP_BITS - exponents - exponents.T
        change = Long.of(np.rint(np.ldexp(step, _STEP_BITS - top)), shifts)
        solution, residual = solution + change, residual - hessian @ change
    values, exponent = (solution.diagonal() + solution.column_dots(residual)).integers()
    radius_exponents = doubt - 2 * proof.exponents
    unit = min(exponent, int(radius_exponents.min()))
    radius = np.ones(order, dtype=object) << (radius_exponents - unit).astype(object)
    return Balls(values << (exponent - unit), radius, power_of_two(unit))
