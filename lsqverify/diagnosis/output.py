"""Hypotheses that the right answer was found, and then spoilt on its way out."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from lsqverify.diagnosis.causes import loss, mix_up
from lsqverify.diagnosis.failure import FailedAnswer, Guess
from lsqverify.diagnosis.floats import norms
from lsqverify.diagnosis.outcomes import FEWEST, Outcomes, Pattern
from lsqverify.grading.measure import Measurement
from lsqverify.problem.formats import FLOAT32

REVERSED = mix_up(
    "order-reversed", "Reverse the answer: the intercept comes first and powers ascend."
)
INTERCEPT_LAST = mix_up("intercept-last", "Return the intercept first.")
PERMUTED = mix_up("order-permuted", "Undo the column pivoting: x[pivots] = z, not x = z[pivots].")
NOT_UNDONE = mix_up(
    "scaling-not-undone", "Divide each coefficient by the scale that its column was divided by."
)
ROUNDED = loss(
    "rounded-output", "Keep all 17 digits of each coefficient, or give the values as typed text."
)
INTEGER_OUTPUT = loss(
    "integer-output", "Convert the data to floats first: np.zeros_like copies an integer dtype."
)

_SLIGHT = 1e-3  # Of the last place. Rounding seldom changes every value by less.
_SPARE_DIGITS = 2  # A float may print so much shorter than its type by chance.
_LOST_SMALL_VALUES = "absolute-tolerance", "underflow", "column-dropped", "rank-cutoff"
_JUST_SHORT = 1 - 1e-6  # A whole number that is computed a little short is cut to the one before.


def other_order(failure: FailedAnswer) -> Iterator[Guess]:
    x, exact = failure.answer, failure.exact
    known = [Guess(REVERSED.saying("The coefficients are in reverse order."), exact[::-1])]
    if failure.problem.intercept:
        last = Guess(INTERCEPT_LAST.saying("The intercept comes last."), np.roll(exact, -1))
        # With one slope the two are the same, and a polynomial is the likelier to be reversed.
        known = [*known, last] if failure.problem.degree else [last, *known]
    yield from known
    permuted = np.sort(exact)[np.argsort(np.argsort(x))]
    # Sorting brings any two long samples close together, so ask for much more than closeness.
    if np.allclose(x, permuted, rtol=np.sqrt(failure.unit_roundoff), atol=0) and not any(
        np.array_equal(permuted, guess.answer) for guess in known
    ):
        yield Guess(PERMUTED.saying("The right values are in the wrong places."), permuted)


def other_units(failure: FailedAnswer) -> Iterator[Guess]:
    floats, n = failure.floats, failure.problem.rows
    spreads = floats.deviations()
    scalings = [
        ("scaled to unit norm", norms(floats.matrix)),
        ("standardised", spreads),
        ("standardised", np.where(floats.slopes, spreads * np.sqrt(n / max(n - 1, 1)), 1)),
    ]
    if failure.rows is not None:
        scalings.append(("scaled to a largest entry of 1", abs(failure.rows.matrix).max(axis=0)))
    for words, scales in scalings:
        found = NOT_UNDONE.saying(f"The coefficients are those of the columns {words}.")
        yield Guess(found, failure.exact * scales)
        yield Guess(found, np.where(floats.slopes, failure.exact * scales, floats.mean(floats.y)))


def fewer_digits(failure: FailedAnswer) -> Iterator[Guess]:
    stored = failure.format.round(failure.answer)
    written = [Decimal(str(value)).normalize().as_tuple() for value in stored if value]
    digits = max(len(number.digits) for number in written)
    places = max(0, *(-int(number.exponent) for number in written))
    slight = abs(failure.answer - failure.exact).max() < _SLIGHT * 10.0**-places
    if slight or digits > failure.format.digits - _SPARE_DIGITS:
        return
    for words, form in (
        (f"{places} decimal places", f".{places}f"),
        (f"{digits} significant digits", f".{digits - 1}e"),
    ):
        found = ROUNDED.saying(f"The answer is the right one rounded to {words}.")
        yield Guess(found, np.array([float(format(value, form)) for value in failure.exact]))


def rounds_to_a_fixed_place(outcomes: Outcomes) -> Iterator[Pattern]:
    """The finest place that any answer has is shared by values that had room for more."""
    answers = [m.coef for m in (*outcomes.failed, *outcomes.passed) if m.coef is not None]
    values = {abs(value) for answer in answers for value in answer.tolist()}
    room = 10**-_SPARE_DIGITS / outcomes.failed[0].unit_roundoff
    for base, unit, places_of in ((10, "decimal", _decimal_places), (2, "binary", _binary_places)):
        finest = max(map(places_of, values), default=0)
        step = float(base) ** -finest
        witnesses = [v for v in values if places_of(v) == finest and v < step * room]

        def fits(m: Measurement, step: float = step) -> bool:
            slack = step + np.sqrt(m.unit_roundoff) * abs(m.exact)
            return m.coef is not None and bool(np.all(abs(m.coef - m.exact) <= slack))

        if len(witnesses) >= FEWEST and step > FLOAT32.smallest_normal:
            found = ROUNDED.saying(f"No answer has more than {finest} {unit} places.")
            yield Pattern(found, fits, (*_LOST_SMALL_VALUES, ROUNDED.name))
            return


def _decimal_places(value: float) -> int:
    return max(0, -int(Decimal(repr(value)).normalize().as_tuple().exponent))


def _binary_places(value: float) -> int:
    return value.as_integer_ratio()[1].bit_length() - 1


def cuts_to_integers(outcomes: Outcomes) -> Iterator[Pattern]:
    def is_cut(m: Measurement) -> bool:
        on_integers = any(np.array_equal(v, np.rint(v)) for v in (m.problem.X, m.problem.y))
        cut = (m.coef == np.trunc(m.exact)) | (m.coef == np.trunc(m.exact * _JUST_SHORT))
        return on_integers and bool(np.all(cut))

    cut = outcomes.failures(is_cut)
    # Zeros are no evidence, as many faults give them.
    if len(cut) >= FEWEST and any(np.any((m.coef != 0) & (m.coef != m.exact)) for m in cut):
        detail = "On integer data, the answers are the right ones cut to whole numbers."
        yield Pattern(INTEGER_OUTPUT.saying(detail), is_cut, ("absolute-tolerance", ROUNDED.name))
