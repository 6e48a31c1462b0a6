"""Hypotheses about the arithmetic: its precision, its range, and formulas that waste digits."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lsqverify.diagnosis.case import Case, Guess
from lsqverify.diagnosis.causes import Cause, cause
from lsqverify.diagnosis.model import LARGEST_SQUARE, Array, finite, norm, norms

SINGLE_ROUNDOFF = 2.0**-24
_PSEUDOINVERSE = cause(
    "explicit-pseudoinverse", "The answer repeats the rounding errors of pinv(X) @ y."
)


def _single(values: Array) -> Array:
    return values.astype(np.float32).astype(np.float64)


def _is_long(values: Array) -> bool:
    """Short numbers such as 2.5 fit any format, so they are no sign of one."""
    return bool((np.ldexp(np.frexp(values)[0], 16) % 1).any())


def single_precision_data(case: Case) -> Iterator[Guess]:
    if case.unit_roundoff >= SINGLE_ROUNDOFF:
        return
    found = cause("single-precision", "The answer is the right one rounded to float32.")
    if _is_long(case.answer):
        yield Guess(found, _single(case.exact))
    if (rows := case.rows) is None or not case.stationary_to(SINGLE_ROUNDOFF):
        return
    design, y, weights = _single(rows.design), _single(rows.y), _single(rows.weights)
    variants = {
        "the data": replace(rows, design=design, y=y, weights=weights),
        "X": replace(rows, design=design),
        "y": replace(rows, y=y),
    }
    if case.problem.weighted:
        variants["the weights"] = replace(rows, weights=weights)
    for words, other in variants.items():
        found = cause("single-precision", f"The answer is right for {words} rounded to float32.")
        yield from case.suppose(found, other)


def single_precision_answer(case: Case) -> Iterator[Cause]:
    slopes = case.answer[case.model.penalised]
    if (
        case.unit_roundoff < SINGLE_ROUNDOFF
        and np.array_equal(slopes, _single(slopes))
        and _is_long(slopes)
        and case.stationary_to(SINGLE_ROUNDOFF)
    ):
        yield cause("single-precision", "The coefficients are float32 values, and as accurate.")


def wrapped_integers(case: Case) -> Iterator[Guess]:
    rows = case.rows
    if rows is None or rows.columns > LARGEST_SQUARE:
        return
    X, degree = case.problem.X.reshape(len(rows.y), -1), case.problem.degree
    if (np.rint(X) != X).any() or abs(X).max() >= 2.0**63:
        return
    for bits in (64, 32, 16, 8):
        if abs(X).max() >= 2 ** (bits - 1):
            break
        integers = X.astype(f"int{bits}")
        if degree:
            powers = integers[:, :, None] ** np.arange(1, degree + 1, dtype=integers.dtype)
            integers = powers.reshape(len(X), -1)
        if rows.intercept:
            integers = np.insert(integers, 0, 1, axis=1)
        if abs(rows.design).max() >= 2.0 ** (bits - 1):
            found = cause("overflow", f"The powers of x wrapped round as {bits}-bit integers.")
            yield from case.suppose(found, replace(rows, design=integers.astype(np.float64)))
        elif (
            rows.smooth and not case.problem.weighted and rows.scales.max() ** 2 >= 2 ** (bits - 1)
        ):
            gram = integers.T @ integers + np.diag(rows.ridge * rows.penalised)
            found = cause("overflow", f"The entries of XᵀX wrapped round as {bits}-bit integers.")
            yield Guess(found, np.linalg.solve(gram, rows.design.T @ rows.y))


def out_of_range(case: Case) -> Iterator[Cause]:
    """For an answer that is not finite, or zero."""
    sizes = np.append(norms(case.model.matrix), norm(case.model.target))
    if sizes.max() > (limit := np.sqrt(np.finfo(case.measurement.precision).max)):
        yield cause("overflow", f"The data reach past {limit:.0e}, so their squares overflow.")
    elif sizes[sizes > 0].min(initial=1) < (limit := case.least_squarable):
        yield cause("underflow", f"Some data lie below {limit:.0e}, so their squares underflow.")


def _squared_condition(case: Case, how: str) -> Cause:
    condition = case.measurement.condition_scaled
    return cause(
        "squared-condition",
        f"The answer {how}, which squares the condition number of {condition:.1e}.",
    )


def normal_equations(case: Case) -> Iterator[Cause]:
    matters = 2 < case.measurement.condition_scaled < np.inf
    if matters and case.measurement.unique and case.solves_normal_equations:
        yield _squared_condition(case, "is as good as XᵀXβ = Xᵀy can give in floats")


def familiar_formulas(case: Case) -> Iterator[Guess]:
    """Rounding errors repeat: run the usual recipes and see whether one errs as the answer does."""
    rows = case.rows
    if rows is None or not (rows.smooth and case.measurement.unique) or rows is not case.model:
        return
    if rows.columns > LARGEST_SQUARE:
        return
    inverted = _squared_condition(case, "repeats the rounding errors of inverting XᵀX")
    spread = rows.scales.max() / rows.scales.min()
    unscaled = cause(
        "unscaled-columns",
        "The answer repeats the rounding errors of an SVD of the columns as they are, whose "
        f"norms differ by a factor of {spread:.0e}.",
    )
    for _, frame, restore in rows.frames():
        dtype, stacked = case.measurement.precision, frame.stacked()
        A, b = finite(stacked.matrix.astype(dtype)), finite(stacked.target.astype(dtype))
        by_svd = restore(np.linalg.lstsq(A, b)[0].astype(np.float64))
        scale_to_blame = spread > 10 and rows.violation(by_svd) > 0.01 * case.violation
        if scale_to_blame:
            yield Guess(unscaled, by_svd)
        yield Guess(unscaled if scale_to_blame else _PSEUDOINVERSE, restore(np.linalg.pinv(A) @ b))
        gram = finite(A.T @ A)
        for invert in (np.linalg.pinv, np.linalg.inv):
            inverse = invert(gram)
            yield Guess(inverted, restore(inverse @ (A.T @ b)))
            yield Guess(inverted, restore(inverse @ A.T @ b))
