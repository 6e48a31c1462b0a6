"""How far an answer is from meeting the equalities Cβ = d, row by row.

However C is conditioned, a sound solver misses each row only by the rounding of its terms.
"""

import numpy as np

from lsqverify.exact.numbers import Mask, Rationals, to_floats
from lsqverify.grading import grades
from lsqverify.references.equalities import ScaledEqualities
from lsqverify.references.sensitivity import ScaledSolution, norm


class Feasibility:
    def __init__(
        self, truth: ScaledSolution, equalities: ScaledEqualities, coef: Rationals
    ) -> None:
        self._truth, self._equalities = truth, equalities
        self._misses = abs(equalities.residuals(coef))
        size = max(norm(truth.x), norm(to_floats(coef * truth.scales))) + truth.y_norm
        self._sizes = equalities.row_norms * size
        shares = np.where(self._misses, self._misses / self._sizes, 0)
        self.backward = float(np.nan_to_num(shares, nan=np.inf, posinf=np.inf).max())
        """The least relative change to each row that the answer would meet."""

    def broken(self, tolerance: float) -> tuple[int, ...]:
        """The rows missed by more than this share of their size, with the columns scaled or not."""
        sizes = np.maximum(self._sizes, self._truth.unscaled_equality_sizes)
        rows = self._equalities.positions[~(self._misses <= tolerance * sizes)]
        if self._truth.problem.schema.is_embedded:
            rows = np.unique(rows // 2)
        return tuple(rows.tolist())

    def badly_broken_by(self, errors: Rationals) -> Mask:
        """The coefficients most to blame for each row that is missed by enough to matter.

        They count even on a column so small that they leave the fit alone.
        """
        marks, sizes = np.zeros(len(errors), dtype=bool), self._truth.unscaled_equality_sizes
        for row in self._equalities.rows[(self._misses > grades.MATTERS * sizes) & (sizes > 0)]:
            marks[np.argmax(abs(row * errors))] = True
        return self._truth.moduli(marks.astype(float)) > 0
