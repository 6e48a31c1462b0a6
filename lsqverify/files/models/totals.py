"""Notices a row of totals, which would be fitted as data."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lsqverify.errors import InputError
from lsqverify.files.tables.table import Chunk, DataTable
from lsqverify.files.values.cells import flags
from lsqverify.files.values.notations import NumberColumn

_TOTAL = r'^[\s"]*(grand |sub-?)?(totals?|sum)[\s:"]*$'
_TOTAL_OR_MEAN = r'^[\s"]*(grand |sub-?)?(totals?|sum|average|mean)[\s:"]*$'
_SMALL_SUM, _FEW_ROWS = 10, 4
"""Small whole numbers, or a few, add up to the last row by chance."""
_SUM_ERROR = 1e-12


def refuse_labelled_total(chunk: Chunk, table: DataTable, first_is_used: bool) -> None:
    if chunk.columns[0].type == pa.string():
        pattern = _TOTAL if first_is_used else _TOTAL_OR_MEAN  # "average" may be a level
        totals = flags(pc.match_substring_regex(chunk.columns[0], pattern, ignore_case=True))
        if totals.any():
            raise _total(table, chunk.rows[totals.argmax()])


def refuse_unlabelled_total(read: Sequence[NumberColumn], table: DataTable, last_row: int) -> None:
    """Refuse a table, of which these are whole columns, that ends with its own sums."""
    columns = np.array([column.values for column in read if column.typed])
    if len(columns) < 2 or columns.shape[1] < _FEW_ROWS or abs(columns[:, -1]).max() <= _SMALL_SUM:
        return
    with np.errstate(all="ignore"):
        if np.allclose(columns[:, -1], columns[:, :-1].sum(axis=1), rtol=_SUM_ERROR, atol=0):
            raise _total(table, last_row)


def _total(table: DataTable, row: int) -> InputError:
    return InputError(
        f"{table.path}, row {row}: this looks like a row of totals or averages. Give the rows of "
        "data with --rows FIRST-LAST, with that row if it is data."
    )
