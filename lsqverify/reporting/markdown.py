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
_SPECIAL = re.compile(
    r"[\\`*_<>\[\]|$&~#@]|^[-+=](?!\d)|(?<=\d)[.)](?= |$)|:(?=//|\w+:)|(?<=www)\."
)


def _text(words: str, inside: bool = False) -> str:
    """`inside` a table or a heading, where a number and a stop cannot start a list."""

    def escaped(match: re.Match[str]) -> str:
        numbered = match[0] in ".)" and not words[: match.start()].endswith("www")
        harmless = numbered and (inside or not words[: match.start()].isdigit())
        return match[0] if harmless else "\\" + match[0]

    words = re.sub(r"\s+", lambda gap: gap[0] if gap[0] == "\u00a0" else " ", printable(words))
    return _SPECIAL.sub(escaped, words)


def _inline(part: Inline, inside: bool) -> str:
    if isinstance(part, str):
        return _text(part, inside)
    if isinstance(part, Math):
        return f"$`{part.formula.latex}`$"
    frame = {"strong": "**{}**", "wrong": "<ins>{}</ins>"}.get(part.style, "{}")
    return frame.format(_text(part.text, inside))


def _line(line: Line, inside: bool = False) -> str:
    return "".join(_inline(part, inside) for part in line).strip()


def _table(table: Table) -> str:
    rule = ["---" if k < table.left else "--:" for k in range(len(table.header))]
    rows = [[_text(name, True) for name in table.header], rule]
    rows += [[_line(cell, True) for cell in row] for row in table.rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _block(block: Block) -> str:
    match block:
        case Subheading():
            return f"### {_text(block.text, True)}"
        case Paragraph():
            return _line(block.line)
        case Items():
            return "\n".join(f"- {_line(line)}" for line in block.lines)
        case Display():
            return f"```math\n{block.math.formula.latex}\n```"
        case Code():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            return f"{fence}{block.language}\n{printable(block.text)}\n{fence}"
        case Facts():
            return "\n".join(f"- **{_text(k)}:** {_line([value], True)}" for k, value in block.rows)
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
    parts = [f"# {_text(report.title, True)}"]
    badge, conclusion = report.opening
    parts.append(f"> **{badge.text}**\n>\n> {_line([conclusion])}")
    for section in report.sections():
        parts += [f"## {_text(section.title)}", blocks(section.blocks)]
    return "\n\n".join(parts) + "\n"
