"""Moments of Dask collections: one task for each block of rows, then an exact sum."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from lsqverify.errors import InputError
from lsqverify.problem.inputs import as_array, is_dask

Sum = TypeVar("Sum")
_FAN_IN = 16


def dask_moments(
    from_arrays: Callable[..., Sum],
    X: Any,
    y: Any,
    weights: Any,
    sigma: Any,
    intercept: bool,
    degree: int | None,
    names: Sequence[str] | None,
) -> Sum:
    """Runs on the current Dask scheduler. Only the small sums travel between workers."""
    from dask import delayed

    given = {"y": y, "weights": weights, "sigma": sigma}
    columns = {name: column for name, column in given.items() if column is not None}
    if "y" not in columns:
        raise InputError("y is None. Give one value for each row of X.")
    of_block = partial(from_arrays, intercept=intercept, degree=degree, names=names)
    blocks = _aligned_blocks(X, columns)
    parts = [
        delayed(_block_moments)(number, dict(zip(blocks, block, strict=True)), of_block)
        for number, block in enumerate(zip(*blocks.values(), strict=True))
    ]
    while len(parts) > 1:
        parts = [delayed(_total)(parts[k : k + _FAN_IN]) for k in range(0, len(parts), _FAN_IN)]
    moments: Sum | None = parts[0].compute()
    if moments is None:
        raise InputError("X is empty. Give at least one row and column.")
    return moments


def _is_frame(data: Any) -> bool:
    return is_dask(data) and hasattr(data, "divisions")


def _aligned_blocks(X: Any, columns: dict[str, Any]) -> dict[str, list[Any]]:
    """Each argument as delayed blocks that hold the same rows."""
    import dask

    if _is_frame(X):
        # Optimising would fuse Parquet partitions by the columns read, differently for X and y.
        blocks = {"X": X.to_delayed(optimize_graph=False)}
        if all(_is_frame(c) and c.npartitions == X.npartitions for c in columns.values()):
            return blocks | {
                name: c.to_delayed(optimize_graph=False) for name, c in columns.items()
            }
        heights = dask.compute(*map(dask.delayed(len), blocks["X"]))
    else:
        X = _as_array(X, "X")
        heights = X.chunks[0]
        blocks = {"X": _row_blocks(X, heights)}
    for name, column in columns.items():
        array = _as_array(column, name)
        if len(array) != sum(heights):
            raise InputError(
                f"{name} has {len(array)} values, but X has {sum(heights)} rows. "
                "Give one value for each row."
            )
        blocks[name] = _row_blocks(array, heights)
    return blocks


def _as_array(data: Any, name: str) -> Any:
    """A Dask array whose chunks have known heights."""
    import dask.array

    if _is_frame(data):
        data = data.to_dask_array(lengths=True)
    elif not is_dask(data):
        data = dask.array.from_array(as_array(data, name), chunks=-1)
    if getattr(data, "ndim", 0) not in (1, 2):
        raise InputError(f"{name} must be a Dask array or frame with one row per observation.")
    return data.copy().compute_chunk_sizes() if np.isnan(data.shape).any() else data


def _row_blocks(array: Any, heights: tuple[int, ...]) -> list[Any]:
    return list(array.rechunk((heights, -1)[: array.ndim]).to_delayed().ravel())


def _block_moments(number: int, block: dict[str, Any], of_block: Callable[..., Sum]) -> Sum | None:
    if not any(part.shape[0] for part in block.values()):
        return None
    indexes = [part.index for part in block.values() if hasattr(part, "iloc")]
    try:
        if len(indexes) == len(block) and not all(map(indexes[0].equals, indexes)):
            raise InputError("the arguments hold different rows. Take them from one frame.")
        return of_block(**block)
    except InputError as error:
        raise type(error)(f"In block {number}, counting from its first row: {error}") from None


def _total(parts: Sequence[Any]) -> Any:
    present = [part for part in parts if part is not None]
    return sum(present[1:], present[0]) if present else None
