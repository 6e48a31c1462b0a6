"""Where the digits of a matrix's columns lie in a buffer."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lsqverify.exact.digits import MOST_DIGITS, Cutter, cutter_for, multiply_digits, places_for
from lsqverify.exact.matrix import Block, ExactMatrix
from lsqverify.exact.numbers import Floats, Indices, Mask


@dataclass(frozen=True)
class Strip:
    """Where the digits of some columns lie in a buffer, one line of it per place and column."""

    columns: Indices
    bits: int
    start: int

    @property
    def places(self) -> int:
        return int(places_for(self.bits))

    @property
    def lines(self) -> slice:
        return slice(self.start, self.start + self.places * len(self.columns))

    def view(self, buffer: Floats) -> Floats:
        return buffer[self.lines].reshape(self.places, len(self.columns), -1)


class Layout:
    """The digits of a whole matrix: one cutter for each kind of block, one strip per power."""

    def __init__(self, matrix: ExactMatrix, skips_zeros: bool = False) -> None:
        kinds: dict[tuple[str, int], list[tuple[Block, Indices]]] = {}
        start = 0
        for block in matrix.blocks:
            firsts = np.arange(start, start + block.width, block.degree)
            family: str = "f" if block.holds_floats else block.values.dtype.kind
            kinds.setdefault((family, block.degree), []).append((block, firsts))
            start += block.width
        self.units = np.empty(matrix.columns, dtype=object)
        self.strips: list[Strip] = []
        self.cutters: list[tuple[Cutter, list[Strip]]] = []
        for (_, degree), members in kinds.items():
            cutter = cutter_for([block for block, _ in members], skips_zeros)
            firsts = np.concatenate([columns for _, columns in members])
            for power in range(1, degree + 1):
                append_strip(self.strips, firsts + power - 1, cutter.bits * power)
                self.units[firsts + power - 1] = cutter.units**power
            self.cutters.append((cutter, self.strips[-degree:]))

    @property
    def height(self) -> int:
        return height_of(self.strips)

    @property
    def can_cut(self) -> bool:
        return all(strips[0].places <= MOST_DIGITS for _, strips in self.cutters)

    def cut(self, rows: slice, buffer: Floats, scratch: Floats, missed: Mask) -> None:
        for cutter, strips in self.cutters:
            powers = [strip.view(buffer) for strip in strips]
            missed |= cutter.cut(rows, powers[0], scratch)
            for lower, higher in pairwise(powers):
                multiply_digits(powers[0], lower, higher, scratch)


def append_strip(strips: list[Strip], columns: Indices, bits: int) -> None:
    strips.append(Strip(columns, bits, height_of(strips)))


def height_of(strips: list[Strip]) -> int:
    return strips[-1].lines.stop if strips else 0
