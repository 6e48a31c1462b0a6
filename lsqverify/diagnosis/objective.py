"""Hypotheses that the solver minimised something else: other weights, intercept, rows or bounds."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lsqverify.diagnosis.arithmetic import UNDERFLOW
from lsqverify.diagnosis.causes import Cause, loss, mix_up
from lsqverify.diagnosis.failure import FailedAnswer, Guess
from lsqverify.exact.numbers import Mask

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


def other_weights(failure: FailedAnswer) -> Iterator[Guess]:
    if (rows := failure.rows) is None or not failure.problem.weighted:
        return
    w, plain = rows.weights, replace(rows, weights=np.ones_like(rows.weights))
    inverse = np.where(w > 0, 1 / w, 0)
    for cause, words, weights in (
        (IGNORED, "equal weights", plain.weights),
        (SQUARED, "the weights w²", w**2),
        (ROOTED, "the weights √w", np.sqrt(w)),
        (INVERTED, "the weights 1/w", inverse),
        (INVERTED, "the weights 1/w², as if w held standard deviations", inverse**2),
    ):
        found = cause.saying(f"The answer is right for {words}.")
        yield from failure.suppose(found, replace(rows, weights=weights))
    found = ONE_SIDED.saying("The answer comes from weighting X but not y.")
    yield from failure.suppose(found, replace(rows, y=rows.y * np.sqrt(inverse)))
    found = ONE_SIDED.saying("The answer comes from weighting y but not X.")
    yield from failure.suppose(found, replace(plain, y=rows.target))
    if rows.intercept and rows.slopes.any():
        centred, restore = plain.centred()
        found = UNWEIGHTED.saying("The data were centred on their unweighted means.")
        slopes = failure.answer[rows.slopes]
        yield from failure.suppose(found, replace(centred, weights=w), slopes, restore)
        found = UNWEIGHTED.saying("The intercept was added after the rows were weighted.")
        design = np.where(rows.slopes, rows.matrix, 1.0)
        yield from failure.suppose(found, replace(plain, design=design, y=rows.target))


MISSING = mix_up("intercept-missing", "Add a column of ones, or centre and then set β₀ = ȳ − x̄ᵀβ.")
ADDED = mix_up(
    "intercept-added", "Turn the solver's own intercept off, or state the model with one."
)
PENALISED = mix_up(
    "intercept-penalised", "Leave the intercept out of the penalty, or centre X and y first."
)
HALF_CENTRED = mix_up("centring-incomplete", "Centre both X and y, and then set β₀ = ȳ − x̄ᵀβ.")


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
        first_slope_twice = alone.keeping(np.append(0, np.arange(alone.columns)))
        yield from failure.suppose(found, replace(first_slope_twice, design=floats.design))
    found = MISSING.saying("The slopes are right, but the intercept is zero or absent.")
    yield Guess(found, np.where(floats.slopes, failure.exact, 0))
    found = HALF_CENTRED.saying("The slopes are right, but the intercept is the mean of y.")
    yield Guess(found, np.where(floats.slopes, failure.exact, level))
    if not x[~floats.slopes].any():
        found = MISSING.saying("The answer is the fit without an intercept.")
        yield from on_support(failure, found, floats.slopes)
    found = HALF_CENTRED.saying("The answer comes from centring y but not X.")
    for restore in (floats.centred()[1], lambda z: np.append(level, z)):
        other = replace(alone, y=floats.y - level)
        yield from failure.suppose(found, other, x[floats.slopes], restore)


ROWS_DROPPED = mix_up(
    "rows-dropped", "Check the bounds of the loop over rows, and its last partial block."
)
_BLOCK_SIZES = (4, 8, 16, 32, 64, 128, 256, 512, 1024, 10, 100, 1000)


def fewer_rows(failure: FailedAnswer) -> Iterator[Guess]:
    if (rows := failure.rows) is None or (n := len(rows.y)) < 2:
        return
    kept = {(1, n): "the first row", (0, n - 1): "the last row"}
    for size in _BLOCK_SIZES:
        if size < n:
            kept.setdefault((0, size), f"the rows after the first {size}")
            kept.setdefault((0, n - n % size), "the rows of the last partial block")
    kept.pop((0, n), None)
    for (start, stop), words in kept.items():
        part = slice(start, stop)
        other = replace(rows, design=rows.design[part], y=rows.y[part], weights=rows.weights[part])
        found = ROWS_DROPPED.saying(f"The answer is the fit without {words}.")
        if abs(rows.matrix[-1 if stop < n else 0]).max() < failure.least_squarable:
            found = UNDERFLOW.saying(f"{found.detail} Squares of numbers so small underflow.")
        yield from failure.suppose(found, other)


UNCONSTRAINED = mix_up(
    "constraint-ignored", "Use a solver that keeps the bounds, such as scipy.optimize.nnls."
)
CLIPPED = mix_up(
    "constraint-clipped", "Fit again after fixing a coefficient at zero, as an active set does."
)
STUCK = loss(
    "stuck-at-zero", "Before stopping, test the optimality condition of every zero coefficient."
)


def other_constraints(failure: FailedAnswer) -> Iterator[Guess]:
    floats = failure.floats
    if floats.bounded:
        limits = np.full(floats.columns, np.inf)
        free = replace(floats, lower=-limits, upper=limits).solve()
        yield Guess(UNCONSTRAINED.saying("The answer is the fit without the bounds."), free)
        found = CLIPPED.saying("Negative values of the unbounded fit were set to zero.")
        yield Guess(found, np.clip(free, floats.lower, floats.upper))
    support = (failure.answer != 0) | ~floats.slopes
    if not floats.smooth and not support.all():
        found = STUCK.saying(
            "The nonzero coefficients are optimal among themselves, but one that should have "
            "entered the fit was left at zero."
        )
        yield from on_support(failure, found, support, floats.intercepts)


def on_support(
    failure: FailedAnswer, found: Cause, support: Mask, fitted: int = 0
) -> Iterator[Guess]:
    """The guess that only these columns were fitted."""
    other, fill_in = failure.floats.holding(~support, failure.answer)
    return failure.suppose(found, other, failure.answer[support], fill_in, fitted)
