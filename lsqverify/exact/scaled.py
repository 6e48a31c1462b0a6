"""A rational matrix kept as integers, with the units of its rows and columns taken out."""

from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq

from lsqverify.caching import cached_property
from lsqverify.exact.digit_matrix import DigitMatrix, as_integers
from lsqverify.exact.digits import MOST_DIGITS
from lsqverify.exact.numbers import (
    ONE,
    Indices,
    Integers,
    Rational,
    Rationals,
    bit_lengths,
    filled,
    objects,
    over_common_denominator,
)

Stored = Integers | DigitMatrix
_SHORT_BITS = 300
"""Longer numbers would give every entry of a matrix in digits too many places."""


def _common_units(first: Rationals, second: Rationals) -> tuple[Rationals, Integers, Integers]:
    """The largest units that divide both, and the multiples that restore each."""
    ratios = first / second
    up = objects([int(ratio.p) for ratio in ratios])
    down = objects([int(ratio.q) for ratio in ratios])
    return first / up, up, down


def _rescaled(matrix: Stored, rows: Integers, columns: Integers) -> Stored:
    """Times a multiple for each row and each column."""
    in_few_places = isinstance(matrix, DigitMatrix) and len(matrix.digits) <= MOST_DIGITS
    if in_few_places and _are_short(rows, columns):
        return DigitMatrix.of(matrix).scaled(rows[:, None]).scaled(columns[None, :])
    changed_rows, changed_columns = np.flatnonzero(rows != 1), np.flatnonzero(columns != 1)
    result = as_integers(matrix).copy()
    result[changed_rows] *= rows[changed_rows, None]
    result[:, changed_columns] *= columns[changed_columns]
    return result


def _are_short(*arrays: Integers) -> bool:
    return all(bit_lengths(array).max(initial=0) <= _SHORT_BITS for array in arrays)


def _added(first: Stored, second: Stored) -> Stored:
    """It stays in digits if one term is, and the other is not so long as to need very many."""
    integers = [term for term in (first, second) if not isinstance(term, DigitMatrix)]
    if len(integers) < 2 and _are_short(*integers):
        return DigitMatrix.of(first) + DigitMatrix.of(second)
    total: Integers = as_integers(first) + as_integers(second)
    return total


@dataclass(frozen=True, eq=False)
class ScaledMatrix:
    """The entries scale * row_units[i] * integers[i, j] * column_units[j]; units are positive."""

    stored: Stored
    row_units: Rationals
    column_units: Rationals
    scale: Rational = ONE
    """May be negative."""

    @cached_property
    def integers(self) -> Integers:
        return as_integers(self.stored)

    @classmethod
    def from_rationals(cls, values: Rationals) -> "ScaledMatrix":
        integers, unit = over_common_denominator(values)
        return cls(integers, filled(values.shape[0], ONE), filled(values.shape[1], ONE), unit)

    def __add__(self, other: "ScaledMatrix") -> "ScaledMatrix":
        rows, own_rows, other_rows = _common_units(self.row_units, other.row_units)
        columns, own_columns, other_columns = _common_units(self.column_units, other.column_units)
        ratio = self.scale / other.scale
        own = _rescaled(self.stored, own_rows * int(ratio.p), own_columns)
        total = _added(own, _rescaled(other.stored, other_rows * int(ratio.q), other_columns))
        return ScaledMatrix(total, rows, columns, self.scale / ratio.p)

    def scaled(self, factor: Rational) -> "ScaledMatrix":
        return replace(self, scale=self.scale * factor)

    def take(self, rows: Indices, columns: Indices) -> "ScaledMatrix":
        integers: Stored
        if isinstance(self.stored, DigitMatrix):
            integers = self.stored.take(rows, columns)
        else:
            integers = self.stored.take(rows, axis=0).take(columns, axis=1)
        return ScaledMatrix(integers, self.row_units[rows], self.column_units[columns], self.scale)

    def rationals(self) -> Rationals:
        entries: Rationals = self.integers * (self.scale * self.row_units)[:, None]
        entries *= self.column_units
        return entries

    def column(self, index: int) -> Rationals:
        unit = self.scale * self.column_units[index]
        stored = self.stored
        integers = stored.column(index) if isinstance(stored, DigitMatrix) else stored[:, index]
        entries: Rationals = self.row_units * integers * unit
        return entries

    def diagonal(self) -> Rationals:
        entries: Rationals = self.row_units * self.column_units * self.scale
        entries *= self.stored.diagonal()
        return entries

    def times(self, vector: Rationals) -> Rationals:
        multiples, unit = over_common_denominator(vector * self.column_units)
        if isinstance(self.stored, DigitMatrix):
            products = self.stored.times(multiples[:, None])[:, 0]
        else:
            used = np.flatnonzero(multiples)
            products = self.stored.take(used, axis=1).dot(multiples[used])
        entries: Rationals = self.row_units * products * (unit * self.scale)
        return entries

    def plus_diagonal(self, diagonal: Rationals) -> "ScaledMatrix":
        """For a symmetric matrix, whose row and column units are equal and stay so."""
        if not diagonal.any():
            return self
        added = diagonal / (self.scale * self.row_units * self.row_units)
        factors = objects([_root_multiple(int(entry.q)) for entry in added])
        entries = objects([int(entry.p) for entry in added * factors * factors])
        integers = _rescaled(self.stored, factors, factors)
        if isinstance(integers, DigitMatrix) and _are_short(entries):
            integers += DigitMatrix.from_diagonal(entries)
        else:
            integers = as_integers(integers)
            integers[np.diag_indices(len(entries))] += entries
        units = self.row_units * objects([fmpq(1, factor) for factor in factors])
        return ScaledMatrix(integers, units, units, self.scale)


def _root_multiple(denominator: int) -> int:
    """A small number whose square is a multiple of the denominator."""
    twos = (denominator & -denominator).bit_length() - 1
    return denominator >> (twos // 2)
