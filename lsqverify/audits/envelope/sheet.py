"""The data sheet: along each axis, where a solver first falls short and first goes wrong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isfinite

from lsqverify.audits.envelope.fence import Fence, Seen
from lsqverify.phrases import aligned
from lsqverify.strategies.axes import COLUMNS, ROWS, SCALES, Difficulty

HEADER = ("axis", "short from", "wrong from", "tried to")


@dataclass(frozen=True)
class SheetRow:
    """None stands for never, among the problems tried."""

    axis: str
    falls_short: float | None
    goes_wrong: float | None
    """With no answer, or a coefficient that has no correct digit."""
    tried: float
    """The hardest value tried."""
    limit: float | None = None
    """The envelope's."""
    is_scale: bool = True
    """If not, it is a kind of problem, and the three numbers count problems."""

    @property
    def cells(self) -> tuple[str, str, str, str]:
        if not self.is_scale:
            short, wrong = (
                f"on {n:g}" if n else "never" for n in (self.falls_short, self.goes_wrong)
            )
            return self.axis, short, wrong, f"{self.tried:g} cases"
        short, wrong, tried = (
            self._text(n) for n in (self.falls_short, self.goes_wrong, self.tried)
        )
        return self.axis, short, wrong, tried

    def _text(self, value: float | None) -> str:
        if value is None:
            return "never"
        return f"{value:,.0f}" if self.axis in (ROWS.title, COLUMNS.title) else short_number(value)


def as_table(sheet: Sequence[SheetRow]) -> str:
    return aligned([HEADER, *(row.cells for row in sheet)], left=1) if sheet else ""


def short_number(value: float) -> str:
    """One significant digit, as people type it: 30, 0.1, 2e7, 3e-9."""
    text = f"{value:.0e}"
    if 0.01 <= float(text) < 1e4:
        return f"{float(text):g}"
    mantissa, exponent = text.split("e")
    return f"{mantissa}e{int(exponent)}"


def data_sheet(seen: Sequence[Seen], fence: Fence) -> tuple[SheetRow, ...]:
    failures = [each for each in seen if each.attempt.failure]
    rows = [_along(axis, seen, fence, failures) for axis in (*SCALES, ROWS, COLUMNS)]
    for stress, title in (("dependent", "dependent columns"), ("wide", "wide shapes")):
        if tried := [each.attempt for each in seen if each.stress == stress]:
            short = len([attempt for attempt in tried if attempt.failure])
            wrong = len([attempt for attempt in tried if attempt.is_outright])
            rows.append(SheetRow(title, short or None, wrong or None, len(tried), is_scale=False))
    return tuple(filter(None, rows))


def _along(
    axis: Difficulty, seen: Sequence[Seen], fence: Fence, failures: Sequence[Seen]
) -> SheetRow | None:
    """From the axis's own stresses, and the failures elsewhere that only its limit keeps out."""
    evidence = [each for each in seen if each.stress in axis.stresses]
    if axis in fence.limits:
        evidence += fence.witnesses(axis, failures)
    evidence = [e for e in evidence if e.is_beyond(axis, axis.easy) and isfinite(e.along(axis))]
    if not evidence:
        return None
    mildest: Callable[..., float] = max if axis.falling else min
    hardest: Callable[..., float] = min if axis.falling else max
    return SheetRow(
        axis.title,
        mildest((e.along(axis) for e in evidence if e.attempt.failure), default=None),
        mildest((e.along(axis) for e in evidence if e.attempt.is_outright), default=None),
        hardest(e.along(axis) for e in evidence),
        fence.limits.get(axis),
    )
