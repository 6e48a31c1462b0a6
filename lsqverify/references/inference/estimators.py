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
from lsqverify.exact.numbers import ONE, Indices, Rational
from lsqverify.references.by_row import RowResults
from lsqverify.references.inference import sandwich
from lsqverify.references.inference.anova import require_plain, require_residual_dof
from lsqverify.references.inference.groups import group_codes, intersected
from lsqverify.references.inference.sandwich import Covariance, Meat, Scores
from lsqverify.references.solution import solution_of

ERRORS = ("classical", "known-sigma", "HC0", "HC1", "HC2", "HC3", "cluster", "HAC")
_LEVERAGE_POWERS = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}


@dataclass(frozen=True)
class Counts:
    rows: int
    rank: int
    groups: int
    fewest_groups: int
    """Of the two ways of clustering."""


CORRECTIONS: dict[str, Callable[[Counts], Rational]] = {
    "none": lambda c: ONE,
    "n/(n-k)": lambda c: fmpq(c.rows, c.rows - c.rank),
    "(n-1)/(n-k)": lambda c: fmpq(c.rows - 1, c.rows - c.rank),
    "G/(G-1)": lambda c: fmpq(c.groups, c.groups - 1),
    "G/(G-1)*(n-1)/(n-k)": lambda c: (
        fmpq(c.groups * (c.rows - 1), c.groups - 1) / (c.rows - c.rank)
    ),
    "Gmin/(Gmin-1)*(n-1)/(n-k)": lambda c: (
        fmpq(c.fewest_groups * (c.rows - 1), c.fewest_groups - 1) / (c.rows - c.rank)
    ),
}
"""The factors by which packages multiply a robust covariance. k is the rank."""


class Estimator(ABC):
    """Encloses the covariance of the coefficients that every minimiser shares."""

    corrections: Sequence[str] = ("none",)
    """The usual one first."""

    def __init__(self, results: RowResults, name: str) -> None:
        self.results, self.problem, self.name = results, results.problem, name
        require_plain(self.problem, "Standard errors are")
        self._solution = solution_of(self.problem)
        self.residual_dof = self.problem.counted_rows - self._solution.rank
        self.dof: float = self.residual_dof
        """Of the t distribution that goes with it."""
        if name != "known-sigma":
            require_residual_dof(Interval.of(self.residual_dof))
        equations = self._solution.unpenalised
        self._estimable = ~(equations.null_vectors != 0).any(axis=1)[equations.used]
        self.columns: Indices = equations.used[self._estimable]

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

    def noise(self, bits: Bits) -> Interval:
        if self.name == "known-sigma":
            return Interval.of(1)
        return self._solution.rss(bits) / self.residual_dof

    def variances(self, bits: Bits, correction: str) -> list[Interval]:
        noise, factors = self.noise(bits), self._solution.inverse(bits, True)[self._estimable]
        return [factor * noise for factor in factors.intervals()]

    def entries(self, bits: Bits, correction: str) -> list[Interval]:
        noise, kept = self.noise(bits), np.ix_(self._estimable, self._estimable)
        return [factor * noise for factor in self._solution.inverse(bits, False)[kept].intervals()]


class Robust(Estimator):
    """HC0 to HC3, clustered and Newey-West errors."""

    def __init__(self, results: RowResults, name: str, groups: Any, lags: int | None) -> None:
        super().__init__(results, name)
        self._weights, self._lags = self.problem.observations.weights, lags
        self._counted: Indices | slice = slice(None)
        if self._weights and self.problem.counted_rows < self.problem.rows:
            self._counted = np.flatnonzero(self._weights.blocks[0].values)
        self._ways = [] if groups is None else group_codes(groups, self.problem.rows, self._counted)
        self.group_counts = tuple(int(codes.max()) + 1 for codes in self._ways)
        self.corrections = ("n/(n-k)",) if name == "HC1" else ("none",)
        if name == "HAC":
            self.corrections = ("none", "n/(n-k)")
        if self._ways:
            if min(self.group_counts) < 2:
                raise UndefinedError("Clustered errors are undefined with a single group.")
            usual = "G/(G-1)*(n-1)/(n-k)"
            self.corrections = (usual, *(other for other in CORRECTIONS if other != usual))
            self.dof = min(self.group_counts) - 1
        self._meats, self.covariance = cache(self._find_meats), cache(self._find_covariance)

    @cached_property
    def _groupings(self) -> list[tuple[int, Indices]]:
        """Each with its sign. Two ways count twice the pairs of rows that share both groups."""
        both = [(-1, intersected(*self._ways))] if len(self._ways) == 2 else []
        return [(1, codes) for codes in self._ways] + both

    def _find_meats(self, bits: Bits) -> list[tuple[Meat, int]]:
        """Each with its number of groups."""
        results, rows, used = self.results, self._counted, self._solution.unpenalised.used
        weights = self._weights and self._weights.take_rows(rows)
        design = results.design.take_rows(rows).take_columns(used)
        scores = Scores(design, weights, results.residual_balls(rows, bits))
        if self._ways:
            return [
                (sandwich.by_group(scores, codes).times(ONE * sign), int(codes.max()) + 1)
                for sign, codes in self._groupings
            ]
        if self._lags is not None:
            return [(sandwich.by_window(scores, self._lags), 0)]
        power = _LEVERAGE_POWERS[self.name]
        leverages = results.leverage_balls(rows, bits) if power else None
        return [(sandwich.by_row(scores, leverages, power, bits), 0)]

    def _find_covariance(self, bits: Bits, correction: str) -> Covariance:
        sizes = self.problem.counted_rows, self._solution.rank
        fewest, factor = min(self.group_counts, default=0), CORRECTIONS[correction]
        meats = (m.times(factor(Counts(*sizes, count, fewest))) for m, count in self._meats(bits))
        bread = self._solution.inverse(bits, False)[self._estimable]
        squares = self.problem.data.squares[self._solution.unpenalised.used]
        return sandwich.sandwich(bread, reduce(add, meats), squares)

    def variances(self, bits: Bits, correction: str) -> list[Interval]:
        return self.covariance(bits, correction).variances()

    def entries(self, bits: Bits, correction: str) -> list[Interval]:
        return self.covariance(bits, correction).entries()


def estimator_for(results: RowResults, errors: str, groups: Any, lags: int | None) -> Estimator:
    choice(errors, "errors", ERRORS)
    for keyword, value, needed_by in (("groups", groups, "cluster"), ("lags", lags, "HAC")):
        if value is None and errors == needed_by:
            raise InputError(f'errors="{errors}" needs {keyword}=.')
        if value is not None and errors != needed_by:
            raise InputError(f'{keyword}= belongs to errors="{needed_by}", not to "{errors}".')
    if errors in ("classical", "known-sigma"):
        return Classical(results, errors)
    lags = None if lags is None else whole_number(lags, "lags", 0, limits.LAGS)
    return Robust(results, errors, groups, lags)
