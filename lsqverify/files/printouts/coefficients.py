"""Coefficients as tools print them: a list, a table of names and values, or a model summary."""

import hashlib
import io
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from lsqverify import limits
from lsqverify.caching import cached_property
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
from lsqverify.files.tables.formats import ARRAY_READERS, ending, read_columns, require_file
from lsqverify.files.tables.layout import Record
from lsqverify.files.tables.text import BAD_BYTES, open_text
from lsqverify.files.values.cells import Cells, from_strings
from lsqverify.files.values.numerals import NO_NUMBER, decimal_mark, parse
from lsqverify.files.values.parts import is_paired
from lsqverify.names import tidy
from lsqverify.verdicts.kinds import OTHER_NUMBERS

_FILE_NAME = re.compile(r"[^,=\n]*\.[A-Za-z][A-Za-z0-9]{1,6}|[^0-9,]*|[^=\n]*/[^=\n]*")
_COLOURS = re.compile(r"\x1b\[[0-9;]*m|\0")
_KNITTED = re.compile(r"^#[#>](?: |$)", re.M)
"""R Markdown and reprex put this before each line of output."""
_KNITTED_TABLE = re.compile(r"^#[#>] (?:Call:| +Estimate )", re.M)
_FRACTION = re.compile(r"(?<!\b1(?=\.0e[-+]\d+ \*))\.\d")
"""A decimal point and a digit, but for those of MATLAB's common power of ten."""


@dataclass(frozen=True)
class AnswerFile:
    """What --coef stands for: a file, standard input for "-", or the argument itself."""

    place: str
    sha256: str
    text: str = ""
    array: NDArray[Any] | None = None
    """Of a file of arrays: numbers as they are stored, or numerals."""
    records: Sequence[Record] = ()
    """The rows of a sheet."""
    mark: str | None = None
    """The decimal mark of those rows."""

    @cached_property
    def document(self) -> Any:
        """The coefficients in a JSON text, with every number as typed. None if it is no JSON."""
        try:
            found = json.loads(
                self.text,
                parse_float=str,
                parse_int=str,
                parse_constant=str,
                object_pairs_hook=self._without_repeats,
            )
        except (json.JSONDecodeError, RecursionError):
            return None
        if isinstance(found, dict):
            return found.get("coefficients", found.get("coef", found))
        return found

    def _without_repeats(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for name, count in Counter(name for name, _ in pairs).items():
            if count > 1:
                raise InputError(f"{self.place} gives {name!r:.80} twice. Give it once.")
        return dict(pairs)

    def tables(self) -> list[Printout]:
        return read_tables(self.text, self.place) if self.document is None else []

    def plain_list(self) -> Printout:
        if self.array is not None:
            return Printout(_from_array(self.array, self.place))
        if self.records:
            listing = from_cells(self.records, self.place)
            return Printout(_plain(_with_others(listing, self.text), self.mark))
        if self.document is not None:
            listing = _from_json(self.document, self.place)
            return Printout(_plain(_with_others(listing, self.text), "."))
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
    if argument == "-":
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding=encoding, errors=BAD_BYTES)
        return _of_text(_whole(sys.stdin, "Standard input"), "Standard input")
    if not os.path.exists(argument) and (is_value(argument) or not _FILE_NAME.fullmatch(argument)):
        return _of_text(argument, "--coef")
    if not path.is_fifo():
        require_file(path)
    if ending(path) in sheets.ENDINGS:
        return _of_sheet(path)
    if ending(path) in ARRAY_READERS:
        return AnswerFile(argument, file_hash(path), array=_stored(path))
    with open_text(path, encoding) as (file, _):
        answer = _of_text(_whole(file, argument), argument)
    # A pipe can be read only once, so its hash is that of its text.
    return answer if path.is_fifo() else replace(answer, sha256=file_hash(path))


def _whole(file: TextIO, place: str) -> str:
    text, what = file.read(limits.COEFFICIENT_BYTES + 1), f"The size of {place}"
    limits.require_at_most(len(text), limits.COEFFICIENT_BYTES, what, "Is it the data file?")
    return text


