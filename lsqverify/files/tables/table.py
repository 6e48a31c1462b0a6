"""What every format is read into: named columns, in blocks of rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsqverify.errors import InputError, LsqverifyError
from lsqverify.files.values.cells import Cells, chosen, from_strings

BLOCK_CELLS = 500_000


class Block(NamedTuple):
    columns: Sequence[Cells]
    rows: NDArray[np.int64]
    """The number of each row in its file, from 1, as an editor or a spreadsheet shows it."""
    progress: float = 0.0
    """The share of the file read by the end of this block."""

    def keep(self, wanted: NDArray[np.bool_]) -> "Block":
        if wanted.all():
            return self
        columns = [chosen(cells, wanted) for cells in self.columns]
        return Block(columns, self.rows[wanted], self.progress)

    def pieces(self, size: int) -> Iterator["Block"]:
        for start in range(0, len(self.rows), size):
            rows = slice(start, start + size)
            yield Block([cells[rows] for cells in self.columns], self.rows[rows], self.progress)


@dataclass(frozen=True)
class Table:
    path: Path
    description: str
    names: Sequence[str]
    blocks: Callable[[], Iterator[Block]]
    mark: str | None = None
    """The decimal mark, where the file or the user has settled it."""
    unnamed: frozenset[int] = frozenset()
    """Columns left out unless asked for: row labels, and empty margins."""
    groups: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The columns of each matrix in a file of several arrays."""
    target: int | None = None
    holds_target: bool = True
    intercept: bool = True
    degree: int | None = None
    notes: tuple[str, ...] = ()


def block_rows(columns: int) -> int:
    return max(BLOCK_CELLS // max(columns, 1), 2048)


def block_of(records: Sequence[tuple[int, Sequence[str]]], progress: float = 0.0) -> Block:
    """A block of numbered rows of text, all of one length."""
    columns = zip(*(cells for _, cells in records), strict=True)
    rows = np.array([row for row, _ in records], dtype=np.int64)
    return Block([from_strings(cells) for cells in columns], rows, progress)


@contextmanager
def reading(path: Path, kind: str, remedy: str = "Save it again.") -> Iterator[None]:
    """Turn a library's complaint about a file, whose type nobody documents, into a refusal."""
    try:
        yield
    except (LsqverifyError, MemoryError):
        raise
    except Exception as error:
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"Cannot read {path} as {kind}: {reason.rstrip('.')}. {remedy}") from error
