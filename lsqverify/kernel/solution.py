"""Choose the way to a problem's certified minimiser, and keep what was found."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lsqverify import limits
from lsqverify.caching import cached_property
from lsqverify.exact.enclosures import Balls, Bits, Interval, settle
from lsqverify.exact.numbers import Floats, Rationals, objects
from lsqverify.exact.rounding import Certified, round_certified, round_floats
from lsqverify.kernel.conflicts import require_feasible
from lsqverify.kernel.faces import Minimiser, face_of
from lsqverify.kernel.pieces import Pieces, Places
from lsqverify.kernel.program import Program, Search, require_optimal
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.kernel.spans import ColumnSpace, RowSpace, Subspace
from lsqverify.kernel.ties import Ties
from lsqverify.problem.data import Data
from lsqverify.problem.objective import Objective


@dataclass(frozen=True)
class Proposer:
    """The searches. A wrong proposal costs time, and cannot change a result."""

    guess: Callable[[Objective, Program], Iterable[Places]]
    search: Search


class Solution:
    """Everything here is proved: the rank, uniqueness, and enclosures as tight as are asked for."""

    def __init__(
        self,
        objective: Objective,
        names: Sequence[str],
        proposer: Proposer,
        twin: "Solution | None",
    ) -> None:
        """A `twin` differs only in y, and lends all that does not depend on it."""
        self.objective, self._names, self._proposer, self._twin = objective, names, proposer, twin
        self._rounded: dict[int, tuple[Certified, ...]] = {}

    def _normal_equations(self, data: Data) -> NormalEquations:
        remedy = "This result is not available for so wide a problem."
        limits.require_at_most(data.size - 1, limits.SYSTEM_SIZE, "The number of columns", remedy)
        return NormalEquations(data.hessian(data.everything), self.objective.model.is_slope)

    @cached_property
    def unpenalised(self) -> NormalEquations:
        """Of XᵀWX."""
        return self._twin.unpenalised if self._twin else self._normal_equations(self.objective.data)

    @cached_property
    def equations(self) -> NormalEquations:
        """Of XᵀWX with the quadratic penalty."""
        if not self.objective.model.has_quadratic_penalty:
            return self.unpenalised
        return self._twin.equations if self._twin else self._normal_equations(self.objective)

    @cached_property
    def row_space(self) -> RowSpace | None:
        rows, model = self.objective.data.wide_rows, self.objective.model
        if self._twin:
            return self._twin.row_space
        two_intercepts = np.count_nonzero(~model.is_slope) > 1
        return RowSpace(rows, model) if rows and not two_intercepts else None

    @cached_property
    def span(self) -> Subspace:
        """Where the minimiser of the smooth part is sought."""
        if self.row_space and self.row_space.holds_the_minimiser:
            return self.row_space
        return ColumnSpace(self.equations)

    @property
    def rank(self) -> int:
        """Of the weighted design."""
        return (self.row_space or self.unpenalised).rank

    @property
    def reported_rank(self) -> int | None:
        """The rank, unless it would need a costly proof of its own."""
        return self.rank

    @property
    def penalised_rank(self) -> int:
        """Of the design with the quadratic penalty's rows."""
        model = self.objective.model
        if not model.has_quadratic_penalty:
            return self.rank
        return self.objective.size if model.is_strictly_convex else self.equations.rank

    @cached_property
    def program(self) -> Program:
        model = self.objective.model
        pieces = Pieces(model.thresholds, model.box)
        return Program(self.objective, pieces, model.is_slope, model.equalities)

    @cached_property
    def minimiser(self) -> Minimiser:
        if self.objective.model.is_quadratic:
            unique = self.penalised_rank == self.objective.size
            return Minimiser(self.span.solve(self.objective), unique)
        program, search, guess = self.program, self._proposer.search, None
        for places in self._proposer.guess(self.objective, program):
            face = face_of(program, places)
            if face and (minimiser := face.certified()):
                return minimiser
            guess = places if guess is None else guess
        if equalities := self.objective.model.equalities:
            require_feasible(equalities, program.pieces.box, self._names, search)
        optimum = require_optimal(program, search(program, guess))
        ties = Ties(program, optimum, search)
        unique = self.objective.model.is_strictly_convex or ties.unique
        least = optimum.coef if unique else ties.least_norm()
        balls = Balls.exactly(optimum.coef if least is None else least)
        return Minimiser(lambda bits: balls, unique, least is not None)

    def rounded(self, bits: int) -> Sequence[Certified]:
        if bits not in self._rounded:
            enclose = self.minimiser.enclose
            self._rounded[bits] = settle(
                lambda at: round_certified(enclose(at).bounds(), bits), bits
            )
        return self._rounded[bits]

    def approximation(self, bits: int) -> Rationals:
        """To grade answers against. An entry is zero only if the coefficient is."""
        return objects([entry.rational() for entry in self.rounded(bits)])

    def floats(self) -> Floats:
        """The minimiser, correctly rounded."""
        enclose = self.minimiser.enclose
        return np.array(settle(lambda bits: round_floats(enclose(bits).bounds()), 185))

    def rss(self, bits: Bits) -> Interval:
        """A move δ from the centre adds −2gᵀδ + δᵀHδ, and 0 ≤ δᵀHδ ≤ p·Σ Hⱼⱼδⱼ²."""
        data, model = self.objective.data, self.objective.model
        if model.is_plain and self.rank == data.counted_rows:
            return Interval.of(0)
        coef = self.minimiser.enclose(bits)
        centres, radii = coef.centres(), coef.radii()
        gradient = data.gradient(centres)
        value, linear = data.value(centres, gradient), 2 * abs(gradient).dot(radii)
        square = data.size * data.square_bounds.dot(radii * radii)
        return Interval(value - linear, value + linear + square)

    def inverse(self, bits: Bits, diagonal: bool) -> Balls:
        """Of the matrix of `equations`, on its used columns: whole, or its diagonal alone."""
        return self.equations.inverse(bits, diagonal)
