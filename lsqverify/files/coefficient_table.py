"""Complex coefficients, or a column of them for each output, from a file or as typed."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsqverify.errors import InputError
from lsqverify.exact.numbers import objects
from lsqverify.files.opening import reading
from lsqverify.files.printouts.coefficients import names_a_file, read_text
from lsqverify.files.printouts.listing import is_value
from lsqverify.files.request import Request
from lsqverify.files.tables import sheets
from lsqverify.files.tables.formats import ARRAY_READERS, ending, read_columns, require_file
from lsqverify.files.tables.text import split
from lsqverify.files.values.cells import Cells
from lsqverify.files.values.parts import is_complex, is_paired
from lsqverify.grading.answers import wrong_shape
from lsqverify.names import coefficient_order
from lsqverify.problem.problem import Problem

_PADDED_SIGN = re.compile(r"(?<=[0-9.]) *([-+]) *(?=[0-9.]+(?:[eE][-+]?[0-9]+)?(?:[ij]|im)\b)")
_R_INDEX = re.compile(r"\[(,[0-9]+|[0-9]+,)\]|^ *\[[0-9]+\](?= +[-0-9])", re.M)
_BRACKETED = re.compile(r"\s*(?:[\w.]+\()?\[(.*)\](?:,\s*dtype=[\w.]+)?\)?\s*", re.S)


class _Grid(NamedTuple):
    values: NDArray[Any]
    row_names: Sequence[str] = ()
    column_names: Sequence[str] = ()


def read_coefficient_table(argument: str, encoding: str, problem: Problem) -> NDArray[Any]:
    """In the shape of the problem's coefficients: numerals as typed, or the numbers as stored."""
    path, place = Path(argument), argument
    if names_a_file(argument) and ending(path) in ARRAY_READERS:
        grid = _Grid(_stored(path))
    elif names_a_file(argument) and ending(path) in sheets.ENDINGS:
        require_file(path)
        records = sheets.records(sheets.open_sheet(path, None), ".")
        grid = _from_rows([list(cells) for _, cells in records], place)
    else:
        text, place = read_text(argument, encoding)
        grid = _from_json(text, problem) or _from_rows(_rows(text), place)
    values = _arranged(grid, problem)
    if defect := wrong_shape(values.shape, problem.coef_shape):
        raise InputError(f"{place} does not fit the model: {defect}.")
    return values


def _stored(path: Path) -> NDArray[Any]:
    if ending(path) != ".npy":
        return np.column_stack(list(map(_numbers, read_columns(path, Request()))))
    require_file(path)
    with reading(path, "a NumPy file"):  # Arrow would widen float16, and has no long double
        return np.array(np.load(path, mmap_mode="r"))


def _numbers(cells: Cells) -> Any:
    if not is_paired(cells):
        return cells.to_numpy(zero_copy_only=False)
    real, imaginary = map(_numbers, cells.flatten())
    return real + 1j * imaginary


def _from_json(text: str, problem: Problem) -> _Grid | None:
    """What `solve --json` prints, or an object of names and values."""
    try:
        document = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
    except (ValueError, RecursionError):
        return None
    if not isinstance(document, dict):
        return None
    document = document.get("coefficients", document.get("coef", document))
    if isinstance(document, dict):
        return _Grid(objects(list(document.values())), list(document))
    if not isinstance(document, list) or not all(isinstance(e, dict) for e in document):
        return _Grid(objects(document))
    named = {str(entry.get("name")): entry.get("value") for entry in document}
    labels = problem.labels
    values = list(named.values())
    ordered = objects([values[place] for place in coefficient_order(list(named), labels)])
    return _Grid(ordered.reshape(problem.coef_shape))


def _rows(text: str) -> list[list[str]]:
    text = _R_INDEX.sub("", _PADDED_SIGN.sub(r"\1", text))
    if listed := _BRACKETED.fullmatch(text):
        nested = "[" in listed[1]  # then a long row may be wrapped
        pieces = re.split(r"\]" if nested else r"[;\n]", listed[1])
        return [re.findall(r"[^\s,\[\]\"']+", row) for row in pieces]
    lines = [line for line in text.splitlines() if line.strip() and line.lstrip()[0] != "#"]
    if len(lines) == 1 and "=" in lines[0].strip(" ="):  # a=1+2j, b=3
        return [pair.rsplit("=", 1) for pair in re.split("[,;]", lines[0])]
    if len(lines) == 1:
        return [re.findall(r"[^\s,]+", row) for row in lines[0].split(";")]
    separator = next((mark for mark in ";\t," if mark in "".join(lines[-1:])), " ")
    rows = [cells for _, cells in split(lines, separator)]
    if separator == ",":
        return rows
    # Beside another separator, a comma in a number is its decimal mark.
    return [[c.replace(",", ".") if _is_number(c) else c for c in cells] for cells in rows]


def _is_number(cell: str) -> bool:
    return is_complex(cell) or is_value(cell)


def _from_rows(table: Sequence[Sequence[str]], place: str) -> _Grid:
    rows: list[list[str]] = []
    row_names, header = [], []
    for given in table:
        cells = [cell.strip() for cell in given if cell.strip()]
        # pandas heads unnamed columns 0, 1, …, after an empty cell.
        counting = not rows and list(given) == ["", *map(str, range(len(cells)))]
        start = next((j for j, cell in enumerate(cells) if _is_number(cell)), None)
        if start is None or counting:
            header += cells
        elif all(map(_is_number, cells[start:])):
            rows.append(cells[start:])
            row_names.append(" ".join(cells[:start]))
        else:
            raise InputError(f"{place}: cannot read {' '.join(cells)!r:.80} as a name and numbers.")
    if not rows:
        raise InputError(f"{place} holds no numbers. If it is not UTF-8, give its --encoding.")
    if len(set(map(len, rows))) > 1:  # a vector, wrapped
        rows, row_names = [[cell for row in rows for cell in row]], [""]
    return _Grid(objects(rows), row_names if all(row_names) else (), header)


def _arranged(grid: _Grid, problem: Problem) -> NDArray[Any]:
    values, row_names, column_names = grid
    outputs = problem.outputs or ()
    if values.shape == (problem.columns, (len(outputs) or 1) + 1) and _counts(values[:, 0]):
        values = values[:, 1:]
    if outputs and sorted(row_names) == sorted(outputs) and values.ndim == 2:
        values, row_names, column_names = values.T, column_names[-values.shape[1] :], row_names
    if not outputs:
        if values.size == problem.columns:
            values = values.ravel()
        if len(row_names) != len(values) == len(column_names) > 1:
            row_names = column_names
    elif values.ndim == 2 and sorted(heads := column_names[-values.shape[1] :]) == sorted(outputs):
        values = values[:, [list(heads).index(output) for output in outputs]]
    if row_names and len(row_names) == len(values):
        values = values[coefficient_order(row_names, problem.names)]
    return values


def _counts(cells: NDArray[Any]) -> bool:
    """Whether these are row numbers."""
    return cells.tolist() in [[str(j + first) for j in range(len(cells))] for first in (0, 1)]
