"""λ_max and the exact lasso path."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from lsqverify.exact.numbers import (
    ZERO,
    Rational,
    Rationals,
    decimal_string,
    filled,
    fraction,
    rational,
    signs_of,
)
from lsqverify.kernel.lasso import exact_program, require_optimal
from lsqverify.problem.moments import Moments
from lsqverify.problem.objective import Objective, objective_of
from lsqverify.problem.problem import Problem, as_problem
from lsqverify.propose.active_set import ExactProgram, minimise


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
        return sum(map(abs, point.coef[self.problem.intercept :]), Fraction(0))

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


def _start(objective: Objective, nonnegative: bool) -> tuple[Rationals, Rational]:
    """The minimiser with every penalised coefficient zero, and half of λ_max."""
    program = exact_program(objective, ZERO, nonnegative)
    coef = program.target(program.free.astype(np.int64))
    assert coef is not None
    return coef, max(ZERO, program.excess(objective.gradient(coef)).max())


def lambda_max(problem: Problem | Moments) -> Fraction:
    """The smallest lasso penalty at which every penalised coefficient is zero."""
    problem = as_problem(problem)
    return fraction(2 * _start(objective_of(problem), problem.nonnegative)[1])


def lasso_path(problem: Problem | Moments) -> LassoPath:
    """The problem's own lasso penalty is ignored; its ridge penalty and constraint are kept."""
    problem = as_problem(problem)
    objective, names = objective_of(problem), np.array(problem.names, dtype=object)
    coef, level = _start(objective, problem.nonnegative)
    previous, points = coef, []
    while True:
        program = exact_program(objective, level, problem.nonnegative)
        gradient = require_optimal(program, coef)
        direction = _direction(program, coef, gradient) if level else filled(len(coef))
        at_zero = (coef == 0) & objective.penalised
        entering, leaving = names[at_zero & (direction != 0)], names[at_zero & (previous != 0)]
        if len(entering) or len(leaving) or not level:
            exact = tuple(map(fraction, coef))
            points.append(Breakpoint(fraction(2 * level), exact, tuple(entering), tuple(leaving)))
        if not level:
            return LassoPath(problem, tuple(points))
        drift = objective.gradient(direction) - objective.b
        step = min([level, *_events(program, coef, direction, gradient, drift, level)])
        previous, coef, level = coef, coef + direction * step, level - step


def _direction(program: ExactProgram, coef: Rationals, gradient: Rationals) -> Rationals:
    """How β moves as the threshold falls: it minimises ½dᵀHd − sᵀd over the tied columns,
    where a coefficient at zero may move only with its sign s."""
    tied = np.flatnonzero(program.excess(gradient) == 0)
    signs = np.where(program.free, 1, signs_of(gradient))[tied].astype(object)
    hessian = program.hessian(tied).rationals() * np.outer(signs, signs)
    slopes = np.where(program.free[tied], ZERO, ZERO + 1)
    moving = (coef[tied] != 0) | program.free[tied]
    direction = filled(len(coef))
    direction[tied] = minimise(ExactProgram.signed(hessian, slopes, moving)) * signs
    return direction


def _events(
    program: ExactProgram,
    coef: Rationals,
    direction: Rationals,
    gradient: Rationals,
    drift: Rationals,
    level: Rational,
) -> list[Rational]:
    """The steps after which a coefficient reaches zero, or a gradient the falling threshold."""
    steps = []
    for j in np.flatnonzero(~program.free):
        if coef[j] * direction[j] < 0:
            steps.append(-coef[j] / direction[j])
        for sign in (1,) if program.nonnegative else (1, -1):
            if (closing := 1 + sign * drift[j]) > 0:
                steps.append((level - sign * gradient[j]) / closing)
    return steps
