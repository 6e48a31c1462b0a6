"""A symmetric matrix scaled to a diagonal near 1, and its products to any chosen depth."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from lsqverify import limits
from lsqverify.exact import blas
from lsqverify.exact.digits import BASE, DIGIT_BITS, FLOAT_PLACES, join_places
from lsqverify.exact.matrix import odd_parts
from lsqverify.exact.numbers import Floats, Integers, bit_lengths, scaled_floats
from lsqverify.exact.products import matmul

SHORT_BITS = 2 * DIGIT_BITS - 1
"""A short integer has at most this many bits, and so two digits."""
Multiplier = Callable[[Floats], Integers]
"""Multiplies whole floats of at most SHORT_BITS by a matrix of integers, exactly."""

_FLOAT_EXPONENTS = 500
"""Up to here the product of two scales is a normal float."""
_CACHED_ENTRIES = 1 << 17


class Balanced(ABC):
    """S[i, j] = A[i, j] / 2^(exponents[i] + exponents[j]), for an A with a positive diagonal.

    The diagonal of S lies in [1/4, 1). If A is positive definite, every |S[i, j]| is below 1.
    """

    exponents: NDArray[np.int64]
    floats: Floats
    """S, each entry to u·|entry| + 2^-80."""

    @property
    def order(self) -> int:
        return len(self.exponents)

    def norm_bound(self) -> float:
        """At least ‖S‖₂."""
        return 1.01 * max(float(abs(row).sum()) for row in self.floats)

    @abstractmethod
    def leading(self, order: int) -> "Balanced":
        """Of the first rows and columns."""

    @abstractmethod
    def integers(self) -> tuple[Integers, int]:
        """Integers and k, with A = integers · 2^k."""

    def truncated(self, places: int) -> Multiplier:
        """By a symmetric matrix whose entries are within 1 of S · 2^(22·places − 1)."""
        limits.require_at_most(
            self.order**2 * places * DIGIT_BITS,
            limits.COVARIANCE_BITS,
            "The size in bits of the covariance at the precision that this result needs",
            "Ask for fewer digits. A result that is exactly zero needs a smaller covariance.",
        )
        integers, exponent = self.integers()
        shifts = places * DIGIT_BITS - 1 + exponent - np.add.outer(self.exponents, self.exponents)
        matrix = (integers << shifts.clip(min=0)) >> (-shifts).clip(min=0)
        return lambda short: matmul(matrix, short.astype(np.int64).astype(object))


class BalancedIntegers(Balanced):
    """For entries of any length. In `floats`, an entry of S past 2 may be scaled down towards 2."""

    def __init__(self, integers: Integers, exponent: int = 0) -> None:
        """A is integers · 2^exponent."""
        self._integers, self._exponent = integers, exponent
        self.exponents = (bit_lengths(integers.diagonal()) + exponent + 1) // 2
        with np.errstate(all="ignore"):
            sums = np.add.outer(self.exponents, self.exponents) - exponent
            # Only a matrix that is not definite has entries past 1, and they must stay finite.
            self.floats = scaled_floats(integers, np.maximum(sums, bit_lengths(integers) - 2))

    def leading(self, order: int) -> Balanced:
        return BalancedIntegers(self._integers[:order, :order], self._exponent)

    def integers(self) -> tuple[Integers, int]:
        return self._integers, self._exponent


class BalancedFloats(Balanced):
    """Makes no Python integer for an entry, unless it must. Get one from `balanced_floats`."""

    def __init__(self, values: Floats) -> None:
        self._values = values
        self.exponents = _exponents_of(values)
        factors = np.ldexp(1.0, -self.exponents)
        self.floats = np.multiply.outer(factors, factors)
        with np.errstate(all="ignore"):
            self.floats *= values

    def leading(self, order: int) -> Balanced:
        return BalancedFloats(self._values[:order, :order])

    def integers(self) -> tuple[Integers, int]:
        return _as_integers(self._values)

    def truncated(self, places: int) -> Multiplier:
        if places > FLOAT_PLACES:
            return super().truncated(places)
        return partial(self._times, places)

    def _times(self, places: int, short: Floats) -> Integers:
        blas.require_gradual_underflow()
        blas.require_classical_products()
        order, count = short.shape
        high = np.rint(short / BASE)
        digits = np.hstack([short - high * BASE, high])
        sums = np.zeros((places + 1, order, count), dtype=np.int64)
        height = max(1, _CACHED_ENTRIES // min(order, blas.BLOCK_ROWS))

        def sweep(tops: Iterator[int]) -> None:
            for top in tops:
                for left in range(0, order, blas.BLOCK_ROWS):
                    rows, inner = slice(top, top + height), slice(left, left + blas.BLOCK_ROWS)
                    _add_product(self.floats[rows, inner], digits[inner], sums[:, rows])

        blas.on_every_core(sweep, range(0, order, height))
        return join_places(sums.reshape(places + 1, -1)).reshape(order, count)


def _add_product(block: Floats, digits: Floats, sums: NDArray[np.int64]) -> None:
    """Cut the block into digits from the top, and add each one's product at its place."""
    rest, count = block * (BASE / 2), sums.shape[2]
    digit = np.empty_like(rest)
    for place in reversed(range(len(sums) - 1)):
        rest -= np.rint(rest, out=digit)
        # Where correlations decay with distance, each place is used by a narrow band alone.
        used = np.flatnonzero(digit.any(axis=0))
        if not len(used) and not rest.any():
            return
        band = used if 2 * len(used) < len(digits) else slice(None)
        # Exact in any order of summation: every partial sum is an integer below 2^53.
        part = (digit[:, band] @ digits[band]).astype(np.int64)
        sums[place] += part[:, :count]
        sums[place + 1] += part[:, count:]
        rest *= BASE


def _exponents_of(values: Floats) -> NDArray[np.int64]:
    exponents: NDArray[np.int64] = (np.frexp(values.diagonal())[1].astype(np.int64) + 1) // 2
    return exponents


def _as_integers(values: Floats) -> tuple[Integers, int]:
    mantissas, exponents = odd_parts(values)
    lowest = int(exponents.min())
    return mantissas.astype(object) << (exponents - lowest), lowest


def balanced_floats(values: Floats) -> Balanced:
    if abs(_exponents_of(values)).max() > _FLOAT_EXPONENTS:
        return BalancedIntegers(*_as_integers(values))
    return BalancedFloats(values)
