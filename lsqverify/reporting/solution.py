"""The coefficients and the statistics of a solved fit."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from lsqverify import limits
from lsqverify.exact.numbers import decimal_string, rational
from lsqverify.fits.fit import STATISTICS, Fit
from lsqverify.references.inference.entries import Entry, Undefined
from lsqverify.reporting.coefficients import (
    LISTED,
    SHOWN,
    Row,
    abridged,
    lazy_rows,
)
from lsqverify.reporting.model import (
    Block,
    Facts,
    Fold,
    Inline,
    Paragraph,
    Section,
    Span,
    Table,
)

_DIGITS = 17
_WITH_ERRORS = ("Coefficient", "Value", "Standard error", "t", "p")


def _short(entry: Entry | str, digits: int) -> str:
    if isinstance(entry, Undefined):
        return "-"
    value = Decimal(str(entry))
    if value.adjusted() < -limits.DECIMAL_EXPONENT:  # a p-value, whose zeros would take seconds
        return f"{value:.{digits - 1}e}"
    return decimal_string(rational(value), digits, trimmed=True)


def solution_sections(fit: Fit, subject: str) -> Iterator[Section]:
    ref, header = fit.reference, _WITH_ERRORS[:2]
    digits, order = min(_DIGITS, ref.digits), range(len(ref.names))
    values = ref.decimals()
    rows = lazy_rows(len(values), lambda j: [ref.names[j], Span(values[j], "code")])

    def with_errors() -> list[Block]:
        table = abridged(_WITH_ERRORS, _rows_with_errors(fit, digits), order, "first")
        return [*table, *_undefined_errors(fit)]

    if len(rows) > SHOWN:
        # Many standard errors take seconds, and a notebook shows the first section at every turn.
        yield Section(f"Coefficients{subject}", list(abridged(header, rows, order, "first")))
        yield Section(f"Statistics{subject}", [*_statistics(fit, digits), *with_errors()])
    else:
        whole = Fold(f"All {ref.digits} digits", [Table.of(header, rows, left=2, stacks=True)])
        yield Section(
            f"Coefficients{subject}", with_errors() + ([whole] if ref.digits > digits else [])
        )
        yield Section(f"Statistics{subject}", _statistics(fit, digits))


def _rows_with_errors(fit: Fit, digits: int) -> Sequence[Row]:
    names, values = fit.reference.names, fit.reference.decimals()

    def row(j: int) -> Row:
        numbers = (Span(_short(v, digits), "code") for v in (values[j], fit.std_errors[j]))
        tests = (_short(each[j], min(5, digits)) for each in (fit.t_statistics, fit.p_values))
        return [names[j], *numbers, *tests]

    return lazy_rows(len(names), row)


def _undefined_errors(fit: Fit) -> Iterator[Block]:
    if not isinstance(fit.inference, Undefined) and fit.inference.errors != "classical":
        yield Paragraph([f"With {fit.inference.describe()}."], note=True)
    for reason in dict.fromkeys(e.reason for e in fit.std_errors if isinstance(e, Undefined)):
        yield Paragraph([f"-: {reason}"], note=True)


def _statistics(fit: Fit, digits: int) -> list[Block]:
    """Those that are undefined come last, with each reason given once."""
    about = "centred" if fit.reference.centred else "uncentred"
    rows: list[tuple[str, Inline]] = []
    undefined: dict[str, list[str]] = {}
    for key, entry in fit.statistics.items():
        if isinstance(entry, Undefined):
            undefined.setdefault(entry.reason, []).append(STATISTICS[key].format(about))
        else:
            rows.append((STATISTICS[key].format(about), Span(_short(entry, digits), "code")))
    if fit.lambda_max is not None:
        rows.append(("Lambda max", decimal_string(rational(fit.lambda_max), digits, trimmed=True)))
    notes = (f"{'; '.join(labels)}: {reason}" for reason, labels in undefined.items())
    return [Facts(rows), *(Paragraph([note], note=True) for note in notes)]


def solution_text(fit: Fit, digits: int) -> list[list[Block]]:
    """The groups of blocks that a terminal shows for one output."""
    ref, rows = fit.reference, _rows_with_errors(fit, digits)
    table: list[Block] = [Table.of(_WITH_ERRORS, rows[:LISTED], left=3)]
    if len(rows) > LISTED:
        table = [*abridged(_WITH_ERRORS, rows, range(SHOWN), "first")]
    shown = f" {digits} digits are shown." if digits < ref.digits else ""
    summary = Paragraph([ref.summary() + shown])
    return [[*table, *_undefined_errors(fit), summary], _statistics(fit, digits)]
