"""A journal's table: estimates with stars, numbers in brackets, and a column for each model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from lsqverify.errors import InputError
from lsqverify.files.printouts.columns import Cell, Row, read_rows
from lsqverify.files.printouts.headings import Heading
from lsqverify.files.printouts.listing import ALIASED
from lsqverify.files.printouts.page import BOUNDED, NUMBER, Page
from lsqverify.files.printouts.printout import Printout, StatedModel
from lsqverify.files.printouts.programs import from_notes, refuse_other_models
from lsqverify.files.printouts.stata import term_of
from lsqverify.files.printouts.statistics import LABELS
from lsqverify.verdicts.claims import Declared, Stated
from lsqverify.verdicts.kinds import Kind

_MARKS = r"\*{1,4}|[+†](?!\d)"
_BRACKET = rf"[(\[] ?(?:df = )?(?:{BOUNDED}|\.)(?:[,;] +{NUMBER})? ?[)\]](?:{_MARKS})?"
_ENTRY = re.compile(rf"({NUMBER})(?: ?({_MARKS}))?(?: {{0,2}}({_BRACKET}))?|({_BRACKET})")
_ENTRIES = re.compile(rf"(?:\s+(?>{_ENTRY.pattern}))+\s*")
_LEGEND = re.compile(rf"({_MARKS}|·) ?(?:[pP](?:-value)? ?[<≤] ?(0?\.\d+)|(?i:sig\w* at) (\d+) ?%)")
_IN_BRACKETS = [
    (Kind.ABSOLUTE_T, r"absolute (?:value of )?[tz][- ](?:stat|val|ratio)\w*"),
    (Kind.T, r"\b[tz][- ](?:stat|val|ratio)\w*"),
    (Kind.P, r"\bp[- ]values?"),
    (Kind.ERROR, r"errors"),
]
_MAY_BE_TABLE = re.compile(rf"\d ?(?:\*|†)|{_BRACKET}")
_OTHER_MODEL = re.compile(r"logi(?:t|stic)|probit|poisson|tobit|binomial", re.I)
_LONGEST_LINE = 2_000
_CELL_WIDTH = 60
"""Wider than any cell, so that tabs line the columns up."""


class _Entry(NamedTuple):
    """What a line holds for one model."""

    number: Cell | None
    stars: Cell | None
    bracket: Cell | None
    span: tuple[int, int]
    """With the tabs expanded."""


class _Line(NamedTuple):
    number: int
    name: str
    entries: list[_Entry]

    @property
    def kind(self) -> Kind | None:
        """If it holds a statistic."""
        name = self.name.rstrip(": ")
        return next((k for k, label in LABELS.items() if re.fullmatch(label, name, re.I)), None)


def _line(number: int, text: str) -> _Line | None:
    if len(text) > _LONGEST_LINE:
        return None
    padded = f" {text}"
    gaps = (gap for gap in re.finditer(r"\s+", padded) if _ENTRIES.fullmatch(padded, gap.start()))
    if (gap := next(gaps, None)) is None:
        return None
    if gap.start() and re.match(r" \d+(?:\t|\s\s)", padded[gap.start() :]):
        gap = next(gaps, gap)  # the name ends in a number, as "dose 2" does

    def cell(found: re.Match[str], group: int) -> Cell | None:
        return Cell(found[group], number, found.start(group)) if found[group] else None

    def entry(found: re.Match[str]) -> _Entry:
        start = len(text[: found.start()].expandtabs(_CELL_WIDTH))
        span = start, start + len(found[1] or found[0])
        return _Entry(cell(found, 1), cell(found, 2), cell(found, 3) or cell(found, 4), span)

    end = max(gap.start() - 1, 0)
    return _Line(number, text[:end].strip(), list(map(entry, _ENTRY.finditer(text, end))))


def _spans(lines: Sequence[_Line]) -> list[tuple[int, int]]:
    """Of the models' columns."""
    if len({len(line.entries) for line in lines}) == 1:
        return [entry.span for entry in lines[0].entries]
    spans: list[tuple[int, int]] = []
    for start, end in sorted(entry.span for line in lines for entry in line.entries):
        if spans and start < spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return spans


def _by_column(line: _Line, spans: Sequence[tuple[int, int]]) -> dict[int, _Entry]:
    if len(line.entries) == len(spans):
        return dict(enumerate(line.entries))
    centres = [sum(span) for span in spans]
    return {
        min(range(len(spans)), key=lambda k: abs(centres[k] - sum(entry.span))): entry
        for entry in line.entries
    }


def _numbers(bracket: Cell) -> list[Cell]:
    found = re.finditer(BOUNDED, bracket.text)
    return [Cell(number[0], bracket.line, bracket.column + number.start()) for number in found]


def _row(name: str, entries: Sequence[_Entry], kind: Kind, level: Decimal) -> Row:
    """From a term's entry and those under it."""
    estimate = entries[0].number
    assert estimate
    is_stata = re.search(r"^\d+[bon]*\.[^\W\d]|^c\.\w+ ?#|^\w+=\w", name)
    row = Row(name, [], term_of(name) if is_stata else "", entries[0].stars)
    for bracket in filter(None, (entry.bracket for entry in entries)):
        if stars := re.search(rf"(?:{_MARKS})$", bracket.text):
            row.stars = Cell(stars[0], bracket.line, bracket.column + stars.start())
        numbers = _numbers(bracket)
        if not numbers and not Decimal(estimate.text.replace(",", "")):  # esttab's 0 (.)
            estimate = estimate._replace(text=ALIASED)
        headings = [Heading(Kind.OTHER, "Second bracket") if row.cells else Heading(kind, "")]
        if len(numbers) == 2:
            headings = [Heading(Kind.LOWER, "", level), Heading(Kind.UPPER, "", level)]
        row.cells += zip(headings, numbers, strict=False)
    row.cells.insert(0, (Heading(Kind.COEFFICIENT, "Estimate"), estimate))
    return row


