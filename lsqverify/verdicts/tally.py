"""From the outcome of each number to that of each kind of figure, and to words."""

import re
from collections.abc import Iterable, Iterator, Sequence

from lsqverify.phrases import joined
from lsqverify.verdicts.claims import CellCheck, Declared, FigureCheck, Stated
from lsqverify.verdicts.kinds import OTHER_COLUMNS, STANDARD_ERRORS, TESTS_OF_TERMS, Kind

_OTHER_ERRORS = (
    " If they are of another kind, such as clustered, state it with --errors, --cluster or --lags,"
    " or in Python with errors=, groups= or lags=."
)
_WHOLE = re.compile(r"[-+]?[\d,]+\.?")
_NAMED = 40
"""Wrong numbers that the text names one by one."""


def _group(cell: CellCheck) -> str:
    stated = cell.stated
    return stated.label if stated.kind is Kind.OTHER and stated.label else stated.kind.group


def _is_aside(stated: Stated) -> bool:
    """A whole number without a label may count pages, but a fraction is some figure of the fit."""
    is_unread_figure = not (stated.label or _WHOLE.fullmatch(stated.text))
    return stated.kind is Kind.OTHER and stated.term is None and not is_unread_figure


def figures_of(cells: Sequence[CellCheck], others: Iterable[str]) -> tuple[FigureCheck, ...]:
    outcomes: dict[str, set[str]] = {}
    for cell in cells:
        outcomes.setdefault(_group(cell), set()).add(cell.outcome)
    of_the_fit = {_group(cell) for cell in cells if not _is_aside(cell.stated)}
    figures = []
    for name, found in outcomes.items():
        is_measured = name == Kind.COEFFICIENT.group
        if found != {"not checked"} and not is_measured:
            figures.append(FigureCheck(name, "wrong" if "wrong" in found else "right"))
        if "not checked" in found:
            some = len(found) > 1 or is_measured
            label = f"some {name}" if some else name
            figures.append(FigureCheck(label, "not checked", is_aside=name not in of_the_fit))
    in_table = (STANDARD_ERRORS, OTHER_COLUMNS)
    unread = (FigureCheck(name, "not checked", is_aside=name not in in_table) for name in others)
    return (*figures, *unread)


def with_unchecked(conclusion: str, names: Sequence[str]) -> str:
    return f"{conclusion} Not checked: {', '.join(names).rstrip('.')}." if names else conclusion


def notes_on(
    cells: Sequence[CellCheck], convention: str | None, declared: Declared
) -> tuple[str, ...]:
    notes = [f"Checked as {convention}."] if convention else []
    errors = [cell for cell in cells if cell.stated.kind is Kind.ERROR]
    if errors and all(cell.outcome == "wrong" for cell in errors):
        notes.append(
            "No standard error is right. Check the degrees of freedom and the weights."
            + (_OTHER_ERRORS if "cluster" in declared.errors and not declared.groups else "")
        )
    return (*notes, *_reasons(cells))


def mistakes(checked: Sequence[CellCheck]) -> Iterator[str]:
    cells = [cell for cell in checked if cell.outcome == "wrong"]
    for cell in cells[:_NAMED]:
        given, right = cell.stated.text or "none", cell.right or "none"
        yield f"Wrong: the {cell.name} should print as {right}, not {given}."
    if len(cells) > _NAMED:
        yield f"{len(cells) - _NAMED:,} more numbers are wrong."


def _reasons(cells: Sequence[CellCheck]) -> Iterator[str]:
    alike: dict[tuple[str, str], list[CellCheck]] = {}
    for cell in cells:
        if cell.note:
            alike.setdefault((cell.outcome, cell.note), []).append(cell)
    for (outcome, note), found in alike.items():
        is_many = len(found) > 1 and any(cell.stated.kind in TESTS_OF_TERMS for cell in found)
        names = joined(list(dict.fromkeys(_group(c) if is_many else c.name for c in found)))
        opening = "Passed, though off in the last places" if outcome == "right" else "Not checked"
        yield f"{opening}: {names}. {note[0].upper()}{note[1:].rstrip('.')}."
