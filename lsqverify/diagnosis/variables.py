"""Hypotheses that other variables were fitted: exchanged, rescaled, shifted or transformed."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from numpy.polynomial.legendre import legvander
from numpy.polynomial.polynomial import polyvander

from lsqverify.diagnosis.causes import Cause, mix_up
from lsqverify.diagnosis.failure import FailedAnswer, Guess
from lsqverify.diagnosis.floats import FloatProblem
from lsqverify.diagnosis.linear_algebra import finite
from lsqverify.exact.numbers import Floats

AXES_SWAPPED = mix_up(
    "axes-swapped", "Check the order of the arguments, and which column is the target."
)
INDEX_AS_X = mix_up(
    "index-as-x", "Give the fit the values of x. In a spreadsheet, use a scatter chart."
)
OTHER_BASIS = mix_up(
    "other-basis",
    "Convert the coefficients to plain powers of x, as Polynomial.convert() and "
    "poly(x, raw = TRUE) do, or state the model in that basis.",
)
OTHER_ORIGIN = mix_up(
    "other-origin", "Count from the same origin, and in the same unit, in the fit and in the check."
)
TRANSFORMED = mix_up(
    "target-transformed", "State the model as it was fitted, with the same function of y."
)

_SWAPS_TRIED = 20  # Columns. Among more, nobody mistakes one for the target.
_SAME_POWER = 1e-12  # Powers computed in two ways differ by less.
_SECONDS = 86_400
_EPOCHS = {  # The number that each calendar gives to 1 January 1970.
    "1900, as in Excel": 25_569,
    "1904, as in Excel for the Mac": 24_107,
    "1960, as in Stata and SAS": 3_653,
    "1582, as in SPSS": 141_428,
    "the year 0, as in MATLAB": 719_529,
    "the year 1, as in Python's ordinals": 719_163,
    "the start of the Julian days": 2_440_587.5,
}
_TIME_UNITS = {  # What a change of unit multiplies a time by.
    "": 1.0,
    ", in seconds and not days": _SECONDS,
    ", in days and not seconds": 1 / _SECONDS,
    ", in years and not days": 1 / 365.25,
    ", in milliseconds and not days": 1e3 * _SECONDS,
    ", in nanoseconds and not days": 1e9 * _SECONDS,
    ", in nanoseconds and not seconds": 1e9,
}
_TRANSFORMS: dict[str, Callable[[Floats], Floats]] = {
    "log(y)": np.log,
    "log10(y)": np.log10,
    "log2(y)": np.log2,
    "log(1 + y)": np.log1p,
    "√y": np.sqrt,
    "y²": np.square,
    "1/y": np.reciprocal,
}


def _only_variable(failure: FailedAnswer) -> tuple[FloatProblem, Floats] | None:
    """The rows and x, if the slopes are those of x, x², and so on."""
    if (rows := failure.rows) is None or not (rows.slopes.any() and failure.narrow):
        return None
    powers = rows.design[:, rows.slopes]
    x = powers[:, 0]
    is_curve = np.allclose(powers, _in_basis(rows, x)[:, rows.slopes], rtol=_SAME_POWER, atol=0)
    return (rows, x) if is_curve else None


def _in_basis(rows: FloatProblem, x: Floats, basis: Any = polyvander) -> Floats:
    return np.asarray(basis(x, np.count_nonzero(rows.slopes))[:, -rows.columns :])


def _refit(failure: FailedAnswer, found: Cause, rows: FloatProblem, x: Floats) -> Iterator[Guess]:
    return failure.suppose(found, replace(rows, design=_in_basis(rows, x)))


def swapped_axes(failure: FailedAnswer) -> Iterator[Guess]:
    floats, names = failure.floats, failure.problem.names
    slopes = np.flatnonzero(floats.slopes)
    if len(slopes) > 1 and (curve := _only_variable(failure)):
        rows, x = curve
        found = AXES_SWAPPED.saying("The answer is the fit of x as a polynomial in y.")
        yield from _refit(failure, found, replace(rows, y=x), rows.y)
        return
    for j in slopes[:_SWAPS_TRIED]:
        design = np.where(np.arange(floats.columns) == j, floats.y[:, None], floats.design)
        other = replace(floats, design=design, y=floats.design[:, j])
        words = f"The answer is the regression of {names[j]} on the target"
        yield from failure.suppose(AXES_SWAPPED.saying(f"{words}, not the reverse."), other)
        if len(slopes) == 1:
            found = AXES_SWAPPED.saying(f"{words}, solved for the target, which is another line.")

            def inverted(line: Floats) -> Floats:
                return np.asarray(np.where(floats.slopes, 1, -line) / line[floats.slopes])

            yield from failure.suppose(found, other, inverted(failure.answer), inverted)


def row_numbers(failure: FailedAnswer) -> Iterator[Guess]:
    if curve := _only_variable(failure):
        rows, x = curve
        for first in (1, 0):
            found = INDEX_AS_X.saying(
                f"The answer is the fit on the row numbers {first} to {first + len(x) - 1} in "
                "place of x, as a line chart's trend line is."
            )
            yield from _refit(failure, found, rows, first + np.arange(len(x), dtype=float))


def other_basis(failure: FailedAnswer) -> Iterator[Guess]:
    if not ((curve := _only_variable(failure)) and curve[0].intercept):
        return
    rows, x = curve
    from_zero, centred = (x - x.min()) / np.ptp(x), x - x.mean()
    maps = {"x mapped to [−1, 1]": 2 * from_zero - 1, "x mapped to [0, 1]": from_zero}
    bases = {"powers": polyvander}
    if rows.columns > 2:  # For a line these are slips in centring or scaling, and named as such.
        maps |= {"x": x, "x less its mean": centred, "x standardised": centred / x.std()}
        maps["x standardised with n − 1"] = centred / np.sqrt(centred @ centred / (len(x) - 1))
        bases |= {"Chebyshev polynomials": chebvander, "Legendre polynomials": legvander}
    for basis_name, basis in bases.items():
        for name, mapped in maps.items():
            found = OTHER_BASIS.saying(f"The answer is right for {basis_name} of {name}.")
            yield from failure.suppose(found, replace(rows, design=_in_basis(rows, mapped, basis)))
    if len(x) >= rows.columns:
        Q, R = np.linalg.qr(finite(_in_basis(rows, 2 * from_zero - 1)))
        found = OTHER_BASIS.saying("The answer is right for orthogonal polynomials, as R's poly.")
        design = np.where(rows.slopes, Q * np.sign(R.diagonal()), 1)
        yield from failure.suppose(found, replace(rows, design=design))


def _origins(column: Floats | None) -> dict[str, float]:
    """What may have been added to a time."""
    shifts = {f"the year {year}": -float(year) for year in (1900, 2000)}
    if column is not None:
        shifts["its least value"] = -column.min()
        shifts["1 at its least value"] = 1 - column.min()
    for name, days in _EPOCHS.items():
        shifts[name] = days
        shifts[f"{name}, though it holds seconds"] = days * _SECONDS
        shifts[f"1970 instead of {name}"] = -days
    return shifts


def other_origin(failure: FailedAnswer) -> Iterator[Guess]:
    floats, exact, names = failure.floats, failure.exact, failure.problem.names
    if floats.intercept and floats.columns > 2 and (curve := _only_variable(failure)):
        rows, x = curve
        for origin, shift in _origins(x).items():
            found = OTHER_ORIGIN.saying(f"The answer is right for x counted from {origin}.")
            yield from _refit(failure, found, rows, x + shift)
        return
    guesses = []
    # A slope of zero was dropped, though in a tiny unit it would be nearly right.
    for j in np.flatnonzero(floats.slopes & (failure.answer != 0)) if failure.narrow else []:
        shifts = {"the same origin": 0.0}
        if floats.intercept:
            shifts |= _origins(None if failure.rows is None else failure.rows.design[:, j])
        changes = [(origin, unit) for origin in shifts for unit in _TIME_UNITS]
        answers = np.tile(exact, (len(changes), 1))
        answers[:, ~floats.slopes] -= [[exact[j] * shifts[origin]] for origin, _ in changes]
        answers[:, j] /= [_TIME_UNITS[unit] for _, unit in changes]
        best = failure.closest(answers)
        origin, unit = changes[best]
        detail = f"The answer is right for {names[j]} counted from {origin}{unit}."
        guesses.append(Guess(OTHER_ORIGIN.saying(detail), answers[best]))
    if guesses:
        yield guesses[failure.closest(np.array([guess.answer for guess in guesses]))]


def transformed_target(failure: FailedAnswer) -> Iterator[Guess]:
    if (rows := failure.rows) is None:
        return
    for name, transform in _TRANSFORMS.items():
        other = replace(rows, y=transform(rows.y))
        found = TRANSFORMED.saying(f"The answer is the fit of {name} in place of y.")
        yield from failure.suppose(found, other)
        if name.startswith("log") and rows.design.min() > 0:
            found = found.saying(f"The answer is the fit of {name} on the same function of X.")
            design = np.where(rows.slopes, transform(rows.design), 1)
            yield from failure.suppose(found, replace(other, design=design))
