"""What became of the rows that were read, and what their cells were taken for."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from lsqverify.errors import InputError
from lsqverify.files.values.notations import PLAIN, can_mix, meaning
from lsqverify.files.values.numerals import is_missing
from lsqverify.names import listed

K = TypeVar("K")
V = TypeVar("V")
_QUOTED = 8
"""Distinct cells that are quoted for each column."""


def merged(first: Mapping[K, V], second: Mapping[K, V], join: Callable[[V, V], V]) -> dict[K, V]:
    return {**first, **{k: join(first[k], v) if k in first else v for k, v in second.items()}}


def worth_quoting(cells: Iterable[str]) -> tuple[str, ...]:
    """A few, the same for any order of the rows. Words come before the usual marks for a gap."""
    return tuple(sorted(set(cells), key=lambda cell: (is_missing(cell), cell))[:_QUOTED])


@dataclass(frozen=True)
class Counts:
    used: int = 0
    dropped: int = 0
    """Rows with a missing or non-numeric cell."""
    excluded: int = 0
    """Rows that a condition left out."""
    faults: Counter[str] = field(default_factory=Counter)
    """The missing or non-numeric cells of each column."""
    quoted: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Some of those cells."""
    notations: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """A cell for each column and each notation of numbers in it."""
    remarks: frozenset[str] = frozenset()

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.used + other.used,
            self.dropped + other.dropped,
            self.excluded + other.excluded,
            self.faults + other.faults,
            merged(self.quoted, other.quoted, lambda a, b: worth_quoting(a + b)),
            merged(self.notations, other.notations, min),
            self.remarks | other.remarks,
        )

    def require_one_unit(self, place: object) -> None:
        by_column: dict[str, dict[str, str]] = {}
        for (name, notation), cell in sorted(self.notations.items()):
            by_column.setdefault(name, {})[notation] = cell
        for name, cells in by_column.items():
            if not can_mix(set(cells)):
                shown = listed(cell for notation, cell in cells.items() if notation != PLAIN)
                raise InputError(
                    f"{place}, column {name!r} has {shown}"
                    f"{' and plain numbers' if PLAIN in cells else ''}, which may be in different "
                    "units. Write the whole column in one way."
                )

    def notes(self) -> Iterator[str]:
        columns: dict[str, dict[str, str]] = {}
        for (name, notation), cell in sorted(self.notations.items()):
            if notation != PLAIN:
                columns.setdefault(notation, {})[name] = cell
        for notation, cells in columns.items():
            yield f"{meaning(notation, min(cells.values()))}: {listed(cells)}."
        yield from sorted(self.remarks)
