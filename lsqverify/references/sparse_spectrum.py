"""Estimate what the error bounds need of a sparse matrix, from the factor that its proof made.

Nothing that is certified depends on these estimates.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from lsqverify.caching import cached_property
from lsqverify.exact.numbers import Floats, log2
from lsqverify.kernel.sparse.minimiser import SparseMinimiser
from lsqverify.kernel.sparse.system import balanced
from lsqverify.propose.sparse.factors import Decomposition
from lsqverify.references.spectrum import ESTIMATED_DIGITS, Spectrum

_POWER_STEPS = 12
_SAMPLES = 16
"""Of each random estimate. Of a million, the worst is then within a factor of 4."""
_QUICK_CONDITION, _RESIDUAL = 1e3, 1e-3
"""Conjugate gradients then take about 100 steps, and leave three digits of a quadratic form."""
_NUDGE = 1e-14
"""Keeps null vectors that are parallel in floats from making their Gram matrix singular."""
_WIDEST_UNITS = 400
"""In bits. Columns that are smaller still count as this small, so that squares stay finite."""


class SparseSpectrum(Spectrum):
    """Holds the largest and the least nonzero value only, each to about one digit."""

    is_complete = False

    def __init__(self, minimiser: SparseMinimiser, scaled: bool) -> None:
        data, self._equations = minimiser.data, minimiser.equations
        self._matrix, exponents = balanced(data.gram)
        self._used = used = ~self._equations.is_zero
        # The Gram matrix is 4^offset·K·matrix·K, where K holds the factors.
        if scaled:
            self._factors, offset = np.where(used, self._matrix.diagonal(), 1) ** -0.5, 0.0
        else:
            sizes = exponents - data.shifts
            self._factors = np.exp2((sizes - sizes[used].max()).clip(-_WIDEST_UNITS, 0))
            offset = sizes[used].max() + log2(data.scale) / 2
        equations = self._equations
        self._mapping = scipy.sparse.eye_array(data.size, format="csr")[:, equations.independent]
        """From the variables of the factor to those of the matrix."""
        if equations.transform:
            columns = equations.transform[:, equations.independent]
            self._mapping = columns.scaled_floats(exponents, -equations.system.exponents)
        self._null = None
        if vectors := self._equations.null_vectors:
            unchanged = np.zeros(vectors.shape[1], dtype=np.int64)
            null = vectors.scaled_floats(exponents - exponents.max(), unchanged)
            null = scipy.sparse.diags_array(1 / self._factors) @ null
            largest = abs(null).max(axis=0).toarray().ravel()
            self._null = null @ scipy.sparse.diags_array(1 / largest)
        self._random = np.random.default_rng(0)
        (large, top), (inverse, bottom) = map(self._dominant, (self._times, self._inverse_times))
        logs = np.log2([large, min(1 / inverse, large)]) / 2 + offset
        super().__init__(logs, np.column_stack([top, bottom]), ESTIMATED_DIGITS)

    @property
    def rank(self) -> int:
        return self._equations.rank

    def _dominant(self, times: Callable[[Floats], Floats]) -> tuple[float, Floats]:
        vector = self._random.normal(size=len(self._used))
        for _ in range(_POWER_STEPS):
            vector = times(vector)
            size = scipy.linalg.norm(vector, check_finite=False)
            vector /= size
        return float(size), vector

    def _times(self, vector: Floats) -> Floats:
        product: Floats = self._factors * (self._matrix @ (self._factors * vector))
        return product

    def _solved(self, rhs: Floats) -> Floats:
        """For a vector or columns on the independent variables, in the factor's own scaling."""
        solution = self._mapping @ self._equations.system.factor.solve(rhs)
        return self.in_range((solution.T / self._factors).T)

    def _inverse_times(self, vector: Floats) -> Floats:
        return self._solved(self._mapping.T @ (self.in_range(vector).T / self._factors).T)

    @cached_property
    def _null_gram(self) -> Any:
        assert self._null is not None
        gram = self._null.T @ self._null
        nudge = scipy.sparse.diags_array(_NUDGE * gram.diagonal())
        return scipy.sparse.linalg.splu((gram + nudge).tocsc())

    def in_range(self, vector: Floats) -> Floats:
        vector = np.where(self._used, vector.T, 0.0).T
        if self._null is not None:
            for _ in range(2):  # the second round removes what rounding left of the first
                vector = vector - self._null @ self._null_gram.solve(self._null.T @ vector)
        return vector

    def inverse_rows(self) -> tuple[Floats, Floats]:
        """For normal noise ω, C·Lω has the variances Cⱼⱼ, and Cω the variances ‖Cⱼ‖²."""
        factor = self._equations.system.factor
        rhs = np.empty((self.rank, _SAMPLES))
        rhs[factor.order] = factor.lower_times(self._random.normal(size=rhs.shape))
        diagonal = np.square(self._solved(rhs)).mean(axis=1)
        noise = self._random.normal(size=(len(diagonal), _SAMPLES))
        norms = np.square(self._inverse_times(noise)).mean(axis=1)
        # With unit columns, Cⱼⱼ ≥ 1 unless column j takes part in a dependence, and ‖Cⱼ‖ ≥ Cⱼⱼ.
        diagonal = np.maximum(diagonal, np.where(self._equations.aliased, 0, 1))
        return np.sqrt(diagonal), np.maximum(np.sqrt(norms), diagonal)

    def _iterated(self, rhs: Floats, shift: float) -> Floats:
        """(AᵀA + shift·I)⁻¹·rhs by conjugate gradients, which need no second factor."""
        over_shift = scipy.sparse.linalg.LinearOperator(
            self._matrix.shape, lambda vector: self._times(vector) / shift + vector, dtype=float
        )
        solved: Floats = scipy.sparse.linalg.cg(over_shift, rhs, rtol=_RESIDUAL)[0] / shift
        return solved

    def shifted_norm(self, vector: Floats, factor: float, shift: float) -> float:
        size, equations = abs(vector).max(), self._equations
        if not size:
            return 0.0
        unit, ratio = vector / size, np.square(np.float64(shift) / factor)
        if ratio <= self.values[-1] ** 2 / 4:
            solved = self._inverse_times(unit)
        elif ratio >= self.values[0] ** 2 / _QUICK_CONDITION:
            solved = self._iterated(unit, ratio)
        else:
            others = np.delete(np.arange(len(unit)), equations.independent)
            order = np.append(equations.independent[equations.system.factor.order], others)
            # Floats cannot factor below the proof's own shift.
            diagonal = np.maximum(ratio / self._factors**2, equations.system.factor.shift)
            shifted = Decomposition(self._matrix, order, diagonal)
            solved = shifted.solve(unit / self._factors) / self._factors
        return float(size * np.sqrt(abs(unit @ solved)) / factor)
