"""Opens a file of any supported format as a Table."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lsqverify.errors import InputError
from lsqverify.files.nist import sets as nist
from lsqverify.files.request import Request
from lsqverify.files.tables import arrays, sheets
from lsqverify.files.tables.table import Block, Table
from lsqverify.files.tables.text import COMPRESSIONS, open_text, read_text
from lsqverify.files.values.cells import Cells, from_numpy, lengths
from lsqverify.files.values.numerals import parse, trimmed

ARRAY_READERS = {
    ".npy": arrays.read_numpy,
    ".npz": arrays.read_numpy,
    ".mat": arrays.read_matlab,
    ".mtx": arrays.read_matrix_market,
    ".parquet": arrays.read_parquet,
    ".pq": arrays.read_parquet,
}
_READERS = ARRAY_READERS | dict.fromkeys(sheets.ENDINGS, sheets.read_sheet)


def ending(path: Path) -> str:
    """The file's ending in lower case, under any compression."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def open_table(path: Path, request: Request) -> Table:
    """The table, with its right-hand side joined, less its blank and unwanted rows."""
    table = _without_blank_rows(_open(path, request))
    if request.rhs is not None:
        table = _with_right_side(table, Path(request.rhs), request)
    if request.first_row == 1 and request.last_row is None:
        return table

    def wanted() -> Iterator[Block]:
        for block in table.blocks():
            yield block.keep(np.array([request.wants_row(row) for row in block.rows], dtype=bool))
            if request.last_row is not None and block.rows.max(initial=0) >= request.last_row:
                return

    return replace(table, blocks=wanted)


def _open(path: Path, request: Request) -> Table:
    require_file(path)
    if ending(path) in _READERS:
        return _READERS[ending(path)](path, request)
    with open_text(path, request.encoding) as (text, _):
        opening = text.read(100).lstrip()
    if opening.startswith(nist.SIGNATURE):
        return nist.read_nist(path).table(path)
    if opening.startswith("%%MatrixMarket"):
        return arrays.read_matrix_market(path, request)
    return read_text(path, request)


def require_file(path: Path) -> None:
    try:
        if path.is_file():
            return
        exists = path.exists()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if exists:
        raise InputError(f"{path} is a folder or a pipe. Name a file, or several with 'folder/*'.")
    raise InputError(f"There is no file {path}.")


def _without_blank_rows(table: Table) -> Table:
    """Only typed tables have blank rows: in a binary one, a row of nulls is missing data."""
    if ending(table.path) in ARRAY_READERS:
        return table

    def blocks() -> Iterator[Block]:
        for block in table.blocks():
            filled = np.zeros(len(block.rows), dtype=bool)
            for cells in block.columns:
                filled |= lengths(trimmed(cells)) > 0
                if filled.all():
                    break
            yield block.keep(filled)

    return replace(table, blocks=blocks)


def read_vector(path: Path, request: Request) -> Cells:
    """The one row or column of numbers in a file, with decimal points."""
    table = _without_blank_rows(_open(path, request))
    blocks = list(table.blocks())
    used = [j for j in range(len(table.names)) if j not in table.unnamed]
    rows = sum(len(block.rows) for block in blocks)
    if len(used) > 1 and rows > 1:
        raise InputError(f"{path} has {rows:,} rows and {len(used):,} columns. Give one column.")
    cells = pa.concat_arrays([block.columns[j] for j in used for block in blocks])
    if pa.types.is_floating(cells.type):
        return cells
    numerals, values = parse(cells, table.mark)
    return pc.if_else(from_numpy(np.isnan(values)), cells, numerals)


def _with_right_side(table: Table, path: Path, request: Request) -> Table:
    side = read_vector(path, Request(encoding=request.encoding, decimal=request.decimal))
    if table.mark == "," and pa.types.is_string(side.type):
        side = pc.replace_substring(side, ".", ",")

    def blocks() -> Iterator[Block]:
        done = 0
        for block in table.blocks():
            start, done = done, done + len(block.rows)
            if done <= len(side):
                yield block._replace(columns=[*block.columns, side[start:done]])
        if done != len(side):
            raise InputError(
                f"{table.path} has {done:,} rows and its right-hand side {path} has "
                f"{len(side):,}. They must have as many."
            )

    names = [*table.names, "rhs"]
    return replace(table, names=names, blocks=blocks, target=len(table.names), intercept=False)
