"""Finds the names, the values and the standard errors in a printed list of coefficients."""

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

_NAME = re.compile(r"(row\W?)?names?|terms?|variables?|features?|predictors?|param\w*", re.I)
_VALUE = re.compile(r"estimates?|est\.?|coef\w*\.?|values?|beta|b|params?|weights?", re.I)
_ERROR = re.compile(r"st(d|andard)?[\W_]*err\w*\.?|s\.?e\.?|bse|error", re.I)
_SUMMARY = re.compile(r"\b(estimate|coef\w*\.?) +(std\W{0,2}err|se\b|error\b)", re.I)
_DF_FIRST = re.compile(r"\bDF +Estimate")  # SAS
_CSV_SUMMARY = re.compile(r"coef +, std err ,")  # statsmodels' as_csv()
_FACTOR = re.compile(r"^ *1\.0(e[-+][0-9]+) \* *$", re.M)
_SCALAR = re.compile(r"\b(?:np|numpy)\.float[0-9]+\(([^()]*)\)")
_REMARK = re.compile(r"\s*(#|```|sep=.$|<chr>|[-=_+| ]{4,}$|(Name: .*)?dtype: )")
_WRAPPER = re.compile(r"[\w.]*\((.*?)(?:,\s*dtype=[\w.]+)?\)|[\[{]+(.*?)[\]}]+", re.S)
_TERM = re.compile(r"\b(?:poly|I)\([^()]*\)")  # its blanks and commas do not part columns
_SPECIAL = re.compile(r"NA|\.|[-+]?(nan|inf|infinity)", re.I)
_DECORATION = re.compile(r"[<|]")
_STARS = re.compile(r"\*{1,3}|\.")


class Listing(NamedTuple):
    place: str
    values: Any
    names: list[str] | None = None
    std_errors: list[str | None] | None = None
    rows: list[int] | None = None
    error_convention: str | None = None
    """Why the standard errors need not be the classical ones, if the text gives a reason."""
    others: tuple[str, ...] = ()
    """The names of the further figures that the text holds."""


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
    if _CSV_SUMMARY.search(text):
        text = text.replace(",", " ")
    lines = _SCALAR.sub(r"\1", text).splitlines()  # NumPy's repr of a number in a list
    for number, line in enumerate(lines, start=1):
        if _SUMMARY.search(line):
            summary = _summary(list(enumerate(lines, start=1))[number:], line, place)
            more = any(map(_SUMMARY.search, lines[number:]))
            return summary._replace(others=("the tables after the first",) if more else ())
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


def _summary(lines: Sequence[tuple[int, str]], heading: str, place: str) -> Listing:
    """The table under a heading such as "Estimate Std. Error" or "coef std err"."""
    table: list[Record] = []
    for row, line in lines:
        words = [word.lstrip("<") for word in line.split() if not _DECORATION.fullmatch(word)]
        if words and _STARS.fullmatch(words[-1]):  # R's mark for a small p-value
            words.pop()
        if _trailing_values(words) >= 2:
            table.append((row, words))
        elif table:
            break
    if not table:
        raise InputError(f"{place} has a summary's heading with no coefficients under it.")
    # A name may end in a number, as "dose 2" does, but not every name.
    count = min(_trailing_values(words) for _, words in table)
    names_end = -count
    if _DF_FIRST.search(heading):
        count -= 1
    numbered = _counts([words[0] for _, words in table]) and len(table[0][1]) > count + 1
    names = [" ".join(words[1 if numbered else 0 : names_end]) for _, words in table]
    return Listing(
        place,
        [words[-count] for _, words in table],
        names if all(names) else None,
        [words[1 - count] for _, words in table],
        [row for row, _ in table],
    )


def _joined_names(records: Sequence[Record]) -> list[Record]:
    """Put back together the names that splitting at blanks took apart."""
    counts = [_trailing_values(words) for _, words in records]
    named = [n for n, (_, words) in zip(counts, records, strict=True) if 0 < n < len(words)]
    if not named:
        return list(records)
    count = min(named)
    return [(row, [" ".join(words[:-count]), *words[-count:]]) for row, words in records]


def _counts(cells: Sequence[str]) -> bool:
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


def _along_rows(table: Sequence[Record], place: str) -> Listing:
    names: list[str] = []
    values: list[str] = []
    for (_, above), (row, cells) in zip(table[::2], table[1::2], strict=False):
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
    if len(numeric) > 1 and _counts(columns[numeric[0]]):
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
    names = headed(_NAME, text) or text
    errors = headed(_ERROR, numeric)
    if errors == values:
        raise InputError(f"{place} has standard errors and no column of coefficients.")
    return Listing(
        place,
        columns[values[0]],
        columns[names[0]] if names else None,
        list(columns[errors[0]]) if errors else None,
        [row for row, _ in table],
    )
