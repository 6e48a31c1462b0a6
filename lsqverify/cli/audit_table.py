"""Audits as tables in a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lsqverify.audits import Audit, Comparison, StressResult
from lsqverify.audits.stored.nist import EXPLANATION
from lsqverify.reporting.model import printable

_COLOURS = {"passed": "green", "failed": "red", "expected": "yellow", "partial": "yellow"}


def show(comparison: Comparison, in_full: bool) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    audits = comparison.audits
    if len(audits) > 1:
        console.print(f"{comparison.tasks}, seed {audits[0].seed}\n")
        console.print(_summary(audits))
        console.print(_grid(comparison, console.width))
    if in_full or len(audits) == 1:
        console.print(printable("\n\n".join(map(str, audits))), soft_wrap=True)
    for audit in (audit for audit in audits if audit.nist):
        table = _table("NIST set", printable(audit.solver), "digits", "ceiling", left=2)
        for score in audit.nist:
            table.add_row(*score.cells)
        console.print(table)
    if audits[0].nist:
        console.print(EXPLANATION, end="\n\n")
    if not in_full:
        console.print("For one solver's counterexamples and fixes: lsqverify audit NAME")


def _table(*headers: str, left: int, caption: str = "") -> Table:
    table = Table(
        box=box.SIMPLE_HEAD,
        padding=(0, 1, 0, 0),
        collapse_padding=True,
        caption=caption,
        caption_justify="left",
    )
    for index, header in enumerate(headers):
        table.add_column(header, justify="left" if index < left else "right", overflow="fold")
    return table


def _summary(audits: tuple[Audit, ...]) -> Table:
    lost = f"digits lost\nat κ = {audits[0].typical_condition:.0e}".replace("e+0", "e")
    table = _table("", "solver", "result", "leading cause", lost, "error\ngrows as", left=4)
    for number, audit in enumerate(audits, 1):
        table.add_row(
            str(number),
            printable(audit.solver),
            Text(audit.status, _COLOURS[audit.status]),
            next(iter(audit.diagnosis), ""),
            "" if audit.digits_lost is None else f"{audit.digits_lost:.1f}",
            "" if audit.growth is None else f"κ^{audit.growth:.1f}",
        )
    return table


def _grid(comparison: Comparison, width: int) -> Table:
    rows, names = comparison.table, [printable(audit.solver) for audit in comparison.audits]
    if max(map(len, rows)) + sum(max(len(name), 4) + 2 for name in names) + 4 > width:
        names = [str(number) for number in range(1, len(names) + 1)]
    caption = "%: share of problems failed; (%): as expected; ref: rightly refused; -: not tried"
    table = _table("stress", *names, left=1, caption=caption)
    for name, results in rows.items():
        if any(result and result.trials for result in results):
            table.add_row(name, *map(_cell, results))
    return table


def _cell(result: StressResult | None) -> Text:
    if result is None or not result.trials:
        return Text("-", "dim")
    share = f"{result.percent_failed}%"
    texts = {"passed": "ok", "refused": "ref", "failed": share, "expected": f"({share})"}
    return Text(texts[result.status], _COLOURS.get(result.status, "dim"))
