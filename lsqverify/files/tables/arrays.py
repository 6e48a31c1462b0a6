"""Files of arrays: NumPy, MATLAB, Matrix Market and Parquet. Nothing is unpickled."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.files.opening import reading
from lsqverify.files.request import Request
from lsqverify.files.tables.table import CHUNK_CELLS, Chunk, DataTable, chunk_rows
from lsqverify.files.values.cells import Cells, from_numpy, from_strings
from lsqverify.files.values.readings import DECIMAL, DOUBLE, survey
from lsqverify.names import listed, tidy

_NO_PICKLES = "Save arrays of numbers with numpy.save or numpy.savez; objects are never unpickled."


def read_numpy(path: Path, request: Request) -> DataTable:
    with reading(path, "a NumPy file", _NO_PICKLES):
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if not isinstance(loaded, np.ndarray):
            with loaded:
                return _table_of(path, "NumPy archive", dict(loaded))
    fields = loaded.dtype.names
    arrays = {name: loaded[name] for name in fields} if fields else {"x": loaded}
    return _table_of(path, "NumPy array", arrays)


def read_matlab(path: Path, request: Request) -> DataTable:
    from scipy.io import loadmat

    with reading(path, "a MATLAB file", "Save it with save -v7."):
        loaded = loadmat(path)
    arrays: dict[str, Any] = {}
    for name, array in loaded.items():
        if name.startswith("__"):
            continue
        if array.dtype.names and array.size == 1:  # a struct, such as SuiteSparse's Problem
            arrays |= {field: array[field].item() for field in array.dtype.names}
        else:
            arrays[name] = array
    return _table_of(path, "MATLAB file", arrays)


def read_matrix_market(path: Path, request: Request) -> DataTable:
    from scipy.io import mminfo, mmread

    with reading(path, "a Matrix Market file"):
        rows, columns, entries, *_ = mminfo(path)
        _require_expandable(path, max(rows * columns, rows, entries))
        matrix = mmread(path)
    # One program wrote the whole matrix, so all its columns get the same reading.
    values = matrix.data if hasattr(matrix, "tocsr") else matrix.ravel()
    typed = request.reading == DECIMAL or not _is_a_dump(values)
    table = _table_of(path, "Matrix Market file", {"x": matrix}, typed)
    return replace(table, holds_target=False)


def _is_a_dump(values: NDArray[Any]) -> bool:
    if values.dtype != np.float64:
        return False
    finite = values[np.isfinite(values)]
    parts = np.array_split(finite, len(finite) // CHUNK_CELLS + 1)
    return any(survey(from_numpy(p).cast(pa.string()), p).reading == DOUBLE for p in parts)


def read_parquet(path: Path, request: Request) -> DataTable:
    from pyarrow.parquet import ParquetFile

    with reading(path, "a Parquet file"), ParquetFile(path) as file:
        names, total = file.schema_arrow.names, file.metadata.num_rows
        labels = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])

    def chunks() -> Iterator[Chunk]:
        done = 0
        with reading(path, "a Parquet file"), ParquetFile(path, pre_buffer=False) as file:
            for batch in file.iter_batches(chunk_rows(len(names))):
                rows = np.arange(done, done := done + len(batch)) + 1
                yield Chunk([_cells(column) for column in batch.columns], rows, done / total)

    index = frozenset(j for j, name in enumerate(names) if name in labels)
    return DataTable(path, "Parquet file", [tidy(name) for name in names], chunks, unnamed=index)


def _cells(column: Cells) -> Cells:
    """Floats stay binary. Integers and decimals become numerals, which keeps them exact."""
    if pa.types.is_float16(column.type):
        return column.cast(pa.float32())
    if pa.types.is_floating(column.type):
        return column
    if pa.types.is_boolean(column.type):
        column = column.cast(pa.int8())
    try:
        return pc.coalesce(column.cast(pa.string()), from_strings([""])[0])
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return from_strings([f"<{column.type}>"] * len(column))


def _require_expandable(path: Path, entries: int) -> None:
    remedy = "The exact methods are dense; check a smaller part of it."
    limits.require_at_most(entries, limits.DENSE_ENTRIES, f"The dense size of {path}", remedy)


def _as_matrix(array: Any) -> Any:
    """A vector, lying or standing, as one column."""
    if hasattr(array, "tocsr"):
        return array.tocsr()
    return array.reshape(-1, 1) if array.ndim == 1 or len(array) == 1 else array


def _table_of(path: Path, kind: str, arrays: Mapping[str, Any], typed: bool = False) -> DataTable:
    """Lay side by side the arrays that have as many rows as the largest.

    `typed` says that the doubles were parsed from text, and so stand for their shortest decimals.
    """
    matrices = {}
    for name, array in arrays.items():
        if not hasattr(array, "dtype") or array.ndim not in (1, 2) or 0 in array.shape:
            continue
        if array.dtype.kind == "c" or (array.dtype.kind == "f" and array.dtype.itemsize > 8):
            raise InputError(f"{path} holds {array.dtype} values. Save real ones, as float64.")
        if hasattr(array, "tocsr"):
            _require_expandable(path, array.shape[0] * array.shape[1])
        if array.dtype.kind in "biuf" or (array.dtype.kind == "U" and array.size > 1):
            matrices[name] = _as_matrix(array)
    if not matrices:
        raise InputError(f"{path} holds no vector or matrix of numbers.")
    height = max(matrices.values(), key=lambda matrix: matrix.shape[0] * matrix.shape[1]).shape[0]
    matrices = {name: matrix for name, matrix in matrices.items() if matrix.shape[0] == height}
    width = sum(matrix.shape[1] for matrix in matrices.values())
    limits.require_at_most(width, limits.COLUMNS, f"The number of columns in {path}", "Use fewer.")
    names: list[str] = []
    groups = {}
    for name, matrix in matrices.items():
        count = matrix.shape[1]
        if count > 1:
            groups[name] = [f"{name}{j + 1}" for j in range(count)]
        names += groups.get(name, [name])

    def chunks() -> Iterator[Chunk]:
        for start in range(0, height, chunk_rows(width)):
            stop = min(start + chunk_rows(width), height)
            parts = [matrix[start:stop] for matrix in matrices.values()]
            dense = [part.toarray() if hasattr(part, "toarray") else part for part in parts]
            columns = [
                from_strings(column.tolist())
                if part.dtype.kind == "U"
                else _cells(from_numpy(column))
                for part in dense
                for column in np.ascontiguousarray(part.T)
            ]
            if typed:
                columns = [column.cast(pa.string()) for column in columns]
            yield Chunk(columns, np.arange(start, stop) + 1, stop / height)

    table = DataTable(path, kind, names, chunks, groups=groups, intercept=False)
    if others := [name for name in arrays if name not in matrices]:
        table = replace(table, notes=(f"Not arrays of {height:,} rows: {listed(others)}.",))
    return table