def _of_text(text: str, place: str) -> AnswerFile:
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    text = _COLOURS.sub("", text)
    if _KNITTED_TABLE.search(text):
        text = _KNITTED.sub("", text)
    return AnswerFile(place, digest, text)


def _of_sheet(path: Path) -> AnswerFile:
    sheet = sheets.open_sheet(path, None)
    mark = sheets.text_mark(sheet, str(path), MARK_REMEDY)
    records = list(sheets.records(sheet, mark))
    text = "\n".join("\t".join(map(tidy, cells)) for _, cells in records)
    return AnswerFile(str(path), file_hash(path), text, records=records, mark=mark)


def _stored(path: Path) -> NDArray[Any]:
    if ending(path) == ".npy":
        with reading(path, "a NumPy file"):
            array = np.array(np.load(path, mmap_mode="r"))
        if array.dtype.kind in "fc":  # Arrow would widen float16, and has no long double
            return array
    return np.column_stack([_numbers(cells) for cells in read_columns(path, Request())])


def _numbers(cells: Cells) -> Any:
    if not is_paired(cells):
        return cells.to_numpy(zero_copy_only=False)
    real, imaginary = (part.cast("float64").to_numpy() for part in cells.flatten())
    return real + 1j * imaginary


def _from_array(array: NDArray[Any], place: str) -> Listing:
    if array.size != max(array.shape, default=1):
        raise InputError(f"{place} holds an array of the shape {array.shape}. Give one column.")
    if array.dtype.kind == "c":
        raise InputError(f"{place} holds complex values, where real ones are needed.")
    return Listing(place, array.ravel() if array.dtype.kind == "f" else array.ravel().tolist())


def _with_others(listing: Listing, text: str) -> Listing:
    """Whole numbers may be labels of rows, but a further fraction is a figure."""
    read = " ".join([*listing.values, *(listing.names or ())])
    has_more = len(_FRACTION.findall(text)) > len(_FRACTION.findall(read))
    return listing._replace(others=listing.others or (OTHER_NUMBERS,)) if has_more else listing


def _from_json(document: Any, place: str) -> Listing:
    """A list, an object of names and values, or what `solve --json` prints."""
    if isinstance(document, dict):
        return Listing(place, list(map(str, document.values())), list(document))
    entries = document if isinstance(document, list) else [document]
    if entries and all(isinstance(e, dict) and {"name", "value"} <= e.keys() for e in entries):
        return Listing(place, [str(e["value"]) for e in entries], [str(e["name"]) for e in entries])
    return Listing(place, list(map(str, entries)))


def _plain(listing: Listing, mark: str | None) -> Listing:
    """Rewrite every value as a plain numeral, keeping its last place."""
    cells = listing.values
    if "..." in cells:
        raise InputError(
            f"{listing.place} has '...' where its program left values out. Print them all, as "
            "with pandas' to_string()."
        )
    rows = listing.rows or range(1, len(listing.values) + 1)
    pairs = [(row, cell) for row, cell in zip(rows, cells, strict=False) if cell]
    mark = mark or decimal_mark(pairs, listing.place, MARK_REMEDY)
    numerals = parse(from_strings(cells), mark)[0].to_pylist()
    values = []
    for k, (cell, numeral) in enumerate(zip(cells, numerals, strict=True)):
        if numeral == NO_NUMBER and not is_value(cell):
            which = repr(listing.names[k]) if listing.names else f"coefficient {k + 1}"
            row = f", row {rows[k]}" if listing.rows else ""
            raise InputError(
                f"{listing.place}{row}: the value of {which} is {cell[:40]!r}, which is not a "
                "number. Write it as 12.5 or -1.25e-3."
            )
        word = "0" if cell == "." else cell  # glmnet prints a zero as a dot
        values.append(word if numeral == NO_NUMBER else numeral)
    return listing._replace(values=values)
