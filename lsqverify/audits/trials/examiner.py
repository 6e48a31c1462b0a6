"""Set one solver one problem at a time."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lsqverify.audits.options import Options
from lsqverify.audits.trials.attempt import FATAL, Attempt, judge
from lsqverify.audits.trials.calling import Reply, call
from lsqverify.solvers.solver import Solver
from lsqverify.strategies.case import Case

Record = Callable[[Attempt], None]


class Examiner:
    def __init__(self, solver: Solver, options: Options) -> None:
        self.options = options.for_solver(solver)
        self._function = solver.build(self.options.task)

    def close(self) -> None:
        if hasattr(self._function, "close"):
            self._function.close()

    def ask(self, case: Case) -> Reply:
        return call(self._function, case, self.options)

    def attempt(self, case: Case, twice: bool = False) -> Attempt:
        """With `twice`, a second call checks that the answer repeats. The worse one is kept."""
        first = self.ask(case)
        result = judge(case, first, self.options)
        if not twice or first.failure in FATAL or _same_answer(first, second := self.ask(case)):
            return result
        if not result.failure or second.failure in FATAL:
            result = judge(case, second, self.options)
        varies = {"varies": "A second call on the same input gave another answer."}
        return replace(result, faults=result.faults | varies)


def _same_answer(first: Reply, second: Reply) -> bool:
    if first.coef is None or second.coef is None:
        return first.failure == second.failure
    return bool(np.array_equal(first.coef, second.coef, equal_nan=True))
