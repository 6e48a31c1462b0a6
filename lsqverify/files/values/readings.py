"""What a column of numerals means: the decimals typed, or the doubles that a program dumped.

The longest numeral of the whole column decides. A maximum does not depend on the order of the
rows or on how they are split up, so neither does the reading.
"""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from lsqverify.files.values.cells import Cells, chosen, flags, from_numpy, lengths

DECIMAL, DOUBLE = "decimal", "double"
SAFE_DIGITS = 15
"""No two decimals of at most this many digits round to the same normal double."""
DUMP_DIGITS = 17
"""This many digits name any double."""
SMALLEST, LARGEST = 1e-290, 1e290
"""Within these, a double holds 15 digits and the powers of ten that scale it are finite."""
_SHORTEST_EXTREME = len("1e291")
_GLANCE = 100


@dataclass(frozen=True)
class Numerals:
    """What some cells of one column show of how it was written."""

    longest: tuple[int, str] = (0, "")
    """The digits (17 at least) and text of the longest numeral past 15, whole numbers aside."""
    beyond_doubles: bool = False
    """Some value overflows a double, or underflows to zero."""
    recoverable: bool = True
    """Every decimal follows from its double."""

    def __or__(self, other: "Numerals") -> "Numerals":
        return Numerals(
            max(self.longest, other.longest),
            self.beyond_doubles or other.beyond_doubles,
            self.recoverable and other.recoverable,
        )

    @property
    def reading(self) -> str:
        digits, text = self.longest
        if self.beyond_doubles or not digits:
            return DECIMAL
        if digits <= DUMP_DIGITS:
            return DOUBLE
        # numpy.savetxt prints 19 digits of a double; mpmath prints as many of something else.
        return DOUBLE if Decimal(f"{float(text):.{digits - 1}e}") == Decimal(text) else DECIMAL


def survey(text: Cells, values: NDArray[np.float64]) -> Numerals:
    """Survey plain numerals, given with their nearest doubles."""
    size, characters = np.abs(values), lengths(text)
    extreme = ((size < SMALLEST) | (size > LARGEST)) & (characters >= _SHORTEST_EXTREME)
    if extreme.any():
        extreme[extreme] = _digits(chosen(text, extreme)) > 0  # zeros are not extreme
    beyond = bool(((size[extreme] == 0) | np.isinf(size[extreme])).any())
    seen = Numerals(beyond_doubles=beyond, recoverable=not extreme.any())
    if characters.max(initial=0) <= SAFE_DIGITS:
        return seen
    # Counting digits is slow, so bound them first. A fraction above 1 has a point or an exponent.
    bounds = lengths(pc.ascii_ltrim(text, "+-0."))
    bounds = np.where((size > 1) & (np.rint(size) != size), bounds - 1, bounds)
    seen |= _longest(chosen(text, bounds > DUMP_DIGITS))
    doubtful = (bounds > SAFE_DIGITS) & (bounds <= DUMP_DIGITS)
    # In a dump, the first few settle it.
    for rows in (slice(_GLANCE), slice(_GLANCE, None)):
        if not seen.longest[0] and doubtful[rows].any():
            seen |= _longest(chosen(text[rows], doubtful[rows]))
    return seen


def _longest(text: Cells) -> Numerals:
    digits = _digits(text)
    if digits.max(initial=0) <= SAFE_DIGITS:
        return Numerals()
    digits = np.where(flags(pc.ascii_is_decimal(pc.ascii_ltrim(text, "+-"))), 0, digits)
    most = int(digits.max())
    if most <= DUMP_DIGITS:
        return Numerals((DUMP_DIGITS if most > SAFE_DIGITS else 0, ""), recoverable=False)
    return Numerals((most, pc.max(chosen(text, digits == most)).as_py()), recoverable=False)


def _digits(text: Cells) -> NDArray[np.int32]:
    """The count of digits from the first that is not zero to the last."""
    if not len(text):
        return np.zeros(0, dtype=np.int32)
    before_exponent = pc.ascii_rtrim(text, "0123456789+-")
    mantissa = pc.ascii_rtrim(before_exponent, "eE")
    has_exponent = from_numpy(lengths(mantissa) != lengths(before_exponent))
    core = pc.ascii_trim(pc.if_else(has_exponent, mantissa, text), "+-0.")
    # Digits trimmed from the left leave something only if there is a point inside.
    has_point = lengths(pc.ascii_ltrim(core, "0123456789")) > 0
    return np.where(has_point, lengths(core) - 1, lengths(core))
