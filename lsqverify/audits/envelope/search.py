"""Find the envelope: fit a fence to the failures, press on each side, and try fresh problems."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import count
from typing import Any

from lsqverify.audits.envelope.fence import FURTHEST, Fence, Seen, can_be_skipped, fitted
from lsqverify.audits.envelope.sheet import SheetRow, data_sheet
from lsqverify.audits.options import Options, Planned
from lsqverify.audits.trials.attempt import FATAL
from lsqverify.audits.trials.jobs import Explore, Probe, Runner
from lsqverify.errors import InputError
from lsqverify.strategies.axes import CONDITION, SCALES, Difficulty
from lsqverify.strategies.domain import Domain
from lsqverify.strategies.stresses import STRESSES

_ROUNDS = 16
"""How often the limits may be drawn."""
_STEP = 4
"""The mildest failure is located to within this factor."""
_PROBES = 16
"""For one axis in one round. The step is squared after each failure, so this spans any range."""
_FOLLOWED = 8
"""So many of the mildest failures are tried again at each step, made milder."""
_LOOK_PAST = 10
"""Rare failures are sought this far past a limit. Under a fixed tolerance they thin out only in
proportion, so one problem there shows as much as ten at the limit."""
_SHARP_FROM = 1e100
"""A limit so far out is where squares overflow. That sets in all at once, unlike underflow."""
_MOST_FATAL = 3
"""Hangs and deaths that the search may cost."""
_CHECKS_IF_SCATTERED = 6
_FEWEST_PER_PROBE = 4

# Numbers of problems, as shares of the audit's `examples`.
_PROBLEMS_PER_PROBE = 0.025
_PROBLEMS_PER_CHECK = 0.45
_PROBLEMS_AT_AN_EDGE = 0.25
_PROBLEMS_AGAINST_LUCK = 0.6

_FRESH = 2**40
"""Added to the audit's seed, to keep clear of any that a user would choose."""
LIMITING = (*(field.name for field in fields(Domain)), "stresses", "skip", "xfail")
"""The keywords that an envelope may hold."""


@dataclass(frozen=True)
class Envelope:
    keywords: dict[str, Any] | None
    """None if there is none to give."""
    basis: str
    """What it rests on, or why there is none."""
    sheet: tuple[SheetRow, ...] = ()

    @property
    def sentence(self) -> str:
        if self.keywords is None:
            return f"It has no envelope: {self.basis}."
        return f"To hold it to its envelope ({self.basis}):"


class _GivenUp(Exception):
    pass


def _limiting_keywords(options: Options) -> dict[str, Any]:
    usual = Options()
    chosen = {name: getattr(options, name) for name in LIMITING}
    return {name: value for name, value in chosen.items() if value != getattr(usual, name)}


def find_envelope(options: Options, seen: Sequence[Seen], run: Runner, deadline: float) -> Envelope:
    """`seen` holds the audit's own attempts. Failures that were expected are not kept out."""
    if any(each.stress == "plain" and each.attempt.failure for each in seen):
        return Envelope(None, "it fails plain problems")
    search = _Search(options, [e for e in seen if e.stress not in options.xfail], run, deadline)
    try:
        fence, checked = search.settle()
    except _GivenUp as reason:
        return Envelope(None, str(reason), data_sheet(search.seen, fitted(search.seen)))
    return Envelope(
        _limiting_keywords(fence.applied_to(options)),
        f"{checked:,} fresh problems passed inside it" if checked else "no problem failed",
        data_sheet([*search.seen, *(e for e in seen if e.stress in options.xfail)], fence),
    )


def _drawn_stresses(options: Options) -> set[str]:
    """Those that must pass, and that can make any number of problems."""
    planned = {part.stress for part in options.plan() if part.count and not part.counts}
    return (planned - {*options.xfail}) & STRESSES.keys()


