"""What rounding the data may do to the minimiser: Wedin's first-order bounds.

Everything is in scaled terms: columns of unit norm, and y of unit norm unless it is zero.
Bounds are in units of the unit roundoff.
"""

import math

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.numbers import (
    ONE,
    ZERO,
    Floats,
    Indices,
    Mask,
    Rational,
    Rationals,
    log2,
    objects,
    power_of_two,
    root,
    rough_root,
    signs_of,
    to_floats,
)
from lsqverify.exact.rounding import bits_for
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.problem.objective import objective_of
from lsqverify.problem.problem import Problem
from lsqverify.references.decompose import matrix_spectrum, problem_spectrum
from lsqverify.references.equalities import Restriction, ScaledEqualities, column_squares
from lsqverify.references.solution import solution_of, sparse_solution_of
from lsqverify.references.spectrum import Spectrum
from lsqverify.references.whitening import Whitening

_REFERENCE_BITS = bits_for(50)
_SPECTRUM_DIGITS = 4
_CANCELLED = power_of_two(-200)
"""Of a square. What is left of terms that cancel so far may be the reference's own rounding."""
_CANCELLED_BITS = 60
"""Coefficients so much larger than y cancel, and their rounding would swamp the residual."""


def norm(vector: Floats) -> float:
    return math.hypot(*vector.tolist())


class ScaledSolution:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.objective = problem, (objective := objective_of(problem))
        self.squares = column_squares(objective)
        self.present = self.squares != 0
        self.y_norm = 1.0 if objective.yy else 0.0
        self._scale_by(objective.yy or ONE)
        self._solve(_REFERENCE_BITS)
        if not problem.is_quadratic and (forced := self._forced_square()) > objective.yy:
            self.y_norm = 1.0
            self._scale_by(forced)
        self.x = to_floats(self.coef * self.scales)
        if abs(self.x).max() > 2.0**_CANCELLED_BITS:
            self._solve(_REFERENCE_BITS + int(log2(abs(self.coef * self.scales).max())))
        self.rounded = to_floats(self.coef)
        self.unique = solution_of(problem).minimiser.unique
        self.residual = root(self.smooth_value / self.y_square)
        self._bounds: dict[bytes, Bounds] = {}

    def _scale_by(self, y_square: Rational) -> None:
        self.y_square = y_square
        self.scales = objects([rough_root(square / y_square) for square in self.squares])

    def _solve(self, bits: int) -> None:
        self.coef, box = solution_of(self.problem).approximation(bits), self.problem.model.box
        # A bound such as 1/10 is exact in the minimiser, and was rounded with it.
        for bound, given in ((box.lower, box.has_lower), (box.upper, box.has_upper)):
            for j in np.flatnonzero(given):
                if abs(self.coef[j] - bound[j]) <= abs(bound[j]) * power_of_two(2 - bits):
                    self.coef[j] = bound[j]
        self.smooth_value, self.gradient = self.objective.evaluate(self.coef)

    def _forced_square(self) -> Rational:
        """Constraints may force a fit far larger than y, even where y = 0. It then sets the scale.

        That is the residual's size, or else, where all that is forced cancels, that of the terms.
        """
        terms: Rational = (self.coef * self.coef).dot(self.squares)
        model, left = self.problem.model, max(self.smooth_value, self.objective.yy)
        zero_is_allowed = not model.equalities and model.box.contains(self.coef * 0)
        return terms if left < _CANCELLED * terms and not zero_is_allowed else self.smooth_value

    def scaled_gradient(self, gradient: Rationals) -> Floats:
        return to_floats(gradient / (np.where(self.present, self.scales, ONE) * self.y_square))

    def moduli(self, values: Floats) -> Floats:
        """|values|. In the real form of complex data, both parts get their coefficient's."""
        if not self.problem.schema.is_embedded:
            return abs(values)
        return np.repeat(np.hypot(values[::2], values[1::2]), 2)

    def larger_parts(self, values: Rationals) -> Rationals:
        """As `moduli` to within √2, and exact."""
        sizes: Rationals = abs(values)
        if not self.problem.schema.is_embedded:
            return sizes
        return np.repeat(np.maximum(sizes[::2], sizes[1::2]), 2)

    @cached_property
    def is_zero(self) -> Mask:
        zero: Mask = self.larger_parts(self.coef) == 0
        return zero

    @cached_property
    def held(self) -> Mask:
        """The coefficients that a bound or an L1 penalty keeps in place."""
        model, coef = self.problem.model, self.coef
        box = model.box
        at_bound = box.lower_is(np.equal, coef) | box.upper_is(np.equal, coef)
        held: Mask = at_bound | ((coef == 0) & (model.lasso != 0))
        return held

    @cached_property
    def equalities(self) -> ScaledEqualities | None:
        rows = self.problem.model.equalities
        if rows is None or not rows.squares.any():
            return None
        return ScaledEqualities(rows, self.squares, self.y_square)

    @cached_property
    def unscaled_equality_sizes(self) -> Floats:
        assert self.equalities is not None
        return self.equalities.unscaled_sizes(self.coef)

    @cached_property
    def whitening(self) -> Whitening | None:
        if not self.problem.is_generalised:
            return None
        return Whitening(self.problem, self.squares, self.y_square, self.x, self.residual)

    @cached_property
    def target_size(self) -> float:
        """‖y‖, and the terms of L·prior, which are rounded even if they cancel."""
        model, prior = self.problem.model, self.problem.settings.prior
        size = self.y_norm
        if absorbed := self.problem.absorbed:  # y is rounded before the effects are taken out
            size = root(absorbed.raw.data(False).yy / self.y_square)
        if prior is None or model.tikhonov is None:
            return size
        terms = prior.matrix.rationals()[:, 0] ** 2 * model.tikhonov.squares[model.is_slope]
        return size + root(terms.sum() / self.y_square)

    def bounds(self, moved: Mask | None = None) -> "Bounds":
        """On the columns that the reference does not hold in place, and those that are marked."""
        columns = self.objective.everything
        if not self.problem.is_quadratic:
            columns = np.flatnonzero(~self.held if moved is None else ~self.held | moved)
        key = columns.tobytes()
        if key not in self._bounds:
            self._bounds[key] = bounds = Bounds(self, columns)
            if self.equalities and self.held[columns].any():
                bounds.cover(self.bounds())  # On fewer columns, C may be worse conditioned.
        return self._bounds[key]


