"""Hypotheses that the penalty ‖L(β − prior)‖² was applied in another way."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lsqverify.diagnosis import penalties
from lsqverify.diagnosis.causes import mix_up
from lsqverify.diagnosis.failure import FailedAnswer, Guess
from lsqverify.diagnosis.linear_algebra import finite

_STACK = "Stack the rows L under X, and L times the prior under y."
PRIOR_IGNORED = mix_up("prior-ignored", _STACK)
MISAPPLIED = mix_up("tikhonov-misapplied", f"{_STACK} That adds LᵀL to XᵀX.")


def other_tikhonov(failure: FailedAnswer) -> Iterator[Guess]:
    floats, problem = failure.floats, failure.problem
    if not floats.tikhonov.size or not failure.narrow or failure.solves_normal_equations:
        return
    L, wanted = floats.tikhonov[:, :-1], floats.tikhonov[:, -1]
    prior = np.zeros(floats.columns)
    prior[problem.slopes] = 0 if problem.prior is None else problem.prior
    variants = [
        (PRIOR_IGNORED, "a prior of zero", L, 0 * wanted),
        (MISAPPLIED, "the prior with its sign reversed", L, -wanted),
        (MISAPPLIED, "LᵀL in place of L", L.T @ L, L.T @ wanted),
    ]
    is_square = len(L) == len(problem.slopes)
    if is_square:
        square = np.zeros((floats.columns, floats.columns))
        square[problem.slopes] = L
        diagonal = np.diag(square.diagonal())
        variants += [
            (MISAPPLIED, "the prior in place of L times the prior", square, prior),
            (MISAPPLIED, "Lᵀ in place of L", square.T, square.T @ prior),
            (MISAPPLIED, "the diagonal of L alone", diagonal, diagonal @ prior),
        ]
    for cause, words, rows, target in variants:
        found = cause.saying(f"The answer is right for {words}.")
        yield from failure.suppose(found, replace(floats, tikhonov=np.column_stack([rows, target])))
    yield from _scaled(failure)
    if is_square and floats.smooth:
        data = replace(floats, tikhonov=floats.tikhonov[:0]).stacked()
        system = finite(data.matrix.T @ data.matrix + square)
        found = MISAPPLIED.saying("The answer comes from adding L to XᵀX, in place of LᵀL.")
        pull = data.matrix.T @ data.target + square @ prior
        yield Guess(found, np.asarray(np.linalg.solve(system, pull), np.float64))


def _scaled(failure: FailedAnswer) -> Iterator[Guess]:
    floats, x = failure.floats, failure.answer
    pull = (floats.tikhonov @ np.append(x, -1)) @ floats.tikhonov[:, :-1]
    known = floats.ridge * x + floats.lasso * np.sign(x) / 2
    (extra,) = penalties.estimate_pulls(failure, known, [pull])
    for factor in penalties.factors_near(failure, 1.0, 1 + extra):
        if factor.value != 1:
            cause = penalties.SCALED if factor.value else penalties.IGNORED
            found = cause.saying(f"The answer is right for the Tikhonov penalty {factor.words}.")
            other = replace(floats, tikhonov=np.sqrt(factor.value) * floats.tikhonov)
            yield from failure.suppose(found, other, fitted=factor.fitted, is_penalty=True)
