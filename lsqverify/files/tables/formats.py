"""Opens a file of any supported format as a DataTable."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lsqverify.errors import InputError
from lsqverify.files.nist import sets as nist
from lsqverify.files.request import Request
from lsqverify.files.tables import arrays, binary, foreign, market, packages, sheets
from lsqverify.files.tables.table import Chunk, DataTable, chunk_of
from lsqverify.files.tables.text import COMPRESSIONS, open_text, open_unpacked, read_text
from lsqverify.files.values.cells import Cells, from_numpy, lengths
from lsqverify.files.values.numerals import parse, trimmed
from lsqverify.files.values.parts import holds_complex

ARRAY_READERS = {
    ".npy": arrays.read_numpy,
    ".npz": arrays.read_numpy,
    ".mat": arrays.read_matlab,
    ".mtx": market.read_matrix_market,
    ".parquet": binary.read_parquet,
    ".pq": binary.read_parquet,
}
_READERS = ARRAY_READERS | dict.fromkeys(sheets.ENDINGS, sheets.read_sheet)


def ending(path: Path) -> str:
    """The file's ending in lower case, under any compression."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def open_table(path: Path, request: Request) -> DataTable:
    return as_requested(open_file(path, request), request)


def as_requested(table: DataTable, request: Request) -> DataTable:
    """The table, with its right-hand side joined, less its blank and unwanted rows."""
    table = _without_blank_rows(table)
    if request.rhs is not None:
        table = _with_right_side(table, Path(request.rhs), request)
    if request.first_row == 1 and request.last_row is None:
        return table

    def wanted() -> Iterator[Chunk]:
        for chunk in table.chunks():
            yield chunk.keep(np.array([request.wants_row(row) for row in chunk.rows], dtype=bool))
            if request.last_row is not None and chunk.rows.max(initial=0) >= request.last_row:
                return

    return replace(table, chunks=wanted)


def open_file(path: Path, request: Request) -> DataTable:
    require_file(path)
    if ending(path) in _READERS:
        return _READERS[ending(path)](path, request)
    if path.suffix.lower() in packages.ENDINGS:
        return packages.read_package_file(path, request)
    with open_text(path, request.encoding) as (text, _):
        opening = text.read(100).lstrip()
    if opening.startswith(nist.SIGNATURE):
        return _read_nist(path)
    if opening.lower().startswith(market.SIGNATURE):
        return market.read_matrix_market(path, request)
    with open_unpacked(path) as (file, _):
        foreign.refuse_known_format(path, ending(path), file.read(foreign.OPENING_BYTES))
    return read_text(path, request)


def _read_nist(path: Path) -> DataTable:
    data = nist.read_nist(path)
    kind, rows = f"NIST StRD set {data.name}", [chunk_of(data.data, 1.0)]
    table = DataTable(path, kind, data.columns, lambda: iter(rows), targets=data.columns[:1])
    return replace(table, intercept=data.intercept, degree=data.degree)


def require_file(path: Path) -> None:
    if not os.path.exists(path):
        raise InputError(f"There is no file {path}.")
    if not os.path.isfile(path):
        raise InputError(f"{path} is a folder or a pipe. Name a file, or several with 'folder/*'.")


def _without_blank_rows(table: DataTable) -> DataTable:
    """Only typed tables have blank rows: in a binary one, a row of nulls is missing data."""
    if table.sparse or ending(Path(table.path)) in (*ARRAY_READERS, *packages.ENDINGS):
        return table

    def chunks() -> Iterator[Chunk]:
        for chunk in table.chunks():
            filled = np.zeros(len(chunk.rows), dtype=bool)
            for cells in chunk.columns:
                filled |= lengths(trimmed(cells)) > 0
                if filled.all():
                    break
            yield chunk.keep(filled)

    return replace(table, chunks=chunks)


def read_columns(path: Path, request: Request) -> list[Cells]:
    """The whole of a small table, with decimal points and without row labels."""
    return _whole(open_file(path, request))


def _whole(table: DataTable) -> list[Cells]:
    table, path = _without_blank_rows(table), table.path
    chunks = list(table.chunks())
    used = [j for j in range(len(table.names)) if j not in table.unnamed]
    if not (chunks and used):
        raise InputError(f"{path} holds no numbers.")
    columns = (pa.concat_arrays([chunk.columns[j] for chunk in chunks]) for j in used)
    return [_with_points(cells, table.mark) for cells in columns]


def _with_points(cells: Cells, mark: str | None) -> Cells:
    if not pa.types.is_string(cells.type):
        return cells
    numerals, values = parse(cells, mark)
    return pc.if_else(from_numpy(np.isnan(values)), cells, numerals)


def _with_right_side(table: DataTable, path: Path, request: Request) -> DataTable:
    beside = open_file(path, Request(encoding=request.encoding, decimal=request.decimal))
    sides = _whole(beside)
    if len(sides[0]) == 1 and len({side.type for side in sides}) == 1:  # a vector, lying
        sides = [pa.concat_arrays(sides)]
    if table.mark == ",":
        sides = [pc.replace_substring(s, ".", ",") if s.type == pa.string() else s for s in sides]
    names = ["rhs"] if len(sides) == 1 else [f"rhs{k + 1}" for k in range(len(sides))]
    height = len(sides[0])

    def chunks() -> Iterator[Chunk]:
        done = 0
        for chunk in table.chunks():
            start, done = done, done + len(chunk.rows)
            if done <= height:
                yield chunk._replace(columns=[*chunk.columns, *(s[start:done] for s in sides)])
        if done != height:
            raise InputError(
                f"{table.path} has {done:,} rows and its right-hand side {path} has {height:,}. "
                "They must have as many."
            )

    complex_ = [name for name, side in zip(names, sides, strict=True) if holds_complex(side)]
    return replace(
        table,
        names=[*table.names, *names],
        chunks=chunks,
        complex=table.complex.union(complex_),
        exact=table.exact.union(names if beside.exact else ()),
        long_doubles=table.long_doubles.union(names if beside.long_doubles else ()),
        targets=names,
        intercept=False,
    )
