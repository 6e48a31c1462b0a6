"""An answer's errors, from exact residuals, and the grade that they earn.

All is in scaled terms: columns and y of unit norm. See docs/verdicts.md for the formulas.
"""

import math

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.numbers import (
    ZERO,
    Floats,
    Rational,
    Rationals,
    rational,
    root,
    rough_root,
    to_float,
    to_floats,
)
from lsqverify.grading import grades
from lsqverify.references.sensitivity import ScaledSolution, norm


def ratio(error: float, bound: float) -> float:
    """Never NaN: what cannot be measured is not small."""
    quotient = error / bound if bound else math.inf if error else 0.0
    return math.inf if math.isnan(quotient) else quotient


def _size(value: Rational) -> float:
    """As a float that is zero only if the value is: with y = 0, every bound is zero."""
    return to_float(value) or math.ulp(0) * bool(value)


class Errors:
    """For the quadratic models."""

    def __init__(self, truth: ScaledSolution, coef: Rationals, precision: str) -> None:
        self.truth, self.precision = truth, precision
        self.u = grades.UNIT_ROUNDOFF[precision]
        self.tolerance = grades.limit_for(truth.problem.rows) * self.u
        self.exact = truth.rounded
        self.coef = self._forgive_underflow(coef)
        self.difference = self.coef - truth.coef
        self.gradient = truth.objective.gradient(self.coef)
        self.smooth_value = truth.objective.value(self.coef, self.gradient)
        self.bounds = truth.bounds(self.coef != 0)
        self.error = np.array([_size(value) for value in self.difference * truth.scales])
        self.fit_square = self.difference @ (truth.gradient - self.gradient)

    def _forgive_underflow(self, coef: Rationals) -> Rationals:
        """No solver can return a coefficient more closely than its type's smallest step."""
        info = np.finfo(self.precision)
        tiny = abs(self.exact) < float(info.smallest_normal)
        if not tiny.any():
            return coef
        close = abs(coef - self.truth.coef) <= rational(info.smallest_subnormal)
        return np.where(tiny & close, self.truth.coef, coef)

    @property
    def is_exact(self) -> bool:
        """Within one unit in the last place of every coefficient."""
        info = np.finfo(self.precision)
        exponents = np.where(self.exact, np.frexp(self.exact)[1], info.minexp) - 1
        places = np.ldexp(1.0, np.maximum(exponents, info.minexp) - info.nmant)
        return bool(
            np.isfinite(self.exact).all() and (abs(to_floats(self.difference)) <= places).all()
        )

    @cached_property
    def size_and_residual(self) -> tuple[float, float]:
        """The two terms of Karlson and Waldén's estimate: √s and ‖r‖."""
        truth = self.truth
        size = math.hypot(norm(truth.x + self.error), truth.y_norm / self.bounds.frobenius)
        return size, root(self.smooth_value / truth.y_square)

    @cached_property
    def backward(self) -> float:
        if not self.gradient.any():
            return 0.0
        gradient = self.truth.scaled_gradient(self.gradient)
        if not np.isfinite([*self.size_and_residual, *gradient]).all():
            return math.inf
        estimate = self.bounds.spectrum.shifted_norm(gradient, *self.size_and_residual)
        return ratio(estimate, self.bounds.frobenius)

    @cached_property
    def fit(self) -> float:
        """‖A(x − x*)‖."""
        return _size(rough_root(self.fit_square / self.truth.y_square))

    @cached_property
    def fit_ratio(self) -> float:
        return ratio(self.fit, self.bounds.fit)

    @property
    def score(self) -> float:
        """In units of u. Backward-stable means at most the limit."""
        return max(self.backward, self.fit_ratio) / self.u

    @property
    def excess(self) -> Rational:
        return self.fit_square

    @cached_property
    def effective_error(self) -> Floats:
        """The error without its part along the null space, unless that part is huge."""
        bounds, truth = self.bounds, self.truth
        if bounds.independent or not self.has_other_minimisers:
            return self.error
        if (
            norm(self.error) > 10 * (norm(truth.x) + truth.y_norm)
            and self.score * self.u > self.tolerance
        ):
            return self.error
        if bounds.condition < 1e6:  # Hδ is exact, so the null part leaves no rounding behind
            values, vectors = bounds.spectrum.values, bounds.spectrum.vectors
            along = truth.scaled_gradient(truth.gradient - self.gradient) @ vectors
            projected = vectors @ (along / values**2)
        else:
            projected = bounds.in_range(self.error)
        return np.where(bounds.aliased, projected, self.error)

    @property
    def has_other_minimisers(self) -> bool:
        return True

    @cached_property
    def sizes(self) -> Floats:
        """What each coefficient's error is relative to: itself, or ‖y‖ for a zero.

        An aliased coefficient has no value of its own, so it is measured against the norm.
        """
        truth = self.truth
        sizes = np.where(truth.coef != 0, abs(truth.x), truth.y_norm)
        if self.bounds.independent or not self.has_other_minimisers:
            return sizes
        return np.where(self.bounds.aliased, norm(truth.x) or truth.y_norm, sizes)

    @cached_property
    def relative(self) -> Floats:
        relative = np.array(
            [
                ratio(*pair)
                for pair in zip(
                    abs(self.effective_error).tolist(), self.sizes.tolist(), strict=True
                )
            ]
        )
        # A coefficient far smaller than the rest underflows when it is scaled.
        for j in np.flatnonzero((self.sizes < 1e-290) & (self.truth.coef != 0)):
            relative[j] = to_float(abs(self.difference[j] / self.truth.coef[j]))
        return relative

    def within(self, bound: float) -> bool:
        return norm(self.effective_error) <= self.tolerance * bound

    def is_informative(self, bound: float, zero_size: float = 0.0) -> bool:
        """`zero_size` stands in for the norm of a minimiser that is zero."""
        return self.tolerance * bound <= 0.1 * (self.bounds.size or zero_size) < math.inf

    @property
    def is_backward_stable(self) -> bool:
        return self.score * self.u <= self.tolerance

    @property
    def is_forward_stable(self) -> bool:
        bounds = self.bounds
        return bool(
            bounds.independent
            and self.is_informative(bounds.forward)
            and (abs(self.error) <= self.tolerance * self.bounds.each).all()
        )

    @property
    def is_like_normal_equations(self) -> bool:
        return self.within(self.bounds.squared)

    @cached_property
    def grade(self) -> str:
        if self.is_exact:
            return grades.EXACT
        if self.is_backward_stable:
            return grades.BACKWARD_STABLE
        if self.is_forward_stable:
            return grades.FORWARD_STABLE
        return grades.NORMAL_EQUATIONS if self.is_like_normal_equations else grades.INACCURATE

    @property
    def kept_promise(self) -> float:
        """The most digits that could have been promised, given what the problem allows."""
        excused = abs(self.effective_error) <= self.tolerance * self.bounds.each
        worst = self.relative[~excused].max(initial=0)
        # Where no digit is attainable the fit and the backward error must still keep the promise.
        if self.fit_ratio > self.tolerance:
            worst = max(worst, ratio(self.fit, self.bounds.data_term))
        if self.backward > self.tolerance and not self.is_informative(self.bounds.forward):
            worst = max(worst, self.backward)
        return -math.log10(worst) if worst else math.inf


