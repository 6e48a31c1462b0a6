"""What a regression reports, certified, and computed when it is asked for."""

from collections.abc import Callable
from typing import Any

from lsqverify.arguments import switch
from lsqverify.caching import cached_property
from lsqverify.exact.enclosures import Bits, Interval, total
from lsqverify.exact.numbers import rational
from lsqverify.exact.rounding import Certified, certify_one
from lsqverify.references.by_row import RowResults
from lsqverify.references.constant import has_constant
from lsqverify.references.inference.anova import Anova, require_residual_dof
from lsqverify.references.inference.entries import Entry
from lsqverify.references.inference.estimators import estimator_for
from lsqverify.references.inference.table import ROOT_GUARD_BITS, Inference


class Statistics(RowResults):
    """Rows of zero weight are not counted in the degrees of freedom."""

    def _certify(self, interval: Callable[[Bits], Interval]) -> Certified:
        return certify_one(interval, self._bits)

    @property
    def centred(self) -> bool:
        """Whether R² and F are about the mean of y: with an intercept, or a constant column."""
        return has_constant(self.problem) or bool(self.problem.absorbed)

    def anova(self, centred: bool | None = None) -> Anova:
        """The sums of squares, F and the likelihood. `centred` overrides the model's own choice."""
        centred = self.centred if centred is None else switch(centred, "centred")
        return Anova(self.problem, centred, self._bits)

    def inference(
        self,
        errors: str = "classical",
        *,
        groups: Any = None,
        lags: int | None = None,
        correction: str | None = None,
        dof: float | None = None,
    ) -> Inference:
        """Standard errors, t, p-values and intervals. docs/inference.md has the conventions."""
        return Inference(estimator_for(self, errors, groups, lags), correction, dof)

    @cached_property
    def rss(self) -> Certified:
        """Σ w r², without the penalties."""
        return self._certify(self._solution.rss)

    @cached_property
    def mse(self) -> Certified:
        """RSS / Σw. For RSS over the degrees of freedom, see `residual_variance`."""
        return self._certify(
            lambda bits: self._solution.rss(bits) / rational(self.problem.total_weight)
        )

    @property
    def residual_dof(self) -> int:
        """Counted rows less the rank."""
        return self.anova().residual_dof

    def _effective_dof(self, bits: Bits) -> Interval:
        return self._slopes_dof(bits) + self.problem.absorbed_rank

    def _slopes_dof(self, bits: Bits) -> Interval:
        self._require_linear("Degrees of freedom are")
        solution, model = self._solution, self.problem.model
        if not model.has_quadratic_penalty:
            return Interval.of(solution.rank)
        if solution.span is solution.row_space:
            return total(self.leverage_balls(slice(None), bits).intervals())
        # tr(H⁻(H − P)), for a generalised inverse H⁻ and the penalty's matrix P.
        used = solution.equations.used
        penalty = model.ridge[used]
        if model.tikhonov:
            penalty = model.tikhonov.hessian(used).plus_diagonal(penalty).rationals()
        inverse = solution.inverse(bits, diagonal=not model.tikhonov).intervals()
        lost = total(entry * added for entry, added in zip(inverse, penalty.flat, strict=True))
        return Interval.of(solution.penalised_rank) - lost

    @cached_property
    def effective_dof(self) -> Certified:
        """The trace of the hat matrix: the rank, or less under a ridge penalty."""
        return self._certify(self._effective_dof)

    def _variance(self, bits: Bits) -> Interval:
        left = Interval.of(self.problem.counted_rows) - self._effective_dof(bits)
        require_residual_dof(left)
        return self._solution.rss(bits) / left

    @cached_property
    def residual_variance(self) -> Certified:
        """RSS / (counted rows − effective degrees of freedom)."""
        return self._certify(self._variance)

    @cached_property
    def residual_sd(self) -> Certified:
        return self._certify(lambda bits: self._variance(bits).sqrt(self._bits + ROOT_GUARD_BITS))

    @cached_property
    def r_squared(self) -> Certified:
        """About the weighted mean of y if `centred`, and else about zero."""
        return self.anova().r_squared

    @cached_property
    def f_statistic(self) -> Certified:
        """Against the model with the constant alone, or with nothing."""
        return self.anova().f_statistic

    @cached_property
    def _classical(self) -> Inference:
        return self.inference()

    @property
    def std_errors(self) -> tuple[Entry, ...]:
        return self._classical.std_errors

    @property
    def t_statistics(self) -> tuple[Entry, ...]:
        return self._classical.t_statistics

    @property
    def covariance(self) -> tuple[tuple[Entry, ...], ...]:
        """The residual variance times (XᵀWX)⁻¹."""
        return self._classical.covariance
