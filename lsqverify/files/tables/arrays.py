"""Files of arrays, from NumPy, SciPy and MATLAB. Nothing is unpickled."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Context, Decimal
from functools import partial
from math import prod
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.files.opening import read_apart, reading
from lsqverify.files.request import Request
from lsqverify.files.tables.binary import cells_of, duration_notes
from lsqverify.files.tables.sparse import ListedMatrix
from lsqverify.files.tables.table import Chunk, DataTable, chunk_rows
from lsqverify.files.values.cells import Cells, from_numpy, from_strings
from lsqverify.files.values.parts import is_paired, paired
from lsqverify.names import listed

StoredMatrix: TypeAlias = NDArray[Any] | ListedMatrix

_NO_PICKLES = "Save arrays of numbers with numpy.save or numpy.savez; objects are never unpickled."
_SPARSE_PARTS = {"format", "shape", "data"}
"""What scipy.sparse.save_npz writes for every kind of sparse matrix."""


def read_numpy(path: Path, request: Request) -> DataTable:
    with reading(path, "a NumPy file", _NO_PICKLES):
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            fields = loaded.dtype.names
            arrays = {name: loaded[name] for name in fields} if fields else {"x": loaded}
            return _table_of(path, "NumPy array", arrays, request)
        with loaded:
            if not set(loaded) >= _SPARSE_PARTS:
                return _table_of(path, "NumPy archive", dict(loaded), request)
        from scipy.sparse import load_npz

        return _table_of(path, "SciPy sparse matrix", {"x": load_npz(path)}, request)


def read_matlab(path: Path, request: Request) -> DataTable:
    with reading(path, "a MATLAB file", "Save it with save -v7."):
        variables = read_apart("scipy.io:loadmat", path)
        loaded = {name: array for name, array in variables.items() if not name.startswith("__")}
        return _table_of(path, "MATLAB file", _in_scope(loaded, path, request), request)


def _in_scope(variables: dict[str, Any], path: Path, request: Request) -> dict[str, Any]:
    """The variables, and the fields of structs such as SuiteSparse's Problem.

    A struct that shares a name with something else is another data set, such as a test set. It is
    read, alone, only if the target is one of its fields: test.y.
    """
    structs = {
        name: {field: array[field].item() for field in array.dtype.names}
        for name, array in variables.items()
        if array.dtype.names and array.size == 1
    }
    owner = (request.target or "").partition(".")[0]
    if owner in structs:
        return {f"{owner}.{field}": array for field, array in structs[owner].items()}
    arrays = {name: array for name, array in variables.items() if name not in structs}
    uses = Counter(name for scope in [arrays, *structs.values()] for name in scope)
    apart = [name for name, fields in structs.items() if any(uses[field] > 1 for field in fields)]
    for name, fields in structs.items():
        arrays |= {name: None} if name in apart else fields
    if apart and not any(_is_matrix(array) and prod(array.shape) > 1 for array in arrays.values()):
        raise InputError(
            f"{path} holds the structs {listed(apart)}. Choose one by its target, as in "
            f"--target {apart[0]}.y."
        )
    return arrays


def _is_matrix(array: Any) -> bool:
    if not hasattr(array, "dtype") or array.ndim not in (1, 2) or 0 in array.shape:
        return False
    return array.dtype.kind in "biufcmM" or (array.dtype.kind == "U" and array.size > 1)


def _as_matrix(array: Any) -> StoredMatrix:
    """A vector, lying or standing, is one column."""
    if hasattr(array, "check_format"):
        array.check_format(full_check=True)  # SciPy's C code trusts a sparse matrix's indices
    standing = array.reshape(-1, 1) if array.ndim == 1 or array.shape[0] == 1 else array
    if isinstance(standing, np.ndarray):
        return standing
    entries = standing.tocoo()
    entries.sum_duplicates()
    order = np.argsort(entries.row, kind="stable")
    rows, columns = (index[order].astype(np.int64) for index in entries.coords)
    return ListedMatrix(entries.shape, rows, columns, _numbers(entries.data[order]))


def _numbers(values: NDArray[Any]) -> Cells:
    if values.dtype.kind == "c":
        return paired(_numbers(values.real), _numbers(values.imag))
    if _is_long(values):
        return from_strings([_written_out(value) for value in values])
    return cells_of(from_numpy(values.astype(np.int8) if values.dtype == bool else values))


def _is_long(matrix: StoredMatrix) -> bool:
    if isinstance(matrix, ListedMatrix) or matrix.dtype.kind not in "fc":
        return False
    return np.finfo(matrix.dtype).nmant > np.finfo(np.float64).nmant


def _written_out(value: np.longdouble) -> str:
    """Arrow has no long double, so it gets every decimal digit of one."""
    if not np.isfinite(value):
        return str(value)
    numerator, denominator = value.as_integer_ratio()
    enough = Context(prec=numerator.bit_length() + denominator.bit_length())
    return str(enough.divide(Decimal(numerator), Decimal(denominator)))


def _table_of(path: Path, kind: str, arrays: Mapping[str, Any], request: Request) -> DataTable:
    """The arrays that have as many rows as the target, or else as the largest."""
    matrices = {name: _as_matrix(a) for name, a in arrays.items() if _is_matrix(a)}
    if not matrices:
        raise InputError(f"{path} holds no vector or matrix of numbers.")
    largest = max(matrices.values(), key=lambda matrix: prod(matrix.shape))
    height = matrices.get((request.target or "").partition(",")[0], largest).shape[0]
    matrices = {name: matrix for name, matrix in matrices.items() if matrix.shape[0] == height}
    others = [name for name in arrays if name not in matrices]
    notes = (f"Not arrays of {height:,} rows: {listed(others)}.",) if others else ()
    return side_by_side(path, kind, matrices, notes)


def side_by_side(
    path: Path, kind: str, matrices: Mapping[str, StoredMatrix], notes: tuple[str, ...] = ()
) -> DataTable:
    """Of matrices of one height."""
    (height,) = {matrix.shape[0] for matrix in matrices.values()}
    width = sum(matrix.shape[1] for matrix in matrices.values())
    sparse = {name: m for name, m in matrices.items() if isinstance(m, ListedMatrix)}
    most = limits.SPARSE_COLUMNS + len(matrices) if sparse else limits.COLUMNS
    limits.require_at_most(width, most, f"The number of columns in {path}", "Use fewer.")
    groups = {
        name: [f"{name}{j + 1}" for j in range(matrix.shape[1])]
        for name, matrix in matrices.items()
        if matrix.shape[1] > 1
    }

    def columns_where(test: Callable[[StoredMatrix], bool]) -> list[str]:
        return [c for name, m in matrices.items() if test(m) for c in groups.get(name, [name])]

    waits = columns_where(lambda m: isinstance(m, np.ndarray) and m.dtype.kind == "m")
    durations = [(column, pa.duration("s")) for column in waits]
    long_doubles = frozenset(columns_where(_is_long))

    def chunks(wanted: Sequence[StoredMatrix]) -> Iterator[Chunk]:
        step = chunk_rows(sum(matrix.shape[1] for matrix in wanted))
        for start in range(0, height, step):
            stop = min(start + step, height)
            with reading(path, "arrays"):
                columns = [cells for matrix in wanted for cells in _columns(matrix, start, stop)]
            yield Chunk(columns, np.arange(start, stop) + 1, stop / height)

    return DataTable(
        path,
        kind,
        [column for name in matrices for column in groups.get(name, [name])],
        partial(chunks, list(matrices.values())),
        vector_chunks=partial(chunks, [m for name, m in matrices.items() if name not in groups]),
        groups=groups,
        sparse=sparse,
        exact=long_doubles.union(waits),
        long_doubles=long_doubles,
        complex=frozenset(columns_where(_is_complex)),
        # Nothing marks the last column of a sparse matrix as its right-hand side.
        holds_target=len(sparse) < len(matrices) or len(matrices) > 1,
        intercept=False,
        notes=notes + duration_notes(durations),
    )


def _is_complex(matrix: StoredMatrix) -> bool:
    return is_paired(matrix.cells) if isinstance(matrix, ListedMatrix) else matrix.dtype.kind == "c"


def _columns(matrix: StoredMatrix, start: int, stop: int) -> list[Cells]:
    if isinstance(matrix, ListedMatrix):
        return matrix.expanded(start, stop)
    columns = np.ascontiguousarray(matrix[start:stop].T)
    if matrix.dtype.kind in "UM":
        return [from_strings(column.astype(str).tolist()) for column in columns]
    if matrix.dtype.kind == "m":
        fine = columns.astype(np.result_type(matrix.dtype, "m8[s]"))
        return [cells_of(pa.array(column)) for column in fine]
    return [_numbers(column) for column in columns]
