"""Make a failing problem small and short, in a bounded number of calls to the solver."""

from collections.abc import Callable, Iterable, Iterator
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

    def take_first(candidates: Iterable[Case], budget: int) -> bool:
        nonlocal case, calls
        for candidate in candidates:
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
    parts = [*range(case.X.shape[1]), "y", "weights", "ridge", "lasso"]
    for chosen in (parts[-3:], parts, *([part] for part in parts[::-1])):
        take_first(_rounder(case, chosen), CALLS)
    return case


def _narrower(case: Case) -> Iterator[Case]:
    count = case.columns - case.task.intercept
    for kept in _subsets(count):
        yield case.keeping_columns(kept)
        if case.degree is not None and len(kept) == count - 1:
            return


def _shorter(case: Case) -> Iterator[Case]:
    # A tall problem stays tall, as a square one would hide what weights and residuals do.
    least = case.columns + 1 if case.rows > case.columns else 1
    if case.rows > 2 * least:
        yield case.keeping_rows(np.linspace(0, case.rows - 1, least).astype(int))
    yield from (case.keeping_rows(kept) for kept in _subsets(case.rows) if len(kept) >= least)


def _subsets(count: int) -> Iterator[Array]:
    """The indices with a half left out, then a quarter, and so on down to one."""
    size = count // 2
    while size:
        for start in reversed(range(0, count, size)):
            yield np.delete(np.arange(count), slice(start, start + size))
        size //= 2


def _rounder(case: Case, parts: list[int | str]) -> Iterator[Case]:
    """The case with these columns and fields cut to ever more digits, while that changes them."""
    for digits in _DIGITS:
        cut = np.vectorize(lambda value, digits=digits: rounded(value, digits), [case.X.dtype])
        X, changed = case.X.copy(), False
        fields: dict[str, Any] = {}
        for part in parts:
            old = case.X[:, part] if isinstance(part, int) else getattr(case, part)
            if old is None:
                continue
            new = cut(old)
            changed |= not np.array_equal(old, new)
            if isinstance(part, int):
                X[:, part] = new
            else:
                fields[part] = new if new.ndim else float(new)
        if not changed:
            return
        yield replace(case, X=X, **fields)
