"""Turn the arrays, lists and frames that users hold into exact matrices, or say why not."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpz
from numpy.typing import NDArray

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import Indices, objects
from lsqverify.problem.formats import (
    BFLOAT16,
    FLOAT64,
    LONGDOUBLE,
    Format,
    common_format,
    format_of,
)
from lsqverify.problem.values import COMPLEX, exact_value


@dataclass(frozen=True)
class Argument:
    matrix: ExactMatrix
    """May share memory with the caller's array."""
    names: tuple[str, ...] | None = None
    format: Format = FLOAT64
    imaginary: ExactMatrix | None = None
    """If the argument is complex. `matrix` then holds the real parts."""

    def _each_part(self, change: Callable[[ExactMatrix], ExactMatrix]) -> "Argument":
        imaginary = self.imaginary and change(self.imaginary)
        return replace(self, matrix=change(self.matrix), imaginary=imaginary)

    def copy(self) -> "Argument":
        return self._each_part(ExactMatrix.copy)

    def take_columns(self, columns: Indices) -> "Argument":
        return self._each_part(lambda part: part.take_columns(columns))

    def rounded(self) -> NDArray[Any]:
        """A read-only array of float64 or complex128."""
        values: NDArray[Any] = self.matrix.floats().view()
        if self.imaginary:
            values = values.astype(np.complex128)
            values.imag = self.imaginary.floats()
        values.flags.writeable = False
        return values


def is_dask(data: Any) -> bool:
    return hasattr(data, "__dask_graph__")


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and hasattr(data, "dtypes")


def read_matrix(data: Any, name: str) -> Argument:
    """A one-dimensional argument is one column."""
    if is_dask(data):  # beside an X that is in memory, so it fits there too
        data = data.compute()
    if isinstance(data, ExactMatrix):
        _require_entries(data.shape, name)
        for block in data.blocks:
            if block.holds_floats:
                _require_finite(block.values, _Places(name, 2))
        return Argument(data)
    if is_frame(data):
        return _read_frame(data, name)
    array = as_array(data, name)
    if array.ndim not in (1, 2):
        raise InputError(f"{name} has the shape {array.shape}. Give a vector or a matrix.")
    _require_entries(array.shape, name)
    label = getattr(data, "name", None)
    return Argument(
        _read_array(array.reshape(len(array), -1), _Places(name, array.ndim)),
        (label,) if isinstance(label, str) and label else None,
        format_held(data) or format_held(array) or FLOAT64,
    )


def read_column(data: Any, name: str, rows: int) -> Argument:
    argument = read_matrix(data, name)
    if argument.matrix.shape != (rows, 1):
        raise wrong_size(argument, name, rows)
    return argument


def wrong_size(argument: Argument, name: str, rows: int) -> InputError:
    found, columns = argument.matrix.shape
    size = f"{found} values" if columns == 1 else f"the shape ({found}, {columns})"
    return InputError(f"{name} has {size}, but X has {rows} rows. Give one value for each row.")


def as_array(data: Any, name: str) -> NDArray[Any]:
    """Without the rounding that NumPy applies to a list or a column of mixed types."""
    if hasattr(data, "toarray"):
        size = math.prod(data.shape)
        limits.require_at_most(size, limits.DENSE_ENTRIES, f"The dense size of {name}", _SMALLER)
        if len(data.shape) == 2:
            limits.require_system(*data.shape)
        data = data.toarray()
    elif np.ma.is_masked(data):
        cell = ", ".join(map(str, np.argwhere(np.ma.getmaskarray(data))[0]))
        raise InputError(f"{name}[{cell}] is masked. Drop the rows with masked cells first.")
    elif hasattr(data, "to_list") and not isinstance(data.dtype, np.dtype):
        data = _series_values(data)
    elif hasattr(data, "detach"):
        data = data.detach().cpu()
        if format_held(data) is BFLOAT16:
            data = data.float()
    if not isinstance(data, list | tuple | range):
        return np.asarray(data, BFLOAT16.dtype if format_held(data) is BFLOAT16 else None)
    if np.ma.MaskedArray in set(map(type, data)):
        for index, row in enumerate(data):
            as_array(row, f"{name}[{index}]")
    try:
        array = objects(data)
        kinds = set(map(type, array.flat))
    except ValueError:
        kinds = {list}
    if kinds & {list, tuple, np.ndarray}:
        raise InputError(f"The rows of {name} differ in length. Give each the same columns.")
    own = format_held(data)
    return array.astype(own.dtype) if own and own is not FLOAT64 else array


def format_held(data: Any) -> Format | None:
    """The format of an array or a column, or the one that all the numbers in a list share."""
    if not isinstance(data, list | tuple):
        return format_of(getattr(data, "dtype", None))
    first = format_held(data[0]) if data else None
    return first if first and all(format_held(entry) is first for entry in data) else None


_LONG_COLUMN = 20_000
"""From so many rows, a copy costs more than anything that it would simplify."""
_SMALLER = "Use fewer rows or columns, or add up lv.Moments of its parts."


def _series_values(series: Any) -> Any:
    """A polars or nullable pandas column, whose own conversion may round integers."""
    kind = str(series.dtype).lower()
    complete_integers = "int" in kind and "128" not in kind and _has_no_gap(series)
    return series.to_numpy() if "float" in kind or complete_integers else series.to_list()


