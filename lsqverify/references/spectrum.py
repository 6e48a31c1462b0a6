"""What the error bounds need to know of a matrix A. With C = (AᵀA)⁺."""

import math
import sys

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.numbers import Floats, Indices

FULL_DIGITS = 11
_SMALLEST_EXPONENT = -240
"""Keeps σ⁻⁴ finite. No digit survives long before that."""
ESTIMATED_DIGITS = 2
"""Of values that come from a few steps of an iteration."""
_SLIGHT = 100
"""A penalty on the intercept so much smaller than the rest changes none of those digits."""


class Spectrum:
    is_complete = True

    def __init__(self, log_values: Floats, vectors: Floats, digits: float = FULL_DIGITS) -> None:
        self.log_values = log_values
        """log₂ of the nonzero singular values, largest first; they may pass the float range."""
        self.vectors = vectors
        """The right singular vectors, as columns."""
        self.digits = digits
        """About how many digits the least value has."""

    @property
    def rank(self) -> int:
        return len(self.log_values)

    @property
    def log_condition(self) -> float:
        return float(self.log_values[0] - self.log_values[-1]) if self.rank else 0.0

    @property
    def condition(self) -> float:
        return 2.0**self.log_condition if self.log_condition < sys.float_info.max_exp else math.inf

    def placed(self, columns: Indices, size: int) -> "Spectrum":
        """With these as the places of A's columns, and zero columns between them."""
        vectors = np.zeros((size, self.rank))
        vectors[columns] = self.vectors
        return Spectrum(self.log_values, vectors)

    @cached_property
    def values(self) -> Floats:
        """As floats, for a matrix with unit columns."""
        values: Floats = np.exp2(np.maximum(self.log_values, _SMALLEST_EXPONENT))
        return values

    def in_range(self, vector: Floats) -> Floats:
        """The part of a vector that changes the fit."""
        return self.vectors @ (vector @ self.vectors)

    def inverse_rows(self) -> tuple[Floats, Floats]:
        """Each √Cⱼⱼ, and each ‖Cⱼ‖."""
        spread = (self.vectors / self.values) ** 2
        return np.sqrt(spread.sum(axis=1)), np.sqrt(spread @ self.values**-2)

    def shifted_norm(self, vector: Floats, factor: float, shift: float) -> float:
        """‖(factor²·AᵀA + shift²·I)^(−½) vector‖, for a vector in the range of Aᵀ."""
        return float(
            np.hypot.reduce(
                vector @ self.vectors / np.hypot(factor * self.values, shift), initial=0
            )
        )


class WideRidgeSpectrum(Spectrum):
    """Of a few rows R over a diagonal D, with no square matrix. Holds the extreme values only.

    (RᵀR + D²)⁻¹ is D⁻¹ΠD⁻¹, where Π is the top left of the projector away from [D⁻¹Rᵀ; I].
    """

    is_complete = False

    def __init__(self, rows: Floats, diagonal: Floats) -> None:
        from scipy.sparse.linalg import LinearOperator, eigsh

        # The intercept gets a penalty far too slight to matter, so that D is regular.
        floor = diagonal[diagonal > 0].min() / (_SLIGHT * np.sqrt(len(diagonal)))
        self._rows, self._diagonal = rows, np.maximum(diagonal, floor)
        self._basis = self._orthogonalised(self._diagonal)
        start = np.random.default_rng(0).normal(size=len(diagonal))
        (large, top), (inverse, bottom) = (
            eigsh(LinearOperator((len(start),) * 2, times, dtype=float), 1, v0=start, tol=1e-3)
            for times in (
                lambda x: (rows @ x) @ rows + diagonal**2 * x,
                lambda x: self._inverse_times(x[:, None])[:, 0],
            )
        )
        logs = np.log2([large[0], 1 / inverse[0]]) / 2
        super().__init__(logs, np.hstack([top, bottom]), ESTIMATED_DIGITS)

    @property
    def rank(self) -> int:
        return len(self._diagonal)

    def _orthogonalised(self, diagonal: Floats) -> Floats:
        stacked = np.vstack([(self._rows / diagonal).T, np.eye(len(self._rows))])
        return np.linalg.qr(stacked)[0].astype(np.float64, copy=False)

    @staticmethod
    def _projected(basis: Floats, columns: Floats) -> Floats:
        """`columns` may leave out the zeros at its foot."""
        projected = basis @ (basis[: len(columns)].T @ -columns)
        projected[: len(columns)] += columns
        return projected

    def _inverse_times(self, columns: Floats) -> Floats:
        scales = self._diagonal[:, None]
        # Projecting twice removes the rounding that the first left along the basis.
        twice = self._projected(self._basis, self._projected(self._basis, columns / scales))
        solved: Floats = twice[: self.rank] / scales
        return solved

    def inverse_rows(self) -> tuple[Floats, Floats]:
        top, squares = self._basis[: self.rank], self._diagonal**2
        leverages = (top**2).sum(axis=1)
        others = ((top @ (top.T / squares @ top)) * top).sum(axis=1)
        diagonal = (1 - leverages) / squares
        norms = np.sqrt(abs((1 - 2 * leverages) / squares + others) / squares)
        # Those differences cancel at a high leverage, which at most 2n columns have.
        high = np.flatnonzero(leverages > 0.5)
        columns = self._inverse_times((np.arange(self.rank)[:, None] == high).astype(float))
        diagonal[high] = columns[high, range(len(high))]
        norms[high] = np.linalg.norm(columns, axis=0)
        return np.sqrt(diagonal), norms

    def shifted_norm(self, vector: Floats, factor: float, shift: float) -> float:
        diagonal = np.hypot(self._diagonal, shift / factor)
        projected = self._projected(self._orthogonalised(diagonal), (vector / diagonal)[:, None])
        return float(np.linalg.norm(projected)) / factor
