"""A plain record of an answer's errors and its grade, before any diagnosis."""

import math
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from lsqverify.exact.numbers import Floats, Rationals, to_float
from lsqverify.exact.rounding import from_mpf
from lsqverify.grading import grades
from lsqverify.problem.formats import Format
from lsqverify.problem.problem import Problem
from lsqverify.references.conditioning import conditioning_of
from lsqverify.references.sensitivity import scaled_solution_of
from lsqverify.references.solution import solution_of
from lsqverify.references.whitening import correlation_of


@dataclass(frozen=True, eq=False, kw_only=True)
class Accuracy:
    """Errors are relative, with the columns scaled to unit norm. docs/verdicts.md defines them.

    Arrays have the shape of the coefficients. Tuples and indices follow `names`.
    """

    problem: Problem
    format: Format
    answer: NDArray[Any] | None
    """As given, even if it is unusable."""
    values: Rationals | None = None
    """The answer exactly, if it is usable, real and for one output."""
    defect: str | None
    exact: NDArray[Any]
    output: str | None = None
    """Its name, if this is one output of a complex problem that has several."""
    unique: bool
    attainable: tuple[float, ...]
    """The digits of each coefficient that a stable solver can be expected to get."""
    condition_scaled: float
    condition_problem: float
    """The forward error per unit of backward error, the residual's effect included."""
    relative_residual: float
    digits: tuple[float, ...]
    fit_error: float = math.inf
    """How far the fitted values are off, as a share of y's spread."""
    backward_error: float = math.inf
    forward_error: float = math.inf
    score: float = math.inf
    excess_objective: float = math.inf
    kept_promise: float = 0.0
    """The most digits that the solver could have promised, given what is attainable."""
    minimum_norm: bool | None = False
    """None where the reference itself is not the minimiser of least norm."""
    printed_digits: float | None = None
    """For typed values, the fewest significant digits that any of them shows."""
    print_errors: Floats | None = None
    """For typed values, how far printing may have moved each."""
    kkt_residual: float | None = None
    duality_gap: float | None = None
    out_of_bounds: tuple[int, ...] = ()
    broken_equalities: tuple[int, ...] = ()
    """Rows of C."""
    wrongly_zero: tuple[int, ...] = ()
    wrongly_nonzero: tuple[int, ...] = ()

    @property
    def coef(self) -> NDArray[Any] | None:
        return None if self.defect else self.answer

    @property
    def names(self) -> tuple[str, ...]:
        """One for each entry of `exact.ravel()`."""
        return self.problem.names if self.output else self.problem.labels

    @property
    def precision(self) -> str:
        return self.format.name

    @property
    def unit_roundoff(self) -> float:
        return self.format.roundoff

    @property
    def limit(self) -> float:
        return grades.limit_of(self.problem.parts[0])

    @property
    def correct_digits(self) -> float:
        return min(self.digits)

    @property
    def attainable_digits(self) -> float:
        return min(self.attainable)

    @property
    def rank(self) -> int:
        rank = solution_of(self.problem.parts[0]).rank
        return rank // 2 if self.problem.is_complex else rank

    @property
    def reported_rank(self) -> int | None:
        """None under a ridge on a large sparse X, where the rank needs its own proof."""
        part = self.problem.parts[0]
        return solution_of(part).reported_rank if part.sparse else self.rank

    @property
    def condition_raw(self) -> float:
        return to_float(from_mpf(conditioning_of(self.problem.parts[0]).raw))

    @property
    def may_refuse(self) -> bool:
        """Whether raising an error would have been an honest answer."""
        conditions = self.condition_scaled, self.condition_equalities, self.condition_covariance
        return not self.unique or max(each or 1 for each in conditions) * self.unit_roundoff >= 1

    @property
    def condition_equalities(self) -> float | None:
        """Of C with unit rows, on the scaled columns. Infinite if a row is redundant."""
        if not self.problem.settings.equalities:
            return None
        equalities = scaled_solution_of(self.problem.parts[0]).equalities
        return equalities.condition if equalities else math.inf

    @property
    def condition_covariance(self) -> float | None:
        """An estimate, for V with a unit diagonal."""
        part = self.problem.parts[0]
        return correlation_of(part).condition if part.is_generalised else None


@dataclass(frozen=True, eq=False, kw_only=True)
class Measurement(Accuracy):
    grade: str = grades.WRONG
    unreliable: tuple[int, ...] = ()
    """The coefficients whose errors matter, or which are typed with no digit."""
    too_short: tuple[int, ...] = ()
    """The typed values whose rounding puts the fit off by enough to matter."""
    inexcusable: tuple[int, ...] = ()
    """Those of `unreliable` that are beyond the strict limits."""
    broken_bounds: tuple[int, ...] = ()
    """Those of `out_of_bounds` that are beyond the strict limit."""
    joined: tuple["Measurement", ...] = ()
    """The `parts`, unless it is its own."""

    @property
    def parts(self) -> tuple["Measurement", ...]:
        """Those of `problem.parts`: real, and one for each output."""
        return self.joined or (self,)

    @property
    def weak(self) -> bool:
        """Whether a pass would say only that the solver is not to blame."""
        return bool(self.unreliable)

    def meets(
        self, expect: str = grades.FORWARD_STABLE, promised_digits: float | None = None
    ) -> bool:
        grades.require_expectation(expect, promised_digits)
        if self.joined:
            return all(part.meets(expect, promised_digits) for part in self.joined)
        if promised_digits is None:
            return grades.at_least(self.grade, expect)
        stable = self.printed_digits is None and grades.at_least(self.grade, grades.BACKWARD_STABLE)
        return stable or self.grade == grades.EXACT or self.kept_promise >= promised_digits
