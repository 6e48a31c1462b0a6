"""An audit's accuracy: error against the condition number, and the map of correct digits."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import ceil, inf, isfinite, log10
from statistics import median

from lsqverify.audits import Audit, Trial
from lsqverify.audits.envelope.sheet import SheetRow
from lsqverify.reporting.model import (
    Axis,
    Block,
    Figure,
    Paragraph,
    Plot,
    Series,
    Subheading,
    Table,
    power_of_ten,
)

_TOP = 2
"""Errors above 10² are drawn there, as are answers that are not finite."""
_GRID = 8
"""Points to a decade. Nearer ones would hide each other, and only make the file larger."""
_STEPS = range(0, 101, 4)
"""Where the envelope's figure puts its marks."""
_RESIDUALS = (-12, -8, -4, -1)
"""The logarithms at which the map's rows part."""


def _decades(audit: Audit) -> float:
    return audit.options.task.format.digits


def _answered(audit: Audit) -> list[Trial]:
    """Those on which the precision leaves a solver something to get right."""
    most = 10 ** _decades(audit)
    return [trial for trial in audit.trials if trial.grade and 0 < trial.condition <= most]


def _bands(audit: Audit) -> list[int]:
    """The logarithms of κ at which bands start."""
    return list(range(0, ceil(_decades(audit)), 2 if _decades(audit) > 10 else 1))


def _band(trial: Trial, bands: Sequence[int]) -> int:
    return bisect_right(bands[1:], log10(trial.condition))


def growth_plot(audit: Audit) -> Plot:
    held = _decades(audit)
    floor = -ceil(held) - 1

    def points(failed: bool, weak: bool = False) -> list[tuple[float, float]]:
        seen = set()
        for trial in _answered(audit):
            if (trial.failure is not None, trial.weak) == (failed, weak):
                error = trial.forward_error if isfinite(trial.forward_error) else 10.0**_TOP
                height = min(log10(max(error, 10.0**floor)), _TOP)
                seen.add((round(log10(trial.condition) * _GRID), round(height * _GRID)))
        return [(x / _GRID, y / _GRID) for x, y in sorted(seen)]

    return Plot(
        audit.solver,
        Axis("condition number κ, columns scaled", (-0.5, held + 0.5), decades=True),
        Axis("relative error", (floor - 0.7, _TOP + 0.7), decades=True),
        [
            Series("passed", points(False), "dot"),
            Series("weak pass", points(False, weak=True), "faint"),
            Series("failed", points(True), "cross"),
            Series("κu", [(0, -held), (held, 0)], "dashed"),
            Series("κ²u", [(0, -held), ((held + _TOP) / 2, _TOP)], "dotted"),
        ],
    )


def envelope_figure(audit: Audit) -> Iterator[Block]:
    """The axes span from 2 to 200 decades, so each is drawn over its own range."""
    rows = [row for row in reversed(audit.data_sheet) if row.is_scale]
    if not any(row.falls_short for row in rows):
        return

    def place(row: SheetRow, value: float | None) -> float:
        return inf if value is None else 100 * log10(value) / log10(row.tried)

    def between(start: str, end: str) -> list[tuple[float, float]]:
        points: list[tuple[float, float]] = []
        for height, row in enumerate(rows):
            marks = {"easy": 0.0, "short": place(row, row.falls_short), "end": inf}
            marks["wrong"] = place(row, row.goes_wrong)
            points += [(x, height) for x in _STEPS if marks[start] <= x < marks[end]]
        return points

    limits = [(max(0, place(row, row.limit)), y) for y, row in enumerate(rows) if row.limit]
    plot = Plot(
        "",
        Axis("% of the decades tried", (-4, 104)),
        Axis("", (-0.7, len(rows) - 0.3), names=[row.axis for row in rows]),
        [
            Series("passes", between("easy", "short"), "dot"),
            Series("short", between("short", "wrong"), "faint"),
            Series("wrong", between("wrong", "end"), "cross"),
            Series("limit", limits, "ring"),
        ],
    )
    caption = (
        "Each row runs from 1 to the hardest value tried, on a log scale. The mark changes where "
        "the solver first falls short of the standard, and where it first goes wrong outright. A "
        "ring is a limit of the envelope."
    )
    yield Figure([plot], caption)


def error_growth(audits: Sequence[Audit]) -> Iterator[Block]:
    audits = [audit for audit in audits if _answered(audit)]
    if not audits:
        return
    bands, rows = max(map(_bands, audits), key=max), []
    for audit in audits:
        errors = defaultdict(list)
        for trial in _answered(audit):
            errors[_band(trial, bands)].append(trial.forward_error)
        medians = (f"{median(errors[b]):.0e}" if errors[b] else "" for b in range(len(bands)))
        rows.append([audit.solver, *medians])
    caption = (
        "With u the unit roundoff, a stable solver's error stays near κu, and that of the normal "
        "equations near κ²u. A large residual lifts even a stable solver towards κ²u. A weak "
        "pass is off by over 1%, through no fault of the solver. "
        "Problems with κ above 1/u are left out, and "
        f"errors above {10**_TOP} are drawn at {10**_TOP}."
    )
    if len(audits) == 1 and audits[0].growth is not None:
        caption += f" Here the error grows as κ to the power {audits[0].growth:.1f}."
    yield Subheading("Error against the condition number")
    header = ("Median error, κ from", *map(power_of_ten, bands))
    yield Figure(list(map(growth_plot, audits)), caption, Table.of(header, rows))


def _cell(trials: Sequence[Trial], digits: float) -> str:
    mark = "✗" if any(trial.failure for trial in trials) else ""
    return f"{mark}{digits:.1f}" if trials else ""


def digit_map(audit: Audit) -> Iterator[Block]:
    bands, held, cells = _bands(audit), _decades(audit), defaultdict(list)
    for trial in _answered(audit):
        level = bisect_right([10.0**edge for edge in _RESIDUALS], trial.relative_residual)
        cells[level, _band(trial, bands)].append(trial)
    if not cells:
        return
    labels = [f"r < {power_of_ten(_RESIDUALS[0])}"]
    labels += [f"r ≥ {power_of_ten(edge)}" for edge in _RESIDUALS]
    rows, shades = [], []
    for level in reversed(range(len(labels))):
        groups = [cells[level, band] for band in range(len(bands))]
        if not any(groups):
            continue
        digits = [median(t.correct_digits for t in group) if group else 0.0 for group in groups]
        texts = list(map(_cell, groups, digits))
        rows.append([labels[level], *texts])
        shades.append([0.0, *(value / held for value in digits)])
    yield Subheading("Correct digits by conditioning and residual size")
    yield Table.of(("κ from", *map(power_of_ten, bands)), rows, shades=shades)
    key = (
        "Each cell is the median, over its problems, of the correct digits of the worst "
        "coefficient. ✗ marks a cell with a failure. r is the residual's norm over that of y."
    )
    yield Paragraph([key], note=True)
