"""An audit's keywords, checked, and the stresses that they select."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from math import ceil
from typing import Any

from lsqverify.arguments import choice, switch, whole_number
from lsqverify.caching import cached_property
from lsqverify.errors import InputError
from lsqverify.grading.grades import require_expectation
from lsqverify.limits import AUDIT_EXAMPLES, DIGITS, require_at_most
from lsqverify.solvers.solver import LAYOUTS, Solver
from lsqverify.solvers.task import Task, TaskKeywords
from lsqverify.strategies.domain import Domain
from lsqverify.strategies.stresses import STRESSES, Stress

PENALTY_SCALES = ("1", "2", "n", "2n")


class Keywords(TaskKeywords, total=False):
    """The fields of Options after `model`, as the keywords of `audit` and its relatives."""

    seed: int
    examples: int
    penalty_scale: str
    expect: str
    promised_digits: float | None
    full_rank_only: bool
    max_condition: float | None
    layouts: str | Iterable[str] | None
    stresses: str | Iterable[str] | None
    skip: str | Iterable[str]
    xfail: str | Iterable[str]


@dataclass(frozen=True)
class Options:
    """docs/audit.md describes each."""

    model: str = "ols"
    seed: int = 0
    weights: bool = False
    intercept: bool = False
    precision: str = "float64"
    examples: int = 1000
    penalty_scale: str = "1"
    expect: str = "forward-stable"
    promised_digits: float | None = None
    full_rank_only: bool = False
    max_condition: float | None = None
    layouts: tuple[str, ...] | None = None
    stresses: tuple[str, ...] | None = None
    skip: tuple[str, ...] = ()
    xfail: tuple[str, ...] = ()
    polynomial: bool = False
    ridge: bool = False
    lasso: bool = False
    nonnegative: bool = False
    through_origin: bool = False

    def __post_init__(self) -> None:
        settled = vars(self)
        settled["seed"] = whole_number(self.seed, "seed", 0)
        settled["examples"] = whole_number(self.examples, "examples", 1, AUDIT_EXAMPLES)
        for name in (field.name for field in fields(self) if field.type is bool):
            settled[name] = switch(settled[name], name)
        choice(self.penalty_scale, "penalty_scale", PENALTY_SCALES)
        require_expectation(self.expect, self.promised_digits)
        if self.promised_digits is not None:
            require_at_most(ceil(self.promised_digits), DIGITS, "promised_digits", "Give fewer.")
            settled["promised_digits"] = float(self.promised_digits)
        for name in ("layouts", "stresses", "skip", "xfail"):
            if getattr(self, name) is not None or name in ("skip", "xfail"):
                choices = LAYOUTS if name == "layouts" else tuple(STRESSES)
                settled[name] = _names(name, settled[name], choices)
        _ = self.task, self.domain  # Each checks its own keywords.

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> "Options":
        for name in keywords:
            choice(name, "keyword", [field.name for field in fields(cls)])
        return cls(**keywords)

    def to_dict(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}

    def for_solver(self, solver: Solver) -> "Options":
        """With what the solver declares about itself."""
        return replace(
            self,
            full_rank_only=self.full_rank_only or solver.full_rank_only,
            layouts=solver.layouts if self.layouts is None else self.layouts,
            penalty_scale=solver.penalty_scale or self.penalty_scale,
        )

    @cached_property
    def task(self) -> Task:
        return Task(**{field.name: getattr(self, field.name) for field in fields(Task)})

    @property
    def _squares_the_data(self) -> bool:
        return self.expect == "normal-equations"

    @cached_property
    def domain(self) -> Domain:
        limit = self.max_condition
        if limit is None and self._squares_the_data:
            # Cholesky on XᵀX may rightly break down as κ²u nears 1.
            limit = 0.03 / self.task.format.epsilon**0.5
        return Domain(self.full_rank_only, limit)

    def _beyond_the_solver(self, stress: Stress) -> str | None:
        if stress.rank_deficient and self.domain.needs_full_rank(self.task):
            return "the solver is asked only for independent columns"
        if stress.layouts and not set(stress.layouts) & set(self.layouts or ()):
            return "the solver does not take this form of input"
        if stress.name == "extreme-magnitudes" and self._squares_the_data:
            return "the normal equations square the data"
        return None

    def plan(self) -> list["Planned"]:
        """Leaving out a stress by name does not change the problems of the others."""
        relevant = [stress for stress in STRESSES.values() if stress.applies_to(self.task)]
        shares = sum(stress.share for stress in relevant if not self._beyond_the_solver(stress))
        planned = []
        for stress in relevant:
            if self.stresses is None or stress.name in self.stresses:
                reason = "as asked" if stress.name in self.skip else self._beyond_the_solver(stress)
                count = 0 if reason else ceil(self.examples * stress.share / shares)
                planned.append(Planned(stress.name, count, reason))
        if not any(part.count for part in planned):
            raise InputError(
                f"No stress is left to try for {self.task}. Skip fewer, or choose from "
                f"{', '.join(s.name for s in relevant if not self._beyond_the_solver(s))}."
            )
        return planned


@dataclass(frozen=True)
class Planned:
    stress: str
    count: int
    skipped: str | None = None
    """Why the count is 0."""


def _names(keyword: str, given: object, choices: tuple[str, ...]) -> tuple[str, ...]:
    names = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    for name in names:
        choice(name, keyword, choices)
    return tuple(known for known in choices if known in names)
