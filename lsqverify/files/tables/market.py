"""Matrix Market files. Their numerals are read as those of any text file are."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from operator import or_
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lsqverify.errors import InputError
from lsqverify.files.request import Request
from lsqverify.files.tables.arrays import side_by_side
from lsqverify.files.tables.sparse import ListedMatrix
from lsqverify.files.tables.table import DataTable
from lsqverify.files.tables.text import CHUNK_CHARACTERS, open_text
from lsqverify.files.values.cells import (
    Cells,
    chosen,
    flags,
    from_numpy,
    from_strings,
    lengths,
    to_numpy,
)
from lsqverify.files.values.numerals import parse
from lsqverify.files.values.parts import paired
from lsqverify.files.values.readings import DECIMAL, DOUBLE, survey

SIGNATURE = "%%matrixmarket"
_BANNER = re.compile(
    rf"{SIGNATURE} matrix (coordinate|array) "
    r"(real|double|integer|unsigned-integer|pattern|complex) "
    r"(general|symmetric|hermitian|skew-symmetric)"
)
_NEGATED_PARTS = {"symmetric": (), "hermitian": (1,), "skew-symmetric": (0, 1)}
"""Across the diagonal. The real part is 0, and the imaginary part 1."""
_LONGEST_BANNER = 1_000
Places = NDArray[np.int64]


class _Preamble(NamedTuple):
    coordinate: bool
    field: str
    symmetry: str
    shape: tuple[int, int]
    entries: int
    lines: int


def read_matrix_market(path: Path, request: Request) -> DataTable:
    with open_text(path, request.encoding) as (text, _):
        preamble = _preamble(text, path)
        words, lines = _entries(text, path, preamble)
    if preamble.coordinate:
        rows, columns = (_indices(words[k], preamble.shape[k], lines, path) for k in (0, 1))
    else:
        rows, columns = _array_places(preamble)
    numerals = words[2:] if preamble.coordinate else words
    parts = (
        _values(numerals, lines, path, request) if numerals else [from_numpy(np.ones(len(lines)))]
    )
    if preamble.symmetry != "general":
        off = rows != columns
        negated = _NEGATED_PARTS[preamble.symmetry]
        for k, part in enumerate(parts):
            mirrored = chosen(part, off)
            parts[k] = pa.concat_arrays([part, _negated(mirrored) if k in negated else mirrored])
        rows, columns = np.append(rows, columns[off]), np.append(columns, rows[off])
    cells = paired(*parts) if preamble.field == "complex" else parts[0]
    order = np.lexsort((columns, rows))
    matrix = ListedMatrix(
        preamble.shape, rows[order], columns[order], cells.take(from_numpy(order))
    )
    _refuse_repeats(matrix, path)
    table = side_by_side(path, "Matrix Market file", {"x": matrix})
    return replace(table, exact=frozenset(table.names))


def _preamble(text: TextIO, path: Path) -> _Preamble:
    first = " ".join(text.readline(_LONGEST_BANNER).lower().split())
    if not (banner := _BANNER.fullmatch(first)) or "array pattern" in first:
        raise InputError(
            f"{path} does not start as a Matrix Market file does, with a line such as "
            "'%%MatrixMarket matrix coordinate real general'."
        )
    form, field, symmetry = banner.groups()
    filled = ((k, line.split()) for k, line in enumerate(text, start=2) if line.strip())
    line, words = next(((k, words) for k, words in filled if words[0][0] != "%"), (2, []))
    sizes = [int(word) for word in words if re.fullmatch("[0-9]{1,18}", word)]
    coordinate = form == "coordinate"
    if not len(sizes) == len(words) == (3 if coordinate else 2) or 0 in sizes[:2]:
        raise InputError(f"{path}, line {line}: this should give the size of the matrix.")
    height, width = sizes[:2]
    if symmetry != "general" and height != width:
        raise InputError(f"{path} is called {symmetry}, and is {height:,} × {width:,}.")
    stored = {"general": height * width, "skew-symmetric": height * (height - 1) // 2}
    entries = sizes[2] if coordinate else stored.get(symmetry, height * (height + 1) // 2)
    return _Preamble(coordinate, field, symmetry, (height, width), entries, line)


def _entries(text: TextIO, path: Path, preamble: _Preamble) -> tuple[list[Cells], Places]:
    """The first word of every entry, the second, and so on; and the line of each entry."""
    width = {"pattern": 0, "complex": 2}.get(preamble.field, 1) + (2 if preamble.coordinate else 0)
    words, numbers = [from_strings([])], [np.zeros(0, dtype=np.int64)]
    for lines, at in _filled_lines(text, preamble.lines + 1):
        split = pc.ascii_split_whitespace(lines)
        wrong = to_numpy(pc.list_value_length(split)) != width
        if wrong.any():
            line = lines[int(wrong.argmax())].as_py()
            raise InputError(
                f"{path}, line {at[wrong.argmax()]}: {line[:60]!r} is not an entry of this matrix, "
                f"which takes {width} to a line."
            )
        words.append(split.flatten())
        numbers.append(at)
    every, at = pa.concat_arrays(words), np.concatenate(numbers)
    if len(at) != preamble.entries:
        raise InputError(
            f"{path} should have {preamble.entries:,} entries, and has {len(at):,}. Save it again."
        )
    return [every.take(from_numpy(np.arange(k, len(every), width))) for k in range(width)], at


def _filled_lines(text: TextIO, first: int) -> Iterator[tuple[Cells, Places]]:
    while read := text.readlines(CHUNK_CHARACTERS):
        lines = pc.ascii_trim_whitespace(from_strings(read))
        kept = (lengths(lines) > 0) & ~flags(pc.starts_with(lines, "%"))
        yield chosen(lines, kept), np.flatnonzero(kept) + first
        first += len(read)


def _indices(words: Cells, size: int, lines: Places, path: Path) -> Places:
    values = parse(words, None)[1]
    wrong = ~((values >= 1) & (values <= size) & (values == np.rint(values)))
    _refuse_first(wrong, words, lines, path, f"an index from 1 to {size:,}")
    return values.astype(np.int64) - 1


def _array_places(preamble: _Preamble) -> tuple[Places, Places]:
    """An array lists its columns in turn, each from the diagonal down if it is symmetric."""
    if preamble.symmetry == "general":
        columns, rows = np.divmod(np.arange(preamble.entries), preamble.shape[0])
    else:
        gap = 1 if preamble.symmetry == "skew-symmetric" else 0
        columns, rows = np.triu_indices(preamble.shape[0], gap)
    return rows, columns


def _values(words: list[Cells], lines: Places, path: Path, request: Request) -> list[Cells]:
    """The real parts, and any imaginary ones."""
    parts = [parse(part, None) for part in words]
    for part, (_, values) in zip(words, parts, strict=True):
        _refuse_first(np.isnan(values), part, lines, path, "a finite number")
    # One program wrote the whole matrix, so all its columns get the same reading.
    seen = reduce(or_, (survey(*part) for part in parts))
    dumped = request.reading != DECIMAL and seen.reading == DOUBLE
    return [from_numpy(values) if dumped else numerals for numerals, values in parts]


def _negated(cells: Cells) -> Cells:
    if pa.types.is_floating(cells.type):
        return pc.negate(cells)
    texts = cells.to_pylist()
    return from_strings([t[1:] if t[0] == "-" else "-" + t.lstrip("+") for t in texts])


def _refuse_first(
    wrong: NDArray[np.bool_], words: Cells, lines: Places, path: Path, wanted: str
) -> None:
    if wrong.any():
        word = words[int(wrong.argmax())].as_py()
        raise InputError(f"{path}, line {lines[wrong.argmax()]}: {word[:40]!r} is not {wanted}.")


def _refuse_repeats(matrix: ListedMatrix, path: Path) -> None:
    """Some readers add such entries and others keep the last."""
    repeats = np.flatnonzero((np.diff(matrix.rows) == 0) & (np.diff(matrix.columns) == 0))
    if len(repeats):
        row, column = matrix.rows[repeats[0]] + 1, matrix.columns[repeats[0]] + 1
        raise InputError(
            f"{path} gives row {row}, column {column} twice. Give each entry once, and only one "
            "triangle of a symmetric matrix."
        )
