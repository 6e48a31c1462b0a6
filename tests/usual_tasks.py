"""The tasks that tests and long runs go through."""

from itertools import product

from lsqverify.solvers.families import FAMILIES
from lsqverify.solvers.task import Task

USUAL_PRECISIONS = ("float64", "float32")


def usual_tasks(precisions=USUAL_PRECISIONS):
    """Every model, with and without an intercept, and with and without weights if it can."""
    tasks = (Task(*form) for form in product(FAMILIES, (False, True), (False, True), precisions))
    return [task for task in dict.fromkeys(tasks) if not (task.weights and task.covariance)]
