"""What every format is read into: named columns, in chunks of rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsqverify.files.tables.sparse import ListedMatrix
from lsqverify.files.values.cells import Cells, chosen, from_strings

CHUNK_CELLS = 500_000
_FEWEST_ROWS = 2048
"""In a chunk of a wide table, whose every column costs some Python calls."""


class Chunk(NamedTuple):
    columns: Sequence[Cells]
    rows: NDArray[np.int64]
    """The number of each row in its file, from 1, as an editor or a spreadsheet shows it."""
    progress: float = 0.0
    """The share of the file read by the end of this chunk."""

    def keep(self, wanted: NDArray[np.bool_]) -> "Chunk":
        if wanted.all():
            return self
        columns = [chosen(cells, wanted) for cells in self.columns]
        return Chunk(columns, self.rows[wanted], self.progress)

    def pieces(self, size: int) -> Iterator["Chunk"]:
        for start in range(0, len(self.rows), size):
            rows = slice(start, start + size)
            yield Chunk([cells[rows] for cells in self.columns], self.rows[rows], self.progress)


@dataclass(frozen=True)
class DataTable:
    path: Path | str
    """The file, or what to call a table that is in memory."""
    description: str
    names: Sequence[str]
    chunks: Callable[[], Iterator[Chunk]]
    mark: str | None = None
    """The decimal mark, where the file or the user has settled it."""
    unnamed: frozenset[int] = frozenset()
    """Columns left out unless asked for: row labels, and empty margins."""
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The columns of each matrix in a file of several arrays."""
    sparse: Mapping[str, ListedMatrix] = field(default_factory=dict)
    """Those of its matrices that the file lists entry by entry. Only `chunks` expands them."""
    vector_chunks: Callable[[], Iterator[Chunk]] | None = None
    """Of the columns that are in no group."""
    exact: frozenset[str] = frozenset()
    """Columns whose numerals are exact decimals at any length."""
    long_doubles: frozenset[str] = frozenset()
    """Those of them that are stored as long doubles."""
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Columns that are stored as categories, with their levels in any order that they declare."""
    complex: frozenset[str] = frozenset()
    """Beside a sparse matrix, the columns that are complex. Elsewhere their cells tell."""
    targets: Sequence[str] = ()
    holds_target: bool = True
    intercept: bool = True
    degree: int | None = None
    notes: tuple[str, ...] = ()

    def without_matrices(self) -> "DataTable":
        assert self.vector_chunks is not None
        grouped = {name for columns in self.groups.values() for name in columns}
        names = [name for name in self.names if name not in grouped]
        emptied = dict.fromkeys(self.groups, ())
        return replace(self, names=names, chunks=self.vector_chunks, groups=emptied)

    @property
    def in_memory(self) -> bool:
        return isinstance(self.path, str)


def chunk_rows(columns: int) -> int:
    return max(CHUNK_CELLS // max(columns, 1), _FEWEST_ROWS)


def chunk_of(records: Sequence[tuple[int, Sequence[str]]], progress: float = 0.0) -> Chunk:
    """A chunk of numbered rows of text, all of one length."""
    columns = zip(*(cells for _, cells in records), strict=True)
    rows = np.array([row for row, _ in records], dtype=np.int64)
    return Chunk([from_strings(cells) for cells in columns], rows, progress)
