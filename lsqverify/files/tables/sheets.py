"""Spreadsheets. A cell's number is the shortest decimal that names its double."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook

from lsqverify.errors import InputError
from lsqverify.files.opening import reading
from lsqverify.files.request import Request
from lsqverify.files.tables.layout import DECIMAL_REMEDY, HEAD_ROWS, Record, find_layout
from lsqverify.files.tables.table import Chunk, DataTable, chunk_of, chunk_rows
from lsqverify.files.values.numerals import decimal_mark, is_number
from lsqverify.names import Names, listed

ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def open_sheet(path: Path, name: str | None) -> CalamineSheet:
    """The sheet of that name, or the only one that holds numbers."""
    with reading(path, "a spreadsheet"), path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        names = book.sheet_names
        if name is not None:
            names = [names[Names(names, "sheet", str(path)).index(name)]]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    tables = [sheet for sheet in sheets if _holds_a_table(sheet)]
    if len(tables) > 1:
        raise InputError(
            f"{path} has numbers on the sheets {listed(sheet.name for sheet in tables)}. "
            "Choose one with --sheet."
        )
    return (tables or sheets)[0]


def _holds_a_table(sheet: CalamineSheet) -> bool:
    top = islice(records(sheet), HEAD_ROWS)
    return len([row for row, cells in top if any(map(is_number, cells))]) > 1


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[object]]]:
    if sheet.start is not None:
        # The rows start at the top of the sheet, and the columns at the first one in use.
        yield from enumerate(map(list, sheet.iter_rows()), start=1)


def records(sheet: CalamineSheet, mark: str | None = None) -> Iterator[Record]:
    for row, cells in _rows(sheet):
        yield row, [_as_typed(cell, mark or ".") for cell in cells]


def _as_typed(cell: object, mark: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", mark)
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def text_mark(sheet: CalamineSheet, place: str, remedy: str) -> str | None:
    """The decimal mark of the numbers that the sheet stores as text."""
    head = islice(_rows(sheet), HEAD_ROWS)
    texts = ((row, cell.strip()) for row, cells in head for cell in cells if isinstance(cell, str))
    return decimal_mark(texts, place, remedy)


def read_sheet(path: Path, request: Request) -> DataTable:
    sheet = open_sheet(path, request.sheet)
    place = f"{path} (sheet {sheet.name!r})"
    mark = request.decimal or text_mark(sheet, place, DECIMAL_REMEDY)
    layout = find_layout(records(sheet, mark), request, place, "Choose another with --sheet.")

    def chunks() -> Iterator[Chunk]:
        rows = islice(records(sheet, mark), layout.start - 1, None)
        while batch := list(islice(rows, chunk_rows(len(layout.names)))):
            yield chunk_of(batch, min(batch[-1][0] / sheet.height, 1))

    kind = f"spreadsheet, sheet {sheet.name!r}"
    return DataTable(path, kind, layout.names, chunks, mark, layout.unnamed, notes=layout.notes)
