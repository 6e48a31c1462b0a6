"""Give the kernel its searches, and keep each problem's solution."""

from lsqverify.kernel.generalised import GeneralisedSolution
from lsqverify.kernel.solution import Proposer, Solution
from lsqverify.problem.objective import objective_of
from lsqverify.problem.problem import Problem
from lsqverify.propose.exact_search import search_exactly
from lsqverify.propose.float_search import guess_places


def solution_of(problem: Problem) -> Solution:
    return problem.derived(_solve)


def _solve(problem: Problem) -> Solution:
    proposer = Proposer(guess_places, search_exactly)
    twin = solution_of(problem.twin) if problem.twin else None
    if problem.data.slack:
        objective = objective_of(problem)
        return GeneralisedSolution(objective, problem.names, proposer, twin, problem.data_to)
    return Solution(objective_of(problem), problem.names, proposer, twin)