class LassoErrors(Errors):
    """For the lasso, the elastic net and sign constraints."""

    @cached_property
    def _threshold(self) -> Rational:
        return rational(self.truth.problem.lasso) / 2

    @cached_property
    def kkt(self) -> float:
        """The scaled length of one proximal step along each coordinate."""
        truth, steps = self.truth, []
        nonnegative, threshold = truth.problem.nonnegative, self._threshold
        # A coefficient on a tiny column does nothing to the fit, yet its penalty counts.
        penalty_scale = threshold / truth.y_square
        for x, g, square, scale, penalised in zip(
            self.coef,
            self.gradient,
            truth.objective.squares,
            truth.scales,
            truth.objective.penalised,
            strict=True,
        ):
            if not penalised:
                steps.append(g / square * scale)
            elif not square:
                if nonnegative and x < 0:
                    return math.inf
                steps.append(x * penalty_scale)
            else:
                pull = x * square + g
                shrunk = max(pull - threshold, ZERO) + (
                    ZERO if nonnegative else min(pull + threshold, ZERO)
                )
                steps.append(
                    (x - shrunk / square) * (scale if shrunk else max(scale, penalty_scale))
                )
        return norm(np.array([_size(step) for step in steps]))

    @cached_property
    def backward(self) -> float:
        frobenius = math.sqrt(max(1, self.truth.present.sum()))
        size = self.truth.y_norm + frobenius * norm(self.truth.x)
        return ratio(self.kkt, frobenius * size)

    @property
    def score(self) -> float:
        forward = ratio(norm(self.error), self.bounds.forward) if self.bounds.independent else 0.0
        return max(self.backward, forward) / self.u

    def _penalty(self, coef: Rationals) -> Rational:
        return 2 * self._threshold * abs(coef[self.truth.objective.penalised]).sum()

    @property
    def excess(self) -> Rational:
        own = self.smooth_value + self._penalty(self.coef)
        return own - self.truth.smooth_value - self._penalty(self.truth.coef)

    @property
    def has_other_minimisers(self) -> bool:
        """Whether the null part of the error leads to another minimiser, as far as it matters."""
        return not self.truth.unique and self.kkt <= 1e-3 * self.bounds.data_term

    @property
    def is_forward_stable(self) -> bool:
        return super().is_forward_stable and self._unfitted_are_small

    @property
    def _unfitted_are_small(self) -> bool:
        return self.backward <= self.tolerance * self.bounds.forward

    @property
    def is_like_normal_equations(self) -> bool:
        return self.is_backward_kkt and self.within(self.bounds.squared)

    @property
    def is_backward_kkt(self) -> bool:
        return self.backward <= self.tolerance

    @property
    def kept_promise(self) -> float:
        """d right digits also leave a KKT residual of at most 10^-d, in any minimiser."""
        from_kkt = math.inf if self.is_backward_kkt else -math.log10(self.backward)
        return min(super().kept_promise, from_kkt)

    @property
    def duality_gap(self) -> Rational:
        """The objective less that of the dual point made by rescaling the answer's residual.

        Without a lasso penalty no rescaling is feasible, and the optimal dual point is used.
        """
        objective, threshold = self.truth.objective, self._threshold
        if not threshold:
            return self.excess
        coef, gradient = self.coef.copy(), self.gradient
        if self.truth.problem.intercept:  # a feasible residual sums to zero
            coef[0] += gradient[0] / objective.squares[0]
            gradient = objective.gradient(coef)
        largest = (gradient if self.truth.problem.nonnegative else abs(gradient)).max()
        factor = threshold / max(threshold, largest)
        dual = 2 * factor * (objective.yy - objective.b @ coef)
        dual -= factor * factor * objective.value(coef, gradient)
        return self.smooth_value + self._penalty(self.coef) - dual
