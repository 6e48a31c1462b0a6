"""A matrix of exact values, held in floats wherever floats can hold them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqverify.caching import cached_property
from lsqverify.exact.numbers import (
    ONE,
    Floats,
    Indices,
    Integers,
    Rational,
    Rationals,
    binary_exponent,
    bit_lengths,
    divide,
    filled,
    multiply,
    objects,
    over_common_denominator,
    power_of_two,
    rational,
    scaled_floats,
    to_float,
)

_NO_BITS = 1 << 20
_ONE_FLOAT = np.float64(1).tobytes()
NORMALISED_ERROR = 2.0**-44
"""Of an entry of `normalised`: four roundings for each of at most 100 factors, all below 1."""
PAIR = np.dtype([("high", np.float64), ("low", np.float64)])
"""A long integer as the sum of two whole floats: far quicker than a Python int."""


def odd_parts(values: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Odd m and e with values = m * 2^e. A zero gets m = 0 and an e above any other."""
    fractions, exponents = np.frexp(values.astype(np.float64, copy=False))
    mantissas = (fractions * 2.0**53).astype(np.int64)
    zeros = np.bitwise_count((mantissas & -mantissas) - 1).astype(np.int64)
    return mantissas >> zeros, np.where(mantissas, exponents + zeros - 53, _NO_BITS)


def _powers(columns: NDArray[Any], degree: int) -> NDArray[Any]:
    """Each entry of the last axis followed by its powers up to the degree."""
    if degree == 1:
        return columns
    repeated = np.repeat(columns[..., None], degree, axis=-1)
    return np.multiply.accumulate(repeated, axis=-1).reshape(*columns.shape[:-1], -1)


