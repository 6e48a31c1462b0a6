"""Hypotheses about the arithmetic: its precision, its range, and formulas that waste digits."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lsqverify.diagnosis.causes import Cause, loss
from lsqverify.diagnosis.failure import FailedAnswer, Guess
from lsqverify.diagnosis.linear_algebra import finite, norm, norms
from lsqverify.diagnosis.outcomes import FEWEST, MODEST, OFTEN, Outcomes, Pattern, traits
from lsqverify.diagnosis.sums import BLOCKED_SUMS, long_sums
from lsqverify.exact.numbers import Floats
from lsqverify.grading.measurement import Measurement
from lsqverify.problem.formats import FLOAT32, FLOAT64

SINGLE = loss(
    "single-precision",
    "Store the data as float64 (Stata and some files default to float32), and keep every "
    "intermediate array and the answer so.",
)
OVERFLOW = loss(
    "overflow", "Convert integers to float64 first, and scale the data before multiplying them."
)
UNDERFLOW = loss(
    "underflow", "Scale the data to near 1 before multiplying them, and scale the answer back."
)
SQUARED = loss(
    "squared-condition", "Factor X itself, by Householder QR or the SVD, and never form XᵀX."
)
UNSCALED = loss(
    "unscaled-columns", "Scale the columns to a like norm first, and scale the answer back."
)
PSEUDOINVERSE = loss(
    "explicit-pseudoinverse", "Apply the factors of the SVD to y one by one, as lstsq does."
)

_SHORT_BITS = 16  # Numbers such as 2.5 fit any format, so they are no sign of one.
_LIKE_SINGLE = 1e-3, 30  # The backward errors of float32 solvers, in units of its roundoff.
_SINGLE_SHARES = 0.8, 0.95  # Of ordinary problems those that fail, and of these those like float32.
_LINEAR_GROWTH = 0.6  # Noise added to an answer does not grow with κ, and rounding grows as κ¹.
_SQUARE_GROWTH = 1.6, 2.5  # The exponents measured for solvers that form XᵀX.
_SQUARED_SHARES = 0.3, 0.7  # Of benign problems those that may fail; of failures those within κ²u.
_HARMLESS_CONDITION, _TELLING_CONDITION = 2, 1e4  # Squaring them costs no digit, and any pass.
_UNEQUAL, _VERY_UNEQUAL = 10, 1e3  # Ratios of units that cost an SVD a digit, and a pass.
_UNSCALED_SHARES = 0.03, 0.15  # Of problems that fail, with like columns and with very unequal.
_COMPARABLE = 0.01  # A plain SVD whose gradient is this share of the answer's is itself at fault.


def _single(values: Floats) -> Floats:
    return values.astype(np.float32).astype(np.float64)


def _is_long(values: Floats) -> bool:
    return bool((np.ldexp(np.frexp(values)[0], _SHORT_BITS) % 1).any())


def single_precision_data(failure: FailedAnswer) -> Iterator[Guess]:
    if failure.unit_roundoff >= FLOAT32.roundoff:
        return
    if _is_long(failure.answer):
        found = SINGLE.saying("The answer is the right one rounded to float32.")
        yield Guess(found, _single(failure.exact))
    if (rows := failure.rows) is None or not failure.stationary_to(
        FLOAT32.roundoff + failure.print_roundoff
    ):
        return
    design, y, weights = _single(rows.design), _single(rows.y), _single(rows.weights)
    variants = {
        "the data": replace(rows, design=design, y=y, weights=weights),
        "X": replace(rows, design=design),
        "y": replace(rows, y=y),
    }
    if failure.problem.weighted:
        variants["the weights"] = replace(rows, weights=weights)
    for words, other in variants.items():
        found = SINGLE.saying(f"The answer is right for {words} rounded to float32.")
        yield from failure.suppose(found, other)


def single_precision_answer(failure: FailedAnswer) -> Iterator[Cause]:
    slopes = failure.answer[failure.floats.slopes]
    if (
        failure.unit_roundoff < FLOAT32.roundoff
        and np.array_equal(slopes, _single(slopes))
        and _is_long(slopes)
        and failure.stationary_to(FLOAT32.roundoff)
    ):
        yield SINGLE.saying("The coefficients are float32 values, and as accurate.")


def errs_like_single_precision(outcomes: Outcomes) -> Iterator[Pattern]:
    def fits(m: Measurement) -> bool:
        return _LIKE_SINGLE[0] < m.backward_error / FLOAT32.roundoff < _LIKE_SINGLE[1]

    ordinary = outcomes.failures(
        lambda m: traits(m).ordinary and m.unit_roundoff < FLOAT32.roundoff
    )
    growth, (failing, alike) = outcomes.growth or 0.0, _SINGLE_SHARES
    if (
        growth >= _LINEAR_GROWTH
        and outcomes.failing_ordinary >= failing
        and len(list(filter(fits, ordinary))) >= max(alike * len(ordinary), FEWEST)
    ):
        detail = f"The backward error is that of float32, and the error grows as κ^{growth:.1f}."
        yield Pattern(SINGLE.saying(detail), fits)


def wrapped_integers(failure: FailedAnswer) -> Iterator[Guess]:
    if (rows := failure.rows) is None or not failure.narrow or failure.problem.schema.is_embedded:
        return
    X, degree = failure.problem.X.reshape(len(rows.y), -1), failure.problem.degree
    for bits in (64, 32, 16, 8):
        limit = 2.0 ** (bits - 1)
        if (np.rint(X) != X).any() or abs(X).max() >= limit:
            return
        integers = X.astype(f"int{bits}")
        if degree:
            powers = integers[:, :, None] ** np.arange(1, degree + 1, dtype=integers.dtype)
            integers = powers.reshape(len(X), -1)
        if rows.intercept:
            integers = np.insert(integers, 0, 1, axis=1)
        if abs(rows.design).max() >= limit:
            found = OVERFLOW.saying(f"The powers of x wrapped round as {bits}-bit integers.")
            yield from failure.suppose(found, replace(rows, design=integers.astype(np.float64)))
        elif rows.smooth and not failure.problem.weighted and rows.scales.max() ** 2 >= limit:
            gram = integers.T @ integers + np.diag(rows.ridge)
            found = OVERFLOW.saying(f"The entries of XᵀX wrapped round as {bits}-bit integers.")
            yield Guess(found, np.linalg.solve(gram, rows.design.T @ rows.y))


def out_of_range(failure: FailedAnswer) -> Iterator[Cause]:
    """For an answer that is not finite, or zero."""
    sizes = np.append(norms(failure.floats.matrix), norm(failure.floats.target))
    if sizes.max() > (limit := failure.greatest_squarable):
        yield OVERFLOW.saying(f"The data reach past {limit:.0e}, so their squares overflow.")
    elif sizes[sizes > 0].min(initial=1) < (limit := failure.least_squarable):
        yield UNDERFLOW.saying(f"Some data lie below {limit:.0e}, so their squares underflow.")


def _squared_condition(failure: FailedAnswer, how: str) -> Cause:
    kappa = failure.measurement.condition_scaled
    return SQUARED.saying(f"The answer {how}, which squares the condition number of {kappa:.1e}.")


def normal_equations(failure: FailedAnswer) -> Iterator[Cause]:
    # Only sums in one chain leave more, and so do plainly wrong slopes beside a large mean.
    in_blocks = (BLOCKED_SUMS + failure.problem.rows**0.25) * failure.unit_roundoff
    matters = _HARMLESS_CONDITION < failure.measurement.condition_scaled < np.inf
    is_as_good = failure.measurement.unique and failure.violation <= in_blocks
    if matters and is_as_good and not any(long_sums(failure)):
        yield _squared_condition(failure, "is as good as the normal equations can give in floats")


def errs_as_condition_squared(outcomes: Outcomes) -> Iterator[Pattern]:
    def fits(m: Measurement) -> bool:
        return m.unique and m.grade == "normal-equations"

    moderate = outcomes.failures(
        lambda m: traits(m).like_columns and m.condition_scaled <= m.unit_roundoff**-0.5
    )
    growth, (failing, within) = outcomes.growth or 0.0, _SQUARED_SHARES
    if (
        _SQUARE_GROWTH[0] <= growth <= _SQUARE_GROWTH[1]
        and outcomes.failing(lambda m: traits(m).benign) <= failing
        and len(list(filter(fits, moderate))) >= within * len(moderate)
    ):
        detail = f"The error grows as κ^{growth:.1f}, where a stable solver's grows as κ."
        yield Pattern(SQUARED.saying(detail), fits)


def keeps_digits_past_the_square(outcomes: Outcomes) -> Iterator[Cause]:
    """A solver that forms XᵀX fails most problems where κ²u is large and the residual small."""

    def telling(m: Measurement) -> bool:
        small_residual = m.condition_problem <= MODEST * m.condition_scaled
        return (
            m.unique
            and small_residual
            and _TELLING_CONDITION < m.condition_scaled < m.unit_roundoff**-0.5
        )

    if outcomes.failing(telling) < OFTEN:
        yield SQUARED


def familiar_formulas(failure: FailedAnswer) -> Iterator[Guess]:
    """Rounding errors repeat: run the usual recipes and see whether one errs as the answer does."""
    rows = failure.floats
    if not (rows is failure.rows and rows.smooth and failure.measurement.unique and failure.narrow):
        return
    if failure.format not in (FLOAT64, FLOAT32):  # LAPACK has no others.
        return
    inverted = _squared_condition(failure, "repeats the rounding errors of inverting XᵀX")
    by_pinv = PSEUDOINVERSE.saying("The answer repeats the rounding errors of pinv(X) @ y.")
    spread = rows.scales.max() / rows.scales.min()
    unscaled = UNSCALED.saying(
        "The answer repeats the rounding errors of an SVD of the columns as they are, whose "
        f"norms differ by a factor of {spread:.0e}."
    )
    for frame, restore in rows.frames():
        stacked = frame.stacked()
        A, b = (finite(failure.format.round(values)) for values in (stacked.matrix, stacked.target))
        by_svd = restore(np.linalg.lstsq(A, b)[0].astype(np.float64))
        to_blame = spread > _UNEQUAL and rows.violation(by_svd) > _COMPARABLE * failure.violation
        if to_blame:
            yield Guess(unscaled, by_svd)
        yield Guess(unscaled if to_blame else by_pinv, restore(np.linalg.pinv(A) @ b))
        for invert in (np.linalg.pinv, np.linalg.inv):
            inverse = invert(finite(A.T @ A))
            yield Guess(inverted, restore(inverse @ (A.T @ b)))
            yield Guess(inverted, restore(inverse @ A.T @ b))


def fails_in_unequal_units(outcomes: Outcomes) -> Iterator[Pattern]:
    def unequal(m: Measurement) -> bool:
        return m.unique and traits(m).spread > _VERY_UNEQUAL

    def fits(m: Measurement) -> bool:
        """Rounding errors the size of the largest column are enough to explain the answer."""
        explained = MODEST * m.unit_roundoff * traits(m).spread
        return unequal(m) and m.backward_error <= min(explained, 1)

    rarely, often = _UNSCALED_SHARES
    if (
        outcomes.failing(lambda m: traits(m).like_columns) <= rarely
        and outcomes.failing(unequal) >= often
    ):
        detail = (
            "Columns of like size pass at any condition number, and those in unequal units fail."
        )
        yield Pattern(UNSCALED.saying(detail), fits)
