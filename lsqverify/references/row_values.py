"""A certified number for each row, rounded only when it is read."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from lsqverify import limits
from lsqverify.exact.enclosures import GUARD_BITS, Balls, Bits, Bounds, Undecided, settle
from lsqverify.exact.numbers import Floats, Indices, binary_exponent, power_of_two
from lsqverify.exact.rounding import Certified, round_certified, round_floats
from lsqverify.lazy import BATCH, LazySequence

T = TypeVar("T")
_KEPT_ENTRIES = 1_000_000
"""Of a matrix, as enclosures: about 150 MB."""
_CERTIFIED_BYTES = 160
"""Of one number of 50 digits."""


class RowValues(LazySequence[Certified]):
    """Reads like a tuple of `Certified`. It holds enclosures, and narrows those that need it."""

    def __init__(self, enclose: Callable[[Indices | slice, Bits], Balls], bits: int) -> None:
        self._enclose, self._bits = enclose, bits
        self._balls = enclose(slice(None), bits + GUARD_BITS[0])
        super().__init__(len(self._balls.mid), self._certified)

    def _rounded(
        self, rows: Indices, rounding: Callable[[Iterable[Bounds]], Sequence[T]]
    ) -> list[T]:
        found: dict[int, T] = {}

        def attempt(bits: Bits) -> None:
            left = np.array([row for row in rows.tolist() if row not in found], dtype=np.intp)
            is_first = bits == self._bits + GUARD_BITS[0]
            balls = self._balls[left] if is_first else self._enclose(left, bits)
            for row, bounds in zip(left.tolist(), balls.bounds(), strict=True):
                try:
                    (found[row],) = rounding([bounds])
                except Undecided:
                    continue
            if len(found) < len(rows):
                raise Undecided

        settle(attempt, self._bits)
        return [found[row] for row in rows.tolist()]

    def _certified(self, rows: Indices) -> list[Certified]:
        return self._rounded(rows, lambda bounds: round_certified(bounds, self._bits))

    def to_numpy(self) -> Floats:
        """Each true value, correctly rounded to float64."""
        values = np.empty(len(self))
        for start in range(0, len(self), BATCH):
            rows = slice(start, start + BATCH)
            values[rows] = _plain_floats(
                self._balls.mid[rows], self._balls.radius[rows], self._balls.unit
            )
            left = start + np.flatnonzero(np.isnan(values[rows]))
            values[left] = self._rounded(left, round_floats)
        return values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if dtype is None or np.dtype(dtype) == object:
            return super().__array__()
        return self.to_numpy().astype(dtype)


class RowMatrix(LazySequence[RowValues]):
    """Reads like a tuple of rows. Each is solved for when it is read, and the latest are kept."""

    def __init__(self, height: int, row: Callable[[int], RowValues]) -> None:
        self.shape = height, len(row(0))
        self._row = lru_cache(max(1, _KEPT_ENTRIES // self.shape[1]))(row)
        super().__init__(height, lambda rows: list(map(self._row, rows.tolist())))

    def __iter__(self) -> Iterator[RowValues]:
        return map(self._row, range(len(self)))

    def to_numpy(self) -> Floats:
        """Each true value, correctly rounded to float64."""
        return np.asarray(self, np.float64)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        kind, entries = np.dtype(dtype or object), math.prod(self.shape)
        size = _CERTIFIED_BYTES if kind.hasobject else kind.itemsize
        limits.require_memory(size * entries, f"An array of {entries:,} entries")
        array = np.empty(self.shape, kind)
        for i, row in enumerate(self):
            array[i] = np.asarray(row, kind)
        return array


def _plain_floats(mid: np.ndarray, radius: np.ndarray, unit: Any) -> Floats:
    """NaN wherever NumPy's correctly rounded conversion of the two ends does not settle it."""
    unsettled = np.full(len(mid), np.nan)
    if np.ndim(unit) or unit != power_of_two(exponent := binary_exponent(unit)):
        return unsettled
    try:
        low, high = ((mid + side).astype(np.float64) for side in (-radius, radius))
    except OverflowError:
        return unsettled
    with np.errstate(all="ignore"):
        values = np.ldexp(low, exponent)
    scaled_exactly = (abs(values) > np.finfo(np.float64).smallest_normal) & np.isfinite(values)
    return np.where((low == high) & scaled_exactly, values, np.nan)
