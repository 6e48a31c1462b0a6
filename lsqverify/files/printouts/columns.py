"""A table of coefficients under headings such as "Estimate  Std. Error"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NamedTuple

from lsqverify.errors import InputError
from lsqverify.files.printouts.headings import (
    MAY_BE_HEADING,
    Heading,
    cell_headings,
    opens_table,
    spaced_headings,
)
from lsqverify.files.printouts.listing import ALIASED, MARK_REMEDY, NAME_HEADING, Listing, is_count
from lsqverify.files.printouts.page import BOUNDED, GAP, Page
from lsqverify.files.printouts.stata import StataNames
from lsqverify.files.values.numerals import decimal_mark
from lsqverify.verdicts.claims import Stated
from lsqverify.verdicts.kinds import Kind

_TOKEN = re.compile(rf"{BOUNDED}(?=\*|\s|$)|\S+")
_NUMBER = re.compile(BOUNDED)
_GAP = re.compile(rf"{GAP}|\.|")
_STARS = re.compile(r"\*{1,3}|\.")
_RULE = re.compile(r"[-=_+|:\s]*|\s*<chr>.*")
_LEFT_OUT = re.compile(r"\s*0?\s*\((omitted|base|empty|dropped)\)\s*")
_WRAPPED = re.compile(r" +Estimate *")
"""R prints as many columns as fit, and the others underneath."""


class Cell(NamedTuple):
    text: str
    line: int
    column: int


@dataclass
class Row:
    name: str
    cells: list[tuple[Heading, Cell]]
    term: str = ""
    """The name in a spelling that `names` knows, where the program's is another."""
    stars: Cell | None = None


@dataclass
class HeadedTable:
    start: int
    end: int
    """The lines from its heading to its last row."""
    headings: list[Heading]
    rows: list[Row] = field(default_factory=list)


def _is_value(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text) or _GAP.fullmatch(text))


def find_tables(lines: Sequence[str], place: str) -> Iterator[HeadedTable]:
    line = 0
    while line < len(lines):
        table = _table_at(lines, line, place)
        if table and table.rows:
            yield table
        line = table.end if table and table.rows else line + 1


def _table_at(lines: Sequence[str], start: int, place: str) -> HeadedTable | None:
    line = lines[start]
    if not MAY_BE_HEADING.search(line):
        return None
    if opens_table(headings := cell_headings(line.split("\t"))):
        return _delimited(lines, start, headings, place)
    headings = spaced_headings(line)
    if not opens_table(headings) and not _WRAPPED.fullmatch(line):
        return None
    table = (_with_bars if " | " in line else _spaced)(lines, start, headings, place)
    while table.rows and _continued(table, lines):
        pass
    return table if opens_table(table.headings) else None


def _spoilt(place: str, line: int, text: str) -> InputError:
    return InputError(
        f"{place}, row {line + 1}: {text.strip()[:80]!r} does not have a number under each heading."
    )


def _below(lines: Sequence[str], start: int) -> Iterator[tuple[int, str]]:
    """From the first line under a heading that is no rule."""
    first = next((k for k in range(start + 1, len(lines)) if not _RULE.fullmatch(lines[k])), None)
    return ((k, lines[k]) for k in range(first or len(lines), len(lines)))


def _delimited(
    lines: Sequence[str], start: int, headings: list[Heading], place: str
) -> HeadedTable:
    table, kinds = HeadedTable(start, start + 1, headings), [h.kind for h in headings]
    named = [k for k, heading in enumerate(headings) if NAME_HEADING.fullmatch(heading.label)]
    for line, text in _below(lines, start):
        if not text.strip():
            continue
        parts = list(re.finditer(r"(?:^|(?<=\t)) *([^\t]*?) *(?=\t|$)", text))
        cells = [Cell(part[1], line, part.start(1)) for part in parts]
        if len(cells) > len(headings) and kinds[0] is not Kind.OTHER:  # no heading over the names
            headings, kinds = [Heading(Kind.OTHER, ""), *headings], [Kind.OTHER, *kinds]
        pairs = list(zip(headings, cells, strict=False))
        found = [cell for heading, cell in pairs if heading.kind is not Kind.OTHER and cell.text]
        if not any(_is_value(cell.text) for cell in found) or cells[0].text.endswith(":"):
            break
        if table.rows and line > table.end and len(found) < len(kinds) - kinds.count(Kind.OTHER):
            break  # under an empty row, only a full one belongs to the table
        if (
            not all(_is_value(cell.text) for cell in found)
            or Kind.COEFFICIENT not in kinds[: len(cells)]
        ):
            raise _spoilt(place, line, text)
        words = [k for k, (_, cell) in enumerate(pairs) if not _is_value(cell.text)]
        at = next((k for k in [*named, *words] if k < len(cells)), None)
        numbers = [
            (h, c) for k, (h, c) in enumerate(pairs) if k != at and k not in words and h.label
        ]
        table.rows.append(Row("" if at is None else cells[at].text, numbers))
        table.end = line + 1
    return table


def _row(text: str, line: int, headings: list[Heading], start: int = 0) -> Row | None:
    """Its numbers are the last words of the line, as a name may end in a number too."""
    words = [Cell(word[0], line, word.start()) for word in _TOKEN.finditer(text, start)]
    if headings[-1].label == "Pr > |t|":  # SAS flags the estimates that depend on its baselines
        words = [w for k, w in enumerate(words) if w.text != "B" or k != len(words) - len(headings)]
    stars = None
    if len(words) > 1 and _STARS.fullmatch(words[-1].text) and _NUMBER.fullmatch(words[-2].text):
        stars = words.pop()
    count = len(headings)
    if len(list(takewhile(lambda word: _is_value(word.text), reversed(words)))) < count:
        return None
    name = text[start : words[-count].column].strip()
    return Row(name, list(zip(headings, words[-count:], strict=True)), stars=stars)


