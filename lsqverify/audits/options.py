"""An audit's keywords, checked, and the stresses that they select."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from math import ceil
from typing import Any

from lsqverify.arguments import choice, positive_number, switch, whole_number
from lsqverify.caching import cached_property
from lsqverify.errors import InputError
from lsqverify.grading.grades import require_expectation
from lsqverify.limits import AUDIT_EXAMPLES, DIGITS, require_at_most
from lsqverify.solvers.solver import LAYOUTS, Solver
from lsqverify.solvers.task import UNUSUAL_PRECISIONS, Additions, Task, TaskKeywords
from lsqverify.strategies.domain import Domain, DomainFields, DomainKeywords
from lsqverify.strategies.stresses import STRESSES, Stress

PENALTY_SCALES = ("1", "2", "n", "2n", "glmnet")
_NOT_SCALED = {
    "1": set(),
    "2": {"tikhonov"},
    "n": {"tikhonov", "covariance"},
    "2n": {"tikhonov", "covariance"},
    "glmnet": {"tikhonov", "covariance", "complex", "outputs"},
}
"""The switches beside which a convention has no one meaning."""
OWN = "own"
SUMMARIES = {**{name: stress.summary for name, stress in STRESSES.items()}, OWN: "your problems"}
"""Every name under which an audit reports results."""
_FULL_AUDIT = 1000
_LARGEST_POWER = {"rows": 16, "columns": 8}
"""Of two. An audit with fewer examples than _FULL_AUDIT stops sooner, in proportion."""


class Keywords(TaskKeywords, DomainKeywords, total=False):
    """The fields of Options after `model`, as the keywords of `audit` and its relatives."""

    seed: int
    examples: int
    penalty_scale: str
    expect: str
    promised_digits: float | None
    minimum_norm: bool
    std_errors: bool
    time_budget: float | None
    envelope: bool
    layouts: str | Iterable[str] | None
    stresses: str | Iterable[str] | None
    skip: str | Iterable[str]
    xfail: str | Iterable[str]


@dataclass(frozen=True)
class Options(Additions, DomainFields):
    """docs/audit.md describes each."""

    model: str = "ols"
    seed: int = 0
    weights: bool = False
    intercept: bool | None = None
    """None leaves it to the solver: an estimator keeps its own setting, and others have none."""
    precision: str = "float64"
    examples: int = 1000
    penalty_scale: str = "1"
    expect: str = "forward-stable"
    promised_digits: float | None = None
    layouts: tuple[str, ...] | None = None
    stresses: tuple[str, ...] | None = None
    skip: tuple[str, ...] = ()
    xfail: tuple[str, ...] = ()
    minimum_norm: bool = False
    std_errors: bool = False
    time_budget: float | None = None
    envelope: bool = True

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
                choices = LAYOUTS if name == "layouts" else tuple(SUMMARIES)
                settled[name] = _names(name, settled[name], choices)
        if self.intercept is not None:
            settled["intercept"] = switch(self.intercept, "intercept")
        if self.time_budget is not None:
            settled["time_budget"] = positive_number(self.time_budget, "time_budget")
        settled |= asdict(Domain(**{field.name: settled[field.name] for field in fields(Domain)}))
        self.domain.sizes(self.task)  # Each checks its own keywords.
        self.task.require_a_problem()
        settled["outputs"] = self.task.outputs
        if self.task.switches & _NOT_SCALED[self.penalty_scale]:
            raise InputError(
                f"penalty_scale={self.penalty_scale!r} is not supported for {self.task}. "
                "Leave it out, and scale the penalty in your function."
            )
        if self.std_errors and not self.task.is_within(
            ("weights", "polynomial", *UNUSUAL_PRECISIONS)
        ):
            raise InputError(f"Standard errors are not defined for {self.task}. Leave them out.")
        if self.minimum_norm and (self.task.has_inequalities or self.task.equalities):
            raise InputError(f"minimum_norm is not supported for {self.task}. Leave it out.")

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
        fits_one = solver.fits_intercept and not self.through_origin
        return replace(
            self,
            intercept=fits_one if self.intercept is None else self.intercept,
            full_rank_only=self.full_rank_only or solver.full_rank_only,
            layouts=solver.layouts if self.layouts is None else self.layouts,
            penalty_scale=solver.penalty_scale or self.penalty_scale,
        )

    @cached_property
    def task(self) -> Task:
        form = {field.name: getattr(self, field.name) for field in fields(Task)}
        form["intercept"] = bool(self.intercept)
        return Task(**form)

    @property
    def _squares_the_data(self) -> bool:
        return self.expect == "normal-equations"

    @cached_property
    def domain(self) -> Domain:
        limits = {field.name: getattr(self, field.name) for field in fields(Domain)}
        if self.max_condition is None and self._squares_the_data:
            # Cholesky on XᵀX may rightly break down as κ²u nears 1.
            limits["max_condition"] = 0.03 / self.task.format.epsilon**0.5
        return Domain(**limits)

    def _counts(self, stress: Stress) -> tuple[int, ...]:
        """The sizes that a stress steps through: 2ᵏ − 1, 2ᵏ and 2ᵏ + 1, and the declared ends."""
        if stress.counts is None:
            return ()
        top = 2 ** _LARGEST_POWER[stress.counts] * min(1, self.examples / _FULL_AUDIT)
        powers = [2**k for k in range(3, _LARGEST_POWER[stress.counts] + 1) if 2**k <= top]
        steps = (-1, 0, 1) if self.examples >= _FULL_AUDIT else (1,)
        declared = getattr(self, stress.counts) or ()
        counts = {power + step for power in powers for step in steps}
        counts |= {end for end in declared if end <= top}
        sizes = self.domain.sizes(self.task)
        if stress.counts == "rows":
            return tuple(sorted(n for n in counts if n == sizes.rows_near(n)))
        tall = (n for n in counts if 3 * n // 2 < sizes.most_rows)
        return tuple(sorted(n for n in tall if n == sizes.columns_near(n)))

    def _beyond_the_solver(self, stress: Stress) -> str | None:
        if reason := self.domain.reason_to_skip(self.task, stress):
            return reason
        if stress.counts and not self._counts(stress):
            return "its sizes are outside the declared domain, or need more examples"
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
                counts = () if reason else self._counts(stress)
                count = 0 if reason else len(counts) or ceil(self.examples * stress.share / shares)
                planned.append(Planned(stress.name, count, reason, counts))
        if not any(part.count for part in planned) and self.stresses != (OWN,):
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
    counts: tuple[int, ...] = ()
    """The rows or columns of each problem, for a stress that steps through them."""


def _names(keyword: str, given: object, choices: tuple[str, ...]) -> tuple[str, ...]:
    names = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    for name in names:
        choice(name, keyword, choices)
    return tuple(known for known in choices if known in names)
