"""A matrix as the entries that its file lists. It is expanded only as its rows are asked for."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lsqverify import limits
from lsqverify.files.values.cells import Cells, from_numpy
from lsqverify.files.values.parts import is_paired, paired

_DENSE_REMEDY = "The exact methods are dense; check a smaller part of it."


@dataclass(frozen=True)
class ListedMatrix:
    """Entry k is `cells[k]`, at `rows[k]` and `columns[k]`, counted from 0. The rest are zero."""

    shape: tuple[int, int]
    rows: NDArray[np.int64]
    """In ascending order. No place is listed twice."""
    columns: NDArray[np.int64]
    cells: Cells

    def expanded(self, start: int, stop: int) -> list[Cells]:
        """Each column's cells in these rows."""
        height, width = self.shape
        what = f"The dense size of a {height:,} × {width:,} matrix"
        limits.require_at_most(height * width, limits.DENSE_ENTRIES, what, _DENSE_REMEDY)
        first, last = np.searchsorted(self.rows, [start, stop])
        zero = from_numpy(np.zeros(1))
        zero = (paired(zero, zero) if is_paired(self.cells) else zero).cast(self.cells.type)
        cells = pa.concat_arrays([zero, self.cells[first:last]])
        places = np.zeros((width, stop - start), dtype=np.int32)
        entries = self.columns[first:last], self.rows[first:last] - start
        places[entries] = np.arange(1, len(cells))
        return [cells.take(from_numpy(column)) for column in places]
