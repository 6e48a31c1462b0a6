"""A rough answer to a problem, from which its bounds, equalities and prior take their sizes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lsqverify.solvers.constrained import eliminate
from lsqverify.solvers.factors import power_of_two_scales
from lsqverify.solvers.families import Values
from lsqverify.solvers.forms import constraints_of, stacked
from lsqverify.solvers.solver import Array
from lsqverify.strategies.recipe import Draw

_STEPS = 8
"""In the largest term of the fit. Sums of so few steps are exact even in bfloat16."""
_UNIT_BITS = 4
"""Units go in powers of 16, so that ordinary columns all have the unit 1."""


@dataclass(frozen=True)
class Guide:
    """Each array has an entry for each slope."""

    fit: Array
    """For the first output, without bounds or a lasso."""
    units: Array
    """Of the columns, relative to the middle one. Each is a power of two."""
    steps: Array
    """Powers of two. One step in any slope moves the fit by about as much."""
    point: Array
    """A whole number of steps, near the fit. It meets every constraint, so that none conflict."""

    @classmethod
    def of(cls, draw: Draw, values: Values) -> "Guide":
        fit, scales, size = fitted_slopes(draw, values)
        exponents = np.log2(scales)
        middle = np.sort(exponents)[len(exponents) // 2] if len(exponents) else 0
        units = np.exp2(_UNIT_BITS * np.round((exponents - middle) / _UNIT_BITS))
        largest = np.abs(fit * units).max(initial=0) or size / 2**middle
        steps = np.exp2(np.round(np.log2(largest / _STEPS))) / units
        counts = np.round(fit / steps) + draw.integers(3, len(fit))
        return cls(fit, units, steps, steps * (np.abs(counts) if draw.task.nonnegative else counts))


PartMaker = Callable[[Draw, Guide, Values], Values]
"""Makes the arguments of one part of a problem, given those made before it."""


def fitted_slopes(draw: Draw, values: Values) -> tuple[Array, Array, float]:
    """With the norms of their columns and of y, roughly."""
    A, b = (in_doubles(each) for each in stacked(draw.task, values))
    b = b.reshape(len(b), -1)[:, 0]
    if not (np.isfinite(A).all() and np.isfinite(b).all()):
        raise OverflowError("The weighted data are beyond the range of the format.")
    given = constraints_of(draw.task, values).only_equalities(A.dtype)
    slopes = slice(draw.constants, None)
    size = float(power_of_two_scales(b[:, None])[0])
    return eliminate(A, b, given)[slopes], power_of_two_scales(A)[slopes], size


def in_doubles(array: Array) -> Array:
    return np.asarray(array, complex if np.iscomplexobj(array) else float)
