"""The report of a derivation, from the outline that its text and its pages share."""

import re
from collections.abc import Iterator
from dataclasses import replace

from lsqverify.reporting.model import (
    Block,
    Display,
    Inline,
    Math,
    Paragraph,
    Report,
    Section,
    Span,
    Subheading,
    Table,
    Tone,
)
from lsqverify.reporting.provenance import Provenance, call, digest
from lsqverify.symbolic import LIBRARY, Derivation, Formula, derive
from lsqverify.symbolic.documents import outline, table

_TONES: dict[str, Tone] = {"proved": "good", "refuted": "bad", "unknown": "warn"}
_LABEL = re.compile(r"(Step \d+\.|[HC]\d+:)(.*)", re.DOTALL)
CHECKED = (
    "A small kernel checked every numbered formula. The sentences "
    "between them are explanation, and are not checked."
)


def build(derivation: Derivation, command: str | None) -> Report:
    def evidence() -> Iterator[Section]:
        if derivation.results:
            yield Section("Result", results(derivation))
        yield Section("Derivation", steps(derivation))

    def provenance() -> Provenance:
        stated = (
            derivation.symbols,
            derivation.definitions,
            derivation.goal,
            derivation.hypotheses,
        )
        shown = (
            derivation.steps,
            derivation.counterexamples,
            derivation.summary,
            derivation.on_data,
        )
        line = command or _call(derivation)
        return Provenance(line, "the statements", digest((*stated, *shown)))

    status = derivation.status
    opening = f"{status.capitalize()}. {derivation.conclusion} {derivation.summary}"
    return Report(
        "derivation",
        derivation.title,
        status,
        _TONES[status],
        derivation.conclusion,
        evidence,
        provenance,
        derivation.to_dict,
        replace(derivation, summary=opening).to_latex,
    )


def _call(derivation: Derivation) -> str:
    if derivation.name in LIBRARY and derive(derivation.name) == derivation:
        return call("lv.derive", repr(derivation.name))
    return "lv.derive(...)  # with the notation and the hypotheses above"


def results(derivation: Derivation) -> list[Block]:
    given = [part for each in derivation.hypotheses for part in ("; ", Math(each.statement))]
    blocks: list[Block] = [Paragraph(["Hypotheses: ", *given[1:], "."])] if given else []
    if goal := derivation.goal:
        limits = [part for each in goal.constraints for part in (", ", Math(each))]
        subject = [" subject to ", *limits[1:]] if limits else []
        blocks.insert(0, Paragraph(["To minimise ", Math(goal.objective), *subject, "."]))
    return [*blocks, *(Display(Math(formula)) for formula in derivation.results)]


def steps(derivation: Derivation) -> list[Block]:
    blocks: list[Block] = []
    for kind, (first, *rest) in outline(derivation):
        line: list[Inline] = [Math(p) if isinstance(p, Formula) else p for p in (first, *rest)]
        if kind == "heading":
            blocks.append(Subheading(str(first)))
        elif kind == "display" and isinstance(first, Formula):
            blocks.append(Display(Math(first)))
        elif kind != "title" and any(line):
            if isinstance(first, str) and (labelled := _LABEL.fullmatch(first)):
                line[:1] = Span(labelled[1], "strong"), labelled[2]
            blocks.append(Paragraph(line))
    if rows := table(derivation):
        header, *body = rows
        blocks.append(
            Table.of(
                header, [[name, Span(value, "code"), *rest] for name, value, *rest in body], left=2
            )
        )
    return [*blocks, Paragraph([CHECKED], note=True)] if derivation.steps else blocks
