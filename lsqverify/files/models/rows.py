"""Turns a chunk of cells into the rows that a model uses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lsqverify.errors import InputError
from lsqverify.exact.numbers import Floats
from lsqverify.files.formulas.expressions import ColumnName, Computed
from lsqverify.files.formulas.floats import Evaluator
from lsqverify.files.formulas.summaries import PowerSums
from lsqverify.files.models.counts import Counts
from lsqverify.files.models.gaps import Gaps
from lsqverify.files.models.selection import Selection
from lsqverify.files.models.totals import refuse_labelled_total
from lsqverify.files.request import Request
from lsqverify.files.tables.table import Chunk, DataTable
from lsqverify.files.values.cells import Cells, Mask, chosen, from_numpy
from lsqverify.files.values.labels import MISSING, Labels
from lsqverify.files.values.notations import NumberColumn
from lsqverify.files.values.parts import imaginary_name, is_paired, parts_of_cells
from lsqverify.names import Names


@dataclass(frozen=True)
class Rows:
    numbers: dict[Computed, NumberColumn]
    """Columns as they were read, and what is computed from them in float64."""
    labels: dict[Computed, Labels]
    counts: Counts
    incomplete: dict[Computed, Floats]
    """The numbers of the rows that were dropped."""

    @staticmethod
    def joined(parts: Sequence["Rows"]) -> "Rows":
        numbers = {}
        for value in parts[0].numbers:
            cells, values = zip(*(part.numbers[value] for part in parts), strict=True)
            numbers[value] = NumberColumn(pa.concat_arrays(cells), np.concatenate(values))
        return Rows(
            numbers,
            {value: Labels.joined([p.labels[value] for p in parts]) for value in parts[0].labels},
            sum((part.counts for part in parts), Counts()),
            {value: np.concatenate([p.incomplete[value] for p in parts]) for value in numbers},
        )


class RowReader:
    """Applies a selection to the chunks of one table."""

    def __init__(self, table: DataTable, selection: Selection, request: Request) -> None:
        self._table, self._selection, self._request = table, selection, request
        lookup = Names(table.names, "column", str(table.path))
        self._parts = {name: (name, 0) for name in selection.complex}
        self._parts |= {imaginary_name(name): (name, 1) for name in selection.complex}
        stored = (
            self._parts[name][0] if name in self._parts else name for name in selection.columns
        )
        self._places = {name: lookup.index(name) for name in stored}
        first = table.names[0]
        # In a column of numbers, the label of a total is refused as any other word is.
        by_hand = request.last_row is not None or table.in_memory
        self._seeks_totals = not by_hand and ColumnName(first) not in selection.inputs
        self._first_is_used = first in self._places

    def read(self, chunk: Chunk) -> Rows:
        selection = self._selection
        if self._seeks_totals:
            refuse_labelled_total(chunk, self._table, self._first_is_used)
        chunk, counts = self._filtered(chunk, [*selection.where, *selection.subset])
        values, gaps = self._start(chunk)
        numbers = {value: _number_column(value, values) for value in selection.inputs}
        labels = {value: values.labels(value) for value in selection.labelled}
        for value, column in numbers.items():
            gaps.add(value, column.unusable)
        for value, levels in labels.items():
            gaps.add(value, levels.among([MISSING]))
        counts += self._settled(values, gaps)
        kept = ~gaps.rows
        dropped = np.flatnonzero(~kept)
        incomplete = {value: column.values[dropped] for value, column in numbers.items()}
        if len(dropped):
            numbers = {
                v: NumberColumn(chosen(c.cells, kept), c.values[kept]) for v, c in numbers.items()
            }
            labels = {value: c._replace(codes=c.codes[kept]) for value, c in labels.items()}
        self._refuse_bad_weights(values, kept, chunk.rows)
        return Rows(numbers, labels, counts + Counts(used=len(kept) - len(dropped)), incomplete)

    def power_sums(
        self, chunk: Chunk, degrees: Mapping[Computed, int]
    ) -> dict[Computed, PowerSums]:
        """As in R, these take in every row that has the value, whatever else the row lacks."""
        values, _ = self._start(self._filtered(chunk, self._selection.where)[0])
        return {value: PowerSums.of(values.floats(value), k) for value, k in degrees.items()}

    def _start(self, chunk: Chunk) -> tuple[Evaluator, Gaps]:
        values = Evaluator(
            partial(self._cells, chunk),
            len(chunk.rows),
            self._table.mark,
            self._selection.calendars,
            self._selection.summaries,
        )
        return values, Gaps(self._table, chunk, values, self._request.drop_missing)

    def _cells(self, chunk: Chunk, name: str) -> Cells:
        if name in self._parts:
            column, part = self._parts[name]
            return parts_of_cells(chunk.columns[self._places[column]])[part]
        cells = chunk.columns[self._places[name]]
        if is_paired(cells):
            raise InputError(f"{self._table.path}, column {name!r} is complex, and must be real.")
        return cells

    def _settled(self, values: Evaluator, gaps: Gaps) -> Counts:
        gaps.add_words(self._selection.calendars)
        return gaps.dropped() + Counts(
            notations=values.notations, remarks=frozenset(values.remarks)
        )

    def _filtered(self, chunk: Chunk, conditions: Sequence[Computed]) -> tuple[Chunk, Counts]:
        counts = Counts()
        for condition in conditions:
            values, gaps = self._start(chunk)
            truth = values.floats(condition)
            if np.isnan(truth).any():
                values.remarks.add(
                    f"Rows that lack a value for {condition.written!r} are left out."
                )
            counts += self._settled(values, gaps)
            counts += Counts(excluded=int(np.count_nonzero((truth != 1) & ~gaps.rows)))
            chunk = chunk.keep((truth == 1) & ~gaps.rows)
        return chunk, counts

    def _refuse_bad_weights(self, values: Evaluator, kept: Mask, rows: NDArray[np.int64]) -> None:
        weights = self._selection.weights
        given = weights or self._selection.sigma
        if given is None:
            return
        numbers = values.floats(given)
        bad = kept & (numbers < 0 if weights else numbers <= 0)
        if bad.any():
            rule = "a weight cannot be negative" if weights else "a sigma must be positive"
            raise InputError(
                f"{self._table.path}, row {rows[bad.argmax()]}, column {given.written!r}: {rule}, "
                f"and this is {numbers[bad.argmax()]:g}. Correct it."
            )


def _number_column(value: Computed, values: Evaluator) -> NumberColumn:
    if isinstance(value, ColumnName):
        return values.numbers(value.written)
    floats = values.floats(value)
    return NumberColumn(from_numpy(floats), floats)
