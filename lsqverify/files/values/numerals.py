"""Which cells are numbers, under a decimal point or a decimal comma."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lsqverify.errors import InputError
from lsqverify.files.values.cells import Cells, doubles, from_strings
from lsqverify.files.values.parts import is_complex

PADDING = ' \t\n"\u00a0\u202f'
NO_NUMBER = "nan"
_THIN = "\u00a0\u202f\u2009'’"  # between thousands under either mark
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", ".", "-", "inf", "-inf"}
_MISSING |= {"nat", "<na>"}  # as pandas writes them
BRACKETS, PERCENT = "brackets", "%"
_UNIT = re.compile(
    r"%|[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫฿]|\b(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|kr|zł)\b"
)
_DRESSED = re.compile(r"([^0-9.,]*?)([0-9.,](?:.*[0-9.])?|-(?=[^0-9]*$))([^0-9.,]*)")
_SIGNS = {("", ""): "", ("+", ""): "", ("-", ""): "-", ("−", ""): "-", ("(", ")"): "-"}
_LONGEST_AMOUNT = 200
_PRICE = re.compile(r"[-(]?[$£] ?[-(]?[0-9]{1,3},[0-9]{3}\)?")
"""Where these signs come first, a comma parts thousands."""


def _grammar(mark: str, thousands: str) -> str:
    whole = f"[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}][0-9]{{3}})+"
    mantissa = f"(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    return f"^[-+−]?(?:{mantissa})(?:[eEdD][-+−]?[0-9]+)?$"


# Until something settles the mark, 1,234 is refused rather than taken for a thousand.
_GRAMMARS = {
    None: _grammar(".", _THIN),
    ".": _grammar(".", "," + _THIN),
    ",": _grammar(",", "." + _THIN),
}
_POINT, _COMMA = re.compile(_GRAMMARS["."]), re.compile(_GRAMMARS[","])


def is_number(cell: str) -> bool:
    return bool(_POINT.match(cell) or _COMMA.match(cell))


def undressed(cell: str) -> tuple[str, list[str]]:
    """The signed numeral in an amount such as ($1,200) or 5%, and the notations around it."""
    dressed = _DRESSED.fullmatch(cell) if len(cell) < _LONGEST_AMOUNT else None
    if not dressed:
        return cell, []
    before, numeral, after = dressed.groups()
    notations = _UNIT.findall(f"{before} {after}")
    sides = tuple("".join(_UNIT.sub("", side).split()) for side in (before, after))
    if len(notations) > 1 or sides not in _SIGNS or (numeral == "-" and not notations):
        return cell, []
    if numeral == "-":  # how an accounting format shows zero
        return "0", notations
    return _SIGNS[sides] + numeral, [*notations, BRACKETS] if "(" in sides else notations


def is_amount(cell: str) -> bool:
    """A number, bare or not."""
    return is_number(cell) or is_number(undressed(cell)[0])


def is_numeric(cell: str) -> bool:
    return is_amount(cell) or is_complex(cell)


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def decimal_mark(
    cells: Iterable[tuple[int, str]], place: object, remedy: str, *, suspect_points: bool = False
) -> str | None:
    """The mark that these (row, cell) pairs prove, or None if they hold nothing but plain points.

    `suspect_points` is for files from where 1.234 is as likely to be a thousand as not.
    """
    seen: dict[str, str] = {}
    for row, cell in cells:
        numeral = cell if is_number(cell) else undressed(cell)[0]
        point = bool(_POINT.match(numeral))
        comma = bool(_COMMA.match(numeral)) and not _PRICE.fullmatch(cell)
        if point != comma:
            seen.setdefault("." if point else ",", f"{cell!r} in row {row}")
        elif point and ("," in cell or ("." in cell and suspect_points)):
            seen.setdefault("either", f"{cell!r} in row {row}")
    if "." in seen and "," in seen:
        raise InputError(
            f"{place} has both a decimal point ({seen['.']}) and a decimal comma ({seen[',']}). "
            f"{remedy}"
        )
    if list(seen) == ["either"]:
        raise InputError(
            f"{place}: {seen['either']} may have a decimal mark or a thousands mark, and no "
            f"other number shows which. {remedy}"
        )
    return next((mark for mark in ".," if mark in seen), None)


def trimmed(cells: Cells) -> Cells:
    return pc.utf8_trim(cells, PADDING)


def parse(cells: Cells, mark: str | None) -> tuple[Cells, NDArray[np.float64]]:
    """The cells as plain numerals, and their nearest doubles: NO_NUMBER and NaN for others."""
    if mark != ",":
        for trim in (False, True):  # Arrow's own parser is far quicker than the grammar
            text = trimmed(cells) if trim else cells
            try:
                values = doubles(text)
            except pa.ArrowInvalid:
                continue
            if np.isfinite(values).all():
                return text, values
    text = trimmed(cells)
    valid = pc.match_substring_regex(text, _GRAMMARS[mark])
    present = text.buffers()[2].to_pybytes()
    changes = dict.fromkeys(_THIN + ("." if mark == "," else ","), "")
    changes |= {"−": "-", "d": "e", "D": "e"} | ({",": "."} if mark == "," else {})
    for old, new in changes.items():
        if old.encode() in present:
            text = pc.replace_substring(text, old, new)
    text = pc.if_else(valid, text, from_strings([NO_NUMBER])[0])
    return text, doubles(text)
