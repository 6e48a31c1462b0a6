"""The inner products of lines of digits, in the calls that BLAS runs fastest.

Nothing rounds, in any order of summation: floats add at most BLOCK_ROWS products, and the callers
see to it that their magnitudes sum to less than 2^53. Blocks of rows then add up in int64.
"""

import math
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from lsqverify.exact import blas
from lsqverify.exact.blas import BLOCK_ROWS
from lsqverify.exact.numbers import Floats

Sums = NDArray[np.int64]

_STRIP_LINES = 96
_SMALL_TILE = (12, 96)
_PIECES = 5
"""Of a block. A tile's factors are then small enough for OpenBLAS's direct kernel."""
_MOST_TILED_LINES = 120
"""Past this BLAS's usual kernel, which first copies its factors, is as quick."""
_CACHE_LINE = 8
"""In floats."""


def workspace(*sizes: int) -> list[Floats]:
    """Arrays that start on a cache line if their sizes allow, so no vector load reads two."""
    store = np.empty(sum(sizes) + _CACHE_LINE)
    start = -store.ctypes.data // store.itemsize % _CACHE_LINE
    return [store[low:high] for low, high in pairwise(accumulate(sizes, initial=start))]


def convenient_length(rows: int) -> int:
    """The next length that splits evenly into blocks, and those into aligned pieces."""
    step = _blocks_in(rows) * _PIECES * _CACHE_LINE
    return math.ceil(rows / step) * step


def _blocks_in(rows: int) -> int:
    return math.ceil(rows / BLOCK_ROWS)


def inner_products(left: Floats, right: Floats, upper_only: bool = False) -> Sums:
    """left·rightᵀ, for each matrix in a stack `right`.

    With `upper_only`, entries below the diagonal may be left at zero: see `mirror`.
    """
    height, rows = left.shape[-2:]
    blocks = _blocks_in(rows)
    count = blocks * _PIECES
    is_small = max(height, right.shape[-2]) <= _MOST_TILED_LINES
    if is_small and blas.has_direct_kernel() and rows % count == 0:
        pieces = _tiled(_split(left, count), _split(right, count), _SMALL_TILE, upper_only)
        by_block = pieces.reshape(*pieces.shape[:-3], blocks, _PIECES, height, -1).sum(axis=-3)
    elif rows % blocks == 0:
        # BLAS has a routine for the triangle of a square, and none for that of other products.
        tile_height = _STRIP_LINES if upper_only and right is not left else height
        tile = tile_height, right.shape[-2]
        by_block = _tiled(_split(left, blocks), _split(right, blocks), tile, upper_only)
    else:
        parts = np.s_[..., : rows - rows % BLOCK_ROWS], np.s_[..., rows - rows % BLOCK_ROWS :]
        whole, rest = (inner_products(left[part], right[part]) for part in parts)
        return whole + rest
    sums: Sums = by_block.astype(np.int64)
    return sums[..., 0, :, :] if blocks == 1 else sums.sum(axis=-3)


def mirror(sums: Sums) -> None:
    """Copy what is above the diagonal to below it, a strip at a time to stay in the cache."""
    for top in range(0, sums.shape[-1], _STRIP_LINES):
        strip, end = slice(top, top + _STRIP_LINES), top + _STRIP_LINES
        corner = sums[..., strip, strip]
        np.copyto(corner, corner.mT, where=np.tri(corner.shape[-1], dtype=bool))
        sums[..., end:, strip] = sums[..., strip, end:].mT


def _split(lines: Floats, count: int) -> Floats:
    """Equal runs of rows, along a new axis before the lines."""
    return lines.reshape(*lines.shape[:-1], count, -1).swapaxes(-2, -3)


def _tiled(left: Floats, right: Floats, tile: tuple[int, int], upper_only: bool) -> Floats:
    (height, width), columns_of_right = tile, right.mT
    products = np.zeros((*right.shape[:-2], left.shape[-2], right.shape[-2]))
    for top in range(0, left.shape[-2], height):
        rows = slice(top, top + height)
        for start in range(top if upper_only else 0, right.shape[-2], width):
            columns = slice(start, start + width)
            out = products[..., rows, columns]
            np.matmul(left[..., rows, :], columns_of_right[..., columns], out=out)
    return products
