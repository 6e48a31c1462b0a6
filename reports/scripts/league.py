"""The league's page, its plot and its counterexamples."""

import platform
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import iterative
import samples
from entrants import DIVISIONS, ENTRANTS, Entrant, workshop
from standings import Standing, kept, standing_of

from lsqverify.audits.envelope.sheet import short_number
from lsqverify.audits.results.words import typed
from lsqverify.reporting import markdown
from lsqverify.reporting.model import Code, Fold, Plot, Table
from lsqverify.reporting.plots import svg
from lsqverify.strategies import axes

_CONTROL = Entrant("recommended", library="lsqverify")
_PLOTTED = ("numpy.lstsq", "ml-regression PolynomialRegression")
_IN_COLUMNS = ("max_condition", "max_unit_ratio", "magnitudes")
_FORMAT_ENDS = (1e-307, 1e308)
_NO_LIMIT = "any"
_MARKS_PER_DECADE = 3


def _keywords(keywords: dict[str, Any]) -> str:
    return ", ".join(f"{name}={typed(value)}" for name, value in keywords.items())


def _magnitudes(envelope: dict[str, Any]) -> str:
    least, most = envelope.get("magnitudes", _FORMAT_ENDS)
    ends = [f"from {short_number(least)}"] if least > _FORMAT_ENDS[0] else []
    ends += [f"to {short_number(most)}"] if most < _FORMAT_ENDS[1] else []
    return " ".join(ends) or _NO_LIMIT


def _limits(entrant: Entrant, standing: Standing) -> list[str]:
    envelope = standing.limits.keywords
    if envelope is None:
        return ["", "", "", f"No envelope: {standing.limits.basis}"]
    others = {
        name: value
        for name, value in envelope.items()
        if name not in _IN_COLUMNS and value != entrant.declared.get(name)
    }
    ratios = [short_number(envelope[n]) if n in envelope else _NO_LIMIT for n in _IN_COLUMNS[:2]]
    return [*ratios, _magnitudes(envelope), _keywords(others)]


def _onsets(standing: Standing) -> list[str]:
    cells = {row.axis: " / ".join(row.cells[1:3]) for row in standing.limits.sheet}
    return [cells.get(axis.title, "") for axis in (axes.CONDITION, axes.UNITS, axes.OFFSET)]


def _division(title: str, entrants: list[Entrant], standings: dict[str, Standing]) -> str:
    rows, onsets = [], []
    for entrant in entrants:
        if (standing := standings[entrant.name]).passes_plain:
            counts = f"{standing.failed}, {standing.outright} of {standing.realistic}"
            cause = "".join(standing.causes[:1])
            rows.append([entrant.name, *_limits(entrant, standing), counts, cause])
            declared = _keywords(entrant.declared)
            onsets.append([entrant.name, standing.version, declared, *_onsets(standing)])
    header = ("Solver", "κ", "Units", "Magnitudes", "Also", "Realistic", "Leading cause")
    detail = Table.of(("Solver", "Version", "Declared", "κ", "Units", "Offset"), onsets, left=3)
    fold = Fold("Where each gives way: first short of the standard / first wrong", [detail])
    return f"## {title}\n\n{markdown.blocks([Table.of(header, rows, left=7), fold])}\n"


def _plain_digits(standings: dict[str, Standing]) -> str:
    rows = [
        [name, ENTRANTS[name].model, each.version]
        + [f"{summary(each.plain_digits):.1f}" for summary in (median, min)]
        for name, each in standings.items()
        if not each.passes_plain
    ]
    header = ("Solver", "Model", "Version", "Median digits", "Fewest")
    return markdown.blocks([Table.of(header, rows, left=3)])


def _samples() -> str:
    return "\n".join(
        f"| `lsqverify {command}` | {', '.join(f'[{e}](samples/{name}.{e})' for e in endings)} |"
        for name, (command, endings) in samples.COMMANDS.items()
    )


def _findings(entrant: Entrant, standing: Standing) -> list[Code]:
    """A program's request is piped into its command, not into its name in the league."""
    named, typed_in = f"{entrant.name} <<", f"{entrant.command} <<"
    return [Code(text.replace(named, typed_in), "text") for text in standing.findings]


def _thinned(plot: Plot) -> Plot:
    """Without the marks that would overlap at this size, and only make the file larger."""

    def cell(point: tuple[float, float]) -> tuple[int, ...]:
        return tuple(round(_MARKS_PER_DECADE * value) for value in point)

    series = [
        replace(each, points=list({cell(point): point for point in each.points}.values()))
        for each in plot.series
    ]
    return replace(plot, series=series)


def _counterexamples(standings: dict[str, Standing]) -> str:
    folds = [
        Fold(f"{name} ({standing.version})", _findings(ENTRANTS[name], standing))
        for name, standing in standings.items()
        if standing.passes_plain and standing.findings
    ]
    return (
        "# Counterexamples\n\nFor each solver in [the league](README.md), its failure on the most "
        "ordinary data, as its audit prints it. None is called a bug here: see "
        "[faults.md](faults.md). `peers` is [peers.py](scripts/peers.py), and the programs are in "
        f"[examples/](../examples).\n\n{markdown.blocks(folds)}\n"
    )


def pages(cache: Path | None) -> dict[str, str]:
    """The text of each file, by its name."""
    with workshop():
        standings = {name: standing_of(entrant, cache) for name, entrant in ENTRANTS.items()}
        control = standing_of(_CONTROL, cache)
    *languages, last = dict.fromkeys(entrant.language for entrant in ENTRANTS.values())
    template = Path(__file__).with_suffix(".template").read_text(encoding="utf-8")
    page = template.format(
        solvers=len(ENTRANTS),
        languages=f"{', '.join(languages)} and {last}",
        control=control,
        divisions="\n".join(_division(*each, standings) for each in DIVISIONS.items()),
        digits=_plain_digits(standings),
        slack=iterative.SLACK,
        rules=markdown.blocks([kept(cache, "stopping rules", None, iterative.table)]),
        samples=_samples(),
        python=platform.python_version(),
        machine=f"{platform.system()} {platform.machine()}",
    )
    plots = [control.plot, *(standings[name].plot for name in _PLOTTED)]
    return {
        "README.md": page,
        "counterexamples.md": _counterexamples(standings),
        "error-growth.svg": svg(list(map(_thinned, plots)), transparent=False),
    }
