"""Inner products of many long vectors at once, on BLAS."""

from collections.abc import Sequence

import numpy as np

from lsqverify.exact import blas
from lsqverify.exact.long import MOST_TERMS, Long
from lsqverify.exact.numbers import Floats, Rationals, objects, power_of_two
from lsqverify.exact.places import PLACE_BITS

_BLOCK = 1 << 12
"""Sums of this many products of digits stay below 2^53."""


def inner_products(left: Sequence[Long], right: Sequence[Long] | None = None) -> Rationals:
    """The exact matrix of left[i]·right[j]. Without `right`, of `left` with itself."""
    blas.require_classical_products()
    length, others = left[0].shape[0], right or left
    assert length <= MOST_TERMS
    places = [sorted({place for v in side for place in v.digits}) for side in (left, others)]
    sums = np.zeros((len(places[0]) * len(left), len(places[1]) * len(others)), dtype=np.int64)
    for start in range(0, length, _BLOCK):
        rows = range(start, min(start + _BLOCK, length))
        first = _stacked(left, places[0], rows)
        second = _stacked(others, places[1], rows) if right else first
        sums += (first @ second.T).astype(np.int64)
    powers = [objects([1 << PLACE_BITS * (place - side[0]) for place in side]) for side in places]
    by_place = sums.reshape(len(places[0]), len(left), len(places[1]), len(others))
    joined = sum(
        powers[1].dot(part.astype(object)) * p for part, p in zip(by_place, powers[0], strict=True)
    )
    products: Rationals = joined * power_of_two(PLACE_BITS * (places[0][0] + places[1][0]))
    return products


def _stacked(vectors: Sequence[Long], places: list[int], rows: range) -> Floats:
    stacked = np.zeros((len(places), len(vectors), len(rows)))
    for column, vector in enumerate(vectors):
        for place, digits in vector.digits.items():
            stacked[places.index(place), column] = digits[rows.start : rows.stop]
    return stacked.reshape(-1, len(rows))
