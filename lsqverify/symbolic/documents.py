"""Lay a derivation out as text, Markdown or LaTeX. One outline serves all three."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from lsqverify.symbolic.printing import Formula

if TYPE_CHECKING:
    from lsqverify.symbolic.derivation import Derivation, Step

Line = list[str | Formula]
Kind = Literal["title", "heading", "paragraph", "item", "display"]
Block = tuple[Kind, Line]

_WIDTH = 96
_LATEX_PAGE = r"""\documentclass{article}
\usepackage{amsmath,amssymb}
\usepackage[margin=2.2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\renewcommand{\arraystretch}{1.3}
\begin{document}
%s
\end{document}
"""
_LATEX_SPECIAL = {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}"}
_LATEX_SPECIAL |= {char: "\\" + char for char in "#$%&_{}"} | {char: f"${char}$" for char in "<>|"}


def _listed(formulas: Sequence[Formula], between: str = ", ") -> Line:
    parts: Line = [part for item in formulas for part in (between, item)]
    return parts[1:]


def _displays(formulas: Sequence[Formula]) -> Iterator[Block]:
    for item in formulas:
        yield "display", [item]


def _step(step: "Step") -> Iterator[Block]:
    if step.heading:
        yield "heading", [step.heading]
    line: Line = [f"Step {step.number}. {step.reason}"]
    if step.hypotheses:
        line.append(f" (Uses {', '.join(step.hypotheses)}.)")
    if step.given:
        line += [" If ", *_listed(step.given, " and "), ", then"]
    yield "paragraph", line
    yield "display", [step.statement]


def outline(derivation: "Derivation") -> Iterator[Block]:
    yield "title", [derivation.title]
    yield "paragraph", [derivation.summary]
    if derivation.symbols:
        yield "heading", ["Notation"]
        yield "paragraph", [*_listed(derivation.symbols, "; "), "."]
        yield from _displays(derivation.definitions)
    if derivation.hypotheses:
        yield "heading", ["Hypotheses"]
        for hypothesis in derivation.hypotheses:
            yield "item", [f"{hypothesis.label}: ", hypothesis.statement]
    for step in derivation.steps:
        yield from _step(step)
    for case in derivation.counterexamples:
        yield "heading", [case.claim]
        granted = (
            ["Given ", *_listed(case.hypotheses, " and "), ", the"] if case.hypotheses else ["The"]
        )
        yield "paragraph", [*granted, " claim is"]
        yield "display", [case.statement]
        values = [" for ", *_listed(case.values)] if case.values else []
        yield "paragraph", ["It fails", *values, ", where" if case.results else "."]
        yield from _displays(case.results)
        if case.comment:
            yield "paragraph", [case.comment]
    yield "heading", [f"Conclusion: {derivation.status}"]
    yield "paragraph", [derivation.conclusion]
    yield from _displays(derivation.results)
    if example := derivation.example:
        yield "heading", ["Worked example"]
        checked = (
            "These exact values satisfy every hypothesis:" if derivation.hypotheses else "Take"
        )
        if example.values:
            yield "paragraph", [f"{checked} ", *_listed(example.values), ". Then"]
        yield from _displays(example.results)


def _lines(
    derivation: "Derivation", prose: Callable[[str], str], inline: Callable[[Formula], str]
) -> Iterator[tuple[Kind, str, Line]]:
    for kind, line in outline(derivation):
        yield kind, "".join(prose(p) if isinstance(p, str) else inline(p) for p in line), line


def _joined(blocks: list[tuple[Kind, str]], tight: tuple[Kind, ...]) -> str:
    """Blank lines go between blocks, except within a run of one of the tight kinds."""
    kinds = [None, *(kind for kind, _ in blocks)]
    gaps = ("\n" if kind == last and kind in tight else "\n\n" for last, kind in pairwise(kinds))
    return "".join(gap + body for gap, (_, body) in zip(gaps, blocks, strict=True)).strip("\n")


def text(derivation: "Derivation") -> str:
    blocks = []
    # A formula is kept on one line by spaces that do not break.
    for kind, line, _ in _lines(derivation, str, lambda f: f.text.replace(" ", "\u00a0")):
        if kind in ("title", "heading"):
            line += "\n" + ("=" if kind == "title" else "-") * len(line)
        elif kind == "paragraph":
            line = textwrap.fill(line, _WIDTH, break_long_words=False, break_on_hyphens=False)
        else:
            line = "    " + line
        blocks.append((kind, line.replace("\u00a0", " ")))
    return _joined(blocks, ("item", "display"))


def markdown(derivation: "Derivation", level: int, notebook: bool = False) -> str:
    """GitHub protects math from Markdown with backticks; Jupyter wants bare dollars."""
    inline, display = ("${}$", "$${}$$") if notebook else ("$`{}`$", "```math\n{}\n```")
    marks = {"title": "#" * level + " ", "heading": "#" * (level + 1) + " ", "item": "- "}

    def prose(words: str) -> str:
        return re.sub(r"^(Step \d+\.)", r"**\1**", re.sub(r"([\\`*_<\[$])", r"\\\1", words))

    blocks = []
    for kind, line, (first, *_) in _lines(derivation, prose, lambda f: inline.format(f.latex)):
        shown = kind == "display" and isinstance(first, Formula) and display.format(first.latex)
        blocks.append((kind, shown or marks.get(kind, "") + line))
    return _joined(blocks, ("item",)) + "\n"


def latex(derivation: "Derivation", standalone: bool) -> str:
    # Inline math in a centred paragraph breaks across lines, which a display does not.
    frames = {
        "title": r"\section*{%s}",
        "heading": r"\subsection*{%s}",
        "paragraph": r"{\raggedright %s\par}",
        "item": r"{\raggedright\quad %s\par}",
        "display": r"\begin{center} %s \end{center}",
    }
    escapes = str.maketrans(_LATEX_SPECIAL)
    lines = _lines(
        derivation, lambda s: s.translate(escapes), lambda f: rf"$\displaystyle {f.latex}$"
    )
    body = "\n\n".join(frames[kind] % line for kind, line, _ in lines)
    return _LATEX_PAGE % body if standalone else body + "\n"
