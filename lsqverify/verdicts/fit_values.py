"""The true value of each number about the fit as a whole, and how far rounding may move it."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.errors import UndefinedError
from lsqverify.exact.enclosures import Interval
from lsqverify.exact.numbers import ONE, ZERO, Floats, Rational, rational, to_float
from lsqverify.references.constant import total_squares, with_intercept
from lsqverify.references.inference.anova import Anova
from lsqverify.references.inference.transcendental import certified_tail
from lsqverify.references.statistics import Statistics
from lsqverify.verdicts.cells import Expected, bounded, value_of
from lsqverify.verdicts.claims import Declared, Stated
from lsqverify.verdicts.kinds import Kind
from lsqverify.verdicts.term_values import Rounding, TermValues, tail

_UNKNOWN_ERRORS = "it depends on the standard errors, which are not checked"
_BITS = 120
"""Twice as many as any program prints."""


def square_root(value: Rational) -> Rational:
    return Interval.of(value).sqrt(_BITS).low


class Habits(NamedTuple):
    """Where programs differ. One printout has one set of them."""

    centred: bool
    wald: bool
    count_variance: bool
    count_offset: bool
    count_zero_weights: bool


def possible_habits(statistics: Statistics, declared: Declared) -> Iterator[Habits]:
    """The likeliest first."""

    def choices(known: bool | None, usual: bool = False) -> tuple[bool, ...]:
        return (usual, not usual) if known is None else (known,)

    problem = statistics.problem
    centred = (problem.intercept or None) if declared.centred is None else declared.centred
    combinations = product(
        choices(centred, statistics.centred),
        choices(declared.wald),
        choices(declared.count_variance),
        choices(False if declared.offset is None else None),
        choices(False if problem.rows == problem.counted_rows else None),
    )
    return map(Habits._make, combinations)


def _quotient(above: Expected, below: Expected) -> Expected:
    if not below.value:
        raise UndefinedError("it is infinite or undefined for these data")
    value = above.value / below.value
    return Expected(value, (above.moved + abs(value) * below.moved) / abs(below.value))


def _root(square: Expected) -> Expected:
    if square.value < 0:
        raise UndefinedError("it is the root of a negative number")
    root = square_root(square.value)
    return Expected(root, square.moved / (2 * root) if root else square_root(square.moved))


def _count(count: float) -> Expected:
    return Expected(rational(count), is_count=True)


def _complement(share: Expected, u: float) -> Expected:
    return Expected(1 - share.value, share.moved + rational(u))


class FitValues:
    """Ratios are formed from certified sums, with many more digits than any program prints."""

    def __init__(
        self,
        statistics: Statistics,
        rounding: Rounding,
        declared: Declared,
        tests: TermValues | None,
    ) -> None:
        self._statistics, self._problem = statistics, statistics.problem
        self._rounding, self._declared, self._tests = rounding, declared, tests
        self._anovas = {centred: statistics.anova(centred) for centred in (False, True)}

    def expected(self, stated: Stated, habits: Habits) -> Expected:
        """For stars, the p-value."""
        kind, anova = stated.kind, self._anovas[habits.centred]
        if kind in (Kind.QUANTILE, Kind.RESIDUAL):
            return self._residual(stated)
        if kind in (Kind.LOG_LIKELIHOOD, Kind.AIC, Kind.BIC):
            return self._likelihood(kind, anova, habits)
        if kind in (Kind.F, Kind.F_P, Kind.F_STARS) and habits.wald and not self._is_plain_f:
            return self._wald(Kind.WALD_F if kind is Kind.F else Kind.WALD_P, habits)
        if kind in (Kind.WALD_F, Kind.WALD_CHI2, Kind.WALD_P):
            return self._wald(kind, habits)
        count = self._counted(kind, anova, habits)
        return self._from_squares(kind, anova, habits) if count is None else _count(count)

    @property
    def _is_plain_f(self) -> bool:
        return self._tests is not None and self._tests.inference.errors == "classical"

    def _uncounted(self, habits: Habits) -> int:
        """The rows of zero weight, if the program counts them."""
        problem = self._problem
        return problem.rows - problem.counted_rows if habits.count_zero_weights else 0

    def _counted(self, kind: Kind, anova: Anova, habits: Habits) -> float | None:
        problem, declared = self._problem, self._declared
        uncounted = self._uncounted(habits)
        match kind:
            case Kind.ROWS:
                return problem.counted_rows + uncounted
            case Kind.ALIASED:
                return declared.aliased
            case Kind.TERM_DOF:
                return 1
            case Kind.MODEL_DOF:
                return anova.model_dof
            case Kind.RESIDUAL_DOF:
                return anova.residual_dof + uncounted
            case Kind.TOTAL_DOF:
                return anova.total_dof + uncounted
            case Kind.DROPPED_ROWS if declared.dropped_rows:
                return declared.dropped_rows
            case Kind.DROPPED_ROWS:
                raise UndefinedError("these data have no incomplete rows")
            case Kind.CLUSTERS | Kind.TEST_DOF if declared.groups:
                groups = min(len(np.unique(codes)) for codes in declared.groups)
                return groups if kind is Kind.CLUSTERS else groups - 1
            case Kind.TEST_DOF if self._tests:
                return anova.residual_dof
            case Kind.CLUSTERS | Kind.TEST_DOF:
                raise UndefinedError(_UNKNOWN_ERRORS)
        return None

    def _square(self, value: Rational) -> Expected:
        """Of a vector that rounding moves as it does the residual."""
        moved = self._rounding.residual
        moved *= 2 * square_root(abs(value)) + moved
        if not self._declared.unit_mean_weights:
            return Expected(value, moved)
        factor = self._problem.counted_rows / rational(self._problem.total_weight)
        return Expected(value * factor, moved * factor)

    def _from_squares(self, kind: Kind, anova: Anova, habits: Habits) -> Expected:
        u, problem = self._rounding.u, self._problem

        def per(square: Expected, dof: Kind) -> Expected:
            return _quotient(square, _count(self._counted(dof, anova, habits) or 0))

        residual = self._square(value_of(anova.residual_ss))
        explained = self._with_offset(habits) if habits.count_offset else value_of(anova.model_ss)
        total = self._square(explained + value_of(anova.residual_ss))
        model = Expected(total.value - residual.value, total.moved + residual.moved)
        match kind:
            case Kind.MODEL_SS | Kind.RESIDUAL_SS | Kind.TOTAL_SS:
                return {Kind.MODEL_SS: model, Kind.RESIDUAL_SS: residual}.get(kind, total)
            case Kind.MODEL_MS:
                return per(model, Kind.MODEL_DOF)
            case Kind.TOTAL_MS:
                return per(total, Kind.TOTAL_DOF)
            case Kind.R_SQUARED | Kind.MULTIPLE_R:
                share = _complement(_quotient(residual, total), u)
                return share if kind is Kind.R_SQUARED else _root(share)
            case Kind.TOTAL_WEIGHT:
                weight = rational(problem.total_weight)
                return Expected(weight, weight * rational(u))
            case Kind.MEAN:
                return self._mean
        variance = per(residual, Kind.RESIDUAL_DOF)
        match kind:
            case Kind.RESIDUAL_MS:
                return variance
            case Kind.SIGMA:
                return _root(variance)
            case Kind.VARIATION:
                return _quotient(_root(variance), _quotient(self._mean, _count(100)))
            case Kind.ADJUSTED:
                return _complement(_quotient(variance, per(total, Kind.TOTAL_DOF)), u)
        f = _quotient(per(model, Kind.MODEL_DOF), variance)
        if kind is Kind.F:
            return f
        dofs = anova.model_dof, self._counted(Kind.RESIDUAL_DOF, anova, habits) or 0
        statistic = Interval.of(max(f.value, ZERO))
        return tail(certified_tail(lambda bits: statistic, *dofs, _BITS), f, *dofs)

    @cached_property
    def _mean(self) -> Expected:
        data, weight = with_intercept(self._problem).data, self._problem.total_weight
        size = square_root(total_squares(self._problem, False, 0) / rational(weight))
        return Expected(data.b[0] / rational(weight), size * rational(self._rounding.u))

    def _wald(self, kind: Kind, habits: Habits) -> Expected:
        if self._tests is None:
            raise UndefinedError(_UNKNOWN_ERRORS)
        inference, rounding, tested = self._tests.inference, self._rounding, self._tested
        value = value_of(inference.f_statistic)
        share = rounding.squared_condition + to_float(self._rss_share)
        f = Expected(value, abs(value) * bounded(share))
        if kind is Kind.WALD_P:
            # statsmodels takes z for each coefficient, and still F for them all.
            is_f = self._declared.wald and inference.errors != "classical"
            is_clustered = inference.errors == "cluster" and self._declared.usual_dof
            residual_dof = self._statistics.residual_dof + self._uncounted(habits)
            dof = inference.usual_dof if is_clustered else residual_dof
            joint = inference.under(dof=dof) if is_f and inference.dof == math.inf else inference
            return tail(joint.f_p_value, f, tested, joint.dof)
        return f if kind is Kind.WALD_F else Expected(f.value * tested, f.moved * tested)

    @property
    def _tested(self) -> int:
        return self._statistics.anova().model_dof

    @property
    def _rss_share(self) -> Rational:
        """The relative change that rounding may make in the residual sum of squares."""
        rss = self._square(value_of(self._statistics.rss))
        return rss.moved / rss.value if rss.value else ONE

    def _likelihood(self, kind: Kind, anova: Anova, habits: Habits) -> Expected:
        if self._declared.unit_mean_weights or habits.count_zero_weights:
            raise UndefinedError("programs count these weights in the likelihood in other ways")
        if kind is Kind.LOG_LIKELIHOOD:
            value = value_of(anova.log_likelihood)
        else:
            value = value_of((anova.aic if kind is Kind.AIC else anova.bic)(habits.count_variance))
        moved = self._problem.rows * self._rss_share + abs(value) * rational(self._rounding.u)
        return Expected(value, moved)

    @cached_property
    def _residuals(self) -> Floats:
        return self._statistics.residuals.to_numpy()

    @cached_property
    def _weighted_residuals(self) -> Floats:
        weights = self._problem.weights
        return self._residuals if weights is None else self._residuals * np.sqrt(weights)

    def _residual(self, stated: Stated) -> Expected:
        """R weights them, and interpolates its quantiles as NumPy does."""
        residuals = self._weighted_residuals
        if stated.kind is Kind.QUANTILE:
            value = np.quantile(residuals, float(stated.detail))
        elif stated.detail < len(residuals):
            value = residuals[stated.detail]
        else:
            raise UndefinedError("the data have fewer rows")
        if not np.isfinite(value):
            raise UndefinedError("it is outside the range of float64")
        return Expected(rational(float(value)), self._rounding.residual)

    def _with_offset(self, habits: Habits) -> Rational:
        """The sum of squares of the fitted values, their offset included."""
        problem, offset = self._problem, self._declared.offset
        assert offset is not None
        fitted = problem.y - self._residuals + offset
        weights = np.ones(problem.rows) if problem.weights is None else problem.weights
        if habits.centred:
            fitted = fitted - np.average(fitted, weights=weights)
        return bounded(np.sum(weights * fitted**2))
