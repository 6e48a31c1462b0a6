"""Choose the way to a problem's certified minimiser, and keep what was found."""

from lsqverify import limits
from lsqverify.caching import cached_property
from lsqverify.exact.enclosures import settle
from lsqverify.exact.numbers import rational
from lsqverify.exact.rounding import Certified, round_certified
from lsqverify.kernel.dual import RowSpace
from lsqverify.kernel.lasso import Minimiser, solve_lasso
from lsqverify.kernel.quadratic import NormalEquations
from lsqverify.problem.objective import is_wide, objective_of
from lsqverify.problem.problem import Problem


class Solution:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._rounded: dict[int, tuple[Certified, ...]] = {}

    @cached_property
    def row_space(self) -> RowSpace | None:
        return RowSpace(self.problem) if is_wide(self.problem) else None

    @cached_property
    def unpenalised(self) -> NormalEquations:
        """Of XᵀWX."""
        size, remedy = self.problem.columns, "This result is not available for so wide a problem."
        limits.require_at_most(size - 1, limits.SYSTEM_SIZE, "The number of columns", remedy)
        objective = objective_of(self.problem)
        return NormalEquations(objective.gram(objective.everything), objective.penalised)

    @cached_property
    def equations(self) -> NormalEquations:
        """Of XᵀWX with the ridge penalty."""
        if not self.problem.ridge:
            return self.unpenalised
        objective = objective_of(self.problem)
        return NormalEquations(objective.hessian(objective.everything), objective.penalised)

    @property
    def rank(self) -> int:
        return (self.row_space or self.unpenalised).rank

    @cached_property
    def minimiser(self) -> Minimiser:
        problem = self.problem
        if not problem.is_quadratic:
            half_penalty = rational(problem.lasso) / 2
            return solve_lasso(objective_of(problem), half_penalty, problem.nonnegative)
        unique = bool(problem.ridge) or self.rank == problem.columns
        if self.row_space:
            return Minimiser(self.row_space.enclose, unique)
        return Minimiser(self.equations.solve(objective_of(problem).b), unique)

    def rounded(self, bits: int) -> tuple[Certified, ...]:
        if bits not in self._rounded:
            enclose = self.minimiser.enclose
            self._rounded[bits] = settle(
                lambda at: round_certified(enclose(at).bounds(), bits), bits
            )
        return self._rounded[bits]


def solution_of(problem: Problem) -> Solution:
    return problem.derived(Solution)
