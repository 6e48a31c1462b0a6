"""Cells that give no value: each is refused with its place, or dropped and quoted."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lsqverify.errors import InputError
from lsqverify.files.formulas.expressions import Applied, ColumnName, Computed, columns_in
from lsqverify.files.formulas.floats import Evaluator
from lsqverify.files.models.counts import Counts, worth_quoting
from lsqverify.files.tables.layout import DECIMAL_REMEDY
from lsqverify.files.tables.table import Chunk, DataTable
from lsqverify.files.values.cells import Cells, Mask, chosen, flags, from_strings
from lsqverify.files.values.dates import Calendar
from lsqverify.files.values.labels import MISSING
from lsqverify.files.values.numerals import PADDING, is_amount, is_missing
from lsqverify.files.values.parts import is_complex

TEXT_REMEDY = (
    "Make indicator columns of it with --categorical or factor(), or leave it out of the model."
)
_FILE_REMEDY = (
    "Correct it, leave such rows out with --drop-missing, or place the table with --header-row N "
    "and --rows FIRST-LAST."
)
_FRAME_REMEDY = "Correct it, or leave such rows out with drop_missing=True."
_SHOWN = 40
"""Characters of a cell."""


class Gaps:
    """Gathers the faulty cells of one chunk."""

    def __init__(self, table: DataTable, chunk: Chunk, values: Evaluator, drop: bool) -> None:
        self._table, self._rows, self._values, self._drop = table, chunk.rows, values, drop
        self._faults: dict[str, Mask] = {}
        self._computed: dict[str, Mask] = {}

    def _place(self, index: int, name: str) -> str:
        return f"{self._table.path}, row {self._rows[index]}, column {name!r}"

    def add(self, value: Computed, lacking: Mask) -> None:
        """Blame the columns that the value is computed from, or else the computation."""
        if not lacking.any():
            return
        for name in columns_in(value):
            read = self._values.columns.get(name)
            empty = read.unusable if read else self._labels_missing(name)
            self._mark(name, lacking & empty if isinstance(value, Applied) else lacking)
        if isinstance(value, Applied):
            self._computed[value.written] = lacking & ~self.rows

    def _labels_missing(self, name: str) -> Mask:
        return self._values.labels(ColumnName(name)).among([MISSING])

    def _mark(self, name: str, rows: Mask) -> None:
        if rows.any():
            self._faults[name] = self._faults.get(name, rows) | rows

    def add_words(self, calendars: Mapping[str, Calendar]) -> None:
        """A word among numbers is a fault, even where a formula or a condition allows a gap."""
        for name, read in self._values.columns.items():
            if not (read.typed and read.unusable.any()):
                continue
            cells = self._values.cells(name)
            spoilt = pc.unique(chosen(cells, read.unusable)).to_pylist()
            words = [cell for cell in spoilt if not is_missing(cell.strip(PADDING))]
            for word in words:
                self._refuse_other_spelling(cells, word, name, calendars.get(name))
            # When rows are dropped this is judged on the whole table, whatever its chunks.
            if words and read.unusable.all() and not self._drop:
                raise InputError(
                    f"{self._place(cells.to_pylist().index(words[0]), name)}: the column holds "
                    f"text ({words[0][:_SHOWN]!r}), not numbers. {TEXT_REMEDY}"
                )
            self._mark(name, flags(pc.is_in(cells, from_strings(words))))

    def _refuse_other_spelling(
        self, cells: Cells, cell: str, name: str, calendar: Calendar | None
    ) -> None:
        """Such a cell has a value, so dropping it is no cure."""
        if calendar is None and is_amount(cell.strip(PADDING)):
            fault = f"is not written like the numbers at the top of the file. {DECIMAL_REMEDY}"
        elif is_complex(cell):
            fault = "is complex, and the cells at the top are real. Write the first as 1+0j."
        elif calendar and calendar.value(cell.strip(PADDING)) is not None:
            fault = "has a time or a form that the dates at the top lack. Write them all alike."
        else:
            return
        raise InputError(f"{self._place(cells.to_pylist().index(cell), name)}: {cell!r} {fault}")

    @property
    def rows(self) -> Mask:
        none = np.zeros(len(self._rows), dtype=bool)
        faulty: Mask = np.logical_or.reduce(
            [none, *self._faults.values(), *self._computed.values()]
        )
        return faulty

    def dropped(self) -> Counts:
        """Raise, unless dropping the rows was asked for."""
        rows = self.rows
        if rows.any() and not self._drop:
            raise self._refusal(int(rows.argmax()))
        faults = self._faults | self._computed
        return Counts(
            dropped=int(np.count_nonzero(rows)),
            faults=+Counter({name: int(np.count_nonzero(at)) for name, at in faults.items()}),
            quoted={
                name: worth_quoting(self._texts(name, at)) for name, at in self._faults.items()
            },
        )

    def _texts(self, name: str, rows: Mask) -> list[str]:
        cells = pc.unique(chosen(self._values.cells(name), rows).cast(pa.string())).to_pylist()
        return [(cell or "").strip(PADDING)[:_SHOWN] for cell in cells]

    def _refusal(self, first: int) -> InputError:
        remedy = _FRAME_REMEDY if self._table.in_memory else _FILE_REMEDY
        name = next((name for name, rows in self._faults.items() if rows[first]), None)
        if name is None:
            term = next(name for name, rows in self._computed.items() if rows[first])
            place = f"{self._table.path}, row {self._rows[first]}"
            return InputError(f"{place}: {term} has no finite value there. {remedy}")
        (text,) = self._texts(name, np.arange(len(self._rows)) == first)
        if name in self._values.columns:
            what = f"{text!r} is not a finite number"
        else:
            what = f"{text!r} marks a missing value"
        return InputError(
            f"{self._place(first, name)}: {what if text else 'the cell is empty'}. {remedy}"
        )
