"""Coefficients as tools print them: a list, a table of names and values, or a model summary."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.files.opening import reading
from lsqverify.files.printouts.listing import MARK_REMEDY, Listing, from_cells, from_text, is_value
from lsqverify.files.printouts.page import Page
from lsqverify.files.printouts.printout import Printout
from lsqverify.files.printouts.programs import R, refuse_other_models
from lsqverify.files.printouts.r_call import read_call
from lsqverify.files.printouts.sections import read_tables
from lsqverify.files.request import Request
from lsqverify.files.source import file_hash
from lsqverify.files.tables import sheets
from lsqverify.files.tables.formats import ARRAY_READERS, ending, read_vector, require_file
from lsqverify.files.tables.layout import Record
from lsqverify.files.tables.text import open_text
from lsqverify.files.values.cells import from_strings
from lsqverify.files.values.numerals import NO_NUMBER, decimal_mark, parse
from lsqverify.names import tidy
from lsqverify.verdicts.kinds import OTHER_NUMBERS

_FILE_NAME = re.compile(r"[^,=\n]*\.[A-Za-z][A-Za-z0-9]{1,6}|[^0-9,]*|[^=\n]*/[^=\n]*")
_COLOURS = re.compile(r"\x1b\[[0-9;]*m|\0")


_FRACTION = re.compile(r"(?<!\b1(?=\.0e[-+]\d+ \*))\.\d")
"""But for MATLAB's common power of ten."""


@dataclass(frozen=True)
class AnswerFile:
    """What --coef stands for: a file, standard input for "-", or the argument itself."""

    place: str
    sha256: str
    again: str
    """An argument that gives the same answer, as standard input can be read only once."""
    text: str = ""
    binary: Path | None = None
    records: Sequence[Record] = ()
    """The rows of a sheet."""
    mark: str | None = None

    def tables(self) -> list[Printout]:
        return read_tables(self.text, self.place) if _document(self.text) is None else []

    def plain_list(self) -> Printout:
        if self.binary:
            return Printout(Listing(self.place, _stored(self.binary)))
        if self.records:
            listing = from_cells(self.records, self.place)
            return Printout(_plain(_with_others(listing, self.text), self.mark))
        if (document := _document(self.text)) is not None:
            return Printout(_plain(_with_others(_from_json(document, self.place), self.text), "."))
        page = Page(self.text.splitlines(), self.place)
        if page.has("^Analysis of Variance Table"):
            raise InputError(
                f"{self.place} is R's anova(), which is not supported. Give summary()."
            )
        if page.has("^Call:"):
            refuse_other_models(page)
        call = read_call(page)  # R prints a fit as its Call and its coefficients
        listing = _plain(_with_others(from_text(page.text, self.place), page.text), None)
        return (
            Printout(listing, model=call, program=R, is_table=True) if call else Printout(listing)
        )


def open_answer(argument: str, encoding: str) -> AnswerFile:
    path = Path(argument)
    if not names_a_file(argument) or path.is_fifo():
        text, place = read_text(argument, encoding)
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
        return AnswerFile(place, digest, text, _COLOURS.sub("", text))
    require_file(path)
    answer = AnswerFile(argument, file_hash(path), argument)
    if ending(path) in sheets.ENDINGS:
        return _with_sheet(answer, path)
    if ending(path) in ARRAY_READERS:
        return replace(answer, binary=path)
    return replace(answer, text=_COLOURS.sub("", read_text(argument, encoding)[0]))


def _with_sheet(answer: AnswerFile, path: Path) -> AnswerFile:
    sheet = sheets.open_sheet(path, None)
    mark = sheets.text_mark(sheet, answer.place, MARK_REMEDY)
    records = list(sheets.records(sheet, mark))
    rows = {row: "\t".join(map(tidy, cells)) for row, cells in records}
    text = "\n".join(rows.get(row, "") for row in range(1, max(rows, default=0) + 1))
    return replace(answer, text=text, records=records, mark=mark)


def _stored(path: Path) -> Any:
    if ending(path) == ".npy" and (stored := _in_own_format(path)) is not None:
        return stored
    cells = read_vector(path, Request())
    is_binary = pa.types.is_floating(cells.type)
    return cells.to_numpy(zero_copy_only=False) if is_binary else cells.to_pylist()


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


def _document(text: str) -> Any:
    """None if it is no JSON."""
    try:
        return json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
    except (ValueError, RecursionError):
        return None


def _with_others(listing: Listing, text: str) -> Listing:
    """Whole numbers may be labels of rows, but a further fraction is a figure."""
    read = " ".join([*listing.values, *(listing.names or ())])
    has_more = len(_FRACTION.findall(text)) > len(_FRACTION.findall(read))
    return listing._replace(others=listing.others or (OTHER_NUMBERS,)) if has_more else listing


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
    cells = listing.values
    rows = listing.rows or range(1, len(listing.values) + 1)
    pairs = [(row, cell) for row, cell in zip(rows, cells, strict=False) if cell]
    mark = mark or decimal_mark(pairs, listing.place, MARK_REMEDY)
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
    return listing._replace(values=values)
