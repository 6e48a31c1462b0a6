"""A table's columns: found by the names that a user writes, and sorted by what their tops hold."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from lsqverify.caching import cached_property
from lsqverify.errors import InputError
from lsqverify.files.tables.table import Chunk, DataTable
from lsqverify.files.values.cells import Cells, doubles
from lsqverify.files.values.dates import Calendar, find_calendar, time_numeral
from lsqverify.files.values.notations import TRUTHS
from lsqverify.files.values.numerals import is_missing, is_numeric, trimmed
from lsqverify.files.values.parts import is_complex, is_paired
from lsqverify.names import Names

NUMBERS, WORDS, LOGICAL = "numbers", "words", "logical"
_TOP_ROWS = 200
_MOST_DATES = 20_000
"""Distinct dates that are looked at for their order and their unit."""


class Contents(NamedTuple):
    kind: str
    """NUMBERS, WORDS or LOGICAL."""
    calendar: Calendar | None = None
    """If the numbers are dates."""
    is_complex: bool = False


class Header:
    def __init__(self, table: DataTable, date_format: str | None) -> None:
        self.table, self._date_format = table, date_format
        self.lookup = Names(table.names, "column", str(table.path))
        self._contents: dict[str, Contents] = {}
        self._started: list[Iterator[Chunk]] = []

    def one(self, name: str) -> str:
        if name in self.table.groups:
            raise InputError(f"{name!r} in {self.table.path} is a matrix. Name one column.")
        remedy = (
            "" if self.table.in_memory else "If those are not its names, give the --header-row."
        )
        return self.table.names[self.lookup.index(name, remedy)]

    def several(self, given: Sequence[str]) -> list[str]:
        matrices = self.table.groups
        return [column for name in given for column in matrices.get(name) or [self.one(name)]]

    def chunks(self) -> Iterator[Chunk]:
        """The table's, without reading again the one that was looked at."""
        return self._started.pop() if self._started else self.table.chunks()

    @cached_property
    def _top(self) -> Chunk | None:
        chunks = self.table.chunks()
        top = next((chunk for chunk in chunks if len(chunk.rows)), None)
        if top is not None:
            self._started.append(chain([top], chunks))
        return top

    def contents(self, name: str) -> Contents:
        if self.table.sparse or self._top is None:  # looking would expand a sparse matrix
            return Contents(NUMBERS, is_complex=name in self.table.complex)
        if name not in self._contents:
            self._contents[name] = self._look(self._top.columns[self.lookup.index(name)], name)
        return self._contents[name]

    def top_levels(self, name: str) -> tuple[list[str], int]:
        """The distinct cells at the top of a column, and the number of rows that they come from."""
        if self.table.sparse or self._top is None:
            return [], 0
        cells = self._top.columns[self.lookup.index(name)]
        if pa.types.is_floating(cells.type):
            return [repr(value) for value in pc.unique(cells.drop_null()).to_pylist()], len(cells)
        return _distinct(cells), len(cells)

    def _look(self, cells: Cells, name: str) -> Contents:
        if is_paired(cells):
            return Contents(NUMBERS, is_complex=True)
        if pa.types.is_floating(cells.type):
            return Contents(NUMBERS)
        with suppress(pa.ArrowInvalid):
            doubles(cells[:_TOP_ROWS])
            return Contents(NUMBERS)
        top = _distinct(cells[:_TOP_ROWS]) or _distinct(cells)[:_TOP_ROWS]
        numbers = [cell for cell in top if is_numeric(cell) or time_numeral(cell)]
        if 2 * len(numbers) >= len(top):
            return Contents(NUMBERS, is_complex=any(map(is_complex, numbers)))
        if all(cell.casefold() in TRUTHS for cell in top):
            return Contents(LOGICAL)
        place = f"{self.table.path}, column {name!r}"
        distinct = _distinct(cells)
        spread = distinct[:: len(distinct) // _MOST_DATES + 1]
        calendar = find_calendar(spread, self._date_format, place)
        # A frame's types say which columns are words: fractions, say, are none.
        is_words = name in self.table.levels or not self.table.in_memory
        return Contents(WORDS) if is_words and not calendar else Contents(NUMBERS, calendar)


def _distinct(cells: Cells) -> list[str]:
    return [cell for cell in pc.unique(trimmed(cells)).to_pylist() if not is_missing(cell)]
