"""Tell a regression from a failure that a saved audit already had."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log10
from typing import NamedTuple

from lsqverify.audits.trials.attempt import Attempt
from lsqverify.strategies.case import Case

_LOST_DIGITS = 3
_SHARE_BY_CHANCE = 0.05
"""Another BLAS may cost an unstable solver so many digits, on this share of a stress."""
_TOO_FEW_FOR_CHANCE = 10
"""Among so few problems, even one that gets worse is a regression."""
_INACCURACY = {"wrong-answer", "unusable", "raised"}


@dataclass(frozen=True)
class Before:
    failure: str | None
    digits: float


class Stored(NamedTuple):
    stress: str
    case: Case
    before: Before | None = None
    """How the solver did when this was saved. A counterexample has none, and must pass."""


def normwise_digits(forward_error: float) -> float:
    return -log10(max(forward_error, 1e-16)) if forward_error < 1 else 0.0


def tolerated(stored: Sequence[Stored], attempts: Sequence[Attempt]) -> bool:
    """Whether a stress that failed when it was saved is no worse now.

    Which problems an unstable solver fails, and by how much, varies with the BLAS. So a few may
    lose digits, and one kind of inaccuracy may turn into another.
    """
    known = {item.before.failure for item in stored if item.before and item.before.failure}
    if not known:
        return False
    known |= _INACCURACY if known & _INACCURACY else set()
    worse = 0
    for item, attempt in zip(stored, attempts, strict=False):
        if attempt.failure and item.before:
            if attempt.failure not in known:
                return False
            now = normwise_digits(attempt.measurement.forward_error)
            if now < item.before.digits - _LOST_DIGITS:
                worse += 1
    if worse == 1:
        return len(stored) > _TOO_FEW_FOR_CHANCE
    return worse <= _SHARE_BY_CHANCE * len(stored)
