"""Hypotheses that the right answer was found, and then spoilt on its way out."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

import numpy as np

from lsqverify.diagnosis.causes import Cause, loss, mix_up
from lsqverify.diagnosis.failure import FailedAnswer, Guess
from lsqverify.diagnosis.linear_algebra import norm, norms
from lsqverify.diagnosis.outcomes import FEWEST, Outcomes, Pattern
from lsqverify.diagnosis.stand_in import values_per_number
from lsqverify.exact.numbers import Indices
from lsqverify.grading.measurement import Measurement
from lsqverify.problem.formats import FLOAT32

REVERSED = mix_up(
    "order-reversed", "Reverse the answer: the intercept comes first and powers ascend."
)
INTERCEPT_LAST = mix_up("intercept-last", "Return the intercept first.")
PERMUTED = mix_up("order-permuted", "Undo the column pivoting: x[pivots] = z, not x = z[pivots].")
NOT_UNDONE = mix_up(
    "scaling-not-undone",
    "Divide each coefficient by the scale of its column, and multiply it by that of y.",
)
ROUNDED = loss(
    "rounded-output", "Keep all 17 digits of each coefficient, or give the values as typed text."
)
MISTYPED = loss(
    "mistyped-value",
    "Copy that value again. If the tool did print it so, compare its data with these.",
)
INTEGER_OUTPUT = loss(
    "integer-output", "Convert the data to floats first: np.zeros_like copies an integer dtype."
)

_SLIGHT = 1e-3  # Of the last place. Rounding seldom changes every value by less.
_SPARE_DIGITS = 2  # A float may print so much shorter than its type by chance.
_LOST_SMALL_VALUES = "absolute-tolerance", "underflow", "column-dropped", "rank-cutoff"
_PAST_THE_EDGE = 4  # In print errors, about two last places. Any slight change tips a value by one.
_FAIR_ODDS, _LONG_ODDS = 10, 1e3  # Against the other values staying right by luck.
_PLAIN_PLACES = 12  # Past this, or left of the point, a last place is clearer with an exponent.
_JUST_SHORT = 1 - 1e-6  # A whole number that is computed a little short is cut to the one before.


def reorderings(failure: FailedAnswer) -> list[tuple[Cause, Indices]]:
    """The usual other orders, each as the places in the model of the values given."""
    places = np.arange(failure.problem.columns).reshape(-1, values_per_number(failure.problem))
    backwards = REVERSED.saying("The coefficients are in reverse order."), places[::-1].ravel()
    last = INTERCEPT_LAST.saying("The intercept comes last."), np.roll(places, -1, axis=0).ravel()
    if not failure.problem.intercept:
        return [backwards]
    # With one slope the two are the same, and a polynomial is the likelier to be reversed.
    return [backwards, last] if failure.problem.degree else [last, backwards]


def other_order(failure: FailedAnswer) -> Iterator[Guess]:
    x, exact = failure.answer, failure.exact
    known = [Guess(found, exact[places]) for found, places in reorderings(failure)]
    yield from known
    permuted = np.sort(exact)[np.argsort(np.argsort(x))]
    # Sorting brings any two long samples close together, so ask for much more than closeness.
    if np.allclose(
        x, permuted, rtol=np.sqrt(failure.unit_roundoff) + 2 * failure.print_roundoff, atol=0
    ) and not any(np.array_equal(permuted, guess.answer) for guess in known):
        yield Guess(PERMUTED.saying("The right values are in the wrong places."), permuted)


def other_units(failure: FailedAnswer) -> Iterator[Guess]:
    floats, exact, rows = failure.floats, failure.exact, failure.rows
    if floats.penalised and not failure.problem.standardize:
        return  # Scaling the columns would change the penalty.
    spreads, unbiased = floats.deviations(), np.sqrt(failure.bessel)
    scalings = [
        ("scaled to unit norm", norms(floats.matrix), norm(floats.target)),
        ("standardised", spreads, floats.y_deviation),
        (
            "standardised",
            np.where(floats.slopes, spreads * unbiased, 1),
            floats.y_deviation * unbiased,
        ),
    ]
    if rows is not None:
        largest = abs(rows.matrix).max(axis=0), abs(rows.target).max()
        scalings.append(("scaled to a largest entry of 1", *largest))
    powers = np.exp2(np.rint(np.log2(failure.answer / exact)))
    if np.ptp(powers):
        found = NOT_UNDONE.saying("Each coefficient is the right one times a power of two.")
        yield Guess(found, exact * powers, fitted=1)
    for words, scales, y_scale in scalings:
        found = NOT_UNDONE.saying(f"The coefficients are those of the columns {words}.")
        yield Guess(found, exact * scales)
        yield Guess(found, np.where(floats.slopes, exact * scales, floats.mean(floats.y)))
        # One slope of a close fit is ±1 in such units, and so are many wrong answers.
        if np.count_nonzero(floats.slopes) > 1:
            yield Guess(found.saying(f"The coefficients are those for y {words}."), exact / y_scale)
            found = found.saying(f"The coefficients are those for both X and y {words}.")
            yield Guess(found, exact * scales / y_scale)
            yield Guess(found, np.where(floats.slopes, exact * scales / y_scale, 0))


def one_mistyped_value(failure: FailedAnswer) -> Iterator[Cause]:
    """For typed values, of which all but one are right."""
    if (print_errors := failure.print_errors) is None or not failure.measurement.unique:
        return
    errors, measurement = abs(failure.answer - failure.exact), failure.measurement
    sensitivities = abs(failure.exact) / 10 ** np.array(measurement.attainable)
    allowed = print_errors + measurement.limit * sensitivities
    wrong = errors > allowed
    if np.count_nonzero(wrong) != 1 or not failure.answer[~wrong].any():
        return
    (j,) = np.flatnonzero(wrong)
    if not errors[j] > _PAST_THE_EDGE * print_errors[j] > 0:
        return
    place = int(np.ceil(np.log10(print_errors[j])))
    right, given = (_to_place(values[j], place) for values in (failure.exact, failure.answer))
    name = failure.problem.names[j]
    found = MISTYPED.saying(f"{name} should print as {right}, not {given}. The rest are right.")
    # A fit to slightly other data would have moved the rest by about so many last places.
    unmoved = errors[j] / sensitivities[j] * (sensitivities / allowed)[~wrong]
    odds = np.prod(np.fmax(unmoved, 1))
    if len(unmoved) > 1 or odds > _FAIR_ODDS:
        yield replace(found, reproduced=bool(odds > _LONG_ODDS))


def _to_place(value: float, place: int) -> str:
    """Rounded to a multiple of 10^place."""
    if -_PLAIN_PLACES <= place <= 0:
        return f"{value:.{-place}f}"
    return f"{value:.{max(Decimal(value).adjusted() - place, 0)}e}"


def fewer_digits(failure: FailedAnswer) -> Iterator[Guess]:
    stored = failure.format.round(failure.answer)
    if not (np.isfinite(stored).all() and stored.any()):  # beyond the format's range
        return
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
        X = m.problem.sparse_design().data if m.problem.sparse else m.problem.X
        on_integers = any(np.array_equal(values, np.rint(values)) for values in (X, m.problem.y))
        cut = (m.coef == np.trunc(m.exact)) | (m.coef == np.trunc(m.exact * _JUST_SHORT))
        return on_integers and bool(np.all(cut))

    cut = outcomes.failures(is_cut)
    # Zeros are no evidence, as many faults give them.
    if len(cut) >= FEWEST and any(np.any((m.coef != 0) & (m.coef != m.exact)) for m in cut):
        detail = "On integer data, the answers are the right ones cut to whole numbers."
        yield Pattern(INTEGER_OUTPUT.saying(detail), is_cut, ("absolute-tolerance", ROUNDED.name))
