"""The headings that programs put over the columns of a table of coefficients."""

import re
from decimal import Decimal
from typing import NamedTuple

from lsqverify.verdicts.kinds import Kind

_LEVEL = r"(\d+(?:\.\d+)?) ?%"
_HEADINGS = [
    (Kind.COEFFICIENT, r"estimates?|est\.?|coef\w*\.?|parameter(?= +std)|params|value|b|beta"),
    (Kind.ERROR, r"st(?:d|andard)?[ ._]*err(?:ors?|\.)?|s\.?e\.?|bse|error"),
    (Kind.P, r"p(?:r|rob)? ?\(? ?> ?\|[tz]\|\)?|p[ ._-]?val(?:ues?)?|sig\.|pr?"),
    (Kind.T, r"[tz][ ._-]?(?:values?|stat(?:istic)?|ratio)|statistic|[tz]"),
    (Kind.TERM_DOF, r"df(?= +estimate)"),
]
_BOTH_LIMITS = rf"\[?{_LEVEL} conf(?:\.|idence) (?:interval|limits)\]?"
_NAMED_LIMIT = rf"(?:ci[ _]|conf\.)?(?:lower|low|upper|high)(?: ci| {_LEVEL})?"
_TAIL = rf"\[0?\.\d+|0?\.\d+\]|{_LEVEL}"
_ANY = "|".join(
    ["F value", _BOTH_LIMITS, _NAMED_LIMIT, _TAIL, *(pattern for _, pattern in _HEADINGS)]
)
_WORD = re.compile(rf"(?<!\S)(?:{_ANY})(?!\S)|\S+", re.I)
_USUAL_LEVEL = Decimal("0.95")
MAY_BE_HEADING = re.compile(r"est|coef|param|value|\bb\b|beta", re.I)
"""A quick test, as a plain list may have a million lines."""
LIMITS = (Kind.LOWER, Kind.UPPER)


class Heading(NamedTuple):
    kind: Kind
    label: str
    level: Decimal | None = None
    """Of a confidence limit."""


def _share(text: str) -> Decimal | None:
    number = re.search(r"\d*\.?\d+", text)
    return number and Decimal(number[0]) / (100 if "%" in text else 1)


def _headings_of(label: str, beside: str) -> list[Heading]:
    """`beside` is the label with the rest of its line."""
    share = _share(label)
    if re.fullmatch(_BOTH_LIMITS, label, re.I):
        return [
            Heading(Kind.LOWER, "Lower limit", share),
            Heading(Kind.UPPER, "Upper limit", share),
        ]
    if re.fullmatch(_NAMED_LIMIT, label, re.I):
        kind = Kind.LOWER if "low" in label.lower() else Kind.UPPER
        return [Heading(kind, label, share or _USUAL_LEVEL)]
    if re.fullmatch(_TAIL, label) and share and share < 1 and 2 * share != 1:
        return [Heading(Kind.LOWER if 2 * share < 1 else Kind.UPPER, label, abs(1 - 2 * share))]
    for kind, pattern in _HEADINGS:
        if re.match(rf"(?:{pattern})(?!\S)", beside, re.I):
            return [Heading(kind, label)]
    return [Heading(Kind.OTHER, label)]


def _one_estimate(headings: list[Heading]) -> list[Heading]:
    """SPSS follows its B with a standardised Beta."""
    places = [k for k, heading in enumerate(headings) if heading.kind is Kind.COEFFICIENT]
    return [Heading(Kind.OTHER, h.label) if k in places[1:] else h for k, h in enumerate(headings)]


def spaced_headings(line: str) -> list[Heading]:
    """Of the columns of numbers, in a line whose columns are parted by blanks."""
    line = re.sub(r"^[^|]* \|(?= )", "", line)  # Stata has the target here
    found = [
        h for word in _WORD.finditer(line) for h in _headings_of(word[0], line[word.start() :])
    ]
    known = [k for k, heading in enumerate(found) if heading.kind is not Kind.OTHER]
    return _one_estimate(found[known[0] :]) if known else []


def cell_headings(cells: list[str]) -> list[Heading]:
    """One for each cell."""
    labels = [cell.strip() for cell in cells]
    whole = [_headings_of(label, label) if _WORD.fullmatch(label) else [] for label in labels]
    pairs = zip(whole, labels, strict=True)
    return _one_estimate(
        [h[0] if len(h) == 1 else Heading(Kind.OTHER, label) for h, label in pairs]
    )


def opens_table(headings: list[Heading]) -> bool:
    kinds = {heading.kind for heading in headings}
    return Kind.COEFFICIENT in kinds and bool(kinds & {Kind.ERROR, Kind.T, Kind.P, *LIMITS})
