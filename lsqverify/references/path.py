"""λ_max and the exact lasso path."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from lsqverify.errors import UndefinedError
from lsqverify.exact.numbers import (
    ZERO,
    Rational,
    Rationals,
    decimal_string,
    filled,
    fraction,
    rational,
)
from lsqverify.kernel.faces import face_of
from lsqverify.kernel.pieces import ABOVE, AT_ANCHOR, Pieces
from lsqverify.kernel.program import Candidate, Optimum, Program, require_optimal
from lsqverify.problem.data import SummedData
from lsqverify.problem.model import Box
from lsqverify.problem.moments import Moments
from lsqverify.problem.objective import Objective
from lsqverify.problem.problem import Problem, as_problem
from lsqverify.propose.exact_search import search_exactly


@dataclass(frozen=True)
class Breakpoint:
    lasso: Fraction
    coef: tuple[Fraction, ...]
    entering: tuple[str, ...]
    """Zero here, and nonzero just below."""
    leaving: tuple[str, ...]
    """Nonzero just above, and zero here."""


@dataclass(frozen=True)
class LassoPath:
    """From λ_max down to 0. Between breakpoints the coefficients are linear in the penalty.

    Where the minimiser is not unique, this is one continuous choice of minimisers.
    """

    problem: Problem
    breakpoints: tuple[Breakpoint, ...]

    def _norm(self, point: Breakpoint) -> Fraction:
        return sum((abs(point.coef[j]) for j in self.problem.slopes), Fraction(0))

    def to_dict(self, digits: int = 17) -> dict[str, Any]:
        def text(value: Fraction) -> str:
            return decimal_string(rational(value), digits)

        return {
            "names": list(self.problem.names),
            "breakpoints": [
                {
                    "lasso": text(point.lasso),
                    "l1_norm": text(self._norm(point)),
                    "entering": list(point.entering),
                    "leaving": list(point.leaving),
                    "coefficients": list(map(text, point.coef)),
                }
                for point in self.breakpoints
            ],
        }

    def __str__(self) -> str:
        lines = [f"{'lasso':>18}  {'L1 norm':>18}  change"]
        for point in self.to_dict(10)["breakpoints"]:
            changes = [f"{name} leaves" for name in point["leaving"]]
            changes += [f"{name} enters" for name in point["entering"]]
            lines.append(
                f"{point['lasso']:>18}  {point['l1_norm']:>18}  {', '.join(changes)}".rstrip()
            )
        return "\n".join(lines)


def _exact_objective(problem: Problem) -> Objective:
    return Objective(problem.data_to(None), problem.model)


def _program(problem: Problem, level: Rational) -> Program:
    """With the threshold at this level, which is half the lasso penalty."""
    model = problem.model
    pieces = Pieces(np.where(model.is_slope, model.scales * level, ZERO), model.box)
    return Program(problem.derived(_exact_objective), pieces, model.is_slope)


def _start(problem: Problem) -> tuple[Rationals, Rational]:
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


def lambda_max(problem: Problem | Moments) -> Fraction:
    """The smallest lasso penalty at which every penalised coefficient is zero."""
    return fraction(2 * _start(as_problem(problem))[1])


def lasso_path(problem: Problem | Moments) -> LassoPath:
    """The problem's own lasso penalty is ignored; its ridge penalty and constraint are kept."""
    problem = as_problem(problem)
    names, (coef, level) = np.array(problem.names, dtype=object), _start(problem)
    previous, points = coef, []
    while True:
        program = _program(problem, level)
        optimum = require_optimal(program, Candidate(coef))
        direction = _direction(program, optimum, level) if level else filled(len(coef))
        at_zero = (coef == 0) & problem.model.is_slope
        entering, leaving = names[at_zero & (direction != 0)], names[at_zero & (previous != 0)]
        if len(entering) or len(leaving) or not level:
            exact = tuple(map(fraction, coef))
            points.append(Breakpoint(fraction(2 * level), exact, tuple(entering), tuple(leaving)))
        if not level:
            return LassoPath(problem, tuple(points))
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
