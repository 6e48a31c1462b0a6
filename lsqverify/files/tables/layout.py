"""Where the header and the data lie among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.files.request import Request
from lsqverify.files.values.numerals import PADDING, is_missing, is_numeric
from lsqverify.names import tidy

Record = tuple[int, list[str]]
"""A row's number and its cells."""

HEAD_ROWS = 200
_WIDE, _WIDE_HEAD_ROWS = 200, 20
"""Fewer rows of a wide table are looked at, as each cell costs a Python call."""
DECIMAL_REMEDY = "Say which mark the decimals have: --decimal point or --decimal comma."
_LABEL_NAMES = re.compile(r"|#|no\.?|nr\.?|id|index|obs\.?|row|row\.?names?", re.I)
_YEARS = range(1800, 2200)


@dataclass(frozen=True)
class TableLayout:
    names: list[str]
    start: int
    """The first row that may hold data."""
    data: list[Record]
    """The first rows of data."""
    numeric: list[int]
    unnamed: frozenset[int]
    notes: tuple[str, ...]

    def numbers(self) -> list[tuple[int, str]]:
        return [(row, _cell(cells, j)) for row, cells in self.data for j in self.numeric]


def _head(records: Iterable[Record], request: Request) -> list[Record]:
    """The top of the file, and the first of the rows asked for, without blank rows."""
    head = []
    first = max(request.first_row, request.header_row or 0)
    for row, cells in records:
        if row >= first or row <= HEAD_ROWS or row == request.header_row:
            head.append((row, [cell.strip(PADDING) for cell in cells]))
        if row >= first + (_WIDE_HEAD_ROWS if len(cells) > _WIDE else HEAD_ROWS):
            break
    return [(row, cells) for row, cells in head if any(cells)]


def is_comment(cells: Sequence[str]) -> bool:
    """A remark or a code fence."""
    return cells[0] == "#" or cells[0].startswith(("# ", "##", "```"))