def _spaced(lines: Sequence[str], start: int, headings: list[Heading], place: str) -> HeadedTable:
    table = HeadedTable(start, start + 1, headings)
    has_labels = re.search(r"\bLabel\s+DF\b", lines[start])
    for line, text in _below(lines, start):
        if (row := _row(text, line, headings)) is None:
            numbers = [word for word in text.split() if _NUMBER.fullmatch(word)]
            is_surely_a_table = table.rows or len(headings) > 2  # two words may be a title's
            if is_surely_a_table and len(numbers) > 1 and not re.search("[:=%]", text):
                raise _spoilt(place, line, text)
            break
        row.name = row.name.split()[0] if has_labels and row.name else row.name
        table.rows.append(row)
        table.end = line + 1
    firsts = [row.name.partition(" ") for row in table.rows]
    if is_count([number for number, _, _ in firsts]):  # a data frame numbers its rows
        for row, (_, _, rest) in zip(table.rows, firsts, strict=True):
            row.name = rest.strip()
    return table


def _with_bars(
    lines: Sequence[str], start: int, headings: list[Heading], place: str
) -> HeadedTable:
    """Stata's, in which a factor's name stands over its levels."""
    table = HeadedTable(start, start + 1, headings)
    body = list(takewhile(lambda pair: re.match(r"[^|]*[ #]\|", pair[1]), _below(lines, start)))
    names = StataNames(spaced=any(text.strip() == "|" for _, text in body))
    for line, text in body:
        left, _, right = text.partition("|")
        table.end = line + 1
        if not right.strip():
            names.open(left.strip())
            continue
        if left_out := _LEFT_OUT.fullmatch(right):
            if left_out[1] == "base":
                continue
            row: Row | None = Row("", [(headings[0], Cell(ALIASED, line, len(left) + 1))])
        else:
            row = _row(text, line, headings, len(left) + 1)
        if row is None or row.name:
            raise _spoilt(place, line, text)
        row.name, row.term = names.of(left)
        table.rows.append(row)
    return table


def _continued(table: HeadedTable, lines: Sequence[str]) -> bool:
    """Add the columns that stand under the table, beside the same names."""
    start, body = table.end, lines[table.end + 1 : table.end + 1 + len(table.rows)]
    pairs = list(zip(table.rows, body, strict=False))
    if len(body) < len(table.rows) or not all(r.name and t.startswith(r.name) for r, t in pairs):
        return False
    headings = spaced_headings(lines[start])
    if any(heading.kind is Kind.COEFFICIENT for heading in headings):
        return False
    for line, (row, text) in enumerate(pairs, start + 1):
        if not headings:
            if stars := _STARS.search(text, len(row.name)):
                row.stars = Cell(stars[0], line, stars.start())
        elif more := _row(text, line, headings, len(row.name)):
            row.cells, row.stars = row.cells + more.cells, more.stars
        else:
            return False
    table.headings, table.end = table.headings + headings, start + 1 + len(body)
    return True


def _is_left_out(row: Row) -> bool:
    """R prints NA. Others print a zero, with no standard error or a zero one and no test."""
    cells = {heading.kind: cell.text for heading, cell in row.cells}
    estimate, tests = cells[Kind.COEFFICIENT], [cells.get(k) for k in (Kind.ERROR, Kind.P)]
    untested = any(text and _GAP.fullmatch(text) for text in tests)
    is_zero = re.fullmatch(r"0[.,]?0*", estimate) and tests[0] in ("0", ".", "#N/A", "NaN")
    return estimate == ALIASED or bool(is_zero and untested)


def read_rows(rows: Sequence[Row], page: Page, starred: bool) -> tuple[Listing, list[Stated]]:
    """Each cell's line counts from the top of the whole text."""
    cells = [cell for row in rows for _, cell in row.cells if _NUMBER.fullmatch(cell.text)]
    page.mark = decimal_mark([(c.line + 1, c.text) for c in cells], page.place, MARK_REMEDY) or "."
    values, stated = [], []
    for term, row in enumerate(rows):
        estimate = next(cell for heading, cell in row.cells if heading.kind is Kind.COEFFICIENT)
        about: dict[str, Any] = {"term": term, "name": row.name}
        if _is_left_out(row):
            values.append(ALIASED)
            label = next(h.label for h, cell in row.cells if cell is estimate)
            at = estimate.line, estimate.column
            stated.append(Stated(Kind.COEFFICIENT, estimate.text, label=label, at=at, **about))
            continue
        values.append(page.numeral(estimate.text) if _NUMBER.fullmatch(estimate.text) else "nan")
        for (kind, label, level), (text, line, column) in row.cells:
            if _NUMBER.fullmatch(text) or (text and kind is not Kind.OTHER):
                where = line - page.first, column
                stated.append(page.stated(kind, text, *where, label=label, detail=level, **about))
        if starred:
            last = row.cells[-1][1]
            text, line, column = row.stars or Cell("", last.line, last.column + len(last.text))
            stated.append(page.stated(Kind.STARS, text, line - page.first, column, **about))
    names = [row.term or row.name for row in rows]
    return Listing(page.place, values, names if all(names) else None), stated
