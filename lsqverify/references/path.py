"""λ_max and the certified lasso path."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.enclosures import Bits, Interval, Undecided, settle, total
from lsqverify.exact.numbers import Floats, decimal_string, fraction
from lsqverify.exact.rounding import bits_for, round_floats
from lsqverify.kernel.linear import EXACT_ORDER
from lsqverify.kernel.stretches import Columns, Event, Stretch
from lsqverify.problem.moments import Moments
from lsqverify.problem.problem import Problem, as_problem
from lsqverify.references.exact_path import exact_objective, exact_path, path_start

Point = tuple[Interval, list[Interval]]
"""Half the penalty, and the coefficients."""


@dataclass(frozen=True, eq=False)
class Breakpoint:
    """Its exact values are worked out when they are read, which is slow for a large support."""

    enclose: Callable[[Bits], Point]
    entering: tuple[str, ...]
    """Zero here, and nonzero just below."""
    leaving: tuple[str, ...]
    """Nonzero just above, and zero here."""

    @cached_property
    def _exact(self) -> Point:
        return self.enclose(None)

    @cached_property
    def lasso(self) -> Fraction:
        return fraction(2 * self._exact[0].low)

    @cached_property
    def coef(self) -> tuple[Fraction, ...]:
        return tuple(fraction(value.low) for value in self._exact[1])

    def __repr__(self) -> str:
        return f"<Breakpoint: entering {list(self.entering)}, leaving {list(self.leaving)}>"


@dataclass(frozen=True)
class LassoPath:
    """From λ_max down to 0. Between breakpoints the coefficients are linear in the penalty.

    Where the minimiser is not unique, this is one continuous choice of minimisers.
    """

    problem: Problem
    breakpoints: tuple[Breakpoint, ...]

    def to_numpy(self) -> tuple[Floats, Floats]:
        """The penalties, and a row of coefficients for each, correctly rounded."""

        def floats(point: Breakpoint, bits: Bits) -> list[float]:
            level, coef = point.enclose(bits)
            return round_floats(value.bounds() for value in (level * 2, *coef))

        rows = np.array([settle(partial(floats, point), 53) for point in self.breakpoints])
        return rows[:, 0], rows[:, 1:]

    def _described(self, point: Breakpoint, digits: int, bits: Bits) -> dict[str, Any]:
        def text(value: Interval) -> str:
            low, high = (decimal_string(end, digits) for end in (value.low, value.high))
            if low != high:
                raise Undecided
            return low

        level, coef = point.enclose(bits)
        return {
            "lasso": text(level * 2),
            "l1_norm": text(total(coef[j] * coef[j].sign() for j in self.problem.slopes)),
            "entering": list(point.entering),
            "leaving": list(point.leaving),
            "coefficients": list(map(text, coef)),
        }

    def to_dict(self, digits: int = 17) -> dict[str, Any]:
        points = [
            settle(partial(self._described, point, digits), bits_for(digits))
            for point in self.breakpoints
        ]
        return {"names": list(self.problem.names), "breakpoints": points}

    def __str__(self) -> str:
        lines = [f"{'lasso':>18}  {'L1 norm':>18}  change"]
        for point in self.to_dict(10)["breakpoints"]:
            changes = [f"{name} leaves" for name in point["leaving"]]
            changes += [f"{name} enters" for name in point["entering"]]
            lines.append(
                f"{point['lasso']:>18}  {point['l1_norm']:>18}  {', '.join(changes)}".rstrip()
            )
        return "\n".join(lines)


def lambda_max(problem: Problem | Moments) -> Fraction:
    """The smallest lasso penalty at which every penalised coefficient is zero."""
    return fraction(2 * path_start(as_problem(problem))[1])


def lasso_path(problem: Problem | Moments) -> LassoPath:
    """The problem's own lasso penalty is ignored; its other penalties and its signs are kept."""
    problem = as_problem(problem)
    if path_start(problem)[1] and problem.columns > EXACT_ORDER:
        with suppress(Undecided):
            return LassoPath(problem, tuple(_enclosed_breakpoints(problem)))
    return LassoPath(problem, tuple(_exact_breakpoints(problem)))


def _exact_breakpoints(problem: Problem) -> Iterator[Breakpoint]:
    names = np.array(problem.names, dtype=object)
    for level, coef, entering, leaving in exact_path(problem):
        point = Interval.of(level), list(map(Interval.of, coef))
        yield Breakpoint(partial(_known, point), tuple(names[entering]), tuple(names[leaving]))


def _known(point: Point, bits: Bits) -> Point:
    return point


def _enclosed_breakpoints(problem: Problem) -> Iterator[Breakpoint]:
    columns = Columns(problem.derived(exact_objective))
    stretch = Stretch(columns, np.zeros(problem.columns, int), None)
    while True:
        event = stretch.end()
        enclose = partial(_end_of, stretch.unsolved(), event)
        if event is None:
            yield Breakpoint(enclose, (), ())
            return
        name = (problem.names[event.column],)
        leaves = stretch.signs[event.column] != 0
        yield Breakpoint(enclose, (), name) if leaves else Breakpoint(enclose, name, ())
        stretch = stretch.after(event)


def _end_of(stretch: Stretch, event: Event | None, bits: Bits) -> Point:
    return stretch.unsolved().point(event, bits)
