"""Hypotheses that the covariance V of the errors was used in another way than as W = V⁻¹."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from lsqverify.diagnosis.causes import mix_up
from lsqverify.diagnosis.failure import FailedAnswer, Guess
from lsqverify.diagnosis.linear_algebra import solve_lower
from lsqverify.diagnosis.stand_in import cholesky_of_covariance, with_rows_mixed

_WHITEN = "With V = LLᵀ and L lower triangular, fit the solutions of LZ = X and Lz = y."
IGNORED = mix_up("covariance-ignored", _WHITEN)
DIAGONAL = mix_up("covariance-diagonal", f"Use the correlations too. {_WHITEN}")
NOT_INVERTED = mix_up("covariance-not-inverted", f"The weight is the inverse of V. {_WHITEN}")
MISWHITENED = mix_up(
    "covariance-misfactored", f"{_WHITEN} SciPy, R and MATLAB give the upper factor by default."
)


def other_covariance(failure: FailedAnswer) -> Iterator[Guess]:
    problem = failure.problem
    if not (problem.is_generalised and problem.has_rows) or failure.solves_normal_equations:
        return
    L = problem.derived(cholesky_of_covariance)
    deviations = np.linalg.norm(L, axis=1)[:, None]
    whiten, by_transpose = partial(solve_lower, L), partial(solve_lower, L, transposed=True)
    for cause, words, mix in (
        (IGNORED, "no covariance", np.asarray),
        (DIAGONAL, "the diagonal of V alone", lambda rows: rows / deviations),
        (NOT_INVERTED, "the weight V in place of its inverse", lambda rows: L.T @ rows),
        (NOT_INVERTED, "rows multiplied by the Cholesky factor of V", lambda rows: L @ rows),
        (MISWHITENED, "rows divided by the transpose of the Cholesky factor", by_transpose),
        (
            MISWHITENED,
            "rows divided by V, and not its factor",
            lambda rows: by_transpose(whiten(rows)),
        ),
    ):
        found = cause.saying(f"The answer is right for {words}.")
        yield from failure.suppose(found, with_rows_mixed(problem, mix))
