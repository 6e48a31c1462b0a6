"""The model in the Call that R prints, and the places to which R rounds."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from flint import fmpq

from lsqverify.errors import InputError
from lsqverify.exact.numbers import ONE, ZERO, Rational, to_float
from lsqverify.files.printouts.page import Page
from lsqverify.files.printouts.printout import StatedModel
from lsqverify.names import in_brackets, split_outside_brackets
from lsqverify.verdicts.claims import Stated
from lsqverify.verdicts.kinds import Kind

_CALL = re.compile(r"^(?:Call:\s*)?(?:stats::)?(?:lm|lm_robust)\((?=formula =)(?:.+\n?)+", re.M)
_SIGNIFICANT = 4
"""R shows this many digits of the residual standard error, and pads with zeros."""


def _arguments(inside: str) -> dict[str, str]:
    """By keyword, or by place from "0"."""
    found = {}
    for place, part in enumerate(split_outside_brackets(inside, ",")):
        named = re.fullmatch(r"\s*(`[^`]+`|[\w.]+) *=(?!=)(.*)", part, re.S)
        found[named[1].strip("`") if named else str(place)] = (named[2] if named else part).strip()
    return found


def read_call(page: Page) -> StatedModel | None:
    calls = list(_CALL.finditer(page.text))
    if not calls:
        return None
    inside = in_brackets(calls[-1][0])
    given = _arguments(" ".join(inside.split()))
    for call in calls:
        start = call.start() + call[0].index("(")
        page.strike_span(call.start(), start + len(in_brackets(call[0])) + 2)
    formula, weights = given["formula"], given.get("weights", "NULL")
    if formula.count("~") > 1:
        raise InputError(f"The formula {formula!r:.200} is not that of a least-squares fit.")
    is_written = "~" in formula and not re.match(r"(as\.)?(re)?formula(te)?\(|paste", formula)
    contrasts = _arguments(in_brackets(given["contrasts"])) if "contrasts" in given else {}
    data = given.get("data", "")
    return StatedModel(
        formula=formula if is_written else None,
        dialect="r",
        weights=None if weights == "NULL" else weights,
        weighted=weights != "NULL",
        offset=given.get("offset"),
        where=tuple(_filters(data)),
        derived_data=data if re.search(r"[(\[%]", data) else None,
        subset=given.get("subset"),
        contrasts=tuple((name, kind.strip("\"'")) for name, kind in contrasts.items()),
        clusters=(given["clusters"],) if "clusters" in given else (),
    )


def _filters(data: str) -> Iterator[str]:
    """The conditions in subset(d, x > 0), filter(d, x > 0) and d[d$x > 0, ]."""
    if re.match(r"(subset|(dplyr::)?filter)\(", data):
        given = _arguments(in_brackets(data))
        yield from _filters(given.get("0", ""))
        conditions = (text for key, text in given.items() if key == "subset" or key.isdigit())
        yield from (f"({text})" for text in conditions if text != given.get("0"))
    elif (rows := re.fullmatch(r"[\w.]+\[(.*\$.*), *\]", data)) and re.search("[<>=%]", rows[1]):
        yield re.sub(r"^which\(", "(", rows[1])


def _leading_unit(value: Rational) -> Rational:
    return fmpq(10) ** math.floor(math.log10(abs(to_float(value)) or 1))


def _common_unit(column: Sequence[Stated], coarsest: Rational) -> Rational:
    """The place to which they were all rounded. Versions of R differ by one."""
    values = [each.value for each in column if each.value is not None]
    units = (u for u in (coarsest, coarsest / 10) if all((v / u).q == 1 for v in values))
    return next(units, ZERO)


def with_r_rounding(stated: Sequence[Stated]) -> Iterator[Stated]:
    """R rounds some columns first and formats them after, so their last zeros are no digits."""
    quantiles, ts = ([each for each in stated if each.kind is k] for k in (Kind.QUANTILE, Kind.T))
    largest = max((abs(each.value) for each in quantiles if each.value), default=ONE)
    units = {
        Kind.QUANTILE: _common_unit(quantiles, min(_leading_unit(largest) / 10**_SIGNIFICANT, ONE)),
        Kind.T: _common_unit(ts, fmpq(1, 1000)) if any("e" in t.text for t in ts) else ZERO,
    }
    for each in stated:
        least = units.get(each.kind, ZERO)
        if each.kind is Kind.SIGMA and each.value and each.unit == 1:
            least = _leading_unit(each.value) / 10 ** (_SIGNIFICANT - 1)
            least = least if (each.value / least).q == 1 else ZERO
        yield replace(each, unit=max(each.unit, least))