class Bounds:
    """How far rounding can move the fit (`fit`), x (`forward`) and each coefficient (`each`)."""

    def __init__(self, solution: ScaledSolution, columns: Indices) -> None:
        self.columns, self._solution = columns, solution
        self.equations: NormalEquations | None = None
        self.restriction: Restriction | None = None
        if solution.equalities and len(columns):
            self.restriction = Restriction(solution.equalities, solution.objective, columns)
            self.equations = self.restriction.equations
            self._whole, self.spectrum = self.restriction.stacked, self.restriction.spectrum
        else:
            self._whole = self.spectrum = self._spectrum()
        self.rank = self._whole.rank
        self.independent = self.rank == len(columns)
        self.inverse_norm = float(1 / self.spectrum.values.min(initial=1))
        self.condition = self.spectrum.condition
        if self.restriction:
            self.condition = self.inverse_norm * float(self._whole.values.max(initial=1))
        outside = solution.x.copy()
        outside[columns] = 0
        used = solution.present[columns].sum() + np.count_nonzero(outside)
        self.frobenius = math.sqrt(max(1, used))
        if absorbed := solution.problem.absorbed:
            # A solver rounds the columns as they are given, before it takes the effects out.
            objective, present = solution.objective, solution.present
            given = absorbed.raw.data(False).squares + objective.ridge
            shares = given[present] / objective.squares[present]
            self.frobenius = max(self.frobenius, root(shares.sum(initial=ZERO)))
        with np.errstate(all="ignore"):
            self.size = norm(
                solution.x if self.independent else self.in_range(solution.x) + outside
            )
            self._combine()

    def _spectrum(self) -> Spectrum:
        solution, columns = self._solution, self.columns
        problem, objective = solution.problem, solution.objective
        if problem.is_quadratic:
            return problem_spectrum(problem, True, _SPECTRUM_DIGITS)
        if not len(columns):
            return Spectrum(np.zeros(0), np.zeros((objective.size, 0)))
        support = int(np.count_nonzero(~solution.held))
        rows = None if problem.model.has_quadratic_penalty else objective.wide_rows
        if rows and len(columns) > max(problem.rows, support):
            # A dense answer: exact null vectors of so many columns would take minutes.
            part = Problem(rows.design.take_columns(columns), rows.y, rows.weights)
            spectrum = problem_spectrum(part, True, _SPECTRUM_DIGITS)
        else:
            hessian = objective.hessian(columns)
            self.equations = NormalEquations(hessian, objective.penalised[columns])
            spectrum = matrix_spectrum(hessian, self.equations.rank, True, _SPECTRUM_DIGITS)
        return spectrum.placed(columns, objective.size)

    def _combine(self) -> None:
        """Rounding acts on the fit through the data term, and on the gradient through the other."""
        solution, largest = self._solution, self.inverse_norm
        self.roots, self.row_norms = self.spectrum.inverse_rows()
        self.data_term = solution.target_size + self.frobenius * self.size
        self.each = self.roots * self.data_term
        self.added_data = self.added_residual = 0.0
        """What a covariance and equalities add to the two terms."""
        if whitening := solution.whitening:
            gain, gains = whitening.gains(self.spectrum, self.roots)
            self.added_data = gain * whitening.data_term
            self.added_residual = whitening.residual_term
            self.each += gains * whitening.data_term
        moved = fit_moved = 0.0
        if restriction := self.restriction:
            pull = solution.problem.model.thresholds * signs_of(solution.coef).astype(object)
            gradient = solution.scaled_gradient(solution.gradient - pull)
            self.added_residual += restriction.multiplier_term(gradient)
            size = norm(solution.x) + solution.y_norm
            self.each += restriction.coefficient_gains * size
            moved, fit_moved = restriction.gain * size, restriction.fit_gain * size
        self.residual_term = self.frobenius * solution.residual + self.added_residual
        self.each += self.row_norms * self.residual_term
        through_gradient, data = largest * self.residual_term, self.data_term + self.added_data
        self.forward = largest * (data + through_gradient) + moved
        own_size = solution.target_size + self.frobenius * norm(solution.x)
        self.fit = own_size + self.added_data + through_gradient + fit_moved
        self.squared = largest * largest * (self.frobenius * data + self.added_residual) + moved
        """What Cholesky on the normal equations may lose."""

    def cover(self, other: "Bounds") -> None:
        self.each, self.fit = np.maximum(self.each, other.each), max(self.fit, other.fit)
        self.forward = max(self.forward, other.forward)
        self.squared = max(self.squared, other.squared)
        self.added_residual = max(self.added_residual, other.added_residual)

    def in_range(self, vector: Floats) -> Floats:
        """The part of a vector that changes the fit."""
        return self._whole.in_range(vector)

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
