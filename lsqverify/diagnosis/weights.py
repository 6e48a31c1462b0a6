"""Hypotheses that the solver used other weights."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lsqverify.diagnosis.causes import Cause, mix_up
from lsqverify.diagnosis.failure import FailedAnswer, Guess
from lsqverify.exact.numbers import Floats

_WEIGH = "Multiply each row of X and of y by √w, once."
IGNORED = mix_up("weights-ignored", f"Pass the weights on. {_WEIGH}")
SQUARED = mix_up(
    "weights-squared", "Pass √w to a routine that multiplies the residuals by its weights."
)
ROOTED = mix_up(
    "weights-rooted", "Do not take the root of the weights before a routine that takes it too."
)
INVERTED = mix_up(
    "weights-inverted", "A weight is 1/σ². Pass σ = 1/√w to a routine that wants uncertainties."
)
ONE_SIDED = mix_up("weights-one-sided", _WEIGH)
UNWEIGHTED = mix_up(
    "intercept-unweighted", "Centre on the weighted means, or weight the column of ones too."
)


def _inverse(w: Floats) -> Floats:
    return np.where(w > 0, 1 / w, 0)


def misreadings(w: Floats) -> Iterator[tuple[Cause, Floats]]:
    inverse = _inverse(w)
    for cause, words, weights in (
        (IGNORED, "equal weights", np.ones_like(w)),
        (SQUARED, "the weights w²", w**2),
        (ROOTED, "the weights √w", np.sqrt(w)),
        (INVERTED, "the weights 1/w", inverse),
        (INVERTED, "the weights 1/√w", np.sqrt(inverse)),
        (INVERTED, "the weights 1/w², as if w held standard deviations", inverse**2),
    ):
        yield cause.saying(f"The answer is right for {words}."), weights


def other_weights(failure: FailedAnswer) -> Iterator[Guess]:
    if (rows := failure.rows) is None or not failure.problem.weighted:
        return
    w, plain = rows.weights, replace(rows, weights=np.ones_like(rows.weights))
    for found, weights in misreadings(w):
        yield from failure.suppose(found, replace(rows, weights=weights))
    found = ONE_SIDED.saying("The answer comes from weighting X but not y.")
    yield from failure.suppose(found, replace(rows, y=rows.y * np.sqrt(_inverse(w))))
    found = ONE_SIDED.saying("The answer comes from weighting y but not X.")
    yield from failure.suppose(found, replace(plain, y=rows.weighted_y))
    found = ONE_SIDED.saying("The answer comes from weighting XᵀX but not Xᵀy.")
    yield from failure.suppose(found, replace(rows, y=rows.y * _inverse(w)))
    found = ONE_SIDED.saying("The answer comes from weighting Xᵀy but not XᵀX.")
    yield from failure.suppose(found, replace(plain, y=rows.y * w))
    if rows.intercept and rows.slopes.any():
        centred, restore = plain.centred()
        found = UNWEIGHTED.saying("The data were centred on their unweighted means.")
        slopes = failure.answer[rows.slopes]
        yield from failure.suppose(found, replace(centred, weights=w), slopes, restore)
        found = UNWEIGHTED.saying("The slopes are right, but the intercept has unweighted means.")
        yield Guess(found, restore(failure.exact[rows.slopes]))
        found = UNWEIGHTED.saying("The intercept was added after the rows were weighted.")
        design = np.where(rows.slopes, rows.weighted_design, 1.0)
        yield from failure.suppose(found, replace(plain, design=design, y=rows.weighted_y))
