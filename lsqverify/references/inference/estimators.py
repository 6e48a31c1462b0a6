"""The ways to estimate the coefficients' covariance, each with its small-sample corrections."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from operator import add
from typing import Any

import numpy as np
from flint import fmpq

from lsqverify import limits
from lsqverify.arguments import choice, whole_number
from lsqverify.caching import cached_property
from lsqverify.errors import InputError, UndefinedError
from lsqverify.exact.enclosures import Bits, Interval
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import ONE, ZERO, Indices, Rational
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.kernel.sparse.within import SPARE_BITS, WithinRows
from lsqverify.references.by_row import RowResults
from lsqverify.references.inference import absorbed, sandwich
from lsqverify.references.inference.anova import require_plain, require_residual_dof
from lsqverify.references.inference.groups import group_codes, intersected
from lsqverify.references.inference.sandwich import EnclosedCovariance, Meat, Scores
from lsqverify.references.solution import solution_of

FROM_MOMENTS = ("classical", "known-sigma")
"""The errors that need no rows."""
ERRORS = (*FROM_MOMENTS, "HC0", "HC1", "HC2", "HC3", "cluster", "HAC")
USUAL_CLUSTERED = "G/(G-1)*(n-1)/(n-k)"
OVER_ROWS = "(n-k)/n"
"""Classical errors with σ² = RSS/n."""
OVER_ALL_ROWS = "(n-k)/(n+zeros-k)"
"""Classical errors whose degrees of freedom count the rows of zero weight."""
_SIGNS = 1, 1, -1
"""Of the two ways of clustering, and of their intersection."""
_LEVERAGE_POWERS = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}


@dataclass(frozen=True)
class Dimensions:
    rows: int
    rank: int
    groups: int
    fewest: int
    """Groups, in the two ways of clustering."""
    nested: int
    """The part of the rank that belongs to absorbed effects nested in the groups."""
    slopes: int
    """The part that belongs to no absorbed effect."""


def _clustered(groups: int, rows: int, parameters: int) -> Rational:
    return fmpq(groups, groups - 1) * fmpq(rows - 1, rows - parameters)


CORRECTIONS: dict[str, Callable[[Dimensions], Rational]] = {
    "none": lambda c: ONE,
    "n/(n-k)": lambda c: fmpq(c.rows, c.rows - c.rank),
    "(n-1)/(n-k)": lambda c: fmpq(c.rows - 1, c.rows - c.rank),
    "G/(G-1)": lambda c: fmpq(c.groups, c.groups - 1),
    USUAL_CLUSTERED: lambda c: _clustered(c.groups, c.rows, c.rank),
    "Gmin/(Gmin-1)*(n-1)/(n-k)": lambda c: _clustered(c.fewest, c.rows, c.rank),
}
"""The factors by which packages multiply a robust covariance. k is the rank."""
ABSORBED_CORRECTIONS: dict[str, Callable[[Dimensions], Rational]] = {
    "G/(G-1)*(n-1)/(n-k+nested)": lambda c: _clustered(c.groups, c.rows, c.rank - c.nested),
    "Gmin/(Gmin-1)*(n-1)/(n-k+nested)": lambda c: _clustered(c.fewest, c.rows, c.rank - c.nested),
    "G/(G-1)*(n-1)/(n-slopes-1)": lambda c: _clustered(c.groups, c.rows, c.slopes + 1),
}
"""Those of packages that leave some absorbed effects out of k."""


class Estimator(ABC):
    """Encloses the covariance of the coefficients that every minimiser shares."""

    corrections: Sequence[str] = ("none",)
    """The usual one first."""
    lags: int | None = None

    def __init__(self, results: RowResults, name: str) -> None:
        self.results, self.problem, self.name = results, results.problem, name
        require_plain(self.problem, "Standard errors are")
        self._solution = solution_of(self.problem)
        self.residual_dof = (
            self.problem.counted_rows - self._solution.rank - self.problem.absorbed_rank
        )
        self.dof: float = self.residual_dof
        """Of the t distribution that goes with it."""
        if name != "known-sigma":
            require_residual_dof(Interval.of(self.residual_dof))
        equations = self._solution.unpenalised
        self._estimable = ~(equations.null_vectors != 0).any(axis=1)[equations.used]
        self.columns: Indices = equations.used[self._estimable]

    def __reduce__(self) -> tuple[Any, ...]:
        return estimator_for, (self.results, self.name, self.groups, self.lags)

    @property
    def groups(self) -> list[Indices] | None:
        return None

    @abstractmethod
    def variances(self, bits: Bits, correction: str) -> list[Interval]: ...

    @abstractmethod
    def entries(self, bits: Bits, correction: str) -> list[Interval]:
        """The whole matrix, row by row."""


class Classical(Estimator):
    """σ²·(XᵀWX)⁻¹, where σ² is the residual variance, or 1 if the weights are known to be 1/σ²."""

    def __init__(self, results: RowResults, name: str) -> None:
        super().__init__(results, name)
        if name == "known-sigma":
            self.dof = np.inf
        else:
            self.corrections = ("none", OVER_ROWS, OVER_ALL_ROWS)

    def noise(self, bits: Bits, correction: str) -> Interval:
        if self.name == "known-sigma":
            return Interval.of(1)
        counted, dof = self.problem.counted_rows, self.residual_dof
        divisors = {OVER_ROWS: counted, OVER_ALL_ROWS: dof + self.problem.rows - counted}
        return self._solution.rss(bits) / divisors.get(correction, dof)

    def variances(self, bits: Bits, correction: str) -> list[Interval]:
        noise = self.noise(bits, correction)
        factors = self._solution.inverse(bits, True)[self._estimable]
        return [factor * noise for factor in factors.intervals()]

    def entries(self, bits: Bits, correction: str) -> list[Interval]:
        noise, kept = self.noise(bits, correction), np.ix_(self._estimable, self._estimable)
        return [factor * noise for factor in self._solution.inverse(bits, False)[kept].intervals()]


class Robust(Estimator):
    """HC0 to HC3, clustered and Newey-West errors."""

    def __init__(self, results: RowResults, name: str, groups: Any, lags: int | None) -> None:
        super().__init__(results, name)
        self._weights, self.lags = self.problem.exact_weights, lags
        self._counted: Indices | slice = slice(None)
        if self._weights and self.problem.counted_rows < self.problem.rows:
            self._counted = np.flatnonzero(self._weights.blocks[0].values)
        self._ways = [] if groups is None else group_codes(groups, self.problem, self._counted)
        self.group_counts = tuple(int(codes.max()) + 1 for codes in self._ways)
        self.corrections = ("n/(n-k)",) if name == "HC1" else ("none",)
        if name == "HAC":
            self.corrections = ("none", "n/(n-k)")
        if self._ways:
            if min(self.group_counts) < 2:
                raise UndefinedError("Clustered errors are undefined with a single group.")
            self.corrections = tuple(dict.fromkeys([USUAL_CLUSTERED, *CORRECTIONS]))
            self.dof = min(self.group_counts) - 1
        self._nested = 0
        self._meats, self.covariance = cache(self._find_meats), cache(self._find_covariance)

    @property
    def groups(self) -> list[Indices] | None:
        """A code for every row, in each way of clustering."""
        codes = np.zeros((len(self._ways), self.problem.rows), dtype=np.intp)
        for row, way in zip(codes, self._ways, strict=True):
            row[self._counted] = way
        return list(codes) or None

    @cached_property
    def _groupings(self) -> list[Indices]:
        """With two ways, also the groups of rows that share both, whose pairs would count twice."""
        return [*self._ways, intersected(*self._ways)] if len(self._ways) == 2 else self._ways

    def _scores(self, weights: ExactMatrix | None, bits: Bits) -> Scores:
        results, rows, used = self.results, self._counted, self._solution.unpenalised.used
        design = results.design.take_rows(rows).take_columns(used)
        return Scores(design, weights, results.residual_balls(rows, bits))

    def _find_meats(self, bits: Bits) -> list[Meat]:
        """One for each of the groupings, or one in all if there are none."""
        results, rows = self.results, self._counted
        scores = self._scores(self._weights and self._weights.take_rows(rows), bits)
        if self._ways:
            return [sandwich.by_group(scores, codes) for codes in self._groupings]
        if self.lags is not None:
            return [sandwich.by_window(scores, self.lags)]
        power = _LEVERAGE_POWERS[self.name]
        leverages = results.leverage_balls(rows, bits) if power else None
        return [sandwich.by_row(scores, leverages, power, bits)]

    def _find_covariance(self, bits: Bits, correction: str) -> EnclosedCovariance:
        rows, fewest = self.problem.counted_rows, min(self.group_counts, default=0)
        rank, others = rows - self.residual_dof, (fewest, self._nested, self._solution.rank)
        factor = (CORRECTIONS | ABSORBED_CORRECTIONS)[correction]
        counts = [int(codes.max()) + 1 for codes in self._groupings] or [0]
        meats = (
            meat.times(sign * factor(Dimensions(rows, rank, count, *others)))
            for meat, count, sign in zip(self._meats(bits), counts, _SIGNS, strict=False)
        )
        bread = self._solution.inverse(bits, False)[self._estimable]
        squares = self.problem.data.squares[self._solution.unpenalised.used]
        return sandwich.sandwich(bread, reduce(add, meats), squares)

    def variances(self, bits: Bits, correction: str) -> list[Interval]:
        return self.covariance(bits, correction).variances()

    def entries(self, bits: Bits, correction: str) -> list[Interval]:
        return self.covariance(bits, correction).entries()


class WithinRobust(Robust):
    """HC0, HC1 and clustered errors of the slopes beside absorbed effects."""

    def __init__(self, results: RowResults, name: str, groups: Any) -> None:
        absorbed.require_supported(name)
        super().__init__(results, name, groups, None)
        rows = self.problem.absorbed
        assert isinstance(rows, WithinRows)
        self._within, self._used = rows.within, self._solution.unpenalised.used
        self._nested = absorbed.nested_dof(rows, self._ways, self._counted)
        if self._ways:
            self.corrections = (*self.corrections, *ABSORBED_CORRECTIONS)

    def _scores(self, weights: ExactMatrix | None, bits: Bits) -> Scores:
        coef = self._solution.minimiser.enclose(None).centres()
        return absorbed.exact_scores(self._within, coef, self._used, self._counted, weights)

    def _find_meats(self, bits: Bits) -> list[Meat]:
        if bits is None:
            return super()._find_meats(None)
        if not self._solution.rss(bits).high:
            nothing = ScaledMatrix.from_rationals(np.full((len(self._used),) * 2, ZERO))
            return [Meat(nothing, ZERO, ZERO)]
        coef = self._solution.minimiser.enclose(bits + SPARE_BITS)
        scores = absorbed.WithinScores(self._within, coef, self._used, bits)
        rows = np.arange(self.problem.rows)[self._counted]
        return scores.meats(rows, self._groupings, self.problem.data.squares[self._used])


def require_matching_keywords(errors: str, groups: Any, lags: int | None) -> None:
    choice(errors, "errors", ERRORS)
    for keyword, value, needed_by in (("groups", groups, "cluster"), ("lags", lags, "HAC")):
        if value is None and errors == needed_by:
            raise InputError(f'errors="{errors}" needs {keyword}=.')
        if value is not None and errors != needed_by:
            raise InputError(f'{keyword}= belongs to errors="{needed_by}", not to "{errors}".')


def estimator_for(results: RowResults, errors: str, groups: Any, lags: int | None) -> Estimator:
    require_matching_keywords(errors, groups, lags)
    if errors in FROM_MOMENTS:
        return Classical(results, errors)
    if results.problem.absorbed:
        return WithinRobust(results, errors, groups)
    lags = None if lags is None else whole_number(lags, "lags", 0, limits.LAGS)
    return Robust(results, errors, groups, lags)
