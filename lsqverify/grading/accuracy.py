"""An answer's errors, from exact residuals.

All is in scaled terms: columns and y of unit norm. See docs/rule.md for the formulas.
"""

import math
from typing import Self

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.numbers import (
    ZERO,
    Floats,
    Mask,
    Rational,
    Rationals,
    root,
    rough_root,
    to_float,
    to_floats,
)
from lsqverify.grading import grades
from lsqverify.grading.feasibility import Feasibility
from lsqverify.grading.spread import spread_of
from lsqverify.problem.formats import Format
from lsqverify.references.sensitivity import ScaledSolution, norm

_CLOSE_FIT = 1e-3
"""Of the spread. Another minimiser that fits this well is judged by its own size."""
_PLAUSIBLE_GROWTH = 1e6
"""Of a minimiser's norm. More, with no column dropped, is a null vector blown up by rounding."""
_HUGE_ERROR = 10
"""Of the sizes of the solution and y. Past it, an unstable answer's null part counts as error."""
_MILD_CONDITION = 1e6
"""Below this, dividing by squared singular values still leaves digits in float64."""
_NEAR_UNDERFLOW = 1e-290
"""A coefficient far smaller than the rest underflows when it is scaled."""


def ratio(error: float, bound: float) -> float:
    """Never NaN: what cannot be measured is not small."""
    quotient = error / bound if bound else math.inf if error else 0.0
    return math.inf if math.isnan(quotient) else quotient


def _size(value: Rational) -> float:
    """As a float that is zero only if the value is: with y = 0, every bound is zero."""
    return to_float(value) or (math.ulp(0) if value else 0.0)


def nonzero_floats(values: Rationals) -> Floats:
    return np.array([_size(value) for value in values])


