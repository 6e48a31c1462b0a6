"""A Fit as plain text."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from lsqverify.exact.numbers import decimal_string, rational
from lsqverify.fits.fit import STATISTICS, Fit
from lsqverify.references.statistics import Entry, Undefined


def as_text(fit: Fit, digits: int) -> str:
    """`digits` is how many digits of each coefficient and statistic to show."""
    ref, problem = fit.reference, fit.problem
    rank = f"{ref.rank:,} of {problem.columns:,}"
    facts = [("Model", problem.describe()), *fit.source.facts(), ("Rank", rank)]
    sections = [_table([*facts, ("Rounding", fit.float64_note)])]
    if fit.verdict is not None:
        sections.append(str(fit.verdict))
    else:
        sections += [_coefficients(fit, digits), _statistics(fit, digits), str(ref.conditioning)]
    if fit.path is not None:
        sections.append(str(fit.path))
    return "\n\n".join(sections)


def _number(entry: Entry | str | object, digits: int) -> str:
    if isinstance(entry, Undefined):
        return "-"
    return decimal_string(rational(Decimal(str(entry))), digits, trimmed=True)


def _coefficients(fit: Fit, digits: int) -> str:
    ref = fit.reference
    rows = [("Coefficient", "Value", "Standard error", "t")]
    columns = zip(ref.names, ref.decimals(), fit.std_errors, fit.t_statistics, strict=True)
    for name, value, error, t in columns:
        signed = _number(value, digits)
        padded = signed if signed.startswith("-") else f" {signed}"
        rows.append((name, padded, _number(error, digits), _number(t, 5)))
    reasons = dict.fromkeys(e.reason for e in fit.std_errors if isinstance(e, Undefined))
    notes = [f"-: {reason}" for reason in reasons]
    notes.append(ref.summary() + f" {digits} digits are shown." * (digits < ref.digits))
    return "\n".join([_table(rows), *notes])


def _statistics(fit: Fit, digits: int) -> str:
    rows = [
        (STATISTICS[key], entry.reason if isinstance(entry, Undefined) else _number(entry, digits))
        for key, entry in fit.statistics.items()
    ]
    if fit.lambda_max is not None:
        rows.append(("Lambda max", decimal_string(rational(fit.lambda_max), digits, trimmed=True)))
    return _table(rows)


def _table(rows: Iterable[Sequence[str]]) -> str:
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)) for row in rows)
    return "\n".join(line.rstrip() for line in lines)
