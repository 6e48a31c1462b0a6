"""The least-norm minimiser of a sparse sum of squares, enclosed and correctly rounded."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from lsqverify import limits
from lsqverify.caching import cached_property
from lsqverify.errors import LimitError
from lsqverify.exact.enclosures import GUARD_BITS, Balls, Bits, Bounds, Undecided
from lsqverify.exact.long import Long
from lsqverify.exact.numbers import ONE, Floats, Indices, Mask, filled, objects, power_of_two
from lsqverify.exact.places import PLACE_BITS
from lsqverify.exact.rounding import round_floats
from lsqverify.kernel.sparse.equations import LeastNorm, SparseEquations, SparseProposer
from lsqverify.kernel.sparse.exact_values import ExactValues
from lsqverify.problem.sparse_data import SparseData

T = TypeVar("T")
_USUAL_SPREAD = 30
"""In bits, from the largest coefficient to the smallest."""
_CLOSER_LOOK = 1 << 27
"""Bits times columns that may be spent on telling a tiny coefficient from zero: a few seconds."""
_MOST_EXTRA_BITS = 20_000
_NORMAL_RANGE = 1e-280, 1e300


class SparseMinimiser:
    """Proves that each enclosure holds the minimiser of least norm.

    An enclosure is a vector and one radius, 2^radius, in the variables x of the data.
    """

    def __init__(
        self, data: SparseData, in_norm: Mask, names: Sequence[str], proposer: SparseProposer
    ) -> None:
        self.data, self._names = data, names
        equations = SparseEquations(data.gram, proposer)
        self.equations: SparseEquations = equations
        self._particular, self._least_norm = equations.particular(data.rhs), None
        if equations.null_vectors:
            metric = Long.of(in_norm.astype(float), 2 * data.shifts)
            self._least_norm = LeastNorm(equations.null_vectors, metric, proposer)
        self.exact = ExactValues(data, in_norm, equations, self._least_norm, proposer)
        sizes = (data.rhs.exponents() - data.gram.diagonal().exponents())[data.rhs.nonzero()]
        self.top = int(sizes.max()) if len(sizes) else 0
        """Roughly the exponent of the largest entry. It only guides the effort."""
        self._best: tuple[Long, int] | None = None
        self._separated: dict[int, tuple[Long, int]] = {}

    def within(self, radius: int) -> tuple[Long, int]:
        """An enclosure with at most this radius."""
        if self._best is None or self._best[1] > radius:
            digits = (self.top - radius) // PLACE_BITS * self.data.size
            what = "The number of 20-bit digits in the coefficients"
            limits.require_at_most(digits, limits.LONG_DIGITS, what, "Ask for fewer digits.")
            start, least_norm = self._particular, self._least_norm
            self._best = least_norm.within(start, radius) if least_norm else start(radius), radius
        return self._best

    def separated(self, bits: int) -> tuple[Long, int]:
        """An enclosure in which each entry is known exactly, or has this many bits of its own."""
        if bits not in self._separated:
            mid, radius = self.within(self.top - bits - _USUAL_SPREAD)
            while True:
                least = mid.exponents() - 3  # |entry| > 2^least
                short = ~self.exact.is_known & (least - bits < radius)
                if not short.any():
                    break
                if (maybe_zero := short & (least <= radius)).any():
                    mid, radius = self._look_closer(maybe_zero, bits, "zero")
                else:
                    mid, radius = self.within(int(least[short].min()) - bits - 1)
            self._separated[bits] = mid, radius
        return self._separated[bits]

    def _look_closer(self, wanted: Mask, bits: int, doubt: str) -> tuple[Long, int]:
        """Find these entries exactly, or else narrow the enclosure, or else refuse."""
        mid, radius = self.within(self.top - bits)
        if self.exact.decide(wanted, mid, radius):
            return mid, radius
        spent = self.top - radius
        most = bits + min(max(GUARD_BITS[1], _CLOSER_LOOK // self.data.size), _MOST_EXTRA_BITS)
        if self.data.size <= limits.SYSTEM_SIZE:
            most = min(most, bits + GUARD_BITS[2])
        if spent < most:
            return self.within(self.top - min(3 * spent, most))
        self.exact.from_dense_parts(wanted & ~self.exact.is_known, limits.SYSTEM_SIZE)
        if len(left := np.flatnonzero(wanted & ~self.exact.is_known)):
            others = f" and {len(left) - 1:,} more" if len(left) > 1 else ""
            raise LimitError(
                f"Could not decide whether {self._names[left[0]]}{others} must be {doubt}: "
                f"{spent * 3 // 10:,} digits of the largest coefficient leave it open, and this "
                "sparse problem is too large to solve in fractions. `check` does not need to know."
            )
        return mid, radius

    def _marks(self, columns: Indices) -> Mask:
        marks = np.zeros(self.data.size, dtype=bool)
        marks[columns] = True
        return marks

    def balls(self, columns: Indices, mid: Long, radius: int) -> Balls:
        """Of the coefficients β themselves."""
        integers, exponent = mid[columns].integers()
        lowest = min(exponent, radius)
        shifts, places = np.unique(self.data.shifts[columns], return_inverse=True)
        units = objects([power_of_two(shift + lowest) for shift in shifts.tolist()])[places]
        balls = Balls(
            integers << (exponent - lowest), filled(len(columns), 1 << (radius - lowest)), units
        )
        for k in np.flatnonzero(self.exact.is_known[columns]).tolist():
            value = self.exact.values[columns[k]] * self.data.units[columns[k]]
            balls.mid[k], balls.radius[k], units[k] = int(value.p), 0, ONE / value.q
        return balls

    def enclose(self, bits: Bits) -> Balls:
        """With a Python object for each coefficient."""
        everything = self.data.everything
        if bits is not None:
            return self.balls(everything, *self.separated(bits))
        while not self.exact.is_known.all():
            self._look_closer(~self.exact.is_known, GUARD_BITS[1], "a short fraction")
        return self.balls(everything, *self.within(self.top))

    def settled(
        self, columns: Indices, bits: int, rounding: Callable[[Iterable[Bounds]], Sequence[T]]
    ) -> list[T]:
        """These coefficients, rounded to at most this many bits."""
        enclosure, results = self.separated(bits + GUARD_BITS[0]), dict[int, T]()
        left = columns
        while len(left):
            undecided = []
            for column, bounds in zip(
                left.tolist(), self.balls(left, *enclosure).bounds(), strict=True
            ):
                try:
                    (results[column],) = rounding([bounds])
                except Undecided:
                    undecided.append(column)
            if len(left := np.array(undecided)):
                enclosure = self._look_closer(
                    self._marks(left), bits, "halfway between two roundings"
                )
        return [results[column] for column in columns.tolist()]

    @cached_property
    def floats(self) -> Floats:
        """Every coefficient, correctly rounded."""
        (mid, radius), shifts = self.separated(53 + GUARD_BITS[0]), self.data.shifts
        near = mid.floats(shifts)
        normal = (abs(near) > _NORMAL_RANGE[0]) & (abs(near) < _NORMAL_RANGE[1])
        near[~normal] = 0
        error = (mid - Long.of(near, -shifts)).floats(shifts)
        with np.errstate(all="ignore"):
            nearest = near + error
            # The error is a few gaps at most, so this is right to far less than the margin.
            away = abs(near - nearest + error) + np.ldexp(1.0, (radius + shifts).clip(-1070, 1020))
            gap = abs(nearest - np.nextafter(nearest, 0))
            sure = normal & ~self.exact.is_known & (away < (0.5 - 2.0**-30) * gap)
        known = np.flatnonzero(self.exact.is_known)
        zeros = known[~self.exact.values[known].astype(bool)]
        nearest[zeros], sure[zeros] = 0, True
        nearest[~sure] = self.settled(np.flatnonzero(~sure), 53, round_floats)
        return nearest
