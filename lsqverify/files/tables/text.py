"""Delimited and space-aligned text, compressed or not, read in chunks."""

import bz2
import csv
import gzip
import io
import lzma
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lsqverify.errors import InputError
from lsqverify.files.opening import reading
from lsqverify.files.request import Request
from lsqverify.files.tables.layout import DECIMAL_REMEDY, Record, find_layout, is_comment
from lsqverify.files.tables.table import Chunk, DataTable, chunk_of
from lsqverify.files.values.cells import from_numpy, from_strings
from lsqverify.files.values.numerals import PADDING, decimal_mark
from lsqverify.names import listed

COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
BAD_BYTES = "backslashreplace"
"""Bytes outside the encoding show as escapes, so no two cells become one and none a number."""
CHUNK_CHARACTERS = 8_000_000
_CHEAP_MOMENTS, _MOST_CHUNKS = 200_000, 8
"""Summing a chunk has a fixed cost for each moment, so a wide table has longer chunks."""
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_SAMPLE_LINES, _SAMPLE_WIDTH = 40, 100_000
_ALIGNED = re.compile(r"[0-9]\.? {2,}[-+.]?[0-9]")
_LINES_IN_A_CELL = 1_000
_REMEDY = "If it is a table, give its --separator and, unless it is UTF-8, its --encoding."

# Arrow's own handler takes Ctrl-C while it reads a chunk, and then loses it.
pa.enable_signal_handlers(False)


@contextmanager
def open_unpacked(path: Path) -> Iterator[tuple[BinaryIO, Callable[[], float]]]:
    """The bytes under any compression, and the share of them read."""
    with reading(path, "text", _REMEDY), path.open("rb") as raw:
        size = max(path.stat().st_size, 1)
        unpack = COMPRESSIONS.get(path.suffix.lower())
        yield unpack(raw) if unpack else raw, lambda: raw.tell() / size


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[tuple[TextIO, Callable[[], float]]]:
    """The text, and the share of it read."""
    with open_unpacked(path) as (binary, share):
        yield io.TextIOWrapper(binary, encoding, BAD_BYTES), share


def find_separator(lines: Iterable[str]) -> str:
    """The separator of these lines. A space stands for any run of blanks, and for one column."""
    from clevercsv import Detector  # slow to import, and not needed with --separator

    sample, size = [], 0
    for line in islice(filter(str.strip, lines), _SAMPLE_LINES):
        # The detector knows single characters only, so padding that aligns columns becomes one.
        sample.append(" ".join(line.split()) if _ALIGNED.search(line) else line.strip(" \n"))
        size += len(line)
        if size > _SAMPLE_WIDTH and len(sample) > 2:
            break
    text = "\n".join(sample).replace("\0", "")
    dialect = Detector().detect(text, delimiters=list(_SEPARATORS))
    if dialect is None:
        raise InputError(f"The separator between the columns is not clear. {_REMEDY}")
    return dialect.delimiter or " "


def split(lines: Iterable[str], separator: str) -> Iterator[Record]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), start=1)


def _refuse_several_variables(path: Path, encoding: str) -> None:
    """Octave's plain `save` writes its arrays one below another, like one long table."""
    with open_text(path, encoding) as (text, _):
        if not text.readline(_SAMPLE_WIDTH).startswith("# Created by Octave"):
            return
        names = [line.split()[-1] for line in text if line.startswith("# name: ")]
    if len(names) > 1:
        raise InputError(
            f"{path} holds the variables {listed(names)} in Octave's text format. Save them with "
            "save -v7 in a file that ends in .mat."
        )


