"""From a text to the fits in it."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from lsqverify.exact.numbers import Rational
from lsqverify.files.printouts.chart import read_chart_label
from lsqverify.files.printouts.columns import HeadedTable, find_tables, read_rows
from lsqverify.files.printouts.headings import MAY_BE_HEADING, cell_headings, opens_table
from lsqverify.files.printouts.journal import read_journal
from lsqverify.files.printouts.page import Page
from lsqverify.files.printouts.printout import Printout
from lsqverify.files.printouts.programs import STATA, R, read_program, refuse_other_models
from lsqverify.files.printouts.r_call import with_r_rounding
from lsqverify.files.printouts.statistics import read_statistics
from lsqverify.names import is_intercept
from lsqverify.verdicts.kinds import Kind

_PLAIN_SIGNS = str.maketrans("−–∗\u00a0\u2009", "--*  ")
_LATEX = [
    (r"\\(?:sym|textit|textbf|mbox)\{([^{}]*)\}", r"\1"),
    (r"\\multicolumn\{\d+\}\{\w+\}\{([^{}]*)\}", r"\1"),
    (
        r"\\\\(?:\[[^\]]*\])?|\$|\^|\\hline|\\(?:begin|end|cline|label).*|\\\w+rule|[{}]|\\(?=[_#%])",
        "",
    ),
    (r"&", "\t"),
]
_OPENING = re.compile(
    r"^(?:Response \S.* :|Call:|[>.] [a-z]|[tz] test of coef|SUMMARY OUTPUT|OLS estimation)"
    r"|Regression Results|Estimation Summary|Results: |The \w+ Procedure|Linear regression"
    r"|Source \| +SS|Regression with Newey|\| +Robust"
)
_THROUGH_ZERO = "with no intercept, the program defines it in a way of its own"
_OWN_DEFINITIONS = {
    "Excel": (Kind.ADJUSTED, Kind.F_P),
    "MATLAB": (Kind.ADJUSTED, Kind.R_SQUARED, Kind.F, Kind.F_P),
}


def read_tables(text: str, place: str) -> list[Printout]:
    """Nothing, if the text is a plain list."""
    lines = _with_tabs(text.translate(_PLAIN_SIGNS).splitlines())
    tables = list(find_tables(lines, place))
    if not tables:
        return read_chart_label(Page(lines, place)) or read_journal(Page(lines, place))
    cuts = [0, *(_cut(lines, *pair) for pair in pairwise(tables)), len(lines)]
    printouts: list[Printout] = []
    for table, (start, end) in zip(tables, pairwise(cuts), strict=True):
        printout = _read(table, Page(lines[start:end], place, start), lines[table.start])
        if printouts and _retests(printout, printouts[-1]):
            printout = replace(printout, model=printouts[-1].model)
        printouts.append(printout)
    if len(printouts) == 1:
        return printouts
    return [replace(each, title=f"Table {k}") for k, each in enumerate(printouts, 1)]


def _with_tabs(lines: list[str]) -> list[str]:
    """A table in CSV, Markdown or LaTeX, with tabs between its cells."""
    if any(line.rstrip().endswith("\\\\") and "&" in line for line in lines):
        for pattern, plain in _LATEX:
            lines = [re.sub(pattern, plain, line) for line in lines]
        return lines
    lines = [_markdown_cells(line) if re.fullmatch(r"\|.*\| *", line) else line for line in lines]
    for separator in ",;":
        with suppress(csv.Error):
            headings = (_cells(line, separator) for line in filter(MAY_BE_HEADING.search, lines))
            if any(opens_table(cell_headings(cells)) for cells in headings):
                return ["\t".join(_cells(line, separator)) for line in lines]
    return lines


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator), [])


def _markdown_cells(line: str) -> str:
    cells = re.findall(r"(?:\\?\|[tz]\\?\||[^|])*\|", line.strip()[1:])
    return "\t".join(cell[:-1].replace("\\|", "|") for cell in cells)


def _cut(lines: Sequence[str], before: HeadedTable, after: HeadedTable) -> int:
    between = range(before.end, after.start)
    return next((line for line in between if _OPENING.search(lines[line])), after.start)


def _retests(printout: Printout, before: Printout) -> bool:
    """R's coeftest under the summary of the same fit."""
    is_bare = printout.model.formula is None and printout.model.target is None
    if not is_bare or printout.listing.names != before.listing.fitted_names:
        return False
    pairs = zip(_estimates(printout), _estimates(before), strict=False)
    return all(abs(own - other) <= unit + wider for (own, unit), (other, wider) in pairs)


def _estimates(printout: Printout) -> list[tuple[Rational, Rational]]:
    """Each with its last place."""
    found = [each for each in printout.stated if each.kind is Kind.COEFFICIENT]
    return [(each.value, each.unit) for each in found if each.value is not None]


def _read(table: HeadedTable, page: Page, heading: str) -> Printout:
    starred = any(row.stars for row in table.rows)
    listing, stated = read_rows(table.rows, page, starred)
    for line in range(table.start, table.end):
        page.strike(line - page.first)
    refuse_other_models(page)
    program, model, declared = read_program(page, heading)
    stated += [*read_statistics(page), *page.left_over(listing.names or ())]
    if program == R or "Pr(>|" in heading:
        stated = list(with_r_rounding(stated))
    has_intercept = any(map(is_intercept, listing.fitted_names))
    if program in (R, STATA) and not model.has_effects:  # whatever the columns span
        declared = replace(declared, centred=has_intercept)
    if not has_intercept:
        unsure = dict.fromkeys(_OWN_DEFINITIONS.get(program or "", ()), _THROUGH_ZERO)
        declared = replace(declared, unsure=unsure)
    return Printout(listing, tuple(stated), model, declared, program, is_table=True)
