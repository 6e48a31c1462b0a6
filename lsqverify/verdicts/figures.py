"""Check the figures of an answer beyond its coefficients."""

from collections.abc import Iterator

from lsqverify.errors import UndefinedError
from lsqverify.grading.measurement import Measurement
from lsqverify.grading.standard_errors import (
    CLASSICAL,
    StandardErrors,
    grade_standard_errors,
    read_standard_errors,
    robust_kind,
)
from lsqverify.names import listed
from lsqverify.verdicts.claims import STANDARD_ERRORS, Claims, FigureCheck


def check_figures(
    claims: Claims, measurement: Measurement, promised_digits: float | None
) -> Iterator[FigureCheck]:
    """One outcome for each kind of figure that is claimed."""
    if claims.std_errors is not None:
        yield _standard_errors(claims, measurement, promised_digits)
    yield from (FigureCheck(name, "not checked") for name in claims.others)


def _standard_errors(
    claims: Claims, measurement: Measurement, promised_digits: float | None
) -> FigureCheck:
    given = read_standard_errors(claims.std_errors, claims.problem.columns)
    try:
        errors = grade_standard_errors(measurement, given, promised_digits)
    except UndefinedError as reason:
        return FigureCheck(STANDARD_ERRORS, "not checked", str(reason))
    if errors.correct_digits is None:
        return _not_checked("every coefficient is aliased, and has none")
    if errors.passed:
        return FigureCheck(STANDARD_ERRORS, "right", _passing(errors), errors)
    if kind := robust_kind(measurement, given):
        return _not_checked(f"they look like robust ones ({kind}), which are not certified")
    if claims.error_convention:
        return _not_checked(f"they are not the classical ones, and {claims.error_convention}")
    note = (
        f"The standard errors of {listed(claims.problem.names[j] for j in errors.failing)} are "
        f"wrong: the worst has {errors.correct_digits:.1f} correct digits. Check the degrees of "
        "freedom and the weights. If they are clustered or Newey-West errors, leave them out."
    )
    return FigureCheck(STANDARD_ERRORS, "wrong", note, errors)


def _passing(errors: StandardErrors) -> str:
    note = f"The standard errors pass, with {errors.correct_digits:.1f} correct digits."
    return note if errors.convention == CLASSICAL else f"{note} They are {errors.convention}."


def _not_checked(reason: str) -> FigureCheck:
    note = f"The standard errors given are not checked: {reason}."
    return FigureCheck(STANDARD_ERRORS, "not checked", note)
