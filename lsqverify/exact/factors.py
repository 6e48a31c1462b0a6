"""The two factors of a product, cut into digits a chunk of rows at a time."""

from collections.abc import Iterator

import numpy as np

from lsqverify.exact.digits import multiply_digits
from lsqverify.exact.layout import Layout, Strip, append_strip, height_of
from lsqverify.exact.lines import workspace
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import ONE, Floats, Mask

_MOST_SUMS, _MOST_LINES, _USUAL_PLACES = 1 << 25, 16_000, 6
"""Limits on memory, which do not apply while the columns have at most that many places."""


class Factors:
    """`left`, and `right` times the weights. Without a `right`, that is `left` again."""

    def __init__(
        self,
        left: ExactMatrix,
        right: ExactMatrix | None,
        weights: ExactMatrix | None,
        skips_zeros: bool,
    ) -> None:
        self.rows, self.is_symmetric = left.rows, right is None
        self.is_square = right is None and weights is None
        """Whether both factors have the same digits."""
        self.left = Layout(left, skips_zeros)
        self.right = Layout(right) if right else self.left
        self._weights = Layout(weights) if weights else None
        self.scale = self._weights.units[0] if self._weights else ONE
        self._layouts = [self.left] if self.is_symmetric else [self.left, self.right]
        self._weighted: list[Strip] = []
        if self._weights:
            self._layouts.append(self._weights)
            for strip in self.right.strips:
                bits = strip.bits + self._weights.strips[0].bits
                append_strip(self._weighted, strip.columns, bits)
        self.right_strips = self._weighted or self.right.strips
        self.heights = [*(layout.height for layout in self._layouts), height_of(self._weighted)]
        """The lines in each buffer of digits."""
        self.missed: Mask = np.zeros(self.rows, dtype=bool)
        """The rows that the digits do not hold. `chunks` marks them, and gives zeros for them."""

    @property
    def is_affordable(self) -> bool:
        usual_sums = _USUAL_PLACES**2 * len(self.left.units) * len(self.right.units)
        return self.left.height * self.right.height <= max(_MOST_SUMS, usual_sums) and all(
            layout.can_cut and layout.height <= max(_MOST_LINES, _USUAL_PLACES * len(layout.units))
            for layout in self._layouts
        )

    def chunks(self, starts: Iterator[int], length: int) -> Iterator[tuple[Floats, Floats, Floats]]:
        """The digits of both factors, and scratch space. The next chunk overwrites all three."""
        sizes = [height * length for height in self.heights]
        scratch, *stores = workspace(max(sizes), *sizes)
        for start in starts:
            rows = slice(start, min(start + length, self.rows))
            count = rows.stop - start
            *buffers, weighted = (
                store[: height * count].reshape(height, count)
                for store, height in zip(stores, self.heights, strict=True)
            )
            for layout, buffer in zip(self._layouts, buffers, strict=True):
                layout.cut(rows, buffer, scratch, self.missed[rows])
            left, right = buffers[0], buffers[0 if self.is_symmetric else 1]
            if self._weights:
                weights = self._weights.strips[0].view(buffers[-1])
                for plain, strip in zip(self.right.strips, self._weighted, strict=True):
                    multiply_digits(weights, plain.view(right), strip.view(weighted), scratch)
                right = weighted
            left[:, np.flatnonzero(self.missed[rows])] = 0
            yield left, right, scratch
