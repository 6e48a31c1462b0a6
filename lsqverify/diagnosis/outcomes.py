"""The passes and failures of an audit. The line between them shows causes that no answer does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.diagnosis.causes import Cause
from lsqverify.grading.measurement import Measurement
from lsqverify.problem.problem import Problem

Property = Callable[[Measurement], bool]

FEWEST = 5  # Problems that a share must rest on.
RARELY, OFTEN = 0.05, 0.4  # Shares of failures, far enough apart that chance does not part them.
MODEST = 30  # A condition number, or a ratio of units, that costs any solver two digits at most.
_ORDINARY = 0.1, 1e4  # The magnitudes that a solver's author is sure to have tried.
_LEAST_CONDITION = 3  # Below this, the error does not depend on κ.
_MOST_POINTS = 1000  # The fit compares every pair, so this bounds its cost.


@dataclass(frozen=True)
class Pattern:
    cause: Cause
    fits: Property
    symptoms: tuple[str, ...] = ()
    """Causes of single answers that this one overrides."""


@dataclass(frozen=True)
class Outcomes:
    passed: Sequence[Measurement]
    failed: Sequence[Measurement]

    def failures(self, among: Property) -> list[Measurement]:
        return list(filter(among, self.failed))

    def failing(self, among: Property) -> float:
        """The share of such problems that fail, or NaN, which fails any comparison, if too few."""
        bad = len(self.failures(among))
        tried = bad + len(list(filter(among, self.passed)))
        return bad / tried if tried >= FEWEST else np.nan

    @cached_property
    def failing_ordinary(self) -> float:
        return self.failing(lambda m: traits(m).ordinary)

    @cached_property
    def growth(self) -> float | None:
        """The k in error ∝ κᵏ: the median slope over pairs a decade or more apart in κ."""
        points = np.log10(
            [
                (m.condition_scaled, m.forward_error)
                for m in (*self.passed, *self.failed)
                # A large residual brings κ² in for any solver, and past 1/√u a κ² error levels off.
                if m.unique
                and 0 < m.forward_error < np.inf
                and _LEAST_CONDITION <= m.condition_scaled <= m.unit_roundoff**-0.5
                and m.condition_problem <= MODEST * m.condition_scaled
            ][:_MOST_POINTS]
        ).reshape(-1, 2)
        runs, rises = (np.subtract.outer(values, values) for values in points.T)
        apart = runs >= 1
        if min(np.count_nonzero(apart.any(axis=axis)) for axis in (0, 1)) < FEWEST:
            return None
        return float(np.median(rises[apart] / runs[apart]))


class Traits(NamedTuple):
    least: float
    """The magnitude of the smallest column, or of y."""
    spread: float
    """The ratio of the largest column to the smallest."""
    like_columns: bool
    benign: bool
    """Well conditioned, whether or not the solver scales the columns."""
    squarable: bool
    """Benign, and no square of the data leaves the format's range, which is a fault of its own."""
    ordinary: bool


def _magnitudes(problem: Problem) -> tuple[list[float], float]:
    if problem.sparse:
        largest = abs(problem.sparse_design()).max(axis=0).toarray().ravel()
    else:
        largest = abs(problem.design()).max(axis=0)
    columns = [size for size in largest.tolist() if size]
    return columns or [1.0], float(abs(problem.y).max()) or 1.0


def traits(m: Measurement) -> Traits:
    columns, y = m.problem.derived(_magnitudes)
    least, spread = min(*columns, y), max(columns) / min(columns)
    like_columns = m.unique and spread < MODEST
    benign = like_columns and m.problem.columns > 1 and m.condition_scaled < MODEST
    largest, held = max(*columns, y), m.format
    squarable = benign and held.smallest_normal**0.5 < least and largest < held.largest**0.5
    ordinary = benign and _ORDINARY[0] <= least and largest < _ORDINARY[1]
    return Traits(least, spread, like_columns, benign, squarable, ordinary)
