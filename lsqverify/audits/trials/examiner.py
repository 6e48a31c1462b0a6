"""Put one solver through one stress: search, judge each answer, and shrink the failures."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from math import log10

import numpy as np

from lsqverify.audits.options import Options, Planned
from lsqverify.audits.stored.baseline import Stored, tolerated
from lsqverify.audits.trials.attempt import FAILURES, FATAL, Attempt, judge
from lsqverify.audits.trials.calling import Reply, call
from lsqverify.audits.trials.search import search
from lsqverify.audits.trials.shrink import shrink
from lsqverify.solvers.solver import Solver
from lsqverify.strategies.case import Case
from lsqverify.strategies.recipe import Recipe
from lsqverify.strategies.stresses import STRESSES, Stress

_REPEAT_EVERY = 4
_MOST_STEERED = 500
"""For one stress, well short of the number of recipes."""
_DECISIVE = 50
"""A counterexample misses the limit by this factor if it can, so that it fails on any machine."""


@dataclass(frozen=True, eq=False)
class Job:
    plan: Planned
    stored: tuple[Stored, ...] = ()
    """Problems to replay in place of a search."""


def jobs(options: Options, stored: Sequence[Stored]) -> list[Job]:
    if not stored:
        return [Job(part) for part in options.plan()]
    groups = {name: tuple(item for item in stored if item.stress == name) for name in STRESSES}
    return [Job(Planned(name, len(items)), items) for name, items in groups.items() if items]


Log = tuple[Job, list[Attempt]]


def in_turn(todo: Sequence[Job], run: Callable[[Job], list[Attempt]]) -> list[Log]:
    """Stop if the first plain problem hangs: every stress would wait as long, and show the same."""
    logs: list[Log] = []
    stuck = False
    for job in todo:
        if stuck:
            logs.append((Job(Planned(job.plan.stress, 0, "the first plain problem hung")), []))
        else:
            logs.append((job, attempts := run(job)))
            stuck = job.plan.stress == "plain" and [each.failure for each in attempts] == ["hung"]
    return logs


class _SolverLost(Exception):
    """A hang or a death ends its stress, since each costs a timeout or a restart."""


class Examiner:
    def __init__(self, solver: Solver, options: Options) -> None:
        self.options = options.for_solver(solver)
        self._function = solver.build(options.task)
        self._engine = ThreadPoolExecutor(1)

    def close(self) -> None:
        self._engine.shutdown()
        if hasattr(self._function, "close"):
            self._function.close()

    def ask(self, case: Case) -> Reply:
        return call(self._function, case, self.options.penalty_scale)

    def run(self, job: Job, record: Callable[[Attempt], None]) -> None:
        """Record each trial as it ends, and then a counterexample for each kind of failure."""
        attempts: list[Attempt] = []
        recipes: dict[Case, Recipe | None] = {}

        def attempt(case: Case, recipe: Recipe | None = None) -> Attempt:
            result = self._attempt(case, record, twice=len(attempts) % _REPEAT_EVERY == 0)
            recipes[case] = recipe
            attempts.append(result)
            record(result)
            return result

        stress = STRESSES[job.plan.stress]
        with suppress(_SolverLost):
            for item in job.stored:
                attempt(item.case)
            if not job.stored:
                self._explore(stress, job.plan.count, attempt)
            elif job.stored[0].before is None or tolerated(job.stored, attempts):
                return
            for kind in FAILURES:
                if start := best_example(attempts, kind):
                    rivals = self._smaller_cases(stress, start.case, recipes[start.case])
                    record(self._shrunk(start, kind, rivals, record))

    def _explore(
        self, stress: Stress, count: int, attempt: Callable[[Case, Recipe], Attempt]
    ) -> None:
        """Hypothesis dwells on a few regions, so an even sweep makes sure of the rest."""
        options = self.options
        swept = options.domain.sweep(
            options.task, stress, count - min(count // 2, _MOST_STEERED), options.seed
        )
        for case, recipe in swept.items():
            attempt(self._as_taken(stress, case), recipe)

        def score(recipe: Recipe) -> float | None:
            case = options.domain.case(options.task, stress, recipe, (options.seed,))
            if case is None:
                return None
            result = attempt(self._as_taken(stress, case), recipe)
            return 0.0 if result.refused else log10(1 + min(1e30, result.measurement.score))

        if count > len(swept):
            seed = zlib.crc32(f"{stress.name} {options.seed}".encode())
            search(score, count - len(swept), seed, self._engine)

    def _as_taken(self, stress: Stress, case: Case) -> Case:
        taken = [layout for layout in stress.layouts if layout in (self.options.layouts or ())]
        return replace(case, layout=taken[0]) if taken and case.layout not in taken else case

    def _attempt(self, case: Case, record: Callable[[Attempt], None], twice: bool) -> Attempt:
        replies = [self.ask(case)]
        if twice and replies[0].failure not in FATAL:
            replies.append(self.ask(case))
        result = judge(case, replies[0], self.options)
        if not _same_answer(replies[0], replies[-1]):
            if not result.failure or replies[-1].failure in FATAL:
                result = judge(case, replies[-1], self.options)
            result.faults["varies"] = "A second call on the same input gave another answer."
        if result.failure in FATAL:
            record(result)
            raise _SolverLost
        return result

    def _smaller_cases(self, stress: Stress, case: Case, recipe: Recipe | None) -> Iterator[Case]:
        """The same recipe at smaller sizes. Dropping a column would often undo the stress."""
        if recipe is not None and case.columns > 3:
            for severity in (recipe.severity, recipe.severity // 2):
                for rows in range(4):
                    smaller = Recipe(rows, 0, recipe.residual, severity)
                    rival = self.options.domain.case(case.task, stress, smaller, (0,))
                    if rival and rival.columns < case.columns:
                        yield self._as_taken(stress, rival)

    def _shrunk(
        self, start: Attempt, kind: str, rivals: Iterator[Case], record: Callable[[Attempt], None]
    ) -> Attempt:
        smallest, facts = start, start.measurement
        floor = min(facts.score / 2, _DECISIVE * facts.limit) if kind == "wrong-answer" else 0

        def still_fails(case: Case) -> bool:
            nonlocal smallest
            if not self.options.domain.admits(case):
                return False
            result = self._attempt(case, record, twice=False)
            # Otherwise the problem could drift to another fault, or to a borderline one.
            alike = (
                kind in result.faults
                and result.measurement.score >= floor
                and result.measurement.may_refuse == facts.may_refuse
                and bool(result.reply.warning) <= bool(start.reply.warning)
            )
            smallest = result if alike else smallest
            return alike

        shrink(start.case, rivals, still_fails)
        return replace(smallest, shrunk_for=kind)


def best_example(attempts: list[Attempt], kind: str) -> Attempt | None:
    """Silent, decisive, well-posed and small, in that order of importance."""

    def drawbacks(attempt: Attempt) -> tuple[int, ...]:
        facts, case = attempt.measurement, attempt.case
        borderline = facts.score < _DECISIVE * facts.limit
        return bool(attempt.reply.warning), borderline, facts.may_refuse, case.columns, case.rows

    return min((each for each in attempts if kind in each.faults), key=drawbacks, default=None)


def _same_answer(first: Reply, second: Reply) -> bool:
    if first.coef is None or second.coef is None:
        return first.failure == second.failure
    return bool(np.array_equal(first.coef, second.coef, equal_nan=True))
