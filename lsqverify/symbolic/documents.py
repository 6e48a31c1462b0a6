"""Lay a derivation out as text, Markdown or LaTeX. One outline serves all three."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, takewhile
from typing import Literal

from lsqverify.symbolic.notation.printing import Formula
from lsqverify.symbolic.records import Exposition, Goal, Hypothesis, Step

Line = list[str | Formula]
Kind = Literal["title", "heading", "paragraph", "item", "display"]
Block = tuple[Kind, Line]

_WIDTH = 96
_KEY = (
    "The table shows the coefficient that floating point gets worst, and the correct digits of "
    "each way's worst coefficient. The condition number is that of the matrix which a way factors, "
    "with its columns scaled. Each power of ten in it can cost one of float64's 16 digits."
)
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


def _labelled(hypotheses: Sequence[Hypothesis]) -> Iterator[Block]:
    for each in hypotheses:
        usual = [" (not stated; it goes with this letter)"] if each.usual else []
        yield "item", [f"{each.label}: ", each.statement, *usual]


def _step(step: Step) -> Iterator[Block]:
    line: Line = [f"Step {step.number}. {step.reason}"]
    if step.citing:
        line += [" ", *_listed(step.citing, " and "), "."]
    if step.hypotheses:
        line.append(f" (Uses {', '.join(step.hypotheses)}.)")
    if step.given:
        line += [" If ", *_listed(step.given, " and "), ", then"]
    yield "paragraph", line
    yield "display", [step.continuation or step.statement]


def _goal(goal: Goal) -> Iterator[Block]:
    yield "heading", ["The problem"]
    yield "paragraph", ["Choose ", *_listed(goal.unknowns, " and "), " to minimise"]
    yield "display", [goal.objective]
    if goal.constraints:
        yield "paragraph", ["subject to ", *_listed(goal.constraints, " and "), "."]
    if goal.lagrangian:
        yield "paragraph", [f"{goal.method} That makes the Lagrangian:"]
        yield "display", [goal.lagrangian]


def _setting(derivation: Exposition) -> Iterator[Block]:
    if derivation.symbols:
        yield "heading", ["Notation"]
        yield "paragraph", [*_listed(derivation.symbols, "; "), "."]
        if derivation.inferred:
            names = _listed(derivation.inferred)
            yield (
                "paragraph",
                ["Shapes inferred from use: ", *names, ". To change one, declare it."],
            )
        yield from _displays(derivation.definitions)
    if derivation.goal:
        yield from _goal(derivation.goal)
    if derivation.hypotheses or derivation.unused:
        yield "heading", ["Hypotheses"]
        yield from _labelled(derivation.hypotheses)
    if derivation.unused:
        yield "paragraph", ["Stated, but not needed: ", *_listed(derivation.unused, "; "), "."]


def _steps(derivation: Exposition) -> Iterator[Block]:
    """Each part opens with the conditions that it is the first to need."""
    waiting = list(derivation.conditions)
    for k, step in enumerate(derivation.steps):
        if step.heading:
            yield "heading", [step.heading]
            part = [step, *takewhile(lambda later: not later.heading, derivation.steps[k + 1 :])]
            labels = {label for each in part for label in each.hypotheses}
            needed = [j for j, each in enumerate(waiting, 1) if each.label in labels]
            if needed:
                first = waiting == list(derivation.conditions)
                yield (
                    "paragraph",
                    [
                        "Let a hat mark any point that meets these conditions:"
                        if first
                        else "Suppose also:"
                    ],
                )
                yield from _labelled(waiting[: max(needed)])
                del waiting[: max(needed)]
        yield from _step(step)


def outline(derivation: Exposition) -> Iterator[Block]:
    yield "title", [derivation.title]
    yield "paragraph", [derivation.summary]
    yield from _setting(derivation)
    yield from _steps(derivation)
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
    for reading in derivation.readings:
        yield "item", [f"{reading.name}, {reading.status}: ", *_listed(reading.statements, " and ")]
    if not derivation.readings:
        yield from _displays(derivation.results)
    if derivation.remarks:
        yield "heading", ["Remarks, not proved here"]
        for remark in derivation.remarks:
            yield "paragraph", [remark]
    if example := derivation.example:
        yield "heading", ["Worked example"]
        met = {
            "hypothesis": derivation.hypotheses or derivation.unused,
            "condition": derivation.conditions,
        }
        every = " and ".join(word for word, found in met.items() if found)
        opening = f"These exact values satisfy every {every}: " if every else "Take "
        if example.values:
            yield (
                "paragraph",
                [opening, *_listed(example.values), ". Then" if example.results else "."],
            )
        yield from _displays(example.results)
    if derivation.on_data:
        yield "heading", ["On your data"]
        yield "paragraph", [f"{derivation.on_data.description} {_KEY}"]


def table(derivation: Exposition) -> list[list[str]]:
    """The rows that end a derivation which was tried on data, with the header first."""
    if not (data := derivation.on_data):
        return []
    rows = [["Way", data.names[data.shown], "Correct digits", "Condition", "Expected digits"]]
    for way in data.ways:
        digits = "all" if way.correct_digits is None else f"{way.correct_digits:.1f}"
        value = way.coefficients[data.shown] if way.coefficients else "breaks down"
        condition = "" if way.condition is None else f"{way.condition:.1e}"
        expected = "" if way.expected_digits is None else f"{way.expected_digits:.1f}"
        rows.append([way.name, value, digits, condition, expected])
    return rows


def _lines(
    derivation: Exposition, prose: Callable[[str], str], inline: Callable[[Formula], str]
) -> Iterator[tuple[Kind, str, Line]]:
    for kind, line in outline(derivation):
        yield kind, "".join(prose(p) if isinstance(p, str) else inline(p) for p in line), line


def _joined(blocks: list[tuple[Kind, str]], tight: tuple[Kind, ...]) -> str:
    """Blank lines go between blocks, except within a run of one of the tight kinds."""
    kinds = [None, *(kind for kind, _ in blocks)]
    gaps = ("\n" if kind == last and kind in tight else "\n\n" for last, kind in pairwise(kinds))
    return "".join(gap + body for gap, (_, body) in zip(gaps, blocks, strict=True)).strip("\n")


def text(derivation: Exposition) -> str:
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
    if rows := table(derivation):
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        for row in rows:
            cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
            blocks.append(("item", "    " + "  ".join(cells).rstrip()))
    return _joined(blocks, ("item", "display"))


def markdown(derivation: Exposition, level: int, notebook: bool = False) -> str:
    """GitHub protects math from Markdown with backticks; Jupyter wants bare dollars."""
    inline, display = ("${}$", "$${}$$") if notebook else ("$`{}`$", "```math\n{}\n```")
    marks = {"title": "#" * level + " ", "heading": "#" * (level + 1) + " ", "item": "- "}

    def prose(words: str) -> str:
        return re.sub(r"^(Step \d+\.)", r"**\1**", re.sub(r"([\\`*_<\[$|])", r"\\\1", words))

    blocks = []
    for kind, line, (first, *_) in _lines(derivation, prose, lambda f: inline.format(f.latex)):
        shown = kind == "display" and isinstance(first, Formula) and display.format(first.latex)
        blocks.append((kind, shown or marks.get(kind, "") + line))
    if rows := table(derivation):
        header, *body = (f"| {' | '.join(map(prose, row))} |" for row in rows)
        blocks.append(("paragraph", "\n".join([header, "| --- " * len(rows[0]) + "|", *body])))
    return _joined(blocks, ("item",)) + "\n"


def latex(derivation: Exposition, standalone: bool) -> str:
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
    if rows := table(derivation):
        # pdfLaTeX has no glyphs for most of Unicode, which a column's name may hold.
        cells = (
            [c.encode("ascii", "backslashreplace").decode().translate(escapes) for c in r]
            for r in rows
        )
        header, *rest = (" & ".join(row) + r" \\" for row in cells)
        lines_of_table = [
            r"{\footnotesize\begin{tabular}{llrrr}",
            header,
            r"\hline",
            *rest,
            r"\end{tabular}}",
        ]
        body += "\n\n" + "\n".join(lines_of_table)
    return _LATEX_PAGE % body if standalone else body + "\n"
