"""The report of a derivation: its result, and then its page."""

from collections.abc import Iterator

from lsqverify.reporting.derivation_page import displays, page
from lsqverify.reporting.model import Block, Math, Paragraph, Report, Section, listed
from lsqverify.reporting.provenance import Provenance, call, digest
from lsqverify.symbolic import LIBRARY, Derivation, derive

_CHECKED = (
    "A small kernel checked every numbered formula. The sentences "
    "between them are explanation, and are not checked."
)


def build(derivation: Derivation, command: str | None) -> Report:
    def evidence() -> Iterator[Section]:
        if derivation.results:
            yield Section("Result", results(derivation))
        yield Section("Derivation", steps(derivation))

    return Report(
        "derivation",
        derivation.title,
        derivation.status,
        derivation.conclusion,
        evidence,
        lambda: Provenance(command or _call(derivation), "the statements", _digest(derivation)),
        derivation.to_dict,
    )


def _digest(derivation: Derivation) -> str:
    stated = derivation.symbols, derivation.definitions, derivation.goal, derivation.hypotheses
    shown = derivation.steps, derivation.counterexamples, derivation.summary, derivation.on_data
    return digest((*stated, *shown))


def _call(derivation: Derivation) -> str:
    if derivation.name in LIBRARY and derive(derivation.name) == derivation:
        return call("lv.derive", repr(derivation.name))
    return "lv.derive(...)  # with the notation and the hypotheses above"


def results(derivation: Derivation) -> list[Block]:
    blocks: list[Block] = []
    if goal := derivation.goal:
        subject = [" subject to ", *listed(goal.constraints)] if goal.constraints else []
        blocks.append(Paragraph(["To minimise ", Math(goal.objective), *subject, "."]))
    if given := [each.statement for each in derivation.hypotheses]:
        blocks.append(Paragraph(["Hypotheses: ", *listed(given, "; "), "."]))
    return [*blocks, *displays(derivation.results)]


def steps(derivation: Derivation) -> list[Block]:
    checked = [Paragraph([_CHECKED], note=True)] if derivation.steps else []
    return [*page(derivation), *checked]