def find_layout(rows: Iterable[Record], request: Request, place: str, remedy: str) -> TableLayout:
    """The header is the row with the most names above the first row of numbers."""
    records = _head(rows, request)
    wanted = [c for row, c in records if row > (request.header_row or 0) and request.wants_row(row)]
    counted = [cells for cells in wanted if any(map(is_numeric, cells)) and not is_comment(cells)]
    if not counted:
        raise InputError(
            f"{place} has no rows of numbers. {remedy}" if records else f"{place} is empty."
        )
    lower = counted[len(counted) // 3 :]  # titles may hold numbers too
    width = Counter(map(len, lower)).most_common(1)[0][0]
    limits.require_at_most(width, limits.COLUMNS, f"The number of columns in {place}", "Use fewer.")
    numeric = [j for j in range(width) if _mostly_numbers([_cell(cells, j) for cells in lower])]
    if request.header_row is None:
        header, start = _find_header(records, numeric, width, place)
    else:
        header, start = dict(records).get(request.header_row), request.header_row + 1
        if request.header_row and header is None:
            raise InputError(f"Row {request.header_row} of {place} is empty, so it is no header.")
    data = [(row, cells) for row, cells in records if row >= start and request.wants_row(row)]
    notes = []
    if skipped := len([row for row, _ in records if row < (start - 1 if header else start)]):
        notes.append(f"Skipped {skipped} {'row' if skipped == 1 else 'rows'} above the table.")
    if header is None:
        notes.append("There is no header, so the columns are called x1, x2 and so on.")
    names, unnamed = _names(header, width, [cells for _, cells in data])
    return TableLayout(names, start, data, numeric, unnamed, tuple(notes))


def _cell(cells: Sequence[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _mostly_numbers(column: Sequence[str]) -> bool:
    filled = [cell for cell in column if not is_missing(cell)]
    return bool(filled) and 2 * sum(map(is_numeric, filled)) >= len(filled)


def _find_header(
    records: Sequence[Record], numeric: Sequence[int], width: int, place: str
) -> tuple[list[str] | None, int]:
    """The header, if there is one, and the first row that may hold data."""
    above = dict(takewhile(lambda record: not _is_data(record[1], numeric), records))
    widest = max((len(cells) for _, cells in records[len(above) :]), default=width)
    words = {
        row: _count(_is_word, cells, numeric)
        for row, cells in above.items()
        if _spans(cells, numeric) and not any(cells[widest:]) and not is_comment(cells)
    }
    if most := max(words.values(), default=0):
        # Of equals, take the first of the last run: units follow it, and titles stand apart.
        row = max(row for row in words if words[row] == most != words.get(row - 1))
        return above[row], row + 1
    for row, cells in reversed(above.items()):
        if names := _names_in_comment(cells, width):
            return names, row + 1
    data = [(row, c) for row, c in records if any(map(is_numeric, c)) and not is_comment(c)]
    _refuse_numbered_header(data, numeric, place)
    return None, data[0][0]


def _count(test: Callable[[str], bool], cells: Sequence[str], columns: Sequence[int]) -> int:
    return len([j for j in columns if test(_cell(cells, j))])


def _is_word(cell: str) -> bool:
    return not (is_missing(cell) or is_numeric(cell))


def _is_data(cells: list[str], numeric: Sequence[int]) -> bool:
    return 2 * _count(is_numeric, cells, numeric) > len(numeric) and not is_comment(cells)


def _spans(cells: list[str], numeric: Sequence[int]) -> bool:
    """Whether it has a cell over most columns of numbers. The one over row labels may be empty."""
    columns = [j for j in numeric if j > 0 or cells[0]]
    return 2 * _count(bool, cells, columns) > len(columns)


def _names_in_comment(cells: list[str], width: int) -> list[str] | None:
    """numpy.savetxt writes its header as a comment. A setting, as in "# rows: 32", is none."""
    if not is_comment(cells):
        return None
    if cells[0] == "#" and len(cells) == width:  # the first column is called #
        return cells
    names = list(filter(None, [cells[0].lstrip("# "), *cells[1:]]))
    return names if len(names) == width and not names[0].endswith(":") else None


def _refuse_numbered_header(data: Sequence[Record], numeric: Sequence[int], place: str) -> None:
    """Column names 0, 1, 2 (from pandas) or 2019, 2020, 2021 would pass for a row of data."""
    (row, first), *rest = data
    numeric = [j for j in numeric if _cell(first, j)]  # the corner above row labels is empty
    names = [first[j].strip("()") for j in numeric]
    if len(names) < 2 or not _whole(names) or any(int(b) - int(a) != 1 for a, b in pairwise(names)):
        return
    customary = (len(first) > 2 and names[0] == "0") or int(names[0]) in _YEARS
    if customary or not any(_cell(cells, j).isdecimal() for _, cells in rest for j in numeric):
        raise InputError(
            f"Row {row} of {place} ({', '.join(names[:3])}, …) may be column names or data. Pass "
            f"--header-row {row} if they are names, or --header-row 0 if there is no header."
        )


def _whole(cells: Sequence[str]) -> bool:
    return all(re.fullmatch(r"[0-9]{1,18}", cell) for cell in cells)


def _names(
    header: list[str] | None, width: int, data: Sequence[Sequence[str]]
) -> tuple[list[str], frozenset[int]]:
    """The column names, and the columns that hold row labels or nothing."""
    given = [tidy(name) for name in header or []]
    empty = {j for j in range(max(width, len(given))) if not any(_cell(row, j) for row in data)}
    first = min(set(range(width)) - empty)
    labels = [_cell(row, first) for row in data if len(row) >= width]
    # R's write.table gives the row names no header cell.
    labelled = len(set(labels)) == len(labels) and (_whole(labels) or all(map(_is_word, labels)))
    if len(given) == width - 1 > 0 and width - 1 not in empty and labelled:
        given.insert(0, "")
    given += [""] * (width - len(given))
    unnamed = {j for j in empty if not given[j]}
    # pandas gives this name to row labels that it read back as a column.
    unnamed |= {j for j, name in enumerate(given) if re.fullmatch(r"Unnamed: 0(\.[0-9]+)?", name)}
    if header and _LABEL_NAMES.fullmatch(given[first]) and (labelled or not given[first]):
        unnamed.add(first)
    return [name or f"x{j + 1}" for j, name in enumerate(given)], frozenset(unnamed)
