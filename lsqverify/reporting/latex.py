"""A report as a document for pdfLaTeX. It is one file, so each plot gives way to its numbers."""

import re
import unicodedata
from collections.abc import Iterable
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
from lsqverify.symbolic.notation.tokens import GREEK

_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern,amsmath,amssymb,graphicx}
\usepackage[margin=2.2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\renewcommand{\arraystretch}{1.3}
"""
_NAMED = {"\\": "backslash", "^": "asciicircum", "~": "asciitilde", "`": "asciigrave"}
_NAMED |= {"<": "less", ">": "greater", "|": "bar", "'": "quotesingle"}
_SIGNS = {"✓": r"\checkmark", "✗": r"\times", "−": "-", "≤": r"\leq", "≥": r"\geq", "‖": r"\|"}
_SIGNS |= {"≈": r"\approx", "√": r"\surd", "∞": r"\infty"}
_SIGNS |= {letter: "\\" + name.replace("lam", "lambda") for name, letter in GREEK.items()}
_SPELLINGS = {char: "\\" + char for char in "#$%&_{}"} | {"\u00a0": "~"}
_SPELLINGS |= {char: rf"\text{name}{{}}" for char, name in _NAMED.items()}
_SPELLINGS |= {char: rf"\ensuremath{{{sign}}}" for char, sign in _SIGNS.items()}
_IN_THE_FONT = re.compile("(?![ĦħĸĿŀŉŦŧſ])[ -ſ–—‘’“”…→€]")
"""Any other character stops pdfLaTeX, so it is shown as its escape."""
_LONGEST_WORD = 32
"""Past this a word, such as a hash, may break anywhere."""
_ROWS_A_PAGE = 30


def _character(char: str) -> str:
    if char in _SPELLINGS:
        return _SPELLINGS[char]
    if raised := re.match("<(super|sub)>", unicodedata.decomposition(char)):
        return rf"\text{raised[1]}script{{{_text(unicodedata.normalize('NFKC', char))}}}"
    return char if _IN_THE_FONT.match(char) else _text(ascii(char)[1:-1])


def _text(words: str) -> str:
    spelt = []
    for word in re.split(r"[ \t\n]", unicodedata.normalize("NFC", printable(words))):
        glue = r"\allowbreak{}" if len(word) > _LONGEST_WORD else ""
        spelt.append(glue.join(map(_character, word)))
    return re.sub(r"([-,])(?=\1)", r"\1{}", " ".join(spelt))  # -- and ,, would become one sign.


def _inline(part: Inline) -> str:
    if isinstance(part, str):
        return _text(part)
    if isinstance(part, Math):
        return rf"$\displaystyle {part.formula.latex}$"
    frames = {"strong": r"\textbf{%s}", "code": r"\texttt{%s}", "wrong": r"\underline{\texttt{%s}}"}
    return frames.get(part.style, "%s") % _text(part.text)


def _line(line: Line) -> str:
    return "".join(map(_inline, line))


def _ragged(text: str) -> str:
    return rf"{{\raggedright {text}\par}}"


def _table(table: Table) -> str:
    """A tabular cannot break, so a long one is cut into pages, and a wide one shrinks."""
    columns = ("l" * table.left).ljust(len(table.header), "r")
    header, *rows = (
        " & ".join(f"{{{_line(cell)}}}" for cell in row) + r" \\"
        for row in [[[name] for name in table.header], *table.rows]
    )
    opening = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\small"
    opening += rf"\begin{{tabular}}{{{columns}}}"
    return "\n\n".join(
        "\n".join([opening, header, r"\hline", *rows[k : k + _ROWS_A_PAGE], r"\end{tabular}}"])
        for k in range(0, len(rows), _ROWS_A_PAGE)
    )


def _block(block: Block) -> str:
    match block:
        case Subheading():
            return rf"\subsection*{{{_text(block.text)}}}"
        case Paragraph():
            return _ragged(_line(block.line))
        case Items():
            return "\n".join(_ragged(r"\quad " + _line(line)) for line in block.lines)
        case Display():  # Inline math in a centred paragraph breaks across lines; a display cannot.
            return rf"\begin{{center}} {_inline(block.math)} \end{{center}}"
        case Code():
            lines = (_text(line).replace(" ", r"\ ") for line in block.text.split("\n"))
            return _ragged(r"\small\ttfamily " + "\\\\\n".join(r"\mbox{}" + s for s in lines))
        case Facts():
            lines = (rf"\textbf{{{_text(name)}:}} {_inline(value)}" for name, value in block.rows)
            return _ragged("\\\\\n".join(lines))
        case Table():
            return _table(block)
        case Figure():
            return _blocks([block.instead, Paragraph([block.caption])]) if block.instead else ""
        case Fold():
            return _blocks([Subheading(block.title), *block.blocks])
    assert_never(block)


def _blocks(parts: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, parts)))


def section(title: str, parts: Iterable[Block]) -> str:
    return f"\\section*{{{_text(title)}}}\n\n{_blocks(parts)}"


def document(*sections: str) -> str:
    return "\n\n".join([_PREAMBLE + r"\begin{document}", *sections, "\\end{document}\n"])


def render(report: Report) -> str:
    badge, conclusion = report.opening
    title = _ragged(rf"\LARGE\bfseries {_text(report.title)}")
    banner = _ragged(rf"\textbf{{{_text(badge.text)}.}} {_text(conclusion)}")
    return document(title, banner, *(section(s.title, s.blocks) for s in report.sections()))
