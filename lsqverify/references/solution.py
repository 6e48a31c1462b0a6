"""Give the kernel its searches, and keep each problem's solution."""

from collections.abc import Sequence

from lsqverify import limits
from lsqverify.errors import LimitError
from lsqverify.exact.numbers import Rationals
from lsqverify.kernel.generalised import GeneralisedSolution
from lsqverify.kernel.solution import Proposer, Solution
from lsqverify.kernel.sparse.solution import SparseSolution
from lsqverify.kernel.sparse.within import WithinRows
from lsqverify.problem import sparse
from lsqverify.problem.absorbed import Effect
from lsqverify.problem.objective import Objective, objective_of
from lsqverify.problem.observations import Observations
from lsqverify.problem.problem import Problem
from lsqverify.propose.exact_search import search_exactly
from lsqverify.propose.float_search import guess_places
from lsqverify.propose.sparse.dependence import Searches


def solution_of(problem: Problem) -> Solution:
    return problem.derived(_solve)


def minimiser_of(objective: Objective, names: Sequence[str], bits: int) -> Rationals:
    """To this many bits, for an objective that is no Problem's own."""
    solution = Solution(objective, names, Proposer(guess_places, search_exactly), None)
    return solution.minimiser.enclose(bits).centres()


def _solve(problem: Problem) -> Solution:
    proposer = Proposer(guess_places, search_exactly)
    twin = solution_of(problem.twin) if problem.twin else None
    if problem.data.slack:
        objective = objective_of(problem)
        return GeneralisedSolution(objective, problem.names, proposer, twin, problem.data_to)
    if _takes_sparse_route(problem):
        try:
            return SparseSolution(objective_of(problem), problem.names, proposer, Searches())
        except LimitError:  # the dense kernel is slow at this size, but never gives up
            if len(problem.slopes) > limits.SYSTEM_SIZE:
                raise
    return Solution(objective_of(problem), problem.names, proposer, twin)


def _takes_sparse_route(problem: Problem) -> bool:
    if not problem.sparse or len(problem.slopes) <= sparse.FEW_COLUMNS:
        return False
    return problem.is_quadratic and not problem.model.tikhonov


def sparse_solution_of(problem: Problem) -> SparseSolution | None:
    """None for a problem that the dense kernel solves."""
    solution = solution_of(problem) if problem.sparse else None
    return solution if isinstance(solution, SparseSolution) else None


def absorbing(rows: Observations, effects: Sequence[Effect]) -> Problem:
    """The problem of the slopes alone, with a free constant for each level of the effects."""
    return Problem.of(WithinRows(rows, effects, Searches()))
