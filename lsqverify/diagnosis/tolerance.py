"""The hypothesis that a fixed tolerance took small numbers for nothing."""

from collections.abc import Iterator

import numpy as np

from lsqverify.diagnosis.causes import Cause, Cutoff, loss
from lsqverify.diagnosis.failure import FailedAnswer, Guess
from lsqverify.diagnosis.outcomes import MODEST, OFTEN, RARELY, Outcomes, Pattern, traits
from lsqverify.exact.numbers import to_float
from lsqverify.grading.measurement import Measurement

ABSOLUTE_TOLERANCE = loss(
    "absolute-tolerance", "Make each tolerance relative to the size of the data, or rescale them."
)

TINY = 1e-6  # The usual fixed tolerances are no larger.
LOOSEST_TOLERANCE = 1e-5  # Nor is any larger than this, with a margin for what it is compared to.
_SMALL = 1e-3  # Products of two such numbers are tiny.


def never_started(failure: FailedAnswer) -> Iterator[Cause]:
    """For an answer whose slopes are all zero."""
    frame, _ = failure.floats.frames()[-1]
    exact = failure.exact[failure.floats.slopes]
    X = "X less its means" if failure.floats.intercept else "X"
    sizes = {
        "Xᵀy/n": abs(frame.matrix.T @ frame.target).max() / failure.problem.rows,
        X: abs(frame.matrix).max(),
        "the right answer": abs(exact).max(),
    }
    smallest = min(sizes, key=sizes.__getitem__)
    if exact.any() and sizes[smallest] < TINY:
        # On a tiny X this may be a cut above every singular value, unless it is underflow.
        cut = frame.smooth and not frame.penalised and failure.least_squarable < sizes[X] < TINY
        yield ABSOLUTE_TOLERANCE.saying(
            f"Every slope is zero. The largest entry of {smallest} is {sizes[smallest]:.2g}, and a "
            "fixed tolerance may take numbers so small, or their squares, for nothing.",
            Cutoff(sizes[X], np.inf, sizes[X]) if cut else None,
        )


def tidied_coefficients(failure: FailedAnswer) -> Iterator[Guess]:
    zero = failure.answer == 0
    if 0 < (lost := abs(failure.exact[zero]).max(initial=0)) < LOOSEST_TOLERANCE:
        found = ABSOLUTE_TOLERANCE.saying(f"Coefficients as large as {lost:.1g} were set to zero.")
        yield Guess(found, np.where(zero, 0, failure.exact))


def fails_on_tiny_weights(outcomes: Outcomes) -> Iterator[Pattern]:
    def ordinary(m: Measurement) -> bool:
        w = m.problem.weights if m.problem.weighted else None
        return w is not None and w.min() > _SMALL and w.max() < 1 / _SMALL and traits(m).ordinary

    def tiny(m: Measurement) -> bool:
        w = m.problem.weights if m.problem.weighted else None
        return w is not None and w.max() < TINY and m.condition_scaled < MODEST

    if outcomes.failing(ordinary) <= RARELY and outcomes.failing(tiny) >= OFTEN:
        detail = "Well-conditioned problems pass with ordinary weights and fail with tiny ones."
        yield Pattern(ABSOLUTE_TOLERANCE.saying(detail), tiny, ("weights-ignored",))


def fails_in_small_units(outcomes: Outcomes) -> Iterator[Pattern]:
    def small(m: Measurement) -> bool:
        return traits(m).least < _SMALL or bool(abs(m.exact).max() < _SMALL)

    def tiny_lasso(m: Measurement) -> bool:
        return 0 < to_float(m.problem.model.lasso.max()) < TINY * m.problem.rows

    if not outcomes.failing_ordinary <= RARELY:
        return
    symptoms = ("stopped-early", "stuck-at-zero", "column-dropped")
    if outcomes.failing(lambda m: traits(m).squarable and small(m)) >= OFTEN:
        detail = "Well-conditioned problems pass at ordinary magnitudes and fail in small units."
        yield Pattern(
            ABSOLUTE_TOLERANCE.saying(detail), lambda m: small(m) or tiny_lasso(m), symptoms
        )
    elif outcomes.failing(lambda m: traits(m).benign and tiny_lasso(m)) >= OFTEN:
        detail = "Well-conditioned problems pass with an ordinary penalty and fail with a tiny one."
        yield Pattern(ABSOLUTE_TOLERANCE.saying(detail), tiny_lasso, symptoms)
