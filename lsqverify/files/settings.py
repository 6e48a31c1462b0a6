"""The vectors and matrices of options such as --lower and --tikhonov: typed, or in a file."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from lsqverify.errors import InputError
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.files.request import Request
from lsqverify.files.tables.formats import read_columns, require_file
from lsqverify.files.tables.text import open_text
from lsqverify.files.values import decimals
from lsqverify.files.values.cells import Cells, from_numpy, from_strings
from lsqverify.files.values.notations import read_numbers
from lsqverify.files.values.parts import holds_complex, parts_of_cells
from lsqverify.files.values.readings import DECIMAL, survey
from lsqverify.names import Names
from lsqverify.problem.inputs import Argument

_TYPED = re.compile(r"([-+.,;0-9eEij\s\[\]()]|inf|Inf)+")
_ONE_ROW = 100_000
"""Characters. A shorter file of one row is read as if typed: a row alone shows no separator."""


def is_file_name(text: str) -> bool:
    return not _TYPED.fullmatch(text) and (os.path.exists(text) or "=" not in text)


def _columns(text: str, option: str) -> list[Cells]:
    """Typed, a matrix is written 1,-1,0; 0,1,-1."""
    if is_file_name(text):
        require_file(path := Path(text))
        with open_text(path, Request.encoding) as (file, _):
            line = file.read(_ONE_ROW)
        if len(line) == _ONE_ROW or not _TYPED.fullmatch(line) or set(line.strip()) & set("\n;"):
            return read_columns(path, Request())
        text = line
    rows = [re.findall(r"[^\s,\[\]]+", row) for row in text.split(";") if row.strip()]
    if len(set(map(len, rows))) != 1 or not rows[0]:
        raise InputError(f"The rows of {option} differ in length. Write them as 1,-1,0; 0,1,-1.")
    return [from_strings(column) for column in zip(*rows, strict=True)]


def _joined(columns: list[Cells], option: str) -> Cells:
    if len({column.type for column in columns}) > 1:
        raise InputError(f"The columns of {option} are of different types. Save one matrix.")
    return pa.concat_arrays(columns)


def read_each(text: str, option: str, slopes: Sequence[str], default: str) -> Any:
    """One number for all slopes, one for each in order, or some by name: dose=0,age=-1."""
    if "=" in text and not is_file_name(text):
        values, lookup = [default] * len(slopes), Names(slopes, "slope", "The model")
        pairs = r"(.+?)=\s*([^,=]+)(?:,|$)"
        if re.sub(pairs, "", text).strip():
            raise InputError(f"Cannot read {option} {text!r:.80}. Write it as dose=0,age=-1.")
        for name, value in re.findall(pairs, text):
            values[lookup.index(name.strip())] = value.strip()
        return values
    if not os.path.exists(text) and not set(text) & set(",;./\\ "):
        return text  # a Problem says what is wrong with a word
    columns = _columns(text, option)
    if len(columns) > 1 and len(columns[0]) > 1:
        raise InputError(f"{option} is a matrix. Give one number, or one for each slope.")
    values = _joined(columns, option).to_pylist()
    return values[0] if len(values) == 1 else values


def read_matrix_option(text: str, option: str, width: int | None = None) -> Argument:
    """Exactly. A vector, standing or lying, is cut into rows of `width`."""
    columns = _columns(text, option)
    cells, shape = _joined(columns, option), (len(columns[0]), len(columns))
    if (width == 1 and shape[0] == 1) or shape == (width, 1):
        shape = shape[::-1]
    if not holds_complex(cells):
        return Argument(_matrix(cells, shape, option))
    real, imaginary = (_matrix(part, shape, option) for part in parts_of_cells(cells))
    return Argument(real, imaginary=imaginary)


def _matrix(cells: Cells, shape: tuple[int, int], option: str) -> ExactMatrix:
    """From its columns, end to end. One reading for them all keeps a symmetric matrix so."""
    numbers, _ = read_numbers(cells, ".", None)
    if numbers.unusable.any():
        cell = cells.filter(from_numpy(numbers.unusable))[0].as_py()
        raise InputError(f"{option} holds {cell!r:.40}, which is not a finite number.")
    column = ExactMatrix.scaled(numbers.values[:, None])
    if numbers.typed and (seen := survey(*numbers)).reading == DECIMAL:
        column = decimals.exact_values(numbers, seen, option)
    (block,) = column.blocks
    values, units = block.values.reshape(shape, order="F"), np.repeat(block.units, shape[1])
    return ExactMatrix([replace(block, values=values, units=units)])
