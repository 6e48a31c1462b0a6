"""Vectors and sparse matrices of long binary numbers, with no Python object for each entry.

A number is Σ digit·2^(20·place), and each place holds one int64 array of digits. Digits lie in
[−2^19, 2^19), which makes them unique: a number is zero just when all its digits are. They are
shorter than those of a `DigitMatrix`, so that sums of millions of products fit in an int64.
"""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from lsqverify import limits
from lsqverify.exact.matrix import PAIR
from lsqverify.exact.numbers import (
    ZERO,
    Floats,
    Integers,
    Rational,
    Rationals,
    objects,
    power_of_two,
)
from lsqverify.exact.places import NO_EXPONENT, PLACE_BITS, cut_floats, cut_integers, shifted

MOST_TERMS = 1 << 24
"""So many products of two digits sum to at most 2^62."""
FLOAT_ERROR = 2.0**-51
"""Of `floats`, relative: the top digit outweighs the rest, so two roundings nearly cover it."""
_HALF = 1 << (PLACE_BITS - 1)
_CHUNK = 1 << 15
"""Rows cut at once, so that the work stays in the cache."""

Exponents = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Long:
    """Arithmetic rounds nothing."""

    digits: dict[int, Any]
    """By ascending place, and never empty: NumPy arrays, or SciPy's CSR arrays."""

    @classmethod
    def of(cls, values: NDArray[Any], shifts: Any = 0, pattern: Any = None) -> "Long":
        """values·2^shifts, for values as in a `Block`. A CSR `pattern` gives each its position."""
        if values.dtype == PAIR:
            return cls.of(values["high"], shifts, pattern) + cls.of(values["low"], shifts, pattern)
        cut = cut_integers if values.dtype == object else cut_floats
        shifts, whole = np.broadcast_to(shifts, values.shape), {0: np.zeros(values.shape, np.int64)}
        for start in range(0, len(values), _CHUNK):
            part = slice(start, start + _CHUNK)
            sums = {0: np.zeros_like(whole[0][part]), **dict(cut(values[part], shifts[part]))}
            for place, digits in _carried(sums).digits.items():
                if place not in whole:
                    whole[place] = np.zeros(values.shape, dtype=np.int64)
                    _require_room(whole)
                whole[place][part] = digits
        return cls(dict(sorted(whole.items()))).arranged(partial(_like, pattern))

    @classmethod
    def of_signs(cls, matrix: Any) -> "Long":
        """A sparse matrix of −1, 0 and 1."""
        return _carried({0: scipy.sparse.csr_array(matrix, dtype=np.int64)})

    @classmethod
    def side_by_side(cls, matrices: Sequence["Long"]) -> "Long":
        def joined(place: int) -> Any:
            blank = (scipy.sparse.csr_array(matrix.shape, dtype=np.int64) for matrix in matrices)
            parts = [m.digits.get(place, zeros) for m, zeros in zip(matrices, blank, strict=True)]
            return scipy.sparse.hstack(parts, format="csr")

        return cls({k: joined(k) for k in sorted({k for m in matrices for k in m.digits})})

    @classmethod
    def end_to_end(cls, vectors: Sequence["Long"]) -> "Long":
        def joined(place: int) -> Any:
            return np.concatenate(
                [v.digits.get(place, np.zeros(v.shape, np.int64)) for v in vectors]
            )

        return cls({k: joined(k) for k in sorted({k for v in vectors for k in v.digits})})

    @property
    def shape(self) -> tuple[int, ...]:
        shape: tuple[int, ...] = next(iter(self.digits.values())).shape
        return shape

    def arranged(self, arrange: Callable[[Any], Any]) -> "Long":
        """With the entries picked, moved or masked alike in every place."""
        moved = {place: arrange(digits) for place, digits in self.digits.items()}
        used = {place: digits for place, digits in moved.items() if _stored(digits).any()}
        return Long(used or {0: next(iter(moved.values()))})

    def __getitem__(self, index: Any) -> "Long":
        return self.arranged(lambda digits: digits[index])

    def placed(self, indices: Any, size: int) -> "Long":
        """A vector with these entries at the indices, and zeros elsewhere."""

        def place(digits: NDArray[np.int64]) -> NDArray[np.int64]:
            whole = np.zeros(size, dtype=np.int64)
            whole[indices] = digits
            return whole

        return self.arranged(place)

    def masked(self, kept: Any) -> "Long":
        """A vector with zeros where `kept` is False."""
        return self.arranged(lambda digits: np.where(kept, digits, 0))

    def row(self, index: int) -> "Long":
        return self.arranged(lambda digits: digits[[index]].toarray()[0])

    def cut(self, lowest: int) -> "Long":
        """A vector without the places below this, which moves it by half that place and a hair."""
        kept = {place: digits for place, digits in self.digits.items() if place >= lowest}
        return Long(kept or {0: np.zeros(self.shape, dtype=np.int64)})

    def transposed(self) -> "Long":
        return self.arranged(lambda digits: digits.T.tocsr())

    def diagonal(self) -> "Long":
        return self.arranged(lambda digits: digits.diagonal())

    def as_diagonal(self) -> "Long":
        return self.arranged(
            lambda digits: scipy.sparse.diags_array(digits, dtype=np.int64).tocsr()
        )

    def _combined(self, other: "Long", sign: int) -> "Long":
        sums = dict(self.digits)
        for place, digits in other.digits.items():
            _add(sums, place, digits if sign > 0 else -digits)
        return _carried(sums)

    def __add__(self, other: "Long") -> "Long":
        return self._combined(other, 1)

    def __sub__(self, other: "Long") -> "Long":
        return self._combined(other, -1)

    def _product(self, other: "Long", multiply: Callable[[Any, Any], Any], terms: int) -> "Long":
        """`multiply` is bilinear, and sums at most `terms` products into each entry."""
        limits.require_at_most(terms, MOST_TERMS, "The length of a sum", "Use fewer rows.")
        sums: dict[int, Any] = {}
        for count, (place, digits) in enumerate(self.digits.items()):
            if count and count % (MOST_TERMS // max(terms, 1)) == 0:
                sums = _carried(sums).digits
            for other_place, other_digits in other.digits.items():
                _add(sums, place + other_place, multiply(digits, other_digits))
        return _carried(sums)

    def __matmul__(self, other: "Long") -> "Long":
        return self._product(other, operator.matmul, self.shape[1])

    def __mul__(self, other: "Long") -> "Long":
        """Entry by entry."""
        return self._product(other, operator.mul, 1)

    def times(self, factor: int) -> "Long":
        if factor == 1:
            return self
        return self._product(Long.of(objects([factor])), lambda digits, one: digits * one[0], 1)

    def shifted(self, shifts: Any) -> "Long":
        """A vector times 2^shifts."""
        return self * Long.of(np.ones(np.shape(shifts) or 1), shifts)

    def dot(self, other: "Long") -> Rational:
        product = self._product(other, lambda a, b: np.array([a.dot(b)]), self.shape[0])
        return product.rationals()[0]

    def any(self) -> bool:
        return any(_stored(digits).any() for digits in self.digits.values())

    def nonzero(self) -> Any:
        """A mask, which is sparse if the matrix is."""
        return reduce(operator.add, (digits != 0 for digits in self.digits.values()))

    def exponents(self) -> Exponents:
        """For each entry of a vector, an e with 2^(e−3) < |entry| < 2^e."""
        top, places = np.zeros(self.shape, np.int64), np.zeros(self.shape, np.int64)
        for place, digits in self.digits.items():
            present = digits != 0
            np.copyto(top, digits, where=present)
            np.copyto(places, place, where=present)
        # The lower places move an entry by at most a half, and a hair, of its top digit's unit.
        return np.where(top, np.frexp(abs(top) + 0.75)[1] + PLACE_BITS * places, NO_EXPONENT)

    def floats(self, shifts: Any = 0) -> Floats:
        """A dense array times 2^shifts, to FLOAT_ERROR and but for underflow."""
        total = np.zeros(self.shape)
        with np.errstate(over="ignore", under="ignore", invalid="ignore"):
            for place, digits in self.digits.items():
                term = shifted(digits.astype(np.float64), shifts + PLACE_BITS * place)
                total = np.where(np.isinf(term), term, total + term)
        return total

    def scaled_floats(self, row_shifts: Exponents, column_shifts: Exponents) -> Any:
        """Likewise for a sparse matrix, whose scaled entries must not overflow."""
        total = scipy.sparse.csr_array(self.shape)
        for place, digits in self.digits.items():
            shifts = np.repeat(row_shifts, np.diff(digits.indptr)) + column_shifts[digits.indices]
            term = shifted(digits.data.astype(np.float64), shifts + PLACE_BITS * place)
            total = total + _like(digits, term)
        return total

    def norm_exponent(self) -> int:
        """An e with ‖matrix‖∞ < 2^e."""
        top = max(self.digits)
        sums = sum(
            abs(d).sum(axis=1) * 2.0 ** (PLACE_BITS * (k - top)) for k, d in self.digits.items()
        )
        return math.frexp(1.01 * np.max(sums, initial=1.0))[1] + PLACE_BITS * top

    def integers(self) -> tuple[Integers, int]:
        """Python ints, and the power of two that they count. For a dense array."""
        lowest, words = min(self.digits), dict[int, Any]()
        for place, digits in self.digits.items():  # three places fit an int64
            word, within = divmod(place - lowest, 3)
            _add(words, word, digits << (PLACE_BITS * within))
        terms = (word.astype(object) << (3 * PLACE_BITS * k) for k, word in words.items())
        return reduce(operator.add, terms), PLACE_BITS * lowest

    def rationals(self) -> Rationals:
        integers, exponent = self.integers()
        values: Rationals = integers * power_of_two(exponent) + ZERO
        return values


def _stored(digits: Any) -> Any:
    return digits if isinstance(digits, np.ndarray) else digits.data


def _like(model: Any, values: NDArray[Any]) -> Any:
    if not scipy.sparse.issparse(model):
        return values
    matrix = scipy.sparse.csr_array(
        (values, model.indices.copy(), model.indptr.copy()), model.shape
    )
    matrix.eliminate_zeros()
    return matrix


def _add(sums: dict[int, Any], place: int, term: Any) -> None:
    sums[place] = sums[place] + term if place in sums else term


def _require_room(places: dict[int, Any]) -> None:
    count = sum(_stored(digits).size for digits in places.values())
    remedy = "Ask for fewer digits, or round entries that are far smaller than their neighbours."
    limits.require_at_most(count, limits.LONG_DIGITS, "The number of 20-bit digits", remedy)


def _carried(sums: dict[int, Any]) -> Long:
    """Takes the sums over. Each is at most 2^62, and a carry more."""
    digits = {}
    while sums:
        place = min(sums)
        total = sums.pop(place)
        values = _stored(total)
        carry = (values + _HALF) >> PLACE_BITS
        if carry.any():
            rest = _like(total, values - (carry << PLACE_BITS))
            _add(sums, place + 1, _like(total, carry))
            total = rest
        if _stored(total).any():
            digits[place] = total
    _require_room(digits)
    return Long(digits or {0: total})
