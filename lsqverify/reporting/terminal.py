"""The blocks of a report as plain text. Pictures and folded detail are left out."""

import textwrap
from collections.abc import Iterable

from lsqverify.phrases import aligned
from lsqverify.reporting.model import (
    Block,
    Display,
    Facts,
    Inline,
    Items,
    Line,
    Math,
    Paragraph,
    Span,
    Subheading,
    Table,
    printable,
)

_WIDTH = 100
_INDENT = "    "


def render(*groups: Iterable[Block]) -> str:
    """With an empty line between the groups."""
    texts = ("\n".join(filter(None, map(_block, group))) for group in groups)
    return "\n\n".join(filter(None, texts))


def _block(block: Block) -> str:
    match block:
        case Paragraph() if not any(isinstance(p, Span) and p.style == "wrong" for p in block.line):
            # The others are keys to an underlining that text does not show.
            text = _line(block.line, space="\u00a0")  # This keeps each formula on one line.
            text = textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
            return text.replace("\u00a0", " ")
        case Subheading():
            return f"{block.text}\n{'-' * len(block.text)}"
        case Items():
            return "\n".join(_INDENT + _line(line) for line in block.lines)
        case Display():
            return _INDENT + block.math.formula.text
        case Facts():
            return aligned([[printable(label), _line([value])] for label, value in block.rows], 2)
        case Table():
            rows = [[_line(cell) for cell in row] for row in block.rows]
            return aligned([list(map(printable, block.header)), *rows], block.left)
    return ""


def _line(line: Line, space: str = " ") -> str:
    def text(part: Inline) -> str:
        if isinstance(part, Math):
            return part.formula.text.replace(" ", space)
        return part.text if isinstance(part, Span) else part

    return printable("".join(map(text, line)))
