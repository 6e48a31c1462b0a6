"""Enclose xᵀβ or xᵀCx for every row x of a matrix, on BLAS.

The factors β or C are rounded to integers, and multiplied exactly by the digits of the rows. Every
line of digits adds one product below 2^42 to a sum, and there are at most BLOCK_ROWS lines.
"""

from collections.abc import Callable

import numpy as np

from lsqverify.exact import blas
from lsqverify.exact.digits import (
    DIGIT_BITS,
    carry_digits,
    cut_integers,
    join_places,
    places_for,
)
from lsqverify.exact.enclosures import Balls, Bits
from lsqverify.exact.layout import Layout
from lsqverify.exact.lines import workspace
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import (
    ONE,
    Floats,
    Integers,
    Rational,
    Rationals,
    binary_exponent,
    power_of_two,
)

_FEW_ENTRIES = 2000
"""Up to here Python's integers are quicker than cutting digits."""
_CHUNK_DIGITS = 200_000
_INTEGER_CHUNK = 200_000
"""Entries held as Python integers at a time."""
_LARGEST_FACTORS = 20_000_000
"""Entries in the banded matrix of the factors' digits."""


def forms(matrix: ExactMatrix, factors: Balls, bits: Bits) -> Balls:
    """xᵀβ for a vector of factors, and xᵀCx for a matrix. The results share one unit.

    Rounding adds about 2^-bits of the largest term to the radii, and nothing if bits is None.
    """
    if bits is None or matrix.rows * matrix.columns <= _FEW_ENTRIES:
        return _in_integers(matrix, factors, None)
    blas.require_gradual_underflow()
    blas.require_classical_products()
    mid, radius = np.empty((2, matrix.rows), dtype=object)
    left, part, unit = np.arange(matrix.rows), matrix, None
    centres, radii = factors.centres(), factors.radii()
    while len(left):
        sweep = _Sweep(part, centres, radii)
        unit = unit or power_of_two(binary_exponent(sweep.largest_term or ONE) - bits)
        done = left[:0]
        if sweep.prepare(unit):
            mid[left], missed = sweep.run()
            radius[left], done = sweep.radius, left[~missed]
        stalled = len(done) < 0.1 * len(left)
        left = left[missed] if len(done) else left
        if len(left) and (stalled or len(left) * matrix.columns <= _FEW_ENTRIES):
            rest = _in_integers(matrix.take_rows(left), factors, unit)
            mid[left], radius[left] = rest.mid, rest.radius
            break
        part = matrix.take_rows(left) if len(left) else part
    return Balls(mid, radius, unit)


def _in_integers(matrix: ExactMatrix, factors: Balls, unit: Rational | None) -> Balls:
    """Exact but for the factors' own radii, unless it must be given in a coarser unit."""
    if unit is None:
        return _exact_forms(matrix, factors)
    mids, radii, step = [], [], max(1, _INTEGER_CHUNK // matrix.columns)
    for start in range(0, matrix.rows, step):
        balls = _exact_forms(matrix.take_rows(slice(start, start + step)), factors)
        ratio = balls.unit / unit
        mids.append(balls.mid * int(ratio.p) // int(ratio.q))
        radii.append(balls.radius * int(ratio.p) // int(ratio.q) + 2)  # 1 for each division
    return Balls(np.concatenate(mids), np.concatenate(radii), unit)


def _exact_forms(matrix: ExactMatrix, factors: Balls) -> Balls:
    integers, units = matrix.integers
    if factors.mid.ndim == 1:
        return factors[:, None].in_one_unit(units).mapped(integers).ravelled()
    solved = factors.scaled(units).in_one_unit(units).mapped(integers)
    mid, radius = integers * solved.mid, abs(integers) * solved.radius
    return Balls(mid.sum(axis=1), radius.sum(axis=1), solved.unit)


_floor: Callable[[Rationals], Integers] = np.frompyfunc(lambda value: int(value.floor()), 1, 1)


class _Sweep:
    """One pass over the rows, for those that its digits hold."""

    def __init__(self, matrix: ExactMatrix, centres: Rationals, radii: Rationals) -> None:
        self._rows, self._layout = matrix.rows, Layout(matrix)
        reach: Integers = np.empty(matrix.columns, dtype=object)
        for strip in self._layout.strips:
            reach[strip.columns] = 1 << strip.bits
        self._is_quadratic, self._reach = centres.ndim == 2, int(reach.sum())
        units = self._layout.units
        if self._is_quadratic:
            units, reach = units[:, None] * units, reach[:, None] * reach
        self._factors = centres * units
        self.largest_term = (abs(self._factors) * reach).max()
        self._doubt = (radii * units * reach).sum()

    def prepare(self, unit: Rational) -> bool:
        """Round the factors for results in this unit. False if digits would not repay."""
        layout = self._layout
        # The entries of a row sum to less than the dropped places can hold. So each product by
        # the row turns an error of one lowest place into less than one unit of its result.
        self._dropped = int(places_for(self._reach.bit_length()))
        products = 2 if self._is_quadratic else 1
        integers = _floor(
            self._factors * (power_of_two(DIGIT_BITS * self._dropped * products) / unit)
        )
        # In each product, 1 for the error that comes in, and 1 for the places that it drops.
        self.radius = int((self._doubt / unit).ceil()) + 2 * products
        digits = cut_integers(integers.reshape(len(integers), -1))
        places, width = digits.shape[:2]
        self._places = places + self._dropped + 1
        size = self._places * width * layout.height
        if not layout.can_cut or layout.height > blas.BLOCK_ROWS or size > _LARGEST_FACTORS:
            return False
        banded = np.zeros((self._places, width, layout.height))
        for strip in layout.strips:
            for place in range(strip.places):
                first = strip.start + place * len(strip.columns)
                lines = slice(first, first + len(strip.columns))
                banded[place : place + places, :, lines] = digits[:, :, strip.columns]
        self._banded = banded.reshape(-1, layout.height)
        return True

    def run(self) -> tuple[Integers, np.ndarray]:
        results, missed = np.empty(self._rows, dtype=object), np.zeros(self._rows, dtype=bool)
        height = self._layout.height
        step = max(64, _CHUNK_DIGITS // max(height, len(self._banded)))
        store, scratch = workspace(height * step, height * step)
        with np.errstate(all="ignore"), blas.held_to_one_thread(height < 500):
            for start in range(0, self._rows, step):
                rows = slice(start, min(start + step, self._rows))
                digits = store[: height * (rows.stop - start)].reshape(height, -1)
                self._layout.cut(rows, digits, scratch, missed[rows])
                digits[:, np.flatnonzero(missed[rows])] = 0
                results[rows] = join_places(self._form(digits).astype(np.int64))
        return results, missed

    def _form(self, digits: Floats) -> Floats:
        sums = self._shortened((self._banded @ digits).reshape(self._places, -1, digits.shape[1]))
        if not self._is_quadratic:
            return sums[:, 0]
        total = np.zeros((len(sums) + self._dropped, digits.shape[1]))
        for strip in self._layout.strips:
            part = sums[:, strip.columns]
            for place, entries in enumerate(strip.view(digits)):
                total[place : place + len(sums)] += np.einsum("pcr,cr->pr", part, entries)
        return self._shortened(total)

    def _shortened(self, sums: Floats) -> Floats:
        carry_digits(sums, np.empty(sums.shape[1:]))
        return sums[self._dropped :]
