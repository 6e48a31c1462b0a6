"""Make a failing problem small and short, in a bounded number of calls to the solver."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lsqverify.solvers.solver import Array
from lsqverify.strategies.case import Case, rounded

CALLS = 90
_DIGITS = (1, 2, 3, 4, 6, 8, 11)


def shrink(case: Case, rivals: Iterable[Case], still_fails: Callable[[Case], bool]) -> Case:
    """`rivals` are unrelated smaller problems, of which the first that fails is taken."""
    calls = 0

    def take_first(candidates: Iterable[Case | None], budget: int) -> bool:
        nonlocal case, calls
        for candidate in filter(None, candidates):
            if calls >= budget:
                break
            calls += 1
            if still_fails(candidate):
                case = candidate
                return True
        return False

    take_first(rivals, CALLS // 8)
    if case.layout != "c":
        take_first([replace(case, layout="c")], CALLS)
    # Calls are held back for the rounding, which matters most to a reader.
    while any(take_first(step(case), 2 * CALLS // 3) for step in (_narrower, _shorter)):
        pass
    others: list[int | str] = [
        each.name for each in case.task.arguments[2:] if each.kind != "count"
    ]
    parts: list[int | str] = [*range(case.X.shape[1]), "y", *others]
    for chosen in (others, parts, *([part] for part in parts[::-1])):
        take_first(_rounder(case, chosen), CALLS)
    return case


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


def _subsets(count: int) -> Iterator[Array]:
    """The indices with a half left out, then a quarter, and so on down to one."""
    size = count // 2
    while size:
        for start in reversed(range(0, count, size)):
            yield np.delete(np.arange(count), slice(start, start + size))
        size //= 2


def _rounder(case: Case, parts: Sequence[int | str]) -> Iterator[Case]:
    """The case with these columns and fields cut to ever more digits, while that changes them."""
    for digits in _DIGITS:
        cut = np.vectorize(lambda value, digits=digits: rounded(value, digits), [case.X.dtype])
        values: dict[str, Any] = {"X": case.X.copy()}
        for part in parts:
            if isinstance(part, int):
                values["X"][:, part] = cut(case.X[:, part])
            else:
                values[part] = cut(case.values[part])
        if all(np.array_equal(new, case.values[name]) for name, new in values.items()):
            return
        yield case.changed(values)
