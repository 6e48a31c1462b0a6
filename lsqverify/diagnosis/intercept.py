"""Hypotheses that the solver treated the intercept in another way."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lsqverify.diagnosis.causes import mix_up
from lsqverify.diagnosis.failure import FailedAnswer, Guess

_RECOVER = "set the intercept to mean(y) less the slopes times the means of X."
MISSING = mix_up("intercept-missing", f"Add a column of ones, or centre and then {_RECOVER}")
ADDED = mix_up(
    "intercept-added", "Turn the solver's own intercept off, or state the model with one."
)
PENALISED = mix_up(
    "intercept-penalised", "Leave the intercept out of the penalty, or centre X and y first."
)
HALF_CENTRED = mix_up("centring-incomplete", f"Centre both X and y, and then {_RECOVER}")


def other_intercept(failure: FailedAnswer) -> Iterator[Guess]:
    floats, x = failure.floats, failure.answer
    if not floats.intercept and (rows := failure.rows) is not None:
        other, given = rows.with_intercept(), np.append(rows.mean(rows.y - rows.design @ x), x)
        found = ADDED.saying("The slopes are those of a fit with an intercept.")
        yield from failure.suppose(found, other, given, lambda z: z[other.slopes])
    if not (floats.intercept and floats.slopes.any()):
        return
    alone, level = floats.keeping(floats.slopes), floats.mean(floats.y)
    if alone.ridge.any() or not alone.smooth:
        treated = "penalised" if alone.ridge.any() or alone.lasso.any() else "bounded"
        found = PENALISED.saying(f"The intercept was {treated} like the slopes.")
        yield from failure.suppose(found, floats.with_intercept_as_slope())
    found = MISSING.saying("The slopes are right, but the intercept is zero or absent.")
    yield Guess(found, np.where(floats.slopes, failure.exact, 0))
    found = HALF_CENTRED.saying("The slopes are right, but the intercept is the mean of y.")
    yield Guess(found, np.where(floats.slopes, failure.exact, level))
    offset = floats.mean(alone.design) @ failure.exact[floats.slopes]
    for words, value in (("lacks the mean of y", -offset), ("has a wrong sign", level + offset)):
        found = HALF_CENTRED.saying(f"The slopes are right, but the intercept's formula {words}.")
        yield Guess(found, np.where(floats.slopes, failure.exact, value))
    if not x[~floats.slopes].any():
        found = MISSING.saying("The answer is the fit without an intercept.")
        yield from failure.on_support(found, floats.slopes)
    found = HALF_CENTRED.saying("The answer comes from centring y but not X.")
    for restore in (floats.centred()[1], lambda z: np.append(level, z)):
        other = replace(alone, y=floats.y - level)
        yield from failure.suppose(found, other, x[floats.slopes], restore)
