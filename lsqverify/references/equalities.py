"""What the equalities Cβ = d add to the error bounds, after Eldén, and Cox and Higham.

In the scaled terms of `sensitivity`, with rows of C of about unit norm. Let Z span the null space
of C, and M = Z(ZᵀAᵀAZ)⁺Zᵀ. To first order, with the multipliers λ, other data move x by

    MAᵀ(Δy − ΔA·x) + M(ΔAᵀr − ΔCᵀλ) + (I − MAᵀA)C⁺(Δd − ΔC·x).
"""

import math
from dataclasses import replace

import numpy as np

from lsqverify import limits
from lsqverify.caching import cached_property
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import (
    ONE,
    Floats,
    Indices,
    Rational,
    Rationals,
    binary_exponent,
    for_each,
    objects,
    power_of_two,
    rough_root,
    to_floats,
)
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.problem.data import RowData
from lsqverify.problem.objective import Objective
from lsqverify.references.decompose import matrix_spectrum
from lsqverify.references.spectrum import FULL_DIGITS, Spectrum

_VISIBLE = 1e-12
"""Beside entries of about 1, an SVD in floats gets a few digits of any larger singular value."""
_NOISE = _VISIBLE / 100
"""And none of a smaller one than this."""


def column_squares(objective: Objective) -> Rationals:
    """The squared norms that scale the columns. One that only C uses counts as a typical one."""
    squares, equalities = objective.squares, objective.model.equalities
    if equalities is None or squares.all():
        return squares
    present = np.sort(squares[squares != 0])
    typical = present[len(present) // 2] if len(present) else ONE
    return np.where((squares == 0) & (equalities.squares != 0), typical, squares)


def _largest(matrix: Floats) -> float:
    return float(np.linalg.norm(matrix, 2)) if matrix.size else 0.0


class ScaledEqualities:
    def __init__(self, equalities: RowData, squares: Rationals, y_square: Rational) -> None:
        self.norms = np.where(squares != 0, for_each(rough_root, squares), ONE)
        self._y_norm = rough_root(y_square)
        entries, targets = equalities.design.rationals(), equalities.y.rationals()
        used = (entries != 0).any(axis=1)
        scaled = entries[used] / self.norms
        exponents = [binary_exponent(row.dot(row)) // 2 for row in scaled]
        units = objects([power_of_two(-exponent) for exponent in exponents])[:, None]
        self.rows, self.targets = entries[used] * units, (targets[used] * units)[:, 0]
        """Exactly, in the coefficients' own units."""
        self.matrix = to_floats(scaled * units)
        self.row_norms = np.linalg.norm(self.matrix, axis=1)
        self.positions, self._count = np.flatnonzero(used), len(entries)
        """Of these rows among those given. Rows of zeros are left out."""

    @cached_property
    def condition(self) -> float:
        """Infinite if a row is redundant."""
        spectrum = self.spectrum(np.arange(len(self.norms)))
        return spectrum.condition if spectrum.rank == self._count else math.inf

    def residuals(self, coef: Rationals) -> Floats:
        """Cx − d."""
        return to_floats(((self.rows * coef).sum(axis=1) - self.targets) / self._y_norm)

    def unscaled_sizes(self, coef: Rationals) -> Floats:
        """Each ‖Cᵢ‖‖β‖, as a solver that does not scale the columns sees it."""
        size = rough_root(coef.dot(coef)) / self._y_norm
        return to_floats(objects([rough_root(row.dot(row)) * size for row in self.rows]))

    def gram(self, columns: Indices) -> ScaledMatrix:
        rows = ExactMatrix.from_rationals(self.rows)
        return RowData(rows, ExactMatrix.zeros(rows.rows, 1)).hessian(columns)

    def scaled_spectrum(self, gram: ScaledMatrix, columns: Indices, rank: int) -> Spectrum:
        units = gram.row_units / self.norms[columns]
        scaled = replace(gram, row_units=units, column_units=units)
        return matrix_spectrum(scaled, rank, False, FULL_DIGITS)

    def spectrum(self, columns: Indices) -> Spectrum:
        """Of C on these columns, with its exact rank."""
        _, values, vectors = np.linalg.svd(self.matrix[:, columns], full_matrices=False)
        rank = len(values)
        if values[-1] < _VISIBLE:
            gram = self.gram(columns)
            rank = NormalEquations(gram, np.ones(len(columns), dtype=bool)).rank
            if (values[:rank] < _VISIBLE).any():
                return self.scaled_spectrum(gram, columns, rank)
        return Spectrum(np.log2(values[:rank]), vectors[:rank].T)


class Restriction:
    """The design on some columns, along the moves that keep the equalities."""

    def __init__(
        self, equalities: ScaledEqualities, objective: Objective, columns: Indices
    ) -> None:
        remedy = "Under equalities, so many can be checked only if most are held at zero."
        limits.require_at_most(len(columns) - 1, limits.SYSTEM_SIZE, "The columns in use", remedy)
        gram = objective.hessian(columns) + equalities.gram(columns)
        self.equations = NormalEquations(gram, objective.penalised[columns])
        stacked = equalities.scaled_spectrum(gram, columns, self.equations.rank)
        self.stacked = stacked.placed(columns, objective.size)
        """Of A over C. Its null vectors change neither the fit nor the equalities."""
        rows = equalities.spectrum(columns).placed(columns, objective.size)
        self._inverse, self._size = rows.vectors / rows.values, np.linalg.norm(equalities.matrix)
        self.spectrum = self._reduced(rows)
        """Of AZ."""
        factor, weighted = self._factor, self.spectrum.vectors / self.spectrum.values
        lift = self._inverse - weighted @ ((factor @ weighted).T @ (factor @ self._inverse))
        self.coefficient_gains = self._size * np.hypot.reduce(lift, axis=1, initial=0)
        """How far each coefficient moves with C and d, for each unit of the size of x."""
        self.gain, self.fit_gain = (self._size * _largest(each) for each in (lift, factor @ lift))

    @property
    def _factor(self) -> Floats:
        factor: Floats = (self.stacked.vectors * self.stacked.values).T
        return factor

    def _reduced(self, rows: Spectrum) -> Spectrum:
        stacked = self.stacked
        basis = np.linalg.qr(stacked.vectors.T @ rows.vectors, mode="complete")[0][:, rows.rank :]
        if not basis.size:
            return Spectrum(np.zeros(0), stacked.vectors[:, :0])
        _, values, vectors = np.linalg.svd(stacked.values[:, None] * basis, full_matrices=False)
        # By interlacing, those of the stack bound from below the values that floats cannot see.
        least = stacked.log_values[rows.rank :]
        log_values = np.where(values < _NOISE, least, np.log2(values + math.ulp(0)))
        return Spectrum(log_values, stacked.vectors @ basis @ vectors.T)

    def multiplier_term(self, gradient: Floats) -> float:
        """‖C‖‖λ‖, for the multipliers that best balance this gradient."""
        return float(self._size * math.hypot(*(gradient @ self._inverse).tolist()))
