"""Certify a lasso, elastic-net or non-negative solution by its KKT conditions.

The objective is convex, so these suffice: with g = b − Hβ and t = lasso/2, g = t·sign(β) on the
support, and |g| ≤ t off it (g ≤ t under the sign constraint).
"""

from dataclasses import dataclass

import numpy as np

from lsqverify.exact.enclosures import GUARD_BITS, Balls, Bits
from lsqverify.exact.numbers import ZERO, Rational, Rationals, signs_of
from lsqverify.exact.rounding import bits_for
from lsqverify.kernel.linear import Enclosure
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.kernel.screening import others_stay_out
from lsqverify.kernel.ties import Ties
from lsqverify.problem.objective import Objective, WideObjective
from lsqverify.propose.active_set import ExactProgram, Signs, minimise
from lsqverify.propose.signs import propose_signs

_CHECK_BITS = bits_for(50) + GUARD_BITS[0]
"""What a 50-digit reference asks for first, so that one solution serves both."""


@dataclass(frozen=True, eq=False)
class Minimiser:
    enclose: Enclosure
    unique: bool
    least_norm: bool = True


def exact_program(objective: Objective, half_penalty: Rational, nonnegative: bool) -> ExactProgram:
    thresholds = np.where(objective.penalised, half_penalty, ZERO)
    free = ~objective.penalised
    return ExactProgram(
        objective.hessian, objective.gradient, objective.b, thresholds, free, nonnegative
    )


def solve_lasso(objective: Objective, half_penalty: Rational, nonnegative: bool) -> Minimiser:
    signs = np.where(objective.penalised, propose_signs(objective, half_penalty, nonnegative), 1)
    if enclose := _certify_strictly(objective, half_penalty, nonnegative, signs):
        return Minimiser(enclose, unique=True)
    program = exact_program(objective, half_penalty, nonnegative)
    coef = minimise(program, signs)
    ties = Ties(objective, program, coef, require_optimal(program, coef))
    least = None if ties.unique else ties.least_norm()
    if least is not None:
        require_optimal(program, least)
    balls = Balls.exactly(coef if least is None else least)
    return Minimiser(lambda bits: balls, ties.unique, ties.unique or least is not None)


def _certify_strictly(
    objective: Objective, half_penalty: Rational, nonnegative: bool, signs: Signs
) -> Enclosure | None:
    """Strict inequalities and an independent support, which also prove uniqueness."""
    support = np.flatnonzero(signs)
    signed = objective.penalised[support]
    own_signs = np.where(signed, signs[support], 0).astype(object)
    hessian, b = objective.equations_on(support)
    equations = NormalEquations(hessian, signed)
    if equations.rank < len(support):
        return None
    on_support = equations.solve(b - own_signs * half_penalty)
    balls = on_support(_CHECK_BITS)
    if not (balls.mid * own_signs > balls.radius)[signed].all():
        return None

    def enclose(bits: Bits) -> Balls:
        return on_support(bits).placed(support, objective.size)

    outside = signs == 0
    if not outside.any() or (
        isinstance(objective, WideObjective)
        and others_stay_out(objective, support, balls, half_penalty, nonnegative)
    ):
        return enclose
    # By Cauchy-Schwarz, twice: |(Hδ)ⱼ|² ≤ Hⱼⱼ · |support| · Σ Hₖₖδₖ².
    program = exact_program(objective, half_penalty, nonnegative)
    squares, radii = objective.square_bounds, balls.radii()
    spread = len(support) * (squares[support] @ (radii * radii))
    margins = -program.excess(program.gradient(enclose(_CHECK_BITS).centres()))[outside]
    clear = (margins > 0) & (margins * margins > squares[outside] * spread)
    return enclose if clear.all() else None


def require_optimal(program: ExactProgram, coef: Rationals) -> Rationals:
    """Check the conditions in exact arithmetic, and return the gradient."""
    gradient, signs = program.gradient(coef), signs_of(coef)
    active = (signs != 0) | program.free
    stationary = (gradient == program.thresholds * signs.astype(object))[active].all()
    feasible = not program.nonnegative or (signs >= 0)[~program.free].all()
    if not (stationary and feasible and (program.excess(gradient) <= 0).all()):
        raise AssertionError("The exact search ended at a point that is not optimal.")
    return gradient
