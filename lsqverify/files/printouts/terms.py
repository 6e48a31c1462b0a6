"""The terms of a model, from the names that a program gave its coefficients."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lsqverify.files.formulas.expressions import Fixed
from lsqverify.files.formulas.syntax import ExpressionReader
from lsqverify.files.printouts.printout import Printout
from lsqverify.files.tables.header import NUMBERS, Header
from lsqverify.names import in_brackets, is_intercept, split_outside_brackets

_PRODUCT = r":| × | X |(?<!\*)\*(?!\*)"
CALL = re.compile(r"[A-Za-z_][\w.]*\(")
_ABBREVIATED = re.compile(r"\w+~\w+")
_RESERVED = ("and", "or", "not", "in", "TRUE", "FALSE", "True", "False")
_TREND = re.compile(r"\.[LQC]|\^\d+")
_DISTINCT = 2 / 3
"""A column with a larger share of distinct values holds measurements, and no levels."""
_CONTRASTS = {"contr.sum": "C(factor({}), contr.sum)", "contr.poly": "ordered({})"}


@dataclass
class Terms:
    labels: list[str] = field(default_factory=list)
    """As a formula would have them, but for the recodings."""
    recodings: dict[str, str] = field(default_factory=dict)
    """For a variable that the names show to be a factor, or to have other contrasts."""
    columns: list[str] | None = None
    """The terms, if each is a column of numbers as it stands."""


def quoted(column: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_][A-Za-z_.0-9]*", column) and column not in _RESERVED
    return column if is_plain else f"`{column}`"


def factors_of(name: str) -> list[str]:
    return [part.strip() for part in split_outside_brackets(name, _PRODUCT)]


def offsets_in(formula: str) -> list[str]:
    """What stands in each offset()."""
    return [in_brackets(formula[call.start() :]) for call in re.finditer(r"\boffset\(", formula)]


def with_whole_names(printout: Printout, header: Header) -> Printout:
    """Stata writes displacement as displace~t."""

    def whole(short: re.Match[str]) -> str:
        pattern = re.compile(short[0].replace("~", ".+"))
        found = [column for column in header.table.names if pattern.fullmatch(column)]
        return found[0] if len(found) == 1 else short[0]

    listing, model = printout.listing, printout.model
    names = listing.names and [_ABBREVIATED.sub(whole, name) for name in listing.names]
    target = model.target and _ABBREVIATED.sub(whole, model.target)
    return replace(
        printout, listing=listing._replace(names=names), model=replace(model, target=target)
    )


def column_called(name: str, header: Header) -> str | None:
    places = header.lookup.matches(name.strip("`").rpartition("$")[2] or name)
    return header.table.names[places[0]] if len(places) == 1 else None


def _variable(part: str, header: Header) -> tuple[str, str | None] | None:
    """A variable as a formula has it, and the level or the number after it."""
    if part in header.table.names:
        return quoted(part), None
    if CALL.match(part):
        opening, _, rest = part.partition("(")
        inside = in_brackets(part)
        if rest[len(inside) :].startswith(")") and not opening.endswith("["):
            return f"{opening}({inside})", rest[len(inside) + 1 :] or None
    if (levelled := re.fullmatch(r"(.+?)(\[.*\])", part)) and (
        column := column_called(levelled[1], header)
    ):
        return quoted(column), levelled[2]
    if column := column_called(part, header):
        return quoted(column), None
    power = re.fullmatch(r"(.+?) ?(?:\^|\*\*) ?(\d+)", part)
    column = column_called(power[1], header) if power else None
    if power and column and header.contents(column).kind == NUMBERS:
        return f"I({quoted(column)}^{power[2]})", None
    for end in range(len(part) - 1, 0, -1):
        if part[end - 1] not in " ._" and (column := column_called(part[:end], header)):
            level = part[end:] if _TREND.fullmatch(part[end:]) else part[end:].lstrip(" _")
            return (quoted(column), level) if _may_be_level(level, column, header) else None
    return None


def _may_be_level(level: str, column: str, header: Header) -> bool:
    """Beside a column x of measurements, x1 is a placeholder and xx a slip."""
    if header.contents(column).kind != NUMBERS:
        return True
    levels, rows = header.top_levels(column)
    return bool(re.fullmatch(r"-?[\d.]+|\.[LQC]", level)) and len(levels) <= _DISTINCT * rows


def _recoding(variable: str, suffixes: list[str], header: Header) -> str | None:
    factor = re.fullmatch(r"(?:as\.)?factor\(([^(),]*)\)", variable)
    inner = factor[1] if factor else variable
    column = None if CALL.match(inner) else column_called(inner, header)
    if column is None:
        return None
    if ".L" in suffixes:
        return _CONTRASTS["contr.poly"].format(inner)
    if any(suffix.startswith("[S.") for suffix in suffixes):
        return _CONTRASTS["contr.sum"].format(inner)
    counts = suffixes == [str(k) for k in range(1, len(suffixes) + 1)]
    if counts:
        levels = {Fixed(level).level for level in header.top_levels(column)[0]}
        if len(levels) == len(suffixes) + 1 and not levels.issuperset(suffixes):
            return _CONTRASTS["contr.sum"].format(inner)
    return None if factor or header.contents(column).kind != NUMBERS else f"factor({inner})"


def terms_of(
    names: Sequence[str], header: Header, contrasts: Sequence[tuple[str, str]]
) -> Terms | None:
    """None if some name is of no column."""
    suffixes: dict[str, dict[str, None]] = {}
    labels: dict[str, None] = {}
    constants = [name for name in names if is_intercept(name)]
    for name in names:
        if name in constants and (len(constants) == 1 or name not in header.table.names):
            continue
        parts = [name] if name in header.table.names else factors_of(name)
        found = [_variable(part, header) for part in parts]
        variables = [each for each in found if each]
        if len(variables) < len(found):
            return None
        labels[":".join(variable for variable, _ in variables)] = None
        for variable, suffix in variables:
            if suffix:
                suffixes.setdefault(variable, {})[suffix] = None
    recoded = ((v, _recoding(v, list(found), header)) for v, found in suffixes.items())
    terms = Terms(list(labels), {variable: text for variable, text in recoded if text})
    terms.recodings |= {v: _CONTRASTS[c].format(v) for v, c in contrasts if c in _CONTRASTS}
    plain = [column for column in header.table.names if quoted(column) in labels]
    terms.columns = plain if len(plain) == len(labels) and not suffixes else None
    return terms


def recoded(right_side: str, recodings: dict[str, str], header: Header) -> str:
    """With each variable replaced where it is a term's own, and not a function's argument."""
    reader, pieces, done = ExpressionReader(right_side), [], 0
    while reader.next.kind != "end":
        start = reader.next.start
        if reader.next.kind not in ("name", "quoted"):
            reader.take()
            continue
        reader.atom()
        written = reader.text[start : reader.next.start].rstrip()
        column = None if CALL.match(written) else column_called(written, header)
        if new := recodings.get(quoted(column) if column else written):
            pieces += [reader.text[done:start], new]
            done = start + len(written)
    return "".join([*pieces, reader.text[done:]])
