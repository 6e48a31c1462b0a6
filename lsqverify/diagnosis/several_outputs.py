"""The hypothesis that each output got coefficients that belong to another."""

from collections.abc import Iterator

import numpy as np

from lsqverify.diagnosis.causes import mix_up
from lsqverify.diagnosis.failure import FailedAnswer, Guess
from lsqverify.diagnosis.outcomes import MODEST
from lsqverify.diagnosis.stand_in import values_per_number
from lsqverify.grading import grades
from lsqverify.grading.measurement import Measurement

OUTPUTS_MIXED = mix_up(
    "outputs-mixed",
    "Return a row for each coefficient and a column for each output, in the order of y's columns.",
)


def worst_part(measurement: Measurement) -> Measurement:
    """The real problem with one output that stands for the whole in a diagnosis."""
    return max(measurement.parts, key=lambda m: (grades.GRADES.index(m.grade), m.forward_error))


def has_like_outputs(measurement: Measurement) -> bool:
    """Whether the columns of y are of about one size."""
    if not measurement.problem.outputs:
        return True
    sizes = abs(measurement.problem.y).max(axis=0)
    return bool(sizes.max() / MODEST <= sizes.min())


def mixed_outputs(whole: Measurement, failure: FailedAnswer) -> Iterator[Guess]:
    """`failure` is one of the parts of `whole`."""
    names, own = whole.problem.outputs, whole.parts.index(failure.measurement)
    if not names:
        return
    exact = np.array([part.exact for part in whole.parts])
    other = failure.closest(exact)
    detail = f"The coefficients given for {names[own]} are those of {names[other]}."
    yield Guess(OUTPUTS_MIXED.saying(detail), exact[other])
    for words, values in (("mean", exact.mean(axis=0)), ("sum", exact.sum(axis=0))):
        yield Guess(OUTPUTS_MIXED.saying(f"The answer is the fit of the outputs' {words}."), values)
    by_output = exact.reshape(len(names), -1, values_per_number(failure.problem))
    by_coefficient = by_output.swapaxes(0, 1)
    found = OUTPUTS_MIXED.saying("The table of coefficients was transposed, or reshaped instead.")
    yield Guess(found, by_output.reshape(by_coefficient.shape)[:, own].ravel())
    yield Guess(found, by_coefficient.reshape(by_output.shape)[own].ravel())
