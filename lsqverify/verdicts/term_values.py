"""The true value of each number in a coefficient's row, and how far rounding may move it."""

import math
from typing import Any

import numpy as np

from lsqverify.errors import UndefinedError
from lsqverify.exact.numbers import ONE, ZERO, Rational, rational, rough_root, to_float
from lsqverify.grading.measurement import Measurement
from lsqverify.references.inference.entries import Entry
from lsqverify.references.inference.estimators import FROM_MOMENTS
from lsqverify.references.inference.table import Inference
from lsqverify.references.sensitivity import scaled_solution_of
from lsqverify.verdicts.cells import UNDERFLOW, Expected, bounded, value_of
from lsqverify.verdicts.claims import Stated
from lsqverify.verdicts.kinds import Kind

_LIBRARY_ERROR = 1e-11
"""Relative, in a library's tail probabilities and quantiles. The limit multiplies it."""
_LINEAR = 0.01
"""Past this relative change, a first-order bound on a p-value says nothing."""
_SANDWICH_SHARE = 1 / 16
"""Of κ²u, which a sandwich multiplied out in floats loses. The limit multiplies it."""


class Rounding:
    """To first order it moves √Cⱼⱼ by u‖A‖‖Cⱼ‖, and the residual by u(‖y‖ + ‖A‖‖x‖)."""

    def __init__(self, measurement: Measurement) -> None:
        self.truth = truth = scaled_solution_of(measurement.problem)
        self.u, self.bounds = measurement.unit_roundoff, truth.bounds()
        self.y_norm = rough_root(truth.y_square)
        self.residual = (
            bounded(self.u * (self.bounds.data_term + self.bounds.added_data)) * self.y_norm
        )
        condition = self.bounds.condition
        if measurement.problem.absorbed:  # a program may work on the columns as they are given
            condition = self.bounds.frobenius * self.bounds.inverse_norm
        self.squared_condition = self.u * condition * condition

    def coefficient(self, j: int) -> Expected:
        scale = self.truth.scales[j]
        moved = bounded(self.u * self.bounds.each[j]) / scale if scale else ZERO
        return Expected(self.truth.coef[j], moved)

    def error(self, j: int, error: Rational, dof: int) -> Rational:
        bounds = self.bounds
        with np.errstate(all="ignore"):
            moved = bounds.each[j]
            classical = bounds.roots[j] * self.truth.residual
            if classical > 0:
                return bounded(self.u * moved / classical) * error
        # With no residual, a classical error is zero and a known-sigma one is not.
        own = bounded(self.u * bounds.condition) * error
        return own + bounded(self.u * moved / math.sqrt(max(dof, 1))) / self.truth.scales[j]


def tail(p: Entry, statistic: Expected, tested: int, dof: float) -> Expected:
    """Of an F statistic. Its logarithm changes at most `rate` times as fast as that of F."""
    value, size = value_of(p), to_float(statistic.value)
    rate = (min(tested * size, dof) + tested) / 2
    change = rate * to_float(statistic.moved / statistic.value) if statistic.value else 0.0
    if not change < _LINEAR:
        return Expected(value, ONE)
    return Expected(value, value * bounded(change + _LIBRARY_ERROR) + rational(UNDERFLOW))


class TermValues:
    """Under one convention."""

    def __init__(self, inference: Inference, rounding: Rounding, residual_dof: int) -> None:
        self.inference, self._rounding, self._dof = inference, rounding, residual_dof
        self.is_robust = inference.errors not in FROM_MOMENTS
        self._intervals: dict[Any, tuple[tuple[Entry, Entry], ...]] = {}

    def _error(self, j: int) -> Expected:
        error = value_of(self.inference.std_errors[j])
        moved = self._rounding.error(j, error, self._dof)
        if self.is_robust:
            moved += error * bounded(self._rounding.squared_condition * _SANDWICH_SHARE)
            # Scores may cancel to zero in every cluster, but the rounding in them does not.
            moved = max(moved, self._rounding.coefficient(j).moved / math.isqrt(self._dof or 1))
        return Expected(error, moved)

    def _t(self, j: int) -> Expected:
        t, error = value_of(self.inference.t_statistics[j]), self._error(j)
        moved = self._rounding.coefficient(j).moved + abs(t) * error.moved
        return Expected(t, moved / error.value)

    def _p(self, j: int) -> Expected:
        t = self._t(j)
        if not t.value:
            return Expected(ONE, t.moved)
        square = Expected(t.value * t.value, 2 * abs(t.value) * t.moved)
        return tail(self.inference.p_values[j], square, 1, self.inference.dof)

    def _limit(self, j: int, level: Any, side: int) -> Expected:
        if level not in self._intervals:
            self._intervals[level] = self.inference.intervals(level)
        limit = value_of(self._intervals[level][j][side])
        coefficient, error = self._rounding.coefficient(j), self._error(j)
        width = abs(limit - coefficient.value)
        share = error.moved / error.value if error.value else ZERO
        moved = coefficient.moved + error.moved + width * (share + rational(_LIBRARY_ERROR))
        return Expected(limit, moved)

    def expected(self, stated: Stated) -> Expected:
        """For stars, the p-value."""
        if (j := stated.term) is None:
            raise UndefinedError("its term is not in the model")
        match stated.kind:
            case Kind.ERROR:
                return self._error(j)
            case Kind.T:
                return self._t(j)
            case Kind.ABSOLUTE_T:
                t = self._t(j)
                return t._replace(value=abs(t.value))
            case Kind.LOWER | Kind.UPPER:
                return self._limit(j, stated.detail, 0 if stated.kind is Kind.LOWER else 1)
        return self._p(j)
