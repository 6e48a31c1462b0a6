"""Which problems it is fair to set a solver."""

from dataclasses import dataclass
from math import inf, log10
from typing import Any, TypedDict

import numpy as np

from lsqverify.arguments import positive_number, switch, whole_number
from lsqverify.caching import cached_property
from lsqverify.errors import InputError
from lsqverify.grading.measure import measure
from lsqverify.limits import (
    AUDIT_COLUMNS,
    AUDIT_COVARIANCE_ROWS,
    AUDIT_ENTRIES,
    AUDIT_OUTPUTS,
    DEGREE,
    require_at_most,
)
from lsqverify.references.sensitivity import scaled_solution_of
from lsqverify.solvers.task import Task
from lsqverify.strategies.axes import COUNTS, SCALES, Difficulty
from lsqverify.strategies.case import Case
from lsqverify.strategies.recipe import Sizes
from lsqverify.strategies.stresses import Stress
from lsqverify.strategies.traits import DataTraits

_MOST_ROWS = 10**9
"""Stands for no limit."""
_USUAL_DEGREE = 30
"""The highest that a stress reaches by itself."""
_TRUSTED_CONDITION = 1e12
"""Below this, a κ computed in floats shows that the columns are independent."""
_FAR_INSIDE = 1e-300
_HEADROOM = 2**10
"""A solver may need values this much larger than its answer. float16 has room only for less."""
_NEED_A_SLOPE = ("per_coefficient", "tikhonov", "bounds", "equalities")
MAY_CONFLICT = ("covariance", "bounds", "equalities")
"""Rounding can leave these with no problem to solve: infeasible, or not positive definite."""


class DomainKeywords(TypedDict, total=False):
    """The fields of Domain, for functions that pass them on."""

    full_rank_only: bool
    max_condition: float | None
    max_unit_ratio: float | None
    max_offset: float | None
    max_weight_ratio: float | None
    magnitudes: tuple[float, float] | None
    rows: tuple[int, int] | None
    columns: tuple[int, int] | None
    wide: bool


@dataclass(frozen=True, kw_only=True)
class DomainFields:
    """`DataTraits` defines each quantity. A pair holds the least and the most, both allowed."""

    full_rank_only: bool = False
    max_condition: float | None = None
    max_unit_ratio: float | None = None
    max_offset: float | None = None
    max_weight_ratio: float | None = None
    magnitudes: tuple[float, float] | None = None
    rows: tuple[int, int] | None = None
    columns: tuple[int, int] | None = None
    wide: bool = True


@dataclass(frozen=True)
class Domain(DomainFields):
    def __post_init__(self) -> None:
        settled = vars(self)
        for name, value in settled.items():
            if name in ("full_rank_only", "wide"):
                settled[name] = switch(value, name)
            elif value is not None:
                settled[name] = (_ratio if name.startswith("max_") else _pair)(value, name)

    @cached_property
    def limits(self) -> dict[Difficulty, float]:
        found = {}
        for axis in (*SCALES, *COUNTS):
            limit = getattr(self, axis.keyword)
            if limit is not None:
                found[axis] = limit[0 if axis.falling else 1] if isinstance(limit, tuple) else limit
        return found

    def sizes(self, task: Task) -> Sizes:
        rows = self.rows or (1, _MOST_ROWS)
        may_have_none = task.intercept and task.switches.isdisjoint(_NEED_A_SLOPE)
        fewest, most = self.columns or (0 if may_have_none else 1, AUDIT_COLUMNS)
        remedy = "Lower it, and give larger problems of your own."
        require_at_most(task.outputs, AUDIT_OUTPUTS, "outputs", "Lower it.")
        if task.covariance:
            require_at_most(rows[0], AUDIT_COVARIANCE_ROWS, "The least number of rows", remedy)
            rows = rows[0], min(rows[1], AUDIT_COVARIANCE_ROWS)
        largest = DEGREE if task.polynomial else AUDIT_COLUMNS
        require_at_most(fewest, largest, "The least number of columns", remedy)
        require_at_most(rows[0] * (fewest + 1), AUDIT_ENTRIES, "The least size", remedy)
        usual = _USUAL_DEGREE if task.polynomial else AUDIT_COLUMNS
        return Sizes(*rows, fewest, max(fewest, min(most, usual, AUDIT_ENTRIES // rows[0])))

    def needs_full_rank(self, task: Task) -> bool:
        """Without a ridge penalty, dependent columns have an infinite condition number."""
        return self.full_rank_only or (self.max_condition is not None and not task.is_penalised)

    def reason_to_skip(self, task: Task, stress: Stress) -> str | None:
        if stress.rank_deficient and self.needs_full_rank(task):
            return "the solver is asked only for independent columns"
        if not stress.has_room(self.sizes(task), task.intercept) or (
            stress.name == "wide" and not self.wide
        ):
            return "its shapes are outside the declared domain"
        return None

    def decades_outside(self, task: Task, traits: DataTraits) -> float:
        """Zero or less inside, as far as floats can tell. `admits` has the last word."""
        if traits.wide and not self.wide:
            return inf
        past = {axis: axis.excess(axis.of(traits), limit) for axis, limit in self.limits.items()}
        if any(excess > 1 for axis, excess in past.items() if axis in COUNTS):
            return inf
        excesses = [excess for axis, excess in past.items() if axis in SCALES]
        if self.full_rank_only:
            excesses.append(traits.condition * task.format.roundoff)
        return log10(max([_FAR_INSIDE, *excesses]))

    def admits(self, case: Case) -> bool:
        if self.decades_outside(case.task, case.traits) > 0:
            return False
        try:
            exact = np.concatenate([scaled_solution_of(p).rounded for p in case.problem.parts])
        except InputError:
            if case.task.switches.isdisjoint(MAY_CONFLICT):
                raise
            return False
        if self.needs_full_rank(case.task) and _is_deficient(case):
            return False
        # No solver can be blamed for an answer that its format cannot hold to full precision.
        held, sizes = case.task.format, np.abs(exact[exact != 0])
        largest = held.largest / min(_HEADROOM, held.largest**0.25)
        return bool(np.all((sizes >= held.smallest_normal) & (sizes <= largest)))


def _is_deficient(case: Case) -> bool:
    task = case.task
    # A penalty hides a dependence, and so may the rounding in whitening by a covariance.
    may_hide = task.is_penalised or task.covariance
    if not may_hide and case.traits.condition <= _TRUSTED_CONDITION:
        return False
    smooth = case.problem.replace(lasso=0, nonnegative=False, bounds=None)
    facts = measure(smooth, None, task.format.name)
    if facts.may_refuse or case.has_redundant_equalities:
        return True
    return facts.rank < case.columns and not task.equalities


def _ratio(value: Any, name: str) -> float:
    if (ratio := positive_number(value, name)) < 1:
        raise InputError(f"{name}={value!r} must be at least 1.")
    return ratio


def _pair(value: Any, name: str) -> tuple[float, float]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise InputError(f"{name} must be a pair, (least, most), not {value!r:.60}.")
    least, most = (
        positive_number(end, name) if name == "magnitudes" else whole_number(end, name, 1)
        for end in value
    )
    if least > most:
        raise InputError(f"{name}={value!r} is empty. Give the least first.")
    return least, most
