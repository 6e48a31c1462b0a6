"""Enclose βᵀV⁻¹β, the statistic that tests several coefficients at once."""

import numpy as np
from flint import fmpz_mat

from lsqverify.errors import UndefinedError
from lsqverify.exact.enclosures import Balls, Bits, Interval, Undecided
from lsqverify.exact.numbers import ONE, Indices
from lsqverify.kernel.linear import LinearSystem
from lsqverify.references.inference.sandwich import EnclosedCovariance

SINGULAR = "The joint test is undefined: the covariance of the slopes is singular."


def wald(coef: Balls, covariance: EnclosedCovariance, tested: Indices, bits: Bits) -> Interval:
    """With |V − Ṽ| ≤ ddᵀ, A = |Ṽ⁻¹| and dᵀAd < 1, Neumann's series gives
    |V⁻¹ − Ṽ⁻¹| ≤ Ad·dᵀA / (1 − dᵀAd)."""
    centre, spread = covariance.centre.take(tested, tested), covariance.spread[tested]
    if fmpz_mat(centre.integers.tolist()).rank() < len(tested):
        raise Undecided if spread.any() else UndefinedError(SINGULAR)
    units = centre.row_units
    inverse = LinearSystem(centre, definite=False).inverse(bits)
    signed_unit = inverse.unit / centre.scale  # negative after clustering in two ways
    unit, sizes = abs(signed_unit), abs(inverse.mid) + inverse.radius
    beta, radii, spread = coef.centres() / units, coef.radii() / units, spread / units
    largest, pulled = abs(beta) + radii, sizes.dot(spread) * unit
    room = ONE - spread.dot(pulled)
    if room <= 0:
        raise Undecided
    radius = unit * (2 * radii.dot(sizes.dot(largest)) + largest.dot(inverse.radius.dot(largest)))
    radius += np.dot(largest, pulled) ** 2 / room
    value = signed_unit * beta.dot(inverse.mid.dot(beta))
    return Interval(value - radius, value + radius)
