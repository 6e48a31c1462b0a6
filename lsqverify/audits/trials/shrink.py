"""Make a failing problem ordinary, small and short, in a bounded number of calls to the solver."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lsqverify.audits.options import Options
from lsqverify.audits.trials.attempt import FATAL, Attempt
from lsqverify.solvers.solver import Array
from lsqverify.strategies.axes import SEVERITIES, decades_from_plain
from lsqverify.strategies.case import Case, rounded
from lsqverify.strategies.generate import case_for
from lsqverify.strategies.recipe import Recipe
from lsqverify.strategies.stresses import STRESSES

CALLS = 100
_ENTRIES_PER_CALL = 10_000
"""A larger problem counts as more calls."""
_DIGITS = (1, 2, 3, 4, 6, 8, 11)
"""The roundings that are tried, in significant digits."""
_DECISIVE = 50
"""A counterexample misses the limit by this factor if it can, so that it fails on any machine."""
_FEW_COLUMNS = 3
# The share of the calls that may be gone after each step. The rest go to the rounding, which
# matters most to a reader.
_BY_RIVALS, _BY_SIZE, _BY_UNITS = 0.1, 0.55, 0.75
_LIKE_DECADES = 3
"""Data that are within so many decades of each other are as ordinary, and the smaller wins."""


def best_example(attempts: Iterable[Attempt], kind: str) -> Attempt | None:
    """Ordinary, silent, harmful, decisive, well-posed and small, in that order of importance."""

    def drawbacks(attempt: Attempt) -> tuple[float, ...]:
        facts, case = attempt.measurement, attempt.case
        return (
            SEVERITIES.index(attempt.severity),
            bool(attempt.reply.warning),
            not attempt.is_outright,
            facts.score < _DECISIVE * facts.limit,
            facts.may_refuse,
            decades_from_plain(attempt.traits) // _LIKE_DECADES,
            case.columns,
            case.rows,
        )

    return min((each for each in attempts if kind in each.faults), key=drawbacks, default=None)


def _is_alike(result: Attempt, start: Attempt, kind: str) -> bool:
    """Otherwise the problem could drift to another fault, a borderline one, or stranger data."""
    facts = start.measurement
    floor = min(facts.score / 2, _DECISIVE * facts.limit) if kind == "wrong-answer" else 0
    return (
        kind in result.faults
        and result.measurement.score >= floor
        and result.measurement.may_refuse == facts.may_refuse
        # A y that is rounded to a constant, say, makes a poor example.
        and (
            result.measurement.exact.all()
            or not facts.exact.all()
            or not facts.problem.is_quadratic
        )
        and (result.is_outright or not start.is_outright)
        and (bool(start.reply.warning) or not result.reply.warning)
    )


def shrink(
    start: Attempt,
    kind: str,
    stress: str,
    options: Options,
    attempt: Callable[[Case], Attempt | None],
) -> Iterator[Attempt]:
    """Yields each improvement. `attempt` returns None when no more calls may be made."""
    best, calls = start, 0

    def first(candidates: Iterable[Case | None], budget: float) -> bool:
        nonlocal best, calls
        for candidate in filter(None, candidates):
            if calls >= budget:
                break
            calls += 1 + candidate.X.size // _ENTRIES_PER_CALL
            if not options.domain.admits(candidate):
                continue
            result = attempt(candidate)
            if result is None or (result.failure in FATAL and kind not in FATAL):
                calls = CALLS
            elif _is_alike(result, start, kind) and (
                SEVERITIES.index(result.severity) <= SEVERITIES.index(best.severity)
            ):
                best = result
                return True
        return False

    if first(_rivals(start.case, stress, options), _BY_RIVALS * CALLS):
        yield best
    if best.case.has_unusual_layout and first([replace(best.case, layout="c")], CALLS):
        yield best
    while any(first(step(best.case), _BY_SIZE * CALLS) for step in (_narrower, _shorter, _fewer)):
        yield best
    while best.severity != "plain" and first(_nearer_one(best.case), _BY_UNITS * CALLS):
        yield best
    others: list[int | str] = [a.name for a in options.task.arguments[2:] if a.kind != "count"]
    parts: list[int | str] = [*range(best.case.X.shape[1]), "y", *others]
    for chosen in (others, parts, *([part] for part in parts[::-1])):
        if first(_rounder(best.case, chosen), CALLS):
            yield best


def _rivals(case: Case, stress: str, options: Options) -> Iterator[Case | None]:
    """The stress's narrowest problems, mildest first. Dropping a column would often undo it."""
    if stress in STRESSES and case.columns > _FEW_COLUMNS:
        for severity in (2, 4, 6, 8, 10, 12, 14):
            recipe = Recipe.mild()._replace(rows=severity % 3, severity=severity)
            rival = case_for(case.task, options.domain, STRESSES[stress], recipe, (0,))
            if rival and rival.columns < case.columns:
                yield replace(rival, layout=case.layout)


def _narrower(case: Case) -> Iterator[Case | None]:
    for kept in _subsets(case.slopes):
        yield case.keeping("slopes", kept)
        if case.task.polynomial and len(kept) == case.slopes - 1:
            return


def _shorter(case: Case) -> Iterator[Case | None]:
    # A tall problem stays tall, as a square one would hide what weights and residuals do.
    least = case.columns + 1 if case.rows > case.columns else 1
    if case.rows > 2 * least:
        yield case.keeping("rows", np.linspace(0, case.rows - 1, least).astype(int))
    yield from (case.keeping("rows", kept) for kept in _subsets(case.rows) if len(kept) >= least)


def _fewer(case: Case) -> Iterator[Case | None]:
    """Fewer equalities, or fewer rows of a Tikhonov matrix."""
    for axis, name in (("equalities", "C"), ("penalties", "L")):
        yield from (case.keeping(axis, kept) for kept in _subsets(len(case.values.get(name, ()))))


def _subsets(count: int) -> Iterator[Array]:
    """The indices with a half left out, then a quarter, and so on down to one."""
    size = count // 2
    while size:
        for start in reversed(range(0, count, size)):
            yield np.delete(np.arange(count), slice(start, start + size))
        size //= 2


def _nearer_one(case: Case) -> Iterator[Case | None]:
    """Each column of X and y in a unit that brings it all the way to 1, or part of the way."""
    if case.layout == "integer":
        return
    data = np.column_stack([case.X, case.y]).astype(case.task.wide_type)
    sizes = np.abs(data).max(axis=0)
    decades = np.log10(np.where(sizes > 0, sizes, 1))
    for share in (1, 1 / 2, 1 / 5, 1 / 15):
        if (shifts := np.trunc(share * decades)).any():
            X, y = np.hsplit(data / 10.0**shifts, [case.X.shape[1]])
            yield case.varied({"X": X, "y": y.reshape(case.y.shape)})


def _rounder(case: Case, parts: Sequence[int | str]) -> Iterator[Case | None]:
    """The case with these columns and values cut to ever more digits, while that changes them."""
    if case.X.size > _ENTRIES_PER_CALL:  # Nobody will read it.
        return
    for digits in _DIGITS:
        values: dict[str, Any] = {"X": case.X.copy()}
        for part in parts:
            if isinstance(part, int):
                values["X"][:, part] = rounded(case.X[:, part], digits)
            else:
                values[part] = rounded(case.values[part], digits)
        values = case.task.cast(values)
        if all(np.array_equal(new, case.values[name]) for name, new in values.items()):
            return
        yield case.varied(values)
