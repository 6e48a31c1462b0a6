"""The coefficient table of a regression: standard errors, t, p-values and intervals."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from lsqverify.arguments import choice, whole_number
from lsqverify.caching import cached_property
from lsqverify.errors import InputError, UndefinedError
from lsqverify.exact.enclosures import Bits, Interval, settle
from lsqverify.exact.numbers import objects
from lsqverify.exact.rounding import Certified, bits_for, certify_one, round_certified
from lsqverify.problem.values import exact_value
from lsqverify.references.constant import constant_columns, has_constant
from lsqverify.references.inference.anova import Anova
from lsqverify.references.inference.entries import ALIASED, NO_SCATTER, Entry, Undefined
from lsqverify.references.inference.estimators import Classical, Estimator, Robust
from lsqverify.references.inference.transcendental import (
    certified_tail,
    critical_value,
    precision_for,
    rounded_tail,
)
from lsqverify.references.inference.wald import SINGULAR, wald
from lsqverify.references.solution import solution_of

_NEGATIVE = Undefined("the two-way clustered variance is negative")
_NO_VARIANCE = Undefined("its standard error is exactly zero")
ROOT_GUARD_BITS = 300


class Inference:
    """Every number is certified. Get one from `Reference.inference`.

    An entry is `Undefined` where it does not exist, as for an aliased coefficient.
    """

    def __init__(self, estimator: Estimator, correction: str | None, dof: float | None) -> None:
        self._estimator, self.problem, self.errors = estimator, estimator.problem, estimator.name
        self._bits, self._solution = bits_for(estimator.results.digits), solution_of(self.problem)
        self.corrections = tuple(estimator.corrections)
        """The small-sample factors that packages use with these errors, the usual one first."""
        self.correction = choice(correction or self.corrections[0], "correction", self.corrections)
        self.lags, self.usual_dof = estimator.lags, estimator.dof
        self.dof = estimator.dof if dof is None else dof
        """Of the t distribution, and infinite for the normal one."""
        if self.dof != math.inf:
            whole = isinstance(self.dof, float) and self.dof.is_integer()
            self.dof = whole_number(int(self.dof) if whole else self.dof, "dof", 1)

    def __reduce__(self) -> tuple[Any, ...]:
        return Inference, (self._estimator, self.correction, self.dof)

    def under(self, correction: str | None = None, dof: float | None = None) -> "Inference":
        """The same errors under another package's convention, with no new pass over the rows."""
        dof = self.dof if dof is None else dof
        return Inference(self._estimator, correction or self.correction, dof)

    def _each(self, entry: Callable[[Interval, Interval, Bits], Entry]) -> tuple[Entry, ...]:
        """A function of each estimable coefficient and its variance, which is not negative."""
        columns = self._estimator.columns

        def attempt(bits: Bits) -> list[Entry]:
            coef = self._solution.minimiser.enclose(bits)[columns].intervals()
            pairs = zip(coef, self._estimator.variances(bits, self.correction), strict=True)
            return [_NEGATIVE if v.sign() < 0 else entry(c, v, bits) for c, v in pairs]

        entries = np.full(self.problem.columns, ALIASED, dtype=object)
        if len(columns):
            entries[columns] = settle(attempt, self._bits)
        return tuple(entries)

    def _rounded(self, interval: Interval) -> Certified:
        return round_certified([interval.bounds()], self._bits)[0]

    def _root(self, interval: Interval) -> Interval:
        return interval.sqrt(self._bits + ROOT_GUARD_BITS)

    def _each_test(self, entry: Callable[[Interval, Interval, Bits], Entry]) -> tuple[Entry, ...]:
        """The same, for a function of each coefficient and its t²."""
        scatter = (
            self.errors == "known-sigma" or certify_one(self._solution.rss, self._bits).mantissa
        )
        if not scatter:
            raise UndefinedError(f"t statistics are infinite or undefined: {NO_SCATTER}.")
        return self._each(
            lambda c, v, bits: entry(c, c * c / v, bits) if v.sign() else _NO_VARIANCE
        )

    @cached_property
    def std_errors(self) -> tuple[Entry, ...]:
        return self._each(lambda coef, variance, bits: self._rounded(self._root(variance)))

    @cached_property
    def t_statistics(self) -> tuple[Entry, ...]:
        return self._each_test(lambda c, square, bits: self._rounded(self._root(square) * c.sign()))

    @cached_property
    def p_values(self) -> tuple[Entry, ...]:
        """Two-sided, against zero."""
        return self._each_test(
            lambda coef, square, bits: rounded_tail(square, 1, self.dof, bits, self._bits)
        )

    def intervals(self, level: Any = 0.95) -> tuple[tuple[Entry, Entry], ...]:
        """Each coefficient's lower and upper confidence limit. A float level means its decimals."""
        share = exact_value(Decimal(str(level)) if isinstance(level, float) else level, "level")
        if not 0 < share < 1:
            raise InputError(f"level is {level}, but it must lie between 0 and 1, as 0.95 does.")
        quantiles: dict[Bits, Interval] = {}

        def end(side: int) -> tuple[Entry, ...]:
            def entry(coef: Interval, variance: Interval, bits: Bits) -> Certified:
                if bits not in quantiles:
                    quantiles[bits] = critical_value(
                        share, self.dof, precision_for(bits, self._bits)
                    )
                return self._rounded(coef + quantiles[bits] * self._root(variance) * side)

            return self._each(entry)

        return tuple(zip(end(-1), end(1), strict=True))

    @cached_property
    def covariance(self) -> tuple[tuple[Entry, ...], ...]:
        def attempt(bits: Bits) -> Sequence[Certified]:
            return list(map(self._rounded, self._estimator.entries(bits, self.correction)))

        columns = self._estimator.columns
        entries = np.full((self.problem.columns,) * 2, ALIASED, dtype=object)
        if len(columns):
            found = objects(settle(attempt, self._bits))
            entries[np.ix_(columns, columns)] = found.reshape(len(columns), -1)
        return tuple(map(tuple, entries))

    @cached_property
    def _anova(self) -> Anova:
        return Anova(self.problem, has_constant(self.problem), self._bits)

    def _f(self, bits: Bits) -> Interval:
        estimator, classical = self._estimator, self._anova.f_interval(bits)
        if isinstance(estimator, Classical):
            usual_noise = self._solution.rss(bits) / estimator.residual_dof
            return classical * usual_noise / estimator.noise(bits, self.correction)
        assert isinstance(estimator, Robust)
        tested = np.setdiff1d(estimator.columns, constant_columns(self.problem))
        if self._solution.rank < self.problem.columns:
            raise UndefinedError("A robust F is not supported with aliased columns. Drop them.")
        if len(estimator.group_counts) == 1 and estimator.group_counts[0] <= len(tested):
            raise UndefinedError(SINGULAR)  # the groups' scores sum to zero
        coef = self._solution.minimiser.enclose(bits)[tested]
        return wald(coef, estimator.covariance(bits, self.correction), tested, bits) / len(tested)

    @cached_property
    def f_statistic(self) -> Certified:
        """Wald's test that every slope is zero, over their number. Times that number, it is χ²."""
        return certify_one(self._f, self._bits)

    @cached_property
    def f_p_value(self) -> Certified:
        if self.f_statistic.mantissa < 0:
            raise UndefinedError(f"The joint test is undefined: {_NEGATIVE.reason}.")
        return certified_tail(self._f, self._anova.model_dof, self.dof, self._bits)

    def describe(self) -> str:
        """The convention in words."""
        factor = "" if self.correction == "none" else f", times {self.correction}"
        law = "the normal distribution" if self.dof == math.inf else f"t with {self.dof:,} df"
        lags = "" if self.lags is None else f" (Newey-West, lags: {self.lags})"
        return f"{self.errors} standard errors{lags}{factor}; {law}"

    def __repr__(self) -> str:
        return f"<Inference: {self.describe()}>"
