"""Computes expressions on a chunk of rows in float64, as R and NumPy do."""

from collections.abc import Callable, Mapping
from fractions import Fraction

import numpy as np

from lsqverify.exact.numbers import Floats, divide
from lsqverify.files.formulas.binding import AMONG, ROUNDED, WITHIN
from lsqverify.files.formulas.expressions import Applied, ColumnName, Computed, Fixed
from lsqverify.files.formulas.functions import FUNCTIONS, LOGICAL_FUNCTIONS, SUMMARIES
from lsqverify.files.formulas.summaries import PowerSums
from lsqverify.files.values.cells import Cells
from lsqverify.files.values.dates import Calendar
from lsqverify.files.values.labels import MISSING, Labels, level_of, likeness
from lsqverify.files.values.notations import NumberColumn, read_numbers
from lsqverify.names import listed

_LEVEL_DIGITS = 15
"""R names a number's level by this many digits."""


class Evaluator:
    def __init__(
        self,
        cells: Callable[[str], Cells],
        count: int,
        mark: str | None,
        calendars: Mapping[str, Calendar],
        summaries: Mapping[Computed, PowerSums],
    ) -> None:
        self.cells, self._count, self._mark = cells, count, mark
        self._calendars, self._summaries = calendars, summaries
        self._labels: dict[str, Labels] = {}
        self.columns: dict[str, NumberColumn] = {}
        """Those that have been read as numbers so far."""
        self.notations: dict[tuple[str, str], str] = {}
        """A cell for each of those columns and each notation in it."""
        self.remarks: set[str] = set()

    def numbers(self, name: str) -> NumberColumn:
        if name not in self.columns:
            calendar = self._calendars.get(name)
            self.columns[name], examples = read_numbers(self.cells(name), self._mark, calendar)
            self.notations |= {(name, notation): cell for notation, cell in examples.items()}
        return self.columns[name]

    def floats(self, value: Computed) -> Floats:
        """A truth value is 1 or 0, and a missing value is NaN."""
        if isinstance(value, ColumnName):
            return self.numbers(value.written).values
        if isinstance(value, Fixed):
            return np.full(self._count, divide(*Fraction(value.value).as_integer_ratio()))
        if value.function == AMONG:
            return self._among(value)
        first, *others = map(self.floats, value.arguments)
        if value.function == ROUNDED:
            return first
        with np.errstate(all="ignore"):
            if value.function in SUMMARIES:
                return self._summaries[value.arguments[0]].value(value, first)
            return FUNCTIONS[value.function][1](first, *others)

    def labels(self, value: Computed) -> Labels:
        if isinstance(value, ColumnName):
            if value.written not in self._labels:
                self._labels[value.written] = Labels.of(self.cells(value.written))
            return self._labels[value.written]
        if isinstance(value, Applied) and value.function == WITHIN:
            codes, levels = self.labels(value.arguments[0])
            wanted = _levels(value)
            return Labels(codes, [level if level in wanted else MISSING for level in levels])
        numbers, codes = np.unique(self.floats(value), return_inverse=True)
        if isinstance(value, Applied) and value.function in LOGICAL_FUNCTIONS:
            return Labels(codes, [{0: "FALSE", 1: "TRUE"}.get(x, MISSING) for x in numbers])
        # Adding 0 turns -0 into 0.
        return Labels(codes, [level_of(f"{x + 0:.{_LEVEL_DIGITS}g}") for x in numbers])

    def _among(self, test: Applied) -> Floats:
        column, wanted = test.arguments[0], _levels(test)
        labels, alike = self.labels(column), set(map(likeness, wanted))
        for level in set(labels.levels).difference(wanted):
            if likeness(level) in alike:
                self.remarks.add(
                    f"In {column.written!r}, {level!r} is not taken for {listed(wanted)}."
                )
        unknown = labels.among([MISSING]) & (MISSING not in wanted)
        return np.where(unknown, np.nan, np.where(labels.among(wanted), 1.0, 0.0))


def _levels(call: Applied) -> list[str]:
    return [item.level for item in call.arguments if isinstance(item, Fixed)]
