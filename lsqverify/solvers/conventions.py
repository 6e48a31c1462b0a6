"""A problem's penalties, as a solver with another convention must be given them."""

import numpy as np

from lsqverify.solvers.factors import power_of_two_scales
from lsqverify.solvers.families import Values
from lsqverify.solvers.forms import deviations
from lsqverify.solvers.task import Task


def in_convention(task: Task, values: Values, penalty_scale: str) -> Values:
    """Each is rounded once, which changes the problem by no more than a solver's own rounding."""
    if penalty_scale == "1":
        return values
    weights = np.asarray(values.get("w", np.ones(len(values["y"]))), np.longdouble)
    total = weights.sum()
    if penalty_scale == "glmnet":
        divisors = {"ridge": total / _spread(task, values, weights), "lasso": 2 * total}
    else:
        divisor = {"2": 2, "n": total, "2n": 2 * total}[penalty_scale]
        divisors = {"ridge": divisor, "lasso": divisor}
    scaled = dict(values)
    for each in (each for each in task.arguments if each.kind == "penalty"):
        quotient = values[each.name] / divisors[each.name]
        if each.axes:  # In float16 a quotient could underflow.
            scaled[each.name] = quotient.astype(np.result_type(task.format.dtype, np.float32))
        else:
            scaled[each.name] = each.cast(quotient, task.precision)
    return scaled


def _spread(task: Task, values: Values, weights: np.ndarray) -> np.longdouble:
    """What glmnet divides y by: its deviation, or without an intercept its root mean square."""
    y = np.asarray(values["y"], np.longdouble)[:, None]
    if task.intercept:
        spread = deviations(y, weights)[0]
    else:
        scale = power_of_two_scales(y)[0]
        spread = np.sqrt(np.average((y[:, 0] / scale) ** 2, weights=weights)) * scale
    # With no spread the slopes are zero at any positive penalty.
    return np.longdouble(spread or 1)
