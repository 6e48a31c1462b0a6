"""Hypotheses that the solver mishandled the constraints."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lsqverify.diagnosis.causes import loss, mix_up
from lsqverify.diagnosis.failure import FailedAnswer, Guess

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
        yield from failure.on_support(found, support, floats.intercepts)
