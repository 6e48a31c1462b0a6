"""Cut floats and Python ints into places of 20 bits. The digits are not yet carried."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqverify.exact.numbers import Floats, Integers

PLACE_BITS = 20
NO_EXPONENT = -(1 << 30)
"""The exponent of zero."""


def shifted(values: Floats, exponents: Any) -> Floats:
    with np.errstate(under="ignore"):
        scaled: Floats = np.ldexp(values, np.asarray(exponents).astype(np.int32))
    return scaled


def cut_floats(values: Floats, shifts: Any) -> Iterator[tuple[int, NDArray[np.int64]]]:
    """Truncation takes bits that are there, so neither scaling nor the subtraction rounds."""
    rest = values.astype(np.float64)
    while rest.any():
        top = np.max(np.frexp(rest)[1] + shifts, where=rest != 0, initial=NO_EXPONENT)
        place = (int(top) - 1) // PLACE_BITS
        exponents = np.asarray(shifts - PLACE_BITS * place)
        digits = np.trunc(shifted(rest, exponents))
        rest -= shifted(digits, -exponents)
        yield place, digits.astype(np.int64)


def cut_integers(values: Integers, shifts: Any) -> Iterator[tuple[int, NDArray[np.int64]]]:
    place = int(np.min(shifts, initial=0)) // PLACE_BITS
    rest = abs(values) << np.asarray(shifts - PLACE_BITS * place).astype(object)
    signs = np.where(values < 0, -1, 1)
    while rest.any():
        word = (rest & ((1 << 3 * PLACE_BITS) - 1)).astype(np.int64)
        if word.any():
            yield place, signs * word
        rest, place = rest >> (3 * PLACE_BITS), place + 3
