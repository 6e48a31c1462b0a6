"""The widest limits that keep out every failure seen, with a margin."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import floor, log10
from typing import Any, NamedTuple

from lsqverify.audits.options import Options
from lsqverify.audits.trials.attempt import Attempt
from lsqverify.strategies import axes
from lsqverify.strategies.axes import Difficulty
from lsqverify.strategies.stresses import STRESSES

MARGIN = 25
"""A limit is the round number at least this far short of the mildest failure, so under 84 times.
Failures set in gradually: this keeps out the early ones, yet 1,000 times it is well past them."""
_MARGIN_FOR_LOST_DIGITS = 75
"""For a ratio of units that costs digits and no more. It multiplies the error of an SVD, which is
now and then dozens of times its usual size."""
_UNSTEADY_MARGIN = 4
"""The margin for rows or columns, where a solver fails at some sizes and passes at larger ones."""
_UNLIMITED = 100
"""An axis with no limit yet is blamed as if its limit were this far past its easy range."""
_LEAST = {axes.CONDITION: 10, axes.UNITS: 3, axes.OFFSET: 3, axes.WEIGHTS: 20, axes.LARGEST: 10}
"""Tighter limits would leave hardly a problem to try."""
_ANY_COUNT = 1, 10**6
"""Of rows or columns, for the end of the pair that has no limit."""
FURTHEST = 1e300
"""Stands for a value that is infinite or nearly so, and for zero by its reciprocal."""


class Seen(NamedTuple):
    stress: str
    attempt: Attempt

    def along(self, axis: Difficulty) -> float:
        return axis.of(self.attempt.case.traits)

    def is_beyond(self, axis: Difficulty, limit: float) -> bool:
        return axis.excess(self.along(axis), limit) > 1


@dataclass(frozen=True)
class Fence:
    """What is to be kept from a solver, besides what its audit had declared."""

    limits: dict[Difficulty, float] = field(default_factory=dict)
    no_dependent: bool = False
    no_wide: bool = False
    skipped: frozenset[str] = frozenset()

    def holds(self, seen: Seen) -> bool:
        attempt = seen.attempt
        return not (
            seen.stress in self.skipped
            or any(seen.is_beyond(axis, limit) for axis, limit in self.limits.items())
            or (self.no_wide and attempt.case.traits.wide)
            or (self.no_dependent and (attempt.is_dependent or attempt.measurement.may_refuse))
        )

    def limited(self, axis: Difficulty, limit: float | None) -> "Fence":
        others = {each: value for each, value in self.limits.items() if each != axis}
        return replace(self, limits=others if limit is None else {**others, axis: limit})

    def witnesses(self, axis: Difficulty, failures: Sequence[Seen]) -> list[Seen]:
        """The failures that nothing but the limit on this axis keeps out, mildest first."""
        found = filter(self.limited(axis, None).holds, failures)
        return sorted(found, key=lambda seen: seen.along(axis), reverse=axis.falling)

    def applied_to(self, options: Options) -> Options:
        changes: dict[str, Any] = {
            "full_rank_only": options.full_rank_only or self.no_dependent,
            "wide": options.wide and not self.no_wide,
            "skip": (*options.skip, *self.skipped),
        }
        held = options.task.format
        unlimited: dict[str, tuple[float, float]] = {
            "magnitudes": (
                10.0 ** floor(log10(held.smallest_normal) + 1),
                _rounded_down(held.largest),
            ),
            "rows": _ANY_COUNT,
            "columns": _ANY_COUNT,
        }
        for axis, limit in self.limits.items():
            declared = options.domain.limits.get(axis, limit)
            limit = declared if axis.excess(limit, declared) > 1 else limit
            if axis.keyword in unlimited:
                pair = changes.get(axis.keyword) or getattr(options, axis.keyword)
                least, most = pair or unlimited[axis.keyword]
                changes[axis.keyword] = (limit, most) if axis.falling else (least, limit)
            else:
                changes[axis.keyword] = limit
        return replace(options, **changes)


def _rounded_down(value: float) -> float:
    """To 1 or 3 times a power of ten."""
    power = floor(log10(value))
    return float(f"{3 if value >= float(f'3e{power}') else 1}e{power}")


def _limit_short_of(axis: Difficulty, failure: Seen, everything: Sequence[Seen]) -> float:
    onset = failure.along(axis)
    if axis == axes.SMALLEST:
        below_one = _rounded_down(1 / max(onset * MARGIN, 1 / FURTHEST))
        return min(1.0, float(f"{1 / below_one:.0e}"))
    if axis in axes.SCALES:
        is_gradual = axis == axes.UNITS and not failure.attempt.is_outright
        margin = _MARGIN_FOR_LOST_DIGITS if is_gradual else MARGIN
        return max(_LEAST[axis], _rounded_down(min(onset, FURTHEST) / margin))
    if axis.falling:  # Too few rows or columns.
        return int(onset) + 1
    passed = [
        int(seen.along(axis))
        for seen in everything
        if seen.stress in axis.stresses and not seen.attempt.failure
    ]
    below = max((size for size in passed if size < onset), default=int(axis.easy))
    steady = all(size < onset for size in passed)
    return below if steady else max(int(axis.easy), min(below, int(onset) // _UNSTEADY_MARGIN))


def _axis_to_blame(failure: Seen, fence: Fence) -> Difficulty | None:
    """The one that its stress moves along, if that is hard here, or the nearest to its limit."""

    def closeness(axis: Difficulty) -> tuple[bool, float]:
        limit = fence.limits.get(axis, axis.eased(axis.easy, 1 / _UNLIMITED))
        is_moved = failure.stress in (*axis.stresses, *axis.shares)
        return is_moved, axis.excess(failure.along(axis), limit)

    for axis in (axes.ROWS, axes.COLUMNS):
        if failure.stress in axis.stresses:
            return axis
    hard = [axis for axis in axes.SCALES if failure.is_beyond(axis, axis.easy)]
    if hard:
        return max(hard, key=closeness)
    by_shape = {"many-rows": axes.ROWS, "many-columns": axes.COLUMNS}
    if failure.stress in by_shape:
        return by_shape[failure.stress]
    if failure.stress in ("single", "square"):
        few = (axes.FEW_ROWS, axes.FEW_COLUMNS)
        return next((axis for axis in few if failure.is_beyond(axis, axis.easy)), None)
    return None


def _excluding(failure: Seen, fence: Fence, everything: Sequence[Seen]) -> Fence:
    """The fence with one more limit, which keeps this failure out. A skip is the last resort."""
    attempt, skipped = failure.attempt, replace(fence, skipped=fence.skipped | {failure.stress})
    if attempt.case.has_unusual_layout:
        return skipped
    if attempt.case.traits.wide:
        return replace(fence, no_wide=True)
    if attempt.is_dependent:
        return replace(fence, no_dependent=True)
    if axis := _axis_to_blame(failure, fence):
        narrower = fence.limited(axis, _limit_short_of(axis, failure, everything))
        if not narrower.holds(failure):
            return narrower
    return skipped


def fitted(everything: Sequence[Seen]) -> Fence:
    """No failure is inside it, and each of its limits is the only one to keep some failure out."""
    failures = [seen for seen in everything if seen.attempt.failure]
    # A stress that moves along one axis says most about which is to blame, so those come first.
    pure = [name for axis in (axes.CONDITION, axes.UNITS, *axes.COUNTS) for name in axis.stresses]
    fence = Fence()
    for failure in sorted(failures, key=lambda seen: seen.stress not in pure):
        if fence.holds(failure):
            fence = _excluding(failure, fence, everything)
    # Of two limits that do the same work, the one that is loosened first goes.
    for name in fence.skipped:
        fence = _if_safe(replace(fence, skipped=fence.skipped - {name}), fence, failures)
    order = (axes.OFFSET, axes.WEIGHTS, axes.LARGEST, axes.SMALLEST, axes.CONDITION, axes.UNITS)
    for axis in 2 * (*axes.COUNTS, *order):  # Twice, as moving one limit changes the others' work.
        if axis in fence.limits:
            mildest = next(iter(fence.witnesses(axis, failures)), None)
            limit = mildest and _limit_short_of(axis, mildest, everything)
            fence = _if_safe(fence.limited(axis, limit), fence, failures)
    fence = _if_safe(replace(fence, no_dependent=False), fence, failures)
    return _if_safe(replace(fence, no_wide=False), fence, failures)


def _if_safe(changed: Fence, fence: Fence, failures: Sequence[Seen]) -> Fence:
    return fence if any(map(changed.holds, failures)) else changed


def can_be_skipped(fence: Fence) -> bool:
    """Plain problems and the user's own are the point of an audit."""
    return fence.skipped <= STRESSES.keys() - {"plain"}
