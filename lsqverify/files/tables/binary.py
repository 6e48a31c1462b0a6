"""Typed columns as cells. Floats stay binary, and all else is written out exactly."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lsqverify.files.opening import reading
from lsqverify.files.request import Request
from lsqverify.files.tables.table import Chunk, DataTable, chunk_rows
from lsqverify.files.values.cells import Cells, from_strings
from lsqverify.files.values.labels import NESTED, Labels
from lsqverify.files.values.parts import is_paired
from lsqverify.names import listed, tidy

_EXPONENTS = {"s": "e0", "ms": "e-3", "us": "e-6", "ns": "e-9"}


def cells_of(column: Any) -> Cells:
    """Of an Arrow array of any type."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return cells_of(column.dictionary_decode())
    if isinstance(kind, pa.BaseExtensionType) and pa.types.is_struct(kind.storage_type):
        return cells_of(column.storage)
    if pa.types.is_floating(kind) or is_paired(column):
        return column
    try:
        return pc.coalesce(_written(column), from_strings([""])[0])
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        if pa.types.is_nested(kind):
            return from_strings([NESTED] * len(column))
        # Such as identifiers in bytes, which must stay apart as levels.
        return from_strings(["" if value is None else repr(value) for value in column.to_pylist()])


def _written(column: Any) -> Cells:
    kind = column.type
    if pa.types.is_duration(kind):
        exponent, nothing = from_strings([_EXPONENTS[kind.unit], ""])
        counts = column.cast(pa.int64()).cast(pa.string())
        return pc.binary_join_element_wise(counts, exponent, nothing)
    if pa.types.is_struct(kind) and [field.name for field in kind] == ["left", "right"]:
        left, right = map(_written, column.flatten())  # an interval, as from pandas.cut
        return pc.binary_join_element_wise(left, right, from_strings([" to "])[0])
    if pa.types.is_timestamp(kind):
        column = column.cast(pa.timestamp(kind.unit))  # in UTC
    text = column.cast(pa.string())
    return pc.ascii_upper(text) if pa.types.is_boolean(kind) else text


def exact_columns(types: Iterable[tuple[str, Any]]) -> frozenset[str]:
    """Of these names and Arrow types, those whose numerals no program rounded."""
    return frozenset(
        name for name, kind in types if pa.types.is_decimal(kind) or pa.types.is_duration(kind)
    )


def duration_notes(types: Iterable[tuple[str, Any]]) -> tuple[str, ...]:
    names = [name for name, kind in types if pa.types.is_duration(kind)]
    return (f"Durations are read as seconds: {listed(names)}.",) if names else ()


def declared_levels(columns: Iterable[tuple[str, Any]]) -> dict[str, tuple[str, ...]]:
    """To a formula, strings and categoricals are factors even where they look like numbers."""
    levels: dict[str, tuple[str, ...]] = {}
    for name, column in columns:
        if pa.types.is_dictionary(column.type):
            levels[name] = tuple(Labels.of(cells_of(column.dictionary)).levels)
        elif "string" in str(column.type):
            levels[name] = ()
    return levels


def read_parquet(path: Path, request: Request) -> DataTable:
    from pyarrow.parquet import ParquetFile

    with reading(path, "a Parquet file"), ParquetFile(path) as file:
        schema, total = file.schema_arrow, file.metadata.num_rows
        labels = (schema.pandas_metadata or {}).get("index_columns", [])
        top = next(file.iter_batches(1), None) if request.formula else None
    names = [tidy(name) for name in schema.names]
    types = list(zip(names, schema.types, strict=True))

    def chunks() -> Iterator[Chunk]:
        done = 0
        with reading(path, "a Parquet file"), ParquetFile(path, pre_buffer=False) as file:
            for batch in file.iter_batches(chunk_rows(len(names))):
                rows = np.arange(done, done := done + len(batch)) + 1
                yield Chunk([cells_of(column) for column in batch.columns], rows, done / total)

    return DataTable(
        path,
        "Parquet file",
        names,
        chunks,
        unnamed=frozenset(j for j, name in enumerate(schema.names) if name in labels),
        exact=exact_columns(types),
        levels=declared_levels(zip(names, top.columns, strict=True)) if top else {},
        notes=duration_notes(types),
    )
