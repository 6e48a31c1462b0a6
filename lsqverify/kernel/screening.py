"""Prove in floats that columns stay out of a wide lasso, sparing their exact gradient.

With every column, y and the weights scaled below 1 by powers of two, a gradient entry is a sum of
n terms of at most M = 1 + ‖β‖₁. So one absolute bound covers all its roundings.
"""

import numpy as np

from lsqverify.exact.enclosures import Balls
from lsqverify.exact.matrix import NORMALISED_ERROR
from lsqverify.exact.numbers import (
    Indices,
    Rational,
    binary_exponent,
    objects,
    power_of_two,
    to_float,
    to_floats,
)
from lsqverify.kernel.contraction import UNIT_ROUNDOFF
from lsqverify.problem.objective import WideObjective


def others_stay_out(
    objective: WideObjective, support: Indices, coef: Balls, threshold: Rational, nonnegative: bool
) -> bool:
    """True only if, for any β in `coef`, every gradient off the support is below the threshold."""
    (design, exponents), (y, (y_exponent,)) = objective.design.normalised, objective.y.normalised
    shifts = objects([power_of_two(shift) for shift in (exponents[support] - y_exponent).tolist()])
    x, radii = to_floats(coef.centres() * shifts), to_floats(coef.radii() * shifts)
    with np.errstate(all="ignore"):
        residual, exponent = y[:, 0] - design[:, support] @ x, y_exponent
        if objective.weights:
            weights, (weight_exponent,) = objective.weights.normalised
            residual, exponent = residual * weights[:, 0], exponent + weight_exponent
        gradient = residual @ design
        # Three normalised factors, and two dot products in any order. The factor 2 covers
        # second-order terms, underflow and the roundings of the bound and the comparison.
        relative = 3 * NORMALISED_ERROR + (len(y) + len(x) + 3) * UNIT_ROUNDOFF
        slack = 2 * len(y) * (relative * (1 + abs(x).sum()) + radii.sum())
        top = binary_exponent(threshold)
        mantissa = to_float(threshold * power_of_two(-top)) * (1 - 4 * UNIT_ROUNDOFF)
        thresholds = np.ldexp(mantissa, top - exponent - exponents)
        below = (gradient if nonnegative else abs(gradient)) + slack < thresholds
    below[support] = True
    return bool(np.isfinite(slack) and below.all())
