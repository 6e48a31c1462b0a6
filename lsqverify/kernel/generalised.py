"""Generalised least squares: solve with moments M̃ that are provably near, and widen the result.

Let |vᵀ(M − M̃)v| ≤ η·vᵀM̃v, with η ≤ 1/2. The penalties and constraints are convex and the same
for both, so adding the two conditions of optimality bounds the move δ between the minimisers:
δᵀH̃δ ≤ 4η²·RSS, with H̃ and RSS those of M̃. Where H̃ is singular, both minimisers of least norm
lie in one subspace, on which the `system` of the normal equations agrees with H̃.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.enclosures import Balls, Bits, Interval
from lsqverify.exact.inverse_form import USUAL_BITS
from lsqverify.exact.numbers import (
    ZERO,
    Mask,
    Rational,
    Rationals,
    objects,
)
from lsqverify.kernel.faces import Minimiser, doubt_of
from lsqverify.kernel.solution import Proposer, Solution
from lsqverify.problem.data import Data
from lsqverify.problem.objective import Objective

_ROUGH_BITS = 64
"""For factors of a bound, which need only be of the right size."""


def _root_above(value: Rational) -> Rational:
    return Interval.of(value).sqrt(8).high


@dataclass(eq=False)
class _Near:
    """The solution for M̃, and from it enclosures of the solution for M."""

    solution: Solution
    slack: Rational

    @cached_property
    def _inverse_roots(self) -> Rationals:
        """At least √(H̃⁻¹)ⱼⱼ, on the used columns."""
        diagonal = self.solution.inverse(_ROUGH_BITS, True).intervals()
        return objects([_root_above(entry.high) for entry in diagonal])

    def coef(self, bits: Bits) -> Balls:
        solution = self.solution
        balls = solution.minimiser.enclose(bits)
        if not self.slack:
            return balls
        move = 2 * self.slack * _root_above(solution.rss(bits).high)  # at least √(δᵀH̃δ)
        centres, radii, used = balls.centres(), balls.radii(), solution.equations.used
        if len(used):
            radii[used] += move * self._inverse_roots
        centres[self._redundant] = radii[self._redundant] = ZERO
        if not solution.objective.model.free.all():
            radii[self._held(Balls.around(centres, radii), move)] = ZERO
        return Balls.around(centres, radii)

    @cached_property
    def _redundant(self) -> Mask:
        """Free slopes of constant columns. The intercept does their work, so they are zero."""
        data, model = self.solution.objective.data, self.solution.objective.model
        if model.is_slope.all() or model.tikhonov or model.equalities:
            return np.zeros(data.size, dtype=bool)
        redundant: Mask = data.spanned_by(np.flatnonzero(~model.is_slope)) & model.is_slope
        return redundant & model.free

    def _held(self, coef: Balls, move: Rational) -> Mask:
        """The coefficients that equal their centres, as the true gradient lets neither way gain.

        That gradient differs from M̃'s at the centres by H̃δ, for a δ within the radii, and by
        the error of M̃, which is at most move·√H̃ⱼⱼ.
        """
        objective, pieces = self.solution.objective, self.solution.program.pieces
        centres = coef.centres()
        doubt = 2 * (doubt_of(objective, coef) + move * move * objective.square_bounds)
        gains = np.array(pieces.gains(centres, objective.gradient(centres)))
        blocked = ((gains < 0) & (gains * gains > doubt)) | ~np.array(pieces.room(centres))
        held: Mask = blocked.all(axis=0) & pieces.box.contains(centres)
        return held

    def rss(self, bits: Bits) -> Interval:
        """The move changes √RSS by a factor within 1 ± 2η, and M̃'s error RSS by 1 ± η."""
        factor = Interval((1 - 2 * self.slack) ** 3, (1 + 2 * self.slack) ** 3)
        return self.solution.rss(bits) * factor

    def inverse(self, bits: Bits, diagonal: bool) -> Balls:
        """H⁻¹ lies between H̃⁻¹/(1 + η) and H̃⁻¹/(1 − η)."""
        balls = self.solution.inverse(bits, diagonal)
        if not self.slack:
            return balls
        roots = self._inverse_roots
        spread = 2 * self.slack * (roots * roots if diagonal else np.outer(roots, roots))
        wide = Balls.around(balls.centres().ravel(), (balls.radii() + spread).ravel())
        return Balls(*(part.reshape(spread.shape) for part in (wide.mid, wide.radius, wide.unit)))


class GeneralisedSolution(Solution):
    """Proves `minimiser`, `rss` and `inverse` for M, under a covariance or absorbed effects.

    `objective`, `span` and the matrices of `equations` are M̃'s, so no certified number may come
    from them. Their ranks and null vectors are M's.
    """

    def __init__(
        self,
        objective: Objective,
        names: Sequence[str],
        proposer: Proposer,
        twin: Solution | None,
        data_to: Callable[[Bits], Data],
    ) -> None:
        super().__init__(objective, names, proposer, twin)
        self._data_to, self._solved = data_to, cache(self._solve)

    def _solve(self, data: Data) -> _Near:
        is_own = data is self.objective.data
        objective = self.objective if is_own else Objective(data, self.objective.model)
        twin = self if is_own else None
        return _Near(Solution(objective, self._names, self._proposer, twin), data.slack)

    @cached_property
    def _needs_exact_moments(self) -> bool:
        """Where the bound on δ says too little, or cannot show that a coefficient is held."""
        model = self.objective.model
        if model.is_quadratic:
            return False
        mixed = bool(model.equalities) and not model.free.all()
        return mixed or self.penalised_rank < self.objective.size

    @cached_property
    def _perfect_fit(self) -> _Near | None:
        """With RSS = 0 nothing moves, so M̃ gives the exact minimiser."""
        solution = self._solved(self.objective.data).solution
        if any(solution.rss(bits).low > 0 for bits in (USUAL_BITS, 10 * USUAL_BITS, None)):
            return None
        return _Near(solution, ZERO)

    def _near(self, bits: Bits) -> _Near:
        return self._solved(self._data_to(None if self._needs_exact_moments else bits))

    def _fit(self, bits: Bits) -> _Near:
        return (not self._needs_exact_moments and self._perfect_fit) or self._near(bits)

    @cached_property
    def minimiser(self) -> Minimiser:
        if self._needs_exact_moments:
            return self._near(None).solution.minimiser
        unique = self.penalised_rank == self.objective.size
        return Minimiser(cache(lambda bits: self._fit(bits).coef(bits)), unique)

    def rss(self, bits: Bits) -> Interval:
        return self._fit(bits).rss(bits)

    def inverse(self, bits: Bits, diagonal: bool) -> Balls:
        return self._near(bits).inverse(bits, diagonal)
