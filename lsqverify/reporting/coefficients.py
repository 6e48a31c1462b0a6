"""An answer beside its reference, with the wrong digits marked."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from math import ceil, isinf

import numpy as np

from lsqverify.exact.numbers import Rational, decimal_string, rational
from lsqverify.grading import grades
from lsqverify.grading.measurement import Measurement
from lsqverify.lazy import LazySequence
from lsqverify.problem.formats import FLOAT64
from lsqverify.references.sensitivity import scaled_solution_of
from lsqverify.reporting import terminal
from lsqverify.reporting.marked import marked_tables
from lsqverify.reporting.model import (
    Axis,
    Block,
    Facts,
    Figure,
    Fold,
    Inline,
    Line,
    Paragraph,
    Plot,
    Series,
    Span,
    Table,
)
from lsqverify.verdicts.explanation import advice, evidence_rows
from lsqverify.verdicts.tally import mistakes
from lsqverify.verdicts.verdict import Verdict

SHOWN = 25
"""Rows of a table of coefficients. With more, the whole table is folded away."""
LISTED = 10_000
"""With more than this, it is left out: no page could show it."""
_PLOTTED = 1_000

Row = Sequence[Inline | Line]


def lazy_rows(count: int, row: Callable[[int], Row]) -> Sequence[Row]:
    rows = LazySequence(count, lambda chosen: list(map(row, chosen.tolist())))
    return rows if count > LISTED else list(rows)


def split_at_error(numeral: str, error: Decimal) -> tuple[str, str, str]:
    """The right digits, the wrong digits and the exponent.

    A digit is wrong when the error is more than half a unit in its place.
    """
    mantissa, e, exponent = numeral.partition("e")
    place = len(mantissa.lstrip("-").partition(".")[0]) + int(exponent or 0)
    if error >= abs(Decimal(numeral)) and error:
        return "", mantissa, e + exponent
    for index, character in enumerate(mantissa):
        if character.isdigit():
            place -= 1
            if error > Decimal(5).scaleb(place - 1):
                return mantissa[:index], mantissa[index:], e + exponent
    return mantissa, "", e + exponent


def _numerals(part: Measurement, j: int) -> tuple[str, str]:
    """The given value and the reference, with the digits that their format needs."""
    assert part.coef is not None and part.values is not None
    value, true = part.coef[j], scaled_solution_of(part.problem).coef[j]
    if part.format.bits > FLOAT64.bits or isinf(value):
        digits = ceil(part.format.digits) + 1
        given, exact = (decimal_string(v, digits, trimmed=True) for v in (part.values[j], true))
        return given, exact
    stored = part.format.round(value)[()]
    return str(stored if float(stored) == value else value), str(part.exact[j])


def _given(part: Measurement, j: int, numeral: str, size: Rational) -> Line:
    """`size` is that of the true coefficient, which may be complex."""
    assert part.values is not None
    true = scaled_solution_of(part.problem).coef[j]
    rounded_rightly = 2 * abs(part.values[j] - true) <= part.format.last_place(size)
    if rounded_rightly or part.grade == grades.MATCHES_AS_PRINTED:
        return [Span(numeral, "code")]
    error = Decimal(decimal_string(abs(rational(Decimal(numeral)) - true), 20))
    if not part.unique:
        # Another minimiser is as right as the reference, so only the measured error counts.
        error = abs(Decimal(numeral)) * Decimal(10.0 ** -part.digits[j])
    right, wrong, exponent = split_at_error(numeral, error)
    spans = Span(right, "code"), Span(wrong, "wrong"), Span(exponent, "code")
    return [span for span in spans if span.text]


def _cells(verdict: Verdict, entry: int) -> tuple[Line, Span]:
    """The given value, marked, and the reference."""
    parts = verdict.measurement.parts
    j, part = entry // len(parts), parts[entry % len(parts)]
    places = [2 * j, 2 * j + 1] if verdict.problem.is_complex else [j]
    size = abs(scaled_solution_of(part.problem).coef[places]).max()
    numeral, exact = _numerals(part, places[0])
    given = list(_given(part, places[0], numeral, size))
    for place in places[1:]:
        numeral, imaginary = _numerals(part, place)
        plus = [] if numeral.startswith("-") else [Span("+", "code")]
        given += [*plus, *_given(part, place, numeral, size), Span("j", "code")]
        exact += f"{imaginary}j" if imaginary.startswith("-") else f"+{imaginary}j"
    return given, Span(exact, "code")


def abridged(
    header: Sequence[str], rows: Sequence[Row], first: Sequence[int], which: str
) -> Iterator[Block]:
    """The whole table if it is short, and otherwise the rows `first` ahead of it."""
    if len(rows) <= SHOWN:
        yield Table.of(header, rows, left=3, stacks=True)
        return
    yield Paragraph([f"The {which} {SHOWN} of {len(rows):,} coefficients:"])
    yield Table.of(header, [rows[j] for j in first[:SHOWN]], left=3, stacks=True)
    if len(rows) <= LISTED:
        yield Fold(f"All {len(rows):,} coefficients", [Table.of(header, rows, left=3, stacks=True)])
    else:
        yield Paragraph(["The JSON form lists them all."], note=True)


def _output_blocks(verdict: Verdict) -> Iterator[Block]:
    if not verdict.outputs or verdict.answer is None:
        return
    rows = [
        [name, each.outcome, f"{each.correct_digits:.1f}", f"{each.attainable_digits:.1f}"]
        for name, each in verdict.outputs.items()
    ]
    yield Table.of(("Output", "Outcome", "Digits", "Attainable"), rows, left=2)


def answer_blocks(verdict: Verdict, plain: bool = False) -> Iterator[Block]:
    yield from _output_blocks(verdict)
    if verdict.is_table:
        yield from marked_tables(verdict.cells, plain)
        return
    if verdict.coef is None:
        return

    def row(j: int) -> Row:
        digits = f"{verdict.digits[j]:.1f}", f"{verdict.attainable[j]:.1f}"
        return [verdict.names[j], *_cells(verdict, j), *digits]

    rows = lazy_rows(len(verdict.names), row)
    worst = sorted(range(len(rows)), key=verdict.digits.__getitem__)
    yield from abridged(
        ("Name", "Given", "Reference", "Digits", "Attainable"), rows, worst, "worst"
    )
    key: list[Inline] = ["Wrong digits are ", Span("underlined", "wrong"), "."]
    key.append(" Attainable: the digits that a stable solver can count on.")
    if verdict.problem.is_complex:
        key.append(" A complex coefficient's error is relative to its modulus.")
    if not verdict.unique:
        key.append(" Digits count against the nearest minimiser, which need not be the reference.")
    yield Paragraph(key, note=True)


def verdict_text(verdict: Verdict) -> str:
    wrong = mistakes(verdict.cells) if verdict.is_table else ()
    said = [Paragraph([text]) for text in (verdict.summary(), *advice(verdict), *wrong)]
    blocks = list(answer_blocks(verdict, plain=True))
    groups = [[block] for block in blocks] if verdict.is_table else [blocks]
    return terminal.render(said, *groups, [Facts(evidence_rows(verdict))])


def digits_figure(verdict: Verdict) -> Figure:
    names = verdict.names
    digits = Axis("correct digits", (-0.4, ceil(verdict.format.digits) + 0.4))
    runs = np.array_split(np.arange(len(names)), min(len(names), _PLOTTED))
    plotted = [min(run.tolist(), key=verdict.digits.__getitem__) for run in runs]
    got, attainable = (
        [(values[j], float(j)) for j in plotted] for values in (verdict.digits, verdict.attainable)
    )
    if len(names) <= SHOWN:
        axes = digits, Axis("", (len(names) - 0.4, -0.6), names=names)
    else:
        axes = Axis("coefficient, in order", (0, len(names) + 1)), digits
        got, attainable = ([(j + 1, value) for value, j in each] for each in (got, attainable))
    series = [Series("attainable", attainable, "ring"), Series("got", got, "dot")]
    caption = "A stable solver gets about as many digits as are attainable, or more."
    if len(plotted) < len(names):
        caption += f" Each point is the worst of about {len(runs[0]):,} neighbours."
    return Figure([Plot("Digits got and digits attainable", *axes, series)], caption)
