"""glmnet's penalties, as keywords of a Problem."""

import math
from typing import Any

from lsqverify.errors import InputError
from lsqverify.exact.enclosures import Interval
from lsqverify.exact.numbers import fraction, rational
from lsqverify.limits import DEVIATION_DIGITS
from lsqverify.problem.problem import Problem
from lsqverify.problem.values import exact_value
from lsqverify.references.constant import total_squares


def glmnet_penalties(problem: Problem, penalty: Any, alpha: Any) -> dict[str, Any]:
    """What glmnet's lambda and alpha mean on these data, with its default standardize=TRUE.

    It minimises RSS/2Σw + λ(α‖β‖₁ + (1 − α)‖β‖²/2sd(y)), with each slope scaled by its column's
    deviation. Without an intercept, it takes sd(y) about zero.
    """
    if not problem.is_simple:
        raise InputError("glmnet's penalty is supported for real data with one target.")
    strength = fraction(exact_value(penalty, "lambda"))
    share = fraction(exact_value(alpha, "alpha"))
    if strength < 0 or not 0 <= share <= 1:
        raise InputError("glmnet's lambda cannot be negative, and its alpha lies from 0 to 1.")
    total = problem.total_weight
    variance = fraction(total_squares(problem, centred=problem.intercept)) / total
    if not variance:
        raise InputError("y is constant, so glmnet's penalty is not defined.")
    bits = math.ceil(DEVIATION_DIGITS * math.log2(10))
    deviation = fraction(Interval.of(rational(variance)).sqrt(bits).low)
    return {
        "ridge": total * strength * (1 - share) / deviation,
        "lasso": 2 * total * strength * share,
        "standardize": True,
    }
