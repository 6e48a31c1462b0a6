"""The objective in floats, with each column and y scaled to unit norm. Nothing here is proved."""

import math

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.digit_matrix import scaled_entries
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import (
    Floats,
    Indices,
    Rationals,
    bit_lengths,
    for_each,
    log2,
)
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.problem.data import RowData
from lsqverify.problem.objective import Objective


def unit_gram(matrix: ScaledMatrix) -> Floats:
    """A positive semidefinite matrix scaled to a unit diagonal; zero columns stay zero."""
    exponents = bit_lengths(matrix.stored.diagonal()) // 2
    gram = scaled_entries(matrix.stored, np.add.outer(exponents, exponents))
    norms = np.sqrt(gram.diagonal())
    norms[norms == 0] = 1
    scaled: Floats = gram / norms / norms[:, None]
    return scaled


def unit_rows(
    design: ExactMatrix, weights: ExactMatrix | None, ridge: Floats
) -> tuple[Floats, Floats, Floats]:
    """√W·X and the diagonal of the ridge rows, over their column norms; and log₂ of the norms."""
    rows, exponents = design.normalised
    shifts = exponents.astype(np.float64)
    if weights is not None:
        small, (exponent,) = weights.normalised
        rows, shifts = rows * np.sqrt(small), shifts + exponent / 2
    with np.errstate(all="ignore"):
        log_squares = np.logaddexp2(np.log2(np.einsum("ij,ij->j", rows, rows)) + 2 * shifts, ridge)
        log_norms = np.where(np.isfinite(log_squares), log_squares / 2, shifts)
        return (
            rows * np.exp2(np.minimum(shifts - log_norms, 1000)),
            np.exp2(ridge / 2 - log_norms),
            log_norms,
        )


class FloatObjective:
    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        self._rows: Floats | None = None
        if rows := objective.wide_rows:
            ridge = for_each(log2, objective.ridge)
            self._rows, self._ridge, self._log_norms = unit_rows(rows.design, rows.weights, ridge)
            y, _, (self._log_y,) = unit_rows(rows.y, rows.weights, np.array([-math.inf]))
            self.b = y[:, 0] @ self._rows
        else:
            self._log_y = log2(objective.yy) / 2 if objective.yy else 0.0
            self._log_norms = np.array([log2(s) / 2 if s else 0.0 for s in objective.squares])
            self.b = self.gradients(objective.b)

    @cached_property
    def _gram(self) -> Floats:
        return unit_gram(self._objective.hessian(self._objective.everything))

    def gradients(self, values: Rationals) -> Floats:
        """Values in the units of the gradient, scaled."""
        return _scaled(values, -self._log_norms - self._log_y)

    def coefficients(self, values: Rationals) -> Floats:
        """Values in the units of the coefficients, scaled."""
        return _scaled(values, self._log_norms - self._log_y)

    def equalities(self, equalities: RowData) -> tuple[Floats, Floats]:
        """C and d in scaled units, with 1 as the largest entry in each row of C."""
        small, exponents = equalities.design.normalised
        logs = np.log2(abs(small)) + exponents - self._log_norms
        tops = np.nan_to_num(logs.max(axis=1), neginf=0)
        values = _scaled(equalities.y.rationals()[:, 0], -tops - self._log_y)
        return np.sign(small) * np.exp2(logs - tops[:, None]), values

    def block(self, columns: Indices) -> Floats:
        if self._rows is None:
            return self._gram[columns][:, columns]
        part = self._rows[:, columns]
        block: Floats = part.T @ part + np.diag(self._ridge[columns] ** 2)
        return block

    def times(self, x: Floats) -> Floats:
        if self._rows is None:
            return self._gram @ x
        product: Floats = (self._rows @ x) @ self._rows + self._ridge**2 * x
        return product


def _scaled(values: Rationals, log_factors: Floats) -> Floats:
    if not values.any():
        return np.zeros(len(values))
    sizes = np.exp2(for_each(lambda value: log2(abs(value)), values) + log_factors)
    signed: Floats = np.where(for_each(lambda value: value < 0, values), -sizes, sizes)
    return signed
