"""Cells that stand for numbers without being numerals: money, percentages, dates and truths."""

from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lsqverify.files.values.cells import Cells, chosen, doubles, from_numpy, from_strings
from lsqverify.files.values.dates import Calendar, time_numeral
from lsqverify.files.values.numerals import BRACKETS, NO_NUMBER, PERCENT, parse, trimmed, undressed

PLAIN, TRUTH, TIME = "plain", "truth", "time"
TRUTHS = {"true": "1", "false": "0"}
_MEANINGS = {
    BRACKETS: "A number in brackets, such as {}, is read as negative",
    PERCENT: "A percentage, such as {}, is read as hundredths",
    TRUTH: "TRUE and FALSE are read as 1 and 0",
    TIME: "A time, such as {}, is read as seconds, from hours:minutes:seconds",
}
_MONEY = "An amount of money, such as {}, is read without its currency sign"


class NumberColumn(NamedTuple):
    cells: Cells
    """Plain numerals, or binary floats."""
    values: NDArray[np.float64]
    """NaN where a cell is no number."""

    @property
    def typed(self) -> bool:
        return bool(pa.types.is_string(self.cells.type))

    @property
    def unusable(self) -> NDArray[np.bool_]:
        # A numeral that overflows a double is still a number.
        return np.isnan(self.values) if self.typed else ~np.isfinite(self.values)


def meaning(notation: str, example: str) -> str:
    return _MEANINGS.get(notation, _MONEY).format(repr(example))


def can_mix(notations: set[str]) -> bool:
    """Whether one column may hold them all. 5% beside 7 may mean 7% or 700%."""
    units = notations - {BRACKETS}
    return len(units) < 2 or (len(units) == 2 and PLAIN in units and not units & _MEANINGS.keys())


def read_numbers(
    cells: Cells, mark: str | None, calendar: Calendar | None
) -> tuple[NumberColumn, dict[str, str]]:
    """The numbers, and a cell in each notation that they are written in."""
    if pa.types.is_floating(cells.type):
        return NumberColumn(cells, doubles(cells)), {}
    if calendar is not None:
        numerals = calendar.numerals(trimmed(cells))
        return NumberColumn(numerals, doubles(numerals)), {}
    numerals, values = parse(cells, mark)
    others = np.isnan(values)
    examples = {PLAIN: ""} if values.any(where=~others) else {}  # a bare 0 suits any unit
    if others.any():
        coded = trimmed(chosen(cells, others)).dictionary_encode()
        read = _in_other_notations(coded.dictionary.to_pylist(), mark, examples)
        numerals = pc.replace_with_mask(numerals, from_numpy(others), read.take(coded.indices))
        values = doubles(numerals)
    return NumberColumn(numerals, values), examples


def _in_other_notations(cells: list[str], mark: str | None, examples: dict[str, str]) -> Cells:
    """A plain numeral for each cell. Adds to the `examples`."""
    bare = [undressed(cell) for cell in cells]
    parsed = parse(from_strings([numeral for numeral, _ in bare]), mark)[0].to_pylist()
    numerals = []
    for cell, numeral, (_, notations) in zip(cells, parsed, bare, strict=True):
        if numeral == NO_NUMBER:
            numeral, notations = _truth_or_time(cell)
        elif PERCENT in notations:
            mantissa, _, exponent = numeral.lower().partition("e")
            numeral = f"{mantissa}e{Decimal(exponent or 0) - 2:f}"
        for notation in notations:
            examples[notation] = min(cell, examples.get(notation, cell))
        numerals.append(numeral)
    return from_strings(numerals)


def _truth_or_time(cell: str) -> tuple[str, list[str]]:
    if cell.casefold() in TRUTHS:
        return TRUTHS[cell.casefold()], [TRUTH]
    seconds = time_numeral(cell)
    return (NO_NUMBER, []) if seconds is None else (seconds, [TIME])
