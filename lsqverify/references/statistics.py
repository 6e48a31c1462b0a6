"""What a regression reports, certified, and computed when it is asked for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.errors import UndefinedError
from lsqverify.exact.enclosures import Bits, Bounds, Interval, total
from lsqverify.exact.numbers import Rational, rational
from lsqverify.exact.rounding import Certified
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.references.by_row import RowResults, as_matrix
from lsqverify.references.constant import constant_columns, has_constant, total_squares


@dataclass(frozen=True)
class Undefined:
    """Stands for an entry that does not exist."""

    reason: str

    def __float__(self) -> float:
        raise UndefinedError(self.reason)

    def __str__(self) -> str:
        return f"undefined ({self.reason})"


Entry = Certified | Undefined
_ALIASED = Undefined("aliased: its column takes part in an exact dependence")
_NO_SCATTER = "the residuals are exactly zero"


class Statistics(RowResults):
    """Rows of zero weight are not counted in the degrees of freedom."""

    def _certify(self, interval: Callable[[Bits], Interval]) -> Certified:
        return self._certify_all(lambda bits: [interval(bits).bounds()])[0]

    def _root(self, interval: Interval) -> Interval:
        return interval.sqrt(self._bits + 300)

    def _rss(self, bits: Bits) -> Interval:
        return self._solution.rss(bits)

    def _require_plain(self, what: str) -> None:
        if not self.problem.model.is_plain:
            raise UndefinedError(
                f"{what} undefined under a penalty or a constraint: the estimate is biased, "
                "and the classical formula does not hold."
            )

    @property
    def centred(self) -> bool:
        """Whether R² and F are about the mean of y: with an intercept, or a constant column."""
        return has_constant(self.problem)

    @cached_property
    def _total_squares(self) -> Rational:
        return total_squares(self.problem)

    @cached_property
    def rss(self) -> Certified:
        """Σ w r², without the penalties."""
        return self._certify(self._rss)

    @cached_property
    def mse(self) -> Certified:
        """RSS / Σw. For RSS over the degrees of freedom, see `residual_variance`."""
        return self._certify(lambda bits: self._rss(bits) / rational(self.problem.total_weight))

    @property
    def residual_dof(self) -> int:
        """Counted rows less the rank."""
        self._require_plain("A whole number of residual degrees of freedom is")
        return self.problem.counted_rows - self._solution.rank

    def _effective_dof(self, bits: Bits) -> Interval:
        self._require_linear("Degrees of freedom are")
        solution, model = self._solution, self.problem.model
        if not model.has_quadratic_penalty:
            return Interval.of(solution.rank)
        if solution.span is solution.row_space:
            return total(self._leverages(bits).intervals())
        if model.tikhonov:  # tr(H⁻XᵀWX), where H⁻ is a generalised inverse
            gram = self.problem.data.hessian(solution.equations.used).rationals()
            pairs = zip(solution.inverse(bits, False).intervals(), gram.flat, strict=True)
            return total(entry * product for entry, product in pairs)
        # tr(H⁻(H − P)) for the ridge penalty P.
        used, diagonal = solution.equations.used, solution.inverse(bits, True).intervals()
        lost = total(
            entry * ridge for entry, ridge in zip(diagonal, model.ridge[used], strict=True)
        )
        return Interval.of(solution.penalised_rank) - lost

    @cached_property
    def effective_dof(self) -> Certified:
        """The trace of the hat matrix: the rank, or less under a ridge penalty."""
        return self._certify(self._effective_dof)

    def _variance(self, bits: Bits) -> Interval:
        left = Interval.of(self.problem.counted_rows) - self._effective_dof(bits)
        if not left.sign():
            raise UndefinedError(
                "There are no residual degrees of freedom: the model can fit any y exactly, so "
                "the data say nothing about the noise."
            )
        return self._rss(bits) / left

    @cached_property
    def residual_variance(self) -> Certified:
        """RSS / (counted rows − effective degrees of freedom)."""
        return self._certify(self._variance)

    @cached_property
    def residual_sd(self) -> Certified:
        return self._certify(lambda bits: self._root(self._variance(bits)))

    @cached_property
    def r_squared(self) -> Certified:
        """About the weighted mean of y if `centred`, and else about zero."""
        if not self._total_squares:
            raise UndefinedError("R² is undefined: y has no variation to explain.")
        return self._certify(lambda bits: Interval.of(1) - self._rss(bits) / self._total_squares)

    @cached_property
    def f_statistic(self) -> Certified:
        """Against the model with the constant alone, or with nothing."""
        self._require_plain("The F statistic is")
        model_dof = self._solution.rank - len(constant_columns(self.problem))
        if not model_dof:
            raise UndefinedError("The F statistic is undefined: the model has no term to test.")
        if not self.residual_variance.mantissa:
            raise UndefinedError(f"The F statistic is infinite or undefined: {_NO_SCATTER}.")
        explained = Interval.of(self._total_squares)
        return self._certify(
            lambda bits: (explained - self._rss(bits)) / self._variance(bits) / model_dof
        )

    def _estimable(self, what: str) -> tuple[NormalEquations, np.ndarray]:
        """Which of the used columns have a coefficient that every minimiser shares."""
        self._require_plain(what)
        self.residual_variance  # noqa: B018 - refuses when there are no degrees of freedom
        equations = self._solution.unpenalised
        return equations, ~(equations.null_vectors != 0).any(axis=1)[equations.used]

    def _per_coefficient(
        self, what: str, formula: Callable[[Interval, Interval], Interval]
    ) -> tuple[Entry, ...]:
        """A function of each estimable coefficient and its variance."""
        equations, estimable = self._estimable(what)
        columns = equations.used[estimable]

        def bounds(bits: Bits) -> Iterable[Bounds]:
            factors = self._solution.inverse(bits, True)[estimable].intervals()
            variance, coef = self._variance(bits), self._coef(bits)[columns].intervals()
            return (formula(c, f * variance).bounds() for c, f in zip(coef, factors, strict=True))

        entries = np.full(self.problem.columns, _ALIASED, dtype=object)
        if len(columns):
            entries[columns] = self._certify_all(bounds)
        return tuple(entries)

    @cached_property
    def std_errors(self) -> tuple[Entry, ...]:
        return self._per_coefficient("Standard errors are", lambda _, var: self._root(var))

    @cached_property
    def t_statistics(self) -> tuple[Entry, ...]:
        self._estimable("t statistics are")
        if not self.residual_variance.mantissa:
            raise UndefinedError(f"t statistics are infinite or undefined: {_NO_SCATTER}.")
        return self._per_coefficient("", lambda c, var: self._root(c * c / var) * c.sign())

    @cached_property
    def covariance(self) -> tuple[tuple[Entry, ...], ...]:
        """The residual variance times (XᵀWX)⁻¹."""
        equations, estimable = self._estimable("The covariance is")
        columns = equations.used[estimable]

        def bounds(bits: Bits) -> Iterable[Bounds]:
            factors = self._solution.inverse(bits, False)[np.ix_(estimable, estimable)]
            variance = self._variance(bits)
            return ((factor * variance).bounds() for factor in factors.intervals())

        entries = np.full((self.problem.columns,) * 2, _ALIASED, dtype=object)
        if len(columns):
            entries[np.ix_(columns, columns)] = as_matrix(self._certify_all(bounds), len(columns))
        return tuple(map(tuple, entries))
