"""Between Arrow and NumPy by their buffers.

Arrow's own conversions, of a Python scalar too, import pandas, which takes longer than reading
most files does.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Cells = Any
"""An Arrow array: strings for numbers as they were typed, floats for binary numbers."""
Mask = NDArray[np.bool_]


def from_numpy(values: NDArray[Any]) -> Cells:
    """Of numbers or booleans, in either byte order."""
    values = np.ascontiguousarray(values, dtype=values.dtype.newbyteorder("="))
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(data)])


def from_strings(texts: Sequence[str]) -> Cells:
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(texts), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))
    )


def to_numpy(numbers: Cells) -> NDArray[Any]:
    """A read-only view of numbers without nulls."""
    return np.from_dlpack(numbers)


def flags(mask: Cells) -> Mask:
    return to_numpy(mask.cast(pa.uint8())).view(bool)


def lengths(texts: Cells) -> NDArray[np.int32]:
    return to_numpy(pc.binary_length(texts))


def chosen(cells: Cells, mask: Mask) -> Cells:
    return cells if mask.all() else cells.filter(from_numpy(mask))


def doubles(cells: Cells) -> NDArray[np.float64]:
    """Of floats or plain numerals, with NaN for a null."""
    values = cells.cast(pa.float64())
    return to_numpy(values.fill_null(np.nan) if values.null_count else values)
