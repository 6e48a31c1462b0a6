"""Complex cells, such as 1+2j or 1 + 2i. Each part is read as a real column of its own."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lsqverify.files.values.cells import Cells, from_numpy, from_strings

_NUMERAL = r"(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eEdD][-+]?[0-9]+)?"
# Arrow and Python both read this. The real part is absent from a cell such as 2j.
_COMPLEX = (
    rf'^[\s"(]*(?:(?P<real>[-+]?{_NUMERAL}) *(?P<sign>\+-|[-+]) *|(?P<lone>[-+]?))'
    rf'(?P<imaginary>{_NUMERAL})(?:[ij]|im)[\s")]*$'
)
_PARTS = ["real", "imaginary"]
_PATTERN = re.compile(_COMPLEX)


def is_complex(cell: str) -> bool:
    return bool(_PATTERN.match(cell))


def imaginary_name(name: str) -> str:
    return f"Im({name})"


def paired(real: Cells, imaginary: Cells) -> Cells:
    """How a file's complex column is held, as Arrow has no complex type."""
    return pa.StructArray.from_arrays([real, imaginary], _PARTS)


def from_complex(values: NDArray[Any]) -> Cells:
    return paired(from_numpy(values.real), from_numpy(values.imag))


def is_paired(cells: Cells) -> bool:
    return bool(pa.types.is_struct(cells.type) and [f.name for f in cells.type] == _PARTS)


def holds_complex(cells: Cells) -> bool:
    if not pa.types.is_string(cells.type):
        return is_paired(cells)
    return bool(pc.any(pc.match_substring_regex(cells, _COMPLEX)).as_py())


def parts_of_cells(cells: Cells) -> tuple[Cells, Cells]:
    """The real and the imaginary parts. A cell that is not complex is its own real part."""
    if is_paired(cells):
        real, imaginary = cells.flatten()
        return real, imaginary
    if pa.types.is_floating(cells.type):
        return cells, pc.subtract(cells, cells)
    real, sign, lone, imaginary = pc.extract_regex(cells, _COMPLEX).flatten()
    nothing, zero = from_strings(["", "0"])
    signed = pc.binary_join_element_wise(
        pc.replace_substring(sign, "+", ""), lone, imaginary, nothing
    )
    real = pc.if_else(pc.equal(real, nothing), zero, real)
    return pc.coalesce(real, cells), pc.coalesce(signed, zero)
