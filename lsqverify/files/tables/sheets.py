"""Spreadsheets. A cell's number is the shortest decimal that names its double."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import islice
from pathlib import Path
from zipfile import ZipFile

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, MergedCellsNotSupported

from lsqverify.errors import InputError
from lsqverify.files.opening import reading
from lsqverify.files.request import Request
from lsqverify.files.tables.layout import DECIMAL_REMEDY, HEAD_ROWS, Record, find_layout
from lsqverify.files.tables.table import Chunk, DataTable, chunk_of, chunk_rows
from lsqverify.files.values.numerals import decimal_mark, is_numeric
from lsqverify.names import Names, listed

ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def open_sheet(path: Path, name: str | None) -> CalamineSheet:
    """The sheet of that name, or the only one that holds numbers."""
    with reading(path, "a spreadsheet"), path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        names, merges = book.sheet_names, path.suffix.lower() != ".ods"
        if name is not None:
            names = [names[Names(names, "sheet", str(path)).index(name)]]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in names]
    tables = [sheet for sheet in sheets if _holds_a_table(sheet)]
    if len(tables) > 1:
        raise InputError(
            f"{path} has numbers on the sheets {listed(sheet.name for sheet in tables)}. "
            "Choose one with --sheet."
        )
    return (tables or sheets)[0]


def _holds_a_table(sheet: CalamineSheet) -> bool:
    top = islice(records(sheet), HEAD_ROWS)
    return len([row for row, cells in top if any(map(is_numeric, cells))]) > 1


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[object]]]:
    if sheet.start is not None:
        # The rows start at the top of the sheet, and the columns at the first one in use.
        yield from enumerate(map(list, sheet.iter_rows(preserve_errors=True)), start=1)


def records(sheet: CalamineSheet, mark: str | None = None) -> Iterator[Record]:
    for row, cells in _rows(sheet):
        yield row, [_as_typed(cell, mark or ".") for cell in cells]


def _unmerged(sheet: CalamineSheet, mark: str | None) -> Iterator[Record]:
    """A cell merged over several rows belongs to each of them."""
    tops: dict[int, list[tuple[int, int]]] = {}
    with suppress(MergedCellsNotSupported):  # see _refuse_merged_rows
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            tops.setdefault(top + 1, []).append((left - (sheet.start or (0, 0))[1], bottom + 1))
    running: dict[int, tuple[int, str]] = {}
    for row, cells in records(sheet, mark):
        for column, last in tops.get(row, ()):
            if 0 <= column < len(cells):
                running[column] = last, cells[column]
        for column, (last, cell) in running.items():
            if row <= last:
                cells[column] = cell
        yield row, cells


def _refuse_merged_rows(path: Path) -> None:
    """The library does not tell where an OpenDocument sheet's cells are merged."""
    with reading(path, "a spreadsheet"), ZipFile(path) as archive:
        if re.search(rb'number-rows-spanned="(?!1")', archive.read("content.xml")):
            raise InputError(f"{path} has cells merged over several rows. Save it as .xlsx.")


def _as_typed(cell: object, mark: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", mark)
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, timedelta):
        hours, rest = divmod(abs(cell), timedelta(hours=1))
        return f"{'-' if cell < timedelta(0) else ''}{hours}{str(rest).removeprefix('0')}"
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def text_mark(sheet: CalamineSheet, place: str, remedy: str) -> str | None:
    """The decimal mark of the numbers that the sheet stores as text."""
    head = islice(_rows(sheet), HEAD_ROWS)
    texts = ((row, cell.strip()) for row, cells in head for cell in cells if isinstance(cell, str))
    return decimal_mark(texts, place, remedy)


def read_sheet(path: Path, request: Request) -> DataTable:
    sheet = open_sheet(path, request.sheet)
    if path.suffix.lower() == ".ods":
        _refuse_merged_rows(path)
    place = f"{path} (sheet {sheet.name!r})"
    mark = request.decimal or text_mark(sheet, place, DECIMAL_REMEDY)
    layout = find_layout(_unmerged(sheet, mark), request, place, "Choose another with --sheet.")

    def chunks() -> Iterator[Chunk]:
        rows = islice(_unmerged(sheet, mark), layout.start - 1, None)
        while batch := list(islice(rows, chunk_rows(len(layout.names)))):
            yield chunk_of(batch, min(batch[-1][0] / sheet.height, 1))

    kind = f"spreadsheet, sheet {sheet.name!r}"
    return DataTable(path, kind, layout.names, chunks, mark, layout.unnamed, notes=layout.notes)
