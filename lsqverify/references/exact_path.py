"""The lasso path in rational arithmetic, which copes with ties and dependent columns."""

from collections.abc import Iterator

import numpy as np

from lsqverify.errors import UndefinedError
from lsqverify.exact.numbers import ZERO, Mask, Rational, Rationals, filled
from lsqverify.kernel.faces import face_of
from lsqverify.kernel.pieces import ABOVE, AT_ANCHOR, Pieces
from lsqverify.kernel.program import Candidate, Optimum, Program, require_optimal
from lsqverify.problem.data import SummedData
from lsqverify.problem.model import Box
from lsqverify.problem.objective import Objective
from lsqverify.problem.problem import Problem
from lsqverify.propose.exact_search import search_exactly


def exact_objective(problem: Problem) -> Objective:
    return Objective(problem.data_to(None), problem.model)


def _program(problem: Problem, level: Rational) -> Program:
    """With the threshold at this level, which is half the lasso penalty."""
    model = problem.model
    pieces = Pieces(np.where(model.is_slope, model.scales * level, ZERO), model.box)
    return Program(problem.derived(exact_objective), pieces, model.is_slope)


def path_start(problem: Problem) -> tuple[Rationals, Rational]:
    """The minimiser with every penalised coefficient zero, and half of λ_max."""
    settings, model = problem.settings, problem.model
    if settings.bounds or settings.equalities or isinstance(settings.lasso, tuple):
        raise UndefinedError(
            "λ_max and the lasso path are not supported with bounds, equalities or a lasso penalty "
            "for each slope."
        )
    if not model.scales[model.is_slope].all():
        raise UndefinedError(
            "A standardised lasso path needs every column to vary. Drop the others."
        )
    program = _program(problem, ZERO)
    face = face_of(program, np.where(program.in_norm, AT_ANCHOR, ABOVE))
    assert face is not None
    coef = face.candidate().coef
    gains = np.array(program.pieces.gains(coef, program.smooth.gradient(coef)))
    room = np.array(program.pieces.room(coef)) & model.is_slope
    return coef, (gains[room] / model.scales[room.nonzero()[1]]).max(initial=ZERO)


def exact_path(problem: Problem) -> Iterator[tuple[Rational, Rationals, Mask, Mask]]:
    """Each breakpoint's threshold and coefficients, and those that enter and leave there."""
    coef, level = path_start(problem)
    previous = coef
    while True:
        program = _program(problem, level)
        optimum = require_optimal(program, Candidate(coef))
        direction = _direction(program, optimum, level) if level else filled(len(coef))
        at_zero = (coef == 0) & problem.model.is_slope
        entering, leaving = at_zero & (direction != 0), at_zero & (previous != 0)
        if entering.any() or leaving.any() or not level:
            yield level, coef, entering, leaving
        if not level:
            return
        step = min([level, *_events(program, optimum, direction, level)])
        previous, coef, level = coef, coef + direction * step, level - step


def _direction(program: Program, optimum: Optimum, level: Rational) -> Rationals:
    """How β moves as the threshold falls: it minimises ½dᵀHd − sᵀd over the tied columns,
    where a coefficient at zero may move only with the sign of s, its gradient over the level."""
    coef, pieces = optimum.coef, program.pieces
    rises, falls = (np.array(pieces.gains(coef, optimum.gradient)) == 0) & pieces.room(coef)
    tied = np.flatnonzero(rises | falls)
    slopes, zeros = optimum.gradient[tied] / level, filled(len(tied))
    smooth = SummedData(program.smooth.hessian(tied), slopes, ZERO, len(tied))
    cone = Pieces(zeros, Box(zeros, zeros, ~falls[tied], ~rises[tied]))
    direction = filled(len(coef))
    direction[tied] = search_exactly(Program(smooth, cone, program.in_norm[tied])).coef
    return direction


def _events(
    program: Program, optimum: Optimum, direction: Rationals, level: Rational
) -> list[Rational]:
    """The steps after which a coefficient reaches zero, or a gradient the falling threshold."""
    steps, coef, drift = [], optimum.coef, program.smooth.times(direction)
    for j in np.flatnonzero(program.in_norm):
        if coef[j] * direction[j] < 0:
            steps.append(-coef[j] / direction[j])
        for sign in (1,) if program.pieces.box.has_lower[j] else (1, -1):
            threshold = program.pieces.thresholds[j]
            if (closing := threshold / level - sign * drift[j]) > 0:
                steps.append((threshold - sign * optimum.gradient[j]) / closing)
    return steps
