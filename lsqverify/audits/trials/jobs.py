"""The pieces of work in an audit. Each can run in this process or be sent to another."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import Self

from lsqverify.audits.options import Options, Planned
from lsqverify.audits.trials.attempt import FATAL, Attempt
from lsqverify.audits.trials.examiner import Examiner, Record
from lsqverify.audits.trials.shrink import shrink
from lsqverify.strategies.axes import Difficulty
from lsqverify.strategies.case import Case
from lsqverify.strategies.generate import case_for, recipes_for
from lsqverify.strategies.recipe import Origin, Recipe, sweep
from lsqverify.strategies.stresses import STRESSES

_REPEAT_EVERY = 4
"""One problem in so many is set twice, to see whether the answer repeats."""
SLOW_SECONDS = 1.0
"""Sizes stop growing once two calls running take this long. A solver that forms an n × n matrix
would otherwise go on to fill the memory."""
_NEAR_THE_EDGE = 5
"""A probe sets only problems that are within this factor of its limit."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    deadline: float = inf
    """By `time.time`, which processes share. No call to the solver starts after it."""

    def run(self, examiner: Examiner, record: Record) -> None:
        """Record each attempt as it ends, so that a crash loses none."""
        raise NotImplementedError

    def _attempts(
        self, examiner: Examiner, cases: Iterable[Case], repeats: bool = True
    ) -> Iterator[Attempt]:
        """A hang or a death ends the job, since each costs a timeout or a restart."""
        if time.time() > self.deadline:
            return
        for number, case in enumerate(cases):
            yield (attempt := examiner.attempt(case, twice=repeats and number % _REPEAT_EVERY == 0))
            if attempt.failure in FATAL or time.time() > self.deadline:
                return


Runner = Callable[[Sequence[Job]], list[list[Attempt]]]
"""Runs jobs, perhaps at the same time, and returns the attempts of each."""


@dataclass(frozen=True, eq=False)
class Solve(Job):
    """Set problems that are given."""

    cases: tuple[Case, ...]

    def run(self, examiner: Examiner, record: Record) -> None:
        for attempt in self._attempts(examiner, self.cases):
            record(attempt)


@dataclass(frozen=True, eq=False)
class Explore(Job):
    """Generate the problems of one stress, or some of them."""

    options: Options
    plan: Planned
    start: int = 0
    stop: int | None = None
    origins: list[Origin] = field(init=False)
    """Chosen where the job is made, so that no worker has to load and run Hypothesis."""

    def __post_init__(self) -> None:
        vars(self)["origins"] = self._chosen()[self.start : self.stop]

    def run(self, examiner: Examiner, record: Record) -> None:
        attempts: list[Attempt] = []
        for attempt in self._attempts(examiner, self.cases()):
            record(attempt)
            attempts.append(attempt)
            if STRESSES[self.plan.stress].counts and is_too_slow(attempts):
                return

    def halved(self) -> tuple[Self, Self]:
        middle = self.start + len(self.origins) // 2
        return replace(self, stop=middle), replace(self, start=middle)

    def _chosen(self) -> list[Origin]:
        sized = [Recipe.mild(size=count) for count in self.plan.counts]
        return self._numbered(sized or recipes_for(self.plan.count, self.options.seed))

    def _numbered(self, recipes: Iterable[Recipe]) -> list[Origin]:
        return [(recipe, (self.options.seed, number)) for number, recipe in enumerate(recipes)]

    def cases(self) -> Iterator[Case]:
        options, stress = self.options, STRESSES[self.plan.stress]
        for recipe, seed in self.origins:
            if case := case_for(options.task, options.domain, stress, recipe, seed):
                taken = [layout for layout in stress.layouts if layout in (options.layouts or ())]
                yield replace(case, layout=taken[0]) if taken and case.layout not in taken else case


def is_too_slow(attempts: Sequence[Attempt]) -> bool:
    """One slow call may only have been a start-up."""
    return len(attempts) >= 2 and all(each.reply.seconds > SLOW_SECONDS for each in attempts[-2:])


@dataclass(frozen=True, eq=False, kw_only=True)
class Probe(Explore):
    """Press against the domain's limit on one axis, until the solver fails."""

    axis: Difficulty
    first: tuple[Origin, ...] = ()
    """Problems that failed further out. Where few fail, these are the likeliest to fail again."""

    def run(self, examiner: Examiner, record: Record) -> None:
        near = self.axis.eased(self.options.domain.limits[self.axis], _NEAR_THE_EDGE)
        cases = (c for c in self.cases() if self.axis.excess(self.axis.of(c.traits), near) >= 1)
        for attempt in self._attempts(examiner, cases):
            record(attempt)
            if attempt.failure:
                return

    def _chosen(self) -> list[Origin]:
        fresh = sweep(self.plan.count, self.options.seed)
        return [*self.first, *self._numbered(recipe.at_its_worst() for recipe in fresh)]


@dataclass(frozen=True, eq=False)
class Shrink(Job):
    """Record ever better examples of one kind of failure."""

    stress: str
    start: Attempt
    kind: str

    def run(self, examiner: Examiner, record: Record) -> None:
        def attempt(case: Case) -> Attempt | None:
            return next(self._attempts(examiner, [case], repeats=False), None)

        for better in shrink(self.start, self.kind, self.stress, examiner.options, attempt):
            record(better)
