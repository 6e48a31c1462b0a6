"""What a covariance V adds to the error bounds, in the scaled terms of `sensitivity`.

Scale the rows so that V = LLᵀ has a unit diagonal, and let A = L⁻¹X, M = (AᵀA)⁺ and s = V⁻¹r.
A sound solver rounds X, y and V, not A. To first order that moves x by

    MXᵀV⁻¹(Δy − ΔX·x − ΔV·s) + MΔXᵀs.

Both factors are measured, since κ(V) is a worst case that smooth data are far from.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import Floats, Rational, Rationals, objects, power_of_two, root
from lsqverify.problem.problem import Problem
from lsqverify.references.spectrum import Spectrum

_VISIBLE = 1e-15
"""Of λ_min(V). Below this a factor in floats says nothing, and the worst case is taken."""


@dataclass(frozen=True, eq=False)
class Correlation:
    """V with a unit diagonal."""

    row_scales: Floats
    unit: Rational
    """Each variance is this over the square of its row's scale."""
    factor: Floats | None
    gain: float
    """About ‖L⁻¹‖, or more."""
    norm: float
    """About ‖L‖, or more."""

    @property
    def condition(self) -> float:
        return self.gain * self.gain * self.norm * self.norm


def correlation_of(problem: Problem) -> Correlation:
    return (problem.twin or problem).derived(_correlation)


def _correlation(problem: Problem) -> Correlation:
    covariance = problem.observations.covariance
    assert covariance is not None
    floats, exponents = covariance.balanced.floats, covariance.balanced.exponents
    proof, roots = covariance.proof, np.sqrt(floats.diagonal())
    row_scales = np.ldexp(1 / roots, exponents.min() - exponents)
    unit = covariance.unit * power_of_two(2 * int(exponents.min()))
    norm = math.sqrt((abs(floats) @ (1 / roots) / roots).max())
    factor, failed = proof.factor, False
    if proof.transform is not None:  # then the proof's factor is of another matrix
        factor, failed = scipy.linalg.lapack.dpotrf(floats, lower=True)
    factor = factor / roots[:, None]
    least = 0.0 if failed else scipy.linalg.lapack.dpocon(factor, 1.0, "L")[0]
    if least > _VISIBLE:
        return Correlation(row_scales, unit, factor, least**-0.5, norm)
    variances = objects([power_of_two(2 * exponent) for exponent in exponents.tolist()])
    trace = proof.inverse_diagonal_bounds().dot(variances)
    return Correlation(row_scales, unit, None, root(trace), norm)


class Whitening:
    def __init__(
        self, problem: Problem, squares: Rationals, y_square: Rational, x: Floats, residual: float
    ) -> None:
        self._correlation = correlation = correlation_of(problem)
        if correlation.factor is None:
            self._dual_design = None
            columns, y = np.full(len(x), correlation.norm), correlation.norm
            dual = correlation.gain * residual
        else:
            sizes, self._dual_design, dual = self._measured(problem, [*squares, y_square], x)
            columns, y = sizes[:-1], sizes[-1]
        frobenius = math.hypot(*columns.tolist())
        self.data_term = y + frobenius * math.hypot(*x.tolist()) + dual
        """The size of Δy − ΔX·x − ΔV·s."""
        self.residual_term = frobenius * dual
        """The size of ΔXᵀs."""

    def _measured(
        self, problem: Problem, squares: list[Rational], x: Floats
    ) -> tuple[Floats, Floats, float]:
        """The size of the rounding in each column of X and in y; V⁻¹X; and ‖s‖."""
        rows, correlation = problem.observations, self._correlation
        factor = correlation.factor
        assert factor is not None
        table, exponents = ExactMatrix.hstack([rows.design(problem.intercept), rows.y]).normalised
        pairs = zip(exponents.tolist(), squares, strict=True)
        units = [root(power_of_two(2 * e) / (correlation.unit * s)) if s else 0 for e, s in pairs]
        # In the real form of complex data, each row of V stands for two.
        by_row = table.reshape(len(factor), -1) * correlation.row_scales[:, None]
        white = scipy.linalg.solve_triangular(factor, by_row, lower=True, check_finite=False)
        dual = scipy.linalg.solve_triangular(
            factor, white, trans="T", lower=True, check_finite=False
        )
        dual = dual.reshape(table.shape) * units
        # Substitution rounds each product of an entry of L with a whitened value.
        products = white * np.sqrt(np.einsum("ij,ij->j", factor, factor))[:, None]
        sizes = [np.hypot.reduce(each.reshape(table.shape), axis=0) for each in (by_row, products)]
        residual = dual[:, -1] - dual[:, :-1] @ x
        return np.max(sizes, axis=0) * units, dual[:, :-1], math.hypot(*residual.tolist())

    def gains(self, spectrum: Spectrum, roots: Floats) -> tuple[float, Floats]:
        """How far a unit change in y can move the fit, and each coefficient."""
        worst = self._correlation.gain
        if self._dual_design is None or not spectrum.rank:
            return worst, worst * roots
        weighted = spectrum.vectors / spectrum.values
        triangle = np.linalg.qr(self._dual_design @ weighted, mode="r")
        each = np.linalg.norm(triangle @ weighted.T, axis=0)
        return min(float(np.linalg.norm(triangle, 2)), worst), np.fmin(each, worst * roots)
