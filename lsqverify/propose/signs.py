"""Guess the signed support of a lasso in floats. A wrong guess costs time, never correctness."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from lsqverify.exact.numbers import Floats, Indices, Rational, signs_of
from lsqverify.problem.objective import Objective
from lsqverify.propose.active_set import Program, Signs, Vector, minimise
from lsqverify.propose.floats import FloatModel


class _FloatProgram(Program):
    def __init__(self, objective: Objective, half_penalty: Rational, nonnegative: bool) -> None:
        self._model = model = FloatModel(objective)
        self._most_active = objective.size if objective.ridge[-1] else objective.largest_rank
        self.b, self.free, self.nonnegative = model.b, ~objective.penalised, nonnegative
        self.thresholds = np.where(
            self.free, 0, np.minimum(model.gradient_units(half_penalty), 1e9)
        )

    def gradient(self, x: Vector) -> Vector:
        return self.b - self._model.times(x)

    def solve(self, active: Indices, rhs: Vector) -> Floats | None:
        if len(active) > self._most_active:  # rounding could let such a block through
            return None
        block = self._model.block(active)
        try:
            if np.linalg.cholesky(block).diagonal().min(initial=1) < 1e-7:
                return None
            return np.linalg.solve(block, rhs).astype(np.float64, copy=False)
        except np.linalg.LinAlgError:
            return None

    def noise(self, x: Vector) -> Any:
        return 2.0**-51 * (1 + abs(x).sum())

    def rounds(self) -> Iterable[int]:
        return range(20 + 10 * min(len(self.b), 50 * math.isqrt(len(self.b))))


def propose_signs(objective: Objective, half_penalty: Rational, nonnegative: bool) -> Signs:
    with np.errstate(all="ignore"):
        signs = signs_of(minimise(_FloatProgram(objective, half_penalty, nonnegative)))
    return np.maximum(signs, 0) if nonnegative else signs
