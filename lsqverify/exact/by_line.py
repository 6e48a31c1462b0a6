"""Sum the product of every line of digits with every other, and join the places at the end."""

import numpy as np

from lsqverify.exact.blas import BLOCK_ROWS, PASS_ROWS
from lsqverify.exact.digits import join_places
from lsqverify.exact.factors import Factors
from lsqverify.exact.layout import Strip, height_of
from lsqverify.exact.lines import Sums, inner_products, mirror
from lsqverify.exact.numbers import Floats, Integers

_CHUNK_DIGITS = 600_000
"""Digits cut at a time: enough to hide Python's overhead, few enough to stay in the cache."""
_LONGER_FOR_POWERS = 3
"""Powers take many calls on single lines, and short lines would leave threads waiting."""


class ByLine:
    """For any factors. It takes the fewest calls."""

    def __init__(self, factors: Factors) -> None:
        self._factors, self.most_rows = factors, PASS_ROWS
        self.shape = factors.left.height, height_of(factors.right_strips)
        has_powers = any(len(strips) > 1 for _, strips in factors.left.cutters)
        digits = _CHUNK_DIGITS * (_LONGER_FOR_POWERS if has_powers else 1)
        self.longest_chunk = BLOCK_ROWS * max(1, digits // (BLOCK_ROWS * sum(factors.heights)))

    def add(self, sums: Sums, left: Floats, right: Floats, scratch: Floats) -> None:
        sums += inner_products(left, right, upper_only=self._factors.is_square)

    def joined(self, sums: Sums) -> Integers:
        factors = self._factors
        if factors.is_square:
            mirror(sums)
        integers = np.empty((len(factors.left.units), len(factors.right.units)), dtype=object)
        for i, first in enumerate(factors.left.strips):
            for j, second in enumerate(factors.right_strips):
                if not factors.is_symmetric or i <= j:
                    self._join(sums, first, second, integers, factors.is_symmetric and i == j)
        return integers

    def _join(self, sums: Sums, first: Strip, second: Strip, out: Integers, triangle: bool) -> None:
        shape = len(first.columns), len(second.columns)
        digits = sums[first.lines, second.lines].reshape(first.places, shape[0], -1, shape[1])
        i, j = (
            np.tri(shape[0], dtype=bool).nonzero() if triangle else np.indices(shape).reshape(2, -1)
        )
        if self._factors.rows * min(first.places, second.places) > PASS_ROWS:
            digits = digits.astype(object)  # the sums by place could pass 2^63
        places = np.zeros((first.places + second.places - 1, *shape), dtype=digits.dtype)
        for place, part in enumerate(digits):
            places[place : place + second.places] += part.transpose(1, 0, 2)
        values = join_places(places[:, i, j])
        out[first.columns[i], second.columns[j]] = values
        if self._factors.is_symmetric:
            out[second.columns[j], first.columns[i]] = values
