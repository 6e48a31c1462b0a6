"""The conditions that choose rows: COLUMN=VALUE, or an expression such as x > 2 & g != 'a'."""

import re

from lsqverify.files.formulas.binding import AMONG, Binder
from lsqverify.files.formulas.expressions import Applied, ColumnName, Computed, Fixed
from lsqverify.files.formulas.syntax import parse_expression
from lsqverify.files.tables.header import LOGICAL

_PAIR = re.compile(r"([^=]*[^=<>!])=(?!=)(.*)", re.S)
_EXPRESSION = re.compile(r"[<>&|(%]")


def condition_of(text: str, binder: Binder) -> Computed:
    pair = _PAIR.fullmatch(text)
    if not pair or (_EXPRESSION.search(pair[1]) and not binder.header.lookup.matches(pair[1])):
        return binder.condition(parse_expression(text))
    column, value = ColumnName(binder.header.one(pair[1])), Fixed(pair[2])
    kind, calendar, _ = binder.header.contents(column.written)
    if value.level and (kind == LOGICAL or (calendar and not calendar.doubt)):
        return binder.compared("==", column, value, text)
    return Applied(AMONG, (column, value), written=text)


def fixed_column(condition: Computed) -> str | None:
    """The column that the condition leaves with one value, which is then no use as a feature."""
    match condition:
        case ColumnName(name) | Applied("==" | "among", (ColumnName(name), Fixed())):
            return name
    return None
