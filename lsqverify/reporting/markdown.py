"""A report as Markdown for GitHub. It is one file, so each plot gives way to its numbers."""

import re
from collections.abc import Iterable
from html import escape
from typing import assert_never

from lsqverify.reporting.model import (
    Block,
    Code,
    Display,
    Facts,
    Figure,
    Fold,
    Inline,
    Items,
    Line,
    Math,
    Paragraph,
    Report,
    Subheading,
    Table,
    printable,
)

# Inline markup, what starts a list or a rule, and the marks by which GitHub finds links.
_SPECIAL = re.compile(r"[\\`*_<>\[\]|$&~#@]|^[-+=](?!\d)|:(?=//|\w+:)|(?<=www)\.")


def _text(words: str) -> str:
    words = re.sub(r"[^\S\u00a0]+", " ", printable(words))  # A space that does not break stays.
    return _SPECIAL.sub(r"\\\g<0>", words)


def _paragraph(line: Line) -> str:
    """A number and a stop at its start would make it a list."""
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", _line(line))


def _inline(part: Inline) -> str:
    if isinstance(part, str):
        return _text(part)
    if isinstance(part, Math):
        return f"$`{part.formula.latex}`$"
    frame = {"strong": "**{}**", "wrong": "<ins>{}</ins>"}.get(part.style, "{}")
    return frame.format(_text(part.text))


def _line(line: Line) -> str:
    return "".join(_inline(part) for part in line).strip()


def _table(table: Table) -> str:
    rule = ["---" if k < table.left else "--:" for k in range(len(table.header))]
    rows = [[_text(name) for name in table.header], rule]
    rows += [[_line(cell) for cell in row] for row in table.rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _block(block: Block) -> str:
    match block:
        case Subheading():
            return f"### {_text(block.text)}"
        case Paragraph():
            return _paragraph(block.line)
        case Items():
            return "\n".join(f"- {_line(line)}" for line in block.lines)
        case Display():
            return f"```math\n{block.math.formula.latex}\n```"
        case Code():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            return f"{fence}{block.language}\n{printable(block.text)}\n{fence}"
        case Facts():
            return "\n".join(f"- **{_text(k)}:** {_line([value])}" for k, value in block.rows)
        case Table():
            return _table(block)
        case Figure():
            return f"{_table(block.instead)}\n\n{_text(block.caption)}" if block.instead else ""
        case Fold():
            title = escape(" ".join(printable(block.title).split()))
            opening = f"<details{' open' if block.open else ''}><summary>{title}</summary>"
            return f"{opening}\n\n{blocks(block.blocks)}\n\n</details>"
    assert_never(block)


def blocks(parts: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, parts)))


def render(report: Report) -> str:
    parts = [f"# {_text(report.title)}"]
    badge, conclusion = report.opening
    parts.append(f"> **{badge.text}**\n>\n> {_paragraph([conclusion])}")
    for section in report.sections():
        parts += [f"## {_text(section.title)}", blocks(section.blocks)]
    return "\n\n".join(parts) + "\n"
