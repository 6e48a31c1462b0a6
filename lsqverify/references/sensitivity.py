"""What rounding the data may do to the minimiser: Wedin's first-order bounds.

Everything is in scaled terms: columns of unit norm, and y of unit norm unless it is zero.
Bounds are in units of the unit roundoff.
"""

import math

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.numbers import (
    ONE,
    Floats,
    Indices,
    Mask,
    Rational,
    Rationals,
    log2,
    objects,
    root,
    rough_root,
    to_floats,
)
from lsqverify.exact.rounding import bits_for
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.problem.objective import objective_of
from lsqverify.problem.problem import Problem
from lsqverify.references.decompose import matrix_spectrum, problem_spectrum
from lsqverify.references.solution import solution_of, sparse_solution_of
from lsqverify.references.spectrum import Spectrum

_SPECTRUM_DIGITS = 4


def norm(vector: Floats) -> float:
    return math.hypot(*vector.tolist())


class ScaledSolution:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.objective = problem, (objective := objective_of(problem))
        self.y_square = objective.yy or ONE
        self.y_norm = float(objective.yy != 0)
        self.scales = objects([rough_root(square / self.y_square) for square in objective.squares])
        self.present = self.scales != 0
        self.coef = self._reference(bits_for(50))
        # Coefficients far larger than y cancel, and their rounding would swamp the residual.
        if (cancelled := log2(abs(self.coef * self.scales).max())) > 60:
            self.coef = self._reference(bits_for(50) + int(cancelled))
        self.x, self.rounded = to_floats(self.coef * self.scales), to_floats(self.coef)
        self.unique = solution_of(problem).minimiser.unique
        self.gradient = objective.gradient(self.coef)
        self.smooth_value = objective.value(self.coef, self.gradient)
        self.residual = root(self.smooth_value / self.y_square)
        self._bounds: dict[bytes, Bounds] = {}

    def _reference(self, bits: int) -> Rationals:
        return solution_of(self.problem).approximation(bits)

    def scaled_gradient(self, gradient: Rationals) -> Floats:
        return to_floats(gradient / (np.where(self.present, self.scales, ONE) * self.y_square))

    def bounds(self, used: np.ndarray | None = None) -> "Bounds":
        """On every column; for a lasso, on those that the reference uses or that are marked."""
        columns = self.objective.everything
        if not self.problem.is_quadratic:
            kept = (self.coef != 0) | ~self.objective.penalised
            columns = np.flatnonzero(kept if used is None else kept | used)
        key = columns.tobytes()
        if key not in self._bounds:
            self._bounds[key] = Bounds(self, columns)
        return self._bounds[key]


class Bounds:
    def __init__(self, solution: ScaledSolution, columns: Indices) -> None:
        self.columns, self._solution = columns, solution
        problem, objective = solution.problem, solution.objective
        self.equations: NormalEquations | None = None
        if problem.is_quadratic:
            spectrum = problem_spectrum(problem, True, _SPECTRUM_DIGITS)
        elif len(columns):
            support = int(np.count_nonzero((solution.coef != 0) | problem.model.free))
            rows = None if problem.model.has_quadratic_penalty else objective.wide_rows
            if rows and len(columns) > max(problem.rows, support):
                # A dense answer: exact null vectors of so many columns would take minutes.
                part = Problem(rows.design.take_columns(columns), rows.y, rows.weights)
                spectrum = problem_spectrum(part, True, _SPECTRUM_DIGITS)
            else:
                hessian = objective.hessian(columns)
                self.equations = NormalEquations(hessian, objective.penalised[columns])
                spectrum = matrix_spectrum(hessian, self.equations.rank, True, _SPECTRUM_DIGITS)
            vectors = np.zeros((objective.size, spectrum.rank))
            vectors[columns] = spectrum.vectors
            spectrum = Spectrum(spectrum.log_values, vectors)
        else:
            spectrum = Spectrum(np.zeros(0), np.zeros((objective.size, 0)))
        self.spectrum, self.independent = spectrum, spectrum.rank == len(columns)
        self.condition = 2.0**spectrum.log_condition if spectrum.log_condition < 1024 else math.inf
        self.frobenius = math.sqrt(max(1, solution.present[columns].sum()))
        self.inverse_norm = float(1 / spectrum.values.min(initial=1))
        with np.errstate(all="ignore"):
            self.size = norm(solution.x if self.independent else self.in_range(solution.x))
            self.data_term = solution.y_norm + self.frobenius * self.size
            self.residual_term = self.frobenius * solution.residual
            self.roots, self.row_norms = spectrum.inverse_rows()
            self.each = self.roots * self.data_term + self.row_norms * self.residual_term
        largest = self.inverse_norm
        self.forward = largest * (self.data_term + largest * self.residual_term)
        self.fit = (
            solution.y_norm + self.frobenius * norm(solution.x) + largest * self.residual_term
        )
        self.squared = largest * largest * self.frobenius * self.data_term
        """What Cholesky on the normal equations may lose."""

    def in_range(self, vector: Floats) -> Floats:
        """The part of a vector that changes the fit."""
        return self.spectrum.in_range(vector)

    @cached_property
    def aliased(self) -> Mask:
        """The coefficients that can move without changing the fit."""
        solution = solution_of(self._solution.problem)
        marks = np.zeros(self._solution.objective.size, dtype=bool)
        if self.independent:
            return marks
        if sparse := sparse_solution_of(self._solution.problem):
            return sparse.sparse.equations.aliased
        if self.equations is None and solution.row_space:
            marks[self.columns] = True
        else:
            null_vectors = (self.equations or solution.equations).null_vectors
            marks[self.columns] = (null_vectors != 0).any(axis=1)
        return marks


def scaled_solution_of(problem: Problem) -> ScaledSolution:
    return problem.derived(ScaledSolution)


def coefficient_conditions(problem: Problem) -> list[Rational | None]:
    """From the certified inverse: a float factor would blur a good coefficient with a bad one."""
    solution = scaled_solution_of(problem)
    bounds, objective = solution.bounds(), solution.objective
    conditions: list[Rational | None] = [None] * problem.columns
    kept = [j for j in bounds.columns if not bounds.aliased[j]]
    if not kept:
        return conditions
    equations = bounds.equations or solution_of(problem).equations
    used, system = bounds.columns[equations.used], equations.system
    norms = objects([rough_root(square) for square in objective.squares[used]])
    factors = norms / system.matrix.row_units
    inverse = system.inverse(200).centres() * np.outer(factors, factors / system.matrix.scale)
    x = abs(solution.coef * solution.scales)
    frobenius = rough_root(ONE * len(used))
    data_term = int(solution.y_norm) + frobenius * rough_root(x.dot(x))
    residual_term = frobenius * rough_root(solution.smooth_value / solution.y_square)
    for position, j in enumerate(used):
        if j in kept:
            row = inverse[position]
            bound = rough_root(row[position]) * data_term + rough_root(row.dot(row)) * residual_term
            conditions[j] = bound / (x[j] or ONE)
    return conditions
