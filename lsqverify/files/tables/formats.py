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
    """The table, with its right-hand side joined, less its blank and unwanted rows."""
    table = _without_blank_rows(_open(path, request))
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


def _open(path: Path, request: Request) -> DataTable:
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
    table = DataTable(path, kind, data.columns, lambda: iter(rows), target=data.columns[0])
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


def read_vector(path: Path, request: Request) -> Cells:
    """The one row or column of numbers in a file, with decimal points."""
    table = _without_blank_rows(_open(path, request))
    chunks = list(table.chunks())
    used = [j for j in range(len(table.names)) if j not in table.unnamed]
    rows = sum(len(chunk.rows) for chunk in chunks)
    if len(used) > 1 and rows > 1:
        raise InputError(f"{path} has {rows:,} rows and {len(used):,} columns. Give one column.")
    cells = pa.concat_arrays([chunk.columns[j] for j in used for chunk in chunks])
    if pa.types.is_floating(cells.type):
        return cells
    numerals, values = parse(cells, table.mark)
    return pc.if_else(from_numpy(np.isnan(values)), cells, numerals)


def _with_right_side(table: DataTable, path: Path, request: Request) -> DataTable:
    side = read_vector(path, Request(encoding=request.encoding, decimal=request.decimal))
    if table.mark == "," and pa.types.is_string(side.type):
        side = pc.replace_substring(side, ".", ",")

    def chunks() -> Iterator[Chunk]:
        done = 0
        for chunk in table.chunks():
            start, done = done, done + len(chunk.rows)
            if done <= len(side):
                yield chunk._replace(columns=[*chunk.columns, side[start:done]])
        if done != len(side):
            raise InputError(
                f"{table.path} has {done:,} rows and its right-hand side {path} has "
                f"{len(side):,}. They must have as many."
            )

    names = [*table.names, "rhs"]
    return replace(table, names=names, chunks=chunks, target="rhs", intercept=False)