def _has_no_gap(series: Any) -> bool:
    return not (series.has_nulls() if hasattr(series, "has_nulls") else series.hasnans)


@dataclass(frozen=True)
class _Places:
    name: str
    dimensions: int
    labels: tuple[str, ...] | None = None

    def __call__(self, row: int, column: int) -> str:
        if self.labels:
            return f"{self.name}, row {row}, column {self.labels[column]!r}"
        return f"{self.name}[{row}]" if self.dimensions == 1 else f"{self.name}[{row}, {column}]"


def _read_frame(frame: Any, name: str) -> Argument:
    _require_entries(frame.shape, name)
    labels = tuple(map(str, frame.columns))
    cells = getattr(frame, "iloc", frame)
    columns = [as_array(cells[:, j], name) for j in range(len(labels))]
    parts = []
    # Long columns that stand alone get a block each, which spares a copy.
    apart = len(frame) >= _LONG_COLUMN and all(column.flags.contiguous for column in columns)
    for _, group in itertools.groupby(
        range(len(labels)), lambda j: j if apart else columns[j].dtype
    ):
        run = list(group)
        places = _Places(name, 2, tuple(labels[j] for j in run))
        if len(run) == 1:
            array = columns[run[0]][:, None]
        elif len(run) == len(labels) and not columns[0].flags.contiguous:
            array = frame.to_numpy()  # the array that the frame was made from
        else:
            array = np.stack([columns[j] for j in run]).T
        parts.append(_read_array(array, places))
    return Argument(ExactMatrix.hstack(parts), labels, common_format(map(format_held, columns)))


def _require_entries(shape: tuple[int, ...], name: str) -> None:
    if 0 in shape:
        raise InputError(
            f"{name} is empty: its shape is {shape}. Give at least one row and column."
        )


def _require_finite(array: NDArray[Any], places: _Places) -> None:
    step = max(1, (1 << 18) // array.shape[1])  # a mask of the whole array would cost memory
    for start in range(0, len(array), step):
        finite = np.isfinite(array[start : start + step])
        if not finite.all():
            row, column = np.argwhere(~finite)[0].tolist()
            exact_value(array[start + row, column], places(start + row, column))


def _read_array(array: NDArray[Any], places: _Places) -> ExactMatrix:
    kind = array.dtype.kind
    if kind == "f" and array.itemsize <= 8:
        _require_finite(array, places)
        native = array.dtype in (np.float32, np.float64)
        return ExactMatrix.scaled(array if native else array.astype(np.float64))
    if kind == "f":
        _require_finite(array, places)
        return _read_long_doubles(array, places)
    if kind in "biu":
        fits = max(-int(array.min()), int(array.max())) <= 2**53
        if fits and array.dtype == np.int64 and len(array) >= _LONG_COLUMN:
            return ExactMatrix.scaled(array)
        return ExactMatrix.scaled(array.astype(np.float64 if fits else object))
    if kind == "c":
        row, column = np.unravel_index(np.argmax(array.imag != 0), array.shape)
        raise InputError(f"{places(int(row), int(column))} is complex. {COMPLEX}")
    if kind not in "OUT":
        raise InputError(
            f"{places(0, 0)} has the type {array.dtype}, which is not a number. Convert it first: "
            "dates, say, to days or seconds."
        )
    if kind == "O" and _floats_suffice(array):
        return _read_array(array.astype(np.float64), places)
    return _read_objects(array, places)


def _read_long_doubles(array: NDArray[Any], places: _Places) -> ExactMatrix:
    """As integers times a power of two for each column, 32 bits of the significands at a time."""
    fractions, exponents = np.frexp(array)
    least, rounds = exponents.min(axis=0), math.ceil(LONGDOUBLE.bits / 32)
    if (exponents - least).max() + abs(least).max() + 64 * rounds > limits.COLUMN_BITS:
        return _read_objects(array, places)  # which names the cell that is past the limit
    integers = np.zeros(array.shape, dtype=object)
    for _ in range(rounds):
        fractions, whole = np.modf(np.ldexp(fractions, 32))
        integers = (integers << 32) + whole.astype(np.int64).astype(object)
    units = [Fraction(2) ** (int(exponent) - 32 * rounds) for exponent in least]
    return ExactMatrix.scaled(integers << (exponents - least).astype(object), units)


def _floats_suffice(array: NDArray[Any]) -> bool:
    kinds = set(map(type, array.flat))
    if not kinds <= {float, np.float64, np.float32, int, bool}:
        return False
    return int not in kinds or all(abs(v) <= 2**53 for v in array.flat if type(v) is int)


def _read_objects(array: NDArray[Any], places: _Places) -> ExactMatrix:
    values = np.empty(array.shape, dtype=object)
    for column in range(array.shape[1]):
        denominator = fmpz(1)
        for row, cell in enumerate(array[:, column]):
            value = values[row, column] = exact_value(cell, places(row, column))
            denominator = denominator.lcm(value.q)
            if (bits := denominator.bit_length() + value.p.bit_length()) > limits.COLUMN_BITS:
                what = f"At {places(row, column)}, the length in bits over a common denominator"
                limits.require_at_most(bits, limits.COLUMN_BITS, what, "Round the values first.")
    return ExactMatrix.from_rationals(values)
