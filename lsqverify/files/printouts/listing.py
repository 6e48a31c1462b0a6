"""Finds the names and the values in a printed list of coefficients."""

import csv
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from lsqverify.errors import InputError
from lsqverify.files.tables.layout import Record
from lsqverify.files.tables.text import find_separator, split
from lsqverify.files.values.numerals import PADDING, is_number
from lsqverify.names import tidy
from lsqverify.verdicts.kinds import OTHER_COLUMNS

ALIASED = "NA"
"""R's mark for a column that it left out as dependent on the others."""
MARK_REMEDY = "Write the values with a decimal point and no thousands mark."
NAME_HEADING = re.compile(r"(row\W?)?names?|terms?|variables?|features?|predictors?|param\w*", re.I)
_VALUE = re.compile(r"estimates?|est\.?|coef\w*\.?|values?|beta|b|params?|weights?", re.I)
_ERROR = re.compile(r"st(d|andard)?[\W_]*err\w*\.?|s\.?e\.?|bse|error", re.I)
_FACTOR = re.compile(r"^ *1\.0(e[-+][0-9]+) \* *$", re.M)
_SCALAR = re.compile(r"\b(?:np|numpy)\.float[0-9]+\(([^()]*)\)")
_REMARK = re.compile(r"\s*(#|```|sep=.$|<chr>|[-=_+| ]{4,}$|(Name: .*)?dtype: )")
_WRAPPER = re.compile(r"[\w.]*\((.*?)(?:,\s*dtype=[\w.]+)?\)|[\[{]+(.*?)[\]}]+", re.S)
_TERM = re.compile(r"\b(?:poly|I)\([^()]*\)")  # its blanks and commas do not part columns
_SPECIAL = re.compile(r"NA|\.|[-+]?(nan|inf|infinity)", re.I)
_ARRAY_NAME = re.compile(r"\A(?:\s*>> .*)*\s*\w+ = *$", re.M)
_COLUMNS = re.compile(r"^ *Columns? \d+(?: (?:through|and) \d+)?:? *$", re.M)
"""What MATLAB and Octave print over an array, and over each part of a long row."""


class Listing(NamedTuple):
    place: str
    values: Any
    names: list[str] | None = None
    rows: list[int] | None = None
    others: tuple[str, ...] = ()
    """The names of the further figures that the text holds."""

    @property
    def fitted_names(self) -> list[str]:
        """Of the terms that the program did not leave out."""
        pairs = zip(self.names or (), self.values, strict=False)
        return [name for name, value in pairs if not is_left_out(value)]


def is_left_out(value: Any) -> bool:
    return isinstance(value, str) and value == ALIASED


def is_value(cell: str) -> bool:
    return is_number(cell) or bool(_SPECIAL.fullmatch(cell))


def _is_word(cell: str) -> bool:
    return bool(cell) and not is_value(cell)


def from_text(text: str, place: str) -> Listing:
    if factor := _FACTOR.search(text):  # MATLAB prints a common power of ten above the values
        if len(_FACTOR.findall(text)) > 1:
            raise InputError(f"{place} holds several scaled arrays. Give the coefficients alone.")
        scaled = from_text(_FACTOR.sub("", text), place)
        values = [value + factor[1] if is_number(value) else value for value in scaled.values]
        return scaled._replace(values=values)
    text, is_wrapped = _COLUMNS.subn("", _ARRAY_NAME.sub("", text))
    text = " ".join(text.split()) if is_wrapped else text
    lines = _SCALAR.sub(r"\1", text).splitlines()  # NumPy's repr of a number in a list
    lines = ["" if _REMARK.match(line) else line.strip(" ") for line in lines]
    lines = [_TERM.sub(lambda term: term[0].replace(" ", ""), line) for line in lines]
    body = "\n".join(lines).strip()
    if (listing := _sequence(body, place)) is not None:
        return listing
    numbers = [(row, [line]) for row, line in enumerate(lines, start=1) if line]
    if all(is_value(line) for _, (line,) in numbers[1:]) and len(numbers) > 2:
        return from_cells(numbers, place)  # one column, whose commas can only be decimal marks
    separator = find_separator(_TERM.sub("x", line) for line in lines)
    try:
        records = list(split([f"{line}\n" for line in lines], separator))
    except csv.Error as error:
        raise InputError(f"Cannot read {place}: {error}.") from error
    return from_cells(_joined_names(records) if separator == " " else records, place)


