"""Turns a chunk of cells into the rows of the model, refusing or dropping what is no number."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lsqverify.errors import InputError
from lsqverify.files.models.selection import Selection
from lsqverify.files.request import Request
from lsqverify.files.tables.layout import DECIMAL_REMEDY
from lsqverify.files.tables.table import Chunk, DataTable
from lsqverify.files.values.cells import Cells, chosen, doubles, flags, to_numpy
from lsqverify.files.values.numerals import PADDING, is_missing, is_number, parse
from lsqverify.names import Names, tidy

_TOTAL = r'^[\s"]*(grand |sub-?)?(totals?|sum)[\s:"]*$'
_TOTAL_OR_MEAN = r'^[\s"]*(grand |sub-?)?(totals?|sum|average|mean)[\s:"]*$'
_ABSENT_LEVELS = {"", "NA", "N/A", "#N/A", "NaN", "nan", "?"}
_SMALL_SUM, _FEW_ROWS = 10, 4
"""Small whole numbers, or a few, add up to the last row by chance."""
_SUM_ERROR = 1e-12
TEXT_REMEDY = (
    "Make indicator columns of it with --categorical, or leave it out with --ignore or --features."
)


class Column(NamedTuple):
    cells: Cells
    """Plain numerals, or binary floats."""
    values: NDArray[np.float64]

    @property
    def typed(self) -> bool:
        return bool(pa.types.is_string(self.cells.type))


@dataclass(frozen=True)
class Counts:
    used: int = 0
    dropped: int = 0
    """Rows with a missing or non-numeric cell."""
    excluded: int = 0
    """Rows that --where left out."""
    faults: Counter[str] = field(default_factory=Counter)
    """The missing or non-numeric cells of each column."""

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.used + other.used,
            self.dropped + other.dropped,
            self.excluded + other.excluded,
            self.faults + other.faults,
        )


@dataclass(frozen=True)
class Rows:
    numbers: dict[str, Column]
    labels: dict[str, NDArray[np.object_]]
    counts: Counts

    @staticmethod
    def joined(parts: Sequence["Rows"]) -> "Rows":
        numbers = {}
        for name in parts[0].numbers:
            cells, values = zip(*(part.numbers[name] for part in parts), strict=True)
            numbers[name] = Column(pa.concat_arrays(cells), np.concatenate(values))
        return Rows(
            numbers,
            {name: np.concatenate([p.labels[name] for p in parts]) for name in parts[0].labels},
            sum((part.counts for part in parts), Counts()),
        )


class RowReader:
    """Applies a selection to the chunks of one table."""

    def __init__(self, table: DataTable, selection: Selection, request: Request) -> None:
        self._table, self._selection, self._request = table, selection, request
        lookup = Names(table.names, "column", str(table.path))
        used = [*selection.numeric, *selection.categorical, *(name for name, _ in selection.where)]
        self._places = {name: lookup.index(name) for name in used}

    def read(self, chunk: Chunk) -> Rows:
        selection, before = self._selection, len(chunk.rows)
        self._refuse_labelled_total(chunk)
        for name, value in selection.where:
            chunk = chunk.keep(self._labels(chunk, name) == _level(value))
        numbers = {name: self._numbers(chunk, name) for name in selection.numeric}
        labels = {name: self._labels(chunk, name) for name in selection.categorical}
        faults = {name: _unusable(column) for name, column in numbers.items()}
        faults |= {name: column == "" for name, column in labels.items()}
        bad = np.logical_or.reduce(list(faults.values()))
        if bad.any():
            self._refuse(chunk, faults, int(bad.argmax()))
            numbers = {n: Column(chosen(c.cells, ~bad), c.values[~bad]) for n, c in numbers.items()}
            labels = {name: column[~bad] for name, column in labels.items()}
        self._refuse_bad_weights(numbers, chunk.rows[~bad])
        dropped = int(bad.sum())
        cells = +Counter({name: int(fault.sum()) for name, fault in faults.items()})
        return Rows(numbers, labels, Counts(len(bad) - dropped, dropped, before - len(bad), cells))

    def _place(self, row: int, name: str) -> str:
        return f"{self._table.path}, row {row}, column {name!r}"

    def _numbers(self, chunk: Chunk, name: str) -> Column:
        cells = chunk.columns[self._places[name]]
        if pa.types.is_floating(cells.type):
            return Column(cells, doubles(cells))
        return Column(*parse(cells, self._table.mark))

    def _labels(self, chunk: Chunk, name: str) -> NDArray[np.object_]:
        cells = chunk.columns[self._places[name]].cast(pa.string())
        coded = cells.dictionary_encode(null_encoding="encode")
        levels = np.array(
            [_level(cell or "") for cell in coded.dictionary.to_pylist()], dtype=object
        )
        labels: NDArray[np.object_] = levels[to_numpy(coded.indices)]
        return labels

    def _refuse(self, chunk: Chunk, faults: dict[str, NDArray[np.bool_]], first: int) -> None:
        """Raise, unless dropping the rows is the cure and was asked for."""
        for name in self._selection.numeric:
            cells = chunk.columns[self._places[name]]
            if not faults[name].any() or pa.types.is_floating(cells.type):
                continue
            spoilt = pc.unique(chosen(cells, faults[name])).to_pylist()
            for cell in spoilt:
                if is_number(cell.strip(PADDING)):
                    row = chunk.rows[cells.to_pylist().index(cell)]
                    raise InputError(
                        f"{self._place(row, name)}: {cell!r} is not written like the numbers at "
                        f"the top of the file. {DECIMAL_REMEDY}"
                    )
            words = [cell for cell in spoilt if not is_missing(cell.strip(PADDING))]
            # With --drop-missing this is judged on the whole table, whatever its chunks.
            if words and faults[name].all() and not self._request.drop_missing:
                row = chunk.rows[cells.to_pylist().index(words[0])]
                raise InputError(
                    f"{self._place(row, name)}: the column holds text ({words[0][:40]!r}), not "
                    f"numbers. {TEXT_REMEDY}"
                )
        if self._request.drop_missing:
            return
        name = next(name for name, fault in faults.items() if fault[first])
        cell = chunk.columns[self._places[name]][first].as_py()
        text = "" if cell is None else str(cell).strip(PADDING)[:40]
        what = f"{text!r} is not a finite number" if text else "the cell is empty"
        if text and name in self._selection.categorical:
            what = f"{text!r} marks a missing value"
        raise InputError(
            f"{self._place(chunk.rows[first], name)}: {what}. Correct it, leave such rows out "
            "with --drop-missing, or place the table with --header-row N and --rows FIRST-LAST."
        )

    def _refuse_bad_weights(self, numbers: dict[str, Column], rows: NDArray[np.int64]) -> None:
        weights, sigma = self._selection.weights, self._selection.sigma
        name = weights or sigma
        if name is None:
            return
        values = numbers[name].values
        bad = values < 0 if weights else values <= 0
        if bad.any():
            rule = "a weight cannot be negative" if weights else "a sigma must be positive"
            place = self._place(rows[bad.argmax()], name)
            raise InputError(f"{place}: {rule}, and this is {values[bad.argmax()]:g}. Correct it.")

    def _refuse_labelled_total(self, chunk: Chunk) -> None:
        cells = chunk.columns[0]
        label = self._table.names[0]
        chosen_by_hand = self._request.last_row is not None
        if chosen_by_hand or label in self._selection.numeric or cells.type != pa.string():
            return
        pattern = _TOTAL if label in self._places else _TOTAL_OR_MEAN  # "average" may be a level
        totals = flags(pc.match_substring_regex(cells, pattern, ignore_case=True))
        if totals.any():
            raise _total(self._table, chunk.rows[totals.argmax()])


def refuse_unlabelled_total(rows: Rows, table: DataTable, last_row: int) -> None:
    """Refuse a table, given whole as `rows`, that ends with its own sums."""
    columns = np.array([column.values for column in rows.numbers.values() if column.typed])
    if rows.counts.used < _FEW_ROWS or len(columns) < 2 or abs(columns[:, -1]).max() <= _SMALL_SUM:
        return
    with np.errstate(all="ignore"):
        if np.allclose(columns[:, -1], columns[:, :-1].sum(axis=1), rtol=_SUM_ERROR, atol=0):
            raise _total(table, last_row)


def _total(table: DataTable, row: int) -> InputError:
    return InputError(
        f"{table.path}, row {row}: this looks like a row of totals or averages. Give the rows of "
        "data with --rows FIRST-LAST, with that row if it is data."
    )


def _level(cell: str) -> str:
    level = tidy(cell.strip(PADDING))
    return "" if level in _ABSENT_LEVELS else re.sub(r"^(-?[0-9]+)[.,]0$", r"\1", level)


def _unusable(column: Column) -> NDArray[np.bool_]:
    # A numeral that overflows a double is still a number.
    return np.isnan(column.values) if column.typed else ~np.isfinite(column.values)