class Errors:
    """Sizes of complex coefficients and their errors are moduli."""

    def __init__(self, truth: ScaledSolution, coef: Rationals, format: Format) -> None:
        self.truth, self.coef, self.format = truth, coef, format
        self.u, self.spread = format.roundoff, spread_of(truth.problem)
        self.tolerance = grades.limit_of(truth.problem) * self.u
        self.difference = self.coef - truth.coef
        self.smooth_value, self.gradient = truth.objective.evaluate(self.coef)
        self.bounds = truth.bounds(self.difference != 0)
        self.error = nonzero_floats(self.difference * truth.scales)
        self.fit_square = self.difference.dot(truth.gradient - self.gradient)

    def with_coef(self, coef: Rationals) -> Self:
        return type(self)(self.truth, coef, self.format)

    def without_underflow(self) -> Self:
        """No solver can return a coefficient more closely than its format's smallest step."""
        tiny = abs(self.truth.rounded) < self.format.smallest_normal
        if not tiny.any():
            return self
        lost = (
            tiny & (self.difference != 0) & (abs(self.difference) <= self.format.last_place(ZERO))
        )
        return self.with_coef(np.where(lost, self.truth.coef, self.coef)) if lost.any() else self

    @cached_property
    def size_and_residual(self) -> tuple[float, float]:
        """The two terms of Karlson and Waldén's estimate: √s and ‖r‖."""
        truth, frobenius = self.truth, self.bounds.frobenius
        size = math.hypot(norm(truth.x + self.error), truth.target_size / frobenius)
        residual = root(self.smooth_value / truth.y_square)
        return size + self.bounds.added_data / frobenius, residual + self.added_residual / frobenius

    @cached_property
    def added_residual(self) -> float:
        """As in the bounds, with the answer's own multipliers."""
        bounds = self.bounds
        if bounds.restriction is None:
            return bounds.added_residual
        change = self.truth.scaled_gradient(self.gradient - self.truth.gradient)
        return bounds.added_residual + bounds.restriction.multiplier_term(change)

    @cached_property
    def backward(self) -> float:
        return max(self.stationarity, self.feasibility.backward if self.feasibility else 0.0)

    @cached_property
    def feasibility(self) -> Feasibility | None:
        equalities = self.truth.equalities
        return Feasibility(self.truth, equalities, self.coef) if equalities else None

    @cached_property
    def stationarity(self) -> float:
        """The least relative change to the data that makes the gradient vanish, where it must."""
        # Under equalities only its part along them counts, and there the reference's is zero.
        exact = self.gradient - self.truth.gradient if self.feasibility else self.gradient
        if not exact.any():
            return 0.0
        gradient = self.truth.scaled_gradient(exact)
        if not np.isfinite([*self.size_and_residual, *gradient]).all():
            return math.inf
        estimate = self.bounds.spectrum.shifted_norm(gradient, *self.size_and_residual)
        return ratio(estimate, self.bounds.frobenius)

    @cached_property
    def fit(self) -> float:
        """‖A(x − x*)‖."""
        return _size(rough_root(self.fit_square / self.truth.y_square))

    @cached_property
    def _growth(self) -> float:
        """What the bounds' data term gains from a sound answer that is a larger minimiser."""
        truth, bounds = self.truth, self.bounds
        close = self.backward <= self.tolerance and self.fit <= _CLOSE_FIT * self.spread
        if truth.unique or not close:
            return 0.0
        own, least = norm(self._sizes_given), norm(truth.x)
        basic = np.count_nonzero(self.coef) <= bounds.rank
        if basic or own <= _PLAUSIBLE_GROWTH * (least + truth.y_norm):
            return bounds.frobenius * max(own - least, 0.0)
        return 0.0

    @cached_property
    def _sizes_given(self) -> Floats:
        return self.truth.moduli(self.truth.x + self.error)

    @cached_property
    def fit_ratio(self) -> float:
        return ratio(self.fit, self.bounds.fit + self._growth)

    @property
    def score(self) -> float:
        """In units of u. Backward-stable means at most the limit."""
        return max(self.backward, self.fit_ratio) / self.u

    @cached_property
    def excess(self) -> Rational:
        return self.smooth_value - self.truth.smooth_value if self.feasibility else self.fit_square

    @cached_property
    def effective_error(self) -> Floats:
        """The error without its part along the null space, unless that part is huge."""
        bounds, truth = self.bounds, self.truth
        if not self.undetermined.any():
            return self.error
        if (
            norm(self.error) > _HUGE_ERROR * (norm(truth.x) + truth.y_norm)
            and self.score * self.u > self.tolerance
        ):
            return self.error
        is_mild = bounds.condition < _MILD_CONDITION
        if is_mild and bounds.spectrum.is_complete and not bounds.restriction:
            # Hδ is exact, so the null part leaves no rounding behind.
            values, vectors = bounds.spectrum.values, bounds.spectrum.vectors
            along = truth.scaled_gradient(truth.gradient - self.gradient) @ vectors
            projected = vectors @ (along / values**2)
        else:
            projected = bounds.in_range(self.error)
        return np.where(bounds.aliased, projected, self.error)

    @cached_property
    def error_sizes(self) -> Floats:
        return self.truth.moduli(self.effective_error)

    @property
    def has_other_minimisers(self) -> bool:
        """Whether the null part of the error leads to another minimiser, as it does here."""
        return True

    @cached_property
    def sizes(self) -> Floats:
        """What each coefficient's error is relative to: itself, or ‖y‖ for a zero.

        An aliased coefficient has no value of its own, so it is measured against the norm.
        """
        truth = self.truth
        sizes = np.where(truth.is_zero, truth.y_norm, truth.moduli(truth.x))
        return np.where(self.undetermined, norm(truth.x) or truth.y_norm, sizes)

    @cached_property
    def undetermined(self) -> Mask:
        """The coefficients that differ from one minimiser to another."""
        return self.bounds.aliased & self.has_other_minimisers

    @cached_property
    def relative(self) -> Floats:
        truth = self.truth
        relative = np.array(list(map(ratio, self.error_sizes.tolist(), self.sizes.tolist())))
        if (tiny := (self.sizes < _NEAR_UNDERFLOW) & ~truth.is_zero).any():
            errors, sizes = truth.larger_parts(self.difference), truth.larger_parts(truth.coef)
            relative[tiny] = to_floats(errors[tiny] / sizes[tiny])
        return relative
