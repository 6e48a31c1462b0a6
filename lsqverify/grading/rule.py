"""The rule of docs/rule.md: which errors matter, which rounding excuses, and the grade."""

import math

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.numbers import Floats, Mask
from lsqverify.grading import grades
from lsqverify.grading.accuracy import Errors, ratio
from lsqverify.references.sensitivity import norm

_CUT_SLACK = 2
"""A solver's own column scales, such as powers of two, move what its rank cut-off drops."""
_ONE_DIGIT = 0.1


class GradedErrors(Errors):
    """For the quadratic models, with or without equalities."""

    @property
    def is_exact(self) -> bool:
        """Within one unit in the last place of every coefficient."""
        pairs = zip(self.difference, self.truth.larger_parts(self.truth.coef), strict=True)
        return all(abs(error) <= self.format.last_place(true) for error, true in pairs)

    @property
    def is_informative(self) -> bool:
        """Whether the forward bound leaves a correct digit."""
        return self.tolerance * self.bounds.forward <= _ONE_DIGIT * self.bounds.size < math.inf

    @property
    def fit_is_off(self) -> bool:
        return self.fit > grades.MATTERS * self.spread

    @cached_property
    def off(self) -> Mask:
        """The coefficients whose errors matter."""
        return self._find_off()

    def _find_off(self) -> Mask:
        error, true = self.error_sizes, self.truth.moduli(self.truth.x)
        counts = np.fmax(true, self._sizes_given) >= grades.NEGLIGIBLE * self.spread
        if self.feasibility:
            counts |= self.feasibility.badly_broken_by(self.difference)
        # Any error is a large share of a zero.
        sizes = np.where(self.truth.is_zero & ~self.undetermined, 0.0, self.sizes)
        off: Mask = counts & ~(error <= grades.MATTERS * sizes)
        return off

    @property
    def spoiling_fit(self) -> Mask:
        """If the fit is off, the coefficients that bear their share of its error."""
        share = grades.MATTERS * self.spread / len(self.error)
        spoiling: Mask = (self.truth.moduli(self.error) >= share) & self.fit_is_off
        return spoiling

    @property
    def unreliable(self) -> Mask:
        return self.off if self.off.any() else self.spoiling_fit

    @cached_property
    def strict_bounds(self) -> Floats:
        bounds = self.bounds
        # The forward bound is that of the least scaled norm, and the reference may be larger.
        larger = bounds.frobenius * max(norm(self.truth.x) - bounds.size, 0.0) + self._growth
        rounding = grades.COEFFICIENT_LIMIT * self.u * (bounds.each + bounds.roots * larger)
        shares = np.linalg.norm(bounds.spectrum.vectors[:, self._cut], axis=1)
        allowed: Floats = rounding + _CUT_SLACK * norm(self.truth.x) * shares
        return allowed

    @property
    def _cut(self) -> Mask:
        """The singular values so small that a backward-stable solver may take them for zero."""
        level = min(grades.SHORT_SUM_LIMIT * self.u, math.sqrt(self.u))
        return self.bounds.spectrum.values <= level * self.bounds.frobenius

    @property
    def inexcusable(self) -> Mask:
        """The coefficients that are off by more than rounding can excuse."""
        if not self.off.any():
            return self.off
        marks: Mask = self.off & ~(self.error_sizes <= self.strict_bounds)
        return marks

    @property
    def fit_is_inexcusable(self) -> bool:
        if not self.fit_is_off:
            return False
        spectrum = self.bounds.spectrum
        lost = norm((self.truth.x @ spectrum.vectors * spectrum.values)[self._cut])
        rounding = grades.FIT_LIMIT * self.u * (self.bounds.fit + self._growth)
        return not self.fit <= rounding + _CUT_SLACK * lost

    @cached_property
    def broken_equalities(self) -> tuple[int, ...]:
        """The rows of C that are missed by more than rounding can excuse."""
        feasibility = self.feasibility
        return feasibility.broken(grades.COEFFICIENT_LIMIT * self.u) if feasibility else ()

    @property
    def breaks_constraint(self) -> bool:
        return bool(self.broken_equalities)

    @cached_property
    def is_excusable(self) -> bool:
        """Whether every error that matters is within the strict limits."""
        return not (self.inexcusable.any() or self.fit_is_inexcusable or self.breaks_constraint)

    @property
    def is_backward_stable(self) -> bool:
        return self.score * self.u <= self.tolerance and self.is_excusable

    @property
    def is_forward_stable(self) -> bool:
        return bool(
            self.bounds.independent
            and self.is_informative
            and (self.truth.moduli(self.error) <= self.tolerance * self.bounds.each).all()
            and self.is_excusable
        )

    @property
    def is_like_normal_equations(self) -> bool:
        if self.breaks_constraint:
            return False
        # The allowance for long sums would let a million rows explain slopes of zero.
        tolerance = self.tolerance if self.is_excusable else grades.SHORT_SUM_LIMIT * self.u
        return norm(self.effective_error) <= tolerance * self.bounds.squared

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
        excused = self.error_sizes <= self.tolerance * self.bounds.each
        worst = self.relative[~excused | self.inexcusable].max(initial=0)
        # Where no digit is attainable the fit and the backward error must still keep the promise.
        if self.fit_ratio > self.tolerance:
            worst = max(worst, ratio(self.fit, self.bounds.data_term))
        if self.backward > self.tolerance and not self.is_informative:
            worst = max(worst, self.backward)
        return -math.log10(worst) if worst else math.inf

    @property
    def useful_digits(self) -> float:
        """The digits of y's spread that inexcusable errors leave. No promise of more is kept."""
        if self.breaks_constraint:
            return 0.0
        worst = self.error_sizes[self.inexcusable & self.truth.is_zero].max(initial=0)
        if self.fit_is_inexcusable:
            worst = max(worst, self.fit)
        return -math.log10(ratio(worst, self.spread)) if worst else math.inf
