"""A user's own table, as it was typed, with each number marked."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from lsqverify.reporting.model import Block, Fold, Inline, Line, Paragraph, Span, Table, marked
from lsqverify.verdicts.claims import CellCheck
from lsqverify.verdicts.kinds import Kind

_ROWS_SHOWN = 25
_FEW_LEVELS = 5
"""In a long table, the rows of a factor with more levels are folded away."""
_NOT_CHECKED = "?"
_Column = tuple[Kind, str, int]
"""A kind, its heading, and a count for headings that a table repeats."""


def _marked(cell: CellCheck) -> Line:
    text = cell.stated.text
    if cell.outcome == "not checked":
        return [Span(f"{_NOT_CHECKED}\u00a0{text}", "muted")] if text else []
    if cell.outcome == "right":
        return [marked("", "good"), text] if text else []
    right = Span(cell.right or "none", "strong")
    return [marked("", "bad"), Span(text or "none", "wrong"), " →\u00a0", right]


def _in_ascii(cell: CellCheck) -> Line:
    text = cell.stated.text
    if cell.outcome == "wrong":
        return [f"{text or 'none'} -> {cell.right or 'none'}"]
    return [f"{_NOT_CHECKED} {text}" if text and cell.outcome == "not checked" else text]


def _capitalised(label: str) -> str:
    return label if label[1:2] in ("-", " ") else label[:1].upper() + label[1:]


def _term_tables(cells: Sequence[CellCheck], mark: Callable[[CellCheck], Line]) -> Iterator[Block]:
    rows: dict[str, dict[_Column, CellCheck]] = {}
    for cell in cells:
        stated = cell.stated
        row = rows.setdefault(stated.name or f"coefficient {(stated.term or 0) + 1}", {})
        repeats = sum(column[:2] == (stated.kind, stated.label) for column in row)
        row[stated.kind, stated.label, repeats] = cell
    columns = list(dict.fromkeys(c for row in sorted(rows.values(), key=len)[::-1] for c in row))
    header = ["Term", *(label or _capitalised(kind.label) for kind, label, _ in columns)]

    def table(names: Sequence[str]) -> Table:
        lines: list[list[Inline | Line]] = [
            [name, *(mark(rows[name][c]) if c in rows[name] else [] for c in columns)]
            for name in names
        ]
        return Table.of(header, lines, stacks=True)

    if len(rows) <= _ROWS_SHOWN:
        yield table(list(rows))
        return
    doubtful = [n for n, row in rows.items() if any(c.outcome == "wrong" for c in row.values())]
    stems = Counter(map(_stem, rows))
    own = [name for name in rows if stems[_stem(name)] <= _FEW_LEVELS]
    shown = set(doubtful[:_ROWS_SHOWN]) | set((own or list(rows))[:_ROWS_SHOWN])
    yield table([name for name in rows if name in shown])
    if len(shown) < len(rows):
        wrong = len(set(doubtful) - shown) or "none"
        more = f"Of {len(rows) - len(shown):,} more rows, {wrong} has a wrong number."
        yield Paragraph([more if wrong in (1, "none") else more.replace("has", "have")], note=True)
        yield Fold(f"All {len(rows):,} rows", [table(list(rows))])


def _stem(name: str) -> str:
    """What the names of a factor's levels have in common."""
    return name.partition("[")[0].rpartition(")")[0] or name.partition("[")[0].rstrip("0123456789")


def marked_tables(cells: Sequence[CellCheck], plain: bool) -> Iterator[Block]:
    """`plain` is for a terminal, which may have neither colours nor symbols."""
    mark = _in_ascii if plain else _marked
    of_terms = [cell for cell in cells if cell.stated.name or cell.stated.term is not None]
    of_fit = [cell for cell in cells if not cell.stated.name and cell.stated.term is None]
    yield from _term_tables(of_terms, mark)
    if of_fit:
        rows: list[list[Inline | Line]] = [[_capitalised(c.name), mark(c)] for c in of_fit]
        yield Table.of(("Of the whole fit", "As printed"), rows, left=2)
    if plain:
        if any(cell.outcome != "right" for cell in cells):
            yield Paragraph([f"wrong -> right; {_NOT_CHECKED} not checked; the others are right."])
        return
    key: list[Inline] = [marked("", "good"), "right; ", marked("", "bad")]
    key += ["wrong, with the right value after the arrow; ", Span(_NOT_CHECKED, "muted")]
    yield Paragraph([*key, " not checked."], note=True)
