"""An order of elimination that keeps the factor sparse, and the size that it will have."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from lsqverify.exact.numbers import Indices


@dataclass(frozen=True, eq=False)
class Elimination:
    """All arrays but `order` are indexed by the step at which a column is eliminated."""

    order: Indices
    starts: Indices
    ends: Indices
    """Step j changes later step k only if starts[k] ≤ starts[j] < ends[k]: it is a descendant."""
    column_counts: Indices
    longest_row: int
    """Both of the Cholesky factor."""

    @classmethod
    def of(cls, matrix: Any) -> "Elimination":
        order = _nested_dissection(matrix)
        below = scipy.sparse.tril(matrix[order][:, order], -1, format="coo")
        size, (rows, columns) = len(order), below.coords
        parents = _elimination_tree(rows, columns, size)
        starts, ends, depths = _laid_out(parents)
        # Row i of the factor is the union of the paths up to i from the entries of row i. In the
        # order of the layout, each path is new until it meets the one before it.
        by_place = np.argsort(rows.astype(np.int64) * size + starts[columns])
        rows, columns = rows[by_place], columns[by_place]
        before = np.where(np.diff(rows, prepend=-1), rows, np.roll(columns, 1))
        laid_out_parents = np.empty(size, dtype=np.intp)
        laid_out_parents[starts] = parents
        meetings = _range_maxima(laid_out_parents, starts[before] + 1, starts[columns] + 1)
        paths = np.bincount(starts[columns], None, size) - np.bincount(starts[meetings], None, size)
        sums = np.append(0, np.cumsum(paths))
        longest = np.bincount(rows, depths[columns] - depths[meetings], size).max()
        return cls(order, starts, ends, sums[ends] - sums[starts] + 1, int(longest) + 1)


def _nested_dissection(matrix: Any) -> Indices:
    """Columns that meet very many others come last, as the intercept does."""
    import pymetis  # slow to import, and only sparse problems need it

    size = matrix.shape[0]
    graph = scipy.sparse.triu(matrix, 1, format="csr")
    graph = graph + graph.T
    degrees = np.diff(graph.indptr)
    crowded = degrees > 10 * math.sqrt(size)
    others = np.flatnonzero(~crowded)
    graph = graph[others][:, others]
    linked = np.diff(graph.indptr) > 0
    inner, graph = others[linked], graph[linked][:, linked]
    if len(inner):
        parts = (part.astype(pymetis.zero_copy_dtype()) for part in (graph.indptr, graph.indices))
        inner = inner[np.asarray(pymetis.nested_dissection(pymetis.CSRAdjacency(*parts))[0])]
    last = np.flatnonzero(crowded)
    return np.concatenate([others[~linked], inner, last[np.argsort(degrees[last], kind="stable")]])


def _elimination_tree(rows: Indices, columns: Indices, size: int) -> Indices:
    """Each step's parent, or `size` for a root. Only the edges of a spanning tree join anything."""
    edges = scipy.sparse.csgraph.minimum_spanning_tree(
        scipy.sparse.csr_array((rows * 1.0, (rows, columns)), (size, size))
    )
    parents, tops = [size] * size, list(range(size))
    for row, top in zip(*(part.tolist() for part in edges.tocoo().coords), strict=True):
        while tops[top] != top:
            tops[top] = tops[tops[top]]
            top = tops[top]
        parents[top] = tops[top] = row
    return np.array(parents)


def _laid_out(parents: Indices) -> tuple[Indices, Indices, Indices]:
    """Where each subtree starts and ends if every step precedes its descendants, and its depth."""
    size, above = len(parents), parents.tolist()
    sizes, offsets, depths = [1] * (size + 1), [0] * size, [0] * (size + 1)
    for step, parent in enumerate(above):
        offsets[step] = sizes[parent]
        sizes[parent] += sizes[step]
    starts = [-1] * (size + 1)
    for step in reversed(range(size)):
        starts[step], depths[step] = starts[above[step]] + offsets[step], depths[above[step]] + 1
    return np.array(starts[:-1]), np.add(starts[:-1], sizes[:-1]), np.array(depths)


def _range_maxima(values: Indices, starts: Indices, stops: Indices) -> Indices:
    """Two windows whose width is a power of two cover each range."""
    maxima, levels = np.empty(len(starts), dtype=np.intp), np.frexp(stops - starts)[1] - 1
    for level in range(levels.max(initial=-1) + 1):
        width, chosen = 1 << level, np.flatnonzero(levels == level)
        maxima[chosen] = np.maximum(values[starts[chosen]], values[stops[chosen] - width])
        values = np.maximum(values[:-width], values[width:])
    return maxima