def _statistic(page: Page, line: _Line, entry: _Entry, starred: bool) -> Iterator[Stated]:
    kind, at = line.kind or Kind.OTHER, line.number
    if entry.number:
        yield page.stated(kind, entry.number.text, at, entry.number.column, label=line.name)
    if kind is Kind.F and entry.stars and starred:
        yield page.stated(Kind.F_STARS, entry.stars.text, at, entry.stars.column)
    if entry.bracket:
        numbers = _numbers(entry.bracket)
        kinds = [Kind.MODEL_DOF, Kind.RESIDUAL_DOF][-len(numbers) :]
        if "df" not in entry.bracket.text or line.kind is None:
            kinds = [Kind.OTHER] * len(numbers)
        for kind, number in zip(kinds, numbers, strict=False):
            yield page.stated(kind, number.text, at, number.column)


def _legend(page: Page) -> tuple[tuple[str, str], ...] | None:
    marks = {}
    while found := page.take(_LEGEND.pattern):
        marks[found[1]] = str(Decimal(found[2]) if found[2] else Decimal(found[3]) / 100)
    return tuple(sorted(marks.items(), key=lambda pair: Decimal(pair[1]))) or None


def _captions(lines: Sequence[str], count: int, column: int) -> tuple[str, ...]:
    rows = [re.split(r"\s{2,}|\t", line.strip()) for line in lines]
    words = [row[column] if len(row) == count else row[0] for row in rows if len(row) in (1, count)]
    return tuple(re.sub(r"(?i)^dep\w*\.? var\w*\.?:\s*| [IVX]+$", "", word) for word in words)


def read_journal(page: Page) -> list[Printout]:
    """Nothing, if no estimate has stars or a number in brackets."""
    if not page.has(_MAY_BE_TABLE.pattern):
        return []
    terms: list[list[_Line]] = []
    rest: list[_Line] = []
    for line in filter(None, map(_line, range(len(page.lines)), page.lines)):
        if not any(entry.number for entry in line.entries):
            if terms and terms[-1][-1].number == line.number - 1:
                terms[-1].append(line)
        elif line.name and all(entry.number for entry in line.entries):
            terms.append([line])
    bracketed = [len(term) > 1 or any(e.bracket for e in term[0].entries) for term in terms]
    starred = any(entry.stars for term in terms for entry in term[0].entries)
    for term, has_bracket in list(zip(terms, bracketed, strict=True)):
        is_statistic = term[0].kind and len(term) == 1
        if is_statistic or (any(bracketed) and not has_bracket):
            terms.remove(term)
            rest.append(term[0])
    if not terms or not (starred or any(bracketed)):
        return []
    above = page.lines[: terms[0][0].number]
    rest = [line for line in rest if line.number > terms[0][0].number]
    for number in [*range(len(above)), *(line.number for t in [*terms, rest] for line in t)]:
        is_numbering = number < len(above) and re.search(r"\(\d+\)|Table|Model", above[number])
        if number >= len(above) or is_numbering:
            page.strike(number)
    refuse_other_models(page)
    if other := [word for line in above for word in line.split() if _OTHER_MODEL.fullmatch(word)]:
        raise InputError(
            f"Generalised linear models are not supported, and {page.place} has a column headed "
            f"{other[0]!r}. Give only the columns of least squares."
        )
    return _printouts(page, terms, rest, above)


def _printouts(
    page: Page, terms: list[list[_Line]], rest: list[_Line], above: list[str]
) -> list[Printout]:
    noted = (k for k, words in _IN_BRACKETS if page.has(rf"(?i){words}[^.\n]* in (?:paren|brack)"))
    kind, interval = next(noted, Kind.BRACKETED), page.take(r"(\d+)% (?:confidence|CI)")
    level = Decimal(interval[1] if interval else 95) / 100
    model, declared = from_notes(page, StatedModel(), Declared(stars=_legend(page)))
    spans, printouts = _spans([term[0] for term in terms]), []
    placed = [[_by_column(line, spans) for line in term] for term in terms]
    columns = [
        [
            _row(term[0].name, [line[k] for line in lines if k in line], kind, level)
            for term, lines in zip(terms, placed, strict=True)
            if k in lines[0]
        ]
        for k in range(len(spans))
    ]
    starred = any(row.stars for rows in columns for row in rows)
    for k, rows in enumerate(columns):
        listing, stated = read_rows(rows, page, starred)
        for line in rest:
            if entry := _by_column(line, spans).get(k):
                stated += _statistic(page, line, entry, starred)
        stated += page.left_over() if k == 0 else ()
        own = replace(model, captions=_captions(above, len(spans), k))
        title = f"Column {k + 1}" if len(spans) > 1 else ""
        printouts.append(Printout(listing, tuple(stated), own, declared, None, True, True, title))
    return printouts
