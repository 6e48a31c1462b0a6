"""What a report is made of. Every string here is plain text, which each renderer must escape."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from lsqverify.reporting.provenance import Provenance
    from lsqverify.symbolic import Formula

Tone = Literal["good", "bad", "warn", "muted"]
MARKS = {"good": "✓", "bad": "✗", "warn": "!"}
"""Every tone that means something has a mark too, so that colour never stands alone."""
TONES: dict[str, Tone] = {
    **dict.fromkeys(("passed", "certified", "proved"), "good"),
    **dict.fromkeys(("weak", "partial", "expected", "not certified", "unknown"), "warn"),
    **dict.fromkeys(("failed", "refuted"), "bad"),
}
"""By status."""
_UNPRINTABLE = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """With escapes for the characters that would steer a viewer, or that XML cannot hold."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


@dataclass(frozen=True)
class Span:
    text: str
    style: Tone | Literal["strong", "code", "wrong"]
    """`code` is for numerals and hashes, and `wrong` for the wrong digits of a numeral."""


@dataclass(frozen=True)
class Math:
    formula: "Formula"


Inline = str | Span | Math
Line = Sequence[Inline]


def marked(text: str, tone: Tone) -> Span:
    return Span(f"{MARKS[tone]}\u00a0{text}" if tone in MARKS else text, tone)


def listed(formulas: Sequence["Formula"], between: str = ", ") -> list[Inline]:
    parts: list[Inline] = []
    for formula in formulas:
        parts += [between, Math(formula)]
    return parts[1:]


@dataclass(frozen=True)
class Subheading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    line: Line
    note: bool = False
    """Smaller type, for a key or an aside."""


@dataclass(frozen=True)
class Items:
    lines: Sequence[Line]


@dataclass(frozen=True)
class Display:
    math: Math


@dataclass(frozen=True)
class Code:
    text: str
    language: str = ""


@dataclass(frozen=True)
class Facts:
    rows: Sequence[tuple[str, Inline]]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Line]]
    left: int = 1
    """So many columns are aligned left, and the rest right."""
    shades: Sequence[Sequence[float]] = ()
    """For each cell, a tint from 0 to 1 that repeats what its text says."""
    stacks: bool = False
    """On a narrow screen each row becomes a list, where scrolling would part what is compared."""

    @classmethod
    def of(
        cls,
        header: Sequence[str],
        rows: Sequence[Sequence[Inline | Line]],
        left: int = 1,
        shades: Sequence[Sequence[float]] = (),
        stacks: bool = False,
    ) -> "Table":
        lines = [[[c] if isinstance(c, str | Span | Math) else c for c in row] for row in rows]
        return cls(header, lines, left, shades, stacks)


@dataclass(frozen=True)
class Series:
    label: str
    points: Sequence[tuple[float, float]]
    style: Literal["dot", "cross", "ring", "faint", "dashed", "dotted"]


@dataclass(frozen=True)
class Axis:
    label: str
    limits: tuple[float, float]
    decades: bool = False
    """The values are logarithms, so that any magnitude fits, and are shown as powers of ten."""
    names: Sequence[str] = ()
    """To show at 0, 1, 2, … in place of numbers."""


@dataclass(frozen=True)
class Plot:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]


@dataclass(frozen=True)
class Figure:
    plots: Sequence[Plot]
    caption: str
    instead: Table | None = None
    """For a format without pictures, unless the report has these numbers already."""


@dataclass(frozen=True)
class Fold:
    """Detail that a reader may pass over."""

    title: str
    blocks: Sequence["Block"]
    open: bool = False


Block = Subheading | Paragraph | Items | Display | Code | Facts | Table | Figure | Fold


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    """The costly parts are functions, since a notebook shows one section and JSON shows none."""

    kind: Literal["audit", "fit", "verdict", "reference", "derivation"]
    title: str
    status: str
    conclusion: str
    evidence: Callable[[], Iterator[Section]]
    provenance: Callable[[], "Provenance"]
    result: Callable[[], dict[str, Any]]

    @property
    def tone(self) -> Tone:
        return TONES[self.status]

    @property
    def opening(self) -> tuple[Span, str]:
        """The status and the conclusion, which may itself start with the status."""
        label, colon, rest = self.conclusion.partition(": ")
        if self.kind != "audit" and colon and label.lower().startswith(self.status):
            return marked(label, self.tone), rest[:1].upper() + rest[1:]
        return marked(self.status.capitalize(), self.tone), self.conclusion

    def origin(self) -> tuple[Code, Facts]:
        origin = self.provenance()
        answers = filter(None, [origin.answer_sha256])
        facts = Facts(
            [
                ("Versions", ", ".join(f"{name} {v}" for name, v in origin.versions.items())),
                ("BLAS", origin.blas),
                ("Platform", origin.platform),
                ("Seed", "none: nothing is random" if origin.seed is None else str(origin.seed)),
                (f"SHA-256 of {origin.hashed}", Span(origin.sha256, "code")),
                *(("SHA-256 of the answer", Span(each, "code")) for each in answers),
            ]
        )
        return Code(origin.command), facts

    def sections(self) -> list[Section]:
        return [*self.evidence(), Section("To reproduce", self.origin())]

    def to_dict(self) -> dict[str, Any]:
        return {
            **{key: getattr(self, key) for key in ("kind", "title", "status", "conclusion")},
            "provenance": asdict(self.provenance()),
            "result": self.result(),
        }


def power_of_ten(exponent: float) -> str:
    raised = str(round(exponent)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return {"⁰": "1", "¹": "10"}.get(raised, f"10{raised}")