def _sequence(body: str, place: str) -> Listing | None:
    """One line or one bracket of values, as in 1.5, 2 or c(a = 1.5, b = 2) or array([1.5, 2])."""
    bracketed = bool(re.match(r"\[1\]\s", body))  # R numbers the lines of a vector
    if bracketed:
        body = re.sub(r"(?m)^\s*\[[0-9]+\]", "", body)
    while match := _WRAPPER.fullmatch(body.strip()):
        body, bracketed = match[1] or match[2] or "", True
    if not body.strip():
        raise InputError(f"{place} holds no coefficients.")
    if "=" in body or ":" in body:
        sign = "=" if "=" in body else ":"
        pairs = [pair.rpartition(sign) for pair in re.split(r"[,;\n]", body) if pair.strip()]
        if all(name for name, _, _ in pairs):
            names = [name.strip(PADDING + "'") for name, _, _ in pairs]
            return Listing(place, [value.strip() for _, _, value in pairs], names)
    if "\n" in body and not bracketed:
        return None
    return Listing(place, re.findall(r"[^\s;]+" if ";" in body else r"[^\s,\[\]]+", body))


def _trailing_values(words: Sequence[str]) -> int:
    return len(list(takewhile(is_value, reversed(words))))


def _joined_names(records: Sequence[Record]) -> list[Record]:
    """Put back together the names that splitting at blanks took apart."""
    counts = [_trailing_values(words) for _, words in records]
    named = [n for n, (_, words) in zip(counts, records, strict=True) if 0 < n < len(words)]
    if not named:
        return list(records)
    count = min(named)
    return [(row, [" ".join(words[:-count]), *words[-count:]]) for row, words in records]


def is_count(cells: Sequence[str]) -> bool:
    return list(cells) in [[str(k + first) for k in range(len(cells))] for first in (0, 1)]


def from_cells(records: Sequence[Record], place: str) -> Listing:
    """A table with the coefficients down a column, or along rows under their names."""
    stripped = [(row, [cell.strip(PADDING) for cell in cells]) for row, cells in records]
    # pandas heads an unnamed Series with a 0.
    table = [(row, cells) for row, cells in stripped if any(cells) and cells != ["", "0"]]
    numeric = [k for k, (_, cells) in enumerate(table) if any(map(is_value, cells))]
    if not numeric:
        raise InputError(f"{place} holds no numbers. If it is not UTF-8, give its --encoding.")
    alternating = numeric == list(range(numeric[0], len(table), 2))
    if alternating and sum(map(is_value, table[numeric[0]][1])) > 1 and numeric[0]:
        return _along_rows(table[numeric[0] - 1 :], place)
    # A first row whose value is spoilt would pass for the header, unless the header is above it.
    headed = [k for k in range(numeric[0]) if any(map(_VALUE.fullmatch, table[k][1]))]
    start = headed[-1] + 1 if headed else numeric[0]
    return _down_columns(table[start - 1][1] if start else [], table[start:], place)


def _has_unnamed_intercept(names: Sequence[str], cells: Sequence[str]) -> bool:
    """MASS::lm.ridge prints it so. A whole number in its place would be a row's label."""
    return len(cells) == len(names) + 1 and is_number(cells[0]) and not cells[0].isdecimal()


def _along_rows(table: Sequence[Record], place: str) -> Listing:
    names: list[str] = []
    values: list[str] = []
    for (_, above), (row, cells) in zip(table[::2], table[1::2], strict=False):
        if not names and _has_unnamed_intercept(above, cells):
            above = ["intercept", *above]
        if len(above) != len(cells):
            raise InputError(
                f"{place}, row {row}: there are {len(cells)} values under {len(above)} names. "
                "Put each name and its value on a line of their own."
            )
        pairs = [(name, cell) for name, cell in zip(above, cells, strict=True) if name]
        names += [name for name, _ in pairs]
        values += [cell for _, cell in pairs]
    return Listing(place, values, names)


def _down_columns(header: Sequence[str], table: Sequence[Record], place: str) -> Listing:
    width = max(len(cells) for _, cells in table)
    columns = [[cells[j] if j < len(cells) else "" for _, cells in table] for j in range(width)]
    numeric = [j for j in range(width) if 2 * sum(map(is_value, columns[j])) >= len(table)]
    if len(numeric) > 1 and is_count(columns[numeric[0]]):
        numeric.pop(0)
    text = [j for j in range(width) if 2 * sum(map(_is_word, columns[j])) >= len(table)]

    def headed(pattern: re.Pattern[str], among: Sequence[int]) -> list[int]:
        return [j for j in among if j < len(header) and pattern.fullmatch(tidy(header[j]))]

    values = numeric if len(numeric) == 1 else headed(_VALUE, numeric)
    if len(values) != 1:
        raise InputError(
            f"{place} has {len(numeric)} columns of numbers. Give one column of coefficients, or "
            "head the columns 'name', 'estimate' and 'std_error'."
        )
    text = [j for j in text if j != values[0]]
    names = headed(NAME_HEADING, text) or text
    if headed(_ERROR, numeric) == values:
        raise InputError(f"{place} has standard errors and no column of coefficients.")
    return Listing(
        place,
        columns[values[0]],
        columns[names[0]] if names else None,
        [row for row, _ in table],
        (OTHER_COLUMNS,) if len(numeric) > 1 else (),
    )
