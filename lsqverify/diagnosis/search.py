"""Try the hypotheses on one failed answer, from the most telling kind of evidence to the least."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from lsqverify.diagnosis import (
    arithmetic,
    complex_data,
    constraints,
    covariance,
    intercept,
    iteration,
    output,
    penalties,
    rank,
    rows,
    sums,
    tikhonov,
    tolerance,
    variables,
    weights,
)
from lsqverify.diagnosis.causes import Cause
from lsqverify.diagnosis.failure import ENOUGH_AS_PRINTED, ENOUGH_DIGITS, FailedAnswer, Guess
from lsqverify.diagnosis.several_outputs import mixed_outputs, worst_part
from lsqverify.diagnosis.sparse import sparse_causes
from lsqverify.errors import LsqverifyError
from lsqverify.exact.numbers import Floats
from lsqverify.grading.measurement import Measurement

T = TypeVar("T")
_DEAD_ENDS = LsqverifyError, np.linalg.LinAlgError  # A singular problem explains nothing.
_AS_GOOD = 0.9  # Of the best guess's digits, less one: rounding alone parts two guesses so far.

_USUAL_CUTOFF = 1e-6  # Libraries cut no higher than this by default.

# Each predicts an answer. Where two predict equally well, the earlier is named first.
_CONVENTIONS = (weights.other_weights, intercept.other_intercept, penalties.other_penalties)
_PREDICTIONS = (
    *_CONVENTIONS,
    constraints.other_bounds,
    constraints.other_equalities,
    constraints.held_too_many,
    tikhonov.other_tikhonov,
    covariance.other_covariance,
    complex_data.missing_conjugates,
    complex_data.dropped_parts,
    output.other_order,
    rank.truncations,
    rank.dropped_columns,
    penalties.hidden_ridge,
    output.other_units,
    penalties.left_standardised,
    rows.fewer_rows,
    arithmetic.wrapped_integers,
    arithmetic.single_precision_data,
    tolerance.tidied_coefficients,
    output.fewer_digits,
    iteration.krylov_iterates,
)
_MODELLING = (
    variables.swapped_axes,
    variables.row_numbers,
    variables.other_basis,
    variables.other_origin,
    variables.transformed_target,
    rows.mismatched_divisors,
    rows.pairwise_deletion,
    rows.more_rows,
    rows.one_row_miscounted,
)
# Each recognises a shape of error that chance does not produce, though other faults may.
_SIGNATURES = (
    rank.missed_rank,
    arithmetic.single_precision_answer,
    arithmetic.normal_equations,
)
# Causes that can always imitate a simpler one, given a size to fit. Only an audit tells them apart.
LOOKALIKES = {
    "rank-cutoff": ("hidden-ridge", "scaling-not-undone", "stopped-early"),
    "absolute-tolerance": ("hidden-ridge", "stopped-early"),
    "penalty-ignored": ("penalty-scaled", "penalty-standardised", "intercept-penalised"),
    "penalty-standardised": ("penalty-scaled",),
    "equality-ignored": ("equality-penalised",),
    "penalties-swapped": ("penalty-scaled",),
}


def diagnose(measurement: Measurement, incomplete_rows: Floats | None = None) -> tuple[Cause, ...]:
    """The causes that fit a failed answer, best first. There may be none.

    `incomplete_rows` are rows of X and y that were left out of the problem, with NaN for each gap.
    """
    return simplest(explanations(measurement, incomplete_rows))


def simplest(causes: list[Cause]) -> tuple[Cause, ...]:
    by_name: dict[str, Cause] = {}
    for found in causes:
        if not any(found.name in LOOKALIKES.get(name, ()) for name in by_name):
            by_name.setdefault(found.name, found)
    # An answer that two mistakes give equally well proves neither.
    alone = len(by_name) == 1
    causes = [found if alone else replace(found, reproduced=False) for found in by_name.values()]
    return with_partners(causes)


def with_partners(causes: list[Cause]) -> tuple[Cause, ...]:
    listed: dict[str, Cause] = {}
    for found in causes:
        listed.setdefault(found.name, found)
        if found.partner:
            listed.setdefault(
                found.partner.name, replace(found.partner, reproduced=found.reproduced)
            )
    return tuple(listed.values())


def has_no_slopes(measurement: Measurement) -> bool:
    x, slopes = measurement.coef, measurement.problem.slopes
    return x is not None and not (x[slopes] if len(x) > 1 else x).any()


def explanations(whole: Measurement, incomplete_rows: Floats | None = None) -> list[Cause]:
    """Every cause that fits as well as the best does, and then those that imitate it."""
    measurement = worst_part(whole)
    if measurement.answer is None:
        return []
    problem, x = measurement.problem, np.asarray(measurement.answer, np.float64)
    if problem.sparse and problem.is_quadratic and not problem.model.tikhonov:
        return sparse_causes(measurement)
    if incomplete_rows is not None and incomplete_rows.shape[1] != len(problem.slopes) + 1:
        incomplete_rows = None  # They have other columns than the problem that is judged.
    failure = FailedAnswer(measurement, x, incomplete_rows)
    # Data and wrong answers come at any magnitude. A hypothesis that overflows fails its test.
    with np.errstate(all="ignore"), suppress(*_DEAD_ENDS):
        if len(x) != problem.columns:
            # An intercept may be missing from the answer, or be one too many.
            x = np.append(0, x) if problem.intercept else x[1:]
            usable = len(x) == problem.columns and x.any()
            return _best(FailedAnswer(measurement, x), intercept.other_intercept) if usable else []
        if not np.isfinite(x).all():
            return _run(failure, arithmetic.out_of_range)
        if has_no_slopes(measurement):
            # Zeros agree with too many hypotheses to count as a match.
            return _run(failure, arithmetic.out_of_range, tolerance.never_started)
        return (
            _best(failure, partial(mixed_outputs, whole), *_PREDICTIONS)
            or _mix_ups(failure)
            or _run(failure, output.one_mistyped_value, *_SIGNATURES)[:1]
            or _best(failure, arithmetic.familiar_formulas, iteration.fixed_step_descent)
            or _best(failure, iteration.descent_iterates)
            or _run(failure, sums.long_sums, iteration.slowest_mode)[:1]
        )
    return []


def _mix_ups(failure: FailedAnswer) -> list[Cause]:
    if failure.solves_normal_equations:
        return []
    return _best(failure, *_MODELLING) or _two_at_once(failure)


def _two_at_once(failure: FailedAnswer) -> list[Cause]:
    """Another convention, and then another order."""
    for slip, places in output.reorderings(failure):
        before = failure.reordered(np.argsort(places))
        for found in _best(before, *_CONVENTIONS, variables.other_basis):
            if found.partner is None:
                return [replace(found, partner=slip)]
    return []


def _run(failure: FailedAnswer, *hypotheses: Callable[[FailedAnswer], Iterator[T]]) -> list[T]:
    results = []
    for hypothesis in hypotheses:
        with suppress(*_DEAD_ENDS):
            for result in hypothesis(failure):
                results.append(result)
    return results


def _best(
    failure: FailedAnswer, *hypotheses: Callable[[FailedAnswer], Iterator[Guess]]
) -> list[Cause]:
    fitting = []
    for guess in _run(failure, *hypotheses):
        as_printed = failure.digits_as_printed(guess)
        digits = max(as_printed, failure.digits_explained(guess))
        if digits >= ENOUGH_DIGITS or as_printed >= ENOUGH_AS_PRINTED:
            fitting.append((digits, replace(guess.cause, reproduced=digits >= ENOUGH_DIGITS)))
    level = _AS_GOOD * max((digits for digits, _ in fitting), default=0) - 1
    leaders = [found for digits, found in fitting if digits >= level]
    if leaders and leaders[0].name == "stopped-early":
        # On columns in unequal units, our SVD has fewer digits than a cut by pivoted QR.
        leaders[:0] = [found for digits, found in fitting if found.cutoff and digits >= level / 2]
    if leaders and leaders[0].name == intercept.MISSING.name:
        # Beside very large columns, the ones are the first thing that a cut-off removes.
        cuts = [(found, found.cutoff) for found in leaders if found.cutoff]
        leaders[:0] = [found for found, cut in cuts if cut.dropped < _USUAL_CUTOFF * cut.largest]
    # A fitted size costs an imitation some evidence, so keep it for the audit to judge.
    imitations = LOOKALIKES.get(leaders[0].name, ()) if leaders else ()
    return leaders + [f for digits, f in fitting if digits < level and f.name in imitations]
