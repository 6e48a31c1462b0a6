"""Complex values, and the real problem of twice the size that stands for a complex one.

A vector becomes Re z₁, Im z₁, Re z₂, …, and an entry a + bi of a matrix the block [a −b; b a].
Sums of squares and products are then the same in both.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import Indices
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.problem.inputs import Argument, as_array, format_held, is_dask, is_frame, read_matrix


def read_real_or_complex(data: Any, name: str) -> Argument:
    if isinstance(data, Argument):
        return data
    if is_dask(data):  # beside an X that is in memory, so it fits there too
        data = data.compute()
    if isinstance(data, ExactMatrix):
        return read_matrix(data, name)
    if is_frame(data):
        cells = getattr(data, "iloc", data)
        if not any(str(kind).lower().startswith(("complex", "object")) for kind in data.dtypes):
            return read_matrix(data, name)
        columns = [as_array(cells[:, j], name) for j in range(len(data.columns))]
        common = len({column.dtype for column in columns}) == 1  # others would round integers
        array = np.stack([c if common else c.astype(object) for c in columns], axis=1)
        names: tuple[str, ...] | None = tuple(map(str, data.columns))
    else:
        array, label = as_array(data, name), getattr(data, "name", None)
        names = (label,) if isinstance(label, str) and label else None
    parts = complex_parts(array)
    if parts is None:
        argument = read_matrix(data if names else array, name)
        return replace(argument, format=format_held(data) or argument.format)
    real, imaginary = (read_matrix(part, name) for part in parts)
    return replace(real, names=names, imaginary=imaginary.matrix)


def complex_parts(array: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """None for an array of a real type."""
    if array.dtype.kind == "c":
        return array.real, array.imag
    if array.dtype != object or not any(map(_is_complex, set(map(type, array.flat)))):
        return None
    real, imaginary = array.copy(), np.zeros(array.shape, dtype=object)
    for index, value in np.ndenumerate(array):
        if _is_complex(type(value)):
            real[index], imaginary[index] = value.real, value.imag
    return real, imaginary


def _is_complex(kind: type) -> bool:
    return issubclass(kind, complex | np.complexfloating) or kind.__name__ == "mpc"


def embedded_matrix(argument: Argument) -> ExactMatrix:
    parts = argument.matrix, argument.imaginary or ExactMatrix.zeros(*argument.matrix.shape)
    in_floats = all(block.is_plain for part in parts for block in part.blocks)
    real, imaginary = (part.floats() if in_floats else part.rationals() for part in parts)
    entries = np.empty((2 * len(real), 2 * real.shape[1]), dtype=real.dtype)
    entries[::2, ::2], entries[::2, 1::2] = real, -imaginary
    entries[1::2, ::2], entries[1::2, 1::2] = imaginary, real
    return ExactMatrix.scaled(entries) if in_floats else ExactMatrix.from_rationals(entries)


def embedded_vector(argument: Argument) -> ExactMatrix:
    return embedded_matrix(argument).take_columns(np.array([0]))


def embedded_gram(gram: ScaledMatrix, real: Indices, imaginary: Indices) -> ScaledMatrix:
    """That of the embedded columns, from the Gram matrix of their real and imaginary parts.

    The index −1 stands for a part that is zero.
    """
    integers = np.zeros((len(gram.integers) + 1,) * 2, dtype=object)
    integers[:-1, :-1] = gram.integers
    units = np.append(gram.row_units, gram.row_units[0])
    padded = ScaledMatrix(integers, units, units, gram.scale)
    # The rows of real parts hold (a, −b), and those of imaginary parts (b, a).
    top, bottom = np.ravel([real, imaginary], "F"), np.ravel([imaginary, real], "F")
    signs, upper = np.resize([1, -1], len(top)).astype(object), padded.take(top, top)
    signed = replace(upper, stored=upper.integers * np.outer(signs, signs))
    return signed + padded.take(bottom, bottom)
