"""Where the header and the data lie among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.files.request import Request
from lsqverify.files.values.numerals import PADDING, is_missing, is_number
from lsqverify.names import tidy

Record = tuple[int, list[str]]
"""A row's number and its cells."""

HEAD_ROWS = 200
_HEAD_CELLS = 10_000
DECIMAL_REMEDY = "Say which mark the decimals have: --decimal point or --decimal comma."
_LABEL_NAMES = re.compile(r"|#|no\.?|nr\.?|id|index|obs\.?|row|row\.?names?", re.I)
_YEARS = range(1800, 2200)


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


def _head(records: Iterable[Record], request: Request) -> list[Record]:
    """The top of the file, and the first of the rows asked for."""
    head, cells = [], 0
    first = max(request.first_row, request.header_row or 0)
    for row, record in records:
        if row >= first or row <= HEAD_ROWS or row == request.header_row:
            head.append((row, record))
        cells += len(record) * (row >= first)
        if row >= first + (HEAD_ROWS if cells < _HEAD_CELLS else HEAD_ROWS // 10):
            break
    return head


def is_comment(cells: Sequence[str]) -> bool:
    """A remark or a code fence."""
    return cells[0] == "#" or cells[0].startswith(("# ", "##", "```"))


def find_layout(rows: Iterable[Record], request: Request, place: str, remedy: str) -> Layout:
    """The header is the fullest row above the first row of numbers; rows above it are titles."""
    head = _head(rows, request)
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
    """The header, if there is one, and the first row that may hold data."""
    above: list[Record] = []
    start = None
    for row, cells in records:
        values = [] if is_comment(cells) else [_cell(cells, j) for j in numeric]
        numbers, gaps = sum(map(is_number, values)), sum(map(is_missing, values))
        if numbers and (2 * numbers > len(numeric) or numbers + gaps == len(numeric)):
            start = start or row
        else:
            above.append((row, cells))
        if 2 * numbers > len(numeric):
            break
    filled = sum(any(_cell(cells, j) for _, cells in records) for j in range(width))
    best: tuple[tuple[bool, int, bool], int, list[str]] | None = None
    for (row, cells), (previous, _) in zip(above, [(0, []), *above], strict=False):
        remark = is_comment(cells) and not (cells[0] == "#" and len(cells) == width)
        if remark:  # numpy.savetxt writes the header as a comment
            cells = list(filter(None, [cells[0].lstrip("# "), *cells[1:]]))
            if cells and cells[0].endswith(":"):  # a setting, such as "# rows: 32"
                continue
        # A title split at its spaces can have any length.
        extra = sum(map(bool, cells[width:]))
        fits = len(cells) == width if remark else 2 * sum(map(bool, cells)) > filled and extra < 2
        words = sum(not (is_missing(_cell(cells, j)) or is_number(cells[j])) for j in numeric)
        score = (not remark, words, not extra)
        # Of equals, take the first of the last paragraph: units follow it, titles precede it.
        apart = remark or previous != row - 1
        if fits and words and (best is None or score > best[0] or (score == best[0] and apart)):
            best = score, row, cells
    if best is not None:
        return best[2], best[1] + 1
    first = start or records[0][0]
    _refuse_numbered_header([record for record in records if record[0] >= first], numeric, place)
    return None, first


def _refuse_numbered_header(data: Sequence[Record], numeric: Sequence[int], place: str) -> None:
    """Column names 0, 1, 2 (from pandas) or 2019, 2020, 2021 would pass for a row of data."""
    (row, first), *rest = data
    if not first[0]:  # the corner above row labels, which may be numbers too
        numeric = [j for j in numeric if j]
    names = [_cell(first, j) for j in numeric]
    if len(names) < 2 or not _counts_up(names) or int(names[-1]) - int(names[0]) >= len(names):
        return
    customary = (len(first) > 2 and names[0] == "0") or int(names[0]) in _YEARS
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
    # pandas gives this name to row labels that it read back as a column.
    unnamed |= {j for j, name in enumerate(given) if re.fullmatch(r"Unnamed: 0(\.[0-9]+)?", name)}
    if header and _LABEL_NAMES.fullmatch(given[first]) and (labelled or not given[first]):
        unnamed.add(first)
    return [name or f"x{j + 1}" for j, name in enumerate(given)], frozenset(unnamed)
