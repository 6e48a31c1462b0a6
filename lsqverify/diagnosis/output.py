"""Hypotheses that the right answer was found, and then spoilt on its way out."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from lsqverify.diagnosis.case import Case, Guess
from lsqverify.diagnosis.causes import cause
from lsqverify.diagnosis.model import norms


def other_order(case: Case) -> Iterator[Guess]:
    x, exact = case.answer, case.exact
    known = [(cause("order-reversed", "The coefficients are in reverse order."), exact[::-1])]
    if case.problem.intercept:
        last = cause("intercept-last", "The intercept comes last."), np.roll(exact, -1)
        # With one slope the two are the same, and a polynomial is the likelier to be reversed.
        known.insert(1 if case.problem.degree else 0, last)
    yield from (Guess(found, answer) for found, answer in known)
    permuted = np.sort(exact)[np.argsort(np.argsort(x))]
    # Sorting brings any two long samples close together, so ask for much more than closeness.
    if np.allclose(x, permuted, rtol=np.sqrt(case.unit_roundoff), atol=0) and not any(
        np.array_equal(permuted, answer) for _, answer in known
    ):
        yield Guess(cause("order-permuted", "The right values are in the wrong places."), permuted)


def other_units(case: Case) -> Iterator[Guess]:
    model, n = case.model, case.problem.rows
    spreads = model.deviations()
    scalings = [
        ("scaled to unit norm", norms(model.matrix)),
        ("standardised", spreads),
        ("standardised", spreads * np.sqrt(n / max(n - 1, 1)) ** model.penalised),
    ]
    if case.rows is not None:
        scalings.append(("scaled to a largest entry of 1", abs(case.rows.matrix).max(axis=0)))
    for words, scales in scalings:
        found = cause("scaling-not-undone", f"The coefficients are those of the columns {words}.")
        answer = case.exact * scales
        yield Guess(found, answer)
        if model.intercept:
            yield Guess(found, np.append(model.mean(model.y), answer[1:]))


def fewer_digits(case: Case) -> Iterator[Guess]:
    x, exact = case.answer, case.exact
    lost = abs(exact[x == 0]).max(initial=0)
    if 0 < lost < 1e-5:
        found = cause(
            "absolute-tolerance", f"Coefficients as large as {lost:.1g} were set to zero."
        )
        yield Guess(found, np.where(x == 0, 0, exact))
    stored = x.astype(case.measurement.precision)
    written = [Decimal(str(value)).normalize().as_tuple() for value in stored if value]
    digits = max(len(number.digits) for number in written)
    places = max(0, *(-int(number.exponent) for number in written))
    # An error far below the last place means that the answer is short for some other reason.
    slight = abs(x - exact).max() < 1e-3 * 10.0**-places
    if slight or digits > -np.log10(case.unit_roundoff) - 2:
        return
    for words, form in (
        (f"{places} decimal places", f".{places}f"),
        (f"{digits} significant digits", f".{digits - 1}e"),
    ):
        found = cause("rounded-output", f"The answer is the right one rounded to {words}.")
        yield Guess(found, np.array([float(format(value, form)) for value in exact]))
