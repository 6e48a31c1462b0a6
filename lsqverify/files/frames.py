"""A data frame in memory, read as a file's table is."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from lsqverify.arguments import choice, switch
from lsqverify.errors import InputError
from lsqverify.files.formulas.outline import DIALECTS
from lsqverify.files.models.assembly import Assembly, Dataset
from lsqverify.files.request import Request
from lsqverify.files.tables.binary import cells_of, declared_levels, duration_notes, exact_columns
from lsqverify.files.tables.table import Chunk, DataTable, chunk_rows
from lsqverify.files.values.parts import from_complex
from lsqverify.names import tidy
from lsqverify.problem.inputs import is_dask

_PLACE = "The data frame"


def formula_request(
    formula: object, where: object, subset: object, drop_missing: object, dialect: object
) -> Request:
    """Check the arguments of `Problem.from_formula`."""
    if not isinstance(formula, str):
        raise InputError(f"The formula must be text, such as 'y ~ x', not {formula!r:.60}.")
    return Request(
        formula=formula,
        where=() if where is None else (_condition(where, "where"),),
        subset=None if subset is None else _condition(subset, "subset"),
        drop_missing=switch(drop_missing, "drop_missing"),
        dialect=None if dialect is None else choice(dialect, "dialect", DIALECTS),
    )


def _condition(text: object, name: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"{name} must be text, such as 'x > 0'. Or pass frame[mask] as the frame.")
    return text


def read_frame(frame: Any, request: Request, weights: Any = None, sigma: Any = None) -> Dataset:
    """`weights` and `sigma` are each text, as in a Request, or a value for every row."""
    given = {"weights": weights, "sigma": sigma}
    vectors = {f"({part})": v for part, v in given.items() if not isinstance(v, str | None)}
    weights, sigma = (f"({part})" if f"({part})" in vectors else v for part, v in given.items())
    request = replace(request, weights=weights, sigma=sigma, keep_rows=not is_dask(frame))
    if vectors and is_dask(frame):
        raise InputError("With a Dask frame, give weights or sigma as the name of a column.")
    table = _table_of(frame, vectors)
    return Assembly(table, request).dataset()


def _table_of(frame: Any, vectors: Mapping[str, Any]) -> DataTable:
    parts = frame.partitions if is_dask(frame) else None
    first = _columns(frame if parts is None else parts[0].compute(), vectors)
    names, types = [name for name, _ in first], [(name, column.type) for name, column in first]

    def chunks() -> Iterator[Chunk]:
        done = 0
        for k in range(1 if parts is None else frame.npartitions):
            columns = _columns(parts[k].compute(), {}) if parts is not None and k else first
            rows = np.arange(done, done := done + len(columns[0][1]))
            whole = Chunk([cells_of(column) for _, column in columns], rows)
            yield from whole.pieces(chunk_rows(len(names)))

    return DataTable(
        _PLACE,
        "data frame",
        names,
        chunks,
        mark=".",
        unnamed=frozenset(range(len(names) - len(vectors), len(names))),
        exact=exact_columns(types),
        levels=declared_levels(first),
        notes=duration_notes(types),
    )


def _columns(frame: Any, vectors: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Names and Arrow arrays."""
    if hasattr(frame, "to_arrow"):  # polars
        frame = frame.to_arrow()
    if isinstance(frame, pa.Table):
        frame = dict(zip(frame.column_names, frame.columns, strict=True))
    if not hasattr(frame, "items") or not len(frame.keys()):
        raise InputError(
            f"A formula needs a data frame or a dict of columns, not {frame!r:.60}. To fit arrays, "
            "use lv.Problem(X, y)."
        )
    given = [*frame.items(), *vectors.items()]
    _require_aligned(given)
    columns = [(tidy(name), _array(values, name)) for name, values in given]
    for name, column in columns:
        if len(column) != len(columns[0][1]):
            raise InputError(
                f"{name!r} has {len(column):,} values, and {columns[0][0]!r} has "
                f"{len(columns[0][1]):,}. Give one for each row."
            )
    return columns


def _require_aligned(columns: list[tuple[Any, Any]]) -> None:
    """Rows are matched by position, where pandas would match them by label."""
    indexed = [(name, values.index) for name, values in columns if hasattr(values, "iloc")]
    for name, index in indexed[1:]:
        if not index.equals(indexed[0][1]):
            raise InputError(
                f"{name!r} has other row labels than {indexed[0][0]!r}. Align them, or pass "
                ".to_numpy() to match the rows by position."
            )


def _array(values: Any, name: object) -> Any:
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        if isinstance(values, str) or np.ndim(values) != 1:
            raise InputError(f"{name!r} is not a column. Give one value for each row.")
        if str(getattr(values, "dtype", "")) in ("complex64", "complex128"):
            return from_complex(np.asarray(values))
        try:
            values = pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):
            # Mixed objects, or integers past 64 bits: each is read as a file's cell would be.
            kind = pa.string() if str in map(type, values) else pa.binary()
            gaps = values.isna() if hasattr(values, "isna") else [v is None for v in values]
            cells = ["" if gap else str(v) for v, gap in zip(values, gaps, strict=True)]
            return pa.array(cells, kind)
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
