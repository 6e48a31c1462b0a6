"""Regenerate everything in reports/: python reports/scripts/regenerate.py"""

from pathlib import Path

import entrants
import faults
import iterative
import samples

from lsqverify.audits import Audit, Comparison
from lsqverify.reporting import markdown
from lsqverify.reporting.audit_figures import growth_plot
from lsqverify.reporting.build import build
from lsqverify.reporting.model import Code, Fold, Paragraph, Table
from lsqverify.reporting.of_audit import GRID_KEY, SUMMARY_KEY, stress_grid, summary_table
from lsqverify.reporting.plots import svg
from lsqverify.saving import write_whole

FOLDER = Path(__file__).resolve().parents[1]
COMMAND = "python reports/scripts/regenerate.py"
_PLOTTED = ("recommended", "numpy.lstsq", "sklearn.LinearRegression")
_TITLES = {
    "ols": "Ordinary least squares",
    "wls": "Weighted least squares",
    "polynomial": "Polynomials",
    "ridge": "Ridge",
    "lasso": "Lasso",
    "nnls": "Non-negative least squares",
}
_OPENING = f"""\
# League table of real solvers

Each library, with its default settings, on about {entrants.EXAMPLES} hard problems in float64.
Every model but the non-negative one has an intercept. A library that can fit one does so itself,
and the others get a column of ones.

![Relative error against the condition number, for three solvers](error-growth.svg)

- **A failure need not be a bug.** The standard is the accuracy that the data allow once the
  columns are scaled to a like size. A library may promise less: accuracy relative to the largest
  column, or a rank cut-off. [faults.md](faults.md) keeps bugs apart from documented behaviour.
- **The counts do not rank the libraries.** The problems are chosen to be hard, and a failure
  counts even when the solver warned. Where R gives a coefficient as NA, it is taken as 0.
- `recommended` is lsqverify's own specimen, written to this standard. It shows that the standard
  can be met. R, Octave and Eigen run through the programs in [examples/](../examples).
- A cause is inferred from the answers, and is no proof.
  [counterexamples.md](counterexamples.md) has a small reproducer for each.

{SUMMARY_KEY}

In the tables by stress, the columns are the numbered solvers. {GRID_KEY}
"""
_ITERATIVE = f"""\
## Iterative solvers

These stop at a tolerance, so each is held to its own stopping rule, with a factor of
{iterative.SLACK} to spare, and data whose squares overflow or underflow are left out. A solver says
so by a warning or by the status that it returns. For statsmodels the rule is that no coefficient
would move in one more sweep by more than its `zero_tol`, taken as relative above 1. The last column
is the median number of correct digits on well-conditioned data.
"""


def _league_page(league: dict[str, list[Audit]], tolerances: Table) -> str:
    parts = [_OPENING]
    for model, audits in league.items():
        by_stress = Fold("By stress", [stress_grid(Comparison(tuple(audits)))], model == "ols")
        parts.append(
            f"## {_TITLES[model]}\n\n{markdown.blocks([summary_table(audits), by_stress])}\n"
        )
    parts += [_ITERATIVE, markdown.blocks([tolerances]) + "\n"]
    rows = "".join(
        f"| `lsqverify {command}` | {', '.join(f'[{e}](samples/{name}.{e})' for e in endings)} |\n"
        for name, (command, endings) in samples.COMMANDS.items()
    )
    parts.append(f"## Sample reports\n\n| Command | Report |\n| --- | --- |\n{rows}")
    parts.append("GitHub shows HTML as source: download the file to see it as a page.\n")
    everything = Comparison(tuple(audit for audits in league.values() for audit in audits))
    origin = markdown.blocks(build(everything, COMMAND).origin())
    needs = "It needs the `test` extra, R, Octave, g++ and Eigen, and takes a few minutes."
    return "\n".join([*parts, f"## To reproduce\n\n{needs}\n\n{origin}\n"])


def _counterexamples(league: dict[str, list[Audit]]) -> str:
    parts = [
        "# Counterexamples\n\nFor each solver in [the league table](README.md), one shrunk problem "
        "for each kind of failure and cause. None is called a bug here: see "
        "[faults.md](faults.md)."
    ]
    for model, audits in league.items():
        parts.append(f"## {_TITLES[model]}")
        for audit in (audit for audit in audits if not audit):
            shown = {}
            for found in (found for found in audit.findings if found.fails):
                shown.setdefault((found.kind, *found.verdict.diagnosis[:1]), found)
            blocks = []
            for (_, *cause), found in shown.items():
                said = found.verdict.summary() if found.kind == "wrong-answer" else found.message
                named = "".join(f" Cause: {name}." for name in cause)
                script = found.reproducer.strip()
                blocks += [Paragraph([f"{found.headline}. {said}{named}"]), Code(script, "python")]
            parts.append(markdown.blocks([Fold(f"{audit.solver} ({audit.version})", blocks)]))
    return "\n\n".join(parts) + "\n"


def write_league(league: dict[str, list[Audit]], tolerances: Table) -> None:
    by_name = {audit.solver: audit for audit in league["ols"]}
    plots = [growth_plot(by_name[name]) for name in _PLOTTED]
    write_whole(FOLDER / "error-growth.svg", svg(plots, transparent=False))
    write_whole(FOLDER / "README.md", _league_page(league, tolerances))
    write_whole(FOLDER / "counterexamples.md", _counterexamples(league))


if __name__ == "__main__":
    write_whole(FOLDER / "faults.md", faults.page())
    samples.write(FOLDER / "samples")
    write_league(entrants.audit_all(), iterative.table())
