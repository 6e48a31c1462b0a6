"""Where the header and the data lie among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.model.names import tidy
from lsqverify.readers.numerals import PADDING, is_missing, is_number
from lsqverify.readers.request import Request

Record = tuple[int, list[str]]
"""A row's number and its cells."""

HEAD_ROWS = 200
DECIMAL_REMEDY = "Say which mark the decimals have: --decimal point or --decimal comma."
_LABEL_NAMES = re.compile(r"|#|no\.?|nr\.?|id|index|obs\.?|row|row\.?names?|unnamed: 0", re.I)
_FIRST_YEAR = 1800


@dataclass(frozen=True)
class Layout:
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


def is_comment(cells: Sequence[str]) -> bool:
    """A remark or a code fence. Only a row that does not fit the table is asked."""
    return cells[0] == "#" or cells[0].startswith(("# ", "##", "```", "%"))


def find_layout(head: Sequence[Record], request: Request, place: str, remedy: str) -> Layout:
    """The header is the fullest row above the first row of numbers; rows above it are titles."""
    stripped = ((row, [cell.strip(PADDING) for cell in cells]) for row, cells in head)
    records = [(row, cells) for row, cells in stripped if any(cells)]
    counted = [
        (row, cells)
        for row, cells in records
        if row > (request.header_row or 0) and request.wants_row(row) and any(map(is_number, cells))
    ]
    if not counted:
        raise InputError(
            f"{place} has no rows of numbers. {remedy}" if records else f"{place} is empty."
        )
    lower = [cells for _, cells in counted[len(counted) // 3 :]]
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
    if skipped := sum(row < start for row, _ in records) - (header is not None):
        notes.append(f"Skipped {skipped} {'row' if skipped == 1 else 'rows'} above the table.")
    if header is None:
        notes.append("There is no header, so the columns are called x1, x2 and so on.")
    names, unnamed = _names(header, width, [cells for _, cells in data])
    return Layout(names, start, data, numeric, unnamed, tuple(notes))


def _cell(cells: Sequence[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _mostly_numbers(column: Sequence[str]) -> bool:
    filled = [cell for cell in column if not is_missing(cell)]
    return bool(filled) and 2 * sum(map(is_number, filled)) >= len(filled)


def _find_header(
    records: Sequence[Record], numeric: Sequence[int], width: int, place: str
) -> tuple[list[str] | None, int]:
    above: list[Record] = []
    gappy: list[int] = []
    for row, cells in records:
        if is_comment(cells) and len(cells) != width:
            above.append((row, cells))
            continue
        values = [_cell(cells, j) for j in numeric]
        numbers = sum(map(is_number, values))
        if 2 * numbers > len(numeric) and not any(cells[width:]):
            break
        if numbers and numbers + sum(map(is_missing, values)) == len(numeric):
            gappy.append(row)
        else:
            above.append((row, cells))
    filled = sum(any(_cell(cells, j) for _, cells in records) for j in range(width))
    best: tuple[tuple[bool, int], int, list[str]] | None = None
    for (number, cells), before in zip(above, [(0, []), *above], strict=False):
        remark = is_comment(cells) and not (cells[0] == "#" and len(cells) == width)
        if remark:  # numpy.savetxt writes the header as a comment
            cells = list(filter(None, [cells[0].lstrip("#% "), *cells[1:]]))
        names = sum(map(bool, cells[:width]))
        if (len(cells) == width if remark else 2 * names > filled) and _fits(cells, width):
            score = (not remark, names)
            # Of equals, take the first of the last paragraph: units follow it, titles precede it.
            apart = remark or before[0] != number - 1
            if best is None or score > best[0] or (score == best[0] and apart):
                best = score, number, cells
    if best is not None:
        return best[2], best[1] + 1
    start = min([row, *gappy])
    _refuse_numbered_header([record for record in records if record[0] >= start], numeric, place)
    return None, start


def _fits(header: Sequence[str], width: int) -> bool:
    """A title split at its spaces can have any length; a header may only add optional columns."""
    return len(header) <= width + 1 or not any(header[width:])


def _refuse_numbered_header(data: Sequence[Record], numeric: Sequence[int], place: str) -> None:
    """Column names 0, 1, 2 (from pandas) or 2019, 2020, 2021 would pass for a row of data."""
    (row, first), *rest = data
    names = [_cell(first, j) for j in numeric]
    if len(names) < 2 or not _counts_up(names) or int(names[-1]) - int(names[0]) >= len(names):
        return
    customary = len(names) > 2 and (names[0] == "0" or int(names[0]) > _FIRST_YEAR)
    unlike_rest = not any(_cell(cells, j).isdecimal() for _, cells in rest for j in numeric)
    if customary or unlike_rest:
        raise InputError(
            f"Row {row} of {place} ({', '.join(names[:3])}, …) may be column names or data. Pass "
            f"--header-row {row} if they are names, or --header-row 0 if there is no header."
        )


def _whole(cells: Sequence[str]) -> bool:
    return all(re.fullmatch(r"[0-9]{1,18}", cell) for cell in cells)


def _counts_up(cells: Sequence[str]) -> bool:
    return _whole(cells) and all(int(a) < int(b) for a, b in pairwise(cells))


def _names(
    header: list[str] | None, width: int, data: Sequence[Sequence[str]]
) -> tuple[list[str], frozenset[int]]:
    """The column names, and the columns that hold row labels or nothing."""
    given = [tidy(name) for name in header or []]
    empty = {j for j in range(max(width, len(given))) if not any(_cell(row, j) for row in data)}
    first = min(set(range(width)) - empty)
    labels = [_cell(row, first) for row in data if len(row) >= width]
    distinct = len(set(labels)) == len(labels)
    # R's write.table gives the row names no header cell.
    labelled = distinct and (_whole(labels) or not any(map(is_number, labels)))
    if len(given) == width - 1 > 0 and width - 1 not in empty and labelled:
        given.insert(0, "")
    given += [""] * (width - len(given))
    unnamed = {j for j in empty if not given[j]}
    if header and _LABEL_NAMES.fullmatch(given[first]) and (labelled or not given[first]):
        unnamed.add(first)
    return [name or f"x{j + 1}" for j, name in enumerate(given)], frozenset(unnamed)
