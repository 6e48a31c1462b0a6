"""Cut columns into digits so short that BLAS multiplies them without rounding.

A digit is an integer of magnitude at most 2^21, held as a float64. An array of digits has the
axes (place, column, row), least significant place first, in base 2^22.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqverify.exact.matrix import PAIR, Block, odd_parts
from lsqverify.exact.numbers import (
    ONE,
    Floats,
    Integers,
    Mask,
    Rationals,
    bit_lengths,
    filled,
    objects,
    power_of_two,
)

DIGIT_BITS = 22
BASE = float(1 << DIGIT_BITS)
FLOAT_PLACES = 45
"""Fewer than 1022 / 22: in units of the highest of so many places, the lowest cannot underflow."""
MOST_DIGITS = 40
"""Of an entry that is cut. Fewer still, so they never hold a value that has underflowed."""
_SECOND_PASS_COST = 30_000
"""The fixed cost of another pass, in rows of a one-digit product."""

_FEW_ROWS = 4000
"""Up to here one more digit costs less than another pass."""
_FEW_SUMS = 200
"""Below this, joining digits in Python's integers is quicker than packing them into bytes."""
_SAMPLE_ROWS, _TOP_ROWS = 128, 2049
"""Rows that are looked at to choose the number of digits, and the size of the top one."""
_ROWS_PER_COLUMN = 256
_OUTLIER_BITS = 5 * DIGIT_BITS
_OUTLIER_SHARE, _USUAL_HEADROOM = 16, 12
"""Where a column spans more bits, the top sixteenth of it gets only 12 bits above the rest."""
_LEAST_TOP = -1000
"""Keeps the scaling factors finite."""
_MISSED_ROW_COST = 1.5
"""Of a row in a later pass, which must be gathered, against one in the first."""

Exponents = NDArray[np.integer[Any]]


def places_for(bits: Any) -> Any:
    """How many digits hold any integer of magnitude at most 2^bits."""
    return bits // DIGIT_BITS + 1


def multiply_digits(short: Floats, long: Floats, out: Floats, scratch: Floats) -> None:
    """Write the digits of short * long. `out` must have `places_for` the product."""
    # A place gathers at most MOST_DIGITS products below 2^42 and one carry: all exact.
    places = len(long)
    np.multiply(long, short[0], out=out[:places])
    out[places:] = 0
    term = scratch[: long.size].reshape(long.shape)
    for place in range(1, len(short)):
        out[place : place + places] += np.multiply(long, short[place], out=term)
    carry_digits(out, term[0])


def carry_digits(sums: Floats, carry: Floats) -> None:
    """Turn whole numbers below 2^53 into digits, in place. The top place keeps what is left."""
    for place in range(len(sums) - 1):
        np.rint(np.multiply(sums[place], 1 / BASE, out=carry), out=carry)
        sums[place + 1] += carry
        sums[place] -= np.multiply(carry, BASE, out=carry)


def peel(rest: Floats, out: Floats) -> None:
    """`rest` comes in units of the top place, and leaves in units of the lowest."""
    for place in range(len(out) - 1, 0, -1):
        rest -= np.rint(rest, out=out[place])
        rest *= BASE
    np.rint(rest, out=out[0])