class _Search:
    def __init__(self, options: Options, seen: list[Seen], run: Runner, deadline: float) -> None:
        self.seen = seen
        self._options, self._run, self._deadline = options, run, deadline
        self._seeds = count(options.seed * 1000 + _FRESH)
        self._located: dict[Difficulty, Seen] = {}
        self._fatal = 0

    def settle(self) -> tuple[Fence, int]:
        """The fence, and how many fresh problems have passed inside it."""
        if time.time() > self._deadline:
            raise _GivenUp("the time budget ran out")
        if not self._failures():
            return Fence(), 0
        for redrawn in range(_ROUNDS):
            for axis in SCALES:
                self._locate(axis)
            fence = fitted(self.seen)
            if self._fails_rarely(fence):
                continue
            scattered = redrawn > 1 or self._may_fail_anywhere(fence)
            passed = self._passes_inside(fence, _CHECKS_IF_SCATTERED if scattered else 1)
            if passed and (not scattered or self._passes_its_test(fence)):
                return fence, passed
        raise _GivenUp(f"fresh problems still failed after the limits were drawn {_ROUNDS} times")

    def _may_fail_anywhere(self, fence: Fence) -> bool:
        """Whether some failures may follow no axis, so that one check could miss them by luck.

        An active-set method has branches that only a few problems in a hundred reach.
        """
        for_their_data = (name for name in fence.skipped if not STRESSES[name].layouts)
        return self._options.task.has_inequalities or any(for_their_data)

    def _passes_inside(self, fence: Fence, checks: int) -> int:
        """How many fresh problems passed, or 0 if any failed."""
        passed = 0
        for _ in range(checks):
            options = self._inside(fence)
            examples = max(1, round(_PROBLEMS_PER_CHECK * options.examples))
            tried = self._explore(options, examples)
            if any(each.attempt.failure for each in tried):
                return 0
            passed += len(tried)
        return passed

    def _fails_rarely(self, fence: Fence) -> bool:
        """Tries many more problems of the kinds that a check has too few of.

        Whether dependent columns are noticed can hang on one rounding. A sparse X mostly goes to an
        iteration, which stops too soon only now and then. And near a limit, failures may be rare,
        or come only where another axis is hard too.
        """
        options = self._inside(fence)
        allowed = _drawn_stresses(options)
        by_luck = {"sparse-input"} if options.task.is_penalised else {"sparse-input", "dependent"}
        problems = round(_PROBLEMS_AGAINST_LUCK * options.examples)
        jobs = [Explore(options, Planned(name, problems)) for name in sorted(by_luck & allowed)]
        problems = round(_PROBLEMS_AT_AN_EDGE * options.examples)
        for axis, limit in fence.limits.items():
            is_gradual = axis in SCALES and limit <= _SHARP_FROM
            if not is_gradual or axis.excess(limit, axis.plain) <= 1:
                continue
            reaching = {each.stress for each in self.seen if each.is_beyond(axis, limit)}
            if axis == CONDITION:  # Its own stresses have most of a check's problems.
                reaching &= {*axis.shares}
            wider = self._inside(fence.limited(axis, axis.eased(limit, 1 / _LOOK_PAST)))
            jobs += [
                Probe(wider, Planned(s, problems), axis=axis) for s in sorted(reaching & allowed)
            ]
        halves = [half for job in jobs for half in job.halved()]  # so that no core waits long
        return any(each.attempt.failure for each in self._try(halves))

    def _passes_its_test(self, fence: Fence) -> bool:
        """Tries the very problems of the printed test, so that rare failures cannot make it red."""
        options = replace(self._inside(fence), seed=Options().seed)
        return not any(each.attempt.failure for each in self._explore(options, options.examples))

    def _explore(self, options: Options, examples: int) -> list[Seen]:
        plan = replace(options, examples=examples).plan()
        tried = self._try([Explore(options, p) for p in plan if p.stress not in options.xfail])
        if not tried:
            raise _GivenUp("no problem is left inside its limits")
        return tried

    def _failures(self) -> list[Seen]:
        return [each for each in self.seen if each.attempt.failure]

    def _inside(self, fence: Fence) -> Options:
        if not can_be_skipped(fence):
            raise _GivenUp("no limit keeps out all of its failures")
        try:
            options = replace(fence.applied_to(self._options), seed=next(self._seeds))
            options.plan()
        except InputError:
            raise _GivenUp("no problem is left inside its limits") from None
        return options

    def _try(self, jobs: Sequence[Explore]) -> list[Seen]:
        jobs = [replace(job, deadline=self._deadline) for job in jobs if job.plan.count]
        pairs = zip(jobs, self._run(jobs), strict=True)
        tried = [Seen(job.plan.stress, each) for job, attempts in pairs for each in attempts]
        self.seen += tried
        self._fatal += len([each for each in tried if each.attempt.failure in FATAL])
        if time.time() > self._deadline:
            raise _GivenUp("the time budget ran out")
        if self._fatal > _MOST_FATAL:
            raise _GivenUp("it hung or died too often for the search to go on")
        return tried

    def _locate(self, axis: Difficulty) -> None:
        """Move in from the mildest failure, in growing steps, until a step of _STEP finds none."""
        fence, step = fitted(self.seen), float(_STEP)
        for _ in range(_PROBES if axis in fence.limits else 0):
            witnesses = fence.witnesses(axis, self._failures())
            if not witnesses or witnesses[0] is self._located.get(axis):
                return
            level = axis.eased(min(witnesses[0].along(axis), FURTHEST), step)
            fails = axis.excess(level, axis.eased(axis.easy, _STEP)) > 1 and self._fails_at(
                fence.limited(axis, level), axis, witnesses[:_FOLLOWED]
            )
            if not fails and step <= _STEP:
                self._located[axis] = witnesses[0]
            step = step * step if fails else max(_STEP, step**0.5)

    def _fails_at(self, fence: Fence, axis: Difficulty, witnesses: Sequence[Seen]) -> bool:
        """Tries the stress that has failed soonest, and the axis's own."""
        options = self._inside(fence)
        problems = max(_FEWEST_PER_PROBE, round(_PROBLEMS_PER_PROBE * options.examples))
        jobs = []
        for name in sorted({witnesses[0].stress, *axis.stresses[:1]} & _drawn_stresses(options)):
            origins = (each.attempt.case.origin for each in witnesses if each.stress == name)
            first = tuple(dict.fromkeys(filter(None, origins)))
            jobs.append(Probe(options, Planned(name, problems), axis=axis, first=first))
        return any(each.attempt.failure for each in self._try(jobs))
