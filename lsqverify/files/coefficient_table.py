"""Complex coefficients, or a column of them for each output, from a file or as typed."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from lsqverify.errors import InputError
from lsqverify.exact.numbers import objects
from lsqverify.files.printouts.coefficients import AnswerFile
from lsqverify.files.printouts.listing import is_count, is_value
from lsqverify.files.tables.text import split
from lsqverify.files.values.parts import is_complex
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


def read_coefficient_table(answer: AnswerFile, problem: Problem) -> NDArray[Any]:
    """In the shape of the problem's coefficients: numerals as typed, or the numbers as stored."""
    if answer.array is not None:
        grid = _Grid(answer.array)
    elif answer.records:
        grid = _from_rows([_with_points(cells) for _, cells in answer.records], answer.place)
    elif answer.document is not None:
        grid = _from_json(answer.document, problem)
    else:
        grid = _from_rows(_rows(answer.text), answer.place)
    values = _arranged(grid, problem)
    if defect := wrong_shape(values.shape, problem.coef_shape):
        raise InputError(f"{answer.place} does not fit the model: {defect}.")
    return values


def _from_json(document: Any, problem: Problem) -> _Grid:
    """Lists of values, an object of names and values, or what `solve --json` prints."""
    if isinstance(document, dict):
        return _Grid(objects(list(document.values())), list(document))
    if not isinstance(document, list) or not all(isinstance(e, dict) for e in document):
        return _Grid(objects(document))
    named = {str(entry.get("name")): entry.get("value") for entry in document}
    values = list(named.values())
    ordered = objects([values[place] for place in coefficient_order(list(named), problem.labels)])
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
    return rows if separator == "," else list(map(_with_points, rows))


def _with_points(cells: list[str]) -> list[str]:
    """Where commas do not part the cells, one in a number is its decimal mark."""
    return [cell.replace(",", ".") if _is_number(cell) else cell for cell in cells]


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
    has_spare_column = values.shape == (problem.columns, (len(outputs) or 1) + 1)
    if has_spare_column and is_count(values[:, 0].tolist()):  # of row numbers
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