def read_text(path: Path, request: Request) -> DataTable:
    _refuse_several_variables(path, request.encoding)
    with open_text(path, request.encoding) as (text, _):
        separator = request.separator or find_separator(text)
    with open_text(path, request.encoding) as (text, _):
        layout = find_layout(split(text, separator), request, str(path), _REMEDY)
    mark = request.decimal or decimal_mark(
        layout.numbers(), path, DECIMAL_REMEDY, suspect_points=separator == ";"
    )
    body = _Body(path, request, separator, layout.start, len(layout.names))
    description = f"text separated by {_SEPARATORS.get(separator, repr(separator))}"
    if mark == ",":
        description += ", with decimal commas"
    return DataTable(
        path, description, layout.names, body.chunks, mark, layout.unnamed, notes=layout.notes
    )


@dataclass(frozen=True)
class _Body:
    """The rows below the header."""

    path: Path
    request: Request
    separator: str
    start: int
    width: int

    def chunks(self) -> Iterator[Chunk]:
        with open_text(self.path, self.request.encoding) as (text, progress):
            for _ in islice(split(text, self.separator), self.start - 1):
                pass
            row = self.start
            size = CHUNK_CHARACTERS * min(1 + self.width**2 // _CHEAP_MOMENTS, _MOST_CHUNKS)
            while lines := _whole_records(text, size):
                chunk, row = self._delimited(lines, row)
                yield chunk._replace(progress=progress())

    def _fitted(self, records: Iterable[Record]) -> list[tuple[int, Sequence[str]]]:
        """Ragged rows at the table's width, without blank lines and comments."""
        fitted: list[tuple[int, Sequence[str]]] = []
        for row, cells in records:
            cells = [cell.strip(PADDING) for cell in cells]
            if not any(cells) or is_comment(cells) or not self.request.wants_row(row):
                continue
            # Without separators, nothing shows which cell of a short row is the absent one.
            if any(cells[self.width :]) or (self.separator == " " and len(cells) < self.width):
                raise InputError(
                    f"{self.path}, row {row}: there are {len(cells)} cells in a table of "
                    f"{self.width} columns. Quote cells that hold the separator, give the right "
                    "--separator, or choose the rows of the table with --rows FIRST-LAST."
                )
            fitted.append((row, (cells + [""] * self.width)[: self.width]))
        return fitted

    def _delimited(self, lines: str, first: int) -> tuple[Chunk, int]:
        """Split whole records, the first of which is row `first`. Also returns the next row."""
        ragged: list[Record] = []

        def set_aside(record: Any) -> str:
            _, cells = next(split([record.text], self.separator))
            ragged.append((first + record.number - 1, cells))
            return "skip"

        names = [str(column) for column in range(self.width)]
        data = _single_spaced(lines) if self.separator == " " else lines.encode()
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
        end = first + len(table) + len(ragged)
        rows = np.delete(np.arange(first, end), [row - first for row, _ in ragged])
        if fitted := self._fitted(ragged):
            extra = chunk_of(fitted)
            rows = np.concatenate([rows, extra.rows])
            order = np.argsort(rows)
            table = pa.concat_tables([table, pa.Table.from_arrays(extra.columns, names)])
            table = table.take(from_numpy(order))
            rows = rows[order]
        columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
        return Chunk(columns, rows), end


def _single_spaced(text: str) -> bytes:
    """Arrow splits at single characters, so each run of blanks becomes one space."""
    lines = pc.split_pattern(from_strings([text]), "\n")
    words = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines.values))
    space, line_break = from_strings([" ", "\n"])
    spaced = pa.ListArray.from_arrays(lines.offsets, pc.binary_join(words, space))
    joined: bytes = pc.binary_join(spaced, line_break)[0].as_buffer().to_pybytes()
    return joined or b"\n"


def _whole_records(text: TextIO, size: int) -> str:
    """The next chunk of text, ending at a line break outside quotes."""
    parts = [text.read(size), text.readline()]
    quotes = sum(part.count('"') for part in parts if '"' in part)
    # A lone inch mark never closes, hence the bound.
    while quotes % 2 and parts[-1] and len(parts) < _LINES_IN_A_CELL:
        parts.append(text.readline())
        quotes += parts[-1].count('"')
    return "".join(parts)