def join_places(sums: NDArray[Any]) -> Integers:
    """Σ sums[k]·2^(22k) along the first of two axes."""
    if sums.dtype == object or sums.shape[1] < _FEW_SUMS:
        powers = objects([1 << (DIGIT_BITS * place) for place in range(len(sums))])
        joined: Integers = sums.T.astype(object).dot(powers)  # not @: see `multiply`
        return joined
    # Carry into plain bit fields, and read those as bytes: far fewer Python objects.
    places = len(sums) + 2  # enough for the carry out of an int64
    words = np.zeros((DIGIT_BITS * places // 64 + 1, sums.shape[1]), dtype=np.uint64)
    carry = np.zeros(sums.shape[1], dtype=np.int64)
    for place in range(places):
        if place < len(sums):
            carry += sums[place]
        field = (carry & ((1 << DIGIT_BITS) - 1)).view(np.uint64)
        carry >>= DIGIT_BITS
        word, bit = divmod(DIGIT_BITS * place, 64)
        words[word] |= field << bit
        if bit + DIGIT_BITS > 64:
            words[word + 1] |= field >> (64 - bit)
    data = words[::-1].T.astype(">u8", order="C").view(f"V{8 * len(words)}").ravel().tolist()
    joined = np.fromiter(map(int.from_bytes, data), dtype=object, count=len(data))
    joined[carry < 0] -= 1 << (DIGIT_BITS * places)
    return joined


class Cutter(ABC):
    """Cuts columns into multiples of `units` of magnitude at most 2^bits."""

    bits: int
    units: Rationals

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.arrays = [block.values for block in blocks]
        self.units = np.concatenate([block.units for block in blocks])
        self.degree = blocks[0].degree
        ends = np.cumsum([len(block.units) for block in blocks]).tolist()
        self.spans = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]

    @abstractmethod
    def cut(self, rows: slice, out: Floats, scratch: Floats) -> Mask:
        """Write the digits of these rows, and mark the rows that the digits do not equal."""


class IntegerCutter(Cutter):
    def __init__(self, blocks: Sequence[Block]) -> None:
        super().__init__(blocks)
        self.bits = max(int(bit_lengths(array).max()) for array in self.arrays)

    def cut(self, rows: slice, out: Floats, scratch: Floats) -> Mask:
        if self.bits <= 53:
            rest = scratch[: out[0].size].reshape(out[0].shape)
            for array, span in zip(self.arrays, self.spans, strict=True):
                rest[span] = array[rows].T
            rest *= BASE ** (1 - len(out))
            peel(rest, out)
        else:
            self._cut_bytes(rows, out)
        return np.zeros(out.shape[2], dtype=bool)

    def _cut_bytes(self, rows: slice, out: Floats) -> None:
        # Adding half the base at every place turns balanced digits into plain bit fields.
        half, places = 1 << (DIGIT_BITS - 1), len(out)
        offset = sum(half << (DIGIT_BITS * place) for place in range(places))
        length = DIGIT_BITS * places // 8 + 4
        to_bytes: Callable[..., bytes] = int.to_bytes
        for array, span in zip(self.arrays, self.spans, strict=True):
            lifted = (array[rows].T + offset).ravel().tolist()
            data = b"".join(map(to_bytes, lifted, repeat(length), repeat("little")))
            for place in range(places):
                byte, bit = divmod(DIGIT_BITS * place, 8)
                field = np.ndarray(len(lifted), "<u4", data, byte, (length,)) >> bit
                if place < places - 1:
                    field &= 2 * half - 1
                out[place, span] = field.reshape(-1, out.shape[2])
        out -= half


def cut_integers(integers: Integers) -> Floats:
    """The digits of a matrix of Python ints."""
    cutter = IntegerCutter([Block(integers, filled(integers.shape[1], ONE))])
    digits = np.empty((places_for(cutter.bits), *integers.shape[::-1]))
    cutter.cut(slice(None), digits, np.empty(digits[0].size))
    return digits


class PairCutter(Cutter):
    def __init__(self, blocks: Sequence[Block]) -> None:
        super().__init__(blocks)
        reach = max(
            sum(abs(array[half]).max() for half in ("high", "low")) for array in self.arrays
        )
        self.bits = int(np.frexp(reach)[1])

    def cut(self, rows: slice, out: Floats, scratch: Floats) -> Mask:
        rest, low = scratch[: out[0].size].reshape(out[0].shape), np.empty_like(out)
        for half, digits in (("high", out), ("low", low)):
            for array, span in zip(self.arrays, self.spans, strict=True):
                np.multiply(array[half][rows].T, BASE ** (1 - len(out)), out=rest[span])
            peel(rest, digits)
        out += low
        carry_digits(out, rest)
        return np.zeros(out.shape[2], dtype=bool)


class FloatCutter(Cutter):
    """Sizes its digits on a sample. Rows with larger or finer entries wait for another pass."""

    def __init__(self, blocks: Sequence[Block], skips_zeros: bool) -> None:
        """If the product `skips_zeros`, a lowest place that few entries need is nearly free."""
        super().__init__(blocks)
        rows = len(self.arrays[0])
        sample = np.concatenate([array[:: rows // _SAMPLE_ROWS + 1] for array in self.arrays], 1)
        tops, needed = _tops_and_bits(sample, self._likely_tops(skips_zeros))
        # The rows outside the sample may need so many more bits.
        unseen = (rows // len(sample)).bit_length() + 2 if len(sample) < rows else 0
        if rows <= _FEW_ROWS and not skips_zeros:
            needed += unseen
        self.bits = _cheapest_bits(needed, rows)
        is_short = self.bits < needed.max() + unseen
        if skips_zeros and is_short and places_for(self.bits) < MOST_DIGITS:
            self.bits += DIGIT_BITS
        if self.degree > 1:  # every spare bit would be multiplied by the degree
            self.bits = int(needed[needed <= self.bits].max(initial=0))
        top_bits = self.bits % DIGIT_BITS
        self.top_limit = 2.0**top_bits
        self.factors = np.ldexp(1.0, top_bits - tops)[:, None]
        self.may_underflow = bool(self.factors.min() < 1)
        self.units = self.units * objects([power_of_two(top - self.bits) for top in tops.tolist()])

    def _likely_tops(self, generous: bool) -> Exponents:
        """For each column, an exponent that few entries reach, if any."""
        rows = len(self.arrays[0])
        # Another pass costs more than a look at every row, until they far outnumber the columns.
        step = 1 if rows <= _ROWS_PER_COLUMN * len(self.units) else rows // _TOP_ROWS + 1
        parts = (array[::step] for array in self.arrays)
        fractions, tops = np.frexp(np.concatenate([np.maximum(a.max(0), -a.min(0)) for a in parts]))
        if step > 1:  # the rows that were not seen may be somewhat larger
            tops[fractions > (0.6 if generous else 0.8)] += 1
        exponents: Exponents = tops
        return exponents

    def cut(self, rows: slice, out: Floats, scratch: Floats) -> Mask:
        rest = scratch[: out[0].size].reshape(out[0].shape)
        for array, span in zip(self.arrays, self.spans, strict=True):
            rest[span] = array[rows].T
        rest *= self.factors
        missed = np.zeros(rest.shape[1], dtype=bool)
        if self.may_underflow and not rest.all():
            for array, span in zip(self.arrays, self.spans, strict=True):
                missed |= ((rest[span] == 0) & (array[rows].T != 0)).any(axis=0)
        if rest.max() > self.top_limit or rest.min() < -self.top_limit:
            missed |= (np.abs(rest, out=out[0]) > self.top_limit).any(axis=0)
            rest[:, missed] = 0
        peel(rest, out)
        missed |= (out[0] != rest).any(axis=0)
        return missed


def cutter_for(blocks: Sequence[Block], skips_zeros: bool) -> Cutter:
    """For blocks that hold one kind of value."""
    if blocks[0].holds_floats:
        return FloatCutter(blocks, skips_zeros)
    return PairCutter(blocks) if blocks[0].values.dtype == PAIR else IntegerCutter(blocks)


def _tops_and_bits(sample: Floats, tops: Exponents) -> tuple[Exponents, Exponents]:
    """The exponent that each column's digits reach, and the bits that each sampled row needs."""
    lowest = odd_parts(sample)[1]
    if (tops - lowest).max() >= _OUTLIER_BITS:  # a few huge entries must not lengthen every row
        usual = np.sort(abs(sample), axis=0)[-1 - len(sample) // _OUTLIER_SHARE]
        tops = np.where(usual, np.minimum(tops, np.frexp(usual)[1] + _USUAL_HEADROOM), tops)
    tops = np.maximum(tops, _LEAST_TOP)
    return tops, (tops - lowest).max(axis=1).clip(0)


def _cheapest_bits(needed: Exponents, rows: int) -> int:
    """Weigh one more digit for every row against another pass over the rows left out."""
    places = places_for(needed)
    choices = np.arange(1, min(places.max(), MOST_DIGITS) + 1)
    left_out = places > choices[:, None]
    later = _MISSED_ROW_COST * (left_out * (places + 1) ** 2).mean(axis=1)
    costs = choices**2 + later + left_out.any(axis=1) * (_SECOND_PASS_COST / rows)
    return int(choices[costs.argmin()]) * DIGIT_BITS - 1
