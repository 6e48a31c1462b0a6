"""The data files of Stata, SPSS and SAS."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lsqverify.files.opening import read_apart, reading
from lsqverify.files.request import Request
from lsqverify.files.tables.table import Chunk, DataTable, chunk_rows
from lsqverify.files.values.cells import Cells, from_numpy, from_strings
from lsqverify.names import listed, tidy

ENDINGS = {
    ".dta": ("Stata file", "read_dta"),
    ".sav": ("SPSS file", "read_sav"),
    ".zsav": ("SPSS file", "read_sav"),
    ".por": ("SPSS portable file", "read_por"),
    ".sas7bdat": ("SAS file", "read_sas7bdat"),
    ".xpt": ("SAS transport file", "read_xport"),
}
"""What each is called, and the function of pyreadstat that reads it."""


def read_package_file(path: Path, request: Request) -> DataTable:
    kind, function = ENDINGS[path.suffix.lower()]
    with reading(path, f"a {kind}"):
        data, about = read_apart(f"pyreadstat:{function}", path, output_format="dict")
    columns = [_cells(values) for values in data.values()]
    height = len(columns[0]) if columns else 0

    def chunks() -> Iterator[Chunk]:
        return Chunk(columns, np.arange(height) + 1, 1.0).pieces(chunk_rows(len(columns)))

    coded = about.variable_value_labels
    notes = (f"Read as their codes, not their labels: {listed(coded)}.",) if coded else ()
    return DataTable(path, kind, [tidy(name) for name in data], chunks, notes=notes)


def _cells(values: Sequence[Any]) -> Cells:
    """These programs compute in float64 whatever they store, so a stored float32 is widened."""
    if any(isinstance(value, float) for value in values):
        return from_numpy(np.array(values, dtype=np.float64))
    return from_strings(["" if value is None else str(value) for value in values])
