"""Enclosures of real numbers, and the effort ladder that narrows them until they decide."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from flint import fmpq

from lsqverify.errors import LsqverifyError
from lsqverify.exact.numbers import (
    ONE,
    ZERO,
    Integers,
    Rational,
    Rationals,
    binary_exponent,
    filled,
    objects,
    over_common_denominator,
    power_of_two,
)
from lsqverify.exact.products import matmul

T = TypeVar("T")
Bits = int | None
"""The relative accuracy to work to, in norm. None asks for the exact value."""
Bounds = tuple[int, int, int]
"""The numerators of a lower and an upper bound, and their positive denominator."""
GUARD_BITS = (40, 300, 2400)


class Undecided(Exception):
    """The enclosure is too wide to answer. Only `settle` sees this."""


def settle(attempt: Callable[[Bits], T], bits: int) -> T:
    """Try with more and more guard bits, then exactly, which decides every zero and tie."""
    for effort in (*(bits + guard for guard in GUARD_BITS), None):
        try:
            return attempt(effort)
        except Undecided:
            continue
    raise LsqverifyError("A square root lies too close to a tie. Ask for one more digit.")


@dataclass(frozen=True, eq=False)
class Balls:
    """The claim |truth - mid * unit| <= radius * unit, entry by entry.

    `unit` is positive: one rational, or an array that broadcasts against `mid`.
    """

    mid: Integers
    radius: Integers
    unit: Any

    @classmethod
    def exactly(cls, values: Rationals) -> "Balls":
        mid, unit = over_common_denominator(values)
        return cls(mid, np.zeros_like(mid), unit)

    @classmethod
    def around(cls, centres: Rationals, radii: Rationals) -> "Balls":
        """A vector, with a unit for each entry."""
        denominators = objects([c.q.lcm(r.q) for c, r in zip(centres, radii, strict=True)])
        mid, radius = (
            objects([int(v.p) for v in part * denominators]) for part in (centres, radii)
        )
        return cls(mid, radius, ONE / denominators)

    def __getitem__(self, index: Any) -> "Balls":
        unit = self._units()[index] if np.ndim(self.unit) else self.unit
        return Balls(self.mid[index], self.radius[index], unit)

    def _units(self) -> Rationals:
        return np.broadcast_to(objects(self.unit), self.mid.shape)

    def scaled(self, factor: Any) -> "Balls":
        return Balls(self.mid, self.radius, self.unit * factor)

    def ravelled(self) -> "Balls":
        """Of a single column with a single unit."""
        return Balls(self.mid.ravel(), self.radius.ravel(), self.unit)

    def mapped(self, matrix: Integers) -> "Balls":
        """matrix @ self, for a matrix of balls whose unit is the same down each column."""
        # Bounding a row by its largest radius spares a second matrix product.
        radius = np.outer(abs(matrix).sum(axis=1), self.radius.max(axis=0, initial=0))
        return Balls(matmul(matrix, self.mid), radius, self.unit)

    def in_one_unit(self, factors: Rationals) -> "Balls":
        """Row i times factors[i], over a single unit."""
        multiples, unit = over_common_denominator(self.unit * factors[:, None])
        return Balls(self.mid * multiples, self.radius * abs(multiples), unit)

    def placed(self, indices: Any, others: Rationals) -> "Balls":
        """A vector with these balls at the indices, and the exact values of `others` elsewhere."""
        mid, radius = np.zeros((2, len(others)), dtype=object)
        unit = filled(len(others), ONE)
        for j in np.flatnonzero(others):
            mid[j], unit[j] = int(others[j].p), fmpq(1, others[j].q)
        mid[indices], radius[indices], unit[indices] = self.mid, self.radius, self.unit
        return Balls(mid, radius, unit)

    def centres(self) -> Rationals:
        centres: Rationals = self._units() * self.mid
        return centres

    def radii(self) -> Rationals:
        radii: Rationals = self._units() * self.radius
        return radii

    def intervals(self) -> list["Interval"]:
        pairs = zip(self.centres().flat, self.radii().flat, strict=True)
        return [Interval(centre - radius, centre + radius) for centre, radius in pairs]

    def bounds(self) -> Iterator[Bounds]:
        previous, numerator, denominator = None, 1, 1
        for mid, radius, unit in zip(
            self.mid.flat, self.radius.flat, self._units().flat, strict=True
        ):
            if unit is not previous:
                previous, numerator, denominator = unit, int(unit.p), int(unit.q)
            yield (mid - radius) * numerator, (mid + radius) * numerator, denominator


@dataclass(frozen=True)
class Interval:
    """The claim low <= truth <= high, with arithmetic that rounds nothing."""

    low: Rational
    high: Rational

    @classmethod
    def of(cls, value: Any) -> "Interval":
        return value if isinstance(value, Interval) else cls(ZERO + value, ZERO + value)

    def __add__(self, other: Any) -> "Interval":
        other = Interval.of(other)
        return Interval(self.low + other.low, self.high + other.high)

    def __sub__(self, other: Any) -> "Interval":
        other = Interval.of(other)
        return Interval(self.low - other.high, self.high - other.low)

    def __mul__(self, other: Any) -> "Interval":
        other = Interval.of(other)
        corners = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Interval(min(corners), max(corners))

    def __truediv__(self, other: Any) -> "Interval":
        other = Interval.of(other)
        if other.low <= 0 <= other.high:
            raise Undecided
        return self * Interval(1 / other.high, 1 / other.low)

    def sign(self) -> int:
        if self.low > 0 or self.high < 0:
            return 1 if self.low > 0 else -1
        if self.low == self.high:
            return 0
        raise Undecided

    def sqrt(self, bits: int) -> "Interval":
        """Exact where the root is rational, and otherwise widened by about 2^-bits."""
        if self.low < 0:
            raise Undecided
        return Interval(_root_bounds(self.low, bits)[0], _root_bounds(self.high, bits)[1])

    def bounds(self) -> Bounds:
        (low, high), unit = over_common_denominator(objects([self.low, self.high]))
        return low, high, int(unit.q)


def total(terms: Iterable[Interval]) -> Interval:
    return sum(terms, Interval.of(0))


def _root_bounds(value: Rational, bits: int) -> tuple[Rational, Rational]:
    if value.p.is_square() and value.q.is_square():
        root = fmpq(value.p.isqrt(), value.q.isqrt())
        return root, root
    unit = power_of_two(binary_exponent(value) // 2 - bits)
    below = math.isqrt(int((value / (unit * unit)).floor()))
    return below * unit, (below + 1) * unit
