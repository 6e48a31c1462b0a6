"""A derivation's page. Its report holds these blocks, and it can be printed by itself."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from lsqverify.reporting import latex, markdown, terminal
from lsqverify.reporting.model import (
    Block,
    Display,
    Inline,
    Items,
    Math,
    Paragraph,
    Span,
    Subheading,
    Table,
    listed,
)
from lsqverify.symbolic.derivation import (
    Counterexample,
    Derivation,
    Example,
    Goal,
    Hypothesis,
    OnData,
    Step,
)
from lsqverify.symbolic.notation.printing import Formula

_DATA_KEY = (
    "The table shows the coefficient that floating point gets worst, and the correct digits of "
    "each way's worst coefficient. The condition number is that of the matrix which a way factors, "
    "with its columns scaled. Each power of ten in it can cost one of float64's 16 digits."
)


def printed(derivation: Derivation, medium: str) -> str:
    """As "text", "markdown", "notebook", "latex" or "latex section"."""
    title, blocks = derivation.title, list(page(derivation))
    if medium == "text":
        groups: list[list[Block]] = []
        for block in blocks:
            if isinstance(block, Display) and isinstance(groups[-1][-1], Display):
                groups[-1].append(block)  # With no empty line between.
            else:
                groups.append([block])
        return f"{title}\n{'=' * len(title)}\n\n{terminal.render(*groups)}"
    if medium.startswith("latex"):
        section = latex.section(title, blocks)
        return latex.document(section) if medium == "latex" else section + "\n"
    text = f"# {title}\n\n{markdown.blocks(blocks)}\n".replace("\n### ", "\n## ")
    if medium == "notebook":  # GitHub protects math with backticks; Jupyter wants bare dollars.
        return re.sub(r"```math\n(.*)\n```", r"$$\1$$", re.sub(r"\$`(.*?)`\$", r"$\1$", text))
    return text


def page(derivation: Derivation) -> Iterator[Block]:
    yield Paragraph([derivation.summary])
    yield from _notation(derivation)
    if derivation.goal:
        yield from _goal(derivation.goal)
    yield from _hypotheses(derivation)
    yield from _steps(derivation)
    for case in derivation.counterexamples:
        yield from _counterexample(case)
    yield from _conclusion(derivation)
    if derivation.example:
        yield from _example(derivation, derivation.example)
    if derivation.on_data:
        yield from _on_data(derivation.on_data)


def displays(formulas: Sequence[Formula]) -> list[Block]:
    return [Display(Math(formula)) for formula in formulas]


def _labelled(hypotheses: Sequence[Hypothesis]) -> Items:
    lines: list[list[Inline]] = []
    for each in hypotheses:
        usual = [" (not stated; it goes with this letter)"] if each.usual else []
        lines.append([f"{each.label}: ", Math(each.statement), *usual])
    return Items(lines)


def _notation(derivation: Derivation) -> Iterator[Block]:
    if not derivation.symbols:
        return
    yield Subheading("Notation")
    yield Paragraph([*listed(derivation.symbols, "; "), "."])
    if names := listed(derivation.inferred):
        yield Paragraph(["Shapes inferred from use: ", *names, ". To change one, declare it."])
    yield from displays(derivation.definitions)


def _goal(goal: Goal) -> Iterator[Block]:
    yield Subheading("The problem")
    yield Paragraph(["Choose ", *listed(goal.unknowns, " and "), " to minimise"])
    yield Display(Math(goal.objective))
    if goal.constraints:
        yield Paragraph(["subject to ", *listed(goal.constraints, " and "), "."])
    if goal.lagrangian:
        yield Paragraph([f"{goal.method} That makes the Lagrangian:"])
        yield Display(Math(goal.lagrangian))


def _hypotheses(derivation: Derivation) -> Iterator[Block]:
    if derivation.hypotheses or derivation.unused:
        yield Subheading("Hypotheses")
    if derivation.hypotheses:
        yield _labelled(derivation.hypotheses)
    if derivation.unused:
        yield Paragraph(["Stated, but not needed: ", *listed(derivation.unused, "; "), "."])


def _steps(derivation: Derivation) -> Iterator[Block]:
    """Each part opens with the conditions that it is the first to need."""
    waiting = list(derivation.conditions)
    opening = "Let a hat mark any point that meets these conditions:"
    for k, step in enumerate(derivation.steps):
        if step.heading:
            yield Subheading(step.heading)
            part = [step, *takewhile(lambda later: not later.heading, derivation.steps[k + 1 :])]
            labels = {label for each in part for label in each.hypotheses}
            if needed := [j for j, each in enumerate(waiting, 1) if each.label in labels]:
                yield Paragraph([opening])
                yield _labelled(waiting[: max(needed)])
                waiting, opening = waiting[max(needed) :], "Suppose also:"
        yield _reason(step)
        yield Display(Math(step.continuation or step.statement))


def _reason(step: Step) -> Paragraph:
    line: list[Inline] = [Span(f"Step {step.number}.", "strong"), f" {step.reason}"]
    if step.citing:
        line += [" ", *listed(step.citing, " and "), "."]
    if step.hypotheses:
        line.append(f" (Uses {', '.join(step.hypotheses)}.)")
    if step.given:
        line += [" If ", *listed(step.given, " and "), ", then"]
    return Paragraph(line)


def _counterexample(case: Counterexample) -> Iterator[Block]:
    yield Subheading(case.claim)
    if case.hypotheses:
        yield Paragraph(["Given ", *listed(case.hypotheses, " and "), ", the claim is"])
    else:
        yield Paragraph(["The claim is"])
    yield Display(Math(case.statement))
    values = [" for ", *listed(case.values)] if case.values else []
    yield Paragraph(["It fails", *values, ", where" if case.results else "."])
    yield from displays(case.results)
    if case.comment:
        yield Paragraph([case.comment])


def _conclusion(derivation: Derivation) -> Iterator[Block]:
    yield Subheading(f"Conclusion: {derivation.status}")
    yield Paragraph([derivation.conclusion])
    if readings := derivation.readings:
        yield Items([[f"{r.name}, {r.status}: ", *listed(r.statements, " and ")] for r in readings])
    else:
        yield from displays(derivation.results)
    if derivation.remarks:
        yield Subheading("Remarks, not proved here")
        yield from (Paragraph([remark]) for remark in derivation.remarks)


def _example(derivation: Derivation, example: Example) -> Iterator[Block]:
    yield Subheading("Worked example")
    met = ["hypothesis"] if derivation.hypotheses or derivation.unused else []
    if derivation.conditions:
        met.append("condition")
    opening = f"These exact values satisfy every {' and '.join(met)}: " if met else "Take "
    if example.values:
        yield Paragraph([opening, *listed(example.values), ". Then" if example.results else "."])
    yield from displays(example.results)


def _on_data(data: OnData) -> Iterator[Block]:
    yield Subheading("On your data")
    yield Paragraph([f"{data.description} {_DATA_KEY}"])
    rows: list[list[Inline]] = [
        [
            way.name,
            Span(way.coefficients[data.shown], "code") if way.coefficients else "breaks down",
            "all" if way.correct_digits is None else f"{way.correct_digits:.1f}",
            "" if way.condition is None else f"{way.condition:.1e}",
            "" if way.expected_digits is None else f"{way.expected_digits:.1f}",
        ]
        for way in data.ways
    ]
    header = ("Way", data.names[data.shown], "Correct digits", "Condition", "Expected digits")
    yield Table.of(header, rows, left=2)
