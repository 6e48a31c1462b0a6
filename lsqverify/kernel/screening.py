"""Prove in floats that columns stay out of a wide lasso, sparing their exact gradient.

With every column, y and the weights scaled below 1 by powers of two, a gradient entry is a sum of
n terms of at most M = 1 + ‖β‖₁. So one absolute bound covers all its roundings.
"""

import numpy as np

from lsqverify.exact.enclosures import Balls
from lsqverify.exact.matrix import NORMALISED_ERROR
from lsqverify.exact.numbers import (
    UNIT_ROUNDOFF,
    Indices,
    Mask,
    Rationals,
    binary_exponent,
    for_each,
    objects,
    power_of_two,
    to_float,
    to_floats,
)
from lsqverify.problem.data import RowData


def others_stay_out(
    rows: RowData, support: Indices, coef: Balls, thresholds: Rationals, room: Mask
) -> bool:
    """True only if, for any β in `coef`, no coefficient at zero gains by moving.

    `room` marks those that may rise, and then those that may fall.
    """
    (design, exponents), (y, (y_exponent,)) = rows.design.normalised, rows.y.normalised
    shifts = objects([power_of_two(shift) for shift in (exponents[support] - y_exponent).tolist()])
    x, radii = to_floats(coef.centres() * shifts), to_floats(coef.radii() * shifts)
    with np.errstate(all="ignore"):
        residual, exponent = y[:, 0] - design[:, support] @ x, y_exponent
        if rows.weights:
            weights, (weight_exponent,) = rows.weights.normalised
            residual, exponent = residual * weights[:, 0], exponent + weight_exponent
        gradient = residual @ design
        # Three normalised factors, and two dot products in any order. The factor 2 covers
        # second-order terms, underflow and the roundings of the bound and the comparison.
        relative = 3 * NORMALISED_ERROR + (len(y) + len(x) + 3) * UNIT_ROUNDOFF
        slack = 2 * len(y) * (relative * (1 + abs(x).sum()) + radii.sum())
        tops = for_each(binary_exponent, thresholds)
        mantissas = for_each(lambda t: to_float(t / power_of_two(binary_exponent(t))), thresholds)
        scaled = np.ldexp(mantissas * (1 - 4 * UNIT_ROUNDOFF), tops - exponent - exponents)
        below = np.array([gradient, -gradient]) + slack < scaled
    return bool(np.isfinite(slack) and below[room].all())
