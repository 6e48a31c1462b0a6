"""An answer's errors under L1 penalties and bounds, where the KKT conditions take η's place."""

import math
from dataclasses import replace

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.numbers import ONE, ZERO, Mask, Rational, Rationals, filled, root, to_float
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.grading import grades
from lsqverify.grading.accuracy import nonzero_floats, ratio
from lsqverify.grading.rule import GradedErrors
from lsqverify.problem.data import RowData, SummedData
from lsqverify.problem.model import Model
from lsqverify.problem.objective import Objective
from lsqverify.references.sensitivity import norm
from lsqverify.references.solution import minimiser_of

_NEARLY_OPTIMAL = 1e-3
"""A KKT residual up to this share of the data term is taken as near to some minimiser."""
_STEP_BITS = 150
"""Far more than any format holds."""


class InequalityErrors(GradedErrors):
    @property
    def _model(self) -> Model:
        return self.truth.problem.model

    def _clipped(self, coef: Rationals) -> Rationals:
        box = self._model.box
        coef = np.where(box.lower_is(np.greater, coef), box.lower, coef)
        return np.where(box.upper_is(np.less, coef), box.upper, coef)

    @cached_property
    def breach(self) -> Rationals:
        """How far each coefficient lies outside its bounds."""
        breach: Rationals = abs(self.coef - self._clipped(self.coef))
        return breach

    @cached_property
    def kkt(self) -> float:
        """The scaled length of one proximal step along each coordinate."""
        truth, thresholds = self.truth, self._model.thresholds
        if self.breach[~truth.present].any():
            return math.inf  # a column of zeros gives no scale to measure the breach by
        pull = self.coef * truth.squares + self.gradient
        squares = np.where(truth.present, truth.squares, ONE)
        if truth.equalities:
            best = self._step_along_equalities(pull, squares)
        else:
            shrunk = np.maximum(pull - thresholds, ZERO) + np.minimum(pull + thresholds, ZERO)
            best = self._clipped(shrunk / squares)
        # A coefficient on a tiny column does nothing to the fit, yet its penalty counts.
        with_penalty = np.maximum(truth.scales, thresholds / truth.y_square)
        scales = np.where((best == 0) | ~truth.present, with_penalty, truth.scales)
        return norm(nonzero_floats((self.coef - best) * scales))

    def _step_along_equalities(self, pull: Rationals, squares: Rationals) -> Rationals:
        """Keeps Cβ where the answer has it, so that the conditioning of C plays no part."""
        model, size = self._model, len(pull)
        assert model.equalities is not None
        rows, ones = model.equalities.design, filled(size, ONE)
        diagonal = ScaledMatrix(np.zeros((size, size), dtype=object), ones, ones)
        distance = SummedData(diagonal.plus_diagonal(squares), pull, pull.dot(pull / squares), size)
        kept = RowData(rows, rows.times(self._clipped(self.coef)))
        step = replace(model, ridge=filled(size), tikhonov=None, equalities=kept)
        return minimiser_of(Objective(distance, step), self.truth.problem.names, _STEP_BITS)

    @cached_property
    def stationarity(self) -> float:
        frobenius = math.sqrt(int(np.count_nonzero(self.truth.present)) or 1)
        size = self.truth.target_size + frobenius * norm(self.truth.x) + self.bounds.added_data
        return ratio(self.kkt, frobenius * size + self.added_residual)

    @property
    def score(self) -> float:
        forward = ratio(norm(self.error), self.bounds.forward) if self.bounds.independent else 0.0
        return max(self.backward, forward) / self.u

    def _penalty(self, coef: Rationals) -> Rational:
        return (self._model.lasso * abs(coef)).sum()

    @cached_property
    def excess(self) -> Rational:
        own = self.smooth_value + self._penalty(self.coef)
        return own - self.truth.smooth_value - self._penalty(self.truth.coef)

    @property
    def has_other_minimisers(self) -> bool:
        """Whether the null part of the error leads to another minimiser, as far as it matters."""
        return not self.truth.unique and self.kkt <= _NEARLY_OPTIMAL * self.bounds.data_term

    @cached_property
    def _misplacement(self) -> Rational:
        """The scaled excess that the fit's error does not explain. It comes of a wrong support."""
        return (self.excess - self.fit_square) / self.truth.y_square

    @property
    def _is_misplaced(self) -> bool:
        """Whether no problem within rounding of this one has its minimiser here.

        Rounding adds Aᵀe + f to the gradient, with f as small as the residual. Comparing the two
        minimisers then gives ‖Aδ‖² + misplacement/2 ≤ ‖Aδ‖‖e‖ + ‖δ‖‖f‖. The KKT residual cannot
        tell e from f, and so misses a penalty that is slight beside y.
        """
        truth, bounds = self.truth, self.bounds
        frobenius = math.sqrt(np.count_nonzero(truth.present))
        data = truth.target_size + frobenius * norm(truth.x) + bounds.added_data + self._growth
        residual = max(truth.residual, root(self.smooth_value / truth.y_square))
        e = grades.FIT_LIMIT * self.u * data
        f = grades.COEFFICIENT_LIMIT * self.u * (frobenius * residual + self.added_residual)
        # Rounding the constraints that bind costs f for each unit of what they hold.
        held = norm(truth.x) + truth.y_norm if truth.equalities else norm(truth.x[truth.held])
        gain = self.fit * (self.fit - e) + to_float(self._misplacement) / 2
        return gain > f * (norm(self.error) + held)

    def _find_off(self) -> Mask:
        # A move along the null space keeps the fit, but leaves the minimisers if the penalty grows.
        cost = root(abs(self._misplacement))
        moved = self.undetermined & (abs(self.error) > grades.MATTERS * abs(self.truth.x))
        return super()._find_off() | (moved & (cost > grades.MATTERS * self.spread))

    @property
    def inexcusable(self) -> Mask:
        # The forward bounds miss the null space, and are too kind to a wrongly chosen column.
        is_stationary = self.backward <= grades.COEFFICIENT_LIMIT * self.u
        if not self.off.any() or not is_stationary or self._is_misplaced:
            return self.off
        return super().inexcusable & ~self.bounds.aliased

    @cached_property
    def broken_bounds(self) -> Mask:
        broken: Mask = nonzero_floats(self.breach * self.truth.scales) > self.strict_bounds
        return broken

    @property
    def breaks_constraint(self) -> bool:
        return bool(self.broken_equalities or self.broken_bounds.any())

    @property
    def is_forward_stable(self) -> bool:
        # The forward bounds say nothing of the columns that neither side uses.
        return super().is_forward_stable and self.backward <= self.tolerance * self.bounds.forward

    @property
    def is_like_normal_equations(self) -> bool:
        return self.backward <= self.tolerance and super().is_like_normal_equations

    @property
    def kept_promise(self) -> float:
        """d right digits also leave a KKT residual of at most 10^-d, in any minimiser."""
        from_kkt = math.inf if self.backward <= self.tolerance else -math.log10(self.backward)
        return min(super().kept_promise, from_kkt)

    @property
    def duality_gap(self) -> Rational:
        """The objective less that of the dual point made by rescaling the answer's residual.

        That needs an L1 penalty on every slope, and no constraint but β ≥ 0. Otherwise the optimal
        dual point is used.
        """
        objective, model, box = self.truth.objective, self._model, self._model.box
        slopes, ones = model.is_slope, ~model.is_slope
        other_constraints = model.equalities or box.has_upper.any() or box.lower.any()
        if other_constraints or not model.lasso[slopes].all():
            return self.excess
        coef = self.coef.copy()
        coef[ones] += self.gradient[ones] / objective.squares[ones]  # its residuals sum to zero
        value, gradient = objective.evaluate(coef)
        pull = np.where(box.has_lower, gradient, abs(gradient))
        factor = 1 / (pull[slopes] / model.thresholds[slopes]).max(initial=ONE)
        dual = 2 * factor * (objective.yy - objective.b.dot(coef))
        dual -= factor * factor * value
        return self.smooth_value + self._penalty(self.coef) - dual
