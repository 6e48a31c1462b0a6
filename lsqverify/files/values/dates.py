"""Dates as days since 1970, and times as seconds, with nothing rounded."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import lru_cache

import numpy as np
import pyarrow as pa

from lsqverify.errors import InputError
from lsqverify.files.values.cells import Cells, from_numpy, from_strings, to_numpy
from lsqverify.files.values.numerals import NO_NUMBER

ISO = "%Y-%m-%d"
_DAY_SECONDS = 86_400
_EPOCH = date(1970, 1, 1).toordinal()
_PRECISION = 40
"""Digits for the 12 of a count of seconds, and the 18 after its point."""
_CLOCK = r"([0-9]{1,9}):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]{1,18})?))? ?([AaPp][Mm])?"
_TIME = re.compile(rf"(-?){_CLOCK}")
_ZONE = "Z|UTC|GMT|([-+][0-9]{2}):?([0-9]{2})?"
_MOMENT = re.compile(rf"(.+?)(?:(?:T|,? +){_CLOCK} ?(?:{_ZONE})?)?")
_LONGEST = 80
_NUMERIC = [mark.join(order) for mark in "/.-" for order in (["%d", "%m", ""], ["%m", "%d", ""])]
_NAMED = [
    form.replace("%b", month)
    for form in ("%d %b ", "%d-%b-", "%d%b", "%d/%b/", "%b %d, ", "%b %d ", "%b. %d, ", "%d. %b ")
    for month in ("%b", "%B")
]
_FORMS = [
    ISO,
    "%Y/%m/%d",
    "%Y.%m.%d",
    *(start + year for year in ("%Y", "%y") for start in _NUMERIC + _NAMED),
]
_SAMPLE = 20


@dataclass(frozen=True)
class Calendar:
    """How a column writes its dates."""

    form: str
    """Of the day, for strptime. A time of day may follow it."""
    timed: bool
    """Whether some dates are not at midnight, so that the unit is the second and not the day."""
    doubt: str = ""
    """Why the dates cannot be counted, though they will do as levels."""

    @property
    def _unit(self) -> int:
        """In seconds."""
        return 1 if self.timed else _DAY_SECONDS

    def numeral(self, cell: str) -> str | None:
        """None if the cell is no such date, or has a time that a count of days cannot hold."""
        if self.doubt:
            raise InputError(self.doubt)
        seconds = _moment(cell, self.form)
        if seconds is None or self.timed:
            return None if seconds is None else f"{seconds:f}"
        return None if seconds % _DAY_SECONDS else str(int(seconds) // _DAY_SECONDS)

    def value(self, text: str) -> Fraction | None:
        """Of a date in a condition, written as in the column or as ISO does."""
        if self.doubt:
            raise InputError(self.doubt)
        readings = (_moment(text, form) for form in (ISO, self.form))
        return next((Fraction(s) / self._unit for s in readings if s is not None), None)

    def numerals(self, cells: Cells) -> Cells:
        """With NO_NUMBER for a cell that has none."""
        with suppress(pa.ArrowInvalid):  # Arrow is far quicker, but takes only ISO dates
            microseconds = to_numpy(cells.cast(pa.timestamp("us")).cast(pa.int64()))
            counts, rest = np.divmod(microseconds, self._unit * 10**6)
            if self.form == ISO and not rest.any():
                return from_numpy(counts).cast(pa.string())
        coded = cells.dictionary_encode()
        distinct = [self.numeral(cell) or NO_NUMBER for cell in coded.dictionary.to_pylist()]
        return from_strings(distinct).take(coded.indices)


def find_calendar(cells: Sequence[str], given: str | None, place: str) -> Calendar | None:
    """For the distinct cells at the top of a column. None if most of them are no dates."""
    sample = cells[:: len(cells) // _SAMPLE + 1]
    forms = [form for form in ([given, ISO] if given else _FORMS) if _dates(sample, form)]
    read = {form: _dates(cells, form) for form in forms}
    form = max(forms, key=lambda form: len(read[form]), default=None)
    if form is None or 2 * len(read[form]) <= len(cells):
        return None
    timed = any(seconds % _DAY_SECONDS for seconds in read[form].values())
    doubt = None if given else _doubt(form, read)
    return Calendar(form, timed, f"{place}: {doubt}" if doubt else "")


def _doubt(form: str, read: dict[str, dict[str, Decimal]]) -> str | None:
    dates = read[form]
    for rival, others in read.items():
        doubtful = [cell for cell, seconds in others.items() if dates.get(cell) != seconds]
        # A date that only the rival reads is as much a doubt as one that it reads differently.
        if doubtful and not others.keys() < dates.keys():
            return (
                f"in {doubtful[0]!r} the day may come first or the month, and the other dates do "
                f"not settle it. Give --date-format {form} or --date-format {rival}."
            )
    if "%y" in form:
        return (
            f"{next(iter(dates))!r} has a year of two digits. Write four, or give the order, as "
            f"in --date-format '{form}', to take the years as 1969 to 2068."
        )
    return None


def time_numeral(cell: str) -> str | None:
    """A time of day or a duration, in seconds. With one colon it is hours and minutes."""
    match = _TIME.fullmatch(cell)
    with localcontext(prec=_PRECISION):
        seconds = match and _seconds(*match.groups()[1:])
    return None if match is None or seconds is None else f"{match[1]}{seconds:f}"


def _dates(cells: Sequence[str], form: str) -> dict[str, Decimal]:
    return {cell: seconds for cell in cells if (seconds := _moment(cell, form)) is not None}


def _moment(cell: str, form: str) -> Decimal | None:
    """Seconds since 1970 in UTC, which a time without a zone is taken to be in."""
    match = _MOMENT.fullmatch(cell) if len(cell) < _LONGEST else None
    day = match and _day(match[1], form)
    if not match or not day:
        return None
    hours, minutes, seconds, half, zone_hours, zone_minutes = match.groups()[1:]
    sign, zone_hours = (zone_hours or "+0")[0], zone_hours or "0"
    zone = (int(zone_hours) * 60 + int(sign + (zone_minutes or "0"))) * 60
    with localcontext(prec=_PRECISION):
        clock = _seconds(hours or "0", minutes or "0", seconds, half)
        if clock is None or clock > _DAY_SECONDS:
            return None
        return (day - _EPOCH) * _DAY_SECONDS + clock - zone


@lru_cache(maxsize=10_000)
def _day(text: str, form: str) -> int | None:
    try:
        return datetime.strptime(text, form).toordinal()
    except (ValueError, re.error):
        return None


def _seconds(hours: str, minutes: str, seconds: str | None, half: str | None) -> Decimal | None:
    hour = int(hours)
    if half:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if half.lower() == "pm" else 0)
    return (hour * 60 + int(minutes)) * 60 + Decimal((seconds or "0").replace(",", "."))
