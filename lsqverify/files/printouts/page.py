"""A printout's text, from which each reader strikes out what it has read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from flint import fmpq

from lsqverify.exact.numbers import rational
from lsqverify.problem.values import typed_decimal
from lsqverify.verdicts.claims import Stated
from lsqverify.verdicts.kinds import Kind

NUMBER = r"[-+]?(?:\d+(?:[.,]\d+)+|\d+\.?|\.\d+)(?:[eE][-+]?\d+)?"
BOUNDED = rf"(?:[<>] ?)?{NUMBER}"
GAP = r"NA|-?(?:NaN|nan|[Ii]nf)|#N/A|#NUM!|#DIV/0!"
"""What programs print in place of a number that they could not compute."""
_LEFT_OVER = re.compile(rf"(?<![\w.^])(?:{BOUNDED}|-?(?:NaN|nan|[Ii]nf))(?!\w)")
_LABEL = re.compile(r"([^\W\d](?:[^\s:=]| (?! ))*?)(?:\s*[:=]\s*|\s{2,}|\t)$")
_LONGEST_LABEL = 60
_SHARES = (Kind.P, Kind.F_P, Kind.WALD_P, Kind.R_SQUARED, Kind.ADJUSTED, Kind.MULTIPLE_R)
_SHARE_UNIT = fmpq(1, 1000)
"""A share that prints as a bare 0 or 1 has had its zeros trimmed, and at least three of them."""


class Page:
    def __init__(self, lines: Sequence[str], place: str, first: int = 0) -> None:
        self.lines, self.place, self.first = list(lines), place, first
        self.mark = "."
        """The decimal mark."""

    @property
    def text(self) -> str:
        """What has not been read."""
        return "\n".join(self.lines)

    def strike(self, line: int, start: int = 0, end: int | None = None) -> None:
        old = self.lines[line]
        end = len(old) if end is None else min(end, len(old))
        self.lines[line] = old[:start] + " " * (end - start) + old[end:]

    def locate(self, offset: int) -> tuple[int, int]:
        """The line and the column of a place in `text`."""
        before = self.text[:offset]
        return before.count("\n"), offset - before.rfind("\n") - 1

    def strike_span(self, start: int, end: int) -> None:
        text = self.text
        self.lines = (text[:start] + re.sub(".", " ", text[start:end]) + text[end:]).split("\n")

    def strike_all(self, pattern: str) -> None:
        struck = re.sub(pattern, lambda found: re.sub(".", " ", found[0]), self.text, flags=re.M)
        self.lines = struck.split("\n")

    def take(self, pattern: str) -> re.Match[str] | None:
        """Find something, and strike it out."""
        if found := re.search(pattern, self.text, re.M):
            self.strike_span(*found.span())
        return found

    def has(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self.text, re.M)

    def numeral(self, typed: str) -> str:
        """With a decimal point and no thousands mark."""
        digits = typed.lstrip("<> ").replace("." if self.mark == "," else ",", "")
        return digits.replace(",", ".")

    def stated(self, kind: Kind, typed: str, line: int, column: int, **more: Any) -> Stated:
        found = Stated(kind, typed, at=(self.first + line, column), **more)
        if kind in (Kind.OTHER, Kind.STARS, Kind.F_STARS) or not re.fullmatch(BOUNDED, typed):
            return found
        value = typed_decimal(self.numeral(typed), f"{self.place}, row {self.first + line + 1}")
        unit = fmpq(10) ** int(value.as_tuple().exponent)
        if kind in _SHARES and unit == 1:
            unit = _SHARE_UNIT
        relation = typed[0] if typed[0] in "<>" else ""
        return replace(found, value=rational(value), unit=unit, relation=relation)

    def left_over(self, terms: Sequence[str] = ()) -> Iterator[Stated]:
        """Every number that nothing has read, under its label unless that is a term's name."""
        for line, text in enumerate(self.lines):
            for found in _LEFT_OVER.finditer(text):
                before = _LABEL.search(text[max(found.start() - _LONGEST_LABEL, 0) : found.start()])
                label = before[1] if before else ""
                label = "" if label in terms or re.search(r" [-.\d]+(?: |$)", label) else label
                yield self.stated(Kind.OTHER, found[0], line, found.start(), label=label)
