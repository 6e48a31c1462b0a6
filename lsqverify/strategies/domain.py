"""Which problems it is fair to set a solver."""

from dataclasses import dataclass

import numpy as np

from lsqverify.errors import InputError
from lsqverify.grading.measure import measure
from lsqverify.references.sensitivity import scaled_solution_of
from lsqverify.solvers.task import Task
from lsqverify.strategies.build import build
from lsqverify.strategies.case import Case
from lsqverify.strategies.recipe import Recipe, Seed, sweep
from lsqverify.strategies.stresses import Stress


@dataclass(frozen=True)
class Domain:
    full_rank_only: bool = False
    max_condition: float | None = None
    """Of the design with its columns scaled to unit norm."""

    def __post_init__(self) -> None:
        limit = self.max_condition
        if limit is not None and not (isinstance(limit, int | float) and 1 <= limit <= 1e308):
            raise InputError(f"max_condition={limit!r} must be a finite number, at least 1.")

    def needs_full_rank(self, task: Task) -> bool:
        """Without a ridge penalty, dependent columns have an infinite condition number."""
        return self.full_rank_only or (self.max_condition is not None and not task.ridge)

    def admits(self, case: Case) -> bool:
        problem, precision = case.problem, case.task.precision
        if self.full_rank_only or self.max_condition:
            # A lasso's own κ covers only its support, but a solver meets every column.
            whole = problem if problem.is_quadratic else problem.replace(lasso=0, nonnegative=False)
            facts = measure(whole, None, precision)
            if facts.may_refuse or facts.condition_scaled > (self.max_condition or np.inf):
                return False
            if self.full_rank_only and facts.rank < case.columns:
                return False
        # No solver can be blamed for an answer that its dtype cannot hold to full precision.
        exact = scaled_solution_of(problem).rounded
        formats, sizes = case.task.format, np.abs(exact[exact != 0])
        return bool(np.all((sizes >= formats.smallest_normal) & (sizes <= formats.largest / 2**10)))

    def case(self, task: Task, stress: Stress, recipe: Recipe, seed: Seed) -> Case | None:
        """The recipe's problem, or failing that a milder one, if either is admitted."""
        for severity in dict.fromkeys(
            (recipe.severity, recipe.severity // 2, recipe.severity // 5)
        ):
            case = build(task, stress, recipe._replace(severity=severity), seed)
            if self.admits(case):
                return case
        return None

    def sweep(self, task: Task, stress: Stress, count: int, seed: int) -> dict[Case, Recipe]:
        """Up to `count` problems that cover the stress evenly."""
        recipes = enumerate(sweep(count, seed))
        made = ((self.case(task, stress, recipe, (seed, 1 + k)), recipe) for k, recipe in recipes)
        return {case: recipe for case, recipe in made if case}
