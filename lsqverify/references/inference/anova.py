"""The analysis of variance of a fit, and its likelihood."""

from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb

from lsqverify.caching import cached_property
from lsqverify.errors import UndefinedError
from lsqverify.exact.enclosures import Bits, Interval, settle
from lsqverify.exact.rounding import EXACT_ZERO, Certified, certify_one
from lsqverify.problem.problem import Problem
from lsqverify.references.constant import has_constant, total_squares
from lsqverify.references.inference.entries import NO_SCATTER
from lsqverify.references.inference.transcendental import (
    Ball,
    ball,
    certified_tail,
    precision_for,
    rounded,
    working_precision,
)
from lsqverify.references.solution import solution_of


def require_plain(problem: Problem, what: str) -> None:
    if not problem.model.is_plain:
        raise UndefinedError(
            f"{what} undefined under a penalty or a constraint: the estimate is biased, and the "
            "classical formula does not hold."
        )


def require_residual_dof(dof: Interval) -> None:
    if not dof.sign():
        raise UndefinedError(
            "There are no residual degrees of freedom: the model can fit any y exactly, so the "
            "data say nothing about the noise."
        )


class Anova:
    """Certified sums of squares: about the mean of y if `centred`, and else about zero."""

    def __init__(self, problem: Problem, centred: bool, bits: int) -> None:
        self.problem, self.centred, self._bits = problem, centred, bits
        self._solution = solution_of(problem)
        self._rss, self._constants = self._solution.rss, len(problem.schema.leading(centred))
        if not centred:  # what is left of y once the effects are taken out
            self._constants = problem.absorbed_rank

    def __reduce__(self) -> tuple[Any, ...]:
        return Anova, (self.problem, self.centred, self._bits)

    def _total(self, bits: Bits) -> Interval:
        squares = total_squares(self.problem, self.centred, bits)
        error = squares * self.problem.data_to(bits).slack
        return Interval(squares - error, squares + error)

    @property
    def _is_mean_alone(self) -> bool:
        """Then the model explains exactly nothing, which no enclosure could show."""
        is_mean = self.centred and has_constant(self.problem) and self.problem.model.is_plain
        return is_mean and not self.model_dof

    def _certify(self, interval: Callable[[Bits], Interval]) -> Certified:
        return certify_one(interval, self._bits)

    def _certify_ball(self, value: Callable[[Bits], Ball]) -> Certified:
        def attempt(bits: Bits) -> Certified:
            with working_precision(precision_for(bits, self._bits)):
                return rounded(value(bits), self._bits)

        return settle(attempt, self._bits)

    @property
    def total_dof(self) -> int:
        return self.problem.counted_rows - self._constants

    @property
    def residual_dof(self) -> int:
        """Counted rows less the rank."""
        require_plain(self.problem, "A whole number of degrees of freedom is")
        return self.problem.counted_rows - self._parameters(False)

    @property
    def model_dof(self) -> int:
        return self.total_dof - self.residual_dof

    @cached_property
    def total_ss(self) -> Certified:
        return self._certify(self._total)

    @cached_property
    def residual_ss(self) -> Certified:
        return self._certify(self._rss)

    @cached_property
    def model_ss(self) -> Certified:
        if self._is_mean_alone:
            return EXACT_ZERO
        return self._certify(lambda bits: self._total(bits) - self._rss(bits))

    def _residual_ms(self, bits: Bits) -> Interval:
        require_residual_dof(Interval.of(self.residual_dof))
        return self._rss(bits) / self.residual_dof

    def _model_ms(self, bits: Bits) -> Interval:
        if self.model_dof < 1:
            raise UndefinedError("The F statistic is undefined: the model has no term to test.")
        return (self._total(bits) - self._rss(bits)) / self.model_dof

    def _total_ms(self, bits: Bits) -> Interval:
        require_residual_dof(Interval.of(self.total_dof))
        return self._total(bits) / self.total_dof

    @cached_property
    def residual_ms(self) -> Certified:
        return self._certify(self._residual_ms)

    @cached_property
    def model_ms(self) -> Certified:
        return self._certify(self._model_ms)

    @cached_property
    def total_ms(self) -> Certified:
        return self._certify(self._total_ms)

    def _explained(self, left: Interval, whole: Interval) -> Interval:
        if not whole.sign():
            raise UndefinedError("R² is undefined: y has no variation to explain.")
        return Interval.of(0) if self._is_mean_alone else Interval.of(1) - left / whole

    @cached_property
    def r_squared(self) -> Certified:
        return self._certify(lambda bits: self._explained(self._rss(bits), self._total(bits)))

    @cached_property
    def adjusted_r_squared(self) -> Certified:
        return self._certify(
            lambda bits: self._explained(self._residual_ms(bits), self._total_ms(bits))
        )

    def f_interval(self, bits: Bits) -> Interval:
        require_plain(self.problem, "The F statistic is")
        model, residual = self._model_ms(bits), self._residual_ms(bits)
        if not residual.sign():
            raise UndefinedError(f"The F statistic is infinite or undefined: {NO_SCATTER}.")
        return model / residual

    @cached_property
    def f_statistic(self) -> Certified:
        """Against the model with the constant alone, or with nothing."""
        return self._certify(self.f_interval)

    @cached_property
    def f_p_value(self) -> Certified:
        require_plain(self.problem, "The F statistic is")
        return certified_tail(self.f_interval, self.model_dof, self.residual_dof, self._bits)

    def _deviance(self, bits: Bits) -> Ball:
        """−2 log L for normal noise of variance σ²/w, with σ² at its most likely value."""
        require_plain(self.problem, "The likelihood is")
        rows, rss = self.problem.counted_rows, self._rss(bits)
        if not rss.sign():
            raise UndefinedError(f"The likelihood is infinite: {NO_SCATTER}.")
        return rows * ((2 * arb.pi() * ball(rss) / rows).log() + 1) - self._log_weights()

    def _log_weights(self) -> Ball:
        """Σ log w over the counted rows."""
        if self.problem.schema.weighting is None:
            return arb(0)
        weights = self.problem.exact_weights
        assert weights
        integers, (unit,) = weights.integers
        counted, total = integers[np.flatnonzero(integers), 0], arb(1)
        for weight in counted.tolist():
            total *= weight
        return total.log() + len(counted) * arb(unit).log()

    @cached_property
    def log_likelihood(self) -> Certified:
        return self._certify_ball(lambda bits: -self._deviance(bits) / 2)

    def _parameters(self, count_variance: bool) -> int:
        rank = self._solution.rank + self.problem.absorbed_rank
        return rank + 1 if count_variance else rank

    def aic(self, count_variance: bool = False) -> Certified:
        """R counts σ² among the parameters. statsmodels and Stata do not."""
        return self._certify_ball(
            lambda bits: self._deviance(bits) + 2 * self._parameters(count_variance)
        )

    def bic(self, count_variance: bool = False) -> Certified:
        rows, parameters = self.problem.counted_rows, self._parameters(count_variance)
        return self._certify_ball(lambda bits: self._deviance(bits) + parameters * arb(rows).log())