@dataclass(frozen=True, eq=False)
class Block:
    """The columns (values[:, j] * units[j])^k, for each j and then k = 1..degree."""

    values: NDArray[Any]
    """Finite floats, int64s that floats hold exactly, Python ints, or PAIRs."""
    units: Rationals
    """Positive."""
    degree: int = 1

    @property
    def width(self) -> int:
        return len(self.units) * self.degree

    @property
    def holds_floats(self) -> bool:
        return self.values.dtype.kind in "fi"

    def unpaired(self) -> "Block":
        """The same entries in values that NumPy can compare."""
        if self.values.dtype != PAIR:
            return self
        whole = np.frompyfunc(int, 1, 1)
        return replace(self, values=whole(self.values["high"]) + whole(self.values["low"]))

    @property
    def is_plain(self) -> bool:
        """Whether the stored floats are the entries themselves."""
        return self.holds_floats and self.degree == 1 and bool((self.units == ONE).all())

    def integers(self) -> tuple[Integers, Rationals]:
        values, units = self.unpaired().values, self.units
        if self.holds_floats:
            mantissas, exponents = odd_parts(values)
            lowest = exponents.min(axis=0)
            lowest[lowest == _NO_BITS] = 0
            values = mantissas.astype(object) << (exponents - lowest)
            units = units * objects([power_of_two(low) for low in lowest.tolist()])
        return _powers(values, self.degree), _powers(units, self.degree)

    def floats(self) -> Floats:
        if self.is_plain:
            return self.values.astype(np.float64, copy=False)
        integers, units = self.integers()
        numerators = integers * objects([int(unit.p) for unit in units])
        denominators = objects([int(unit.q) for unit in units])
        with np.errstate(all="ignore"):
            rounded: Floats = np.frompyfunc(divide, 2, 1)(numerators, denominators).astype(float)
        return rounded

    def normalised(self) -> tuple[Floats, NDArray[np.int64]]:
        if self.holds_floats:
            exponents = np.frexp(abs(self.values).max(axis=0))[1].astype(np.int64)
            # Quicker than ldexp, and in two steps because one factor could overflow.
            small = self.values * np.ldexp(1.0, -(exponents // 2))
            small *= np.ldexp(1.0, exponents // 2 - exponents)
        else:
            integers = self.unpaired().values
            exponents = bit_lengths(abs(integers).max(axis=0))
            small = scaled_floats(integers, exponents)
        if (self.units != ONE).any():
            shifts = [binary_exponent(unit) + 1 for unit in self.units]
            small *= [
                to_float(u / power_of_two(s)) for u, s in zip(self.units, shifts, strict=True)
            ]
            exponents += shifts
        return _powers(small, self.degree), np.outer(exponents, range(1, self.degree + 1)).ravel()


class ExactMatrix:
    """Blocks of columns, side by side."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = tuple(blocks)
        self.rows = len(self.blocks[0].values)
        self.columns = sum(block.width for block in self.blocks)

    @classmethod
    def scaled(cls, values: NDArray[Any], units: Sequence[Any] | None = None) -> "ExactMatrix":
        """The entries values[i, j] * units[j], for values as in `Block` and positive units."""
        if units is None:
            return cls([Block(values, filled(values.shape[1], ONE))])
        return cls([Block(values, objects([rational(unit) for unit in units]))])

    @classmethod
    def from_rationals(cls, values: Rationals) -> "ExactMatrix":
        integers, units = zip(*map(over_common_denominator, values.T), strict=True)
        return cls([Block(np.stack(integers, axis=1), objects(units))])

    @classmethod
    def from_integers(cls, integers: Integers, unit: Rational) -> "ExactMatrix":
        return cls([Block(integers, filled(integers.shape[1], unit))])

    @classmethod
    def ones(cls, rows: int) -> "ExactMatrix":
        return cls.scaled(np.ndarray((rows, 1), buffer=_ONE_FLOAT, strides=(0, 0)))

    @classmethod
    def zeros(cls, rows: int, columns: int) -> "ExactMatrix":
        return cls.scaled(np.broadcast_to(0.0, (rows, columns)))

    @classmethod
    def hstack(cls, matrices: Sequence["ExactMatrix"]) -> "ExactMatrix":
        return cls([block for matrix in matrices for block in matrix.blocks])

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def holds_floats(self) -> bool:
        """With no powers."""
        return all(block.holds_floats and block.degree == 1 for block in self.blocks)

    def powers(self, degree: int) -> "ExactMatrix":
        return ExactMatrix([replace(block, degree=degree) for block in self.blocks])

    def copy(self) -> "ExactMatrix":
        return ExactMatrix([replace(b, values=b.values.copy(order="K")) for b in self.blocks])

    def take_rows(self, rows: Indices | slice) -> "ExactMatrix":
        return ExactMatrix([replace(block, values=block.values[rows]) for block in self.blocks])

    def take_columns(self, columns: Indices) -> "ExactMatrix":
        """The columns at these ascending indices."""
        if len(columns) == self.columns:
            return self
        blocks, start = [], 0
        for block in self.blocks:
            local = columns[(columns >= start) & (columns < start + block.width)] - start
            start += block.width
            if len(local):
                values, units = (
                    block.integers() if block.degree > 1 else (block.values, block.units)
                )
                blocks.append(Block(values[:, local], units[local]))
        return ExactMatrix(blocks)

    def transposed(self) -> "ExactMatrix":
        if all(block.is_plain for block in self.blocks):
            return ExactMatrix.scaled(self.floats().T)
        integers, units = self.integers
        multiples, unit = over_common_denominator(units)
        return ExactMatrix.from_integers((integers * multiples).T, unit)

    @cached_property
    def integers(self) -> tuple[Integers, Rationals]:
        """Integers, and each column's unit."""
        blocks = self.blocks
        if len(blocks) > 1 and self.holds_floats:
            units = np.concatenate([block.units for block in blocks])
            return Block(_join([block.values for block in blocks]), units).integers()
        integers, all_units = zip(*(block.integers() for block in blocks), strict=True)
        return _join(integers), np.concatenate(all_units)

    def rationals(self) -> Rationals:
        integers, units = self.integers
        entries: Rationals = integers * units
        return entries

    def floats(self) -> Floats:
        """Each entry correctly rounded. The result may share memory with this matrix."""
        return _join([block.floats() for block in self.blocks])

    @cached_property
    def normalised(self) -> tuple[Floats, NDArray[np.int64]]:
        """Entries over 2^exponents[j], to NORMALISED_ERROR. |entry| < 2^exponents[j] exactly."""
        small, exponents = zip(*(block.normalised() for block in self.blocks), strict=True)
        return _join(small), np.concatenate(exponents)

    def magnitude_bounds(self) -> Rationals:
        """For each column, a power of two above all its entries."""
        exponents, positions = np.unique(self.normalised[1], return_inverse=True)
        return objects([power_of_two(exponent) for exponent in exponents.tolist()])[positions]

    def times(self, vector: Rationals) -> "ExactMatrix":
        """The product with a vector, as one column."""
        used = np.flatnonzero(vector)
        if not len(used):
            return ExactMatrix.scaled(np.zeros((self.rows, 1)))
        whole = self if 2 * len(used) > self.columns else None
        integers, units = (whole or self.take_columns(used)).integers
        multiples, unit = over_common_denominator(units * (vector if whole else vector[used]))
        return ExactMatrix.from_integers(multiply(integers, multiples[:, None]), unit)


def _join(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
