"""Prove that the equalities can be met within the bounds, or say which of them conflict."""

from collections.abc import Sequence

import numpy as np

from lsqverify.errors import InputError
from lsqverify.exact.numbers import Indices, filled
from lsqverify.kernel.pieces import Pieces
from lsqverify.kernel.program import Optimum, Program, Search, require_optimal
from lsqverify.phrases import joined
from lsqverify.problem.data import RowData
from lsqverify.problem.model import Box

_MOST_TRIMMED = 30
"""A conflict among more rows is reported as it was found, which may be more than it needs."""
_LISTED = 8


def require_feasible(equalities: RowData, box: Box, names: Sequence[str], search: Search) -> None:
    def nearest(rows: Indices) -> tuple[Indices, Optimum]:
        """The least ‖d − Cβ‖ on these rows. The rows that it misses cannot all be met."""
        part = RowData(equalities.design.take_rows(rows), equalities.y.take_rows(rows))
        program = Program(part, Pieces(filled(part.size), box), box.bounded)
        optimum = require_optimal(program, search(program))
        missed = part.design.times(optimum.coef).rationals() != part.y.rationals()
        return rows[np.flatnonzero(missed)], optimum

    rows, optimum = nearest(np.arange(equalities.design.rows))
    if not len(rows):
        return
    for row in rows if len(rows) <= _MOST_TRIMMED else ():
        if len(rows) > 1 and len((trial := nearest(rows[rows != row]))[0]):
            rows, optimum = trial
    # A nonzero gradient is a bound that keeps the residual from falling.
    bounds = [
        f"the {'upper' if optimum.gradient[j] > 0 else 'lower'} bound on {names[j]}"
        for j in np.flatnonzero(optimum.gradient).tolist()
    ]
    listed = _listed([*(f"row {row} of the equalities" for row in rows), *bounds])
    raise InputError(
        f"The constraints are infeasible: no coefficients meet {listed}. Rows count from 0. "
        "Values are taken exactly, so rows that agree only up to rounding conflict: drop one."
    )


def _listed(items: list[str]) -> str:
    if len(items) > _LISTED:
        items = [*items[:_LISTED], f"{len(items) - _LISTED} more"]
    return joined(items)
