"""A sequence whose entries are made only when they are read."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
R = TypeVar("R")
BATCH = 10_000
"""Entries made together, which bounds the memory that an exact calculation takes."""
_SHOWN = 6


class LazySequence(Sequence[T]):
    """Reads like a tuple. `make` gives the entries at an array of positions."""

    def __init__(self, length: int, make: Callable[[NDArray[np.intp]], Sequence[T]]) -> None:
        self._length, self._make = length, make

    def __len__(self) -> int:
        return self._length

    def _entries(self, positions: range) -> Iterator[T]:
        for start in range(0, len(positions), BATCH):
            yield from self._make(np.array(positions[start : start + BATCH]))

    def __iter__(self) -> Iterator[T]:
        return self._entries(range(len(self)))

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[T, ...]: ...
    def __getitem__(self, index: int | slice) -> T | tuple[T, ...]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return tuple(self._entries(chosen))
        return next(self._entries(range(chosen, chosen + 1)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.fromiter(self, object, len(self)).astype(dtype or object)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LazySequence | tuple) and tuple(self) == tuple(other)

    def __repr__(self) -> str:
        shown = ", ".join(map(repr, self[:_SHOWN]))
        return f"({shown}, … {len(self):,} in all)" if len(self) > _SHOWN else f"({shown})"


def each_of(change: Callable[..., R], *sequences: Sequence[Any]) -> Sequence[R]:
    """Like `map`. It gives a tuple, unless the sequences are lazy."""
    lazy = [each for each in sequences if isinstance(each, LazySequence)]
    if len(lazy) < len(sequences):
        return tuple(map(change, *sequences))
    return LazySequence(len(lazy[0]), lambda at: list(map(change, *(s._make(at) for s in lazy))))
