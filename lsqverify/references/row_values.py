"""A certified number for each row, rounded only when it is read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar, overload

import numpy as np

from lsqverify.exact.enclosures import GUARD_BITS, Balls, Bits, Bounds, Undecided, settle
from lsqverify.exact.numbers import Floats, Indices, binary_exponent, power_of_two
from lsqverify.exact.rounding import Certified, round_certified, round_floats

T = TypeVar("T")
_BATCH = 10_000
"""Rows rounded together, which bounds the memory that an exact calculation takes."""


class RowValues(Sequence[Certified]):
    """Reads like a tuple of `Certified`. It holds enclosures, and narrows those that need it."""

    def __init__(self, enclose: Callable[[Indices | slice, Bits], Balls], bits: int) -> None:
        self._enclose, self._bits = enclose, bits
        self._balls = enclose(slice(None), bits + GUARD_BITS[0])

    def __len__(self) -> int:
        return len(self._balls.mid)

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

    def _entries(self, rows: range) -> Iterator[Certified]:
        for start in range(0, len(rows), _BATCH):
            batch = np.array(rows[start : start + _BATCH])
            yield from self._rounded(batch, lambda bounds: round_certified(bounds, self._bits))

    def __iter__(self) -> Iterator[Certified]:
        return self._entries(range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Certified: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Certified, ...]: ...
    def __getitem__(self, index: int | slice) -> Certified | tuple[Certified, ...]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return tuple(self._entries(chosen))
        return next(self._entries(range(chosen, chosen + 1)))

    def to_numpy(self) -> Floats:
        """Each true value, correctly rounded to float64."""
        values = np.empty(len(self))
        for start in range(0, len(self), _BATCH):
            rows = slice(start, start + _BATCH)
            values[rows] = _plain_floats(
                self._balls.mid[rows], self._balls.radius[rows], self._balls.unit
            )
            left = start + np.flatnonzero(np.isnan(values[rows]))
            values[left] = self._rounded(left, round_floats)
        return values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if dtype is None or np.dtype(dtype) == object:
            return np.fromiter(self, object, len(self))
        return self.to_numpy().astype(dtype)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RowValues | tuple) and tuple(self) == tuple(other)

    def __repr__(self) -> str:
        shown = ", ".join(map(repr, self[:6]))
        return f"({shown}, … {len(self):,} in all)" if len(self) > 6 else f"({shown})"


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
