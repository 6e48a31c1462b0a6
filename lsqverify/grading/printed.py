"""Typed values stand for every number that prints the same. Grade the best of those."""

import numpy as np

from lsqverify.exact.numbers import Rationals, objects, rational, to_floats
from lsqverify.grading import grades
from lsqverify.grading.rule import GradedErrors
from lsqverify.references.sensitivity import norm


def best_reading(typed: GradedErrors, print_errors: Rationals) -> tuple[str, GradedErrors]:
    """A grade, and the errors of an answer that earns it and prints as these values do."""
    if typed.grade == grades.EXACT:
        return typed.grade, typed
    nearest = _shifted(typed, -typed.difference, print_errors)
    if not nearest.difference.any():
        return grades.MATCHES_AS_PRINTED, nearest
    readings = [typed, nearest]
    if not grades.at_least(nearest.grade, grades.BACKWARD_STABLE):
        readings += _most_stable(typed, print_errors)
    best = min(readings, key=lambda errors: grades.GRADES.index(errors.grade))
    return (grades.BACKWARD_STABLE if best.grade == grades.EXACT else best.grade), best


def _shifted(typed: GradedErrors, shift: Rationals, print_errors: Rationals) -> GradedErrors:
    inside = np.minimum(np.maximum(shift, -print_errors), print_errors)
    return typed.with_coef(typed.coef + inside)


def _most_stable(typed: GradedErrors, print_errors: Rationals) -> list[GradedErrors]:
    """The unprinted digits that would best cancel the backward error, if they can be found."""
    from scipy.optimize import lsq_linear

    widths = to_floats(print_errors * typed.truth.scales)
    loose = np.flatnonzero(widths)
    bounds, spectrum = typed.bounds, typed.bounds.spectrum
    usable = len(loose) and bounds.rank and spectrum.is_complete
    if not (usable and np.isfinite([*widths, *typed.error]).all()):
        return []
    readings, shift = [typed], print_errors * 0
    for _ in range(2):  # the second round is weighted for the residual that the first one left
        last, values = readings[-1], spectrum.values
        size, residual = last.size_and_residual
        backward = values**2 / (np.hypot(size * values, residual) * bounds.frobenius)
        matrix = np.maximum(backward, values / bounds.fit)[:, None] * spectrum.vectors.T
        if equalities := typed.truth.equalities:
            relative = equalities.matrix / (norm(last.truth.x) + last.truth.y_norm)
            matrix = np.vstack([matrix, relative])
        scaled = matrix[:, loose] * widths[loose]
        target = -matrix @ last.error
        size = abs(target).max()
        if not (0 < size < np.inf and np.isfinite(scaled / size).all()):
            break
        used = to_floats(shift[loose] / print_errors[loose])
        steps = lsq_linear(scaled / size, target / size, (-1 - used, 1 - used), "bvls", tol=1e-15).x
        shares = objects(list(map(rational, np.nan_to_num(steps).tolist())))
        shift[loose] += shares * print_errors[loose]
        shift = np.minimum(np.maximum(shift, -print_errors), print_errors)
        readings.append(_shifted(typed, shift, print_errors))
    return readings[1:]
