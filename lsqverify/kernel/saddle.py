"""Least squares under equalities, as one symmetric system for the coefficients and multipliers."""

import numpy as np

from lsqverify.exact.enclosures import Balls
from lsqverify.exact.numbers import ZERO, Indices, Rationals, filled, over_common_denominator
from lsqverify.exact.rank import spanning_columns
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.kernel.linear import Enclosure, LinearSystem
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.problem.data import Data


def solve_with_equalities(
    hessian: ScaledMatrix,
    rhs: Rationals,
    equalities: Data,
    moving: Indices,
    held: Rationals,
    gauge: Rationals,
) -> tuple[Enclosure, Enclosure] | None:
    """The moving coefficients, and ν for all. None if moving them cannot meet the equalities.

    With Q = CᵀC on the moving columns: Hβ + Qν = rhs, Qβ = Cᵀ(d − C·held) and gaugeᵀβ = 0.
    The gauge must rule out every null vector that H and Q share, and nothing else. Then, with
    only independent rows of Q, the system is regular.
    """
    gram, gradient = equalities.hessian(moving), equalities.gradient(held)
    goal, count = gradient[moving], len(moving)
    rows = spanning_columns(gram.integers, equalities.counted_rows)
    if len(rows) < equalities.counted_rows:
        # Dependent rows of C may contradict each other: see whether the least residual is zero.
        basic = NormalEquations(gram.take(rows, rows), np.ones(len(rows), dtype=bool))
        lowered = (goal[rows] * basic.solve(goal[rows])(None).centres()).sum()
        if equalities.value(held, gradient) != lowered:
            return None
    if not count:
        return lambda bits: Balls.exactly(rhs), lambda bits: Balls.exactly(held * 0)
    border = np.vstack([gram.take(rows, np.arange(count)).rationals(), gauge.T])
    system = LinearSystem(_bordered(hessian, border), definite=False)
    enclose = system.solve(np.concatenate([rhs, goal[rows], filled(gauge.shape[1])]))
    return (
        lambda bits: enclose(bits)[:count],
        lambda bits: enclose(bits)[count : count + len(rows)].placed(moving[rows], held * ZERO),
    )


def _bordered(matrix: ScaledMatrix, border: Rationals) -> ScaledMatrix:
    """[matrix borderᵀ; border 0]."""
    count = len(matrix.integers)
    integers = np.zeros((count + len(border),) * 2, dtype=object)
    integers[:count, :count] = matrix.integers
    units = np.append(matrix.row_units, filled(len(border)))
    for k, row in enumerate(border, count):
        multiples, unit = over_common_denominator(row / matrix.row_units)
        divisor = np.gcd.reduce(multiples)
        integers[k, :count] = integers[:count, k] = multiples // divisor
        units[k] = unit * divisor / matrix.scale
    return ScaledMatrix(integers, units, units, matrix.scale)
