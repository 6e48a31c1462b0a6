"""Coefficients as tools print them: a list, a table of names and values, or a model summary."""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.files.opening import reading
from lsqverify.files.printouts.figures import error_convention, other_figures, without_names
from lsqverify.files.printouts.listing import Listing, from_cells, from_text, is_value
from lsqverify.files.request import Request
from lsqverify.files.tables import sheets
from lsqverify.files.tables.formats import ARRAY_READERS, ending, read_vector, require_file
from lsqverify.files.tables.text import open_text
from lsqverify.files.values.cells import from_strings
from lsqverify.files.values.numerals import NO_NUMBER, decimal_mark, parse
from lsqverify.names import coefficient_order, listed

ALIASED = "NA"
"""R's mark for a column that it left out as dependent on the others."""
_MARK_REMEDY = "Write the values with a decimal point and no thousands mark."
_FILE_NAME = re.compile(r"[^,=\n]*\.[A-Za-z][A-Za-z0-9]{1,6}|[^0-9,]*|[^=\n]*/[^=\n]*")
_COLOURS = re.compile(r"\x1b\[[0-9;]*m|\0")


class Coefficients(NamedTuple):
    values: Any
    """In the model's order: numerals as typed (or ALIASED), or an array from a binary file."""
    std_errors: list[str | None] | None = None


def read_coefficients(argument: str, encoding: str) -> Listing:
    """Read a file, standard input for "-", or the argument itself."""
    if not names_a_file(argument):
        return _parse(*read_text(argument, encoding))
    path = Path(argument)
    if ending(path) == ".npy" and (stored := _in_own_format(path)) is not None:
        return Listing(argument, stored)
    if ending(path) in ARRAY_READERS:
        cells = read_vector(path, Request())
        binary = pa.types.is_floating(cells.type)
        values = cells.to_numpy(zero_copy_only=False) if binary else cells.to_pylist()
        return Listing(argument, values)
    if ending(path) in sheets.ENDINGS:
        require_file(path)
        sheet = sheets.open_sheet(path, None)
        mark = sheets.text_mark(sheet, argument, _MARK_REMEDY)
        records = list(sheets.records(sheet, mark))
        text = "\n".join("  ".join(cells) for _, cells in records)
        return _plain(_with_others(from_cells(records, argument), text), mark)
    return _parse(*read_text(argument, encoding))


def names_a_file(argument: str) -> bool:
    looks_so = not is_value(argument) and bool(_FILE_NAME.fullmatch(argument))
    return argument != "-" and (os.path.exists(argument) or looks_so)


def read_text(argument: str, encoding: str) -> tuple[str, str]:
    """The text that --coef stands for, and what to call it in a message."""
    if argument == "-":
        return sys.stdin.read(limits.COEFFICIENT_BYTES), "Standard input"
    if not names_a_file(argument):
        return argument, "--coef"
    path = Path(argument)
    if not path.is_fifo():
        require_file(path)
    with open_text(path, encoding) as (file, _):
        text = file.read(limits.COEFFICIENT_BYTES + 1)
    remedy = "Is it the data file?"
    limits.require_at_most(len(text), limits.COEFFICIENT_BYTES, f"The size of {path}", remedy)
    return text, argument


def _in_own_format(path: Path) -> Any:
    """A vector of floats as it is stored: Arrow would widen float16, and has no long double."""
    require_file(path)
    with reading(path, "a NumPy file"):
        array = np.load(path, mmap_mode="r")
    is_vector = array.size == max(array.shape, default=1)
    return np.array(array).ravel() if is_vector and array.dtype.kind == "f" else None


def in_order(listing: Listing, names: Sequence[str]) -> Coefficients:
    """Arrange what was read as the model's coefficients, whose `names` these are."""
    if listing.names is None:
        if len(listing.values) != len(names):
            raise InputError(
                f"{listing.place} has {len(listing.values):,} values, and the model has "
                f"{len(names):,} coefficients: {listed(names)}. Give one value for each, or change "
                "the model with --features, --intercept or --no-intercept."
            )
        return Coefficients(listing.values, listing.std_errors)
    order = coefficient_order(listing.names, names)
    errors = listing.std_errors and [listing.std_errors[place] for place in order]
    return Coefficients([listing.values[place] for place in order], errors)


def _parse(text: str, place: str) -> Listing:
    text = _COLOURS.sub("", text)
    try:
        document = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
    except (ValueError, RecursionError):
        return _plain(_with_others(from_text(text, place), text), None)
    return _plain(_with_others(_from_json(document, place), text), ".")


def _with_others(listing: Listing, text: str) -> Listing:
    rest = without_names(text, listing.names or ())
    read = [*listing.values, *filter(None, listing.std_errors or ())]
    others = (*other_figures(rest, read), *listing.others)
    return listing._replace(others=others, error_convention=error_convention(rest))


def _from_json(document: Any, place: str) -> Listing:
    """A list, an object of names and values, or what `solve --json` prints."""
    if isinstance(document, dict):
        document = document.get("coefficients", document.get("coef", document))
    if isinstance(document, dict):
        return Listing(place, list(map(str, document.values())), list(document))
    entries = document if isinstance(document, list) else [document]
    if entries and all(isinstance(e, dict) and {"name", "value"} <= e.keys() for e in entries):
        return Listing(place, [str(e["value"]) for e in entries], [str(e["name"]) for e in entries])
    return Listing(place, list(map(str, entries)))


def _plain(listing: Listing, mark: str | None) -> Listing:
    """Rewrite every value as a plain numeral, keeping its last place."""
    cells = [*listing.values, *(error or "" for error in listing.std_errors or [])]
    rows = listing.rows or range(1, len(listing.values) + 1)
    pairs = [(row, cell) for row, cell in zip([*rows, *rows], cells, strict=False) if cell]
    mark = mark or decimal_mark(pairs, listing.place, _MARK_REMEDY)
    parsed = parse(from_strings(cells), mark)[0].to_pylist()
    numerals = [None if numeral == NO_NUMBER else numeral for numeral in parsed]
    values = []
    for k, (cell, numeral) in enumerate(zip(listing.values, numerals, strict=False)):
        if numeral is None and not is_value(cell):
            which = repr(listing.names[k]) if listing.names else f"coefficient {k + 1}"
            row = f", row {rows[k]}" if listing.rows else ""
            raise InputError(
                f"{listing.place}{row}: the value of {which} is {cell[:40]!r}, which is not a "
                "number. Write it as 12.5 or -1.25e-3."
            )
        values.append(numeral or ("0" if cell == "." else cell))  # glmnet prints a zero as a dot
    errors = numerals[len(values) :] if listing.std_errors else None
    return listing._replace(values=values, std_errors=errors)
