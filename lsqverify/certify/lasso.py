"""Certify a lasso, elastic-net or non-negative solution by its KKT conditions.

The objective is convex, so these suffice: with g = b − Hβ and t = lasso/2, g = t·sign(β) on the
support, and |g| ≤ t off it (g ≤ t under the sign constraint).
"""

from dataclasses import dataclass

import numpy as np

from lsqverify.certify.active_set import ExactProgram, Signs, minimise
from lsqverify.certify.linear import Enclosure
from lsqverify.certify.proposal import propose_signs
from lsqverify.certify.quadratic import NormalEquations
from lsqverify.certify.ties import Ties
from lsqverify.exact.enclosures import Balls, Bits
from lsqverify.exact.numbers import ZERO, Rational, Rationals, signs_of
from lsqverify.model.objective import Objective

_CHECK_BITS = 225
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
    program = exact_program(objective, half_penalty, nonnegative)
    signs = np.where(program.free, 1, propose_signs(objective, half_penalty, nonnegative))
    if enclose := _certify_strictly(objective, program, signs):
        return Minimiser(enclose, unique=True)
    coef = minimise(program, signs)
    ties = Ties(objective, program, coef, require_optimal(program, coef))
    least = None if ties.unique else ties.least_norm()
    if least is not None:
        require_optimal(program, least)
    balls = Balls.exactly(coef if least is None else least)
    return Minimiser(lambda bits: balls, ties.unique, ties.unique or least is not None)


def _certify_strictly(
    objective: Objective, program: ExactProgram, signs: Signs
) -> Enclosure | None:
    """Strict inequalities and an independent support, which also prove uniqueness."""
    support = np.flatnonzero(signs)

    def enclose(bits: Bits) -> Balls:
        if not len(support):
            return Balls.exactly(program.b * 0)
        return on_support(bits).placed(support, objective.size)

    if len(support):
        equations = NormalEquations(objective.hessian(support), objective.penalised[support])
        if equations.rank < len(support):
            return None
        on_support = equations.solve(
            (program.b - program.thresholds * signs.astype(object))[support]
        )
    balls = enclose(_CHECK_BITS)
    signed = (signs != 0) & ~program.free
    if not (balls.mid * signs.astype(object) > balls.radius)[signed].all():
        return None
    outside = signs == 0
    if outside.any():
        # By Cauchy-Schwarz, twice: |(Hδ)ⱼ|² ≤ Hⱼⱼ · |support| · Σ Hₖₖδₖ².
        squares, radii = objective.square_bounds, balls[support].radii()
        spread = len(support) * (squares[support] @ (radii * radii))
        margins = -program.excess(program.gradient(balls.centres()))[outside]
        if not ((margins > 0) & (margins * margins > squares[outside] * spread)).all():
            return None
    return enclose


def require_optimal(program: ExactProgram, coef: Rationals) -> Rationals:
    """Check the conditions in exact arithmetic, and return the gradient."""
    gradient, signs = program.gradient(coef), signs_of(coef)
    active = (signs != 0) | program.free
    stationary = (gradient == program.thresholds * signs.astype(object))[active].all()
    feasible = not program.nonnegative or (signs >= 0)[~program.free].all()
    if not (stationary and feasible and (program.excess(gradient) <= 0).all()):
        raise AssertionError("The exact search ended at a point that is not optimal.")
    return gradient
